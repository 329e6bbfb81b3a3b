"""Holds what a thread remembers to its sources as they are now, and to who is reading."""

import asyncio
from contextlib import suppress

from agent.reading.document import CHANNEL, Document
from agent.report.ledger import Source
from agent.search.history.stretches import stretch_around, with_neighbours
from agent.search.provider import Filters
from agent.sources import Sources
from agent.state import RunState
from agent.tools.results import drop_outdated_results
from agent.tools.tool import ToolContext

CONFIRMED_SOURCES = 10  # the passages of any more are dropped, and `read` opens them again
CONFIRMING_SECONDS = 5
NOT_REOPENED = ("attachment:", "tool:", CHANNEL)


async def confirm_memory(sources: Sources, context: ToolContext, most: int = CONFIRMED_SOURCES) -> None:
    """Afterwards each remembered passage is in its source still, or that source is marked as expired."""
    state, ledger = context.state, context.state.ledger
    remembered = [
        source
        for source in _most_needed_first(state)
        if source.earlier and not source.url.startswith(NOT_REOPENED)
    ]
    allowed = [source for source in remembered if source.audience != "team" or state.question.use_corpus]
    for source in remembered:
        if source not in allowed[:most]:
            ledger.drop(source.url)
            ledger.seen_urls.add(source.url)
    await asyncio.gather(*(_confirm(source, sources, context) for source in allowed[:most]))
    drop_outdated_results(ledger)


async def reopen_messages(sources: Sources, state: RunState) -> None:
    """Cited chat history is read afresh. Earlier reports lose what these readers can no longer find there."""
    ledger, stretches = state.ledger, dict[str, Document | None]()
    for place, report in enumerate(state.earlier_reports):
        gone = set()
        for cited in (each for each in report.citations if each.channel):
            if sources.history and cited.url not in stretches:
                stretches[cited.url] = await stretch_around(sources.history, cited.url, Filters(), ())
            stretch = stretches.get(cited.url)
            passages = stretch.passages if stretch else []
            same = [each for each in passages if (each.cited_as(""), each.text) == (cited.url, cited.passage)]
            if not (stretch and same):
                gone.add(cited.url)
                continue
            ledger.record_document(stretch).earlier = True
            for passage in with_neighbours(stretch, same[0]):
                if passage.cited_as("") not in ledger.rejected_urls:
                    ledger.record_passage(stretch.url, passage)
        state.hide_from_report(place, gone)


def _most_needed_first(state: RunState) -> list[Source]:
    ledger = state.ledger
    cited = [each.url for report in reversed(state.earlier_reports) for each in report.citations]
    urls = list(map(ledger.source_behind, cited))
    urls += [url for url, source in ledger.sources.items() if source.supplied]
    return [
        ledger.sources[url]
        for url in dict.fromkeys([*urls, *reversed(ledger.sources)])
        if url in ledger.sources
    ]


async def _confirm(source: Source, sources: Sources, context: ToolContext) -> None:
    state, ledger = context.state, context.state.ledger
    document = Document(url=source.url, status="timeout")
    with suppress(TimeoutError):
        # A slow site must not hold up a follow-up. The corpus is waited for.
        async with asyncio.timeout(None if source.audience == "team" else CONFIRMING_SECONDS):
            document = await sources.open(
                source.url,
                public=source.audience == "everyone",
                refresh=state.refresh,
                or_archived=bool(source.archived),
            )
    if document.status == "read":
        if document.digest != source.digest:
            await context.hooks.shelf.put(document)
            state.changed_urls.append(source.url)
        ledger.record_document(document).earlier = True
    elif document.status == "not_found" or source.audience == "team":
        ledger.drop(source.url)
        state.changed_urls.append(source.url)
    else:
        source.expired = True
