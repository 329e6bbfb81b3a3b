"""What every page shares: the templates, the headers, and the navigation around it."""

from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader

from adapters.jobs import Jobs
from adapters.web.auth import ApiAuth
from agent.report import report, wording

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Pages:
    def __init__(self, jobs: Jobs, auth: ApiAuth) -> None:
        self._jobs, self._auth = jobs, auth
        self._templates = templates()

    async def render(self, request: Request, template: str, status: int = 200, **values: Any) -> Response:
        admitted = await self._auth.admits(request)
        around = {"path": request.url.path, "admitted": admitted, "has_token": bool(self._auth.token)}
        return HTMLResponse(self._templates.get_template(template).render(around | values), status, HEADERS)


def templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(layout=report, wording=wording)
    return environment
