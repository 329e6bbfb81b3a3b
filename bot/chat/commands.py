"""What the command words and the buttons do, and the home page that shows their lists."""

from collections.abc import Callable
from datetime import UTC, datetime

from adapters.chat import Action, Click, Home, Incoming, Notice, Origin, Person, Place, Quotes, Rating
from agent.question import Question
from agent.report.wording import counted, price, shortened
from bot.chat import configuring, correcting, exporting, forgetting, watching
from bot.chat.syntax import command_words
from bot.chat.turn import Turn
from bot.jobs import admission, endings
from bot.jobs.admission import Allowance, admit
from bot.messaging import access
from bot.messaging.origin import ChatOrigin, person_key, receipt_key, workspace_key
from bot.settings import Settings
from storage import chat_state, jobs, queue, receipts
from storage.jobs import JobRecord
from storage.spending import Spent
from storage.sql import Sql

Command = Callable[[Turn, Incoming], None]

HISTORY_LENGTH = 10
ONLY_THE_ASKER = "Only the person who asked can stop this."
HELP = """\
I research a question and back every statement with a passage from its source.
Ask with /{command} QUESTION, by mentioning me, or in a direct message. Follow up in the thread.
Attach files or paste links to make them sources. Narrow the search with site:, -site: and since:.
While I work, your messages in the thread steer me. Mention me alone to have the question above answered.

After /{command} or a mention:
deep QUESTION: research its parts in parallel, with a larger budget
private QUESTION: answer by direct message
stop: end the run and report what was found
refresh: ask this thread's last question afresh
export pdf: send the latest report as a file; also word, markdown, excel, csv, chart or bundle
watch weekly QUESTION: check it again and again, and speak up only when the answer changes
watches, unwatch: list your watches, or end this thread's
correction: TEXT: have later answers here follow it, or with workspace correction: TEXT, everywhere
corrections, withdraw NUMBER: list the corrections in force here, or remove one
history: your latest questions
usage: what you have used today
settings: this channel's instructions, language, sources, models and depth
forget: erase your questions here, or the whole thread if you began it
forget all: erase your questions everywhere"""
FORGOTTEN = "I no longer have that question: it was forgotten, or has expired. Ask it again."
MAX_REASON_LENGTH = 4000  # no platform's form takes more


def show_help(turn: Turn, incoming: Incoming) -> None:
    turn.tell(HELP.format(command=turn.settings.command))


def stop(turn: Turn, incoming: Incoming) -> None:
    """With the person's messages here that have not been read yet."""
    had_waiting = _withdraw(turn, incoming)
    if had_waiting and not _own_jobs(turn, incoming):
        turn.tell("Stopped before the research began.")
    else:
        stop_jobs(turn, incoming)


def stop_jobs(turn: Turn, incoming: Incoming) -> None:
    own = _own_jobs(turn, incoming)
    for job in own:
        endings.stop(turn.sql, job, turn.hooks)
        turn.changed_jobs.append(job.id)
    if not own:
        is_busy = any(not job.over for job in jobs.in_thread(turn.sql, incoming.place.key))
        turn.tell(ONLY_THE_ASKER if is_busy else "Nothing of yours is running here.")


def forget(turn: Turn, incoming: Incoming) -> None:
    sql, thread = turn.sql, incoming.place.key
    had_jobs = bool(jobs.in_thread(sql, thread, 1))
    turn.forgot |= _withdraw(turn, incoming)
    forgetting.forget(turn, incoming)
    if had_jobs and not jobs.in_thread(sql, thread, 1):  # the whole thread is forgotten
        for waiting in chat_state.incoming_in_thread(sql, thread):
            chat_state.remove_incoming(sql, waiting.key)


def forget_all(turn: Turn, incoming: Incoming) -> None:
    for waiting in chat_state.incoming_of_person(turn.sql, person_key(incoming)):
        turn.forgot |= chat_state.remove_incoming(turn.sql, waiting.key)
    forgetting.forget_all(turn, incoming)


