"""What is under way in the chats: the inbox, open progress messages, the outbox, and the home workspaces.

Within a thread, messages are read one at a time and posted in order.
"""

from collections.abc import Iterable

from pydantic import BaseModel

from storage.sql import Sql, marks


class Waiting(BaseModel):
    """A message that has been acknowledged, and waits to be read."""

    key: str
    platform: str
    thread: str
    person: str
    message: str  # JSON


def add_incoming(sql: Sql, waiting: Waiting) -> None:
    sql.insert("inbox", **waiting.model_dump(), number=sql.next_number("inbox"))


def claim_incoming(sql: Sql, worker: str, platforms: list[str]) -> list[Waiting]:
    """Takes the first of each thread unless a living worker has it, and gives all that the worker holds."""
    sql.run(
        f"""UPDATE inbox SET worker = ? WHERE platform IN ({marks(platforms)})
        AND (worker IS NULL OR worker NOT IN (SELECT id FROM workers))
        AND number IN (SELECT MIN(number) FROM inbox GROUP BY thread)""",
        worker,
        *platforms,
    )
    return _where(sql, "worker", worker)


def finish_incoming(sql: Sql, waiting: Waiting) -> bool:
    """True for one caller only, and for none if it has been removed or replaced."""
    return sql.run("DELETE FROM inbox WHERE key = ? AND message = ?", waiting.key, waiting.message) == 1


def remove_incoming(sql: Sql, key: str) -> bool:
    return sql.run("DELETE FROM inbox WHERE key = ?", key) == 1


def incoming_in_thread(sql: Sql, thread: str) -> list[Waiting]:
    return _where(sql, "thread", thread)


def incoming_of_person(sql: Sql, person: str) -> list[Waiting]:
    return _where(sql, "person", person)


def _where(sql: Sql, column: str, value: str) -> list[Waiting]:
    return [
        Waiting(**row) for row in sql.rows(f"SELECT * FROM inbox WHERE {column} = ? ORDER BY number", value)
    ]


class OpenMessage(BaseModel):
    """A progress message. It outlives a forgotten job, so that the message can still be closed."""

    job_id: str
    platform: str
    place: str | None = None  # JSON
    posting: bool = False  # it may have been posted already
    holds_report: bool = True  # until the first try at posting, so that the report comes below it
    message_id: str | None = None


def add_progress(sql: Sql, job_id: str, platform: str) -> None:
    sql.insert("progress", job_id=job_id, platform=platform)


def claim_progress(sql: Sql, worker: str, platforms: list[str]) -> list[str]:
    """Takes those that nobody tends, and gives the job ids of all that the worker holds."""
    query = f"UPDATE progress SET worker = ? WHERE worker IS NULL AND platform IN ({marks(platforms)})"
    sql.run(query, worker, *platforms)
    return sql.column("SELECT job_id FROM progress WHERE worker = ?", worker)


def get_progress(sql: Sql, job_id: str, worker: str) -> OpenMessage | None:
    row = sql.row("SELECT * FROM progress WHERE job_id = ? AND worker = ?", job_id, worker)
    return OpenMessage(**row) if row else None


def save_progress(sql: Sql, message: OpenMessage, worker: str) -> bool:
    """False if it is no longer this worker's to tend."""
    columns = message.model_dump(exclude={"job_id", "platform"})
    changes = ", ".join(f"{name} = ?" for name in columns)
    query = f"UPDATE progress SET {changes} WHERE job_id = ? AND worker = ?"
    return sql.run(query, *columns.values(), message.job_id, worker) == 1


def note_deletion(sql: Sql, job_id: str) -> None:
    sql.run("UPDATE progress SET question_deleted = 1 WHERE job_id = ?", job_id)


def is_question_deleted(sql: Sql, job_id: str) -> bool:
    return bool(sql.value("SELECT question_deleted FROM progress WHERE job_id = ?", job_id))


def remove_progress(sql: Sql, job_id: str, worker: str) -> None:
    sql.run("DELETE FROM progress WHERE job_id = ? AND worker = ?", job_id, worker)


