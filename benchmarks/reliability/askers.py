"""People who ask in Slack, and judge the bot only by what they see there."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.reliability.world import CHANNELS, PEOPLE, Topic
from tests.standins.slack import Slack
from tests.standins.slack_delivery import Delivery
from tests.standins.slack_workspace import Message


@dataclass
class Asked:
    topic: Topic
    message: Message | None = None
    command: Delivery | None = None


@dataclass(frozen=True)
class Tally:
    questions: int
    with_the_fact: int  # the rest of the answered ones got a report that says why it lacks it
    lost: int
    answered_twice: int
    frozen: int
    spare_messages: int  # progress messages and repeats of a command's question, beyond one each
    turned_away: int  # commands that were never acknowledged, for which Slack showed an error


class Askers:
    def __init__(self, slack: Slack) -> None:
        self.asked: list[Asked] = []
        self._slack = slack

    def mention(self) -> Asked:
        topic, where = self._next()
        return self._note(Asked(topic, message=self._slack.mention(topic.question, **where)))

    def command(self) -> Asked:
        topic, where = self._next()
        return self._note(Asked(topic, command=self._slack.command(topic.question, **where)))

    def follow_up(self, earlier: Asked) -> Asked:
        """By the same person, with no mention."""
        topic, first = self._next()[0], earlier.message
        where = {"channel": first.channel, "thread": first.thread or first.ts, "user": first.user}
        return self._note(Asked(topic, message=self._slack.say(topic.question, **where)))

    def open_to_follow_ups(self) -> list[Asked]:
        """Mentions that have their report, and no follow-up yet."""
        answered = {report.thread for report in self._slack.reports()}
        answered -= {each.message.thread for each in self.asked if each.message}
        return [each for each in self.asked if each.message and each.message.ts in answered]

    async def answer(self, asked: Asked, seconds: float = 120) -> Message:
        def is_answer(message: Message) -> bool:
            return message.thread == thread and asked.topic.fact in message.text

        thread, messages = asked.message.thread or asked.message.ts, self._slack.workspace.messages
        start = next(index for index in reversed(range(len(messages))) if messages[index] is asked.message)
        return await self._slack.until(lambda: next(filter(is_answer, messages[start:]), None), seconds)

    async def wait_for_quiet(self, seconds: float) -> None:
        """Until all looks finished, and has for long enough that a second report would have shown."""
        deadline, quiet_since = time.monotonic() + seconds, time.monotonic()
        while time.monotonic() < min(deadline, quiet_since + 3):
            await asyncio.sleep(0.5)
            if (tally := self.tally()).lost or tally.frozen:
                quiet_since = time.monotonic()

    def tally(self) -> Tally:
        reports, progress = self._slack.reports(), self._slack.marked("progress")
        owed, allowed, roots = self._threads()
        given = Counter(report.thread for report in reports)
        said = "\n".join(report.text for report in reports)
        return Tally(
            questions=len(self.asked),
            with_the_fact=sum(each.topic.fact in said for each in self.asked),
            lost=(owed - given).total(),
            answered_twice=(given - allowed).total(),
            frozen=sum(not message.text.startswith(("Done", "Failed")) for message in progress),
            spare_messages=(Counter(message.thread for message in progress) - allowed).total()
            + sum(len(found[1:]) for found in roots.values()),
            turned_away=sum(not each.command.acknowledged for each in self.asked if each.command),
        )

    def _threads(self) -> tuple[Counter[str], Counter[str], dict[Topic, list[str]]]:
        """The reports that each thread must have and may have, and the threads opened for each command."""
        owed, allowed, roots = Counter[str](), Counter[str](), {}
        for root in self._slack.posts(""):
            if "How tall" in root.text:
                roots.setdefault(Topic.named_in(root.text), []).append(root.ts)
        for each in self.asked:
            if each.message:
                thread = each.message.thread or each.message.ts
            else:
                thread = roots.get(each.topic, ["never opened"])[0]
            allowed[thread] += 1
            owed[thread] += bool(each.message or each.command.acknowledged or each.topic in roots)
        return owed, allowed, roots

    def _next(self) -> tuple[Topic, dict[str, str]]:
        number = len(self.asked) + 1
        return Topic(number), {
            "channel": CHANNELS[number % len(CHANNELS)],
            "user": PEOPLE[number % len(PEOPLE)],
        }

    def _note(self, asked: Asked) -> Asked:
        self.asked.append(asked)
        return asked
