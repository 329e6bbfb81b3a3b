"""The web, a corpus and a chat's history as one world to search and read."""

import asyncio
import copy
import logging
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Self

from agent.errors import InputError
from agent.models.chain import limited_to
from agent.question import Question
from agent.reading.document import Document
from agent.reading.reader import Reader
from agent.reading.web.manners import is_unattended
from agent.report.wording import is_web_link
from agent.search.chain import SearchChain
from agent.search.corpus.corpus import Corpus
from agent.search.history.index import MessageIndex
from agent.search.history.stretches import best_messages, hits_of
from agent.search.hits import page_key
from agent.search.primary.catalogue import PrimarySources
from agent.search.provider import Hit, Query, SearchError, SearchProvider, SearchResult, is_on_site
from agent.search.ranking import Ranked, Ranker, in_turns
from agent.search.servers.server import Server

log = logging.getLogger(__name__)

OPENED_HITS = 5
LISTED_STRETCHES = 5
STRAGGLER_SECONDS = 4
SLOW = "It was slower than the other hits, and was not waited for."
CORPUS_HINT = "to research local documents instead, pass --corpus PATH or set FOOTNOTE_CORPUS"


class Retrieved(NamedTuple):
    result: SearchResult
    documents: list[Document]  # the hits that were opened, in their order, with those that failed
    ranked: list[Ranked]  # their passages, and after those the messages of chat history


