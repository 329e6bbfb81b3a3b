"""Erases chat messages from the index, and from the questions, reports, runs and letters with a copy."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

from adapters.chat import Answer, Place
from agent.question import Remark, words_by_address
from agent.report.erasure import without_any_use
from bot.jobs.worker import HISTORY, WORK, Worker
from bot.messaging.origin import ChatOrigin
from bot.messaging.outbox import OutboxMessage
from bot.messaging.uploads import Upload
from storage import chat_state, corrections, history, history_channels, jobs, threads
from storage.corrections import CorrectionRecord
from storage.history_channels import StoredChannel
from storage.jobs import JobRecord
from storage.sql import Sql

P = ParamSpec("P")
T = TypeVar("T")


@dataclass
class Transaction:
    """One that may erase, with what that leaves to be done once it has committed."""

    sql: Sql
    changed_jobs: list[str] = field(default_factory=list, kw_only=True)
    forgot: bool = field(default=False, kw_only=True)


async def transact(
    worker: Worker, work: Callable[Concatenate[Transaction, P], T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    def run(sql: Sql) -> tuple[Transaction, T]:
        return (transaction := Transaction(sql)), work(transaction, *args, **kwargs)

    done, result = await worker.persist(run)
    if done.forgot:
        worker.signals.ring(WORK, HISTORY, *done.changed_jobs)
        await worker.retry_store(worker.scrub)
    return result


def erase_message(transaction: Transaction, platform: str, message_id: str) -> None:
    sql = transaction.sql
    erase_corrections(transaction, corrections.made_by_message(sql, platform, message_id))
    _erase_remarks_of(transaction, platform, [message_id])
    _erase_shown(transaction, "message_id = ?", message_id)
    if indexed := history.where(sql, "message_id = ?", message_id):
        history.remove(sql, indexed)
        transaction.forgot = True


def erase_said(transaction: Transaction, platform: str, place: Place | None, author_id: str = "") -> None:
    """In that place or anywhere, by that person or anybody. Notes it, so that they are not read again."""
    sql = transaction.sql
    threads.note_forgetting(sql, platform, thread=place.key if place else "", author_id=author_id)
    wanted = {"channel": place.channel, "thread": place.thread} if place else {}
    wanted |= {"author_id": author_id} if author_id else {}
    condition = " AND ".join(f"{column} = ?" for column in wanted)
    # A thread's first message may have been shown before it had one.
    indexed = f"message_id IN (SELECT message_id FROM history_messages WHERE {condition})"
    _erase_shown(transaction, f"({condition}) OR {indexed}", *wanted.values(), *wanted.values())
    history.condemn(sql, condition, *wanted.values())
    transaction.forgot |= history.purge(sql)


def erase_thread(transaction: Transaction, place: Place, link: str) -> None:
    """All messages under the thread's address, which the one that it hung from is not."""
    sql, start = transaction.sql, f"{link}/"
    threads.note_forgetting(sql, place.platform, thread=place.key)  # a page may be on its way
    readers = threads.jobs_with_any(sql, place.platform)
    erase_remarks(transaction, readers, lambda remark: remark.url.startswith(start))
    condition = "channel = ? AND thread = ? AND substr(url, 1, ?) = ?"
    values = place.channel, place.thread, len(start), start
    _erase_shown(transaction, condition, *values)
    history.condemn(sql, condition, *values)
    transaction.forgot |= history.purge(sql)


def erase_corrections(transaction: Transaction, records: list[CorrectionRecord]) -> None:
    _erase_copies(transaction, corrections.remove(transaction.sql, records))
    transaction.forgot |= bool(records)


