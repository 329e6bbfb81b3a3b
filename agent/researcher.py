"""Footnote as a library, and the tools that it is wired with."""

import asyncio
import weakref
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

from agent.budget import Limits
from agent.checks.judge import Judge
from agent.checks.review import Reviewer
from agent.events import Event
from agent.export.saving import save
from agent.models.chain import ModelChain
from agent.models.encoders import EMBEDDER, Embedder
from agent.models.protocol import Model
from agent.question import File, Memory, Question
from agent.reading.document import Document, MemoryDocumentStore
from agent.reading.reader import Reader
from agent.report.addresses import CorpusUrls
from agent.report.cited import documents_behind
from agent.report.report import Report
from agent.report.types import Citation
from agent.search.corpus.corpus import Corpus
from agent.search.primary.catalogue import NAMES, PrimarySources
from agent.search.provider import SearchProvider
from agent.search.providers.ddgs import Ddgs
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunHooks
from agent.tasks.dispatcher import Dispatcher
from agent.tools.compare import Compare
from agent.tools.compile_report import CompileReport
from agent.tools.disclosure import Disclosure
from agent.tools.find import Find
from agent.tools.function import FunctionTool
from agent.tools.list_documents import ListDocuments
from agent.tools.read import Read
from agent.tools.read_channel import ReadChannel
from agent.tools.run_python import RunPython
from agent.tools.save_note import SaveNote
from agent.tools.search import Search
from agent.tools.server import server_tools
from agent.tools.think import Think
from agent.tools.tool import Tool

PathName = str | PathLike[str]


@dataclass
class _Thread:
    memory: Memory = field(default_factory=Memory)
    shelf: MemoryDocumentStore = field(default_factory=MemoryDocumentStore)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def versions_of(self, cited: Citation) -> list[Document]:
        return [document] if (document := await self.shelf.get(cited.digest)) else []


class Researcher:
    """Researches questions. It reads no `FOOTNOTE_` setting, and keeps threads in memory only.

    Inside `async with`, runs share connections, parsers and caches. Outside, each run has its own.
    """

    def __init__(
        self,
        *,
        models: str | Sequence[str] | Model = (),
        search: Sequence[SearchProvider] | None = None,
        primary_sources: str | Sequence[str] | None = None,
        corpus: PathName | Sequence[PathName] = (),
        corpus_urls: Mapping[str, str] | Mapping[Path, str] = {},
        tools: Sequence[Callable[..., Any]] = (),
        limits: Limits | None = None,
        embedding_model: str | None = EMBEDDER,
        allow_networks: str | Sequence[str] = (),
        index_dir: PathName | None = None,
    ) -> None:
        self._models = [models] if isinstance(models, str) else models
        self._search, self._tools, self._limits = search, tools, limits
        self._corpus = _paths(corpus)
        self._corpus_urls = CorpusUrls({Path(folder): url for folder, url in corpus_urls.items()})
        if primary_sources is None:
            primary_sources = NAMES if search is None else ()
        self._primary = [primary_sources] if isinstance(primary_sources, str) else primary_sources
        self._embedder = Embedder(embedding_model) if embedding_model else None
        self._allow_networks = [allow_networks] if isinstance(allow_networks, str) else allow_networks
        self._index_dir = Path(index_dir) if index_dir else None
        self._threads: defaultdict[str, _Thread] = defaultdict(_Thread)
        self._cited: dict[int, dict[int, Document]] = {}  # by a report's id(), for as long as it lives
        self._shared: Dispatcher | None = None

    async def run(
        self,
        question: str,
        *,
        thread: str | None = None,
        deep: bool = False,
        files: PathName | Sequence[PathName] = (),
        on_event: Callable[[Event], None] = lambda event: None,
    ) -> Report:
        """A question with the same `thread` as an earlier one is a follow-up to it."""
        asked = Question(text=question, task="deep" if deep else "research")
        attached = [await asyncio.to_thread(File.at, path) for path in _paths(files)]
        conversation = _Thread() if thread is None else self._threads[thread]
        hooks = RunHooks(shelf=conversation.shelf, emit=on_event)
        async with conversation.turn, self._dispatcher() as dispatcher:
            state = await dispatcher.start(asked, conversation.memory, hooks, attached)
            report = await dispatcher.run(state, hooks)
            conversation.memory = state.memory()
        self._cited[id(report)] = await documents_behind(report, conversation.versions_of)
        weakref.finalize(report, self._cited.pop, id(report))
        return report

    def run_sync(self, question: str, **options: Any) -> Report:
        """`run`, for code that has no event loop."""
        return asyncio.run(self.run(question, **options))

    def save(self, report: Report, path: PathName) -> list[Path]:
        """Writes it as the path's suffix says, and gives the files. Raises `InputError` or `OSError`.

        The bundle of a report that `run` did not return has only the cited passages.
        """
        return save(report, Path(path), self._cited.get(id(report), {}))

    async def __aenter__(self) -> Self:
        self._shared = self._new_dispatcher()
        return self

    async def __aexit__(self, *error: object) -> None:
        dispatcher, self._shared = self._shared, None
        if dispatcher:
            await dispatcher.aclose()

    @asynccontextmanager
    async def _dispatcher(self) -> AsyncIterator[Dispatcher]:
        dispatcher = self._shared or self._new_dispatcher()
        is_own = dispatcher is not self._shared
        try:
            yield dispatcher
        finally:
            if is_own:
                await dispatcher.aclose()

    def _new_dispatcher(self) -> Dispatcher:
        ranker = Ranker(self._embedder)
        reader = Reader(ranker=ranker, allow_networks=self._allow_networks)
        corpus = Corpus(self._corpus, self._index_dir, reader, ranker) if self._corpus else None
        providers = self._search if self._search is not None else [] if corpus else [Ddgs()]
        model = self._model()
        primary = PrimarySources(reader, self._primary)
        sources = Sources(reader=reader, ranker=ranker, providers=providers, primary=primary, corpus=corpus)
        own = [FunctionTool(function, reader) for function in self._tools]
        return Dispatcher(
            sources=sources,
            ranker=ranker,
            judge=Judge(model),
            tools=lambda *parts: [*standard_tools(*parts), *own],
            model=model,
            limits=self._limits,
            corpus_urls=self._corpus_urls,
        )

    def _model(self) -> Model | None:
        if not isinstance(self._models, Sequence):
            return self._models
        return ModelChain(self._models) if self._models else None


def standard_tools(sources: Sources, reviewer: Reviewer, model: Model | None) -> list[Tool[Any]]:
    """The tools that every run has."""
    disclosure = Disclosure(model)
    tools: list[Tool[Any]] = [
        Think(sources),
        Search(sources, disclosure),
        Read(sources, disclosure),
        Find(sources, disclosure),
        Compare(sources, disclosure),
        *([ListDocuments(sources)] if sources.corpus else []),
        *([ReadChannel(sources.history)] if sources.history else []),
        SaveNote(),
        RunPython(),
        CompileReport(reviewer),
    ]
    return [*tools, *server_tools(sources, disclosure, taken=[tool.name for tool in tools])]


def _paths(given: PathName | Sequence[PathName]) -> list[Path]:
    return list(map(Path, [given] if isinstance(given, str | PathLike) else given))
