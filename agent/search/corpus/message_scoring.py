"""Ranks the days of an export's channels by their best messages, at a cost that hardly grows with it."""

import sqlite3
from collections import defaultdict
from datetime import date

from agent.search.candidates import date_terms
from agent.search.corpus.index import PASSAGE_BITS, quoted
from agent.search.hits import shorten
from agent.search.provider import Hit, Query
from agent.text.keywords import MOST_WORDS, terms_of

MOST_SCORED = 3000  # messages, for one expression
BEST_MESSAGES = 300
FURTHER_WEIGHT = 0.15  # of a day's second best message, and so on

COUNT = f"SELECT count(*) FROM (SELECT 1 FROM message_words WHERE message_words MATCH ? LIMIT {MOST_SCORED})"
BEST = f"""
    SELECT * FROM (
        SELECT message_words.rowid, -bm25(message_words, 1, 1, 0.3) AS score
        FROM message_words CROSS JOIN pages ON id = message_words.rowid >> {PASSAGE_BITS}
        WHERE message_words MATCH ? AND published >= ? ORDER BY message_words.rowid DESC LIMIT {MOST_SCORED}
    ) ORDER BY score DESC LIMIT {BEST_MESSAGES}
"""
HIT = f"""SELECT url, title, published, text
    FROM message_words CROSS JOIN pages ON id = message_words.rowid >> {PASSAGE_BITS}
    WHERE message_words.rowid = ?"""


def find_days(db: sqlite3.Connection, query: Query) -> list[Hit]:
    if not query.filters.allows("https://slack.com"):
        return []
    terms = [*terms_of(query.text)[:MOST_WORDS], *date_terms(query.text)]
    counts = {term: db.execute(COUNT, [term]).fetchone()[0] for term in map(quoted, terms)}
    scores: dict[int, float] = {}
    for expression in _expressions({term: count for term, count in counts.items() if count}):
        for row, score in db.execute(BEST, [expression, str(query.filters.since or date.min)]):
            scores[row] = max(score, scores.get(row, 0))
    days = defaultdict(list)
    for row in sorted(scores, key=lambda row: (-scores[row], -row)):
        days[row >> PASSAGE_BITS].append(row)
    best = sorted(
        days.values(),
        key=lambda rows: -sum(scores[row] * FURTHER_WEIGHT**place for place, row in enumerate(rows)),
    )
    found = (db.execute(HIT, rows[:1]).fetchone() for rows in best[: query.limit])
    return [
        Hit(url=url, title=title, published=day, snippet=shorten(text)) for url, title, day, text in found
    ]


def _expressions(counts: dict[str, int]) -> list[str]:
    """Where too many messages have some word: those with the rarest ones, and those with all."""
    if sum(counts.values()) < MOST_SCORED or len(counts) == 1:
        return [" OR ".join(counts)] if counts else []
    terms = sorted(counts, key=counts.__getitem__)
    rare, held = terms[:1], counts[terms[0]]
    for term in terms[1:]:
        if (held := held + counts[term]) < MOST_SCORED:
            rare.append(term)
    some, rest = " OR ".join(rare), " OR ".join(terms[len(rare) :])
    return [some, f"({some}) AND ({rest})", " AND ".join(terms)]
