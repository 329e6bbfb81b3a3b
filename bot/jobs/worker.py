"""This process as one of those that share the store: its name, its signals and its background tasks."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from contextvars import Context
from typing import Any, Concatenate, ParamSpec, TypeVar

from bot.jobs.endings import Hooks
from bot.jobs.heartbeat import BEAT_SECONDS, Heartbeat
from bot.settings import Settings, database_url
from storage import corrections, documents, jobs, receipts, spending, threads
from storage.documents import StoredPageCache
from storage.spending import DAY
from storage.sql import Sql, StoreError
from storage.store import Store, open_store

log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")

HOUR = 3600
MAX_RETRY_SECONDS = 4.0
WORK = "work"  # there may be a job to start, a progress message to tend or a letter to send
FORGOT = "forgot"  # a thread has been forgotten
INBOX = "inbox"  # there may be a message to read
HISTORY = "history"  # there may be a channel to read, or messages to remove from the index
POLL_SECONDS = 0.25


class Wakeup(asyncio.Event):
    async def rung(self, timeout: float | None = None) -> None:
        """Returns once it has been rung since the last call, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self.wait()
        self.clear()


class Signals:
    """Wakes the tasks that wait for a change: at once within this process, by polling for the others."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._wakeups: defaultdict[str, set[Wakeup]] = defaultdict(set)
        self._revisions: dict[str, int | None] = {}

    @contextmanager
    def listen(self, topic: str) -> Iterator[Wakeup]:
        """The topic is a job's id, `WORK`, `FORGOT`, `INBOX` or `HISTORY`."""
        wakeup = Wakeup()
        self._wakeups[topic].add(wakeup)
        try:
            yield wakeup
        finally:
            self._wakeups[topic].discard(wakeup)
            if not self._wakeups[topic]:
                del self._wakeups[topic]

    def ring(self, *topics: str) -> None:
        for topic in topics:
            for wakeup in self._wakeups.get(topic, ()):
                wakeup.set()

    async def poll(self) -> None:
        job_ids = [topic for topic in self._wakeups if topic not in (WORK, FORGOT, INBOX, HISTORY)]
        found = await self._store.read(jobs.revisions, job_ids) if job_ids else {}
        self.ring(*(job_id for job_id in job_ids if found.get(job_id) != self._revisions.get(job_id, -1)))
        self._revisions = {job_id: found.get(job_id) for job_id in job_ids}


class Worker:
    def __init__(self, settings: Settings, store: Store, hooks: Hooks, *, foreground: bool) -> None:
        self.settings = settings
        self.store = store
        self.hooks = hooks
        self.foreground = foreground  # it runs only the jobs that it was asked itself, and somebody waits
        self.signals = Signals(store)
        self.heartbeat = Heartbeat(store, settings, hooks, foreground=foreground)
        self.id = self.heartbeat.worker
        self.page_cache = StoredPageCache(store, settings.cache_megabytes * 1_000_000)
        self.quarantine = asyncio.Lock()  # held by the job that is suspected of a crash
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._halted = False

    async def persist(
        self, work: Callable[Concatenate[Sql, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """A write that work in progress depends on."""
        return await self.retry_store(lambda: self.store.write(work, *args, **kwargs))

    async def recall(self, work: Callable[Concatenate[Sql, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """A read that work in progress depends on."""
        return await self.retry_store(lambda: self.store.read(work, *args, **kwargs))

    async def retry_store(self, action: Callable[[], Awaitable[T]]) -> T:
        """A server waits until the store works again, and so loses nothing. A terminal gives the error."""
        delay = 0.1
        while True:
            try:
                return await action()
            except StoreError as error:
                if self.foreground:
                    raise
                if delay == 0.1:
                    log.error("Waiting for the store. %s", error)
            await asyncio.sleep(delay)
            delay = min(delay * 2, MAX_RETRY_SECONDS)

    def spawn(self, name: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Runs it in the background, unless a task of that name is running already."""
        if name not in self._tasks and not self._halted:
            self._tasks[name] = asyncio.create_task(_logged(work), name=name, context=Context())
            self._tasks[name].add_done_callback(lambda _: self._tasks.pop(name))

    def repeat(self, chore: Callable[[], Awaitable[None]], seconds: float, *, on: str | None = None) -> None:
        """Runs it now and then every so often. Also whenever the topic `on` is rung."""

        async def keep_at_it() -> None:
            with self.signals.listen(on) if on else nullcontext(Wakeup()) as wakeup:
                while True:
                    await _logged(chore)
                    await wakeup.rung(seconds)

        self.spawn(repr(chore), keep_at_it)

    async def scrub(self) -> None:
        """Follows up on forgotten threads, in the database's log and in the job engine."""
        await self.store.scrub()
        self.signals.ring(FORGOT)

    async def halt(self) -> None:
        self._halted = True
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _beat(self) -> None:
        if await self.heartbeat.beat():
            self.signals.ring(WORK)

    async def _expire(self) -> None:
        await expire(self.store, self.settings)


async def _logged(work: Callable[[], Awaitable[None]]) -> None:
    try:
        await work()
    except StoreError as error:
        log.debug("%s", error)  # the heartbeat reports it, once
    except Exception:
        log.exception("A background task failed.")


@asynccontextmanager
async def open_worker(settings: Settings, hooks: Hooks, *, foreground: bool) -> AsyncIterator[Worker]:
    async with open_store(settings.data_dir, database_url(settings)) as store:
        worker = Worker(settings, store, hooks, foreground=foreground)
        async with worker.heartbeat:
            worker.repeat(worker._beat, BEAT_SECONDS)
            worker.repeat(worker.signals.poll, POLL_SECONDS)
            worker.repeat(worker._expire, HOUR)
            try:
                yield worker
            finally:
                await worker.halt()


async def expire(store: Store, settings: Settings) -> None:
    """Deletes what has grown too old to keep."""
    await store.write(receipts.expire)
    await store.write(spending.expire)
    if settings.retention_days is None:
        return
    seconds = settings.retention_days * DAY
    idle = await store.read(threads.idle, seconds)
    for thread in idle:  # one by one, so that questions need not wait behind all of it
        await store.write(_forget_if_idle, thread, seconds)
    had_corrections = await store.write(corrections.expire, seconds)
    if await store.write(documents.expire_cache, seconds) or idle or had_corrections:
        await store.scrub()


def _forget_if_idle(sql: Sql, thread: str, seconds: float) -> None:
    if threads.is_idle(sql, thread, seconds):
        threads.forget(sql, thread)
