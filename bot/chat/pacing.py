"""One limiter for the edits of a workspace. The count is in the store, so that all workers share it."""

import asyncio
import math
import time

from adapters.chat import TryLater
from bot.jobs.node import Node
from storage import progress

MINUTE = 61.0  # the platform's clock starts when the edit arrives
# Passing states get only a part of the allowance, evenly spread, so that an ending seldom has to wait.
PASSING_SHARE = 0.55


class EditLimiter:
    def __init__(self, node: Node, workspace: str, edits_per_minute: int) -> None:
        self._node = node
        self._workspace = workspace
        passing = max(int(edits_per_minute * PASSING_SHARE), 1)
        self._allowances = {
            False: {MINUTE: passing, MINUTE / 6: math.ceil(passing / 6)},
            True: {MINUTE: edits_per_minute},
        }
        self._lines = {False: asyncio.Lock(), True: asyncio.Lock()}  # first come, first served
        self._paused_until = 0.0

    async def wait(self, *, final: bool) -> None:
        async with self._lines[final]:
            while True:
                await asyncio.sleep(self._paused_until - time.monotonic())
                wait = await self._node.persist(progress.take_edit, self._workspace, self._allowances[final])
                if not wait:
                    return
                await asyncio.sleep(wait)

    def heed(self, refusal: TryLater) -> None:
        """A rate limit is the workspace's, not the one message's."""
        self._paused_until = max(self._paused_until, time.monotonic() + (refusal.seconds or 0))
