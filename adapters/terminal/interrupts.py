"""Ctrl-C as a request to stop and report, not as the end of the process."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager


@asynccontextmanager
async def on_interrupt(stop: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """The first Ctrl-C calls `stop`. A second does what it always does."""
    loop, pressed = asyncio.get_running_loop(), asyncio.Event()

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        loop.call_soon_threadsafe(pressed.set)

    async def stop_when_pressed() -> None:
        await pressed.wait()
        await stop()

    usual = signal.signal(signal.SIGINT, handle)
    waiting = asyncio.create_task(stop_when_pressed())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        waiting.cancel()
