"""What a thread remembers, and forgetting it."""

from agent.question import Memory
from storage.sql import Sql


def memory(sql: Sql, thread: str) -> Memory:
    stored = sql.value("SELECT memory FROM memories WHERE thread = ?", thread)
    return Memory.model_validate_json(stored) if stored else Memory()


def remember(sql: Sql, thread: str, memory: Memory) -> None:
    stored = memory.model_dump_json(exclude_computed_fields=True)
    sql.upsert("memories", "thread", thread=thread, memory=stored)


def forget(sql: Sql, thread: str) -> int:
    """Deletes all that the thread asked, read and was told, and gives the number of its jobs."""
    digests = sql.column("SELECT digest FROM shelves WHERE thread = ?", thread)
    for table in ("shelves", "memories", "outbox"):
        sql.run(f"DELETE FROM {table} WHERE thread = ?", thread)
    for digest in digests:
        sql.run(
            "DELETE FROM pages WHERE url_hash IN (SELECT url_hash FROM documents WHERE digest = ?)", digest
        )
        if not sql.value("SELECT 1 FROM shelves WHERE digest = ? LIMIT 1", digest):
            sql.run("DELETE FROM documents WHERE digest = ?", digest)
    return sql.run("DELETE FROM jobs WHERE thread = ?", thread)


def idle(sql: Sql, seconds: float) -> list[str]:
    """Threads that are not watched, and whose jobs have all been over for so long."""
    query = """SELECT thread FROM jobs LEFT JOIN watches ON job_id = jobs.id GROUP BY thread
        HAVING COUNT(job_id) = 0 AND COUNT(ended_at) = COUNT(*) AND MAX(ended_at) < ?"""
    return sql.column(query, sql.now() - seconds)


def is_idle(sql: Sql, thread: str, seconds: float) -> bool:
    query = """SELECT 1 FROM jobs WHERE thread = ?
        AND (ended_at IS NULL OR ended_at >= ? OR id IN (SELECT job_id FROM watches)) LIMIT 1"""
    return not sql.value(query, thread, sql.now() - seconds)


def started_by(sql: Sql, person: str) -> list[str]:
    return sql.column(
        """SELECT thread FROM jobs WHERE person = ?
        AND number = (SELECT MIN(number) FROM jobs AS first WHERE first.thread = jobs.thread)""",
        person,
    )
