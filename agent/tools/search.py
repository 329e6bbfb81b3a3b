"""The `search` tool: it opens its best hits, and shows their best passages."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, Field

from agent.errors import InputError
from agent.events import Reading, Searched, Searching
from agent.fencing import fenced, neutralised
from agent.models.protocol import ToolSpec
from agent.reading.document import Document, Passage
from agent.report.wording import shortened, source_name
from agent.search.filters import split_filters
from agent.search.history.stretches import with_neighbours
from agent.search.provider import Hit, Query
from agent.search.ranking import Ranked, in_turns
from agent.sources import Retrieved, Sources
from agent.text.words import written_in
from agent.tools.disclosure import Disclosure
from agent.tools.opening import is_too_old
from agent.tools.showing import present, shown_before, table_notes
from agent.tools.tool import Refusal, Tool, ToolContext, size_of

WEB = "web"
WEB_PAGES = 5  # that the searches of a turn open; fetching and parsing them is most of its time
WEB_SHARE = 0.6  # of the room; pages say the same things over, while a team's documents seldom do
CHAT_SHARE, LEADING_CHAT_SHARE = 0.25, 0.6  # the second where a message fits better than any page
SHORT_DOCUMENT = 4_000  # characters; its opening may say whom it binds, or what it replaces

Stretches = list[tuple[Document, list[Passage]]]  # of chat, each with the messages to show


class SearchArguments(BaseModel):
    query: str = Field(
        description="A short question or keywords, with the subject's name. May end in site:DOMAIN, "
        "-site:DOMAIN or since:YYYY-MM-DD."
    )
    source: str | None = None


class Search(Tool[SearchArguments]):
    name = "search"
    description = (
        "Search, open the best results, and get their best passages in page order, with ids to cite."
    )
    arguments = SearchArguments
    needs_plan = shares_room = True

    def __init__(self, sources: Sources, disclosure: Disclosure) -> None:
        self._sources, self._disclosure = sources, disclosure
        if sources.is_closed and sources.history:
            self.description += f" It covers only the team's chat{' and documents' * bool(sources.corpus)}."
        elif sources.is_closed:
            self.description += " It covers only the team's own documents."
        elif sources.history:
            self.description += " It covers the team's chat too."

    def spec(self) -> ToolSpec:
        spec = super().spec()
        properties = {"query": spec.parameters["properties"]["query"]}
        if searchable := self._sources.searchable:
            listed = ", ".join(f"{name} ({covers})" for name, covers in searchable.items())
            about = f"Where to search. Default: web. Others: {listed}."
            properties["source"] = {"type": "string", "enum": [WEB, *searchable], "description": about}
        return spec.model_copy(update={"parameters": spec.parameters | {"properties": properties}})

    async def look_ahead(self, context: ToolContext) -> None:
        """The index, the documents and the reranker's scores are then at hand for the first search."""
        if query := self._as_typed(context):
            await self._retrieve(query, context)

    async def call(self, arguments: SearchArguments, context: ToolContext) -> str:
        query, typed = _query(arguments.query, context), self._as_typed(context)
        source = self._source(arguments.source)
        context.passage_budget.has_searched = True
        context.emit(Searching(query=query.text))
        leaving = " ".join([query.text, *query.filters.sites, *query.filters.excluded_sites])
        held = await self._disclosure.withheld(leaving, context) if self._sources.reaches_the_web else []
        if held and not (self._sources.corpus or self._sources.history):
            raise Refusal(_kept_back(held))
        queries = dict.fromkeys([query, typed] if typed and typed.filters == query.filters else [query])
        found = await asyncio.gather(*(self._retrieve(each, context, not held, source) for each in queries))
        result = found[0].result
        result.is_private = bool(held)
        context.state.ledger.record_search(result)
        context.emit(Searched(query=query.text, hits=len(result.hits), failure=result.failure))

        lines = await self._passages(found, context)
        if not lines and any(each.ranked for each in found):
            lines.append("No new passages: those that fit have been shown.")
        if listed := [_line(hit, found[0].documents, context) for hit in result.hits]:
            lines.append(f"All results, best first. `read` gives more of any:\n{fenced(listed)}")
        if result.failure:
            lines.append(
                f"Part of the search failed: {result.failure}"
                if result.hits
                else f"The search failed, which says nothing about what exists: {result.failure}"
            )
        elif not (lines or held):
            lines.append("No results. Try fewer or other words.")
        lines += [_kept_back(held) if held else "", await self._language_hint(query)]
        return "\n".join(filter(None, lines))

    def _source(self, asked: str | None) -> str:
        """Empty for the web, or where there is no choice."""
        name, searchable = (asked or WEB).strip().lower(), self._sources.searchable
        if name in searchable:
            return name
        if searchable and name != WEB:
            raise Refusal(f"There is no such source. Use one of: {', '.join([WEB, *searchable])}.")
        return ""

    def _as_typed(self, context: ToolContext) -> Query | None:
        """In a closed corpus, a first question is also searched for in its own words."""
        state = context.state
        has_sources = any(
            not (each.of_thread or each.url in state.lead_urls) for each in state.ledger.sources.values()
        )
        has_context = state.earlier_reports or has_sources or context.branch.sub_question
        if (
            not self._sources.is_closed
            or has_context
            or state.ledger.searches
            or context.passage_budget.has_searched
        ):
            return None
        return Query(text=shortened(state.topic, 400), filters=state.filters)

    async def _retrieve(
        self, query: Query, context: ToolContext, use_web: bool = True, source: str = ""
    ) -> Retrieved:
        state = context.state
        return await self._sources.retrieve(
            query,
            context.passage_budget.chars,  # more than the call's share, since other calls may show some of it
            use_web=use_web,
            source=source,
            refresh=state.refresh,
            skip=state.ledger.rejected_urls,
            web_pages=max(2, -(-WEB_PAGES // context.passage_budget.calls)),
        )

    async def _passages(self, found: Sequence[Retrieved], context: ToolContext) -> list[str]:
        ledger = context.state.ledger
        documents = {each.url: each for retrieved in found for each in retrieved.documents}
        is_chat_first = await self._sources.favours_chat(found[0])
        chosen, stretches = _shared_out(found, is_chat_first, context)
        # Entered at once, so that the other searches of this turn choose other passages.
        context.passage_budget.claimed.update(
            (url, each.text) for url, passages in chosen.items() for each in passages
        )
        lines, chat = [], []
        for stretch, passages in stretches:
            if stretch.url not in ledger.sources:
                context.emit(Reading(url=stretch.url, name=stretch.title))
            chat.append(await present(stretch, passages, context))
        for place, (url, passages) in enumerate(chosen.items()):
            document = documents[url]
            context.emit(Reading(url=url, name=source_name(url)))
            if place == 0:  # it is slow
                passages = await self._sources.reader.with_ruled_tables(document, passages)
            lines += [
                await present(document, passages, context),
                *await table_notes(document, passages, context),
            ]
        for document in documents.values():
            if document.status != "read" and document.url not in ledger.sources:
                await present(document, [], context)
        return chat + lines if is_chat_first else lines + chat

    async def _language_hint(self, query: Query) -> str:
        corpus = self._sources.corpus
        languages = await corpus.languages() if corpus else []
        if not languages or languages == [written_in(query.text)]:
            return ""
        return f"The team's documents are in: {', '.join(languages)}. A search in their language finds most."


def _shared_out(
    found: Sequence[Retrieved], is_chat_first: bool, context: ToolContext
) -> tuple[dict[str, list[Passage]], Stretches]:
    """The passages and the messages to show. Chat that fits worse takes none of the web's room."""
    room, messages = context.passage_budget.share, _ranked(found, of_chat=True)
    stretches = _stretches(messages, room * (LEADING_CHAT_SHARE if is_chat_first else CHAT_SHARE), context)
    taken = sum(size_of(each) for _, passages in stretches for each in passages)
    chosen = _chosen(_ranked(found, of_chat=False), room - taken, context)
    if is_chat_first:
        taken = sum(size_of(each) for passages in chosen.values() for each in passages)
        stretches = _stretches(messages, room - taken, context)
    return chosen, stretches


def _ranked(found: Sequence[Retrieved], of_chat: bool) -> list[Ranked]:
    return in_turns(
        [each for each in retrieved.ranked if (each.document.audience == "channel") == of_chat]
        for retrieved in found
    )


def _stretches(messages: Sequence[Ranked], room: float, context: ToolContext) -> Stretches:
    """The best messages that the model has not seen, each with its neighbours if there is room."""
    ledger, shown = context.state.ledger, context.passage_budget.shown
    seen = {each.key for each in ledger.passages.values() if each.id in shown}
    chosen: dict[int, tuple[Document, list[Passage]]] = {}
    for stretch, passage, *_ in messages:
        around = [each for each in with_neighbours(stretch, passage) if each.key not in seen]
        if sum(map(size_of, around)) > room:
            around = [passage] if passage in around and (size_of(passage) <= room or not chosen) else []
        if around:
            seen.update(each.key for each in around)
            chosen.setdefault(id(stretch), (stretch, []))[1].extend(around)
            room -= sum(map(size_of, around))
    return list(chosen.values())


def _chosen(ranked: Sequence[Ranked], room: float, context: ToolContext) -> dict[str, list[Passage]]:
    """By URL, the best passages that the model has not seen, and then the rest of short documents."""
    pairs = [(each.document, each.passage) for each in ranked if not is_too_old(each.document, context.state)]
    pairs = [
        pair for pair in pairs if any(map(str.isalpha, pair[1].text)) or pair[1].tables
    ]  # no page numbers
    documents = {document.url: document for document, _ in pairs}
    own = [document for document in documents.values() if document.audience == "team"]
    pairs += [
        (each, passage) for each in own if len(each.text) <= SHORT_DOCUMENT for passage in each.passages
    ]
    seen = context.passage_budget.claimed | {
        (url, text) for url, document in documents.items() for text, *_ in shown_before(document, context)
    }
    room = room if own else min(room, context.passage_budget.share * WEB_SHARE)
    chosen: dict[str, list[Passage]] = defaultdict(list)
    for document, passage in pairs:
        if (document.url, passage.text) not in seen and (size_of(passage) <= room or not chosen):
            seen.add((document.url, passage.text))
            chosen[document.url].append(passage)
            room -= size_of(passage)
    return chosen


def _kept_back(held: list[str]) -> str:
    return (
        f"The web was not searched: only private sources hold {', '.join(held)}, and the asker has not asked "
        "to have that looked up. To search the web, use general words."
    )


def _query(text: str, context: ToolContext) -> Query:
    try:
        text, own = split_filters(shortened(text, 400), context.state.today)
    except InputError as error:
        raise Refusal(str(error)) from None
    if not text.strip():
        raise Refusal("The query is empty. Give a few keywords.")
    return Query(text=text, filters=context.state.filters.joined_with(own))


def _line(hit: Hit, opened: Sequence[Document], context: ToolContext) -> str:
    """A snippet helps to choose what to read, and is never a source."""
    document = next((each for each in opened if each.url == hit.url), None)
    published = (document and document.published) or hit.published
    named = f"- {hit.url} ({shortened(hit.title, 80)}{f', {published}' if published else ''})"
    if document and document.status != "read":
        return neutralised(f"{named} Not read: {document.reason}")
    if document and (shown := len(shown_before(document, context))):
        share = "All" if shown >= len(document.passages) else f"{shown} of {len(document.passages)} passages"
        return neutralised(f"{named} {share} shown.")
    return neutralised(f"{named} {shortened(hit.snippet, 160)}")
