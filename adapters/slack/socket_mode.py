"""The Socket Mode connection, and a watch on whether it still hears anything."""

import asyncio
import logging
import time
from contextlib import suppress

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from adapters.chat import TryLater
from adapters.slack.credentials import socket_address
from agent.errors import InputError

_MISSED_PINGS = 3
_LONGEST_PAUSE_SECONDS = 60
_CONNECT_SECONDS = 15

log = logging.getLogger(__name__)


class SocketMode:
    """The SDK reconnects when Slack asks it to. When that fails, it tries one expired address for ever,
    so a connection that stays deaf is replaced whole."""

    def __init__(self, app_token: str, api_url: str, ping_seconds: float) -> None:
        self._app_token = app_token.strip()
        self._api_url = api_url
        self._ping_seconds = ping_seconds
        self._handler: AsyncSocketModeHandler | None = None
        self._watch: asyncio.Task[None] | None = None
        self._failure = "Slack is not connected."

    async def open(self, app: AsyncApp) -> None:
        await self._connect(app)
        self._watch = asyncio.create_task(self._keep_alive(app))

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            await asyncio.wait([self._watch])
        await self._disconnect()

    def problem(self) -> str | None:
        if not self._handler:
            return self._failure
        client = self._handler.client
        if client.stale or not client.current_session or client.current_session.closed:
            return "The connection to Slack is down, and is being opened again."
        silence = time.time() - (client.last_ping_pong_time or time.time())
        if silence > _MISSED_PINGS * self._ping_seconds:
            return f"Slack has not answered a ping for {silence:.0f} s."
        return None

    async def _keep_alive(self, app: AsyncApp) -> None:
        pause, was_deaf = self._ping_seconds, False
        while True:
            await asyncio.sleep(pause)
            problem = self.problem()
            if problem and was_deaf:
                log.warning("%s", problem)
                pause = await self._reconnect(app, pause)
            was_deaf = self.problem() is not None

    async def _reconnect(self, app: AsyncApp, last_pause: float) -> float:
        """Gives the time until the next look."""
        await self._disconnect()
        try:
            await self._connect(app)
        except (InputError, TryLater) as error:
            self._failure = str(error)
            asked = error.seconds if isinstance(error, TryLater) else None
            return asked or min(2 * last_pause, _LONGEST_PAUSE_SECONDS)
        return self._ping_seconds

    async def _connect(self, app: AsyncApp) -> None:
        address = await socket_address(self._app_token, self._api_url)
        self._handler = AsyncSocketModeHandler(app, self._app_token, ping_interval=self._ping_seconds)
        self._handler.client.wss_uri = address
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self._handler.connect_async()
        except TimeoutError:
            await self._disconnect()
            raise TryLater("Slack's socket could not be opened: let WebSockets through.") from None

    async def _disconnect(self) -> None:
        if handler := self._handler:
            self._handler = None
            # A dead peer never answers the goodbye. The first try drops the socket, the second tidies up.
            with suppress(TimeoutError):
                await asyncio.wait_for(handler.client.disconnect(), 1)
            await handler.close_async()
