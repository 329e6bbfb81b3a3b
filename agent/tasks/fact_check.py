"""A fact-check: the claims of a text, each searched for, read up on and judged."""

import asyncio
import re
from collections.abc import Iterator, Sequence

from agent import syntax
from agent.budget import Budget
from agent.checks.building import fact_check
from agent.checks.citations import is_value_of
from agent.checks.exact import figures
from agent.checks.judge import Judge
from agent.events import Reading, Searched, Searching, Thought, Working
from agent.reading.document import CORRECTION, Document, Passage
from agent.reading.passages import split_text
from agent.report.ledger import Evidence, Ledger, Source
from agent.report.rulings import Claim, Ruling
from agent.report.wording import shortened, source_name
from agent.search.history.stretches import with_neighbours
from agent.search.provider import Query, SearchResult
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunState
from agent.tasks import Task
from agent.text.sentences import sentences
from agent.text.words import words
from agent.tools.showing import present
from agent.tools.tool import ToolContext

SEARCHES_AT_ONCE = 4
PAGES_PER_CLAIM = 3
MESSAGES_PER_CLAIM = 3
CHARS_PER_PAGE = 2_400
TABLES_PER_PAGE = 2
CHARS_OF_GIVEN_EVIDENCE = 40_000  # beyond that, the judge sees the passages that fit the claim best

_MARKS = re.compile(r"^\s*(?:[-*+•>#]+|\d{1,2}[.)])\s+|\*\*|\s?\[\d+\]")


class FactCheck(Task):
    def __init__(self, sources: Sources, judge: Judge) -> None:
        self._sources, self._judge = sources, judge

    def takes(self, state: RunState) -> bool:
        return state.question.task == "verify"

    async def advance(self, context: ToolContext) -> None:
        context.state.report = fact_check(context.state, await _rulings(context, self._sources, self._judge))

    def seconds(self, state: RunState) -> None:
        """It times its own searches, so that it loses no ruling."""

    def end_early(self, state: RunState) -> None:
        state.report = fact_check(state, [])


async def _rulings(context: ToolContext, sources: Sources, judge: Judge) -> list[tuple[str, Ruling]]:
    state = context.state
    texts = list(claims_in(state.topic))
    context.emit(Thought(text="Checking each claim against its sources.", plan=texts))
    finder = _EvidenceFinder(context, sources)
    found: dict[int, list[Evidence]] = {}

    async def look_up(place: int) -> None:
        # A claim such as "It opened in 1969" is about the pages that were found for those before it.
        found[place] = await finder.evidence_for(texts[place], [*texts[place - 1 : place], *texts[:1]])

    try:
        async with asyncio.timeout(state.budget.seconds_for_research):
            await asyncio.gather(*map(look_up, range(len(texts))))
    except TimeoutError:
        state.run_out("time")
    context.emit(Working(activity="checking"))
    paragraph = syntax.without_links(state.topic).strip()
    corrections = [  # one that is being checked would be its own proof
        each
        for each in state.ledger.passages.values()
        if each.url.startswith(CORRECTION) and each.text not in state.question.text
    ]
    claims = [
        Claim(
            text=text,
            paragraph=paragraph,
            nearby=[each.id for each in [*found.get(place, []), *corrections]],
            is_fact=not texts[1:],
        )
        for place, text in enumerate(texts)
    ]
    rulings = await judge.rule(claims, state.ledger, state.budget, use_model=state.question.use_model)
    for place, ruling in enumerate(rulings):
        if ruling.verdict == "unjudged" and found.get(place) == []:
            rulings[place] = Ruling(verdict="not_found")  # there was nothing to judge it by
    return list(zip(texts, rulings, strict=True))


async def check_against(
    text: str,
    evidence: Sequence[str],
    judge: Judge,
    ranker: Ranker,
    budget: Budget,
    *,
    use_model: bool = True,
) -> Ruling:
    """A claim that comes with its evidence."""
    passages = [Passage(text=each) for each in evidence if each.strip()]
    if not passages:
        return Ruling(verdict="not_found", reason="There is no evidence.")
    if sum(map(len, evidence)) > CHARS_OF_GIVEN_EVIDENCE:
        passages = await _best_parts(text, [part for each in evidence for part in split_text(each)], ranker)
    ledger = Ledger(sources={"": Source(url="", title="The evidence")})
    claim = Claim(text=text, nearby=[ledger.record_passage("", each).id for each in passages], is_fact=True)
    return (await judge.rule([claim], ledger, budget, use_model=use_model))[0]


async def _best_parts(text: str, parts: list[Passage], ranker: Ranker) -> list[Passage]:
    """In their own order."""
    scores, room, kept = await ranker.scores(text, parts), CHARS_OF_GIVEN_EVIDENCE, set()
    for place in sorted(range(len(parts)), key=lambda place: -scores[place]):
        if (room := room - len(parts[place].text)) < 0:
            break
        kept.add(place)
    return [parts[place] for place in sorted(kept)]


