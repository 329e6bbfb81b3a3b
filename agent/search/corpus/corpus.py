"""The corpus as its users see it: kept in step with its files, searched and read."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from agent.errors import InputError
from agent.models.encoders import Embedder
from agent.reading.document import Document
from agent.reading.reader import Reader
from agent.search.corpus.files import CorpusFile, corpus_files
from agent.search.corpus.index import Index
from agent.search.corpus.loading import load
from agent.search.corpus.message_scoring import find_days
from agent.search.corpus.scoring import find
from agent.search.corpus.vectors import Vectors
from agent.search.provider import Hit, Query
from agent.search.ranking import MEANING_WEIGHT, TRANSLATED_MEANING_WEIGHT, Ranker
from agent.text.words import written_in

log = logging.getLogger(__name__)
T = TypeVar("T")

FILES_AT_ONCE = 4
FEW_FILES = 200  # so many are looked at before every search
CHECK_SECONDS = 2  # the least time between two looks at more
CLOCK_TICK_SECONDS = 0.02  # two writes within one tick of the file system's clock leave one stamp
UPDATE_WAIT_SECONDS = 5  # after that, a search goes ahead with what is indexed so far
FEW_PASSAGES, EMBEDDING_WAIT_SECONDS = 400, 30  # so many are embedded for a question that keywords fail
ENOUGH_EMBEDDED = 0.9
FAR_COSINE = 0.25
RANKED_DAYS = 24


class Corpus:
    """Folders of documents, single documents, Slack exports, and JSON Lines files of `{url, title, text}`."""

    def __init__(
        self, paths: Sequence[Path], index_dir: Path | None, reader: Reader, ranker: Ranker | None = None
    ) -> None:
        self._roots = _checked_roots(paths)
        self._reader = reader
        self._index = Index(index_dir, self._roots)
        self._ranker = ranker or Ranker()
        self._vectors = Vectors(self._index.vectors_path, self._ranker)
        self._index_thread = ThreadPoolExecutor(1, thread_name_prefix="corpus-index")
        self._file_thread = ThreadPoolExecutor(1, thread_name_prefix="corpus-files")
        self._update: asyncio.Task[list[str]] | None = None
        self._is_built = False
        self._next_check = 0.0
        self._rebuilds = 0

    async def refresh(self) -> list[str]:
        """Indexes what changed, and says what could not be read. Raises `InputError` if nothing could."""
        if self._update and not self._update.done():
            await asyncio.wait([self._update])  # it may have looked before the latest change
        return await asyncio.shield(self._start_update())

    async def search(self, query: Query) -> list[Hit]:
        def look_up() -> list[Hit]:
            with self._index.transaction() as db:
                pages = find(db, query, meaning)
                days = find_days(db, query)
                return [*pages[: query.limit - min(len(days), query.limit // 3)], *days][: query.limit]

        await self._consult(lambda: None)
        meaning = await self._meaning(query.text)
        hits = await self._read(look_up)
        if not hits and (meaning := await self._meaning(query.text, is_needed=True)):
            hits = await self._read(look_up)
        if await self._read(lambda: self._has_changed(hit.url for hit in hits)):
            await self._catch_up()
            return await self._read(look_up)
        return hits

    async def conversations(self, query: Query) -> list[Document]:
        """The days of an export that fit best. A day holds little, so they are more than a search lists."""

        def look_up() -> list[Document]:
            with self._index.transaction() as db:
                days = find_days(db, query.model_copy(update={"limit": RANKED_DAYS}))
                found = filter(None, (self._index.document(day.url) for day in days))
                return [day.model_copy(update={"audience": "team"}) for day in found]

        with suppress(InputError):
            return await self._read(look_up)
        return []

    async def cosines(self, query: str, documents: Sequence[Document]) -> dict[str, np.ndarray]:
        """For `Ranker.best`: how close the passages that are embedded are to the query."""
        embedder = await self._embedder(query) if self._ranker.embedder and documents else None
        if not (embedder and embedder.is_ready):
            return {}
        vector = await self._vector(embedder, query)
        return {each.url: await self._vectors.cosines(embedder.name, vector, each) for each in documents}

    async def embed(self, *, wait: bool = False) -> None:
        """Starts to embed the passages in the background, as the first search would."""
        if embedder := self._ranker.embedder_for(await self.languages()):
            await self._start_embedding(embedder)
            if wait:
                await self._vectors.wait(embedder, None)

    async def open(self, url: str, *, refresh: bool = False) -> Document | None:
        """The document as its file has it now, or None. `refresh` looks for it in new files too."""
        address = url.strip().encode(errors="replace").decode()

        def current() -> Document | None:
            with self._index.transaction():
                return None if self._has_changed([address]) else self._index.document(address)

        try:
            if (document := await self._read(current)) is None:
                is_known = await self._read(lambda: self._index.files_behind(address))
                if refresh or is_known or address.startswith("file:"):
                    await self.refresh()
                document = await self._consult(lambda: self._index.document(address))
        except InputError:
            return None  # the last document is gone
        return document and document.model_copy(update={"url": url})

    async def listing(self) -> list[Hit]:
        """Every document, by its address."""
        with suppress(InputError):
            return await self._consult(self._index.listing)
        return []

    async def languages(self) -> list[str]:
        """Two-letter codes of the documents' languages, the commonest first."""
        with suppress(InputError):
            return await self._consult(self._index.languages)
        return []

    async def unread(self) -> list[Document]:
        """The files that look like documents but could not be read. Askers may be shown them."""
        with suppress(InputError):
            return await self._consult(self._index.unread)
        return await self._on_index(self._index.unread)

    async def aclose(self) -> None:
        if self._update and not self._update.done():
            self._update.cancel()
            await asyncio.wait([self._update])
        await self._vectors.aclose()
        await self._on_index(self._index.close)
        self._index_thread.shutdown(wait=False)
        self._file_thread.shutdown(wait=False)

    async def _meaning(self, query: str, *, is_needed: bool = False) -> dict[str, float]:
        """What documents gain for being close to the query. It is waited for only if keywords fail."""
        if not self._ranker.embedder:
            return {}
        asked = await self._ranker.off_loop(lambda: written_in(query))
        written = await self._read(self._index.languages)
        if not (embedder := self._ranker.embedder_for([asked, *written])):
            return {}
        is_translated = written != [asked]
        is_needed |= asked not in written
        waiting, total = await self._start_embedding(embedder)
        if is_needed and 0 < waiting <= FEW_PASSAGES and await embedder.load():
            await self._vectors.wait(embedder, EMBEDDING_WAIT_SECONDS)
        elif waiting > total * (1 - ENOUGH_EMBEDDED) and not is_needed:
            return {}  # or the documents that happen to be embedded would win
        if not await embedder.load():
            return {}
        nearest = await self._vectors.nearest(embedder.name, await self._vector(embedder, query))
        weight = TRANSLATED_MEANING_WEIGHT if is_translated else MEANING_WEIGHT
        return {url: weight * (cosine - FAR_COSINE) for url, cosine in nearest.items() if cosine > FAR_COSINE}

    async def _embedder(self, query: str) -> Embedder | None:
        asked = await self._ranker.off_loop(lambda: written_in(query))
        return self._ranker.embedder_for([asked, *await self._read(self._index.languages)])

    async def _vector(self, embedder: Embedder, query: str) -> np.ndarray:
        vectors = await self._ranker.off_loop(lambda: embedder.embed([query]))
        assert vectors is not None
        return np.asarray(vectors[0])

    async def _start_embedding(self, embedder: Embedder) -> tuple[int, int]:
        """How many passages are still to be embedded, and how many there are."""
        versions = await self._read(self._index.versions)
        stored = partial(self._on_index, self._index.document)
        waiting = await self._vectors.catch_up(embedder, versions, stored)
        return waiting, sum(version.passages for version in versions.values())

    async def _consult(self, read: Callable[[], T]) -> T:
        if self._is_built and time.monotonic() >= self._next_check:
            await self._catch_up()
        return await self._read(read)

    async def _read(self, read: Callable[[], T]) -> T:
        async def once_built() -> T:
            if not self._is_built:
                await asyncio.shield(self._start_update())
            return await self._on_index(read)

        return await self._mending(once_built)

    async def _catch_up(self) -> None:
        try:
            await asyncio.wait_for(self.refresh(), UPDATE_WAIT_SECONDS)
        except TimeoutError:
            self._next_check = time.monotonic() + CHECK_SECONDS

    def _has_changed(self, urls: Iterable[str]) -> bool:
        stamps = {path: stamp for url in urls for path, stamp in self._index.files_behind(url).items()}
        return any(
            [file.stamp for file in corpus_files(path, self._roots)] != [stamp]
            for path, stamp in stamps.items()
        )

    def _start_update(self) -> asyncio.Task[list[str]]:
        if self._update is None or self._update.done():
            self._update = asyncio.create_task(self._mending(self._index_changes))
            # Whoever waits for it gets its error. If nobody does, the next update meets the same one.
            self._update.add_done_callback(lambda update: update.cancelled() or update.exception())
        return self._update

    async def _mending(self, work: Callable[[], Awaitable[T]]) -> T:
        """Does the work. If the index fails it gets a new one, and if that fails too, one in memory."""
        for mend in (self._index.discard, self._index.move_to_memory):
            rebuilds = self._rebuilds
            try:
                return await work()
            except (sqlite3.DatabaseError, OSError) as error:
                if rebuilds == self._rebuilds:  # else another caller has met the same fault
                    log.info("Rebuilding the corpus index: %s.", error)
                    self._rebuilds += 1
                    self._is_built = False
                    await self._on_index(mend)
        return await work()

    async def _index_changes(self) -> list[str]:
        rebuilds, started = self._rebuilds, time.monotonic()
        files = await asyncio.wrap_future(self._file_thread.submit(_files_by_url, self._roots))
        # A huge tree is walked less often.
        is_huge = sum(file.parts for file in files.values()) > FEW_FILES
        pause = max(CHECK_SECONDS, 20 * (time.monotonic() - started)) if is_huge else 0
        stamps = await self._on_index(self._index.stamps)
        for gone in stamps.keys() - files.keys():
            await self._on_index(self._index.forget, gone)
        if changed := [file for url, file in files.items() if stamps.get(url) != file.stamp]:
            await asyncio.sleep(CLOCK_TICK_SECONDS)
            await self._index_files(changed)
        if changed or stamps.keys() - files.keys():
            await self._vectors.keep_only(await self._on_index(self._index.versions))
        notices = await self._on_index(self._index.notices)
        is_empty = await self._on_index(self._index.is_empty)
        if rebuilds != self._rebuilds:
            return await self._index_changes()
        self._is_built, self._next_check = not is_empty, time.monotonic() + pause
        if is_empty:
            cause = notices[0] if notices else "Add some, or name another path."
            raise InputError(f"The corpus has no readable document. {cause}")
        return notices

    async def _index_files(self, files: list[CorpusFile]) -> None:
        waiting = iter(sorted(files, key=lambda file: -file.size))  # so that no large one is left for last

        async def work() -> None:
            for file in waiting:
                loaded = await load(file, self._reader, self._file_thread, is_named=file.path in self._roots)
                if loaded.notice and self._is_built:
                    log.warning("%s", loaded.notice)
                await self._on_index(self._index.store, file, loaded)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(FILES_AT_ONCE):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _on_index(self, call: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._index_thread.submit(call, *arguments))


def _files_by_url(roots: Sequence[Path]) -> dict[str, CorpusFile]:
    return {file.url: file for root in roots for file in corpus_files(root, roots)}


def _checked_roots(paths: Sequence[Path]) -> list[Path]:
    roots = [Path(os.path.realpath(Path(path).expanduser())) for path in paths]
    for path, root in zip(paths, roots, strict=True):
        if not os.path.exists(root):  # noqa: PTH110 (Path.exists raises for a folder that is locked)
            raise InputError(
                f"The corpus {path} does not exist: name a folder of documents or a JSON Lines file."
            )
        if not any(file.size or file.problem for file in corpus_files(root, roots)):
            raise InputError(f"The corpus {path} holds no documents: add some, or name another path.")
    return list(dict.fromkeys(roots))
