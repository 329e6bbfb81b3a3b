"""Runs one job, on a server or in a terminal: a step at a time, and heeding Stop and steering meanwhile."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

from adapters.jobs import Busy
from agent.errors import InputError
from agent.events import Event
from agent.reading.document import Document
from agent.report.report import Report
from agent.state import RunHooks, RunState
from agent.tasks.dispatcher import Dispatcher
from bot.jobs import endings, scope
from bot.jobs.admission import check_dollars
from bot.jobs.history import JobHistory
from bot.jobs.worker import WORK, Wakeup, Worker
from storage import jobs, queue, runs, spending, threads
from storage.documents import StoredShelf
from storage.jobs import JobRecord
from storage.sql import Sql, StoreError

if TYPE_CHECKING:
    from agent.tasks.dispatcher import Dispatcher

log = logging.getLogger(__name__)


class Lost(BaseException):
    """The job is no longer this process's: it was forgotten, restarted or taken over by another worker.

    Like a cancellation, it must not be taken for the failure of a tool or a branch.
    """


class _Attempt:
    """The job in the hands of this process, until it ends or is lost."""

    def __init__(self, worker: Worker, dispatcher: "Dispatcher", job: JobRecord) -> None:
        self.job = job
        self.state: RunState | None = None
        self.failure: str | None = None
        self._worker = worker
        self._dispatcher = dispatcher
        self._stopping = job.stopping
        self._events: list[Event] = []
        history = JobHistory(worker, job) if job.question.reach.channels else None
        self._run_hooks = RunHooks(
            _JobShelf(worker, job.thread, self._own),
            self._emit,
            self._save,
            history,
            worker.hooks.team_memory(worker, job),
        )

    @property
    def over(self) -> bool:
        if self.state is None:
            return self._stopping or self.failure is not None
        return self.state.report is not None or self.failure is not None

    async def advance(self) -> None:
        """One step. Raises only `Lost`, or `StoreError` in the foreground: any other fault is the ending."""
        try:
            self.state = self.state or await self._worker.recall(lambda sql: runs.state(sql, self.job.id))
            with self._worker.signals.listen(self.job.id) as wakeup:
                await self._exchange()
                if not self.over:
                    await self._step_attentively(wakeup)
        except StoreError:
            raise
        except Exception as error:
            self._fail(error)

    async def end(self) -> None:
        try:
            await self._write(self._end)
        except StoreError:
            raise
        except Exception as error:  # a report that cannot be stored must not leave the job without an ending
            self.state, self._events = None, []
            self._fail(error)
            await self._write(self._end)
        self._worker.signals.ring(self.job.id, WORK)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.failure = str(error)
            return
        log.error("The job failed.", exc_info=error)
        self.failure = (
            f"The research failed on an error in Footnote ({type(error).__name__}): try again, "
            f"and if it persists, look for job {self.job.id} in the log."
        )

    async def _step_attentively(self, wakeup: Wakeup) -> None:
        was_stopping = self._stopping
        step = asyncio.create_task(self._step())
        step.add_done_callback(lambda _: wakeup.set())
        try:
            while not step.done() and self._stopping == was_stopping:
                await wakeup.rung()
                await self._exchange()
        finally:
            step.cancel()
            await asyncio.gather(step, return_exceptions=True)  # it may have found the job lost too
        if not step.cancelled():
            step.result()
        elif self._stopping == was_stopping:
            raise RuntimeError("the step cancelled itself")

    async def _step(self) -> None:
        if self.state is None:
            job = self.job
            memory, files, baseline = await self._worker.recall(
                lambda sql: (
                    threads.memory(sql, job.thread, scope.scope_of(self._worker.settings, job.namespace)),
                    runs.files(sql, job.id),
                    self._worker.hooks.baseline(sql, job.id),
                )
            )
            self.state = await self._dispatcher.start(job.question, memory, self._run_hooks, files, baseline)
            await self._save(self.state)
            return
        if self._stopping:
            self.state.stop()
        self.state = await self._dispatcher.advance(self.state, self._run_hooks)

    async def _exchange(self) -> None:
        """Stores the events so far, and takes in what the asker has said."""
        if events := self._events:
            self._events = []
            await self._write(lambda sql: runs.add_events(sql, self.job.id, events))
            self._worker.signals.ring(self.job.id)
        job, steering = await self._worker.recall(
            lambda sql: (self._own(sql), runs.steering(sql, self.job.id))
        )
        self._stopping = job.stopping
        if self.state:
            for text in steering[len(self.state.steering) :]:
                self.state.steer(text)

    def _emit(self, event: Event) -> None:
        self._events.append(event)
        self._worker.signals.ring(self.job.id)

    async def _save(self, state: RunState) -> None:
        def save(sql: Sql, state_json: str, usd: float) -> None:
            self._own(sql)
            runs.save_state(sql, self.job.id, state_json)
            jobs.update(sql, self.job.id, tries=0)
            spending.charge(sql, self.job.id, usd)

        # A retry takes the state afresh, so that it cannot overwrite a later one.
        await self._worker.retry_store(
            lambda: self._worker.store.write(
                save, state.model_dump_json(exclude_computed_fields=True), state.budget.priced_cost
            )
        )

    def _end(self, sql: Sql) -> None:
        job, hooks = self._own(sql), self._worker.hooks
        unheard = runs.steering(sql, job.id)[self.state.steering_heard if self.state else 0 :]
        runs.add_events(sql, job.id, self._events)
        if self.state and self.state.report:
            endings.finish(sql, job, self.state, self.state.report, hooks)
        elif self.failure:
            endings.fail(sql, job, self.failure, hooks)
        else:
            endings.stop_unstarted(sql, job, hooks)
        if unheard and not job.stopping and self.failure != scope.OTHER_CORPUS:
            hooks.on_unheard(sql, self._worker.settings, job, unheard)

    def _own(self, sql: Sql) -> JobRecord:
        job = jobs.get(sql, self.job.id)
        if job is None or job.worker != self._worker.id or job.restarts != self.job.restarts:
            raise Lost
        return job

    async def _write(self, work: Callable[[Sql], None]) -> None:
        def if_still_own(sql: Sql) -> None:
            self._own(sql)
            work(sql)

        await self._worker.persist(if_still_own)


class _JobShelf(StoredShelf):
    """Waits for the store, and takes nothing from a job that has been forgotten."""

    def __init__(self, worker: Worker, thread: str, check_own: Callable[[Sql], object]) -> None:
        super().__init__(worker.store, thread)
        self._worker = worker
        self._check_own = check_own

    async def put(self, document: Document) -> None:
        await self._worker.retry_store(partial(super().put, document))

    async def get(self, digest: str) -> Document | None:
        return await self._worker.retry_store(partial(super().get, digest))

    def _shelve(self, sql: Sql, digest: str, url: str, packed: bytes) -> None:
        with suppress(Lost):
            self._check_own(sql)
            super()._shelve(sql, digest, url, packed)


# A crash falls on every job that was running. Those that have seen several without getting a step further
# wait for a spell with no crash, and then take their next step one at a time. So only a job that causes the
# crashes reaches the limit, and none does when the process is killed over and over for another reason.
SUSPECT_TRIES = 3
MAX_TRIES = 6
CALM_SECONDS = 4.0  # doubled with each further try
KILLS_THE_PROCESS = (
    f"Footnote went down {MAX_TRIES} times at the same step of this question, so I gave it up: "
    "ask it another way, or without its links and files."
)


class JobRunner:
    """From the job's start, or from where another worker left it."""

    def __init__(self, worker: Worker, dispatcher: "Dispatcher", job_id: str) -> None:
        self._worker = worker
        self._dispatcher = dispatcher
        self._job_id = job_id
        self._run: _Attempt | None = None

    async def advance(self) -> bool:
        """Takes one step, and says whether there are more."""
        try:
            if self._run:
                await self._run.advance()
            else:
                self._run = await self._begin()
        except Lost:
            self._run = None
        return self._run is not None and not self._run.over

    async def finish(self, ended: Callable[[Report | None, bool], None] | None = None) -> None:
        """Takes the steps that are left and stores the ending. `ended` gets the report, and if it failed."""
        while True:
            while not (self._run and self._run.over):
                if not await self.advance() and not await self._worker.recall(self._is_own):
                    return
            try:
                await self._run.end()
                break
            except Lost:  # it may only have been restarted
                self._run = None
        if ended:
            ended(self._run.state.report if self._run.state else None, self._run.failure is not None)

    async def _begin(self) -> _Attempt:
        job = await self._worker.persist(queue.take, self._job_id, self._worker.id)
        if job is None:
            raise Lost
        run = _Attempt(self._worker, self._dispatcher, job)
        if job.foreground:  # it has no limits, and does not outlive its process
            return run
        run.failure = await self._worker.recall(self._reason_not_to_run, job)
        if run.failure:
            log.warning("The job was not run: %s", run.failure)
            return run
        async with AsyncExitStack() as stack:
            if job.tries >= SUSPECT_TRIES:
                await self._wait_unless_stopped(CALM_SECONDS * 2 ** (job.tries - SUSPECT_TRIES))
                await stack.enter_async_context(self._worker.quarantine)
            await self._worker.persist(jobs.update, job.id, tries=job.tries + 1)
            log.info("The job is running.", extra={"task": job.question.task})
            await run.advance()
        return run

    async def _wait_unless_stopped(self, seconds: float) -> None:
        with self._worker.signals.listen(self._job_id) as wakeup, suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while (job := await self._worker.recall(jobs.get, self._job_id)) and not job.stopping:
                    await wakeup.rung()

    def _reason_not_to_run(self, sql: Sql, job: JobRecord) -> str | None:
        settings = self._worker.settings
        if not scope.scope_of(settings).has_corpus_of(job.scope):
            return scope.OTHER_CORPUS
        if reason := self._worker.hooks.refusal(sql, settings, job):
            return reason
        if job.tries >= MAX_TRIES:
            return KILLS_THE_PROCESS
        try:
            if not (job.restarts or runs.has_begun(sql, job.id)):
                check_dollars(sql, settings, job)
        except Busy as refusal:
            return str(refusal)
        return None

    def _is_own(self, sql: Sql) -> bool:
        job = jobs.get(sql, self._job_id)
        return job is not None and job.status == "running" and job.worker == self._worker.id
