"""A check of a watched question: the cited pages, then the searches, then a model if anything differs."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from agent import transcript
from agent.baseline import UNCHANGING, Baseline, RecheckState, WatchedPage
from agent.checks.coverage import add_flags
from agent.checks.judge import Judge
from agent.errors import InputError
from agent.fencing import fenced, neutralised, source_lines
from agent.models.protocol import Message
from agent.reading.document import CHANNEL
from agent.reading.web.manners import unattended
from agent.report.ledger import Ledger
from agent.report.report import Report, body_blocks
from agent.report.types import Change, Citation, Section, SourceSummary, Statement
from agent.report.wording import counted, shortened, source_label
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunState
from agent.tasks import Task
from agent.tasks.quotes.question_terms import standing_alone
from agent.tasks.recheck.pages import PageCheck
from agent.tasks.recheck.searches import NewSourceSearch
from agent.text.words import words
from agent.tools.recall import confirm_memory
from agent.tools.tool import ToolContext

BRIEF = (
    "This question is being watched, and its sources differ from when it was last answered. Report only what "
    "holds now that is different or new: code adds the old wording. The passages below are current and "
    "citable. If they settle it, call `compile_report` at once; search only if they leave it unclear. Leave "
    "out a new source that does not bear on the question or adds nothing, even if the report is then empty."
)


MAX_QUERIES = 8
MAX_UNCITED_PAGES = 5


def baseline_of(state: RunState) -> Baseline:
    """The base that a finished run leaves."""
    if state.baseline:
        return state.baseline
    report, ledger = state.report, state.ledger
    assert report, "only a finished run has findings"
    is_hedged = report.coverage.unanswered or (report.mode == "quotes" and report.coverage.level != "good")
    baseline = Baseline(topic=standing_alone(state), is_answered=bool(report.statements) and not is_hedged)
    baseline.filters = state.filters
    kept_in = (search.query for search in ledger.searches if search.is_private)
    baseline.private_queries = list(dict.fromkeys(kept_in))[:MAX_QUERIES]
    baseline.adopt(report, ledger)
    if not baseline.is_answered:  # the answer may yet appear on a page that did not have it
        read = [s for s in ledger.sources.values() if s.digest and not s.url.startswith(UNCHANGING)]
        for source in read[-MAX_UNCITED_PAGES:]:
            baseline.page_for(source)
    if ledger.searches:
        sent = (search.query for search in ledger.searches if not search.is_private)
        baseline.queries = list(dict.fromkeys(sent))[:MAX_QUERIES]
    elif baseline.pages and all(ledger.sources[page.url].supplied for page in baseline.pages):
        baseline.queries = []  # the question is about these pages
    else:
        baseline.know(sorted(ledger.seen_urls))  # what the thread's searches found
    baseline.know(hit.url for search in ledger.searches for hit in search.hits)
    baseline.know(ledger.sources)
    if messages := [each for each in ledger.passages.values() if each.url.startswith(CHANNEL)]:
        baseline.see(messages)
    if messages or state.corrections or state.question.remarks:
        _drop_queries_from_chat(baseline, ledger)
    return baseline


def _drop_queries_from_chat(baseline: Baseline, ledger: Ledger) -> None:
    """One that has not been out on the web may repeat a message. The question takes its place."""
    sent = {each.query for each in ledger.searches if any(hit.audience == "everyone" for hit in each.hits)}
    asked = [*(baseline.queries or []), *(baseline.private_queries or [])]
    own = {text for text in asked if text in sent or {*words(text)} <= {*words(baseline.topic)}}
    baseline.queries = baseline.queries and [text for text in baseline.queries if text in own]
    baseline.private_queries = [text for text in baseline.private_queries or [] if text in own]
    baseline.private_queries += [baseline.topic] * (not own.issuperset(asked))


class Recheck(Task):
    def __init__(self, sources: Sources, ranker: Ranker, judge: Judge, research: Task) -> None:
        """`research` looks into a difference that the check has found."""
        self._sources, self._ranker, self._judge, self._research = sources, ranker, judge, research

    async def begin(self, context: ToolContext, baseline: Baseline) -> None:
        state = context.state
        await confirm_memory(self._sources, context, most=0)  # the first step reads the watched pages
        state.baseline, state.refresh, state.topic = baseline, True, baseline.topic or state.topic
        state.filters = state.filters.joined_with(baseline.filters)
        state.check = RecheckState(baseline=baseline.model_copy(update={"topic": state.topic}))

    def takes(self, state: RunState) -> bool:
        return state.check is not None

    async def advance(self, context: ToolContext) -> None:
        state = context.state
        assert state.check
        with unattended():
            if state.check.step != "research" or state.quoting:
                await self._compare(context)
                return
            await self._research.advance(context)
        if state.report:
            self._conclude(state)

    def end_early(self, state: RunState) -> None:
        self._conclude(state)

    async def _compare(self, context: ToolContext) -> None:
        state = context.state
        assert state.check
        progress = state.check.model_copy(deep=True)
        if progress.step == "pages":
            await self._refresh_corpus()
            await PageCheck(self._sources, self._ranker, self._judge, context, progress).of_all_pages()
            if progress.baseline.rests_on_tools:
                progress.unchecked.append("the results of custom tools (they are not run again)")
            progress.step = "searches"
        elif progress.step == "searches":
            await NewSourceSearch(
                self._sources, self._ranker, self._judge.model, context, progress
            ).for_news()
            progress.step = "research"
        state.check = progress
        if progress.step != "research":
            return
        if state.quoting or all(change.kind == "gone" for change in progress.changes):
            self._conclude(state)
        else:
            state.main.messages = await self._briefing(state, progress)

    async def _briefing(self, state: RunState, progress: RecheckState) -> list[Message]:
        """Tells the model what was found, within the opening, which a fold of the transcript keeps."""
        told = state.model_copy(update={"earlier_reports": []}) if progress.set_aside else state
        system, brief = await transcript.first_messages(told, state.main, self._ranker)
        found = fenced(line for change in progress.changes for line in _lines(change, state.ledger))
        text = f"{brief.content}\n\n{BRIEF}\nWatched: {state.topic}\n{found}"
        return [system, Message(role="user", content=text)]

    @staticmethod
    def _conclude(state: RunState) -> None:
        """Sets the report and the next baseline. A report that is there already is the model's."""
        assert state.check
        progress, written, state.check = state.check, state.report, None
        if state.ending == "stopped":
            state.report = quiet_report(state, [], [])
            return
        if state.ending == "needs_input":  # nobody is there to ask
            state.ending, written = "answered", None
        if state.ending == "out_of_budget" and progress.step != "research":
            progress.unchecked.append(f"the {progress.step} (the {state.limit} limit was reached)")
            for page in progress.baseline.pages:  # their new lines have yet to be looked through
                page.last_digest = None
        if written:
            _weigh_in(written, progress, state)
        baseline, changes = progress.baseline, progress.changes
        is_answered = baseline.is_answered or any(change.kind == "new" for change in changes)
        read = [page for page in baseline.pages if not page.misses and progress.step != "pages"]
        baseline.pages += progress.set_aside
        baseline.is_answered = is_answered and bool(baseline.standing or baseline.rests_on_chat)
        state.baseline = baseline
        if changes:
            now = written if written and written.statements else None
            state.report = change_report(state, changes, progress.unchecked, read, now)
        else:
            state.report = quiet_report(state, progress.unchecked, read)

    async def _refresh_corpus(self) -> None:
        if self._sources.corpus:
            with suppress(InputError):  # each page and search then says what it lacks
                await self._sources.corpus.refresh()


