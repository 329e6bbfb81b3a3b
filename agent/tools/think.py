"""The `think` tool: the plan, and the asker's limits on sources."""

from pydantic import BaseModel, Field

from agent.errors import InputError
from agent.events import Thought
from agent.fencing import fenced, neutralised
from agent.report.ledger import Evidence
from agent.report.wording import shortened
from agent.search.filters import split_filters
from agent.search.provider import Filters
from agent.sources import Sources
from agent.state import RunState
from agent.tools.opening import is_supplied, is_too_old
from agent.tools.recall import confirm_memory
from agent.tools.tool import Refusal, Tool, ToolContext
from agent.transcript import numbered_plan

MAX_SUB_QUESTIONS = 10


class Thinking(BaseModel):
    thought: str = Field(description="Your reasoning, in a sentence or two.")
    sub_questions: list[str] = Field(
        default=[], description="New questions that the answer depends on: one for a plain question."
    )
    only: str = Field(
        default="",
        description="Only if the asker limits the sources in plain words: that limit as site:DOMAIN, "
        "-site:DOMAIN and since:YYYY-MM-DD. It then binds every search and citation.",
    )
    rejected: list[int] = Field(
        default=[], description="The last report's source numbers that the asker now calls wrong or unwanted."
    )
    latest: bool = Field(default=False, description="True if the asker wants what is current or newest.")


class Think(Tool[Thinking]):
    name = "think"
    description = "Record your reasoning and plan. Required before you search or read; may share their turn."
    arguments = Thinking
    stage = 0

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    async def call(self, arguments: Thinking, context: ToolContext) -> str:
        ledger = context.state.ledger
        notes = await heed(arguments, self._sources, context) if context.branch is context.state.main else []
        context.branch.planned = True
        if context.branch is context.state.main:
            proposed = [shortened(text, 250) for text in arguments.sub_questions if text.strip()]
            plan = list(dict.fromkeys(ledger.plan + proposed))[:MAX_SUB_QUESTIONS]
            ledger.plan = plan or [shortened(context.state.topic, 250)]
        context.emit(Thought(text=arguments.thought, plan=ledger.plan))
        if context.branch.sub_question:
            return "Noted."
        return "\n".join([*notes, f"Sub-questions:\n{numbered_plan(ledger)}"])


async def heed(wishes: Thinking, sources: Sources, context: ToolContext) -> list[str]:
    """Binds the run to what the asker wants of its sources, and says what follows. Raises `Refusal`."""
    state, ledger = context.state, context.state.ledger
    citable, known_changes = list(ledger.passages), len(state.changed_urls)
    if wishes.only.strip():
        _limit(wishes.only, state)
    if state.question.task != "recheck":  # its citation numbers would mean a later report's
        _reject(wishes.rejected, state)
    state.is_about_now |= wishes.latest
    if wishes.latest and not state.refresh:
        state.refresh = True
        await confirm_memory(sources, context)
    notes = []
    if lost := [key for key in citable if key not in ledger.passages]:
        notes.append(f"These can no longer be cited: {', '.join(lost)}.")
    if changed := state.changed_urls[known_changes:]:
        notes.append(f"These have changed or gone. `read` them again:\n{fenced(map(neutralised, changed))}")
    return notes


def _limit(operators: str, state: RunState) -> None:
    try:
        _, filters = split_filters(f"Sources: {operators}", state.today)
    except InputError as error:
        raise Refusal(f"Bad `only`. {error}") from None
    if filters == Filters():
        raise Refusal("Write `only` like site:who.int since:2025-01-01, or leave it out.")
    _, typed = split_filters(state.question.text, state.today)
    state.filters = typed.joined_with(filters)

    def passes(passage: Evidence) -> bool:
        source = state.ledger.sources[passage.url]
        is_exempt = is_supplied(source.url, state) or source.url.startswith("tool:")
        since, said = state.filters.since, passage.posted and passage.posted.at
        is_old = is_too_old(source, state) or bool(since and said and said.date() < since)
        return is_exempt or (state.filters.allows(source.url) and not is_old)

    state.ledger.keep_passages(passes)


def _reject(numbers: list[int], state: RunState) -> None:
    """The question that they were cited for is then researched again without them."""
    reports = state.earlier_reports[::-1]
    citations = next((report.citations for report in reports if report.citations), [])
    for number, cited in enumerate(citations, 1):
        if number in numbers:
            state.ledger.reject(cited.url)
            state.is_correction = True
            state.topic = next((report.question for report in reports if report.asks_anew), state.topic)
