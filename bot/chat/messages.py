"""What becomes of a message: nothing, a command, a wait in the inbox, steering, a watch or a new job."""

from adapters.chat import Attachment, EarlierMessage, Incoming, Notice
from adapters.jobs import Busy
from agent.errors import InputError
from agent.export.download import Format
from agent.question import MAX_QUESTION_LENGTH, Question, checked_question
from agent.report.erasure import ERASED, without
from agent.report.wording import shortened
from bot.chat import commands, correcting, exporting, syntax, watching
from bot.chat.intent import Intent, Situation, by_signs
from bot.chat.syntax import Request
from bot.chat.turn import Turn
from bot.jobs.admission import admit
from bot.messaging import access
from bot.messaging.origin import ChatOrigin, channel_key, person_key, receipt_key
from bot.messaging.outbox import queue_message
from bot.watches.outcomes import is_watchable
from bot.watches.schedule import Schedule, split_schedule
from storage import channel_settings, chat_state, history, jobs, receipts, runs
from storage.chat_state import Waiting
from storage.jobs import JobRecord
from storage.sql import Sql

MAX_WAITING = 200  # of one person
NOTED = "Noted. I will take that into account, or answer it next if it comes too late."
HOW_TO_ASK = (
    "I started nothing. To have something researched, write it with a question mark, or after /{command}. "
    "The word stop ends a run."
)


def take(turn: Turn, incoming: Incoming, *, can_read: bool) -> None:
    """Acts at once on what is exact, and leaves the rest in the inbox. Raises `InputError` or `Busy`.

    `can_read`: there is a model or an encoder, which is worth waiting for.
    """
    sql = turn.sql
    if not _concerns_the_bot(sql, incoming) or not _is_new(sql, incoming):
        return
    command = None if incoming.kind == "verify" else commands.named(incoming.text)
    if command not in commands.OPEN_TO_ALL and (refusal := access.refusal(sql, turn.settings, incoming)):
        is_meant = incoming.kind != "thread" or command or syntax.has_question_mark(incoming.text)
        if is_meant or is_exact(incoming):
            turn.tell(refusal)
    elif command:
        if _is_unanswered(turn, incoming):
            command(turn, incoming)
    elif (
        chat_state.incoming_in_thread(sql, _thread(incoming))
        or points_elsewhere(incoming)
        or (can_read and needs_reading(incoming, situation(sql, incoming)))
    ):
        _leave_waiting(turn, incoming)
    else:
        act(turn, incoming, None)


def act(turn: Turn, incoming: Incoming, intent: Intent | None, above: str = "") -> None:
    """`intent` is None if nothing has read it. `above` is the text that a bare mention points to."""
    if above or is_exact(incoming):
        formats = intent.formats if intent else None
        intent = Intent(wants="question" if above else "steer", question=above or None, formats=formats)
    elif intent is None:
        intent = by_signs(situation(turn.sql, incoming))
        _name_the_command(turn, incoming)
    if intent.wants == "help":
        is_newcomer = not jobs.in_thread(turn.sql, incoming.place.key, 1)
        said = f"{HOW_TO_ASK}\n\n{commands.HELP}" if is_newcomer else HOW_TO_ASK
        turn.tell(said.format(command=turn.settings.command))
    elif intent.wants == "nothing" or not _is_unanswered(turn, incoming):
        return
    elif intent.wants == "stop":
        commands.stop_jobs(turn, incoming)
    elif intent.wants == "usage":
        commands.usage(turn, incoming)
    elif intent.wants == "file":
        exporting.wish(turn, incoming, intent.formats or [], private=bool(intent.private))
    elif intent.wants == "correction":
        _correct(turn, incoming, intent)
    else:
        _ask(turn, incoming, intent)


def is_exact(incoming: Incoming) -> bool:
    """Whether it is a request whatever its words mean."""
    has_only_files = bool(_files(incoming)) and not syntax.count_words(incoming.text + incoming.title)
    return (
        incoming.kind == "verify"
        or (incoming.kind == "command" and not syntax.count_words(incoming.text))
        or (has_only_files and incoming.kind != "thread")
        or syntax.is_exact(incoming.text)
        or watching.is_request(incoming)
    )


def needs_reading(incoming: Incoming, around: Situation) -> bool:
    """A DM's first question does not: it is private already, and has nothing to follow or steer.

    But any question that names a format may wish for it.
    """
    if incoming.kind != "verify" and syntax.named_formats(incoming.text):
        return True
    is_first = incoming.kind == "direct" and not around.earlier_question
    return not (is_exact(incoming) or (is_first and syntax.has_question_mark(incoming.text)))


def points_elsewhere(incoming: Incoming) -> bool:
    """A mention, or a forward in a DM, with no words of its own."""
    is_addressed = incoming.kind == "mention" or (incoming.kind == "direct" and bool(incoming.quoted))
    return is_addressed and syntax.is_bare(incoming.text) and not (_files(incoming) or incoming.title)


