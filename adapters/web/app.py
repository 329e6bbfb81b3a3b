"""The HTTP application."""

from collections.abc import Awaitable, Callable, Sequence

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST


def create_app(
    *,
    problems: Callable[[], dict[str, str | None]],
    metrics: Callable[[], Awaitable[bytes]],
    routers: Sequence[APIRouter] = (),
) -> FastAPI:
    app = FastAPI(title="Footnote", docs_url=None, redoc_url=None)

    @app.get("/healthz")
    async def health() -> JSONResponse:
        """503 unless the store and every chat connection work."""
        found = problems()
        is_healthy = not any(found.values())
        checks = {part: problem or "ok" for part, problem in found.items()}
        return JSONResponse(
            {"status": "ok" if is_healthy else "failing", "checks": checks}, 200 if is_healthy else 503
        )

    @app.get("/metrics")
    async def prometheus_metrics() -> Response:
        return Response(await metrics(), media_type=CONTENT_TYPE_LATEST)

    for router in routers:
        app.include_router(router)
    return app
