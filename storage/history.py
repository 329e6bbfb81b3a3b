"""The chat messages that are indexed, their postings, and which threads have been shown them.

Postings are a plain table: full-text search differs between the databases, and keeps deleted words on disk.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel

from agent.question import Remark
from agent.report.erasure import permalink
from agent.text.keywords import terms_of
from storage.receipts import KEPT_SECONDS
from storage.sql import Sql, marks

BATCH = 200  # messages that one transaction removes, so that questions need not wait behind it
LONGEST_TERM = 64  # PostgreSQL refuses a long key
DELETED = 1e18  # later than any edit
_ROWS_AT_ONCE = 500


class Message(BaseModel):
    number: int = 0  # its time in microseconds, or the next that is free, so postings are in order of time
    channel: str
    message_id: str
    thread: str = ""
    url: str
    address: str = ""  # the URL in the form in which it is looked up
    author: str
    author_id: str = ""
    said_at: float
    edited_at: float = 0.0
    text: str
    terms: str = ""
    seen_at: float = 0.0  # when the platform last had it like this
    # Missing: a pass has not found it in its place, and may yet. Erased: it waits for `purge`.
    state: Literal["present", "missing", "erased"] = "present"


class Change(BaseModel):
    """That a message was edited or deleted, so that a late event or a slow page does not bring it back."""

    noted_at: float
    edited_at: float  # of the last version that was known


def terms(text: str) -> list[str]:
    return [term[:LONGEST_TERM] for term in terms_of(text)]


def terms_for(message: Message, channel_name: str) -> str:
    day = datetime.fromtimestamp(message.said_at, UTC)
    return " ".join(terms(f"{message.author} {channel_name} {day:%B %Y} {message.text}"))


def number_at(moment: float) -> int:
    return round(moment * 1e6)


def where(sql: Sql, condition: str, *values: Any) -> list[Message]:
    return [Message(**row) for row in sql.rows(f"SELECT * FROM history_messages WHERE {condition}", *values)]


def with_ids(sql: Sql, message_ids: Collection[str]) -> dict[str, Message]:
    return {
        each.message_id: each for each in where(sql, f"message_id IN ({marks(message_ids)})", *message_ids)
    }


def add(sql: Sql, messages: Sequence[Message]) -> None:
    wanted = [number_at(each.said_at) for each in messages]
    taken = set(sql.column(f"SELECT number FROM history_messages WHERE number IN ({marks(wanted)})", *wanted))
    for message in sorted(messages, key=lambda each: each.message_id):
        message.number = number_at(message.said_at)
        while message.number in taken:
            message.number += 1
            taken.update(sql.column("SELECT number FROM history_messages WHERE number = ?", message.number))
        taken.add(message.number)
        message.address = permalink(message.url)
    rows = [tuple(each.model_dump().values()) for each in messages]
    _insert(sql, f"history_messages ({', '.join(Message.model_fields)})", rows)
    postings = {(term, each.number, each.channel) for each in messages for term in each.terms.split()}
    _insert(sql, "history_postings (term, number, channel)", sorted(postings))
    _count(sql, messages, +1)


def remove(sql: Sql, messages: Sequence[Message]) -> None:
    for message in messages:
        own = set(message.terms.split())
        sql.run(
            f"DELETE FROM history_postings WHERE term IN ({marks(own)}) AND number = ?", *own, message.number
        )
    numbers = [each.number for each in messages]
    sql.run(f"DELETE FROM history_messages WHERE number IN ({marks(numbers)})", *numbers)
    _count(sql, messages, -1)


def confirm(sql: Sql, messages: Sequence[Message], seen_at: float) -> None:
    numbers = [each.number for each in messages]
    query = f"UPDATE history_messages SET seen_at = ?, state = 'present' WHERE number IN ({marks(numbers)})"
    sql.run(query, seen_at, *numbers)


def join_threads(sql: Sql, channel: str, threads: Collection[str]) -> None:
    """A thread is named after its first message, which was indexed before it had a reply."""
    for thread in threads:
        query = "UPDATE history_messages SET thread = ? WHERE message_id IN (?, ?) AND thread || '' = ''"
        sql.run(query, thread, thread, f"{channel}:{thread}")


def hide_missing(sql: Sql, channel: str, since: float, until: float, *, unseen_since: float) -> None:
    """Only outside threads, since a thread's replies may come pages later."""
    query = """UPDATE history_messages SET state = 'missing' WHERE channel = ? AND thread = ''
        AND number BETWEEN ? AND ? AND seen_at < ? AND state = 'present'"""
    sql.run(query, channel, number_at(since), number_at(until), unseen_since)


