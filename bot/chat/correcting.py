"""Keeps a person's correction for later answers, lists those in force, and withdraws one."""

import re

from adapters.chat import Incoming, Notice
from agent.errors import InputError
from agent.question import CONTROLS, Question, checked_question
from agent.report.tree import one_line
from agent.report.wording import day, shortened
from bot.chat import syntax
from bot.chat.turn import Turn
from bot.jobs.admission import admit
from bot.messaging import access
from bot.messaging.origin import ChatOrigin, channel_key, person_key, workspace_key
from bot.messaging.outbox import queue_message
from bot.team.erasure import erase_corrections
from bot.team.memory import audience_of, audiences_of
from storage import corrections, jobs
from storage.corrections import CorrectionRecord
from storage.jobs import JobRecord

MAX_LENGTH = 600
MAX_IN_FORCE = 40  # for one audience
NOT_KEPT = "I have not kept that for later answers"
WITHDRAW = re.compile(r"withdraw (?:correction )?#?([0-9]{1,9})")
_TYPED = re.compile(
    rf"{syntax.MARKS}*(?P<workspace>workspace\s+)?correction{syntax.MARKS}*\s*[:：](?:{syntax.MARKS}+\s)?(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)


def is_typed(text: str) -> bool:
    return bool(_TYPED.fullmatch(syntax.parse(text).after_options))


def keep_typed(turn: Turn, incoming: Incoming) -> None:
    request = syntax.parse(incoming.text)
    found = _TYPED.fullmatch(request.after_options)
    assert found
    keep(turn, incoming, found["text"], everywhere=bool(found["workspace"]), private=request.private)


def keep(
    turn: Turn, incoming: Incoming, text: str, *, everywhere: bool, private: bool, question: str = ""
) -> None:
    """`text` and any `question` are the person's own words. With `InputError`, nothing is kept.

    With `Busy` it is kept, and only the fresh answer is refused.
    """
    asked = ChatOrigin(incoming=incoming, private=private and incoming.kind != "direct")
    workspace, here = workspace_key(incoming.place), audience_of(asked)
    audience = workspace if everywhere and not (asked.private or incoming.in_private_thread) else here
    text = CONTROLS.sub("", text).strip()
    _check(turn, incoming, text, audience)
    question, about = question and checked_question(question), _corrected_job(turn, incoming)
    record = CorrectionRecord(
        workspace=workspace,
        audience=audience,
        person=person_key(incoming),
        author=one_line(incoming.person.name) or incoming.person.id,
        text=text,
        url=incoming.url,
        message_id=incoming.id,
        thread=incoming.place.key,
        about_job=about.id if about else None,
        about_audience=here,
    )
    record = corrections.add(turn.sql, record)
    said = (
        f"I have kept this as correction {record.number}, for {_scope(record, incoming)}: "
        f"“{shortened(text, MAX_LENGTH)}”\n"
        f"Later answers follow it. To take it back, write /{turn.settings.command} withdraw {record.number}. "
        "Editing or deleting your message withdraws it too."
    )
    if asked.private:
        turn.tell(said)
    else:
        queue_message(turn.sql, incoming.place, Notice(text=said))
    # The correction is not itself the question, or the thread would remember it after its withdrawal.
    if about and not question:
        asked.repeats, question = True, about.question.text if asked.private else syntax.REFRESH
    if question:
        asked.incoming = incoming.model_copy(update={"text": question})  # one copy is easier to erase
        afresh = Question(text=question, use_corpus=access.may_use_corpus(turn.settings, incoming))
        admit(turn.sql, turn.settings, asked.job(afresh))


def show(turn: Turn, incoming: Incoming) -> None:
    lines = [
        f"{each.number}. {each.author}, {day(each.correction.said_at, {})}, for {_scope(each, incoming)}: "
        f"“{shortened(each.text, MAX_LENGTH)}”"
        for each in reversed(_in_force(turn, incoming))
    ]
    command = turn.settings.command
    turn.tell(
        "\n".join(["Corrections in force here:", *lines, f"To remove one, write /{command} withdraw NUMBER."])
        if lines
        else f"No corrections are in force here. To make one, write /{command} correction: TEXT."
    )


def withdraw(turn: Turn, incoming: Incoming) -> None:
    found = WITHDRAW.fullmatch(syntax.command_words(incoming.text))
    assert found
    record = corrections.get(turn.sql, workspace_key(incoming.place), int(found[1]))
    if record is None or record.person != person_key(incoming):
        record = _of_another(turn, incoming, record)
    erase_corrections(turn, [record])
    if record.audience == channel_key(incoming.place) or record.person != person_key(incoming):
        said = f"{incoming.person.name or 'A member'} has withdrawn correction {record.number}."
        queue_message(turn.sql, incoming.place, Notice(text=f"{said} Later answers no longer follow it."))
    else:
        turn.tell(f"Correction {record.number} is withdrawn. Later answers no longer follow it.")


def _of_another(turn: Turn, incoming: Incoming, record: CorrectionRecord | None) -> CorrectionRecord:
    """If this person may withdraw it. Of one that holds elsewhere, they do not learn that it exists."""
    if refusal := access.refusal(turn.sql, turn.settings, incoming):
        raise InputError(refusal)
    if record is None or record not in _in_force(turn, incoming):
        raise InputError(
            f"No correction in force here has that number: /{turn.settings.command} corrections lists them."
        )
    if not access.is_admin(turn.settings, incoming.person):
        if record.audience == record.workspace:
            raise InputError(
                "That correction is for the whole workspace, so only its author or an admin can withdraw it."
            )
        if not incoming.person.is_full_member:
            raise InputError("Only full members of this workspace can withdraw a correction.")
    return record


def _check(turn: Turn, incoming: Incoming, text: str, audience: str) -> None:
    if not incoming.person.is_full_member:
        raise InputError(f"{NOT_KEPT}: only full members of this workspace can make corrections.")
    if not syntax.count_words(text):
        raise InputError("The correction is empty: say after the colon what later answers should go by.")
    if len(text) > MAX_LENGTH:
        raise InputError(
            f"{NOT_KEPT}: it has {len(text):,} characters, and a correction "
            f"may have {MAX_LENGTH}. Say it more briefly."
        )
    if len(corrections.in_force(turn.sql, workspace_key(incoming.place), [audience])) >= MAX_IN_FORCE:
        raise InputError(
            f"{NOT_KEPT}: {MAX_IN_FORCE} corrections are in force already, which is the limit. "
            f"See /{turn.settings.command} corrections, and withdraw one."
        )


def _corrected_job(turn: Turn, incoming: Incoming) -> JobRecord | None:
    """The thread's latest question that has an answer, or will have."""
    for job in jobs.in_thread(turn.sql, incoming.place.key, 20):
        report = jobs.report(turn.sql, job.id)
        if not job.over or (report and report.asks_anew and (report.sources or report.statements)):
            return job
    return None


def _in_force(turn: Turn, incoming: Incoming) -> list[CorrectionRecord]:
    is_inside = incoming.person.is_full_member and not incoming.shared
    audiences = audiences_of(ChatOrigin(incoming=incoming), among_members=is_inside)
    return corrections.in_force(turn.sql, workspace_key(incoming.place), audiences)


def _scope(record: CorrectionRecord, incoming: Incoming) -> str:
    names = {
        incoming.place.key: "this thread",
        channel_key(incoming.place): "this conversation" if incoming.kind == "direct" else "this channel",
        record.person: "your direct messages and private questions",
        record.workspace: "the whole workspace",
    }
    return names[record.audience]
