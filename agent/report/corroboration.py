"""Reasons to doubt findings that their own passages do back: disagreement, copies, hearsay and age."""

import re
from collections.abc import Iterator
from datetime import timedelta

from agent import cues
from agent.reading.words import sentences, words
from agent.report.checks.conflicts import conflict
from agent.report.ledger import Evidence, Ledger, Source
from agent.report.review import Item, Review
from agent.report.wording import source_name
from agent.state import RunState

OLD = timedelta(days=365)
COPY_RUN = 6  # words in a row
COPY_SHARE = 0.6
SHORTEST_COPY = 12  # runs; two sources may well put one short fact in the same words
_HEARSAY = re.compile(
    r"\b(alleged(ly)?|reportedly|purported(ly)?|rumou?r(s|ed)?|unconfirmed|disputed|contested"
    r"|(unnamed|anonymous) (sources?|officials?)|sources? (say|said|told)|people familiar with)\b",
    re.IGNORECASE,
)


def doubts(reviewed: Review, state: RunState) -> Iterator[str]:
    ledger = state.ledger
    # What stands in the answer matters; with a table or findings only, those are the answer.
    leading = [item for item in reviewed.passed if item.part == "answer"] or reviewed.passed
    yield from [doubt for item in leading if (doubt := _disagreement(item, state))][:1]
    yield from [doubt for item in leading if (doubt := _lone_source(item, ledger))][:1]
    dates = [ledger.sources[passage.url].published for item in leading for passage in _cited(item)]
    if dates and all(dates) and cues.is_about_the_present(state.topic):
        newest = max(filter(None, dates))
        if state.today - newest > OLD:
            yield f"The newest source for this dates from {newest}, so things may have changed."


def _disagreement(item: Item, state: RunState) -> str | None:
    ledger = state.ledger
    if item.quoted and not cues.asks_for_a_figure(state.topic):
        return None  # a quote has figures in it that nobody asked about
    # A sentence such as "It is 7 km long" has its subject in the title, and two titles may be two things.
    subject = set(words(state.topic if item.quoted else item.claim))
    for cited in _cited(item):
        named = subject.intersection(words(ledger.sources[cited.url].title))
        for ours in sentences(item.quotes[cited.id]):
            for other, theirs in _sentences_alike(ours, cited, named, ledger):
                if figures := conflict(ours, theirs):
                    first, second = (_dated(ledger.sources[passage.url]) for passage in (cited, other))
                    return f"Sources disagree: {figures[0]} ({first}) against {figures[1]} ({second})."
    return None


def _sentences_alike(
    sentence: str, cited: Evidence, named: set[str], ledger: Ledger
) -> Iterator[tuple[Evidence, str]]:
    own = set(words(sentence))
    for other in ledger.passages.values():
        known = set(words(f"{ledger.sources[other.url].title} {other.text}"))
        if other.url != cited.url and named <= known and len(own & known) >= len(own) / 3:
            yield from ((other, theirs) for theirs in sentences(other.text))


def _lone_source(item: Item, ledger: Ledger) -> str | None:
    by_url = {passage.url: passage for passage in _cited(item)}
    if not by_url:
        return None
    first, *others = by_url.values()
    if others and all(_is_copy(first.text, other.text) for other in others):
        names = " and ".join(dict.fromkeys(map(source_name, by_url)))
        return f"The pages on {names} are copies of one text, so they count as one source."
    one_site = len(set(map(source_name, by_url))) == 1
    if one_site and not item.quoted and _HEARSAY.search(" ".join([item.text, *item.quotes.values()])):
        return (
            f"This is unconfirmed or disputed, and rests on one source ({_dated(ledger.sources[first.url])})."
        )
    return None


def _is_copy(first: str, second: str) -> bool:
    fewer, more = sorted((_runs(first), _runs(second)), key=len)
    return len(fewer) >= SHORTEST_COPY and len(fewer & more) >= COPY_SHARE * len(fewer)


def _runs(text: str) -> set[tuple[str, ...]]:
    terms = words(text)
    return {tuple(terms[start : start + COPY_RUN]) for start in range(len(terms) - COPY_RUN + 1)}


def _cited(item: Item) -> list[Evidence]:
    return [passage for passage in item.evidence if passage.id in item.quotes]


def _dated(source: Source) -> str:
    return f"{source_name(source.url)}, {source.published or 'undated'}"
