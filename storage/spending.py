"""Questions and dollars per day, in UTC. Kept apart from jobs, so that forgetting lifts no limit."""

import secrets
from typing import Literal, NamedTuple

from storage.jobs import JobRecord
from storage.sql import Sql

DAY = 86400


class Spent(NamedTuple):
    questions: int
    usd: float


def count(sql: Sql, job: JobRecord) -> None:
    sql.insert("spending", job_id=job.id, person=job.person, workspace=job.workspace, created_at=sql.now())


def add_cost(sql: Sql, person: str, workspace: str, usd: float) -> None:
    """Of a model call that belongs to no job."""
    row = {"person": person, "workspace": workspace, "usd": usd, "created_at": sql.now()}
    sql.insert("spending", job_id=secrets.token_hex(8), is_question=0, **row)


def charge(sql: Sql, job_id: str, total_usd: float) -> None:
    sql.run("UPDATE spending SET usd = usd_before_restart + ? WHERE job_id = ?", total_usd, job_id)


def carry_over(sql: Sql, job_id: str) -> None:
    """For a job that begins again, and so counts its cost from nothing."""
    sql.run("UPDATE spending SET usd_before_restart = usd WHERE job_id = ?", job_id)


def waive_if_free(sql: Sql, job_id: str) -> None:
    sql.run("DELETE FROM spending WHERE job_id = ? AND usd = 0", job_id)


def of_job(sql: Sql, job_id: str) -> float | None:
    usd: float | None = sql.value("SELECT usd FROM spending WHERE job_id = ?", job_id)
    return usd


def today(sql: Sql, by: Literal["person", "workspace"], name: str) -> Spent:
    (row,) = sql.rows(
        f"""SELECT COALESCE(SUM(is_question), 0) AS questions, COALESCE(SUM(usd), 0) AS usd
        FROM spending WHERE {by} = ? AND created_at >= ?""",
        name,
        sql.now() // DAY * DAY,
    )
    return Spent(**row)


def seconds_until_tomorrow(sql: Sql) -> float:
    return DAY - sql.now() % DAY


def expire(sql: Sql) -> None:
    sql.run("DELETE FROM spending WHERE created_at < ?", sql.now() - 2 * DAY)