def _lines(change: Change, ledger: Ledger) -> Iterator[str]:
    values = f": {change.old} is now {change.new or 'not given'}" if change.kind == "changed" else ""
    yield neutralised(f"{change.kind.capitalize()}{values}")
    if before := change.before:
        yield neutralised(f"{before.url} used to say: {before.quote}")
    if after := change.after:
        cited = (after.url, after.passage)
        passages = [
            each for each in ledger.passages.values() if (each.cited_as(each.url), each.text) == cited
        ]
        if passages:
            shown = dict.fromkeys(near for each in passages for near in ledger.around(each))
            yield from source_lines(ledger.sources[passages[0].url], shown)


def _weigh_in(written: Report, progress: RecheckState, state: RunState) -> None:
    """The model has the last word on new sources, and its statements take the place of the bare quotes."""
    assert state.baseline
    baseline = progress.baseline
    if written.ending == "answered" and not written.warnings:  # else its silence is no verdict
        wanted = {page.url for page in state.baseline.pages}
        wanted |= {state.ledger.source_behind(cited.url) for cited in written.citations}
        baseline.pages = [page for page in baseline.pages if page.url in wanted]
        progress.changes = [each for each in progress.changes if not each.after or each.after.url in wanted]
    if progress.changes:
        baseline.adopt(written, state.ledger)
        for page in baseline.pages:
            restated = {finding.quote for finding in page.findings if finding.said}
            page.findings = [found for found in page.findings if found.said or found.quote not in restated]


