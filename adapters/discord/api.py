"""Calls to Discord: downloads, rate limits, and every failure as a `ChatError` that a person can read."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import discord
from discord.http import HTTPClient, Ratelimit

from adapters.chat import Attachment, ChatError, Gone, TryLater
from adapters.proxy import Connector
from adapters.responses import check_size, read_at_most
from agent.retries import retry_after

TOO_LARGE = 40005
ALREADY_ACKNOWLEDGED = 40060
MISSING_PERMISSIONS = 50013
INVALID_BODY = 50035
THREAD_ARCHIVED = 50083
REPLY_NEEDS_HISTORY = 160002
THREAD_EXISTS = 160004
BLOCKED_BY_AUTOMOD = 200000
BLOCKED_LINK = 240000
UPLOADS_LIMITED = 400001

CALL_SECONDS = 60
MAY_NOT_WRITE = (
    "I lack a permission there: ask an admin to give me Send Messages and Send Messages in Threads."
)

_GONE = {
    10003: "The channel or thread no longer exists.",
    10008: "The message no longer exists.",
    30046: "The message is too old to be edited again.",
    THREAD_ARCHIVED: "The thread is archived.",
    160005: "The thread is locked.",
}
_CLOSED_DMS = "I cannot send you a direct message: allow direct messages in this server's privacy settings."
_REFUSED = {
    50001: "I cannot see that channel: ask an admin to give me the View Channel permission there.",
    50007: _CLOSED_DMS,
    50278: _CLOSED_DMS,
    MISSING_PERMISSIONS: MAY_NOT_WRITE,
    BLOCKED_BY_AUTOMOD: "This server's AutoMod blocked my message: ask an admin to exempt my role.",
    BLOCKED_LINK: "Discord blocked my message for a link in it.",
}

MAX_WAIT_SECONDS = 5.0


@asynccontextmanager
async def chat_errors() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(CALL_SECONDS):
            yield
    except discord.RateLimited as error:
        raise TryLater("Discord is limiting my rate.", error.retry_after) from error
    except discord.HTTPException as error:
        raise _translated(error) from error
    except (aiohttp.ClientError, OSError) as error:
        raise TryLater("Discord could not be reached.") from error


def _translated(error: discord.HTTPException) -> ChatError:
    if error.code in _GONE:
        return Gone(_GONE[error.code])
    if error.status == 429:
        return TryLater(
            "Discord is limiting my rate.", retry_after(error.response.headers.get("Retry-After"))
        )
    if error.status >= 500:
        return TryLater(f"Discord is having trouble (HTTP {error.status}).")
    if error.status == 401:
        return ChatError("Discord no longer accepts DISCORD_BOT_TOKEN: set the new token and restart me.")
    reason = _REFUSED.get(error.code, f"Discord refused it: {' '.join(error.text.split())}")
    return Gone(reason) if error.status == 404 else ChatError(reason)


async def download_file(attachment: Attachment, max_bytes: int) -> bytes:
    check_size(attachment.size, max_bytes)
    # The address is signed, so it needs no token. discord.py's own download has no cap.
    async with (
        chat_errors(),
        aiohttp.ClientSession(connector=Connector()) as session,
        session.get(attachment.reference) as reply,
    ):
        if reply.status == 429 or reply.status >= 500:
            raise TryLater(f"Discord is having trouble (HTTP {reply.status}).")
        if reply.status != 200:
            raise ChatError("Discord no longer has it, so attach it again")
        return await read_at_most(reply.content.iter_any(), max_bytes)


class _Bucket(Ratelimit):
    """discord.py waits out the short rate limits, and a long one is raised only when it is used up.

    Given a longest wait, discord.py refuses every request in a bucket whose window ends later than that,
    however many it has left. Given none, it sleeps for minutes. Thread creation has such a window.
    """

    _empty_until = 0.0

    def update(self, response: aiohttp.ClientResponse, *, use_clock: bool = False) -> None:
        super().update(response, use_clock=use_clock)
        if self.expires and self.reset_after > MAX_WAIT_SECONDS:
            if response.headers["X-RateLimit-Remaining"] == "0":
                self._empty_until = self.expires
            self.reset_after, self.expires = 0.0, None

    async def acquire(self) -> None:
        if (wait := self._empty_until - self._loop.time()) > 0:
            raise discord.RateLimited(wait)
        await super().acquire()


def raise_long_waits(http: HTTPClient) -> None:
    def bucket(key: str) -> Ratelimit:
        if key not in http._buckets:
            http._buckets[key] = _Bucket(MAX_WAIT_SECONDS)
            http._try_clear_expired_ratelimits()
        return http._buckets[key]

    http.max_ratelimit_timeout = MAX_WAIT_SECONDS  # its constructor takes no less than 30
    http.get_ratelimit = bucket  # type: ignore[method-assign]
