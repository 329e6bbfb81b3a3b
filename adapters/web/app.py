"""The HTTP application."""

from collections.abc import Awaitable, Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.types import Scope

from adapters.jobs import Busy, Jobs
from adapters.overview import Overviews
from adapters.web.api import api_router
from adapters.web.asking import asking_router
from adapters.web.auth import ApiAuth, BodyLimit, is_loopback, is_proxied
from adapters.web.contract import Conversations
from adapters.web.operator import operator_router
from adapters.web.pages import Pages
from adapters.web.signing_in import ask_to_sign_in, sign_in_router
from adapters.web.sources import source_router
from adapters.web.threads import threads_router
from agent.errors import InputError


def create_app(
    *,
    jobs: Callable[[str], Jobs],
    conversations: Conversations,
    overviews: Overviews,
    auth: ApiAuth,
    problems: Callable[[], dict[str, str | None]],
    metrics: Callable[[], Awaitable[bytes]],
    routers: Sequence[APIRouter] = (),
) -> FastAPI:
    """`jobs` gives the jobs of a namespace. `routers` check their own callers."""
    app = FastAPI(title="Footnote", version=version("footnote-bot"), docs_url=None, redoc_url=None)
    pages = Pages(conversations, auth)

    @app.get("/healthz", responses={503: {"description": "Something does not work."}})
    async def health(request: Request) -> JSONResponse:
        """503 unless the store and every chat connection work. Needs no token."""
        found = problems()
        is_healthy = not any(found.values())
        # A reason can name a path or a database's host.
        is_local = request.client and is_loopback(request.client.host) and not is_proxied(request)
        if not (is_local or await auth.admits(request)):
            found = {part: problem and "failing" for part, problem in found.items()}
        checks = {part: problem or "ok" for part, problem in found.items()}
        return JSONResponse(
            {"status": "ok" if is_healthy else "failing", "checks": checks}, 200 if is_healthy else 503
        )

    @app.get("/metrics", dependencies=[Depends(auth.admit)], include_in_schema=False)
    async def prometheus_metrics() -> Response:
        return Response(await metrics(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/docs", include_in_schema=False)
    async def api_reference(request: Request) -> Response:
        return await pages.render(request, "api.html", schema=app.openapi())

    async def refuse(request: Request, error: Exception) -> Response:
        refusal = _as_refusal(error)
        if "text/html" in request.headers.get("accept", "") and not request.url.path.startswith("/api/"):
            if refusal.status_code == 401:
                return await ask_to_sign_in(request, pages)
            return await pages.refusal(request, refusal.status_code, refusal.detail)
        return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)

    for kind in (HTTPException, RequestValidationError, InputError, Busy):
        app.add_exception_handler(kind, refuse)
    for router in (
        api_router(jobs("api"), auth),
        sign_in_router(auth, pages),
        asking_router(conversations, auth, pages),
        threads_router(conversations, auth, pages),
    ):
        app.include_router(router)
    app.include_router(source_router(conversations, auth, pages))
    app.include_router(operator_router(overviews, auth, pages))
    for router in routers:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", _Static(directory=Path(__file__).with_name("static")))
    app.add_middleware(BodyLimit)
    return app


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """Left to itself, a browser may keep an earlier release's styles and scripts for weeks."""
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "max-age=300"
        return response


def _as_refusal(error: Exception) -> HTTPException:
    match error:
        case HTTPException(status_code=400):  # a body that is not even text
            return HTTPException(422, "The body cannot be read: send JSON in UTF-8.")
        case HTTPException():
            return error
        case Busy():
            return HTTPException(429, str(error), {"Retry-After": "30"})
        case RequestValidationError():
            fault = error.errors()[0]
            name = fault["loc"][-1] if isinstance(fault["loc"][-1], str) else "body"
            hint = " Send a JSON object, as application/json." if name == "body" else ""
            return HTTPException(422, f"{name!a} is not valid: {fault['msg']}.{hint}")
    return HTTPException(422, str(error))
