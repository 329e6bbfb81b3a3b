"""One DBOS schedule, which enqueues the checks that are due. The store holds the watches and their dates."""

import logging
import time
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from dbos import DBOS
from dbos import error as dbos_error

from adapters.chat import Chat, ChatError, Gone, Person, Place, TryLater
from bot.jobs.scope import corpus_paths
from bot.jobs.worker import WORK, Worker
from bot.messaging.calls import retry_chat
from bot.messaging.origin import ChatOrigin
from bot.team import reach
from bot.watches import checks, wording
from bot.watches.outcomes import is_watchable
from storage import jobs, watches
from storage.sql import Sql, StoreError
from storage.watches import Watch

log = logging.getLogger(__name__)

WORKFLOW = "watch"
SCHEDULE = "due watches"
EVERY_MINUTE = "* * * * *"
TICKS_KEPT_SECONDS = 600
RETRY_HELD_SECONDS = 300  # each try asks the platform, whose rate it must not use up


class WatchScheduler:
    def __init__(self, worker: Worker, chats: dict[str, Chat]) -> None:
        self._worker = worker
        self._chats = chats
        self._started = False
        self._tried_at: dict[str, float] = {}

        @DBOS.workflow(name=WORKFLOW)
        async def tick(at: datetime | str, _: object) -> None:
            if self._started:  # else the chats are not connected yet, and it is caught up with
                await self.check_due(datetime.fromisoformat(str(at)).timestamp())

        self._workflow = tick

    def start(self) -> None:
        self._started = True
        self._worker.repeat(self._start_new_watches, 2, on=WORK)
        self._worker.repeat(self._keep_schedule, 60)
        self._worker.spawn(SCHEDULE, self.check_due)  # what fell due while no server was running

    async def check_due(self, tick: float = 0.0) -> None:
        """A watch that cannot be checked stays due, and does not keep the others from it."""
        recently = time.monotonic() - RETRY_HELD_SECONDS
        self._tried_at = {watch_id: at for watch_id, at in self._tried_at.items() if at > recently}
        with suppress(StoreError):  # the heartbeat reports it
            for watch in await self._worker.store.read(self._due, tick):
                try:
                    if not (watch.outcome == "held" and watch.id in self._tried_at):
                        await self.check_if_due(watch.id, tick)
                except StoreError:
                    raise
                except Exception:
                    log.exception("The check of the watch %s could not be begun.", watch.id)

    async def check_if_due(self, watch_id: str, tick: float = 0.0) -> None:
        worker = self._worker
        if not (due := await worker.store.read(_if_due, watch_id, tick)):
            return
        watch, place = due
        self._tried_at[watch_id] = time.monotonic()
        owner = None
        if place:
            if not (chat := self._chats.get(place.platform)):
                return  # it is for a worker that can ask that platform
            if reason := await _why_gone(chat, watch, place):
                log.info("A watch has ended with its channel: %s", reason)
                await worker.store.write(watches.remove, watch_id)
                return
            try:
                owner = await _owner(worker, chat, watch, place)
            except ChatError as error:
                log.warning("The owner of the watch %s could not be looked up: %s", watch_id, error)
                if isinstance(error, TryLater):
                    return  # it stays due
        await worker.store.write(checks.begin_if_due, worker.settings, watch_id, tick, owner)
        worker.signals.ring(WORK)

    def _due(self, sql: Sql, tick: float) -> list[Watch]:
        """A terminal's watch over other sources than this server's is left to `watch check`."""
        settings = self._worker.settings
        own = corpus_paths(settings.corpus)
        return [
            watch
            for watch in watches.due(sql, max(sql.now(), tick))
            if watch.origin or corpus_paths(checks.corpus_of(sql, settings, watch)) == own
        ]

    async def _keep_schedule(self) -> None:
        names = {each["schedule_name"] for each in await DBOS.list_schedules_async(workflow_name=WORKFLOW)}
        for name in names - {SCHEDULE}:  # earlier releases had one for each watch
            await DBOS.delete_schedule_async(name)
        if SCHEDULE not in names:
            with suppress(dbos_error.DBOSException):  # another worker was first
                await DBOS.create_schedule_async(
                    schedule_name=SCHEDULE, workflow_fn=self._workflow, schedule=EVERY_MINUTE
                )
        await _drop_old_ticks()

    async def _start_new_watches(self) -> None:
        for watch in await self._worker.store.read(watches.waiting_to_start):
            incoming = ChatOrigin.model_validate_json(watch.origin or "").incoming
            if chat := self._chats.get(incoming.place.platform):
                await self._worker.store.write(_start, watch.id, await _zone(chat, incoming.person))
                self._worker.signals.ring(WORK)


async def _why_gone(chat: Chat, watch: Watch, place: Place) -> str | None:
    """A watch that has nothing to say would never find out by posting."""
    try:
        await chat.find(place, watch.id)
    except ChatError as error:
        return str(error) if isinstance(error, Gone) else None
    return None


async def _owner(worker: Worker, chat: Chat, watch: Watch, place: Place) -> checks.Owner:
    asked = ChatOrigin.model_validate_json(watch.origin or "")
    incoming = asked.incoming
    incoming.person = await retry_chat(lambda: chat.person_now(incoming.place, incoming.person), 5)
    incoming.shared = await retry_chat(lambda: chat.is_shared(place), 5)
    return checks.Owner(asked, await reach.of_readers(worker, chat, asked))


async def _zone(chat: Chat, person: Person) -> str:
    try:
        name = await retry_chat(lambda: chat.time_zone(person), 5)
        return ZoneInfo(name or "UTC").key
    except (ChatError, LookupError, ValueError):
        return "UTC"


def _start(sql: Sql, watch_id: str, zone: str) -> None:
    watch = watches.get(sql, watch_id)
    if watch is None or watch.due_at:
        return
    if not is_watchable(checks.watched_job(sql, watch).question.task, jobs.report(sql, watch.job_id)):
        checks.announce(sql, watch, "The question was not answered, so I am not watching it.")
        watches.remove(sql, watch.id)
        return
    watch.zone = zone
    watch.due_at = checks.cron(watch).next_check(watch.created_at)
    watches.update(sql, watch.id, zone=watch.zone, due_at=watch.due_at)
    checks.announce(sql, watch, f"{wording.promise(watch)} To end it, mention me here with the word unwatch.")


def _if_due(sql: Sql, watch_id: str, tick: float) -> tuple[Watch, Place | None] | None:
    """The watch, and its thread if that is in a chat."""
    watch = watches.get(sql, watch_id)
    if watch is None or not watch.is_due(max(sql.now(), tick)):
        return None
    return watch, ChatOrigin.of(checks.watched_job(sql, watch)).place if watch.origin else None


async def _drop_old_ticks() -> None:
    """A tick that a dead worker left unfinished needs no recovery, since its watches are still due."""
    ticks = await DBOS.list_workflows_async(name=WORKFLOW, load_input=False, load_output=False)
    long_ago = (datetime.now().timestamp() - TICKS_KEPT_SECONDS) * 1000
    if old := [tick.workflow_id for tick in ticks if (tick.created_at or 0) < long_ago]:
        await DBOS.delete_workflows_async(old)