def situation(sql: Sql, incoming: Incoming) -> Situation:
    earlier = jobs.in_thread(sql, incoming.place.key)
    report = jobs.report(sql, earlier[0].id) if earlier else None
    expects_reply = report is not None and report.ending == "needs_input"
    if report and earlier[0].question.reach.channels:  # who may read history now has not been asked yet
        report = without(report, {each.url for each in report.citations if each.channel})
    said = [report.message or "", *(each.text for each in report.answer)] if report else []
    return Situation(
        text=f"{incoming.title}\n{incoming.text}".strip(),
        kind=incoming.kind,
        earlier_question=earlier[0].question.text if earlier else "",
        earlier_answer=" ".join(each for each in said if each != ERASED).strip(),
        quoted="\n".join(each.text for each in incoming.quoted),
        has_files=bool(_files(incoming)),
        is_running=_own_job(incoming, earlier) is not None,
        expects_reply=expects_reply,
        among_colleagues=bool(earlier) and earlier[0].talked_over and not expects_reply,
    )


def _concerns_the_bot(sql: Sql, incoming: Incoming) -> bool:
    has_words = bool(syntax.count_words(incoming.text))
    if incoming.kind == "thread":
        earlier = jobs.in_thread(sql, incoming.place.key)
        askers = {job.person for job in earlier} | {
            e.person for e in chat_state.incoming_in_thread(sql, _thread(incoming))
        }
        if person_key(incoming) not in askers or incoming.addresses_others:
            if earlier and has_words and not earlier[0].talked_over:
                jobs.update(sql, earlier[0].id, talked_over=True)
            return False
    says_something = has_words or _files(incoming) or incoming.title or points_elsewhere(incoming)
    return bool(says_something) or incoming.kind in ("command", "verify")


def _is_new(sql: Sql, incoming: Incoming) -> bool:
    """A message may come without its mention first: as a twin event, or before an edit."""
    key = receipt_key(incoming)
    is_first = receipts.claim(sql, f"seen:{key}")
    if incoming.kind == "thread":
        return is_first
    if not receipts.claim(sql, key):
        return False
    chat_state.remove_incoming(sql, key)
    return True


def _is_unanswered(turn: Turn, incoming: Incoming) -> bool:
    """Without a mention it counts only once it is acted on, so that an edit can still add one."""
    if incoming.kind != "thread":
        return True
    if incoming.place.channel in turn.settings.history_channels:  # its adapter took it for colleagues' talk
        history.leave_out(turn.sql, incoming.id)
    return receipts.claim(turn.sql, receipt_key(incoming))


def _thread(incoming: Incoming) -> str:
    """Outside a thread each message begins its own, and so waits for no other."""
    place = incoming.place
    if place.thread or incoming.kind == "direct":
        return place.key
    return (
        place.key + incoming.id.rpartition(":")[2]
    )  # a thread is named by the end of its first message's id


def _leave_waiting(turn: Turn, incoming: Incoming) -> None:
    person = person_key(incoming)
    if len(chat_state.incoming_of_person(turn.sql, person)) >= MAX_WAITING:
        raise Busy("I have too many of your messages still to read: send that again in a minute.")
    waiting = Waiting(
        key=receipt_key(incoming),
        platform=incoming.place.platform,
        thread=_thread(incoming),
        person=person,
        message=incoming.model_dump_json(),
    )
    chat_state.add_incoming(turn.sql, waiting)
    turn.left_waiting = True


def _name_the_command(turn: Turn, incoming: Incoming) -> None:
    """Signs cannot tell "usage this month" from "usage of commas"."""
    first, *rest = syntax.command_words(incoming.text).split() or [""]
    if incoming.kind == "command" and len(rest) <= 2 and commands.named(first):
        turn.tell(f"I take that as a question. For the command, write only /{turn.settings.command} {first}.")


def _correct(turn: Turn, incoming: Incoming, intent: Intent) -> None:
    """One that cannot be kept still counts for this thread."""
    everywhere, private = bool(intent.everywhere), bool(intent.private)
    try:
        correcting.keep(
            turn,
            incoming,
            incoming.text,
            everywhere=everywhere,
            private=private,
            question=intent.question or "",
        )
    except InputError as refusal:
        turn.tell(str(refusal))
        if intent.question or jobs.in_thread(turn.sql, incoming.place.key, 1):
            _ask(turn, incoming, Intent(wants="steer", private=private))


