"""Ranks a corpus's pages for a query.

Five signals are added up. The best passage finds a fact in a long page, which BM25 over whole pages
buries. The whole page finds words that are spread out, and rewards those that stand side by side as in the
query. A title that the query spells out finds the page about a name, among all those that mention it. A long
document holds the words of most queries, so its name and opening count too. Embeddings find other words.
"""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import islice, pairwise

from agent.search.candidates import LONG_DOCUMENT, OPENING_WEIGHT, naming_terms
from agent.search.corpus.index import PASSAGE_BITS, name_words, quoted
from agent.search.hits import passes, shorten
from agent.search.provider import Hit, Query
from agent.text.keywords import rarity, terms_of
from agent.text.sentences import sentences
from agent.text.words import words, written_in

PASSAGE_WEIGHT, PAGE_WEIGHT, NAME_WEIGHT = 0.7, 0.3, 1.0
COVER_WEIGHT = 1.0
OUTDONE_COVER = 0.05  # of that, if only other pages have a passage with all the words
STEM_LETTERS = 5  # of a word in a language whose endings no stemmer here knows
PAGE_FLOOR = 0.7  # of its best passage's score, so that a page's length costs it little
ALL_WORDS_FACTOR = 1.25
MAX_TERMS = 64
MAX_NAME_WORDS = 16

PAGES = "SELECT rowid, -bm25(page_words, 4, 1) FROM page_words WHERE page_words MATCH ?"
BEST_PASSAGES = f"""
    WITH matches AS MATERIALIZED (
        SELECT rowid AS id, -bm25(passage_words, 1.5, 1, 1) AS score
        FROM passage_words WHERE passage_words MATCH ?
    )
    SELECT id >> {PASSAGE_BITS}, id, max(score) FROM matches GROUP BY 1
"""
NAMED = "SELECT id, name FROM pages WHERE name IN (SELECT value FROM json_each(?))"
AT_URLS = "SELECT id, url FROM pages WHERE url IN (SELECT value FROM json_each(?))"
COVERS = "SELECT id, passages FROM cover_words JOIN pages ON id = cover_words.rowid WHERE cover_words MATCH ?"


def find(db: sqlite3.Connection, query: Query, meaning: Mapping[str, float]) -> list[Hit]:
    """`meaning` is what pages gain, by their URL, for being close to the query."""
    said = terms_of(query.text)[:MAX_TERMS]
    terms = list(dict.fromkeys(said))
    pairs = list(dict.fromkeys(map(" ".join, pairwise(said))))
    stems = [] if written_in(query.text) == "en" else _stems(terms)
    complete = _best_passages(db, " AND ".join(map(quoted, terms))) if terms else {}
    scores, best_passages = _text_scores(db, terms, pairs, stems, complete)
    for page, share in _covers(db, query.text).items():
        weight = COVER_WEIGHT * (OUTDONE_COVER if complete and page not in complete else 1)
        scores[page] = scores.get(page, 0) + weight * share
    for page, url in db.execute(AT_URLS, [json.dumps(list(meaning))]):
        scores[page] = scores.get(page, 0) + meaning[url]
    for page, share in _named_pages(db, query.text, terms):
        scores[page] = scores.get(page, 0) + NAME_WEIGHT * share
    originals: dict[str, Hit] = {}
    copies: list[Hit] = []
    for page, hit in islice(_ranked(db, scores, query), 3 * query.limit):
        passage = best_passages.get(page, page << PASSAGE_BITS)
        row = db.execute("SELECT body, text FROM passage_words WHERE rowid = ?", [passage]).fetchone()
        body, text = row or ("", "")
        hit.snippet = _snippet(text, set(terms))
        # A page whose best passage a better page has too, word for word, goes behind the others.
        if originals.setdefault(body or hit.url, hit) is not hit:
            copies.append(hit)
        if len(originals) == query.limit:
            break
    return [*originals.values(), *copies][: query.limit]


