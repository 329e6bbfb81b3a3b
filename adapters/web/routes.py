"""The web page. It is rendered here and works without scripts, which only make the trace live."""

from collections.abc import AsyncIterable
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Header, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent
from starlette.exceptions import HTTPException

from adapters.jobs import Busy, Job, Jobs, finished
from adapters.progress import Line, trace_line
from adapters.web.auth import COOKIE, ApiAuth
from adapters.web.pages import Pages
from agent.errors import InputError
from agent.question import Question

Text = Annotated[str, Form()]


class WebRoutes:
    def __init__(self, jobs: Jobs, auth: ApiAuth, pages: Pages) -> None:
        self._jobs, self._auth = jobs, auth
        self._pages = pages

        self.router = APIRouter(include_in_schema=False)
        admitted = [Depends(auth.admit)]
        self.router.get("/docs")(self._api_reference)
        self.router.post("/sign-in")(self._sign_in)
        self.router.get("/", dependencies=admitted)(self._home)
        self.router.post("/ask", dependencies=admitted)(self._ask)
        self.router.get("/threads/{thread}", dependencies=admitted)(self._thread)
        self.router.post("/threads/{thread}/forget", dependencies=admitted)(self._forget)
        self.router.post("/jobs/{job_id}/stop", dependencies=admitted)(self._stop)
        self.router.get("/jobs/{job_id}/trace", dependencies=admitted, response_class=EventSourceResponse)(
            self._live_trace
        )

    async def refusal(self, request: Request, error: HTTPException) -> Response:
        template = "sign_in.html" if error.status_code == 401 else "layout.html"
        return await self._pages.render(
            request, template, error.status_code, error=None if error.status_code == 401 else error.detail
        )

    async def _home(self, request: Request, q: str = "") -> Response:
        return await self._pages.render(
            request, "home.html", jobs=await self._jobs.history(matching=q), matching=q
        )

    async def _ask(
        self, request: Request, question: Text = "", thread: Text = "", deep: Annotated[bool, Form()] = False
    ) -> Response:
        try:
            self._auth.count_question(request)
            asked = Question(text=question.replace("\r\n", "\n"), task="deep" if deep else "research")
            job = await self._jobs.submit(asked, thread=thread or None)
        except (InputError, Busy, HTTPException) as error:
            reason = error.detail if isinstance(error, HTTPException) else str(error)
            status = 422 if isinstance(error, InputError) else 429
            turns = await self._turns(thread) if thread else []
            return await self._pages.render(
                request, "thread.html", status, thread=thread, turns=turns, error=reason, typed=question
            )
        return _back_to(job)

    async def _thread(self, request: Request, thread: str) -> Response:
        if not (turns := await self._turns(thread)):
            raise HTTPException(404, "There is no such conversation.")
        return await self._pages.render(request, "thread.html", thread=thread, turns=turns)

    async def _forget(self, thread: str) -> Response:
        await self._jobs.forget(thread)
        return RedirectResponse("/", 303)

    async def _stop(self, job_id: str) -> Response:
        if (job := await self._jobs.job(job_id)) is None:
            raise HTTPException(404, "There is no such question.")
        await self._jobs.stop(job.id)
        return _back_to(await finished(self._jobs, job))

    async def _live_trace(
        self, job_id: str, last_event_id: Annotated[int, Header()] = 0
    ) -> AsyncIterable[ServerSentEvent]:
        number = 0
        async for event in self._jobs.events(job_id):
            number += 1
            if number > last_event_id and (line := trace_line(event)):
                yield ServerSentEvent(id=str(number), data=line._asdict())
        yield ServerSentEvent(event="end", data={})

    async def _sign_in(self, request: Request, token: Text = "") -> Response:
        if not self._auth.is_token(request, token.strip()):
            return await self._pages.render(request, "sign_in.html", 401, error="That is not the token.")
        response = RedirectResponse("/", 303)
        response.set_cookie(COOKIE, self._auth.session, httponly=True, secure=request.url.scheme == "https")
        return response

    async def _api_reference(self, request: Request) -> Response:
        return await self._pages.render(request, "api.html", schema=request.app.openapi())

    async def _turns(self, thread: str) -> list[tuple[Job, list[Line]]]:
        jobs = reversed(await self._jobs.history(thread=thread, limit=200))
        return [(job, [] if job.status in ("queued", "running") else await self._trace(job)) for job in jobs]

    async def _trace(self, job: Job) -> list[Line]:
        return [line async for event in self._jobs.events(job.id) if (line := trace_line(event))]


def _back_to(job: Job) -> Response:
    return RedirectResponse(f"/threads/{quote(job.thread, safe='')}#job-{job.id}", 303)
