"""All that a server talks to, on loopback: Slack, a model, a search service and the pages that it finds."""

import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.standins import model as models
from tests.standins import slack_api
from tests.standins.model_turns import Request
from tests.standins.search import Result, SearchServer
from tests.standins.server import Server
from tests.standins.site import Site
from tests.standins.slack import Slack
from tests.standins.slack_workspace import ANN, Channel
from tests.standins.world import answer

CHANNELS = [f"C{number:04}" for number in range(20)]
PEOPLE = [f"U{number:04}" for number in range(50)]
SLACK_FAULTS = [{}, {"status": 429}, {"hang_up": True}]
SLACK_FAULTS += [{"takes_effect": True}, {"takes_effect": True, "hang_up": True}]
MODEL_FAULTS = [models.OUTAGE, models.rate_limit(1), models.Fault(500, "The server had an error.")]
SEARCH_FAULTS = ["outage", "throttled", "hang_up"]


@dataclass(frozen=True)
class Topic:
    """Each has a page of its own, so that no cache helps, and an answer that no other has."""

    number: int

    @property
    def question(self) -> str:
        return f"How tall is Kestrel tower {self.number}?"

    @property
    def fact(self) -> str:
        return f"Kestrel tower {self.number} is {self.number + 30} metres tall."

    @property
    def page(self) -> str:
        tours = [
            f"Tour {tour} of site {self.number} starts at the gate and climbs the hill to the old walls. " * 6
            for tour in range(20)
        ]
        paragraphs = "".join(f"<p>{text}</p>" for text in [*tours, self.fact])
        return f"<html><title>Kestrel tower {self.number}</title><article>{paragraphs}</article></html>"

    @classmethod
    def named_in(cls, text: str) -> "Topic":
        return cls(int(re.findall(r"How tall is Kestrel tower (\d+)", text)[-1]))


class Luck:
    """Decides which calls fail, and counts them."""

    def __init__(self, failure_rate: float = 0, seed: int = 0) -> None:
        self.calls = self.failures = 0
        self._rate = failure_rate
        self._random = random.Random(seed)

    def fault(self, faults: list) -> object | None:
        self.calls += 1
        if self._random.random() >= self._rate:
            return None
        self.failures += 1
        return self._random.choice(faults)


class World:
    def __init__(self, folder: Path, slack: Slack, site: Site, luck: Luck, model_seconds: float) -> None:
        self.folder, self.slack, self.luck = folder, slack, luck
        self.environment = slack.environment | {"FOOTNOTE_ALLOW_NETWORKS": "127.0.0.1/32"}
        # For each topic and turn, when each of the model's good replies was ready.
        self.replies: dict[tuple[Topic, int], list[float]] = defaultdict(list)
        self._site = site
        self._model_seconds = model_seconds
        slack.workspace.channels |= {channel: Channel() for channel in CHANNELS}
        slack.workspace.people |= dict.fromkeys(PEOPLE, slack.workspace.people[ANN])
        slack.api.mishap = self._spoil_slack

    def serve(self, name: str = "server", *, at_once: int = 0, **settings: str) -> Server:
        """Servers of one name share a data folder, as on one machine. `at_once` lifts the caps on jobs."""
        if at_once:
            settings |= dict.fromkeys(
                ["FOOTNOTE_MAX_RUNNING_JOBS", "FOOTNOTE_PROVIDER_CONCURRENCY"], str(at_once)
            )
        return Server(self.folder / name, self.environment | settings, speed=self.slack.api.speed)

    def results(self, query: str) -> list[Result]:
        topic = Topic.named_in(query)
        return [Result(self._site.add(f"/towers/{topic.number}", topic.page), f"Tower {topic.number}")]

    def research(self, request: Request) -> object:
        """Plans and searches, reads, and writes, knowing nothing but its prompt."""
        if fault := self.luck.fault(MODEL_FAULTS):
            return fault
        topic = Topic.named_in(request.said[1][1])
        time.sleep(self._model_seconds)
        turn = sum(role == "assistant" for role, _ in request.said)
        self.replies[topic, turn].append(time.monotonic())
        seen, search = "\n".join(request.observations), models.call("search", query=topic.question)
        if turn == 0:
            return [models.call("think", thought="Look it up.", sub_questions=[topic.question]), search]
        if topic.fact in seen:
            return answer(topic.fact, topic.fact)(request)
        if found := re.search(rf"http://\S+/towers/{topic.number}\b", seen):
            return models.call("read", url=found[0], focus=topic.question)
        return search

    def _spoil_slack(self, method: str) -> slack_api.Fault | None:
        how = self.luck.fault(SLACK_FAULTS)
        return None if how is None else slack_api.Fault(method, **how)


class _UnluckySearch(SearchServer):
    def __init__(self, luck: Luck) -> None:
        super().__init__()
        self._luck = luck

    def _answer(self, request):
        if fault := self._luck.fault(SEARCH_FAULTS):
            self.fail("searxng", fault, times=1)
        return super()._answer(request)


@contextmanager
def open_world(*, model_seconds: float = 0, speed: int = 1, luck: Luck | None = None) -> Iterator[World]:
    """`speed` makes Slack's rate limits, and the server's pace of edits, so many times as fast."""
    luck = luck or Luck()
    with (
        TemporaryDirectory(prefix="footnote-") as folder,
        Slack(speed) as slack,
        Site() as site,
        models.ModelServer() as model,
        _UnluckySearch(luck) as search,
    ):
        world = World(Path(folder), slack, site, luck, model_seconds)
        model.respond, search.results = world.research, world.results
        world.environment |= model.environment | {"SEARXNG_BASE_URL": search.url("searxng")}
        yield world
