"""Runs the jobs of a terminal or an MCP server in its own process, with no job engine to wait for."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from bot.jobs.node import Node
from bot.jobs.run import Lost, Run
from bot.jobs.signals import POLL_SECONDS, WORK
from storage import jobs, queue
from storage.sql import StoreError

if TYPE_CHECKING:
    from agent.loop import Loop


class Foreground:
    def __init__(self, node: Node, open_loop: Callable[[], Awaitable["Loop"]]) -> None:
        self.unrecorded: dict[str, str] = {}  # jobs whose failure the store could not take, and why
        self._node = node
        self._open_loop = open_loop
        self._loop: Loop | None = None
        self._opening = asyncio.Lock()

    async def start(self) -> "Loop":
        """Not before the first question, since looking at the history needs no model and no corpus."""
        async with self._opening:
            if self._loop is None:
                self._loop = await self._open_loop()
                self._node.repeat(self._dispatch, POLL_SECONDS, on=WORK)
            return self._loop

    async def _dispatch(self) -> None:
        node = self._node
        if await node.store.read(queue.has_waiting, node.id):
            for job_id in await node.store.write(
                queue.claim, node.id, node.settings.max_running_jobs, foreground=True
            ):
                node.spawn(job_id, partial(self._run, job_id))

    async def _run(self, job_id: str) -> None:
        try:
            with suppress(Lost):
                if self._loop and (job := await self._node.store.read(jobs.get, job_id)):
                    run = Run(self._node, self._loop, job)
                    while not run.over:
                        await run.advance()
                    await run.end()
        except StoreError as error:
            self.unrecorded[job_id] = str(error)
            self._node.signals.ring(job_id)
