"""Tells a model what a check has found, so that the ordinary loop can research the difference."""

from collections.abc import Iterator

from agent import transcript
from agent.fencing import fenced, neutralised, source_lines
from agent.models.protocol import Message
from agent.reading.ranking import Ranker
from agent.report.ledger import Ledger
from agent.report.types import Change
from agent.state import RunState

TASK = (
    "This question is being watched, and its sources differ from when it was last answered. Report only what "
    "holds now that is different or new: code adds the old wording. The passages below are current and "
    "citable. If they settle it, call `compile_report` at once; search only if they leave it unclear. Leave "
    "out a new source that does not bear on the question or adds nothing, even if the report is then empty."
)


async def briefed_opening(state: RunState, changes: list[Change], ranker: Ranker) -> list[Message]:
    system, brief = await transcript.opening(state, state.main, ranker)
    found = fenced(line for change in changes for line in _lines(change, state.ledger))
    # Within the opening, which a fold of the transcript keeps.
    return [
        system,
        Message(role="user", content=f"{brief.content}\n\n{TASK}\nWatched: {state.topic}\n{found}"),
    ]


def _lines(change: Change, ledger: Ledger) -> Iterator[str]:
    values = f": {change.old} is now {change.new or 'not given'}" if change.kind == "changed" else ""
    yield neutralised(f"{change.kind.capitalize()}{values}")
    if before := change.before:
        yield neutralised(f"{before.url} used to say: {before.quote}")
    if after := change.after:
        cited = (after.url, after.passage)
        passages = [passage for passage in ledger.passages.values() if (passage.url, passage.text) == cited]
        yield from source_lines(ledger.sources[after.url], passages)
