"""The web page's conversations, and what can be done with each answer."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from adapters.web.api import attachment
from adapters.web.auth import ApiAuth
from adapters.web.contract import PAGE_SIZE, Conversations, Rating, Turn
from adapters.web.pages import HEADERS, MAX_REASON_LENGTH, Pages
from agent.export.download import Format

GONE = "There is no such conversation. It may have been forgotten."
PageNumber = Annotated[int, Query(ge=1, le=10**6)]


def threads_router(conversations: Conversations, auth: ApiAuth, pages: Pages) -> APIRouter:
    router = APIRouter(include_in_schema=False, dependencies=[Depends(auth.admit)])

    async def find(job_id: str) -> Turn:
        if turns := await conversations.turns([job_id]):
            return turns[0]
        raise HTTPException(404, GONE)

    @router.get("/threads")
    async def browse(request: Request, q: str = "", page: PageNumber = 1) -> Response:
        listed, has_older = await conversations.listed(q, page)
        return await pages.render(
            request, "threads.html", listed=listed, matching=q.strip(), page=page, has_older=has_older
        )

    @router.get("/threads/{thread}")
    async def read(request: Request, thread: str, page: PageNumber = 1) -> Response:
        if not await conversations.job_ids(thread):
            raise HTTPException(404, GONE)
        return await pages.conversation(request, thread, page=page)

    @router.post("/threads/{thread}/forget")
    async def forget(thread: str) -> Response:
        await conversations.forget(thread)
        return RedirectResponse("/threads", 303)

    @router.get("/jobs/{job_id}")
    async def go_to(turn: Annotated[Turn, Depends(find)]) -> Response:
        """An answer's lasting address, since it moves to older pages as its conversation grows."""
        job_ids = await conversations.job_ids(turn.job.thread)
        page = job_ids.index(turn.job.id) // PAGE_SIZE + 1 if turn.job.id in job_ids else 1
        query = f"?page={page}" if page > 1 else ""
        return RedirectResponse(f"/threads/{quote(turn.job.thread, safe='')}{query}#job-{turn.job.id}", 303)

    @router.get("/jobs/{job_id}/turn")
    async def poll(turn: Annotated[Turn, Depends(find)]) -> Response:
        """Polled, since a browser has six connections to a host and a stream would hold one for each tab."""
        return pages.fragment("turn.html", turn=turn)

    @router.post("/jobs/{job_id}/stop")
    async def stop(turn: Annotated[Turn, Depends(find)]) -> Response:
        await conversations.stop(turn.job.id)
        return await go_to(turn)

    @router.post("/jobs/{job_id}/rating")
    async def rate(
        turn: Annotated[Turn, Depends(find)],
        good: Annotated[bool, Form()],
        reason: Annotated[str, Form(max_length=MAX_REASON_LENGTH)] = "",
    ) -> Response:
        if turn.job.report is None:
            raise HTTPException(409, "This question has no answer to rate.")
        await conversations.rate(turn.job.id, Rating(good, reason))
        return await go_to(turn)

    @router.get("/jobs/{job_id}/files/{format}")
    async def download(job_id: str, format: Format, number: int = 1) -> Response:
        if (made := await conversations.download(job_id, format, number)) is None:
            raise HTTPException(404, GONE)
        response = attachment(made)
        response.headers.update(HEADERS)
        return response

    return router
