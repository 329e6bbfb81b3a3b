"""The source viewer. It serves only what a report cites, from the store, and always as text or a picture."""

import asyncio
import base64
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from adapters.jobs import Job
from adapters.web.auth import ApiAuth
from adapters.web.contract import Conversations
from adapters.web.pages import HEADERS, Pages
from adapters.web.source_text import SourceText, stored_passage
from agent.reading.document import Document
from agent.reading.limits import NotRead
from agent.reading.parser import Parser
from agent.report.cited import PASSAGE_ONLY, is_erased
from agent.report.report import Report
from agent.report.types import Citation
from agent.report.wording import is_web_link

NOT_KEPT = "This source is no longer kept. Here is the passage that was stored with the report."


class _Found(NamedTuple):
    job: Job
    report: Report
    cited: Citation
    document: Document
    text: SourceText


def source_router(jobs: Conversations, auth: ApiAuth, pages: Pages) -> APIRouter:
    parser = Parser()  # starts no process until a PDF is opened

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        async with aclosing(parser):
            yield

    router = APIRouter(
        prefix="/jobs/{job_id}/sources/{number:int}",
        dependencies=[Depends(auth.admit)],
        include_in_schema=False,
        lifespan=lifespan,
    )

    async def find(job_id: str, number: int) -> _Found:
        job = await jobs.job(job_id)
        if not (job and (report := job.report) and 1 <= number <= len(report.citations)):
            raise HTTPException(404, "There is no such citation. Its conversation may have been forgotten.")
        cited = report.citations[number - 1]
        document = await jobs.source(job_id, number)
        if document is None or document.reason == PASSAGE_ONLY:
            document = stored_passage(cited)
            document.reason = None if is_erased(cited) else NOT_KEPT
        return _Found(job, report, cited, document, await asyncio.to_thread(SourceText, document, cited))

    @router.get("")
    async def source(request: Request, job_id: str, number: int, part: int | None = None) -> Response:
        job, report, cited, document, text = await find(job_id, number)
        part = text.cited_part if part is None else part
        if not 1 <= part <= text.parts:
            unit = "page" if text.is_pdf else "part"
            raise HTTPException(404, f"This source has no {unit} {part}: the last is {text.parts}.")
        is_cited = part == text.cited_part
        shape, boxes = None, list[tuple[float, ...]]()
        if text.is_pdf:
            before, quote, after = text.quote_in_context if is_cited and cited.verbatim else ("", "", "")
            with suppress(NotRead):  # its text is still there
                shape, found = await parser.locate(document.original, part, before, quote, after)
                boxes += found
        stands_apart = is_cited and not text.has_quote  # as a figure's description does
        return await pages.render(
            request,
            "source.html",
            job=job,
            thread=job.thread,
            number=number,
            cited=cited,
            site=is_web_link(cited.url) and urlsplit(cited.url).hostname,
            claims=_claims(report, number),
            limit=document.reason,
            text=text,
            part=part,
            apart=text.cited_blocks() if stands_apart else [],
            blocks=await asyncio.to_thread(text.blocks, part),
            shape=shape,
            boxes=boxes,
        )

    @router.get("/passage")
    async def passage(job_id: str, number: int) -> Response:
        """For the citation's panel. Only the stored document knows a table's columns."""
        blocks = (await find(job_id, number)).text.cited_blocks()
        # The panel names the headings already.
        shown = [each for each in blocks if each.kind != "heading" or each.words.marked]
        return pages.fragment("blocks.html", blocks=shown)

    @router.get("/pages/{page:int}")
    async def picture(job_id: str, number: int, page: int) -> Response:
        document = await jobs.cited_document(job_id, number)
        if not (document and document.original and 1 <= page <= (document.page_count or 0)):
            raise HTTPException(404, "There is no such page.")
        try:
            (address,) = await parser.pictures(document.original, [page])
        except NotRead as error:
            raise HTTPException(422, f"The page cannot be drawn. {error.reason}") from None
        return Response(base64.b64decode(address.partition(",")[2]), headers=HEADERS, media_type="image/jpeg")

    return router


def _claims(report: Report, number: int) -> list[str]:
    """What the report says on the strength of that citation, in words other than the quote's."""
    said = [each.text for each in report.statements if number in each.citations and not each.quoted]
    return list(dict.fromkeys(said + [each.claim for each in report.claims if each.citation == number]))
