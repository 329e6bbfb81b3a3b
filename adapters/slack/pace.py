"""Keeps calls that are made over and over within Slack's rate limits."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from adapters.chat import ChatError, TryLater

T = TypeVar("T")

_TIMEOUT_SECONDS = 10


class Pace:
    """Lets a burst of calls through at once, and later ones at intervals."""

    def __init__(self, burst: int = 1) -> None:
        self._burst = burst
        self._due = 0.0
        self._turn = asyncio.Lock()

    async def wait(self, seconds_apart: float) -> None:
        async with self._turn:
            await asyncio.sleep(self._due - (self._burst - 1) * seconds_apart - time.monotonic())
            self._due = max(self._due, time.monotonic()) + seconds_apart

    def hold(self, seconds: float) -> None:
        self._due = max(self._due, time.monotonic() + seconds)


class SharedLookUp(Generic[T]):
    """Each caller gets an answer that Slack gave after they asked. Those who wait together share a call."""

    def __init__(self, fetch: Callable[[str], Awaitable[T]], calls_per_minute: int) -> None:
        self._fetch = fetch
        self._pace = Pace(burst=calls_per_minute // 2)
        self._seconds_apart = 120 / calls_per_minute  # the other half
        self._calls: dict[str, asyncio.Event] = {}  # in flight
        self._outcomes: dict[str, tuple[float, T | ChatError]] = {}  # each for those who asked by that time

    async def __call__(self, key: str) -> T:
        asked_at = time.monotonic()
        while key not in self._outcomes or self._outcomes[key][0] < asked_at:
            if key in self._calls:
                await self._calls[key].wait()
                continue
            self._calls[key] = asyncio.Event()
            try:
                self._outcomes[key] = await self._ask(key)
            finally:
                self._calls.pop(key).set()
        _, outcome = self._outcomes[key]
        if isinstance(outcome, ChatError):
            raise outcome
        return outcome

    async def _ask(self, key: str) -> tuple[float, T | ChatError]:
        await self._pace.wait(self._seconds_apart)
        began = time.monotonic()
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return began, await self._fetch(key)
        except TimeoutError:
            return time.monotonic(), TryLater("Slack did not answer in time.")
        except TryLater as error:
            return time.monotonic() + (error.seconds or 0), error
        except ChatError as error:
            return began, error
