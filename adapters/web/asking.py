"""Takes a question from the web page's form."""

import hashlib
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from adapters.jobs import Busy, Job
from adapters.web.auth import ApiAuth, allow_body
from adapters.web.contract import Conversations
from adapters.web.forms import MAX_UPLOAD_BYTES, Posted, read_form
from adapters.web.pages import Pages
from agent.errors import InputError
from agent.question import Question

FORGOTTEN = "That conversation has been forgotten, so nothing was asked. Ask again to begin a new one."
NEEDS_A_MODEL = (
    "Deep research needs a model, and this server has none: ask without it, or set FOOTNOTE_MODELS."
)


def asking_router(conversations: Conversations, auth: ApiAuth, pages: Pages) -> APIRouter:
    router = APIRouter(include_in_schema=False, dependencies=[Depends(auth.admit)])

    @router.get("/")
    @router.get("/ask")
    async def form(request: Request) -> Response:
        return await pages.conversation(request, "")

    @router.post("/ask")
    async def ask(request: Request) -> Response:
        allow_body(request, MAX_UPLOAD_BYTES)
        posted = await read_form(request)
        try:
            job = await submit(request, posted)
        except HTTPException as error:
            status, reason = error.status_code, error.detail
        except (InputError, Busy) as error:
            status, reason = 429 if isinstance(error, Busy) else 422, str(error)
        else:
            return RedirectResponse(f"/threads/{quote(job.thread, safe='')}#job-{job.id}", 303)
        reason += " Attach the files again." if posted.files else ""
        return await pages.conversation(request, posted["thread"], status=status, posted=posted, error=reason)

    async def submit(request: Request, posted: Posted) -> Job:
        if posted.problem:
            raise HTTPException(413, posted.problem)
        if posted["thread"] and not await conversations.job_ids(posted["thread"]):
            raise HTTPException(410, FORGOTTEN)
        if posted["deep"] and not conversations.has_model:
            raise InputError(NEEDS_A_MODEL)
        auth.count_question(request)
        question = Question(text=posted["question"], task="deep" if posted["deep"] else "research")
        return await conversations.submit(
            question, thread=posted["thread"] or None, files=posted.files, idempotency_key=_key(posted)
        )

    return router


def _key(posted: Posted) -> str | None:
    """Each form that is shown has a key of its own, so only the same form, sent unchanged, counts once."""
    sent = (posted.fields, [(file.name, len(file.content)) for file in posted.files])
    return hashlib.sha256(ascii(sent).encode()).hexdigest() if posted["key"] else None
