"""One MCP server, whose connection all runs share and which is opened again when it is lost."""

import asyncio
import importlib
import logging
import math
import time
from contextlib import suppress
from contextvars import Context
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import anyio

from agent.search.servers.config import ServerConfig
from agent.search.servers.messages import Disconnected, Result, ServerFault, ServerTool

if TYPE_CHECKING:
    from agent.search.servers.protocol import Session

logger = logging.getLogger(__name__)

RESULTS = "tool:mcp/"  # opens the address of every server's results
WAIT_SECONDS = 10  # of a start, that questions wait for
START_SECONDS = 120  # since `npx` and `uvx` may download the server first
RETRY_SECONDS = 15
NOT_STARTED = "did not start in time"


class _Connection:
    """Lives in a task of its own, since the SDK must be left in the task that entered it."""

    def __init__(self, config: ServerConfig, wait_seconds: float) -> None:
        self.session: Session | None = None
        self.tools: list[ServerTool] = []
        self.fault = NOT_STARTED  # while there is no session
        self.retry_at = math.inf
        self._wait_until = time.monotonic() + wait_seconds
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + START_SECONDS)
        self.task = asyncio.create_task(self._hold(config), context=Context())

    async def wait(self, seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds or self._wait_until - time.monotonic()):
                await self._settled.wait()

    def close(self) -> None:
        """Cancelling the task instead would keep the SDK from ending the process."""
        self._scope.cancel()
        self.retry_at = 0

    async def _hold(self, config: ServerConfig) -> None:
        try:
            with self._scope:
                protocol = await asyncio.to_thread(importlib.import_module, f"{__package__}.protocol")
                async with protocol.open_session(config) as session:
                    self.tools = await session.tools()
                    self.session, self._scope.deadline = session, math.inf
                    self._settled.set()
                    await anyio.sleep_forever()
        except ServerFault as fault:
            self.fault = str(fault)
        finally:
            self.retry_at = 0 if self.session else time.monotonic() + RETRY_SECONDS
            self._settled.set()


class Server:
    def __init__(self, name: str, config: ServerConfig, *, offline: bool = False) -> None:
        self.name, self.config = name, config
        self.address = f"{RESULTS}{quote(name, safe='')}:"  # opens those of its results
        self.tools: list[ServerTool] = []  # that may be called, as it last described them
        self.is_off = offline and config.url is not None
        self._connection: _Connection | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self) -> None:
        """Does not wait."""
        if not self.is_off:
            self._current()

    async def ready(self, seconds: float | None = None) -> str | None:
        """What is wrong with it, if anything. All questions together wait only briefly for one start."""
        try:
            connection = await self._connected(seconds)
        except ServerFault as fault:
            self.tools = []
            return str(fault)
        offered = {tool.name: tool for tool in connection.tools}
        listed = dict.fromkeys(self.config.tools)
        found = [offered[name] for name in listed if name in offered]
        self.tools = [tool for tool in found if not tool.is_destructive]
        faults = [f"has no tool {name}" for name in listed if name not in offered]
        faults += [
            f"marks {tool.name} as destructive, so that is never called"
            for tool in found
            if tool.is_destructive
        ]
        return ", and ".join(faults) or None

    async def call(self, tool: str, arguments: dict[str, Any], seconds: float) -> Result:
        """Raises `ServerFault`."""
        with suppress(Disconnected):  # only a call shows that it has died since the last one
            return await self._call(tool, arguments, seconds)
        return await self._call(tool, arguments, seconds)

    async def aclose(self) -> None:
        if self._connection:
            self._connection.close()
        if tasks := set(self._tasks):
            try:
                await asyncio.wait(tasks)
            finally:  # a second Ctrl-C must not leave a stuck process behind
                await asyncio.wait(tasks)

    async def _call(self, tool: str, arguments: dict[str, Any], seconds: float) -> Result:
        connection = await self._connected()
        is_harmless = any(each.name == tool and not each.is_destructive for each in connection.tools)
        if not (connection.session and is_harmless and tool in self.config.tools):
            raise ServerFault(f"has no tool {tool}")
        try:
            async with asyncio.timeout(seconds):
                return await connection.session.call(tool, arguments)
        except TimeoutError:
            connection.close()  # it may be stuck for good
            raise ServerFault("did not answer in time") from None
        except Disconnected:
            logger.info("The connection to the MCP server %s was lost.", self.name)
            connection.close()
            raise

    async def _connected(self, seconds: float | None = None) -> _Connection:
        if self.is_off:
            raise ServerFault("is not asked while FOOTNOTE_OFFLINE is set")
        connection = self._current()
        await connection.wait(seconds)
        if not connection.session:
            raise ServerFault(connection.fault)
        return connection

    def _current(self) -> _Connection:
        last = self._connection
        if last and time.monotonic() < last.retry_at:
            return last
        has_hung = last and not last.session and last.fault == NOT_STARTED
        self._connection = connection = _Connection(self.config, 0 if has_hung else WAIT_SECONDS)
        self._tasks.add(connection.task)
        connection.task.add_done_callback(self._tasks.discard)
        return connection
