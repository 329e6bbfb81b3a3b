"""Signing in and out of the web page."""

import re
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from adapters.web.auth import ApiAuth, check_origin
from adapters.web.forms import Posted, read_form
from adapters.web.pages import Pages

# Browsers take "//host" and "/\host" for another site, and drop tabs and line breaks before they look.
_LOCAL_ADDRESS = re.compile(r"/(?!/)[^\\\s\x00-\x1f]*")


def sign_in_router(auth: ApiAuth, pages: Pages) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/sign-in")
    async def form(request: Request, next: str = "/") -> Response:
        if not auth.token or await auth.admits(request):
            return RedirectResponse(_local(next), 303)
        return await pages.render(request, "sign_in.html", next=_local(next), posted=Posted())

    @router.post("/sign-in")
    async def sign_in(request: Request) -> Response:
        posted = await read_form(request)
        back = _local(posted["next"])
        try:
            if not auth.is_token(request, posted["token"].strip()):
                raise HTTPException(401, "That is not the token.")
        except HTTPException as error:
            refusal = await pages.render(
                request, "sign_in.html", error.status_code, next=back, posted=posted, error=error.detail
            )
            refusal.headers.update(error.headers or {})
            return refusal
        await auth.begin_session(request)
        if posted["question"]:
            said = "You are signed in, and your question is ready to send. Attach any files again."
            response = await pages.conversation(request, posted["thread"], posted=posted, notice=said)
        else:
            response = RedirectResponse(back, 303)
        auth.set_cookie(request, response)
        return response

    @router.post("/sign-out")
    async def sign_out(request: Request) -> Response:
        check_origin(request)
        response = RedirectResponse("/sign-in", 303)
        await auth.end_session(request, response)
        return response

    return router


async def ask_to_sign_in(request: Request, pages: Pages) -> Response:
    """In place of what was asked for. Of a stranger's form, only what the small body limit allows is read."""
    wanted = urlsplit(str(request.url) if request.method == "GET" else request.headers.get("referer", "/"))
    posted = await read_form(request) if request.url.path == "/ask" else Posted()
    back = _local(f"{wanted.path}?{wanted.query}".removesuffix("?"))
    return await pages.render(request, "sign_in.html", 401, next=back, posted=posted)


def _local(address: str) -> str:
    return address if _LOCAL_ADDRESS.fullmatch(address) else "/"
