"""The HTTP API."""

import re
from collections.abc import AsyncIterable
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, Response
from fastapi.security import HTTPBearer
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, ConfigDict, Field

from adapters.jobs import Job, Jobs, finished
from adapters.web.auth import ApiAuth
from agent.export.download import MEDIA_TYPES, Download, Format
from agent.question import Question


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    question: str = Field(
        description="At most 4,000 characters.", examples=["Who designed the Eiffel Tower?"]
    )
    thread: str | None = Field(default=None, description="The same name again makes it a follow-up.")
    deep: bool = Field(default=False, description="Research sub-questions in parallel.")


class Problem(BaseModel):
    detail: str


def _problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """By schema and not by model, which would be taken for the content of an event stream."""
    content = {"application/json": {"schema": Problem.model_json_schema()}}
    return {status: {"content": content} for status in statuses}


def attachment(download: Download) -> Response:
    """A file to save and never to show. The plain name is for clients that know no other, such as curl."""
    plain = download.name if re.fullmatch(r"[\w.-]+", download.name, re.ASCII) else ""
    plain = plain or f"report.{download.name.rpartition('.')[2]}"
    encoded = quote(download.name, safe="")
    headers = {
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(download.content, media_type=download.media_type, headers=headers)


def api_router(jobs: Jobs, auth: ApiAuth) -> APIRouter:
    router = APIRouter(
        prefix="/api/v1/research",
        dependencies=[
            Depends(HTTPBearer(auto_error=False)),
            Depends(auth.admit),
        ],  # the first only documents
        responses=_problems(401, 403, 422),
    )

    async def find(id: str) -> Job:
        if job := await jobs.job(id):
            return job
        raise HTTPException(404, "There is no job with this id.")

    @router.post("", status_code=202, responses={200: {"model": Job}} | _problems(413, 429))
    async def start(
        asked: Asked,
        request: Request,
        response: Response,
        wait: Annotated[bool, Query(description="Answer with the finished job, and status 200.")] = False,
        idempotency_key: Annotated[
            str | None, Header(max_length=200, description="The same key again gives the same job.")
        ] = None,
    ) -> Job:
        """Starts a job."""
        auth.count_question(request)
        question = Question(text=asked.question, task="deep" if asked.deep else "research")
        job = await jobs.submit(question, thread=asked.thread, idempotency_key=idempotency_key)
        if not wait:
            return job
        response.status_code = 200
        return await finished(jobs, job)

    @router.get("/{id}", responses=_problems(404))
    async def poll(job: Annotated[Job, Depends(find)]) -> Job:
        """The job's status, and its report once there is one."""
        return job

    @router.get("/{id}/events", response_class=EventSourceResponse, responses=_problems(404))
    async def stream(
        job: Annotated[Job, Depends(find)],
        last_event_id: Annotated[int, Header(description="Resume after this event.")] = 0,
    ) -> AsyncIterable[ServerSentEvent]:
        """Progress as server-sent events, from the job's start. The last one, `end`, holds the job."""
        number = 0
        async for event in jobs.events(job.id):
            number += 1
            if number > last_event_id:
                yield ServerSentEvent(id=str(number), event=event.kind, data=event)
        yield ServerSentEvent(event="end", data=await jobs.job(job.id) or job)

    any_file: dict[str, Any] = {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}

    @router.get("/{id}/files/{format}", response_class=Response, responses={200: any_file} | _problems(404))
    async def download(
        job: Annotated[Job, Depends(find)],
        format: Format,
        number: Annotated[int, Query(ge=1, description="Which table or chart.")] = 1,
    ) -> Response:
        """One of the job's `files`."""
        is_offered = any((each.format, each.number) == (format, number) for each in job.files)
        if is_offered and (made := await jobs.download(job.id, format, number)):
            return attachment(made)
        if job.report is None:
            raise HTTPException(404, f"This job has no report, and so no files: it is {job.status}.")
        raise HTTPException(404, "This report has no such file: the job's `files` lists those that it has.")

    @router.post("/{id}/stop", responses=_problems(404))
    async def stop(job: Annotated[Job, Depends(find)]) -> Job:
        """Stops the job, and gives it with what was found."""
        await jobs.stop(job.id)
        return await finished(jobs, job)

    return router
