"""Stretches of a chat's history as documents, and the messages in them that fit a query."""

import asyncio
from collections.abc import Collection, Sequence
from datetime import timedelta
from urllib.parse import quote

from agent.reading.document import CHANNEL, Document, Passage
from agent.search.history.conversations import conversation
from agent.search.history.index import ChatMessage, MessageIndex
from agent.search.provider import Filters, Hit, Query
from agent.search.ranking import Ranked, Ranker

STRETCHES, LATER_STRETCHES = 25, 5
BEFORE, AFTER = 1, 2  # neighbours: what a message replies to, and what became of it
RIVAL = 0.5  # of the best score: a later message that fits this well may overturn the best


async def best_messages(
    index: MessageIndex, ranker: Ranker, query: Query, max_chars: int, skip: Collection[str] = ()
) -> list[Ranked]:
    """Best first, but the latest good one comes second. Each one's document is its stretch."""
    if query.filters.sites:
        return []
    stretches = await index.search(query.model_copy(update={"limit": STRETCHES}))
    if len(stretches) >= STRETCHES:  # a long debate must not hide the short message that ends it
        since = max(each[-1].at.date() for each in stretches[:LATER_STRETCHES]) + timedelta(days=1)
        later = Query(text=query.text, filters=Filters(since=since), limit=LATER_STRETCHES)
        known = {message.url for stretch in stretches for message in stretch}
        stretches += [each for each in await index.search(later) if not known >= {own.url for own in each}]
    kept = [allowed(stretch, query.filters, skip) for stretch in stretches]
    documents = await asyncio.to_thread(lambda: [as_document(stretch) for stretch in kept if stretch])
    ranked = await ranker.best(query.text, documents, max_chars)
    rivals = [each for each in ranked[1:] if each.score >= RIVAL * ranked[0].score]
    if latest := max(rivals, key=lambda each: each.passage.said_at, default=None):
        ranked.insert(1, ranked.pop(ranked.index(latest)))
    return ranked


async def stretch_around(
    index: MessageIndex, url: str, filters: Filters, skip: Collection[str]
) -> Document | None:
    stretch = allowed(await index.around(url), filters, skip)
    return await asyncio.to_thread(as_document, stretch) if stretch else None


def allowed(messages: Sequence[ChatMessage], filters: Filters, skip: Collection[str]) -> list[ChatMessage]:
    return [
        each
        for each in messages
        if not filters.sites and filters.allows(each.url) and each.url not in skip
        if not filters.since or each.at.date() >= filters.since
    ]


def as_document(stretch: Sequence[ChatMessage]) -> Document:
    """All stretches of a channel share an address, so that it counts as one source. Blocks."""
    name = f"#{stretch[0].channel}"
    document = conversation(f"{CHANNEL}{quote(name, safe='')}", name, stretch)
    return document.model_copy(update={"audience": "channel", "published": None})


def with_neighbours(stretch: Document, passage: Passage) -> list[Passage]:
    place = stretch.passages.index(passage)
    return stretch.passages[max(place - BEFORE, 0) : place + AFTER + 1]


def hits_of(ranked: Sequence[Ranked]) -> list[Hit]:
    """The best message of each stretch, without its words."""
    best: dict[int, Hit] = {}
    for stretch, passage, *_ in ranked:
        url, byline = passage.cited_as(stretch.url), passage.posted.byline if passage.posted else ""
        best.setdefault(id(stretch), Hit(url=url, title=byline, audience="channel", is_transient=True))
    return list(best.values())