def _text_scores(
    db: sqlite3.Connection,
    terms: list[str],
    pairs: list[str],
    stems: list[str],
    complete: dict[int, tuple[float, int]],
) -> tuple[dict[int, float], dict[int, int]]:
    """Each matching page's score, up to 1, and its best passage."""
    if not terms:
        return {}, {}
    best = _best_passages(db, " OR ".join([*map(quoted, terms), *stems]))
    # BM25 alone can prefer a short passage with some of the words to a longer one with all of them.
    for page, (score, row) in complete.items():
        best[page] = max(best[page], (score * ALL_WORDS_FACTOR, row))
    passages = _scaled({page: score for page, (score, _) in best.items()})
    pages = _scaled(dict(db.execute(PAGES, [" OR ".join([*map(quoted, terms + pairs), *stems])])))
    scores = {}
    for page, whole in pages.items():
        passage = passages.get(page, 0)
        scores[page] = PASSAGE_WEIGHT * passage + PAGE_WEIGHT * max(whole, PAGE_FLOOR * passage)
    return scores, {page: row for page, (_, row) in best.items()}


def _stems(terms: list[str]) -> list[str]:
    starts = (term[:STEM_LETTERS] for term in terms if len(term) >= STEM_LETTERS and term.isalpha())
    return [f"{quoted(start)}*" for start in dict.fromkeys(starts)]


def _covers(db: sqlite3.Connection, text: str) -> dict[int, float]:
    """How well the query names each document, up to 1. It counts in full only for a long one."""
    (among,) = db.execute("SELECT count(*) FROM pages WHERE is_chat = 0").fetchone()
    scores: dict[int, float] = {}
    for term in naming_terms(text):
        held: dict[int, float] = {}
        for column, weight in (("opening", OPENING_WEIGHT), ("name", 1)):
            rows = db.execute(COVERS, [f"{column} : {quoted(term)}"]).fetchall()
            worth = weight * rarity(len(rows), among)
            held |= {page: worth * min(passages / LONG_DOCUMENT, 1) for page, passages in rows}
        for page, score in held.items():
            scores[page] = scores.get(page, 0) + score
    full = max([*scores.values(), rarity(1, among)])
    return {page: score / full for page, score in scores.items()}


def _best_passages(db: sqlite3.Connection, expression: str) -> dict[int, tuple[float, int]]:
    return {page: (score, row) for page, row, score in db.execute(BEST_PASSAGES, [expression])}


def _scaled(scores: dict[int, float]) -> dict[int, float]:
    top = max(scores.values(), default=1)
    return {page: score / top for page, score in scores.items()}


def _named_pages(db: sqlite3.Connection, text: str, terms: list[str]) -> Iterator[tuple[int, float]]:
    """Pages whose name occurs in the query, each with the share of the query that it makes up."""
    said = name_words(text)[: 2 * MAX_TERMS]
    runs = {
        " ".join(said[start : start + length])
        for start in range(len(said))
        for length in range(1, MAX_NAME_WORDS + 1)
    }
    for page, name in db.execute(NAMED, [json.dumps(list(runs))]).fetchall():
        if name == " ".join(said):  # even if it is all function words, like "The Who"
            yield page, 1
        elif content := words(name):
            yield page, min(1, len(content) / max(len(terms), 1))


def _ranked(db: sqlite3.Connection, scores: dict[int, float], query: Query) -> Iterator[tuple[int, Hit]]:
    """The pages that pass the filters, best first."""
    rows = db.execute(
        "SELECT id, url, title, published, prose FROM pages WHERE id IN (SELECT value FROM json_each(?))",
        [json.dumps(list(scores))],
    ).fetchall()
    rows.sort(key=lambda row: (-scores[row[0]] * _worth(prose=row[4]), row[1]))
    seen = set()
    for page, url, title, day, _ in rows:
        published = date.fromisoformat(day) if day else None
        if url not in seen and passes(query.filters, url, published):
            seen.add(url)
            yield page, Hit(url=url, title=title, published=published)


def _worth(prose: float) -> float:
    """Pages with under 30% of prose lose up to 60% of their score."""
    return min(1, 0.4 + 2 * prose)


def _snippet(passage: str, terms: set[str]) -> str:
    """The passage from its most telling sentence on."""
    best = max(sentences(passage), key=lambda sentence: len(terms.intersection(words(sentence))), default="")
    return shorten(passage[passage.find(best) :])