def erase_unseen(transaction: Transaction, channel: StoredChannel, since: float) -> None:
    """After a whole pass: what the platform no longer has."""
    sql, unseen = transaction.sql, "channel = ? AND seen_at < ?"
    _erase_remarks_of(transaction, channel.platform, history.kept_as_remarks(sql, unseen, channel.id, since))
    is_gone = """channel = ? AND NOT EXISTS (SELECT 1 FROM history_messages AS indexed
        WHERE indexed.message_id = history_shown.message_id AND indexed.edited_at = history_shown.edited_at
        AND seen_at >= ?)"""
    _erase_shown(transaction, is_gone, channel.id, since)
    history.condemn(sql, unseen, channel.id, since)
    transaction.forgot |= history.purge(sql)


def erase_older(transaction: Transaction, moment: float) -> None:
    """Their copies. `history.purge` takes them from the index."""
    _erase_shown(transaction, "said_at < ?", moment)


def erase_channel(transaction: Transaction, channel: StoredChannel) -> None:
    _erase_shown(transaction, "channel = ?", channel.id)
    history_channels.close(transaction.sql, channel.id)
    history.purge(transaction.sql)
    transaction.forgot = True


def erase_outside(transaction: Transaction, channel: StoredChannel) -> None:
    """For a channel that has turned private: the copies in all threads but its own."""
    own = Place(platform=channel.platform, workspace=channel.workspace, channel=channel.id).key
    _erase_shown(transaction, "channel = ? AND substr(shown_in, 1, ?) <> ?", channel.id, len(own), own)
    linked = history.kept_as_remarks(transaction.sql, "channel = ?", channel.id)
    _erase_remarks_of(transaction, channel.platform, linked, spared=lambda job: job.thread.startswith(own))


def erase_remarks(
    transaction: Transaction, readers: list[JobRecord], is_erased: Callable[[Remark], bool]
) -> None:
    """Messages that were kept as sources for these questions."""
    erased: dict[str, list[Remark]] = {}
    for job in readers:
        asked, said = ChatOrigin.of(job), job.question.remarks
        if gone := list(filter(is_erased, [*said, *asked.incoming.quoted])):
            erased.setdefault(job.thread, []).extend(gone)
            asked.incoming.quoted = [each for each in asked.incoming.quoted if not is_erased(each)]
            jobs.update(transaction.sql, job.id, origin=asked.model_dump_json())
            threads.save_remarks(transaction.sql, job, [each for each in said if not is_erased(each)])
    _erase_copies(transaction, erased)


def _erase_remarks_of(
    transaction: Transaction,
    platform: str,
    message_ids: Collection[str],
    spared: Callable[[JobRecord], bool] = lambda job: False,
) -> None:
    read = (job for each in message_ids for job in threads.jobs_that_read(transaction.sql, platform, each))
    readers = {job.id: job for job in read if not spared(job)}
    erase_remarks(transaction, list(readers.values()), lambda remark: remark.message_id in message_ids)


def _erase_shown(transaction: Transaction, condition: str, *values: Any) -> None:
    _erase_copies(transaction, history.take_shown(transaction.sql, condition, *values))


def _erase_copies(transaction: Transaction, by_thread: dict[str, list[Remark]]) -> None:
    for thread, gone in by_thread.items():
        transaction.changed_jobs += threads.erase_copies(transaction.sql, thread, gone)
        _revise_unsent(transaction.sql, thread, gone)
        transaction.forgot = True


def _revise_unsent(sql: Sql, thread: str, gone: list[Remark]) -> None:
    said = words_by_address(gone)
    for waiting in chat_state.outgoing_in_thread(sql, thread):
        message = OutboxMessage.model_validate_json(waiting.letter)
        before, content = message.stored(), message.content
        for incoming in filter(
            None, [message.asker, content.reply_to if isinstance(content, Answer) else None]
        ):
            incoming.quoted = [each for each in incoming.quoted if each.url not in said and each not in gone]
        if isinstance(content, Answer) and (left := without_any_use(content.report, said)) != content.report:
            content.report, message.parts = left, None
        if message.stored() != before or isinstance(content, Upload):  # a file is made again
            chat_state.revise_outgoing(sql, waiting.key, message.stored())