NOT_CHECKED = "Could not be checked"
VALUES_IN_MESSAGE = 3
HEADINGS = {"new": "New", "withdrawn": "Withdrawn", "gone": "Source gone"}
_COUNTED = {"new": "new finding", "withdrawn": "withdrawn finding", "gone": "lost source"}


def quiet_report(state: RunState, unchecked: list[str], read: list[WatchedPage]) -> Report:
    if state.ending == "stopped":
        message = "Stopped. Any change will be reported by the next check."
    elif not unchecked:
        message = "No change."
    elif state.ending == "answered" and read:
        message = f"{_unchecked(unchecked)} No change was found in the rest."
    else:
        message = _unchecked(unchecked)
    return _report(state, message, read)


def outcome_in_words(report: Report) -> str:
    """It holds `NOT_CHECKED` if a source or a search was left out."""
    return " ".join(
        [report.message or "", *(said for said in report.notices if said.startswith(NOT_CHECKED))]
    )


def change_report(
    state: RunState, changes: list[Change], unchecked: list[str], read: list[WatchedPage], now: Report | None
) -> Report:
    """`now` is what a model wrote of the difference. It comes first, and keeps its citation numbers."""
    report = now.model_copy(deep=True) if now else _report(state, "", read)
    if not now and any(change.after and change.after.channel for change in changes):
        chat = [source for source in state.ledger.sources.values() if source.audience == "channel"]
        report.sources += [SourceSummary.model_validate(source, from_attributes=True) for source in chat]
    report.message, report.changes = _headline(changes), changes
    report.notices += filter(None, [_unchecked(unchecked)])
    written = len(report.sections)
    changed = [change for change in changes if change.kind == "changed"]
    for _, group in groupby(changed, key=lambda change: (change.before, change.after)):
        in_one_quote = list(group)
        heading = f"Changed: {'; '.join(map(_values, in_one_quote))}"
        report.sections.append(Section(heading=heading, statements=_statements(in_one_quote[0], report)))
    for kind, heading in HEADINGS.items():
        if statements := [
            said for each in changes if each.kind == kind for said in _statements(each, report)
        ]:
            report.sections.append(Section(heading=heading, statements=statements))
    if report.body:  # it is shown in place of the sections
        own = Report(question=report.question, mode="quotes", sections=report.sections[written:])
        report.body += body_blocks(own)
    add_flags(report)
    return report


def _report(state: RunState, message: str, read: list[WatchedPage]) -> Report:
    return Report(
        question=state.question.text,
        mode="quotes",
        ending=state.ending,
        message=message,
        sources=[SourceSummary(url=page.url, title=page.title, status="read") for page in read],
    )


def _headline(changes: list[Change]) -> str:
    values = list(dict.fromkeys(_values(change) for change in changes if change.kind == "changed"))
    parts = values[:VALUES_IN_MESSAGE]
    parts += [counted(len(rest), "more change")] if (rest := values[VALUES_IN_MESSAGE:]) else []
    kinds = [change.kind for change in changes]
    parts += [counted(kinds.count(kind), noun) for kind, noun in _COUNTED.items() if kind in kinds]
    return f"{'A cited passage has changed' if values else 'An update'}: {'; '.join(parts)}."


def _values(change: Change) -> str:
    return f"{shortened(change.old, 60)} → {shortened(change.new, 60) or 'no longer given'}"


def _statements(change: Change, report: Report) -> list[Statement]:
    statements = []
    if change.after:
        statements.append(_quote("Now", change.after, report))
    if before := change.before:
        if change.note:
            text = f"{source_label([before], {})}: {change.note}"
            statements.append(Statement(text=text, citations=[_number(before, report)]))
        statements.append(_quote("Before" if change.after else "It said", before, report))
        if change.said and change.said != before.quote:
            statements.append(
                Statement(text=f"Reported then: {change.said}", citations=[_number(before, report)])
            )
    return statements


def _quote(label: str, cited: Citation, report: Report) -> Statement:
    dated = f" (read {cited.read_at:%Y-%m-%d})" if cited.read_at else ""
    return Statement(text=f"{label}{dated}: “{cited.quote}”", citations=[_number(cited, report)])


def _number(cited: Citation, report: Report) -> int:
    listed = [(other.url, other.quote) for other in report.citations]
    if (cited.url, cited.quote) not in listed:
        report.citations.append(cited)
        return len(report.citations)
    return listed.index((cited.url, cited.quote)) + 1


def _unchecked(unchecked: list[str]) -> str:
    return f"{NOT_CHECKED}: {'; '.join(unchecked)}." if unchecked else ""
