"""Finds the same question among those that were researched before, and reads afresh what was cited then."""

import asyncio
from contextlib import suppress

from agent.audience import Audience
from agent.events import Reading
from agent.reading.document import Document
from agent.report.wording import source_name
from agent.search.history.stretches import as_document
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunState
from agent.tasks.quotes.question_terms import readings
from agent.team_memory import Lead, TeamMemory
from agent.text.keywords import terms_of
from agent.tools.opening import is_too_old
from agent.tools.showing import present
from agent.tools.tool import ToolContext

SAME = 0.87  # cosine; the same question about another country or office comes to about 0.8
MOST_SOURCES = 5
READING_SECONDS = 5
PASSAGE_CHARS = 6_000


async def follow_lead(team: TeamMemory, sources: Sources, ranker: Ranker, context: ToolContext) -> None:
    state = context.state
    state.stands_alone = _stands_alone(state)
    lead = await _same(state.topic, await team.leads(state.topic), ranker) if state.stands_alone else None
    if lead is None:
        return
    state.researched = lead.research
    if any(each.bears and each.standing.correction.said_at > lead.research.at for each in state.corrections):
        return  # what was cited then may be the very thing that has been corrected
    known = state.ledger.rejected_urls | state.ledger.sources.keys()
    wanted = [url for url in lead.sources if url not in known and state.filters.allows(url)][:MOST_SOURCES]
    opened = await asyncio.gather(*(_open(url, lead.sources[url], sources) for url in wanted))
    documents = [each for each in opened if each and each.status == "read" and not is_too_old(each, state)]
    ranked = await ranker.best(state.topic, documents, PASSAGE_CHARS)
    for document in documents:
        url, passages = document.url, [each.passage for each in ranked if each.document is document]
        if passages := [each for each in passages if each.cited_as(url) not in state.ledger.rejected_urls]:
            context.emit(Reading(url=url, name=source_name(url)))
            await present(document, passages, context)
            state.lead_urls.append(url)


def _stands_alone(state: RunState) -> bool:
    """Else the same words ask something different in each thread: "When did it open?", "Summarise this"."""
    if any(source.is_newly_supplied for source in state.ledger.sources.values()):
        return False
    is_follow_up = bool(state.earlier_reports) and readings(state) != readings(
        state.model_copy(update={"earlier_reports": []})
    )
    return len(set(terms_of(state.topic))) > 1 and not is_follow_up


async def _same(question: str, leads: list[Lead], ranker: Ranker) -> Lead | None:
    """The latest. An encoder hardly tells one year from another, so figures have to be equal."""
    leads = [lead for lead in leads if _figures(lead.question) == _figures(question)]
    if not leads:
        return None
    asked = [lead.question for lead in leads]
    cosines = await ranker.off_loop(lambda: ranker.similarities(question, asked), urgent=True)
    likeness = cosines or [float(_spelling(each) == _spelling(question)) for each in asked]
    return next((lead for lead, alike in zip(leads, likeness, strict=True) if alike >= SAME), None)


def _figures(text: str) -> set[str]:
    return {term for term in terms_of(text) if any(map(str.isdigit, term))}


def _spelling(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


async def _open(url: str, audience: Audience, sources: Sources) -> Document | None:
    """Each only where it came from, so that the address of a private one is never asked of the web."""
    if audience == "channel":
        stretch = await sources.history.around(url) if sources.history else []
        return await asyncio.to_thread(as_document, stretch) if stretch else None
    if audience == "team":
        return await sources.open(url) if await sources.holds(url) else None
    with suppress(TimeoutError):  # a slow site is left to the search
        async with asyncio.timeout(READING_SECONDS):
            return await sources.open(url, public=True, refresh=True)
    return None
