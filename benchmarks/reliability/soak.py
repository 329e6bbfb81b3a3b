"""One process answers question after question. Does it grow?"""

import asyncio
from collections.abc import AsyncIterator

from benchmarks.reliability.askers import Askers
from benchmarks.reliability.gauges import megabytes, metric
from benchmarks.reliability.world import open_world

SPEED = 100  # at Slack's own rate of edits, 2,000 jobs would take 45 minutes
READINGS = 10


async def run(*, jobs: int, at_once: int) -> AsyncIterator[str]:
    with open_world(speed=SPEED) as world, world.serve() as server:
        askers, memory = Askers(world.slack), []
        address = await server.ready()

        async def keep_asking(until: int) -> None:
            while len(askers.asked) < until:
                await askers.answer(askers.mention())

        for reading in range(1, READINGS + 1):
            await asyncio.gather(*(keep_asking(jobs * reading // READINGS) for _ in range(at_once)))
            memory.append(megabytes(server.pid))
            own, files = megabytes(server.pid, with_children=False), await metric(address, "process_open_fds")
            yield (
                f"after {len(askers.asked):5} jobs: {own:.0f} MB, "
                f"{memory[-1]:.0f} MB with the workers, {files:.0f} open files"
            )
        await askers.wait_for_quiet(60)
        tally = askers.tally()

    yield f"right answers: {tally.with_the_fact}, twice: {tally.answered_twice}, frozen: {tally.frozen}"
    yield f"memory at the end, over that at halfway: {memory[-1] / memory[READINGS // 2 - 1]:.3f}"