def take_edit(sql: Sql, workspace: str, allowances: dict[float, int]) -> float:
    """Counts an edit and gives 0, if each window of seconds has room for one. Else the time to wait."""
    now = sql.now()
    sql.run("DELETE FROM edits WHERE made_at < ?", now - max(allowances))
    made = sql.column("SELECT made_at FROM edits WHERE workspace = ? ORDER BY made_at DESC", workspace)
    waits = [made[edits - 1] + seconds - now for seconds, edits in allowances.items() if len(made) >= edits]
    wait: float = max([0.0, *waits])
    if not wait:
        sql.insert("edits", workspace=workspace, made_at=now)
    return wait


class Outgoing(BaseModel):
    """A message that waits to be posted. Its row goes when all of it is sent."""

    key: str
    platform: str
    letter: str  # JSON
    sent: int  # parts
    posting: bool  # the next part may have been posted already
    revision: int = 0


def add_outgoing(sql: Sql, key: str, platform: str, thread: str, letter: str) -> None:
    number = sql.next_number("outbox")
    sql.insert(
        "outbox",
        key=key,
        number=number,
        platform=platform,
        thread=thread,
        letter=letter,
        created_at=sql.now(),
    )


def claim_outgoing(sql: Sql, worker: str, platforms: list[str]) -> list[str]:
    """Takes the first letter of each thread, and gives the keys of all that the worker holds."""
    sql.run(
        f"""UPDATE outbox SET worker = ? WHERE worker IS NULL AND platform IN ({marks(platforms)})
        AND number = (SELECT MIN(number) FROM outbox AS other WHERE other.thread = outbox.thread)
        AND key NOT IN (SELECT job_id FROM progress WHERE holds_report = 1)""",
        worker,
        *platforms,
    )
    return sql.column("SELECT key FROM outbox WHERE worker = ? ORDER BY number", worker)


def get_outgoing(sql: Sql, key: str, worker: str) -> Outgoing | None:
    row = sql.row("SELECT * FROM outbox WHERE key = ? AND worker = ?", key, worker)
    return Outgoing(**row) if row else None


def outgoing_in_thread(sql: Sql, thread: str) -> list[Outgoing]:
    return [Outgoing(**row) for row in sql.rows("SELECT * FROM outbox WHERE thread = ?", thread)]


def save_outgoing(sql: Sql, outgoing: Outgoing, worker: str) -> bool:
    """False if it is no longer this worker's to send, or has been revised."""
    query = (
        "UPDATE outbox SET letter = ?, sent = ?, posting = ? WHERE key = ? AND revision = ? AND worker = ?"
    )
    values = outgoing.letter, outgoing.sent, outgoing.posting, outgoing.key, outgoing.revision
    return sql.run(query, *values, worker) == 1


def revise_outgoing(sql: Sql, key: str, letter: str) -> None:
    """Whoever is sending it lets go, and reads it again."""
    sql.run("UPDATE outbox SET letter = ?, revision = revision + 1 WHERE key = ?", letter, key)


def remove_outgoing(sql: Sql, key: str) -> None:
    sql.run("DELETE FROM outbox WHERE key = ?", key)


def remove_outgoing_of(sql: Sql, job_id: str) -> None:
    """Its ending and its files, whose keys begin with its id."""
    sql.run("DELETE FROM outbox WHERE key = ? OR key LIKE ?", job_id, f"{job_id}.%")


def is_outgoing(sql: Sql, key: str) -> bool:
    return bool(sql.value("SELECT 1 FROM outbox WHERE key = ?", key))


def count_outgoing(sql: Sql) -> int:
    return int(sql.value("SELECT COUNT(*) FROM outbox"))


def home_workspaces(sql: Sql, platform: str) -> list[str]:
    """Those that the bot serves when no allow-list names any: the first that it found itself in."""
    keys = sql.column("SELECT workspace FROM home_workspaces ORDER BY workspace")
    return [key.removeprefix(f"{platform}:") for key in keys if key.startswith(f"{platform}:")]


def adopt_workspaces(sql: Sql, platform: str, workspaces: Iterable[str]) -> None:
    """Does nothing once the platform has any."""
    if not home_workspaces(sql, platform):
        for workspace in workspaces:
            sql.insert("home_workspaces", workspace=f"{platform}:{workspace}")
