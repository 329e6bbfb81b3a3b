"""The contract for callers that wait for their answer: the terminal, the HTTP API, the web page and MCP."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Literal, Protocol

from pydantic import BaseModel, computed_field

from agent.events import Event
from agent.export.download import Download, Format
from agent.export.exporting import offers
from agent.question import File, Question
from agent.reading.document import Document
from agent.report.report import Report

JobStatus = Literal["queued", "running", "done", "stopped", "failed"]


class OfferedFile(BaseModel):
    format: Format
    number: int  # of the table or the chart, where each has a file of its own
    title: str


class Job(BaseModel):
    id: str
    thread: str
    question: str
    status: JobStatus
    created_at: datetime
    report: Report | None = None
    error: str | None = None  # why it failed, in one sentence

    @computed_field  # type: ignore[prop-decorator]
    @property
    def files(self) -> list[OfferedFile]:
        """What can be downloaded of its report."""
        return [OfferedFile(**each._asdict()) for each in offers(self.report)] if self.report else []


class Busy(Exception):
    """A queue or a daily limit is full. The message says which, and when to try again."""


class Jobs(Protocol):
    """Jobs and threads of one namespace. It cannot reach those of another, or of a chat platform."""

    async def submit(
        self,
        question: Question,
        *,
        thread: str | None = None,
        files: list[File] | None = None,
        idempotency_key: str | None = None,
    ) -> Job:
        """Records the job, in a new thread unless one is named. Raises `InputError` or `Busy`."""

    async def job(self, job_id: str) -> Job | None: ...

    def events(self, job_id: str) -> AsyncIterator[Event]:
        """Every event of the job from its start. Ends when the job has its ending."""

    async def stop(self, job_id: str) -> None: ...

    async def history(self, *, thread: str | None = None, matching: str = "", limit: int = 50) -> list[Job]:
        """Newest first. `matching` looks in questions and reports."""

    async def cited_document(self, job_id: str, number: int) -> Document | None:
        """The source of that citation, as it was read, if it is still kept."""

    async def download(self, job_id: str, format: Format, number: int = 1) -> Download | None:
        """None if there is no such report. Raises `InputError` if it offers no such file."""

    async def forget(self, thread: str) -> None: ...


async def finished(jobs: Jobs, job: Job) -> Job:
    """Waits for the job's ending."""
    async for _ in jobs.events(job.id):
        pass
    return await jobs.job(job.id) or job
