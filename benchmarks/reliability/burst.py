"""Many people ask at the same moment, and one process runs all their jobs at once."""

import asyncio
from collections.abc import AsyncIterator

from benchmarks.reliability.askers import Askers
from benchmarks.reliability.gauges import megabytes, metric, percentile
from benchmarks.reliability.world import open_world
from tests.standins.slack import Slack


async def run(*, jobs: int, model_seconds: float) -> AsyncIterator[str]:
    with open_world(model_seconds=model_seconds) as world, world.serve(at_once=jobs) as server:
        slack, askers = world.slack, Askers(world.slack)
        address = await server.ready()
        idle = peak = megabytes(server.pid)
        asked = [askers.mention().message for _ in range(jobs)]
        events = list(slack.deliveries)
        most_running = 0.0
        async with asyncio.timeout(120 + 2 * jobs):
            while len(slack.reports()) < jobs:
                await asyncio.sleep(0.25)
                peak = max(peak, megabytes(server.pid))
                most_running = max(most_running, await metric(address, 'footnote_jobs{status="running"}'))
        await askers.wait_for_quiet(120 + 2 * jobs)
        stall = await metric(address, "footnote_longest_stall_seconds")
        tally = askers.tally()

    yield f"{jobs} questions at once, and up to {most_running:.0f} jobs running together"
    yield f"right answers: {tally.with_the_fact}, twice: {tally.answered_twice}, frozen: {tally.frozen}"
    yield f"acknowledgement to Slack: {_spread([event.seconds_to_acknowledge for event in events])}"
    yield f"progress message: {_spread([_wait(slack, question.ts, 0) for question in asked])}"
    yield f"report: {_spread([_wait(slack, question.ts, -1) for question in asked])}"
    yield f"longest stall of the event loop: {stall * 1000:.0f} ms"
    yield f"memory with the workers: {idle:.0f} MB idle, {peak:.0f} MB at the peak"


def _wait(slack: Slack, thread: str, position: int) -> float:
    return float(slack.posts(thread)[position].ts) - float(thread)


def _spread(seconds: list[float]) -> str:
    return f"median {percentile(seconds, 0.5):.2f} s, p99 {percentile(seconds, 0.99):.2f} s"
