"""Questions arrive while servers are killed at random moments, and a share of all outside calls fails."""

import asyncio
import random
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.reliability.askers import Askers, Tally
from benchmarks.reliability.world import Luck, World, open_world
from tests.standins.server import Server

MODEL_SECONDS = 0.4
LONGEST_LIFE_SECONDS = 5  # about twice a question's way from the mention to the report
KILLED_WHILE_STARTING = 0.1


@dataclass(frozen=True)
class Outcome:
    tally: Tally
    kills: int
    luck: Luck
    model_replies: int
    repeats: list[float]  # for each reply that was asked for again: how long before the kill it was ready
    errors: list[str]  # in the logs
    seconds: float

    def lines(self) -> Iterator[str]:
        tally, finished = self.tally, [age for age in self.repeats if age > 0]
        yield f"{tally.questions} questions and {self.kills} kills in {self.seconds:.0f} s"
        yield f"calls made to fail: {self.luck.failures} of {self.luck.calls}"
        yield f"lost: {tally.lost}, answered twice: {tally.answered_twice}, frozen messages: {tally.frozen}"
        yield f"other messages posted twice: {tally.spare_messages}"
        yield f"answers with the right fact: {tally.with_the_fact}"
        yield f"commands for which Slack showed an error: {tally.turned_away}"
        yield f"model replies: {self.model_replies}, of which asked for again: {len(self.repeats)}"
        yield f"  in flight at a kill: {len(self.repeats) - len(finished)}"
        yield f"  finished: {len(finished)}, at most {max(finished, default=0) * 1000:.0f} ms before a kill"
        yield from (f"error in the log: {error}" for error in self.errors)


class Fleet:
    """Workers as on machines of their own: each has its data folder, and is started again when killed."""

    def __init__(self, world: World, names: list[str], settings: dict[str, str]) -> None:
        self.killed_at: list[float] = []
        self._world, self._settings = world, settings
        self._started: list[Server] = []
        self._running = ExitStack()
        self.workers = {name: self._start(name) for name in names}

    def kill(self, name: str, *, for_good: bool = False) -> None:
        assert self.workers[name].poll() is None, self.workers[name].said
        self.killed_at.append(time.monotonic())
        self.workers.pop(name).kill()
        if not for_good:
            self.workers[name] = self._start(name)

    async def ready(self) -> None:
        for worker in self.workers.values():
            await worker.ready()

    def errors(self) -> list[str]:
        entries = (entry for server in self._started for entry in server.entries)
        return sorted(
            {f"{each['message']} {each.get('error', '')}" for each in entries if each["level"] == "error"}
        )

    def close(self) -> None:
        self._running.close()

    def _start(self, name: str) -> Server:
        self._started.append(server := self._running.enter_context(self._world.serve(name, **self._settings)))
        return server


async def run(
    *, questions: int, kills: int, failures: float, seed: int, speed: int = 1, database_url: str | None = None
) -> Outcome:
    """With a database there are two workers, and the kill that comes halfway ends one of them for good."""
    began, dice, luck = time.monotonic(), random.Random(seed), Luck(failures, seed)
    with open_world(model_seconds=MODEL_SECONDS, speed=speed, luck=luck) as world, ExitStack() as stack:
        # Slack itself gives an event up after four tries, and these servers are down more often than up.
        world.slack.courier.retry_pauses = [1] * 3600
        askers = Askers(world.slack)
        settings = {"FOOTNOTE_DATABASE_URL": database_url} if database_url else {}
        fleet = Fleet(world, ["first", "second"] if database_url else ["only"], settings)
        stack.callback(fleet.close)
        for number in range(kills):
            if number == 0 or dice.random() > KILLED_WHILE_STARTING:
                await fleet.ready()
            share = questions * (number + 1) // kills - len(askers.asked)
            await _ask_during_a_life(askers, share, dice)
            is_halfway = bool(database_url) and number == kills // 2
            fleet.kill(dice.choice(sorted(fleet.workers)), for_good=is_halfway)
        await fleet.ready()
        await askers.wait_for_quiet(120 + 2 * questions / speed)
        return Outcome(
            tally=askers.tally(),
            kills=len(fleet.killed_at),
            luck=luck,
            model_replies=sum(map(len, world.replies.values())),
            repeats=_repeats(world, fleet.killed_at),
            errors=fleet.errors(),
            seconds=time.monotonic() - began,
        )


async def _ask_during_a_life(askers: Askers, count: int, dice: random.Random) -> None:
    life = dice.uniform(0, LONGEST_LIFE_SECONDS)
    moments = sorted(dice.uniform(0, life) for _ in range(count))
    for earlier, moment in pairwise([0, *moments]):
        await asyncio.sleep(moment - earlier)
        way = dice.choices(["mention", "command", "follow-up"], [3, 1, 1])[0]
        if way == "command":
            askers.command()
        elif way == "follow-up" and (answered := askers.open_to_follow_ups()):
            askers.follow_up(answered[-1])
        else:
            askers.mention()
    await asyncio.sleep(life - max(moments, default=0))


def _repeats(world: World, killed_at: list[float]) -> list[float]:
    """Negative for a call that was still in flight, and infinite for a repeat that no kill explains."""
    ages = []
    for replies in world.replies.values():
        for ready, again in pairwise(replies):
            kills = killed_at[bisect(killed_at, ready - MODEL_SECONDS - 0.5) : bisect(killed_at, again)]
            ages.append(min((kill - ready for kill in kills), key=abs, default=float("inf")))
    return ages
