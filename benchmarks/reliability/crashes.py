"""Questions arrive while servers are killed at random moments, and a share of all outside calls fails."""

import asyncio
import random
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.reliability.askers import Askers, Tally
from benchmarks.reliability.fleet import Fleet
from benchmarks.reliability.world import Luck, World, open_world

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
    handovers: list[float]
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
        if self.handovers:
            yield f"the lost worker's {len(self.handovers)} jobs moved within {max(self.handovers):.0f} s"
        yield from (f"error in the log: {error}" for error in self.errors)


async def run(
    *,
    questions: int,
    kills: int,
    failures: float,
    seed: int,
    speed: int = 1,
    database_url: str | None = None,
    freeze: bool = False,
) -> Outcome:
    """With a database there are two workers, and the kill that comes halfway ends one of them for good."""
    began, dice, luck = time.monotonic(), random.Random(seed), Luck(failures, seed)
    names = ["first", "second"] if database_url else ["only"]
    settings = {"FOOTNOTE_DATABASE_URL": database_url} if database_url else {}
    with (
        open_world(model_seconds=MODEL_SECONDS, speed=speed, luck=luck) as world,
        closing(Fleet(world, names, settings)) as fleet,
    ):
        # Slack itself gives an event up after four tries, and these servers are down more often than up.
        world.slack.courier.retry_pauses = [1] * 3600
        askers = Askers(world.slack)
        for number in range(kills):
            if number == 0 or dice.random() > KILLED_WHILE_STARTING:
                await fleet.ready()
            await _ask_during_a_life(askers, questions * (number + 1) // kills - len(askers.asked), dice)
            if database_url and number == kills // 2:
                fleet.lose_the_busiest(freeze=freeze)
            else:
                fleet.kill(dice.choice(sorted(fleet.workers)))
        await fleet.ready()
        await askers.wait_for_quiet(120 + 2 * questions / speed)
        return Outcome(
            tally=askers.tally(),
            kills=len(fleet.killed_at),
            luck=luck,
            model_replies=sum(map(len, world.replies.values())),
            repeats=_repeats(world, fleet.killed_at),
            handovers=fleet.handovers(),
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
