"""The Model Context Protocol: `research`, `verify`, `result` and `read` as tools for another agent."""

import asyncio
from itertools import count
from typing import Annotated, Any

from anyio import move_on_after
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceNotFoundError, ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from adapters import progress
from adapters.jobs import Busy, Job, Jobs
from agent.errors import InputError
from agent.events import Event
from agent.export.download import LABELS, MEDIA_TYPES, Format
from agent.fencing import fenced, neutralised
from agent.question import Question
from agent.report.markdown import escape
from agent.report.wording import quote_text
from agent.sources import Sources

_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=True)
WAIT_SECONDS = 45  # many clients give up after 60, whatever progress they hear of
HEARTBEAT_SECONDS = 10
FILE = "footnote://reports/{job_id}/{number}.{format}"
_RENDERED = {"body", "phrases", "datasets", "charts"}  # `markdown` and the files hold these
# Keys whose values no page can word: those of a fixed set, dates, addresses, and the caller's own question.
_UNFENCED = {
    *("mode", "ending", "check", "verdict", "level", "kind", "status", "audience", "model"),
    *("published", "read_at", "url", "link", "question", "uri", "format"),
}

Wait = Annotated[
    float,
    Field(
        ge=0, le=3600, description="After this long it gives a `job_id` for `result`, and the run goes on."
    ),
]


class _Tools:
    def __init__(self, jobs: Jobs, sources: Sources) -> None:
        self._jobs, self._sources = jobs, sources

    async def research(
        self,
        question: str,
        context: Context,
        thread: Annotated[str, Field(description="Any name. The same one again makes it a follow-up.")] = "",
        deep: Annotated[bool, Field(description="Research sub-questions in parallel. Slower.")] = False,
        wait_seconds: Wait = WAIT_SECONDS,
    ) -> CallToolResult:
        """Research a question. Gives a short report in which each statement has been checked against a
        verbatim passage, and a Coverage note if the sources are thin."""
        asked = Question(text=question, task="deep" if deep else "research")
        return await self._outcome(await self._submit(asked, thread), context, wait_seconds)

    async def verify(self, text: str, context: Context, wait_seconds: Wait = WAIT_SECONDS) -> CallToolResult:
        """Fact-check a text. Each claim comes back supported, contradicted or not found, with its quote."""
        job = await self._submit(Question(text=text, task="verify"))
        return await self._outcome(job, context, wait_seconds)

    async def result(
        self, job_id: str, context: Context, wait_seconds: Wait = WAIT_SECONDS
    ) -> CallToolResult:
        """Get the report of a `research` or `verify` call that was still running. Waits for it."""
        if not (job := await self._jobs.job(job_id)):
            raise ToolError("There is no such job: give the `job_id` that `research` or `verify` returned.")
        return await self._outcome(job, context, wait_seconds)

    async def read(
        self,
        url: str,
        focus: Annotated[str, Field(description="What to look for. Without it, the opening passages.")] = "",
        pages: Annotated[str, Field(description='For a PDF, only these pages, such as "12-18".')] = "",
    ) -> CallToolResult:
        """Get the passages of a web page, PDF or corpus document that best fit a focus."""
        document = await self._sources.open(url)
        if document.status != "read":
            reason = _fenced_texts(document.reason or "")  # it may quote the site
            raise ToolError(f"{url} could not be read ({document.status}): {reason}")
        try:
            passages = await self._sources.reader.excerpt(document, focus, pages)
        except InputError as error:
            raise ToolError(str(error)) from None
        lines = [
            f"{f'(page {passage.page}) ' if passage.page else ''}{passage.context}\n{passage.text}\n"
            for passage in passages
        ]
        described = document.model_dump(mode="json", include={"url", "title", "published", "page_count"})
        described["passages"] = [
            passage.model_dump(include={"text", "context", "page"}) for passage in passages
        ]
        return _result(fenced(map(neutralised, [document.title, *lines])), _fenced_texts(described))

    async def _submit(self, question: Question, thread: str = "") -> Job:
        try:
            return await self._jobs.submit(question, thread=thread or None)
        except (InputError, Busy) as error:
            raise ToolError(str(error)) from None

    async def _outcome(self, job: Job, context: Context, seconds: float) -> CallToolResult:
        try:
            await self._follow(job, context, seconds)
        except asyncio.CancelledError:
            await asyncio.shield(self._jobs.stop(job.id))
            raise
        job = await self._jobs.job(job.id) or job
        if job.report is None and job.status in ("queued", "running"):
            later = f'It is still running. Call `result` with job_id "{job.id}" to get the report.'
            return _result(later, {"status": job.status, "job_id": job.id})
        if job.report is None:
            raise ToolError(job.error or "It was stopped.")
        quotes = [f"[{n}] {escape(quote_text(cited))}" for n, cited in enumerate(job.report.citations, 1)]
        data = job.report.model_dump(mode="json", exclude=_RENDERED)
        data["files"] = [
            each.model_dump() | {"uri": FILE.format(job_id=job.id, **each.model_dump())} for each in job.files
        ]
        listed = f"As files, in these resources: {', '.join(each['uri'] for each in data['files'])}"
        text = "\n\n".join([job.report.markdown, *quotes, listed])
        return _result(_fenced_texts(text), _fenced_texts(data) | {"status": job.status, "job_id": job.id})

    async def _follow(self, job: Job, context: Context, seconds: float) -> None:
        """Reports each event, and a silence too, since some clients wait while they hear progress."""
        events: list[Event] = []
        numbers = count(1)

        async def report() -> None:
            await context.report_progress(next(numbers), message=neutralised(progress.phrase(events)))

        async def beat() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await report()

        beating = asyncio.create_task(beat())
        try:
            with move_on_after(seconds):
                async for event in self._jobs.events(job.id):
                    events.append(event)
                    await report()
        finally:
            beating.cancel()


def build_server(jobs: Jobs, sources: Sources) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("footnote", log_level="WARNING")
    tools = _Tools(jobs, sources)
    for tool in (tools.research, tools.read, tools.verify, tools.result):
        server.add_tool(tool, description=" ".join((tool.__doc__ or "").split()), annotations=_READ_ONLY)
    for format in LABELS:
        _add_files(server, jobs, format)
    return server


def _add_files(server: MCPServer[Any], jobs: Jobs, format: Format) -> None:
    uri = FILE.replace("{format}", format)

    @server.resource(uri, name=f"report-{format}", title=LABELS[format], mime_type=MEDIA_TYPES[format])
    async def file(job_id: str, number: int) -> bytes:
        """A report as a file to save. The `files` of a result list those that it has."""
        try:
            made = await jobs.download(job_id, format, number)
        except InputError as error:
            raise ResourceNotFoundError(str(error)) from None
        if made is None:
            raise ResourceNotFoundError("There is no such report: take a `uri` from the `files` of a result.")
        return made.content


def _fenced_texts(value: Any) -> Any:
    """A client may show its model the structured content in place of the text."""
    if isinstance(value, dict):
        return {
            key: neutralised(each) if key in _UNFENCED and isinstance(each, str) else _fenced_texts(each)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return list(map(_fenced_texts, value))
    return fenced([neutralised(value)]) if value and isinstance(value, str) else value


def _result(text: str, structured: dict[str, Any]) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=structured)