def _ask(turn: Turn, incoming: Incoming, intent: Intent) -> None:
    earlier = jobs.in_thread(turn.sql, incoming.place.key)
    schedule, request = _request(incoming, intent)
    if intent.wants == "watch" and not schedule:
        _offer_watch(turn, incoming, request, earlier)
        if not (incoming.kind in ("mention", "command") and syntax.has_question_mark(incoming.text)):
            return
        request = Request(incoming.text, private=request.private)
    if schedule and not (request.text or request.private):
        watching.watch_latest(turn, incoming, schedule, earlier)
        return
    if schedule:
        watching.check_room(turn, incoming, schedule)
    if incoming.title and intent.question is None:
        incoming, request = _with_title(incoming, request)
    is_again = request.deep or intent.question == ""
    text = checked_question(request.text or _implied_question(incoming, earlier if is_again else []))
    is_plain = not (request.deep or request.private or incoming.attachments or incoming.quoted or schedule)
    may_steer = intent.wants == "steer" and is_plain and text != syntax.REFRESH
    if may_steer and _steers(turn, incoming, earlier, text, intent.formats or []):
        return
    begins_deep = channel_settings.get(turn.sql, channel_key(incoming.place)).depth == "deep"
    is_deep = request.deep or (begins_deep and (intent.new_topic or not earlier))
    question = Question(
        text=text,
        task="verify" if incoming.kind == "verify" else "deep" if is_deep else "research",
        is_new_topic=bool(intent.new_topic and earlier),
        use_corpus=access.may_use_corpus(turn.settings, incoming),
    )
    asked = ChatOrigin(incoming=incoming, private=request.private, repeats=text == syntax.REFRESH)
    asked.formats = intent.formats or exporting.still_wished(turn.sql, incoming, earlier)
    job = admit(turn.sql, turn.settings, asked.job(question))
    if schedule:
        watching.add(turn, incoming, job, schedule)


def _request(incoming: Incoming, intent: Intent) -> tuple[Schedule | None, Request]:
    if incoming.kind == "verify":
        return None, Request(incoming.text)
    if syntax.is_refresh(incoming.text):
        return None, Request(syntax.REFRESH)
    if is_exact(incoming):
        return watching.split_request(incoming)
    schedule, unread = split_schedule(intent.schedule or "") if intent.wants == "watch" else (None, "")
    text = incoming.text if intent.question is None else intent.question
    private = bool(intent.private) and incoming.kind != "direct"
    return None if unread else schedule, Request(text, private=private)


def _with_title(incoming: Incoming, request: Request) -> tuple[Incoming, Request]:
    """Under a title that asks, a few words such as "see title" are context, and not searched for."""
    body, title = request.text, incoming.title
    is_aside = syntax.has_question_mark(title) and not syntax.has_question_mark(body)
    if is_aside and 0 < syntax.count_words(body) <= 4 and not syntax.is_exact(body):
        person = incoming.person
        aside = EarlierMessage(author=person.name, author_id=person.id, text=body, url=incoming.url)
        incoming, body = incoming.model_copy(update={"quoted": [*incoming.quoted, aside]}), ""
    return incoming, Request(f"{title}\n{body}".strip(), request.deep, request.private)


def _offer_watch(turn: Turn, incoming: Incoming, request: Request, earlier: list[JobRecord]) -> None:
    latest = earlier[0] if earlier and not (request.text or request.private) else None
    report = latest and jobs.report(turn.sql, latest.id)
    if latest and report and is_watchable(latest.question.task, report):
        said = f"I can check “{shortened(latest.question.text, 100)}” daily, and speak up when it changes."
        queue_message(turn.sql, incoming.place, Notice(text=said, job_id=latest.id, actions=["watch"]))
        return
    question = shortened(request.text or (earlier[0].question.text if earlier else "QUESTION"), 300)
    turn.tell(
        "I can watch that, and speak up when the answer changes. To begin, write this, with any schedule:\n"
        f"/{turn.settings.command} watch daily {'private: ' if request.private else ''}{question}"
    )


def _implied_question(incoming: Incoming, earlier: list[JobRecord]) -> str:
    if (files := _files(incoming)) and incoming.kind != "verify":
        return f"Summarise {', '.join(file.name for file in files[:5])}."
    return earlier[0].question.text if earlier else ""


def _files(incoming: Incoming) -> list[Attachment]:
    """Its own, and those that it forwards without words."""
    forwarded = (file for each in incoming.quoted if not each.text for file in each.attachments)
    return [*incoming.attachments, *forwarded]


def _own_job(incoming: Incoming, earlier: list[JobRecord]) -> JobRecord | None:
    own = (job for job in earlier if job.person == person_key(incoming) and job.question.task != "recheck")
    return next((job for job in own if not job.over), None)


def _steers(
    turn: Turn, incoming: Incoming, earlier: list[JobRecord], text: str, formats: list[Format]
) -> bool:
    # Where a whole channel is the thread, a mention is more likely a new question than a remark.
    if incoming.kind in ("command", "verify") or not (incoming.place.thread or incoming.kind == "direct"):
        return False
    own = _own_job(incoming, earlier)
    if own is None or (own.question.use_corpus and not access.may_use_corpus(turn.settings, incoming)):
        return False
    if _steer(turn.sql, own, text):
        exporting.send_at_end(turn.sql, own, formats)
        turn.changed_jobs.append(own.id)
        return True
    return False


def _steer(sql: Sql, job: JobRecord, text: str) -> bool:
    """False if the job cannot take it, and then it is a question of its own."""
    place = ChatOrigin.of(job).place
    # Unheard steering becomes one question, so all of it has to fit in one.
    fits = len("\n".join([*runs.steering(sql, job.id), text])) <= MAX_QUESTION_LENGTH
    if job.over or job.stopping or job.question.task == "verify" or place is None or not fits:
        return False
    runs.steer(sql, job.id, text)
    queue_message(sql, place, Notice(text=NOTED))
    return True
