"""The one progress message of a job: posted at once, kept current, and closed whatever happens."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Literal

from adapters.chat import Chat, ChatError, Place, Progress, TryLater
from adapters.progress import STARTING, checklist, details, phrase, reading_seconds
from agent.events import Event
from bot import logs
from bot.chat import preparation
from bot.jobs.worker import WORK, Worker
from bot.messaging.calls import DAY, look_up, retry_chat, uninterrupted
from bot.messaging.origin import workspace_key
from storage import chat_state, jobs, queue, runs
from storage.chat_state import OpenMessage
from storage.jobs import JobRecord
from storage.sql import Sql

log = logging.getLogger(__name__)


MINUTE = 61.0  # the platform's clock starts when the edit arrives

Urgency = Literal["passing", "ending", "stop"]
# How much of the allowance each may use up, so that what is more urgent seldom has to wait.
SHARES: dict[Urgency, float] = {"passing": 0.5, "ending": 0.94, "stop": 1.0}
CLOCK_SECONDS = 10.0  # between edits that change only the details
LOOK_SECONDS = 2.0  # the place in the queue changes with no signal
STOPPED = "Stopped"
_ENDINGS = {"done": "Done", "stopped": STOPPED, "failed": "Failed"}


class EditLimiter:
    """Paces the edits of one workspace. The count is in the store, so that all workers share it."""

    def __init__(self, worker: Worker, workspace: str, edits_per_minute: int) -> None:
        self._worker = worker
        self._workspace = workspace
        self._allowances = {
            urgency: {MINUTE: max(int(edits_per_minute * share), 1)} for urgency, share in SHARES.items()
        }
        passing = self._allowances["passing"]
        passing[MINUTE / 6] = math.ceil(passing[MINUTE] / 6)  # evenly spread
        self._queues = {urgency: asyncio.Lock() for urgency in SHARES}  # first come, first served
        self._paused_until = 0.0

    async def wait(self, urgency: Urgency) -> None:
        async with self._queues[urgency]:
            while True:
                await asyncio.sleep(self._paused_until - time.monotonic())
                wait = await self._worker.persist(
                    chat_state.take_edit, self._workspace, self._allowances[urgency]
                )
                if not wait:
                    return
                await asyncio.sleep(wait)

    def pause_for(self, refusal: TryLater) -> None:
        """A rate limit is the workspace's, not the one message's."""
        self._paused_until = max(self._paused_until, time.monotonic() + (refusal.seconds or 0))


class ProgressMessage:
    def __init__(
        self, worker: Worker, chat: Chat, limiter: EditLimiter, message: OpenMessage, place: Place
    ) -> None:
        self._worker = worker
        self._chat = chat
        self._limiter = limiter
        self._message = message
        self._place = place
        self._key = f"{message.job_id}-p"
        self._shown: Progress | None = None
        self._shown_at = self._edited_at = 0.0
        self._refused = False  # it is deleted, or cannot be changed

    async def maintain(self) -> None:
        """Returns when the job is over and the message says so."""
        delay = 0.0
        try:
            await retry_chat(lambda: uninterrupted(self._post()), 0)
        except ChatError as error:
            delay = (error.seconds or 0.25) if isinstance(error, TryLater) else 0.0
        await self._save(holds_report=False)
        self._worker.signals.ring(WORK)
        following = asyncio.create_task(self._follow(delay))
        try:
            await self._until_over()
        finally:
            following.cancel()
            await asyncio.gather(following, return_exceptions=True)
        await self._close()

    async def _post(self) -> None:
        await self._find()
        view = await self._view()
        if self._message.message_id is None and view.actions and await self._save(posting=True):
            posted = await self._chat.post(self._place, self._chat.render(view)[0], self._key)
            self._shown, self._shown_at = view, time.monotonic()
            await self._save(message_id=posted)

    async def _find(self) -> None:
        if self._message.message_id is None and self._message.posting:
            found = await look_up(self._chat, self._place, self._key)
            await self._save(message_id=found, posting=False)

    async def _follow(self, delay: float) -> None:
        await asyncio.sleep(delay)
        try:
            await retry_chat(lambda: uninterrupted(self._post()), DAY)
            with self._worker.signals.listen(self._message.job_id) as wakeup:
                while True:
                    await asyncio.sleep(self._pause())
                    if self._is_news(await self._view()):
                        await retry_chat(lambda: self._edit("passing"), DAY)
                    else:
                        await wakeup.rung(LOOK_SECONDS)
        except ChatError as error:
            log.info("The progress message is left as it is: %s", error)
            self._refused = True

    def _pause(self) -> float:
        reading = reading_seconds(self._shown.phrase) if self._shown else 0.0
        return self._shown_at + max(self._chat.seconds_between_edits, reading) - time.monotonic()

    def _is_news(self, view: Progress) -> bool:
        if self._shown is None or time.monotonic() - self._shown_at >= CLOCK_SECONDS:
            return view != self._shown
        return (view.phrase, view.plan) != (self._shown.phrase, self._shown.plan)

    async def _edit(self, urgency: Urgency) -> None:
        await self._limiter.wait(urgency)
        view = await self._view()  # only now, so that it is the newest
        try:
            await uninterrupted(self._send(view))
        except TryLater as refusal:
            self._limiter.pause_for(refusal)
            raise

    async def _send(self, view: Progress) -> None:
        if self._message.message_id and view != self._shown:
            await self._chat.edit(self._place, self._message.message_id, self._chat.render(view)[0])
            self._edited_at = time.monotonic()
        self._shown, self._shown_at = view, time.monotonic()

    async def _until_over(self) -> None:
        job_id = self._message.job_id
        with self._worker.signals.listen(job_id) as wakeup:
            while (job := await self._worker.recall(jobs.get, job_id)) and not job.over:
                await wakeup.rung()

    async def _close(self) -> None:
        urgency: Urgency = "stop" if (await self._view()).phrase == STOPPED else "ending"
        if urgency != "stop":  # only that is worth breaking the pace for
            await asyncio.sleep(self._edited_at + self._chat.seconds_between_edits - time.monotonic())
        is_said = not self._refused and await self._say_how_it_ended(urgency)
        with self._worker.signals.listen(self._message.job_id) as wakeup:
            while await self._worker.recall(chat_state.is_outgoing, self._message.job_id):
                await wakeup.rung(0.25)
        # An archived thread takes edits again once the report has been posted in it.
        # And a question that was deleted meanwhile has had no report.
        if not is_said or await self._worker.recall(chat_state.is_question_deleted, self._message.job_id):
            await self._say_how_it_ended(urgency)

    async def _say_how_it_ended(self, urgency: Urgency) -> bool:
        try:
            await retry_chat(self._find, DAY)
            if self._message.message_id:
                await retry_chat(lambda: self._edit(urgency), DAY)
        except ChatError as error:
            log.info("The progress message could not be closed: %s", error)
            return False
        return True

    async def _view(self) -> Progress:
        return await self._worker.recall(_view, self._message.job_id)

    async def _save(self, **changes: object) -> bool:
        self._message = self._message.model_copy(update=changes)
        return await self._worker.persist(chat_state.save_progress, self._message, self._worker.id)


class ChatJobTracker:
    """Takes each chat job from opening its thread to closing its progress message."""

    def __init__(self, worker: Worker, chats: dict[str, Chat]) -> None:
        self._worker = worker
        self._chats = chats
        self._limiters: dict[str, EditLimiter] = {}

    async def collect(self) -> None:
        for job_id in await self._worker.store.write(
            chat_state.claim_progress, self._worker.id, list(self._chats)
        ):
            self._worker.spawn(f"progress {job_id}", partial(self._track, job_id))

    async def _track(self, job_id: str) -> None:
        """Starts from whatever is stored, so it also takes up what a dead worker left."""
        logs.JOB.set(job_id)
        worker = self._worker
        message, job = await worker.recall(
            lambda sql: (chat_state.get_progress(sql, job_id, worker.id), jobs.get(sql, job_id))
        )
        if message is None:
            return
        chat = self._chats[message.platform]
        if message.place:
            place: Place | None = Place.model_validate_json(message.place)
        else:
            place = await preparation.open_place(worker, chat, job) if job else None
        if place:
            message.place = place.model_dump_json()
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(
                    ProgressMessage(worker, chat, self._limiter(chat, place), message, place).maintain()
                )
                tasks.create_task(preparation.prepare(worker, chat, job_id))
        await worker.persist(chat_state.remove_progress, job_id, worker.id)
        worker.signals.ring(WORK)

    def _limiter(self, chat: Chat, place: Place) -> EditLimiter:
        workspace = workspace_key(place)
        if workspace not in self._limiters:
            self._limiters[workspace] = EditLimiter(self._worker, workspace, chat.edits_per_minute)
        return self._limiters[workspace]


def _view(sql: Sql, job_id: str) -> Progress:
    job = jobs.get(sql, job_id)
    if job is None:
        why = (
            "the question was deleted"
            if chat_state.is_question_deleted(sql, job_id)
            else "this thread was forgotten"
        )
        return Progress(job_id=job_id, phrase=f"Stopped, because {why}")
    events = runs.events(sql, job_id)
    seconds = None if job.started_at is None else (job.ended_at or sql.now()) - job.started_at
    return Progress(
        job_id=job.id,
        phrase=_phrase(sql, job, events),
        plan=[] if job.status == "done" else checklist(events),
        details="" if seconds is None else details(events, seconds),
        actions=[] if job.over or job.stopping else ["stop"],
    )


def _phrase(sql: Sql, job: JobRecord, events: Sequence[Event]) -> str:
    if job.over:
        return _ENDINGS[job.status]
    if job.stopping:
        return "Stopping…"
    if job.status == "running":
        return phrase(events)
    place = queue.place(sql, job.id)
    if place is None:
        return "Queued behind an earlier question in this thread…"
    return f"Number {place} in the queue…" if place else STARTING
