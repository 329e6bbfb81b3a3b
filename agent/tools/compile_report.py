"""The `compile_report` tool: has a draft checked, and returns it once for repair or makes it the report."""

import json
import re
from itertools import groupby

from agent.checks.building import clarification, written_report
from agent.checks.files import source_tables
from agent.checks.review import Judged, Review, Reviewer
from agent.events import Working
from agent.fencing import fenced, neutralised
from agent.models.protocol import ToolCall
from agent.report.draft import Draft, parse
from agent.report.ledger import Note
from agent.state import RunState
from agent.tools.save_note import keep
from agent.tools.tool import Refusal, Tool, ToolContext

REPAIR = """\
Not delivered yet: the passages do not back the statements below. You have one chance to mend them. Call \
`compile_report` with `repairs` alone: for each, a corrected statement with its ids, or nothing to remove \
it. If other sentences must change with them, send the whole `markdown` again instead. You may search or \
read first. What still fails is marked unverified, or removed if it is contradicted."""
FILES = """\
Not all `files` can be made as you asked, for the reasons below. You have one chance to send `files` \
again, alone or with `markdown`. Rows come from `return_rows` in `run_python`, which you may call first."""
UNREAD = "Not delivered yet: no source has been read, so nothing backs this. Search first."


class CompileReport(Tool[Draft]):
    name = "compile_report"
    description = (
        "Deliver the answer and end the run. Its facts are checked, and code adds numbers and links."
    )
    arguments = Draft
    stage = 3

    def __init__(self, reviewer: Reviewer) -> None:
        self._reviewer = reviewer

    async def call(self, arguments: Draft, context: ToolContext) -> str:
        state = context.state
        if not _has_content(arguments, state.draft):
            raise Refusal("Nothing to deliver: write the answer in `markdown`, or name the `gaps`.")
        if context.branch.sub_question:
            return _hand_in(arguments, context)
        if arguments.clarifying_question.strip() and not arguments.markdown.strip():
            if state.earlier_reports and state.earlier_reports[-1].ending == "needs_input":
                raise Refusal("The asker has been asked once already. Research the likeliest reading.")
            state.report = clarification(state, arguments.clarifying_question)
            return "Asked."
        context.emit(Working(activity="checking"))
        state.draft = _completed(arguments, state.draft)
        review = await self._reviewer.review(state.draft, state)
        copied = await source_tables(
            [each.id for each in state.draft.files], state.ledger, context.hooks.shelf
        )
        report = written_report(review, state, copied)
        if not context.branch.last_turn:
            objections = [_objection(review, state), _objection_to_files(review, report.not_made, state)]
            if any(objections):
                return "\n\n".join(filter(None, objections))
        state.report = report
        return "Delivered."

    def call_meant_by(self, reply: str, state: RunState) -> ToolCall | None:
        """A model that answers with no call, and cites passages, means it as its report."""
        if not any(map(state.ledger.knows, re.findall(r"\[([pc]\d+)", reply))):
            return None
        arguments = json.dumps({"markdown": reply}, ensure_ascii=False)
        return ToolCall(id=f"report{state.budget.steps:03}", name=self.name, arguments=arguments)


def _has_content(sent: Draft, earlier: Draft | None) -> bool:
    is_repair = earlier is not None and bool(sent.repairs)
    return (
        bool(f"{sent.markdown}{sent.clarifying_question}".strip() or sent.gaps or sent.files)
        or sent.unanswered
        or is_repair
    )


def _completed(sent: Draft, earlier: Draft | None) -> Draft:
    """Repairs and files come without the draft that they mend."""
    is_mending = bool(sent.repairs or sent.files)
    if earlier and not sent.files:
        sent = sent.model_copy(update={"files": earlier.files})
    if earlier and is_mending and sent.markdown.strip() in ("", earlier.markdown.strip()):
        changes = {name: getattr(sent, name) for name in sent.model_fields_set - {"markdown"}}
        gaps = list(dict.fromkeys(earlier.gaps + sent.gaps))
        return earlier.model_copy(update=changes | {"gaps": gaps, "repairs": earlier.repairs + sent.repairs})
    return sent.model_copy(update={"repairs": []})


def _hand_in(draft: Draft, context: ToolContext) -> str:
    """A branch's findings become notes. They are checked when they reach the report."""
    parts = parse(draft.markdown).parts
    for _, group in groupby(parts, key=lambda part: (id(part.grid or part), part.row)):
        row = list(group)  # or one paragraph
        ids = [key for part in row for sentence in part.sentences for key in sentence.ids]
        known = list(filter(context.state.ledger.knows, dict.fromkeys(ids)))
        for part in row:
            if known and part.text and (part.grid is None or part.column):
                finding = f"{', '.join(part.labels)}: {part.text}" if part.grid else part.text
                keep(
                    Note(finding=finding, sub_question=context.branch.sub_question, passage_ids=known),
                    context,
                )
    context.branch.gaps = draft.gaps
    context.branch.done = True
    return "Handed in."


def _returned(failed: Judged) -> str:
    against = "".join(f" {key} says: “{words}”" for key, words in failed.ruling.quotes)
    return neutralised(f"{failed.number}. “{failed.claim.in_full}” {failed.ruling.reason}{against}")


def _objection_to_files(review: Review, not_made: list[str], state: RunState) -> str | None:
    faults = [
        f"“{wanted.title}”: {ruling.reason}"
        for wanted, ruling in zip(review.draft.files, review.titles, strict=True)
        if ruling.verdict in ("contradicted", "not_found")
    ]
    if not (faults or not_made) or "files" in state.objections:
        return None
    state.objections.add("files")
    faults += [f"Not made: {fault}." for fault in not_made]
    named = filter(None, (state.ledger.computations.get(wanted.id) for wanted in review.draft.files))
    faults += [f"The code of {done.id} was:\n{done.code}" for done in named if not done.rows]
    return f"{FILES}\n{fenced(map(neutralised, faults))}"


def _objection(review: Review, state: RunState) -> str | None:
    """What the writer should mend. Each kind is raised once, so that repairs are bounded."""
    ledger = state.ledger
    failed = [each for each in review.judged if each.has_failed]
    is_conversation = review.judged and all(each.ruling.verdict == "no_fact" for each in review.judged)
    has_leads = not ledger.searches or any(search.hits for search in ledger.searches)
    own = [each for each in ledger.sources.values() if not each.of_thread]  # the thread comes unasked
    has_tried = (
        ledger.computations
        or any(ledger.knows(each.id) for each in review.draft.files)
        or any(not each.supplied for each in own)
        or any(
            not ledger.sources[each.url].of_thread or each.id in review.draft.markdown
            for each in ledger.passages.values()
        )
    )
    if has_leads and not has_tried and (review.draft.gaps or not is_conversation):
        kind, text = "unread", UNREAD
    elif failed:
        kind, text = "checks", f"{REPAIR}\n{fenced(map(_returned, failed))}"
    else:
        return None
    if kind in state.objections:
        return None
    state.objections.add(kind)
    if kind == "checks":  # what failed for want of a passage is judged again, since the writer may find one
        for each in failed:
            if each.ruling.verdict == "not_found" and not each.claim.cited:
                state.rulings.pop(each.claim.key, None)
    return text
