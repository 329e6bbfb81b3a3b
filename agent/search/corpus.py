"""Local documents, parsed once and searched like the web."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from agent.errors import InputError
from agent.reading.document import Document
from agent.reading.reader import Reader
from agent.search.local.files import CorpusFile, corpus_files, describe
from agent.search.local.index import Index
from agent.search.local.records import read_records
from agent.search.local.scoring import find
from agent.search.provider import Hit, Query

log = logging.getLogger(__name__)
T = TypeVar("T")

FILES_AT_ONCE = 4
MAX_FILE_BYTES = 500_000_000
CHECK_SECONDS = 2  # the least time between two looks at the files
UPDATE_WAIT_SECONDS = 5  # after that, a search goes ahead with what is indexed so far
JSON_LINES = (".jsonl", ".ndjson")


class Corpus:
    """Folders of documents, single documents, and JSON Lines files of `{url, title, text}`."""

    def __init__(self, paths: Sequence[Path], index_dir: Path | None, reader: Reader) -> None:
        self._roots = _checked_roots(paths)
        self._reader = reader
        self._index = Index(index_dir, self._roots)
        self._index_thread = ThreadPoolExecutor(1, thread_name_prefix="corpus-index")
        self._file_thread = ThreadPoolExecutor(1, thread_name_prefix="corpus-files")
        self._update: asyncio.Task[list[str]] | None = None
        self._is_built = False
        self._next_check = 0.0
        self._rebuilds = 0
        self._storage_notice: list[str] = []

    async def refresh(self) -> list[str]:
        """Indexes what changed, and says what could not be read. Raises `InputError` if nothing could."""
        if self._update:
            await asyncio.wait([self._update])  # it may have looked before the latest change
        return await asyncio.shield(self._start_update())

    async def search(self, query: Query) -> list[Hit]:
        def look_up() -> list[Hit]:
            with self._index.transaction() as db:
                return find(db, query)

        return await self._mending(lambda: self._consult(look_up))

    async def open(self, url: str, *, refresh: bool = False) -> Document | None:
        """The stored document, or None if the corpus has none at this address."""
        if refresh:
            await self.refresh()
        document = await self._mending(lambda: self._consult(lambda: self._index.document(url)))
        return document and document.model_copy(update={"url": url})

    async def aclose(self) -> None:
        if self._update:
            self._update.cancel()
            await asyncio.wait([self._update])
        await self._on_index(self._index.close)
        self._index_thread.shutdown(wait=False)
        self._file_thread.shutdown(wait=False)

    async def _consult(self, read: Callable[[], T]) -> T:
        if not self._is_built:
            await asyncio.shield(self._start_update())
        elif time.monotonic() > self._next_check:
            done, _ = await asyncio.wait([self._start_update()], timeout=UPDATE_WAIT_SECONDS)
            self._next_check = max(self._next_check, time.monotonic() + CHECK_SECONDS)
            for update in done:
                update.result()
        return await self._on_index(read)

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
                if rebuilds != self._rebuilds:
                    continue  # another caller has met the same fault
                self._rebuilds += 1
                self._is_built = False
                log.info("Rebuilding the corpus index: %s.", error)
                await self._on_index(mend)
                if mend == self._index.move_to_memory:
                    self._storage_notice = [
                        f"The corpus index is kept in memory, since it could not be saved ({error}): "
                        "check FOOTNOTE_DATA_DIR."
                    ]
        return await work()

    async def _index_changes(self) -> list[str]:
        rebuilds, started = self._rebuilds, time.monotonic()
        files = await self._on_files(lambda: list(_all_files(self._roots)))
        pause = max(CHECK_SECONDS, 20 * (time.monotonic() - started))  # a huge tree is walked less often
        stamps = await self._on_index(self._index.stamps)
        present = await self._on_files(lambda: {file.url: file for file in files})
        for gone in stamps.keys() - present.keys():
            await self._on_index(self._index.forget, gone)
        await self._index_files([file for url, file in present.items() if stamps.get(url) != file.stamp])
        if rebuilds != self._rebuilds:
            return await self._index_changes()
        notices = await self._on_index(self._index.notices)
        self._is_built = not await self._on_index(self._index.is_empty)
        self._next_check = time.monotonic() + pause
        if not self._is_built:
            raise InputError(f"The corpus has no readable document. {' '.join(notices[:3])}".strip())
        return self._storage_notice + notices

    async def _index_files(self, files: list[CorpusFile]) -> None:
        waiting = iter(sorted(files, key=lambda file: -file.size))  # so that no large one is left for last

        async def work() -> None:
            for file in waiting:
                documents, notice = await self._read(file)
                if notice and self._is_built:
                    log.warning("%s", notice)
                await self._on_index(self._index.store, file, documents, notice)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(FILES_AT_ONCE):
                    group.create_task(work())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _read(self, file: CorpusFile) -> tuple[list[Document], str | None]:
        """A file's documents, and a notice if something was left out."""
        shown = os.fsencode(file.path).decode(errors="replace")
        problem = f"it is over {MAX_FILE_BYTES // 10**6} MB" if file.size > MAX_FILE_BYTES else file.problem
        if problem:
            return [], f"Left out {shown}: {problem}."
        try:
            content = await self._on_files(file.path.read_bytes)
        except OSError as error:
            return [], f"Left out {shown}: {describe(error)}."
        is_named, suffix = file.path in self._roots, file.path.suffix.lower()
        if suffix in JSON_LINES or (is_named and suffix in (".json", ".txt", "")):
            documents, bad_lines = await self._on_files(lambda: read_records(content))
            # A log in a folder is a document like any other, but a file named as the corpus is meant as one.
            if documents or (bad_lines and is_named and suffix in JSON_LINES):
                return documents, bad_lines and f"Left out of {shown}: {bad_lines}."
        document = await self._reader.open_file(Path(shown).name, content, file.url)
        if document.status != "read":
            return [], f"Left out {shown}: {(document.reason or document.status).rstrip('.')}."
        return [document], None

    async def _on_index(self, call: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._index_thread, call, *arguments)

    async def _on_files(self, call: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._file_thread, call)


def _all_files(roots: Sequence[Path]) -> Iterator[CorpusFile]:
    for root in roots:
        yield from corpus_files(root, roots)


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