def claims_in(text: str) -> Iterator[str]:
    """The sentences that assert something, each once."""
    lines = re.split(r"\n(?![a-z])", syntax.without_links(text))
    found = (_MARKS.sub("", sentence) for line in lines for sentence in sentences(_MARKS.sub("", line)))
    stated = [" ".join(sentence.split()) for sentence in found if len(words(sentence)) >= 2]
    asserted = [sentence for sentence in stated if not sentence.endswith(("?", "？", ":"))]
    yield from dict.fromkeys(asserted or stated)


class _EvidenceFinder:
    """Finds passages for the claims of one run. Unlike `Sources.retrieve`, it opens no page twice."""

    def __init__(self, context: ToolContext, sources: Sources) -> None:
        self._context, self._state, self._sources = context, context.state, sources
        self._turn = asyncio.Semaphore(SEARCHES_AT_ONCE)
        self._opening: dict[str, asyncio.Lock] = {}
        self._hits: dict[str, list[str]] = {}
        self._messages: dict[str, list[Evidence]] = {}  # of chat history, by claim
        self._documents: dict[str, Document] = {}
        self._supplied = [url for url, source in context.state.ledger.sources.items() if source.supplied]

    async def evidence_for(self, claim: str, before: list[str]) -> list[Evidence]:
        """The asker's own sources first."""
        own, *others = await asyncio.gather(*map(self._pages_for, [claim, *before]))
        urls = dict.fromkeys([*self._supplied, *own, *(url for pages in others for url in pages[:1])])
        found = await asyncio.gather(*(self._read(url, claim) for url in urls))
        return [passage for passages in found for passage in passages] + self._messages[claim]

    async def _pages_for(self, claim: str) -> list[str]:
        async with self._opening.setdefault(claim, asyncio.Lock()):
            if claim not in self._hits:
                self._hits[claim] = await self._search(claim)
        return self._hits[claim]

    async def _search(self, text: str) -> list[str]:
        query = Query(text=shortened(text, 300), filters=self._state.filters)
        async with self._turn:
            self._context.emit(Searching(query=query.text))
            result = await self._sources.search(query)
        urls = [hit.url for hit in result.hits if hit.url not in self._state.ledger.rejected_urls]
        self._messages[text] = await self._said_in_chat(query, result)
        self._state.ledger.record_search(result)
        self._context.emit(Searched(query=query.text, hits=len(result.hits), failure=result.failure))
        return urls[:PAGES_PER_CLAIM]

    async def _said_in_chat(self, query: Query, result: SearchResult) -> list[Evidence]:
        """The thread is left out: a claim made there would be its own proof."""
        ledger, found = self._state.ledger, []
        skip = ledger.rejected_urls | {remark.url for remark in self._state.question.remarks}
        ranked = await self._sources.add_messages(result, query, CHARS_PER_PAGE, skip)
        for stretch, passage, *_ in ranked[:MESSAGES_PER_CLAIM]:
            await present(stretch, [], self._context)
            found += [ledger.record_passage(stretch.url, each) for each in with_neighbours(stretch, passage)]
        return list(dict.fromkeys(found))

    async def _read(self, url: str, focus: str) -> list[Evidence]:
        async with self._opening.setdefault(url, asyncio.Lock()):
            if url not in self._documents:
                self._documents[url] = await self._open(url)
        document = self._documents[url]
        if document.status != "read":
            return []
        passages = await self._sources.reader.excerpt(document, focus, max_chars=CHARS_PER_PAGE)
        passages += await asyncio.to_thread(_tables_about, focus, document)
        return [self._state.ledger.record_passage(url, passage) for passage in dict.fromkeys(passages)]

    async def _open(self, url: str) -> Document:
        state, known = self._state, self._state.ledger.sources.get(url)
        if known and url in self._supplied:  # which has just been opened
            kept = await self._context.hooks.shelf.get(known.digest or "")
            return kept or Document(url=url, status="unreadable")
        self._context.emit(Reading(url=url, name=source_name(url)))
        document = await self._sources.open(
            url,
            public=url in state.ledger.public_urls,
            refresh=True,
            or_archived=True,
        )
        await present(document, [], self._context)
        return document


def _tables_about(claim: str, document: Document) -> list[Passage]:
    """Those with a row that the claim names, or that has its figure. They rank poorly beside prose."""
    wanted = set(words(claim))
    amounts = [each for each in figures(claim) if each.quantity and not each.quantity.is_label]
    by_name: dict[Passage, tuple[int, float]] = {}
    by_figure: dict[Passage, tuple[int, float]] = {}
    for passage in (passage for passage in document.passages if passage.tables):
        # The fewer other words stand over a table, the likelier it is about the whole and not a part.
        heading = set(words(passage.context))
        fit = len(heading & wanted) - len(heading - wanted) / 10
        for part in passage.tables:
            for cells in (row.cells for row in part.rows if any(row.cells[1:])):
                label = set(words(cells[0]))
                if label and label <= wanted:
                    by_name[passage] = max(by_name.get(passage, (0, fit)), (len(label), fit))
                if any(is_value_of(cell, part.unit, amounts) for cell in cells[1:]):
                    by_figure[passage] = max(by_figure.get(passage, (0, fit)), (len(label & wanted), fit))
    ranked = (sorted(fits, key=fits.__getitem__, reverse=True) for fits in (by_name, by_figure))
    return [passage for passages in ranked for passage in passages[:TABLES_PER_PAGE]]
