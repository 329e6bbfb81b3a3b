"""Erases what is a person's on `forget`, `forget all` or a deleted message. No watch ends unannounced."""

from collections.abc import Callable

from adapters.chat import Incoming, Notice, Place
from agent.question import Remark
from agent.report.wording import counted, shortened
from bot.chat.turn import Turn
from bot.messaging.origin import ChatOrigin, deletion_key, message_key, person_key
from bot.messaging.outbox import OutboxMessage, queue_message
from bot.team.erasure import erase_corrections, erase_remarks, erase_said, erase_thread
from bot.team.indexing import take_deletion
from storage import chat_state, corrections, jobs, receipts, threads, watches
from storage.corrections import CorrectionRecord
from storage.jobs import JobRecord
from storage.sql import Sql

_WATCH_DELETED = "A watch here has ended, because its question was deleted."
_MESSAGES_STAY = "The messages in the chat stay until you delete them."


def forget(turn: Turn, incoming: Incoming) -> None:
    sql, place, person = turn.sql, incoming.place, person_key(incoming)
    known = jobs.all_in_thread(sql, place.key)
    own = [job for job in known if job.person == person]
    erase_said(turn, place.platform, place, incoming.person.id)
    _erase_corrections(turn, [each for each in corrections.said_in(sql, place.key) if each.person == person])
    readers = threads.jobs_in_or_from(sql, place.key, place.model_dump_json())
    if not known:
        erase_remarks(turn, readers, _said_by(incoming, own))
        turn.tell(
            "I remember nothing of this thread."
            if place.thread
            else "I remember nothing here. To erase your questions in a thread, mention me in it with the "
            f"word forget; /{turn.settings.command} forget all erases them everywhere."
        )
        return
    # A channel without threads holds many conversations, so its first asker has begun none of the others.
    is_whole = len(own) == len(known) or (bool(place.thread) and threads.begun_by(sql, place.key) == person)
    erased = known if is_whole else own
    _erase_jobs(turn, place.key, erased, person)
    turn.forgot |= jobs.remove_ratings(sql, person, place.key)
    erase_remarks(turn, [job for job in readers if jobs.get(sql, job.id)], _said_by(incoming, own))
    if is_whole and place.thread:
        erase_said(turn, place.platform, place)
    if is_whole:
        said = f"I have forgotten this thread: {_questions(erased)}, with the reports and sources."
    elif own:
        said = f"I have forgotten your {_questions(own)} here, with the reports and sources. Others' stay."
    else:
        said = "You have no questions here, and others' stay. I keep nothing that you said here."
    turn.tell(f"{said} {_MESSAGES_STAY}")


def forget_all(turn: Turn, incoming: Incoming) -> None:
    sql, person = turn.sql, person_key(incoming)
    own = jobs.all_of_person(sql, person)
    watched = jobs.watched_by(sql, person)
    _erase_corrections(turn, corrections.of_person(sql, person))
    for thread in {job.thread for job in own + watched}:
        _erase_jobs(turn, thread, [job for job in own if job.thread == thread], person)
    turn.forgot |= jobs.remove_ratings(sql, person)
    erase_said(turn, incoming.place.platform, None, incoming.person.id)
    erase_remarks(turn, threads.jobs_with_any(sql, incoming.place.platform), _said_by(incoming, own))
    turn.tell(
        f"I have forgotten all that you asked: {_questions(own)}, with the reports and sources. "
        f"{_MESSAGES_STAY}"
    )


def _erase_jobs(turn: Turn, thread: str, erased: list[JobRecord], person: str | None = None) -> None:
    """With the person's watches in the thread, and anybody's watches, checks and repeats of the questions.

    With no person, it is because their message was deleted.
    """
    sql = turn.sql
    known = {job.id: job for job in jobs.all_in_thread(sql, thread)}
    ids = {job.id for job in erased}
    asked = [
        job for job in known.values() if job.question.task != "recheck" and not ChatOrigin.of(job).repeats
    ]
    texts = {job.question.text for job in asked} - {job.question.text for job in asked if job.id not in ids}
    ids |= {job.id for job in known.values() if job.question.text in texts}
    ended = [each for each in watches.in_thread(sql, thread) if each.job_id in ids or each.person == person]
    for watch in ended:
        watches.remove(sql, watch.id)
    _erase_notices(sql, thread, texts)
    turn.changed_jobs += threads.forget_jobs(sql, thread, [known[job_id] for job_id in ids])
    turn.changed_jobs += ids
    turn.forgot = True
    for watch in ended:
        watched = known[watch.job_id]
        if place := ChatOrigin.of(watched).place:
            question = shortened(watched.question.text, 100)
            said = f"I no longer watch “{question}”: the watch ended because I was asked to forget."
            queue_message(sql, place, Notice(text=said if person else _WATCH_DELETED))


def _erase_corrections(turn: Turn, own: list[CorrectionRecord]) -> None:
    if own:
        erase_corrections(turn, own)
        turn.tell(f"I have withdrawn {counted(len(own), 'correction')} of yours.")


def _erase_notices(sql: Sql, thread: str, questions: set[str]) -> None:
    """Those about a watch quote its question, and name no job."""
    quoted = [f"“{shortened(question, 100).removesuffix('…')}" for question in questions]
    for waiting in chat_state.outgoing_in_thread(sql, thread):
        content = OutboxMessage.model_validate_json(waiting.letter).content
        if isinstance(content, Notice) and any(each in " ".join(content.text.split()) for each in quoted):
            chat_state.remove_outgoing(sql, waiting.key)


def _said_by(incoming: Incoming, own: list[JobRecord]) -> Callable[[Remark], bool]:
    """Remarks that the first release stored have only a name."""
    names = {incoming.person.name, *(ChatOrigin.of(job).incoming.person.name for job in own)}
    return lambda each: each.author_id == incoming.person.id if each.author_id else each.author in names


def _questions(erased: list[JobRecord]) -> str:
    return counted(sum(job.question.task != "recheck" for job in erased), "question")


def erase_deleted(turn: Turn, place: Place, message_id: str) -> None:
    """The message's job ends with no report, and its copies are erased."""
    sql = turn.sql
    if not message_id or not receipts.claim(sql, deletion_key(place, message_id)):
        return
    receipts.claim(sql, message_key(place, message_id))  # the message itself may be delivered later
    _erase_deleted_jobs(turn, jobs.asked_by_message(sql, place.platform, message_id))
    take_deletion(turn, turn.settings, place, message_id)


def erase_deleted_thread(turn: Turn, place: Place, link: str) -> None:
    """As if each of its messages were deleted, and with its memory."""
    for waiting in chat_state.incoming_in_thread(turn.sql, place.key):
        turn.forgot |= chat_state.remove_incoming(turn.sql, waiting.key)
    _erase_deleted_jobs(turn, threads.jobs_in_or_from(turn.sql, place.key, place.model_dump_json()))
    erase_corrections(turn, corrections.said_in(turn.sql, place.key))
    erase_thread(turn, place, link)


def _erase_deleted_jobs(turn: Turn, asked: list[JobRecord]) -> None:
    for job in asked:
        chat_state.note_deletion(turn.sql, job.id)
    for thread in {job.thread for job in asked}:
        _erase_jobs(turn, thread, [job for job in asked if job.thread == thread])
