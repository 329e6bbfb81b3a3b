"""An index of the questions that were researched in a chat, by their words and by who may know of them."""

from collections.abc import Collection

from storage import jobs
from storage.jobs import JobRecord
from storage.sql import Sql, marks

MOST_TERMS = 24
CANDIDATES = 8


def add(sql: Sql, job_id: str, audience: str, terms: Collection[str]) -> None:
    for term in _indexed(terms):
        sql.insert("lead_terms", job_id=job_id, term=term, audience=audience, added_at=sql.now())


def similar(
    sql: Sql, terms: Collection[str], audiences: Collection[str], thread: str, since: float
) -> list[JobRecord]:
    """Newest first: of other threads, the few with most of these words, and at least a third of them."""
    terms = _indexed(terms)
    best = f"""SELECT job_id FROM lead_terms JOIN jobs ON id = job_id
        WHERE term IN ({marks(terms)}) AND audience IN ({marks(audiences)}) AND added_at >= ? AND thread <> ?
        AND NOT EXISTS (SELECT 1 FROM ratings WHERE ratings.job_id = id AND is_good = 0)
        GROUP BY job_id HAVING 3 * COUNT(*) >= ? ORDER BY COUNT(*) DESC, MAX(added_at) DESC LIMIT ?"""
    values = [*terms, *audiences, since, thread, len(terms), CANDIDATES]
    return jobs.where(sql, f"id IN ({best}) ORDER BY number DESC", *values)


def _indexed(terms: Collection[str]) -> list[str]:
    return list(dict.fromkeys(term[:40] for term in terms))[:MOST_TERMS]