def condemn(sql: Sql, condition: str, *values: Any) -> None:
    """However many they are, they are out of reach and their text is gone. `purge` does the slow rest."""
    sql.run(f"UPDATE history_messages SET state = 'erased', text = '' WHERE {condition}", *values)


def purgeable(sql: Sql, older_than: float = 0) -> list[Message]:
    """A batch of those that are condemned, too old, or of a closed channel."""
    found = where(sql, "state = 'erased' LIMIT ?", BATCH)
    found += where(sql, "number < ? ORDER BY number LIMIT ?", number_at(older_than), BATCH)
    for channel in sql.column("SELECT id FROM history_channels WHERE is_readable = 0"):
        found += where(sql, "channel = ? LIMIT ?", channel, BATCH)
    return list({each.number: each for each in found}.values())[:BATCH]


def purge(sql: Sql, older_than: float = 0) -> bool:
    """Removes one batch. False if there was nothing left."""
    remove(sql, batch := purgeable(sql, older_than))
    sql.run("DELETE FROM history_channels WHERE is_readable = 0 AND size = 0")
    return bool(batch)


def note_change(sql: Sql, message_id: str, edited_at: float) -> None:
    known = changes(sql, [message_id]).get(message_id)
    edited_at = max(edited_at, known.edited_at if known else 0)
    noted_at = max(sql.now(), known.noted_at if known else 0)
    sql.upsert("history_changes", "key", key=_hash(message_id), noted_at=noted_at, edited_at=edited_at)


def leave_out(sql: Sql, message_id: str) -> None:
    """As a deletion whose note never expires, since every pass offers the message again."""
    remove(sql, where(sql, "message_id = ?", message_id))
    sql.upsert("history_changes", "key", key=_hash(message_id), noted_at=DELETED, edited_at=DELETED)


def changes(sql: Sql, message_ids: Collection[str]) -> dict[str, Change]:
    ids = {_hash(each): each for each in message_ids}
    rows = sql.rows(f"SELECT * FROM history_changes WHERE key IN ({marks(ids)})", *ids)
    return {ids[row["key"]]: Change(**row) for row in rows}


def expire_changes(sql: Sql) -> None:
    sql.run("DELETE FROM history_changes WHERE noted_at < ?", sql.now() - KEPT_SECONDS)


_SHOWN = ("message_id", "channel", "thread", "url", "author_id", "said_at", "edited_at")


def note_shown(sql: Sql, shown_in: str, messages: Sequence[Message]) -> None:
    """By the job's thread, whose memory and watches outlive the job. A backup has this, and no index."""
    rows = [(shown_in, *(getattr(each, column) for column in _SHOWN)) for each in messages]
    _insert(sql, f"history_shown (shown_in, {', '.join(_SHOWN)})", rows, "ON CONFLICT DO NOTHING")


def take_shown(sql: Sql, condition: str, *values: Any) -> dict[str, list[Remark]]:
    """By the thread that they were shown in, with their text if that is still there. Drops the record."""
    query = f"""SELECT shown_in, url, said_at, (SELECT text FROM history_messages AS indexed
        WHERE indexed.message_id = history_shown.message_id) AS text FROM history_shown WHERE {condition}"""
    shown: dict[str, list[Remark]] = {}
    for row in sql.rows(query, *values):
        said_at = datetime.fromtimestamp(row["said_at"], UTC)
        shown.setdefault(row["shown_in"], []).append(
            Remark(author="", text=row["text"] or "", url=row["url"], said_at=said_at)
        )
    if shown:
        sql.run(f"DELETE FROM history_shown WHERE {condition}", *values)
    return shown


def kept_as_remarks(sql: Sql, condition: str, *values: Any) -> list[str]:
    """The ids of the indexed messages that a question also has as sources of its own."""
    query = (
        f"SELECT DISTINCT message_id FROM remarks JOIN history_messages USING (message_id) WHERE {condition}"
    )
    return sql.column(query, *values)


def _insert(sql: Sql, target: str, rows: Sequence[tuple[Any, ...]], ending: str = "") -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        batch = rows[start : start + _ROWS_AT_ONCE]
        slots = ", ".join([f"({marks(batch[0])})"] * len(batch))
        sql.run(f"INSERT INTO {target} VALUES {slots} {ending}", *(value for row in batch for value in row))


def _count(sql: Sql, messages: Sequence[Message], sign: int) -> None:
    for channel, count in Counter(each.channel for each in messages).items():
        sql.run("UPDATE history_channels SET size = size + ? WHERE id = ?", sign * count, channel)


def _hash(message_id: str) -> str:
    return hashlib.sha256(message_id.encode(errors="replace")).hexdigest()[:32]
