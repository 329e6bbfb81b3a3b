"""The channels whose messages are indexed, and the passes that read them from their platform."""

from pydantic import BaseModel

from storage.spending import DAY
from storage.sql import Sql


class StoredChannel(BaseModel):
    id: str
    platform: str
    workspace: str
    name: str
    is_public: bool
    is_readable: bool = True  # else the row only waits until its messages are gone


class Pass(BaseModel):
    """One reading of a whole channel, newest first."""

    channel: str
    began_at: float
    cursor: str = ""
    reached: float  # the time of the oldest message outside threads so far


def where(sql: Sql, condition: str, *values: object) -> list[StoredChannel]:
    rows = sql.rows(f"SELECT * FROM history_channels WHERE {condition} ORDER BY id", *values)
    return [StoredChannel(**row) for row in rows]


def get(sql: Sql, channel_id: str) -> StoredChannel | None:
    return next(iter(where(sql, "id = ? AND is_readable = 1", channel_id)), None)


def of_platform(sql: Sql, platform: str) -> list[StoredChannel]:
    return where(sql, "platform = ? AND is_readable = 1", platform)


def unattended(sql: Sql, seconds: float) -> list[StoredChannel]:
    """No server has begun a pass for so long after it was due."""
    return where(sql, "is_readable = 1 AND due_at < ?", sql.now() - seconds)


def note_check(sql: Sql, platform: str, asked_at: float) -> bool:
    """False if a later answer of the platform has been stored already."""
    sql.insert("history_platforms", platform=platform)
    query = "UPDATE history_platforms SET checked_at = ? WHERE platform = ? AND checked_at <= ?"
    return sql.run(query, asked_at, platform, asked_at) == 1


def save(sql: Sql, channel: StoredChannel) -> None:
    """A pass is due at once, since a channel's name is indexed with each message."""
    sql.upsert("history_channels", "id", **channel.model_dump(), due_at=sql.now())


def close(sql: Sql, channel_id: str) -> None:
    query = "UPDATE history_channels SET is_readable = 0, is_complete = 0, name = '' WHERE id = ?"
    sql.run(query, channel_id)
    sql.run("DELETE FROM history_passes WHERE channel = ?", channel_id)


def make_due(sql: Sql, channel_id: str, seconds: float = 0) -> None:
    moment = sql.now() + seconds
    sql.run("UPDATE history_channels SET due_at = ? WHERE id = ? AND due_at > ?", moment, channel_id, moment)


def next_pass(sql: Sql, platform: str, worker: str) -> Pass | None:
    """The one that has waited longest for a page. None also while another worker reads this platform."""
    claim = """UPDATE history_platforms SET worker = ? WHERE platform = ?
        AND (worker IS NULL OR worker = ? OR worker NOT IN (SELECT id FROM workers))"""
    sql.insert("history_platforms", platform=platform)
    if not sql.run(claim, worker, platform, worker):
        return None
    for channel in where(sql, "platform = ? AND is_readable = 1 AND due_at <= ?", platform, sql.now()):
        _begin_pass(sql, channel.id)
    query = """SELECT history_passes.* FROM history_passes JOIN history_channels ON id = channel
        WHERE platform = ? ORDER BY advanced_at, began_at DESC LIMIT 1"""
    row = sql.row(query, platform)
    return Pass(**row) if row else None


def _begin_pass(sql: Sql, channel_id: str) -> None:
    """The oldest unfinished one goes on beside it, so that no number of restarts keeps it from its end."""
    now = sql.now()
    oldest = sql.value(
        "SELECT MIN(began_at) FROM history_passes WHERE channel = ? AND cursor <> ''", channel_id
    )
    sql.run("DELETE FROM history_passes WHERE channel = ? AND began_at <> ?", channel_id, oldest or 0.0)
    sql.insert("history_passes", channel=channel_id, began_at=now, reached=now)
    sql.run("UPDATE history_channels SET due_at = ? WHERE id = ?", now + DAY, channel_id)


def advance(sql: Sql, run: Pass, cursor: str, reached: float) -> bool:
    """False if the pass is no longer where it was: it has been dropped, or another worker took the page."""
    query = """UPDATE history_passes SET cursor = ?, reached = ?, advanced_at = ?
        WHERE channel = ? AND began_at = ? AND cursor = ?"""
    return sql.run(query, cursor, reached, sql.now(), run.channel, run.began_at, run.cursor) == 1


def finish(sql: Sql, run: Pass) -> None:
    sql.run("DELETE FROM history_passes WHERE channel = ? AND began_at <= ?", run.channel, run.began_at)
    sql.run("UPDATE history_channels SET is_complete = 1 WHERE id = ?", run.channel)


def give_up(sql: Sql, run: Pass, again_in: float) -> None:
    sql.run("DELETE FROM history_passes WHERE channel = ? AND began_at = ?", run.channel, run.began_at)
    make_due(sql, run.channel, again_in)
