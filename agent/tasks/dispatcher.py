"""Starts a run, gives each step to the task that takes it, and sees that every run ends in a report."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from agent.baseline import Baseline
from agent.budget import Limits
from agent.checks.building import quoted_report, written_report
from agent.checks.coverage import add_history_out_of_reach, add_servers_not_heard, add_sources_out_of_reach
from agent.checks.files import offer_quoted_tables, source_tables
from agent.checks.judge import Judge
from agent.checks.review import Reviewer
from agent.loop import Loop
from agent.models.chain import limited_to
from agent.models.protocol import ContextOverflow, Model, NoModelLeft
from agent.question import File, Memory, Question
from agent.report.addresses import CorpusUrls
from agent.report.draft import Draft
from agent.report.report import Report
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunHooks, RunState
from agent.tasks import OutOfBudget, Task
from agent.tasks.corrections import give_corrections, name_corrections
from agent.tasks.fact_check import FactCheck
from agent.tasks.leads import follow_lead
from agent.tasks.quotes.task import QuoteMode, best_quotes
from agent.tasks.recheck.task import Recheck
from agent.tasks.research import DeepResearch, Explanation, Research
from agent.tasks.starting import ShelfWithThread, first_state, open_supplied
from agent.tools.recall import confirm_memory, reopen_messages
from agent.tools.server import connect, forget_other_servers
from agent.tools.tool import Tool, ToolContext

NOTHING_WRITTEN = "the run ended before the model had written anything"


ToolMaker = Callable[[Sources, Reviewer, Model | None], Sequence[Tool[Any]]]


class _Parts(NamedTuple):
    """Made for one run, of only the sources and models that it may use."""

    sources: Sources
    model: Model | None
    reviewer: Reviewer
    recheck: Recheck
    tasks: list[Task]  # the first that takes a step gets it, and the last takes any


class Dispatcher:
    def __init__(
        self,
        *,
        sources: Sources,
        ranker: Ranker,
        judge: Judge,
        tools: ToolMaker,
        model: Model | None = None,
        limits: Limits | None = None,
        corpus_urls: CorpusUrls | None = None,
    ) -> None:
        self.sources, self.ranker, self.judge, self.model = sources, ranker, judge, model
        self._tools, self._reviewer = tools, Reviewer(judge)
        self._limits = limits or Limits()
        self._corpus_urls = corpus_urls or CorpusUrls({})

    async def start(
        self,
        question: Question,
        memory: Memory,
        hooks: RunHooks,
        files: Sequence[File] = (),
        baseline: Baseline | None = None,
    ) -> RunState:
        """A recheck compares with `baseline`."""
        state = first_state(question, memory, self._limits)
        if not question.use_model:
            state.quoting = "the model was switched off"
        parts = self._parts(state.question, hooks)
        context = _context(state, hooks, parts.model)
        forget_other_servers(parts.sources.servers, state)
        await reopen_messages(parts.sources, state)
        if question.task == "recheck":
            await parts.recheck.begin(context, baseline or Baseline())
        else:
            await open_supplied(files, parts.sources, parts.model, context)
            await confirm_memory(parts.sources, context)
        if hooks.team:
            await give_corrections(state, hooks.team, self.ranker)
            if state.question.task not in ("verify", "recheck"):
                await follow_lead(hooks.team, parts.sources, self.ranker, context)
        return state

    async def advance(self, state: RunState, hooks: RunHooks) -> RunState:
        """Takes one step, such as a model call or a batch of tool calls, in place, and saves the state."""
        if state.report:
            return state
        if self.model and _may_call_tools(state):
            await connect(self.sources.within(state.question).servers, state)
        parts = self._parts(state.question, hooks)
        context = _context(state, hooks, parts.model)
        state.budget.tick()
        task = next(task for task in parts.tasks if task.takes(state))
        if state.ending == "stopped":
            await self._end_early(task, context, parts.reviewer)
        else:
            await self._advance_in_time(task, context, parts.reviewer)
        if state.report:
            if state.report.mode == "quotes":
                await offer_quoted_tables(state.report, state, context.hooks.shelf)
            await self._close(state, state.report, parts.sources)
        await context.save()
        return state

    async def run(self, state: RunState, hooks: RunHooks) -> Report:
        while state.report is None:
            await self.advance(state, hooks)
        return state.report

    def judge_among(self, names: Sequence[str]) -> Judge:
        """For a channel that allows only these models. Without one of the judge's, the writer judges."""
        return Judge(limited_to(names, self.judge.model) or limited_to(names, self.model))

    async def aclose(self) -> None:
        await self.sources.aclose()

    def _parts(self, question: Question, hooks: RunHooks) -> _Parts:
        sources, ranker = self.sources.within(question, hooks.history), self.ranker
        model, judge, reviewer = self.model, self.judge, self._reviewer
        if names := question.reach.models:
            model, judge = limited_to(names, model), self.judge_among(names)
            reviewer = Reviewer(judge)
        loop = Loop(model, self._tools(sources, reviewer, model), ranker)
        research = Research(loop)
        recheck = Recheck(sources, ranker, judge, research)
        tasks = [
            FactCheck(sources, judge),
            recheck,
            Explanation(),
            *([DeepResearch(loop, model, sources)] if model else []),
            research,
            QuoteMode(sources, ranker),
        ]
        return _Parts(sources, model, reviewer, recheck, tasks)

    async def _advance_in_time(self, task: Task, context: ToolContext, reviewer: Reviewer) -> None:
        state = context.state
        try:
            async with asyncio.timeout(task.seconds(state)):
                await task.advance(context)
        except (TimeoutError, OutOfBudget) as error:
            state.run_out(str(error) if isinstance(error, OutOfBudget) else "time")
            await self._end_early(task, context, reviewer)
            is_empty = state.report and not (state.report.statements or _salvaged(state))
            if is_empty and state.limit == "time" and isinstance(task, Research | DeepResearch):
                # The time that was kept for the judge goes to quote mode.
                state.report, state.main.pending, state.quoting = None, [], NOTHING_WRITTEN
        except (NoModelLeft, ContextOverflow) as error:
            state.ending, why = "no_model_left", str(error).rstrip(".")
            if _salvaged(state) and (state.draft or isinstance(task, Research)):
                await self._end_early(task, context, reviewer)
                if state.report:
                    state.report.notices.append(f"No model could finish the write-up: {why}.")
            else:
                state.quoting = f"no model could answer: {why}"

    async def _end_early(self, task: Task, context: ToolContext, reviewer: Reviewer) -> None:
        """Reports what there is, through the same checks as any report."""
        state = context.state
        task.end_early(state)
        if state.report:
            return
        if draft := _salvaged(state):
            copied = await source_tables([each.id for each in draft.files], state.ledger, context.hooks.shelf)
            state.report = written_report(await reviewer.review(draft, state), state, copied)
            return
        excerpts = await best_quotes(state)
        if excerpts.answer or excerpts.findings:
            state.quoting = state.quoting or NOTHING_WRITTEN
        state.report = quoted_report(excerpts, state)

    async def _close(self, state: RunState, report: Report, sources: Sources) -> None:
        if report.ending not in ("stopped", "needs_input"):
            add_sources_out_of_reach(report, state, sources.withholds_corpus, await sources.unread_files())
            add_history_out_of_reach(
                report, state, await sources.history.channels() if sources.history else []
            )
            add_servers_not_heard(report, state, [server.name for server in sources.servers])
        await name_corrections(report, state, self.ranker)
        report.researched = state.researched
        self._corpus_urls.link(report)
        state.budget.tick()
        report.usage = state.budget.usage.model_copy()
        report.notices += filter(None, [self.ranker.notice])
        if state.limit == "time":
            report.notices.append("To give a run more time, raise FOOTNOTE_MAX_SECONDS.")
        state.rulings = {}
        for branch in [state.main, *(state.branches or [])]:
            branch.messages, branch.pending = [], []


def _context(state: RunState, hooks: RunHooks, model: Model | None) -> ToolContext:
    if model is None:  # also of a stored run, which may have begun with one
        state.quoting = state.quoting or "no model is configured"
    return ToolContext(state, state.main, replace(hooks, shelf=ShelfWithThread(hooks.shelf, state.question)))


def _may_call_tools(state: RunState) -> bool:
    if state.quoting or state.ending == "stopped":
        return False
    return state.check.step == "research" if state.check else state.question.task != "verify"


def _salvaged(state: RunState) -> Draft | None:
    """The model's last draft if it cites anything, or else its notes."""
    if state.draft and any(
        f"[{key}" in state.draft.markdown or key in [each.id for each in state.draft.files]
        for key in state.ledger.passages | state.ledger.computations
    ):
        return state.draft
    lines = [
        f"- {' '.join(note.finding.split())} [{', '.join(note.passage_ids)}]" for note in state.ledger.notes
    ]
    return Draft(markdown="\n".join(lines)) if lines else None
