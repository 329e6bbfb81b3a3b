"""Wires a server together: the store, the research core, the job queue and the chats."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from adapters.chat import Chat
from adapters.jobs import Jobs
from agent.errors import InputError
from agent.tasks.dispatcher import Dispatcher
from bot.chat.intake import InboxReader, Intake
from bot.chat.progress import ChatJobTracker
from bot.jobs.engine import JobQueue, launch_dbos
from bot.jobs.service import JobService
from bot.jobs.worker import INBOX, MAX_RETRY_SECONDS, WORK, Worker, open_worker
from bot.messaging.outbox import OutboxSender
from bot.metrics import Metrics
from bot.overview import OverviewService
from bot.research import open_dispatcher, warm_up
from bot.settings import Settings
from bot.team.backfill import Backfill
from bot.watches.scheduler import WatchScheduler
from bot.wiring import HOOKS

log = logging.getLogger(__name__)


class Bot:
    def __init__(self, worker: Worker, dispatcher: Dispatcher) -> None:
        self.worker = worker
        self.dispatcher = dispatcher
        self.chats: dict[str, Chat] = {}  # those that connected, by platform
        self.features_off: dict[str, list[str]] = {}
        self.refused: dict[str, str] = {}  # the platforms that would not let the bot in, and why
        self.counters = Metrics()
        self.reader = InboxReader(worker, self.chats, dispatcher)
        self.scheduler = WatchScheduler(worker, self.chats)
        self.overviews = OverviewService(worker, self.chats)

    def job_service(self, namespace: str) -> Jobs:
        return JobService(self.worker, namespace)

    def problems(self) -> dict[str, str | None]:
        """For the store and each chat: what is wrong with it just now, or None."""
        connections = {platform: chat.problem() for platform, chat in self.chats.items()}
        # On a full disk, a heartbeat may still fit where a report does not.
        store = self.worker.heartbeat.problem or self.worker.store.recent_fault(MAX_RETRY_SECONDS + 1)
        return {"store": store, **connections, **self.refused}

    async def metrics(self) -> bytes:
        """In Prometheus's text format."""
        return await self.counters.exposition(self.worker.store, self.problems())

    async def _connect(self, chats: Sequence[Chat]) -> None:
        """A wrong token for one platform does not keep the bot from another."""
        for chat in chats:
            try:
                intake = Intake(self.worker, chat, can_read=self.reader.can_read)
                self.features_off[chat.platform] = await chat.connect(intake)
                self.chats[chat.platform] = chat
            except InputError as error:
                self.refused[chat.platform] = str(error)
        if self.refused and not self.chats:
            raise InputError("\n".join(self.refused.values()))

    async def _disconnect(self) -> None:
        for outcome in await asyncio.gather(
            *(c.close() for c in self.chats.values()), return_exceptions=True
        ):
            if isinstance(outcome, Exception):
                log.warning("A chat connection did not close cleanly.", exc_info=outcome)


@asynccontextmanager
async def open_bot(
    settings: Settings, chats: Sequence[Chat], dispatcher: Dispatcher | None = None
) -> AsyncIterator[Bot]:
    """One at a time in a process. On leaving, whatever is unfinished is left for the next worker."""
    async with open_worker(settings, HOOKS, foreground=False) as worker, AsyncExitStack() as stack:
        if dispatcher is None:
            dispatcher = await stack.enter_async_context(open_dispatcher(settings, worker.page_cache))
            await warm_up(dispatcher)  # first, since importing litellm makes a connection miss heartbeats
        bot = Bot(worker, dispatcher)
        job_queue = JobQueue(worker, dispatcher, bot.counters)
        await stack.enter_async_context(launch_dbos(worker))
        stack.push_async_callback(bot._disconnect)
        stack.push_async_callback(job_queue.halt)
        stack.push_async_callback(worker.halt)

        await bot._connect(chats)
        job_queue.start()
        bot.scheduler.start()
        worker.spawn("earlier outcomes", bot.overviews.count_earlier)
        Backfill(worker, bot.chats).start()
        if bot.chats:
            worker.repeat(bot.reader.collect, 0.5, on=INBOX)
            worker.repeat(ChatJobTracker(worker, bot.chats).collect, 0.5, on=WORK)
            worker.repeat(OutboxSender(worker, bot.chats, bot.counters).collect, 0.5, on=WORK)
        yield bot
