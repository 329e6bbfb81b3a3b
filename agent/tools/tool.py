"""What a tool is, and what a call of it is given."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel

from agent.events import Event
from agent.fencing import passage_text
from agent.models.protocol import ToolCall, ToolSpec
from agent.reading.document import Passage
from agent.state import Branch, RunHooks, RunState

CHARS_PER_TOKEN = 3  # on the safe side for English; a denser script is caught as an overflow
WINDOW_SHARE = 0.25
LEAST_CHARS, MOST_CHARS = 2_000, 28_000  # of a turn; more would cost more than it finds
MOST_THREAD_CHARS = 150_000
ID_CHARS = 8


@dataclass
class PassageBudget:
    """The room that one turn has for passages, so that no number of sources can fill the window."""

    chars: int = MOST_CHARS
    calls: int = 1  # that share it
    shown: set[str] = field(default_factory=set)  # the ids of passages that the model has before it
    claimed: set[tuple[str, str]] = field(default_factory=set)  # URLs and texts that a call is about to show
    has_searched: bool = False
    window_chars: int = 0  # what the window would allow a turn, if that is known

    @classmethod
    def for_turn(cls, state: RunState, branch: Branch, calls: int = 1) -> Self:
        fitting = int((state.window_tokens or MOST_CHARS * 10) * CHARS_PER_TOKEN * WINDOW_SHARE)
        given = "\n".join(message.content for message in branch.messages if message.role != "assistant")
        shown = set(re.findall(r"^\[(p\d+)\] ", given, re.M))
        return cls(
            min(max(fitting, LEAST_CHARS), MOST_CHARS),
            max(calls, 1),
            shown,
            window_chars=fitting if state.window_tokens else 0,
        )

    @property
    def share(self) -> int:
        return self.chars // self.calls

    @property
    def for_thread(self) -> int:
        return max(self.chars, min(self.window_chars, MOST_THREAD_CHARS)) // self.calls


def size_of(passage: Passage) -> int:
    """As the model is shown it."""
    return len(passage_text(passage)) + ID_CHARS


def first_that_fit(passages: Iterable[Passage], chars: int) -> list[Passage]:
    """At least one, however small the room."""
    chosen: list[Passage] = []
    for passage in passages:
        chars -= size_of(passage)
        if chars < 0 and chosen:
            break
        chosen.append(passage)
    return chosen


ArgumentsT = TypeVar("ArgumentsT", bound=BaseModel)


@dataclass(frozen=True)
class ToolContext:
    """The run that a call belongs to."""

    state: RunState
    branch: Branch
    hooks: RunHooks
    passage_budget: PassageBudget = field(default_factory=PassageBudget)

    def emit(self, event: Event) -> None:
        self.hooks.emit(event)

    async def save(self) -> None:
        self.state.budget.tick()
        await self.hooks.save(self.state)


class Refusal(Exception):
    """The call was not carried out. The message tells the model what to do instead."""


class Tool(ABC, Generic[ArgumentsT]):
    name: str
    description: str
    arguments: type[ArgumentsT]

    # The calls of one turn run concurrently, a stage at a time: plan, gather, note, conclude.
    stage: ClassVar[int] = 1
    needs_plan: ClassVar[bool] = False
    shares_room: ClassVar[bool] = False  # it fills what room it is given

    @abstractmethod
    async def call(self, arguments: ArgumentsT, context: ToolContext) -> str:
        """The observation for the model. Raises `Refusal`."""

    async def briefing(self, context: ToolContext) -> str:
        """What the model is shown before its first turn."""
        return ""

    async def look_ahead(self, context: ToolContext) -> None:
        """Runs while the model plans, is cancelled when it has, and leaves the state as it is."""
        return

    def call_meant_by(self, reply: str, state: RunState) -> ToolCall | None:
        """The call of this tool that a reply in plain text amounts to, if any."""
        return None

    def spec(self) -> ToolSpec:
        return ToolSpec(name=self.name, description=self.description, parameters=self.parameters)

    @property
    def parameters(self) -> dict[str, Any]:
        return _parameters(self.arguments)


@lru_cache(maxsize=256)
def _parameters(arguments: type[BaseModel]) -> dict[str, Any]:
    schema = arguments.model_json_schema()
    schema.pop("description", None)
    return _flattened(schema, schema.get("$defs", {}))


def _flattened(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """The subset of JSON Schema that every provider accepts: no references, unions, titles or defaults."""
    if reference := schema.get("$ref"):
        schema = definitions[reference.rpartition("/")[2]] | schema
    if choices := schema.get("anyOf"):
        schema = _flattened(choices[0], definitions) | schema
    flat: dict[str, Any] = {
        key: value for key, value in schema.items() if key in ("type", "description", "enum", "required")
    }

    if "items" in schema:
        flat["items"] = _flattened(schema["items"], definitions)
    if "properties" in schema:
        flat["properties"] = {
            name: _flattened(field, definitions) for name, field in schema["properties"].items()
        }
    return flat
