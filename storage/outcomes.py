"""One narrow row for each job that has ended, so that the operator's page reads no report to count it.

A row holds no text, and goes with its job. Days are counted from 1970, in UTC.
"""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel

from storage import jobs
from storage.jobs import UNFINISHED, JobRecord
from storage.sql import Row, Sql, marks

_STEP = "(day - ?) / ? AS step"
Listing = Literal["unanswered", "failed", "complaints"]
_LISTINGS: dict[Listing, tuple[str, str]] = {  # the remark, and where it comes from
    "unanswered": ("''", "WHERE unanswered = 1"),
    "failed": ("COALESCE(error, failure)", "WHERE failure <> ''"),
    "complaints": ("reason", "JOIN ratings ON ratings.job_id = jobs.id WHERE is_good = 0"),
}


class Outcome(BaseModel):
    job_id: str
    day: int
    surface: str
    public_in: str = ""  # the place where anybody could read it; empty if it is private, or may be
    seconds: float | None = None  # from the question to its answer, if it had one
    usd: float = 0
    unpriced: bool = False
    failure: str = ""  # the kind
    unanswered: bool = False


def save(sql: Sql, outcome: Outcome) -> None:
    if sql.value("SELECT 1 FROM jobs WHERE id = ?", outcome.job_id):  # else just forgotten
        sql.insert("outcomes", **outcome.model_dump())


def uncounted(sql: Sql, before: int, limit: int) -> dict[int, JobRecord]:
    """Ended jobs without a row, by their number, from `before` down."""
    rows = sql.rows(
        f"""SELECT * FROM jobs WHERE number < ? AND NOT ({UNFINISHED})
        AND NOT EXISTS (SELECT 1 FROM outcomes WHERE job_id = jobs.id) ORDER BY number DESC LIMIT ?""",
        before,
        limit,
    )
    return {row["number"]: JobRecord(**row) for row in rows}


def counts(sql: Sql, first_day: int, step: int) -> list[Row]:
    query = f"""SELECT {_STEP}, surface, failure, COUNT(*) AS questions, SUM(usd) AS usd,
        SUM(unpriced) AS unpriced, SUM(unanswered) AS unanswered
        FROM outcomes WHERE day >= ? GROUP BY 1, 2, 3"""
    return sql.rows(query, first_day, step, first_day)


def ratings(sql: Sql, first_day: int, step: int) -> list[Row]:
    query = f"""SELECT {_STEP}, SUM(is_good) AS good, SUM(1 - is_good) AS bad
        FROM ratings JOIN outcomes USING (job_id) WHERE day >= ? GROUP BY 1"""
    return sql.rows(query, first_day, step, first_day)


def times(sql: Sql, first_day: int, step: int) -> list[Row]:
    """Percentiles by the nearest rank, since SQLite has no function for them."""
    query = f"""SELECT step, MIN(seconds) AS median_seconds, MAX(seconds) AS slow_seconds
        FROM (
            SELECT step, seconds, ROW_NUMBER() OVER (PARTITION BY step ORDER BY seconds) AS place,
                COUNT(*) OVER (PARTITION BY step) AS size
            FROM (SELECT {_STEP}, seconds FROM outcomes WHERE day >= ? AND seconds IS NOT NULL) AS timed
        ) AS ranked
        WHERE place IN ((size + 1) / 2, (size * 95 + 99) / 100) GROUP BY step"""
    return sql.rows(query, first_day, step, first_day)


def public_places(sql: Sql, first_day: int) -> list[str]:
    return sql.column("SELECT DISTINCT public_in FROM outcomes WHERE day >= ? AND public_in <> ''", first_day)


def listed(
    sql: Sql, listing: Listing, first_day: int, places: Collection[str], scopes: Collection[str], limit: int
) -> list[tuple[JobRecord, str]]:
    """The latest jobs of these places and scopes, each with its error or the reason for its thumb."""
    remark, source = _LISTINGS[listing]
    rows = sql.rows(
        f"""SELECT jobs.id, {remark} AS remark FROM outcomes JOIN jobs ON jobs.id = outcomes.job_id {source}
        AND day >= ? AND public_in IN ({marks(places)}) AND scope IN ({marks(scopes)})
        ORDER BY day DESC, number DESC LIMIT ?""",
        first_day,
        *places,
        *scopes,
        limit,
    )
    ids = [row["id"] for row in rows]
    found = {job.id: job for job in jobs.where(sql, f"id IN ({marks(ids)})", *ids)}
    return [(found[row["id"]], row["remark"]) for row in rows]
