"""Parsing in processes that can be killed, so that one bad file cannot stall or crash the bot."""

import asyncio
import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from agent.reading.document import Document, Passage
from agent.reading.limits import PARSE_SECONDS, NotRead, check_bytes

MOST_WORKERS = 6
SLOW_SECONDS = 3.0  # a job that takes longer stops holding up the queue
# A fresh interpreter, unlike multiprocessing, does not run the user's script again.
START = "import sys; sys.path[:] = sys.argv[1:]; from agent.reading.parser_process import serve; serve()"
INHERITED = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "SYSTEMROOT", "TESSDATA_PREFIX", "TMPDIR", "TEMP")
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"}


def harmless_environment() -> dict[str, str]:
    """For a program that handles untrusted input, and so gets none of the bot's secrets."""
    return {name: os.environ[name] for name in INHERITED if name in os.environ}


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=harmless_environment() | ONE_THREAD,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )

    def call(self, job: tuple[str, tuple[Any, ...], float]) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(job, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            return NotRead("unreadable", "It crashed the parser, so it is probably damaged.")

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and reaps it
            pass


class Workers:
    def __init__(self) -> None:
        self._size = min(4, max(2, os.cpu_count() or 2))
        self._brisk = asyncio.Semaphore(self._size)
        self._all = asyncio.Semaphore(MOST_WORKERS)
        self._threads = ThreadPoolExecutor(MOST_WORKERS, thread_name_prefix="parse")
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    async def run(self, function: str, *arguments: Any, seconds: float = PARSE_SECONDS) -> Any:
        """Calls "module:function", which is named so that only the worker imports it. Raises `NotRead`."""
        async with self._all:
            async with self._brisk:
                job = asyncio.create_task(self._run(function, arguments, seconds))
                try:
                    await asyncio.wait([job], timeout=SLOW_SECONDS)
                except asyncio.CancelledError:
                    job.cancel()
                    raise
            return await job

    async def warm_up(self, function: str, *arguments: Any) -> None:
        jobs = (self.run(function, *arguments) for _ in range(self._size))
        await asyncio.gather(*jobs, return_exceptions=True)

    async def aclose(self) -> None:
        for worker in self._busy:
            worker.process.kill()
        idle, self._idle = self._idle, []
        await asyncio.gather(*(asyncio.wrap_future(self._threads.submit(worker.close)) for worker in idle))

    async def _run(self, function: str, arguments: tuple[Any, ...], seconds: float) -> Any:
        worker = self._take()
        try:
            async with asyncio.timeout(seconds):
                call = self._threads.submit(worker.call, (function, arguments, seconds))
                result = await asyncio.wrap_future(call)
        except TimeoutError:
            worker.process.kill()
            raise NotRead("timeout", f"It could not be parsed within {seconds:g} seconds.") from None
        except BaseException:
            worker.process.kill()
            raise
        finally:
            self._busy.discard(worker)
        if len(self._idle) < self._size:
            self._idle.append(worker)
        else:
            self._threads.submit(worker.close)
        if isinstance(result, NotRead):
            raise result
        return result

    def _take(self) -> _Worker:
        self._idle = [worker for worker in self._idle if worker.process.poll() is None]
        worker = self._idle.pop() if self._idle else _Worker()
        self._busy.add(worker)
        return worker


PARSE = "agent.reading.formats.detect:parse"
TABLE_SECONDS = 5.0
PAGE_SECONDS = 20.0
# Varied enough to load all that a real page needs.
SAMPLE_PAGE = b"<html>" + b"".join(b"<p class=p%d>Ready.</p>" % number for number in range(50))


class Parser:
    """Each method raises `NotRead`."""

    def __init__(self) -> None:
        self._workers = Workers()

    async def parse(self, content: bytes, name: str, url: str, content_type: str = "") -> Document:
        check_bytes(len(content))
        document: Document = await self._workers.run(PARSE, content, name, url, content_type)
        return document

    async def add_ruled_tables(self, pdf: bytes, passages: Sequence[Passage]) -> list[Passage]:
        job = "agent.reading.pdf.ruled:add_ruled_tables"
        return list(await self._workers.run(job, pdf, passages, seconds=TABLE_SECONDS))

    async def pictures(self, pdf: bytes, pages: Sequence[int]) -> list[str]:
        return list(await self._workers.run("agent.reading.pdf.scans:pictures", pdf, pages))

    async def locate(
        self, pdf: bytes, page: int, before: str, quote: str, after: str
    ) -> tuple[float, list[tuple[float, float, float, float]]]:
        job = "agent.reading.pdf.highlights:locate"
        shape, boxes = await self._workers.run(job, pdf, page, before, quote, after, seconds=PAGE_SECONDS)
        return shape, boxes

    async def picture(self, image: bytes) -> str:
        check_bytes(len(image))
        return str(await self._workers.run("agent.reading.formats.images:as_data_url", image))

    async def recognise(self, image: bytes) -> Document:
        check_bytes(len(image))
        document: Document = await self._workers.run("agent.reading.formats.images:recognise", image)
        return document

    async def warm_up(self) -> None:
        await self._workers.warm_up(PARSE, SAMPLE_PAGE, "", "")

    async def aclose(self) -> None:
        await self._workers.aclose()