class Sources:
    """Without providers the world is closed: nothing outside the corpus is searched or fetched.

    `offline` asks no provider either, but still opens what the reader has in its cache.
    """

    def __init__(
        self,
        *,
        reader: Reader,
        ranker: Ranker | None = None,
        providers: Sequence[SearchProvider] = (),
        primary: PrimarySources | None = None,
        corpus: Corpus | None = None,
        servers: Sequence[Server] = (),
        blocked_sites: Iterable[str] = (),
        offline: bool = False,
    ) -> None:
        self.reader = reader
        self.corpus = corpus
        self.withholds_corpus = self.withholds_web = False
        self.servers = list(servers)
        self.history: MessageIndex | None = None
        self._ranker = ranker or Ranker()
        self.is_closed = not providers
        self._offline = offline
        self._blocked_sites = tuple(blocked_sites)
        self._web = SearchChain(providers, self._blocked_sites)
        self._primary = primary if self.reaches_the_web else None

    def within(self, question: Question, history: MessageIndex | None = None) -> Self:
        """What one run may use. It is given nothing else, so no tool or task has to remember a rule."""
        narrowed = copy.copy(self)
        narrowed.history = history
        if self.corpus and not question.use_corpus:
            narrowed.corpus, narrowed.withholds_corpus = None, True
        if (names := question.reach.servers) is None:
            names = [each.name for each in self.servers if question.use_corpus and not each.config.channels]
        narrowed.servers = [server for server in self.servers if server.name in names]
        if not question.reach.web:
            narrowed.is_closed, narrowed._primary = True, None
            narrowed.withholds_web = not self.is_closed
        if question.reach.models:
            narrowed.reader = copy.copy(self.reader)
            narrowed.reader.vision = limited_to(question.reach.models, self.reader.vision)
        return narrowed

    @property
    def searchable(self) -> dict[str, str]:
        """The primary sources that a search can be aimed at, and what each covers."""
        return self._primary.searchable if self._primary else {}

    @property
    def reaches_the_web(self) -> bool:
        return not (self.is_closed or self._offline)

    async def search(self, query: Query, *, use_web: bool = True, source: str = "") -> SearchResult:
        """Never raises. The hits of a corpus and the web take turns. A primary `source` replaces the web."""
        text = query.text.encode(errors="replace").decode().strip()
        if not any(character.isalnum() for character in text):
            return SearchResult(query=text)
        query = query.model_copy(update={"text": text})
        searches = [self._search_corpus(self.corpus, query)] if self.corpus else []
        if self.reaches_the_web and use_web:
            searches.append(self._search_web(query, source))
        if not searches:
            is_lacking = use_web and not self.history
            return SearchResult(query=text, failure=self._why_nothing_to_search() if is_lacking else None)
        results = await asyncio.gather(*searches)
        return SearchResult(
            query=text,
            hits=_joined(*(result.hits for result in results))[: query.limit],
            failure="; ".join(result.failure for result in results if result.failure) or None,
        )

    async def retrieve(
        self,
        query: Query,
        max_chars: int,
        *,
        use_web: bool = True,
        source: str = "",
        refresh: bool = False,
        skip: Collection[str] = (),
        web_pages: int = OPENED_HITS,
    ) -> Retrieved:
        """Searches, opens the best hits and ranks their passages. `skip` is neither listed nor opened."""
        wider = query.model_copy(update={"limit": query.limit + min(len(skip), query.limit)})
        result = await self.search(wider, use_web=use_web, source=source)
        skipped = set(map(page_key, skip))
        result.hits = [hit for hit in result.hits if page_key(hit.url) not in skipped][: query.limit]
        best = result.hits[:OPENED_HITS]
        spared = [hit for hit in best if hit.audience != "team"][web_pages:]
        documents = await self._open_hits([hit for hit in best if hit not in spared], refresh)
        own = [document for document in documents if document.audience == "team" and document.passages]
        cosines = await self.corpus.cosines(result.query, own) if self.corpus else {}
        known = skipped | {page_key(each.url) for each in documents}
        days = await self.corpus.conversations(query) if self.corpus and result.hits else []
        days = [day for day in days if page_key(day.url) not in known]
        ranked = await self._ranker.best(result.query, documents + days, max_chars, cosines=cosines)
        documents += [day for day in days if any(each.document is day for each in ranked)]
        return Retrieved(result, documents, ranked + await self.add_messages(result, query, max_chars, skip))

    async def add_messages(
        self, result: SearchResult, query: Query, max_chars: int, skip: Collection[str] = ()
    ) -> list[Ranked]:
        """Never raises. Chat history's part of a search. Ranked apart, since it dwarfs a few pages."""
        if not self.history or not any(map(str.isalnum, result.query)):
            return []
        query = query.model_copy(update={"text": result.query})
        try:
            ranked = await best_messages(self.history, self._ranker, query, max_chars, skip)
        except Exception:
            log.exception("Chat history could not be searched.")
            result.failure = "; ".join(filter(None, [result.failure, "chat history could not be searched"]))
            return []
        result.hits += hits_of(ranked)[:LISTED_STRETCHES]
        return ranked

    async def favours_chat(self, retrieved: Retrieved) -> bool:
        """Whether its best messages fit the query better than its best passages of pages and files."""
        chat = [each.passage for each in retrieved.ranked if each.document.audience == "channel"][:3]
        others = [each.passage for each in retrieved.ranked if each.document.audience != "channel"][:3]
        if not (chat and others):
            return bool(chat)
        query, texts = retrieved.result.query, [each.text for each in chat + others]
        fits = await self._ranker.relevance(query, texts) or await self._ranker.scores(query, chat + others)
        return max(fits[: len(chat)]) > max(fits[len(chat) :])

    async def open(
        self,
        url: str,
        *,
        public: bool = False,
        refresh: bool = False,
        or_archived: bool = False,
    ) -> Document:
        """Never raises. The corpus's copy of a page goes before the web's. `public`: anyone can find it.

        `or_archived` takes the Wayback Machine's copy of a dead public link, except in a watch's check.
        """
        if is_on_site(url, self._blocked_sites):
            return Document(url=url, status="refused", reason="Its site is blocked here.")
        if document := await self._from_corpus(url, refresh):
            return document.model_copy(update={"audience": "team"})
        if self.withholds_web and is_web_link(url):
            return Document(url=url, status="refused", reason="This channel's settings leave the web out.")
        if self.is_closed or url.strip().lower().startswith("file:"):
            return Document(url=url, status="not_found", reason="The corpus has no such document.")
        document = await self.reader.open(url, public=public, refresh=refresh)
        is_dead = document.status in ("not_found", "unreachable")
        if self._primary and is_dead and public and or_archived and not is_unattended.get():
            document = await self._primary.archived(url) or document
        return document.model_copy(update={"audience": "everyone" if public else "thread"})

    async def holds(self, url: str) -> bool:
        """Whether it is the corpus's, so that opening it asks no site."""
        return await self._from_corpus(url) is not None

    async def unread_files(self) -> list[Document]:
        """The corpus's files that could not be read."""
        return await self.corpus.unread() if self.corpus else []

    async def aclose(self) -> None:
        await asyncio.gather(*(server.aclose() for server in self.servers))
        if self.corpus:
            await self.corpus.aclose()
        await self._web.aclose()
        await self.reader.aclose()

    async def _open_hits(self, hits: Sequence[Hit], refresh: bool) -> list[Document]:
        """Once one page is read, the web's others have a few seconds more."""

        async def open_hit(hit: Hit) -> Document:
            if hit.audience == "team":  # the search has just looked at its file
                return await self.open(hit.url)
            return await self.open(hit.url, public=True, refresh=refresh, or_archived=True)

        tasks = [asyncio.create_task(open_hit(hit)) for hit in hits]
        try:
            for opening in asyncio.as_completed(tasks):
                if (await opening).status == "read":
                    await asyncio.wait(tasks, timeout=STRAGGLER_SECONDS)
                    break
            return [
                await task
                if task.done() or hit.audience == "team"
                else Document(
                    url=hit.url, title=hit.title, audience="everyone", status="timeout", reason=SLOW
                )
                for hit, task in zip(hits, tasks, strict=True)
            ]
        finally:
            for task in tasks:
                task.cancel()

    async def _search_corpus(self, corpus: Corpus, query: Query) -> SearchResult:
        excluded = query.filters.excluded_sites + self._blocked_sites
        filters = query.filters.model_copy(update={"excluded_sites": excluded})
        try:
            hits = await corpus.search(query.model_copy(update={"filters": filters}))
        except InputError as error:
            log.warning("%s", error)  # it names paths on this machine, which are not for every asker
            return SearchResult(query=query.text, failure="the corpus has no readable document")
        except Exception:
            log.exception("The corpus could not be searched.")
            return SearchResult(query=query.text, failure="the corpus could not be searched")
        return SearchResult(
            query=query.text, hits=[hit.model_copy(update={"audience": "team"}) for hit in hits]
        )

    async def _search_web(self, query: Query, source: str) -> SearchResult:
        try:
            if self._primary and source:
                return SearchResult(query=query.text, hits=await self._primary.search(source, query))
            return SearchResult(query=query.text, hits=await self._web.search(query))
        except SearchError as fault:
            if source:
                return SearchResult(query=query.text, failure=str(fault))
            if fault.kind == "throttled" and (hits := await self._from_wikipedia(query)):
                failure = f"{fault}, so only Wikipedia was searched"
                return SearchResult(query=query.text, hits=hits, failure=failure)
            hint = (
                f"; {CORPUS_HINT}"
                if fault.kind == "unreachable" and not (self.corpus or self.withholds_corpus)
                else ""
            )
            return SearchResult(query=query.text, failure=f"{fault}{hint}")

    async def _from_wikipedia(self, query: Query) -> list[Hit]:
        filters = query.filters
        is_named = any(is_on_site(f"//{site}", ("wikipedia.org",)) for site in filters.sites)
        if "wikipedia" in self.searchable and (is_named or filters.allows("https://en.wikipedia.org")):
            return (await self._search_web(query, "wikipedia")).hits
        return []

    def _why_nothing_to_search(self) -> str:
        if self.withholds_corpus:
            return "the corpus may not be used here, and web search is off"
        if self.withholds_web:
            return "this channel's settings leave the web out"
        if self._offline:
            return f"web search is off while FOOTNOTE_OFFLINE is set; {CORPUS_HINT}"
        return "there is no search provider and no corpus"

    async def _from_corpus(self, url: str, refresh: bool = False) -> Document | None:
        try:
            return await self.corpus.open(url, refresh=refresh) if self.corpus else None
        except InputError:
            return None  # its files are gone
        except Exception:
            log.exception("The corpus could not be read.")
            return Document(url=url, status="unreadable", reason="The corpus could not be read.")


def _joined(first: list[Hit], second: Sequence[Hit] = ()) -> list[Hit]:
    known = {page_key(hit.url) for hit in first}
    others = [hit for hit in second if page_key(hit.url) not in known]
    return in_turns([first, others])