def history(turn: Turn, incoming: Incoming) -> None:
    """One's own questions only, and in a channel only those that were answered in it."""
    own = [job for job in jobs.of_person(turn.sql, person_key(incoming)) if job.question.task != "recheck"]
    here = [
        job for job in own if (place := ChatOrigin.of(job).place) and place.channel == incoming.place.channel
    ]
    is_direct = incoming.kind == "direct" or any(ChatOrigin.of(job).is_direct for job in here)
    shown = (own if is_direct else here)[:HISTORY_LENGTH]
    heading = "Your latest questions:" if is_direct else "Your latest questions in this channel:"
    lines = [heading, *map(_history_line, shown)] if shown else ["You have asked nothing here yet."]
    if not is_direct:
        lines.append("Ask me for history in a direct message to see those from everywhere.")
    turn.tell("\n".join(lines))


def usage(turn: Turn, incoming: Incoming) -> None:
    allowances = admission.allowances(turn.settings, person_key(incoming), workspace_key(incoming.place))
    lines = [_usage_line(allowance, allowance.spent(turn.sql)) for allowance in allowances]
    turn.tell("\n".join([*lines, f"The day ends {admission.midnight(turn.sql)}."]))


_COMMANDS: dict[str, Command] = {
    "help": show_help,
    "stop": stop,
    "cancel": stop,
    "history": history,
    "usage": usage,
    "forget": forget,
    "forget this thread": forget,
    "forget all": forget_all,
    "watches": watching.show,
    "corrections": correcting.show,
    "settings": configuring.show,
}
# Whoever has been taken off a list can still halt and erase what is theirs.
OPEN_TO_ALL = (stop, forget, forget_all, watching.show, watching.unwatch, correcting.withdraw)


def named(text: str) -> Command | None:
    if configuring.is_change(text):
        return configuring.change
    words = command_words(text)
    if correcting.is_typed(text):
        return correcting.keep_typed
    if exporting.COMMAND.fullmatch(words):
        return exporting.command
    if correcting.WITHDRAW.fullmatch(words):
        return correcting.withdraw
    return watching.unwatch if watching.UNWATCH.fullmatch(words) else _COMMANDS.get(words)


def _own_jobs(turn: Turn, incoming: Incoming) -> list[JobRecord]:
    """In a thread, the person's there. Outside one, those that they have asked in the channel."""
    place = incoming.place
    return [
        job
        for job in queue.unfinished_of(turn.sql, person_key(incoming))
        if job.thread == place.key or (not place.thread and ChatOrigin.of(job).was_asked_in(place.channel))
    ]


def _withdraw(turn: Turn, incoming: Incoming) -> bool:
    """Takes the person's messages here out of the inbox. A channel's key begins those of its threads."""
    place = incoming.place
    keys = [
        waiting.key
        for waiting in chat_state.incoming_of_person(turn.sql, person_key(incoming))
        if waiting.thread == place.key or (not place.thread and waiting.thread.startswith(place.key))
    ]
    for key in keys:
        chat_state.remove_incoming(turn.sql, key)
    return bool(keys)


def _history_line(job: JobRecord) -> str:
    when = datetime.fromtimestamp(job.created_at, UTC).strftime("%Y-%m-%d %H:%M UTC")
    return f"{when} · {shortened(job.question.text, 100)}" + (
        "" if job.status == "done" else f" ({job.status})"
    )


def _usage_line(allowance: Allowance, spent: Spent) -> str:
    questions, usd = allowance.max_questions, allowance.max_usd
    asked = (
        counted(spent.questions, "question")
        if questions is None
        else f"{spent.questions} of {counted(questions, 'question')}"
    )
    cost = price(spent.usd) + ("" if usd is None else f" of {price(usd)}")
    return f"{allowance.subject} used {asked} and {cost} today."


def home_page(sql: Sql, settings: Settings, hooks: endings.Hooks, place: Place, person: Person) -> Home:
    """What the commands would tell this person in a direct message."""
    asking = Incoming(id="", place=place, person=person, kind="direct", text="")

    def lines(command: Command) -> list[str]:
        turn = Turn(sql, settings, hooks)
        command(turn, asking)
        said = [
            line
            for each in turn.private_replies
            if isinstance(each, Notice)
            for line in each.text.splitlines()
        ]
        return said[1:] if said[0].endswith(":") else said  # the page has its own headings

    # The page is in no channel, so no list of channels can name it.
    if refusal := access.refusal(sql, settings.model_copy(update={"allow_channels": []}), asking):
        return Home(sections={"Access": [refusal], "Your watches": lines(watching.show)})
    return Home(
        sections={
            "Your latest questions": lines(history),
            "Your watches": lines(watching.show),
            "Usage": lines(usage),
        }
    )


