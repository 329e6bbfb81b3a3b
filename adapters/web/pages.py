"""Renders the web page's templates, inside the navigation. It all works without scripts."""

import math
import secrets
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader

from adapters import progress
from adapters.web import answers
from adapters.web.auth import ApiAuth
from adapters.web.contract import PAGE_SIZE, Conversations
from adapters.web.forms import Posted
from agent.question import MAX_FILE_BYTES, MAX_FILES
from agent.report import report, wording

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
MAX_REASON_LENGTH = 1000


class Pages:
    def __init__(self, conversations: Conversations, auth: ApiAuth) -> None:
        self._conversations, self._auth = conversations, auth
        self._templates = templates()
        self._templates.globals["has_token"] = bool(auth.token)

    async def render(self, request: Request, template: str, status: int = 200, **values: Any) -> Response:
        admitted = await self._auth.admits(request)
        recent, _ = await self._conversations.listed() if admitted else ([], False)
        around = {"path": request.url.path, "admitted": admitted, "recent": recent}
        return self.fragment(template, status, **(around | values))

    def fragment(self, template: str, status: int = 200, **values: Any) -> Response:
        return HTMLResponse(self._templates.get_template(template).render(values), status, HEADERS)

    async def refusal(self, request: Request, status: int, reason: str) -> Response:
        heading = HTTPStatus(status).phrase.capitalize() if status != 422 else "That did not work"
        reason = "There is no page at this address." if reason == HTTPStatus.NOT_FOUND.phrase else reason
        return await self.render(request, "layout.html", status, heading=heading, error=reason)

    async def conversation(
        self, request: Request, thread: str, *, page: int = 1, status: int = 200, **values: Any
    ) -> Response:
        """One page of it above the question's form, or the form alone if there is no such thread."""
        form = {"key": secrets.token_hex(16), "posted": Posted(), "has_model": self._conversations.has_model}
        if not (job_ids := await self._conversations.job_ids(thread) if thread else []):
            return await self.render(request, "home.html", status, **(form | values))
        last_page = math.ceil(len(job_ids) / PAGE_SIZE)
        page = min(page, last_page)
        turns = await self._conversations.turns(job_ids[(page - 1) * PAGE_SIZE : page * PAGE_SIZE][::-1])
        shown = {"thread": thread, "turns": turns, "page": page, "has_older": page < last_page}
        return await self.render(request, "thread.html", status, **(form | shown | values))


def templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(answers=answers, layout=report, progress=progress, wording=wording)
    environment.globals["limits"] = {"files": MAX_FILES, "bytes": MAX_FILE_BYTES, "reason": MAX_REASON_LENGTH}
    return environment
