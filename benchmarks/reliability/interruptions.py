"""In the middle of a burst, one person presses Stop, and then the server gets SIGTERM."""

import asyncio
import time
from collections.abc import AsyncIterator

from benchmarks.reliability.askers import Askers
from benchmarks.reliability.world import open_world


async def run(*, jobs: int, model_seconds: float) -> AsyncIterator[str]:
    with open_world(model_seconds=model_seconds) as world, world.serve(at_once=jobs) as server:
        slack, askers = world.slack, Askers(world.slack)
        await server.ready()
        asked = [askers.mention().message for _ in range(jobs)][jobs // 2]
        await slack.until(lambda: sum(turn == 0 for _, turn in list(world.replies)) == jobs, 120)
        await asyncio.sleep(1)  # all are searching and reading by now
        (progress,) = slack.marked("progress", asked.ts)

        pressed = time.time()
        slack.click(progress, "Stop", user=asked.user)
        await slack.until(lambda: progress.text.startswith("Stopped"), 120)
        yield f"{jobs} jobs running. The message says Stopped after {time.time() - pressed:.2f} s"
        (report,) = await slack.until(lambda: slack.reports(asked.ts), 120)
        yield f"what was found is posted after {float(report.ts) - pressed:.2f} s"

        signalled = time.time()
        server.terminate()
        status = await asyncio.to_thread(server.wait, 120)
        yield f"after SIGTERM the server ends in {time.time() - signalled:.1f} s, with status {status}"
