"""A namespace's threads, as the web page lists them. `scopes` are those whose jobs may be shown."""

from storage import jobs
from storage.jobs import JobRecord
from storage.sql import Row, Sql, marks


def latest(
    sql: Sql, namespace: str, scopes: list[str], matching: str, limit: int, offset: int
) -> list[JobRecord]:
    """Newest first: each job that holds all the words, or with no words, the last job of each thread."""
    conditions, values = jobs.holding(matching)
    if not conditions:
        later = "later.thread = jobs.thread AND later.number > jobs.number"
        conditions = [f"NOT EXISTS (SELECT 1 FROM jobs AS later WHERE {later} AND later.{_among(scopes)})"]
        values = scopes
    query = f"namespace = ? AND {_among(scopes)} AND {' AND '.join(conditions)} ORDER BY number DESC"
    return jobs.where(sql, f"{query} LIMIT ? OFFSET ?", namespace, *scopes, *values, limit, offset)


def job_ids(sql: Sql, thread: str, scopes: list[str]) -> list[str]:
    """Newest first."""
    query = f"SELECT id FROM jobs WHERE thread = ? AND {_among(scopes)} ORDER BY number DESC"
    return sql.column(query, thread, *scopes)


def file_names(sql: Sql, job_id: str) -> list[str]:
    return sql.column("SELECT name FROM files WHERE job_id = ? ORDER BY position", job_id)


def rating(sql: Sql, job_id: str, person: str) -> Row | None:
    return sql.row("SELECT is_good, reason FROM ratings WHERE job_id = ? AND person = ?", job_id, person)


def _among(scopes: list[str]) -> str:
    return f"scope || '' IN ({marks(scopes)})"  # keeps the planner on the newest jobs
