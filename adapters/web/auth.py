"""Who may call the API and open the web page, and how much they may send."""

import hmac
import math
import re
import secrets
import time
from collections import deque
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adapters.jobs import Busy
from adapters.web.contract import Sessions

COOKIE = "footnote_session"
SESSION_SECONDS = 30 * 86400
MAX_BODY_BYTES = 64_000
GUESSES_PER_MINUTE = 20
_PROXY_HEADER = re.compile(r".*forwarded.*|.*-ip|via|cdn-loop|x-envoy-external-address")


class ApiAuth:
    def __init__(self, token: str | None, questions_per_minute: int, sessions: Sessions) -> None:
        self.token = token
        self._sessions = sessions
        self._questions_per_minute = questions_per_minute
        self._questions: deque[tuple[float, str]] = deque()
        self._guesses: deque[tuple[float, str, int]] = deque()

    async def admit(self, request: Request) -> None:
        """Raises 401, 403 or 429. It is async to stay off FastAPI's threads, where the counts would race."""
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_token(request, offered.strip()):
            return
        if self.token and not await self._is_signed_in(request):
            detail = "The token is missing or wrong: send `Authorization: Bearer` with FOOTNOTE_API_TOKEN."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if not self.token and is_proxied(request):
            raise HTTPException(
                403, "Nothing is served through a proxy without a token: set FOOTNOTE_API_TOKEN."
            )
        # A browser calls on behalf of any page that it shows, and a page can point its own name at loopback.
        if not self.token and not is_loopback(_host_name(request.headers.get("host", ""))):
            raise HTTPException(403, "Only localhost is served without a token: set FOOTNOTE_API_TOKEN.")
        check_origin(request)

    async def admits(self, request: Request) -> bool:
        try:
            await self.admit(request)
        except (HTTPException, Busy):
            return False
        return True

    def is_token(self, request: Request, offered: str) -> bool:
        """Raises 429. A wrong value counts once, so that a client with an old token locks nobody out."""
        if not (offered and self.token):
            return False
        now, client = time.monotonic(), _address(request)
        while self._guesses and self._guesses[0][0] < now - 60:
            self._guesses.popleft()
        own = {guess: at for at, guesser, guess in self._guesses if guesser == client}
        if len(own) >= GUESSES_PER_MINUTE:  # also for the right one, or the answer would tell them apart
            wait = math.ceil(min(own.values()) + 60 - now)
            detail = f"Too many wrong tokens came from this address: try again in {wait} s."
            raise HTTPException(429, detail, {"Retry-After": str(wait)})
        if _same(offered, self.token):
            return True
        if hash(offered) not in own:
            self._guesses.append((now, client, hash(offered)))
        return False

    async def begin_session(self, request: Request) -> None:
        """It admits the rest of this request already. `set_cookie` hands it to the browser."""
        await self._sessions.end(self._digest(request))
        request.state.session = secrets.token_urlsafe(32)
        await self._sessions.begin(self._digest(request), SESSION_SECONDS)

    def set_cookie(self, request: Request, response: Response) -> None:
        is_secure = request.url.scheme == "https"
        response.set_cookie(COOKIE, _session(request), SESSION_SECONDS, httponly=True, secure=is_secure)

    async def end_session(self, request: Request, response: Response) -> None:
        if await self._is_signed_in(request):
            await self._sessions.end(self._digest(request))
        response.delete_cookie(COOKIE)

    async def _is_signed_in(self, request: Request) -> bool:
        return bool(_session(request)) and await self._sessions.is_open(self._digest(request))

    def _digest(self, request: Request) -> str:
        """What the store holds, which signs nobody in."""
        key, session = (each.encode(errors="replace") for each in (self.token or "", _session(request)))
        return hmac.new(key, session, "sha256").hexdigest()

    def count_question(self, request: Request) -> None:
        """Raises 429."""
        now, client = time.monotonic(), _address(request)
        while self._questions and self._questions[0][0] < now - 60:
            self._questions.popleft()
        own = [asked for asked, asker in self._questions if asker == client]
        if len(own) >= self._questions_per_minute:
            wait = math.ceil(own[0] + 60 - now)
            detail = f"The limit is {self._questions_per_minute} questions a minute: try again in {wait} s."
            raise HTTPException(429, detail, {"Retry-After": str(wait)})
        self._questions.append((now, client))


class BodyLimit:
    """Counts a body as it arrives, since its declared length may be missing or false."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A Slack event carries a whole message with its blocks.
        usual = MAX_BODY_BYTES * (32 if scope.get("path", "").startswith("/slack/") else 1)
        state, received = scope.setdefault("state", {}), 0

        async def counting() -> Message:
            nonlocal received
            limit = state.get("body_limit", usual)
            if received > limit:
                raise HTTPException(413, f"The request is larger than {limit:,} bytes: send a shorter one.")
            message = await receive()
            room = limit - received
            received += len(message.get("body", b""))
            # What fits is passed on first, since a form's text may be in it.
            return (
                {**message, "body": message["body"][:room], "more_body": True}
                if received > limit
                else message
            )

        await self._app(scope, counting, send)


def allow_body(request: Request, size: int) -> None:
    """For a caller who has been admitted."""
    request.state.body_limit = size


def check_origin(request: Request) -> None:
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host", ""):
        raise HTTPException(403, "Requests from other sites' pages are refused.")


def is_proxied(request: Request) -> bool:
    """By its headers, since a proxy on this machine connects from loopback and may rewrite `Host`."""
    return any(map(_PROXY_HEADER.fullmatch, request.headers))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _session(request: Request) -> str:
    return getattr(request.state, "session", "") or request.cookies.get(COOKIE, "")


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def _host_name(header: str) -> str:
    try:
        return urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return ""


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode(errors="replace"))