def press(turn: Turn, click: Click) -> None:
    """A button carries only a job's id, so it works after a restart and on any worker.

    Raises `Busy` or `InputError` with the words for the person.
    """
    if not receipts.claim(turn.sql, receipt_key(click)):
        return
    job = jobs.get(turn.sql, click.job_id)
    if job is None or not _is_within_reach(job, click):
        turn.tell(FORGOTTEN)
    else:
        ACTIONS[click.action](turn, click, job)


def stop_job(turn: Turn, click: Click, job: JobRecord) -> None:
    if job.over:
        turn.tell("That has ended already.")
    elif job.person != person_key(click):
        turn.tell(ONLY_THE_ASKER)
    else:
        endings.stop(turn.sql, job, turn.hooks)
        turn.changed_jobs.append(job.id)


def show_evidence(turn: Turn, click: Click, job: JobRecord) -> None:
    if refusal := access.evidence_refusal(turn.sql, turn.settings, click, job):
        turn.tell(refusal)
    elif report := jobs.report(turn.sql, job.id):
        turn.private_replies.append(Quotes(report=report))
    else:
        turn.tell("There is no report yet to show evidence for.")


def go_deeper(turn: Turn, click: Click, job: JobRecord) -> None:
    _ask_again(turn, click, job, job.question.model_copy(update={"task": "deep"}))


def retry(turn: Turn, click: Click, job: JobRecord) -> None:
    _ask_again(turn, click, job, job.question)


ACTIONS: dict[Action, Callable[[Turn, Click, JobRecord], None]] = {
    "stop": stop_job,
    "evidence": show_evidence,
    "deeper": go_deeper,
    "retry": retry,
    "watch": watching.press,
    "export": exporting.press,
}


def _is_within_reach(job: JobRecord, click: Origin) -> bool:
    """A button counts in its job's own channel, and for the asker also in the DM that it was diverted to."""
    if job.origin is None:
        return False
    place = ChatOrigin.of(job).place
    is_here = place and (place.platform, place.channel) == (click.place.platform, click.place.channel)
    return bool(is_here) or job.person == person_key(click)


def _ask_again(turn: Turn, click: Click, job: JobRecord, question: Question) -> None:
    once = f"{click.action}:{job.id}"
    if refusal := access.refusal(turn.sql, turn.settings, click):
        return turn.tell(refusal)
    if receipts.job_id(turn.sql, once):
        return turn.tell("That has been asked for already: its answer is, or will be, in this thread.")
    asked = ChatOrigin.of(job)
    report = jobs.report(turn.sql, job.id)
    # Files that were read are in the thread's document store, and their download links may have expired.
    attachments = [] if report and report.sources else asked.incoming.attachments
    asked.first_id = asked.message.id
    clicked = click.model_dump(include={"id", "reply_token"}) | {"person": click.person}
    # A press in the DM that a report was diverted to tells nothing of the channel where it is answered.
    shared = click.shared or click.place.channel != (asked.place or asked.incoming.place).channel
    asked.incoming = asked.incoming.model_copy(
        update={**clicked, "attachments": attachments, "shared": shared}
    )
    use_corpus = question.use_corpus and access.may_use_corpus(turn.settings, asked.incoming)
    question = question.model_copy(update={"use_corpus": use_corpus})
    asked.repeats = True
    receipts.note_job(turn.sql, once, admit(turn.sql, turn.settings, asked.job(question)).id)
    return None


def rate(turn: Turn, rating: Rating) -> None:
    if not receipts.claim(turn.sql, receipt_key(rating)):
        return
    job = jobs.get(turn.sql, rating.job_id)
    if job is None or not _is_within_reach(job, rating) or not jobs.report(turn.sql, job.id):
        turn.tell("I no longer have that report, so it cannot be rated.")
        return
    text = rating.reason.encode(errors="replace").decode()
    reason = "".join(each for each in " ".join(text.split()) if each.isprintable())[:MAX_REASON_LENGTH]
    jobs.save_rating(turn.sql, job.id, person_key(rating), is_good=rating.is_good, reason=reason)
    is_listed = not (rating.is_good or ChatOrigin.of(job).is_direct)
    said = f"Thanks. Your {'reason' if reason else 'rating'} is saved."
    turn.tell(
        f"{said} Whoever runs me can list it with the report, without your name." if is_listed else said
    )
