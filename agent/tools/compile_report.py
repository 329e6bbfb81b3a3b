from agent.events import Working
from agent.report.building import build_report, clarification
from agent.report.checks.checker import Checker
from agent.report.coverage import open_sub_questions, unread_sides
from agent.report.draft import Draft, DraftCell, DraftStatement
from agent.report.ledger import Note
from agent.report.review import Review, review
from agent.state import Branch, RunState
from agent.tools.save_note import keep
from agent.tools.tool import Refusal, Run, Tool


class CompileReport(Tool[Draft]):
    name = "compile_report"
    description = "Deliver the report and end the run. Code checks each statement and adds numbers and links."
    arguments = Draft
    stage = 3
    needs_plan = False  # rewording an earlier report needs none

    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    async def call(self, arguments: Draft, run: Run) -> str:
        state = run.state
        if run.branch.sub_question:
            return _hand_in(arguments, run)
        if arguments.clarifying_question.strip() and not (arguments.answer or arguments.table):
            if state.earlier_reports and state.earlier_reports[-1].ending == "needs_input":
                raise Refusal("The asker has been asked once already. Research the likeliest reading.")
            state.report = clarification(state, arguments.clarifying_question)
            return "Asked."
        ledger = state.ledger
        if not (ledger.passages or ledger.searches or ledger.sources or state.quoting):
            raise Refusal("Nothing has been searched for or read yet. Plan with `think`, then `search`.")

        run.emit(Working(activity="checking"))
        state.draft = arguments
        may_spend = not state.quoting and state.budget.exhausted(turns_ahead=0) is None
        reviewed = await review(arguments, state, self._checker, ask_model=may_spend)
        if not (state.quoting or run.branch.last_turn) and (objections := _objections(reviewed, run)):
            return "\n\n".join(["Not delivered yet.", *objections, "Then send the whole report again."])
        state.report = build_report(reviewed, state)
        return "Delivered."


def _hand_in(draft: Draft, run: Run) -> str:
    """A branch's findings become notes. They are checked when they reach the report."""
    handed: list[DraftStatement | DraftCell] = [*draft.answer, *draft.findings, *draft.table]
    for position, said in enumerate(handed):
        finding = f"{said.row}, {said.column}: {said.text}" if isinstance(said, DraftCell) else said.text
        finding += " (inference)" if said.inference else ""
        if known := [key for key in said.passage_ids if run.state.ledger.knows(key)]:
            settles = position < len(draft.answer) or not draft.gaps
            sub_question = run.branch.sub_question if settles else None
            keep(Note(finding=finding, sub_question=sub_question, passage_ids=known), run)
    run.branch.gaps = draft.gaps
    run.branch.done = True
    return "Handed in."


def _objections(reviewed: Review, run: Run) -> list[str]:
    """What the writer should mend. Each kind is raised once, so that repairs are bounded."""
    state = run.state
    found = {
        "checks": _failed_checks(reviewed),
        "unread": _results_unread(state),
        "sides": _sides_unread(state),
        "open": _worth_another_search(reviewed, state, run.branch),
    }
    raised = {kind: text for kind, text in found.items() if text and kind not in state.objections}
    state.objections.update(raised)
    return list(raised.values())


def _failed_checks(reviewed: Review) -> str | None:
    lines = [f"- “{item.claim}”: {item.fault}" for item in reviewed.items if item.fault]
    advice = (
        "These statements failed the check. You have one chance to correct each, cite the passage that says "
        "it, mark it as `inference` if it is your conclusion, or leave it out. A figure that you worked out "
        "must cite a `run_python` result."
    )
    return "\n".join([advice, *lines]) if lines else None


def _results_unread(state: RunState) -> str | None:
    ledger = state.ledger
    has_leads = any(search.hits for search in ledger.searches) or any(
        source.supplied and source.status == "read" for source in ledger.sources.values()
    )
    tried = any(not source.supplied for source in ledger.sources.values())
    if has_leads and not (ledger.passages or tried):
        return "No source has been read. `read` the most promising ones: a snippet shows little of a page."
    return None


def _sides_unread(state: RunState) -> str | None:
    sides = unread_sides(state.ledger)
    return f"A comparison needs a source for each side. Read one on: {', '.join(sides)}." if sides else None


def _worth_another_search(reviewed: Review, state: RunState, branch: Branch) -> str | None:
    rounds = sum(any(call.name == "search" for call in turn.tool_calls) for turn in branch.messages)
    if any(item.fault for item in reviewed.items) or rounds >= (1 if state.branches else 2):
        return None
    if state.budget.exhausted(turns_ahead=4) or not (still_open := open_sub_questions(reviewed, state)):
        return None
    return (
        f"Still open, and budget remains: {'; '.join(still_open)}\nSearch or read once more, "
        "in other words. If a statement already settles one, put its number in that statement's `settles`."
    )
