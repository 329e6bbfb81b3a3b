"""Jobs and threads for callers that wait for their answer: the API, the web page, the terminal and MCP."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from adapters.jobs import Busy, Job
from agent.errors import InputError
from agent.events import Event
from agent.export.download import Download, Format
from agent.export.exporting import export
from agent.question import File, Question, checked_question
from agent.reading.document import Document
from agent.report.report import Report
from bot.jobs import endings
from bot.jobs.admission import admit
from bot.jobs.runner import JobRunner
from bot.jobs.scope import scope_of
from bot.jobs.worker import POLL_SECONDS, WORK, Worker
from storage import jobs, queue, receipts, runs, threads
from storage.cited import cited_documents
from storage.jobs import JobRecord
from storage.sql import Sql, StoreError

if TYPE_CHECKING:
    from agent.tasks.dispatcher import Dispatcher

MAX_THREAD_NAME = 200
FILES_AT_ONCE = 2  # each takes a thread, and the memory of its sources


class Foreground:
    """Runs the jobs of a terminal or an MCP server in its own process, with no DBOS to import."""

    def __init__(self, worker: Worker, open_dispatcher: Callable[[], Awaitable["Dispatcher"]]) -> None:
        self.unrecorded: dict[str, str] = {}  # jobs whose failure the store could not take, and why
        self._worker = worker
        self._open_dispatcher = open_dispatcher
        self._dispatcher: Dispatcher | None = None
        self._running: set[str] = set()
        self._opening = asyncio.Lock()

    async def start(self) -> "Dispatcher":
        """Not before the first question, since looking at the history needs no model and no corpus."""
        async with self._opening:
            if self._dispatcher is None:
                self._dispatcher = await self._open_dispatcher()
                self._worker.repeat(partial(self._dispatch, self._dispatcher), POLL_SECONDS, on=WORK)
            return self._dispatcher

    async def _dispatch(self, dispatcher: "Dispatcher") -> None:
        worker = self._worker
        taken = self._running | self.unrecorded.keys()
        for job_id in await worker.store.read(queue.runnable, worker.id, foreground=True):
            if job_id not in taken and len(self._running) < worker.settings.max_running_jobs:
                self._running.add(job_id)
                worker.spawn(job_id, partial(self._run, dispatcher, job_id))

    async def _run(self, dispatcher: "Dispatcher", job_id: str) -> None:
        try:
            await JobRunner(self._worker, dispatcher, job_id).finish()
        except StoreError as error:
            self.unrecorded[job_id] = str(error)
        finally:
            self._running.discard(job_id)
        self._worker.signals.ring(job_id, WORK)


class JobService:
    """With a `Foreground` its jobs run in this process, and without one on any server.

    On a server it shows only the jobs that its corpus and token cover. In the foreground, the caller owns
    the data folder, and sees all.
    """

    def __init__(self, worker: Worker, namespace: str, foreground: Foreground | None = None) -> None:
        self.worker = worker
        self._store = worker.store
        self._namespace = f"desk:{namespace}"  # the prefix is stored
        self._foreground = foreground
        self._scope = scope_of(worker.settings, self._namespace)
        self._making = asyncio.Semaphore(FILES_AT_ONCE)

    async def submit(
        self,
        question: Question,
        *,
        thread: str | None = None,
        files: list[File] | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        job = JobRecord(
            namespace=self._namespace,
            thread=self._key(secrets.token_hex(6) if thread is None else _checked_name(thread)),
            workspace=self._namespace,
            question=question.model_copy(update={"text": checked_question(question.text)}),
            foreground=self._foreground is not None,
            worker=self.worker.id if self._foreground else None,
        )
        if self._foreground:
            await self._foreground.start()
        try:
            submitted = await self._store.write(self._add, job, files or [], idempotency_key, thread)
        except StoreError as error:
            if self._foreground:
                raise
            raise Busy("The question could not be stored, so it was not started: try again later.") from error
        self.worker.signals.ring(WORK)
        return submitted

    async def open_research(self) -> "Dispatcher":
        """Opens the models and the corpus of the foreground now, and not at its first question."""
        assert self._foreground
        return await self._foreground.start()

    async def job(self, job_id: str) -> Job | None:
        def look(sql: Sql) -> Job | None:
            if job := self._own(sql, job_id):
                return self._shown(sql, job)
            # Whoever waits for a job that another corpus has ended still learns of its ending.
            job = jobs.get(sql, storable(job_id))
            if job and job.namespace == self._namespace and (job.status == "failed" or not job.over):
                return self._shown(sql, job).model_copy(update={"question": "", "thread": ""})
            return None

        return await self._store.read(look)

    async def events(self, job_id: str) -> AsyncIterator[Event]:
        def look(sql: Sql, seen: int) -> tuple[list[Event], bool]:
            job = self._own(sql, job_id)
            return (runs.events(sql, job_id, seen), job.over) if job else ([], True)

        seen = 0
        with self.worker.signals.listen(job_id) as wakeup:
            while True:
                events, over = await self._store.read(look, seen)
                seen += len(events)
                for event in events:
                    yield event
                if over:
                    return
                await wakeup.rung()

    async def stop(self, job_id: str) -> None:
        def stop(sql: Sql) -> None:
            if job := self._own(sql, job_id):
                endings.stop(sql, job, self.worker.hooks)

        await self._store.write(stop)
        self.worker.signals.ring(job_id, WORK)

    async def history(self, *, thread: str | None = None, matching: str = "", limit: int = 50) -> list[Job]:
        def search(sql: Sql) -> list[Job]:
            key = None if thread is None else self._key(thread)
            covered = None if self._foreground else jobs.covered_scopes(sql, self._namespace, self._scope)
            most = min(max(limit, 0), 1 << 30)
            found = jobs.search(sql, self._namespace, key, storable(matching), most, covered)
            return [self._shown(sql, job) for job in found]

        return await self._store.read(search)

    async def cited_document(self, job_id: str, number: int) -> Document | None:
        async with self._making:
            if found := await self._store.read(self._report, job_id):
                return (await cited_documents(self._store, *found, only=number)).get(number)
        return None

    async def download(self, job_id: str, format: Format, number: int = 1) -> Download | None:
        async with self._making:
            if (found := await self._store.read(self._report, job_id)) is None:
                return None
            thread, report = found
            cited = await cited_documents(self._store, thread, report) if format == "zip" else {}
            return await asyncio.to_thread(export, report, format, number, cited)

    async def forget(self, thread: str) -> None:
        def forget(sql: Sql, key: str) -> None:
            threads.forget_jobs(sql, key, list(filter(self._shows, jobs.all_in_thread(sql, key))))

        await self._store.write(forget, self._key(thread))
        await self.worker.scrub()

    def _add(self, sql: Sql, job: JobRecord, files: list[File], key: str | None, thread: str | None) -> Job:
        receipt = f"{self._namespace}:{key}"
        if key and (earlier := self._own(sql, receipts.job_id(sql, receipt) or "")):
            if earlier.question != job.question or (thread is not None and earlier.thread != job.thread):
                raise InputError("This idempotency key was used for another question: send a new key.")
            return self._shown(sql, earlier)
        job = admit(sql, self.worker.settings, job)
        runs.add_files(sql, job.id, [file.model_copy(update={"name": storable(file.name)}) for file in files])
        if key:
            receipts.note_job(sql, receipt, job.id)
        return self._shown(sql, job)

    def _own(self, sql: Sql, job_id: str) -> JobRecord | None:
        job = jobs.get(sql, storable(job_id))
        if job is None or not self._shows(job):
            return None
        if self._foreground and (error := self._foreground.unrecorded.get(job.id)):
            return job.model_copy(update={"status": "failed", "error": error})
        return job

    def _report(self, sql: Sql, job_id: str) -> tuple[str, Report] | None:
        """With its thread."""
        job = self._own(sql, job_id)
        return (job.thread, report) if job and (report := jobs.report(sql, job.id)) else None

    def _shows(self, job: JobRecord) -> bool:
        return job.namespace == self._namespace and bool(self._foreground or self._scope.covers(job.scope))

    def _shown(self, sql: Sql, job: JobRecord) -> Job:
        return Job(
            id=job.id,
            thread=job.thread.removeprefix(self._key("")),
            question=job.question.text,
            status=job.status,
            created_at=datetime.fromtimestamp(job.created_at, UTC),
            report=jobs.report(sql, job.id),
            error=job.error,
        )

    def _key(self, thread: str) -> str:
        return f"{self._namespace}:{storable(thread).strip()}"


def _checked_name(thread: str) -> str:
    if not (thread.strip() and thread.isprintable() and len(thread) <= MAX_THREAD_NAME):
        raise InputError(
            f"That thread name cannot be used: give 1 to {MAX_THREAD_NAME} printable characters."
        )
    return thread


def storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
