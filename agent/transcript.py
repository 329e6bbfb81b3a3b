"""What a model is shown of a run. The transcript only grows at its end, unless it has to be folded."""

from collections.abc import Iterable

from agent import prompts
from agent.fencing import fenced, neutralised, source_lines
from agent.models.protocol import Message
from agent.reading.document import CORRECTION, THREAD
from agent.report import markdown
from agent.report.ledger import Evidence, Ledger
from agent.report.report import Report, body_blocks
from agent.report.tree import Block, Text, walk
from agent.report.wording import EXACT_RESULT
from agent.search.ranking import Ranker
from agent.state import Branch, RunState

THREAD_EVIDENCE_CHARS = 8_000
TEAM_EVIDENCE_CHARS = 30_000
LAST_REMARKS, REMARK_CHARS = 30, 1_500
OPENING_LENGTH = 2  # the system prompt and the brief


async def first_messages(
    state: RunState, branch: Branch, ranker: Ranker, briefing: str = ""
) -> list[Message]:
    if branch.sub_question:
        parts = [prompts.BRANCH, f"The larger question: {state.topic}", *_circumstances(state), briefing]
        parts.append(f"Your part: {branch.sub_question}")
    else:
        parts = [*(_earlier_report(report, state.ledger) for report in state.earlier_reports)]
        parts += ["" if state.branches else _open_gaps(state)]
        parts += [await _thread_evidence(state, ranker), *_circumstances(state), briefing]
        parts.append(f"Question: {state.question.text}")
    messages = [
        Message(role="system", content=prompts.system(state.today)),
        Message(role="user", content=_joined(parts)),
    ]
    if state.branches and branch is state.main:
        noted = _noted_passages(state.ledger)
        findings = _joined([_work_so_far(state), _evidence(state.ledger, noted, TEAM_EVIDENCE_CHARS)])
        messages.append(
            Message(role="user", content=_joined([findings, _open_gaps(state), prompts.WRITE_UP]))
        )
    return messages


def conversation(state: RunState) -> str:
    """The thread's earlier questions and reports, and its last messages, for a call that cites nothing."""
    parts = [_earlier_report(report, state.ledger) for report in state.earlier_reports]
    if remarks := state.question.remarks[-LAST_REMARKS:]:
        lines = (neutralised(f"{remark.author}: {remark.text[:REMARK_CHARS]}") for remark in remarks)
        parts.append(f"People in the thread said, just before the question:\n{fenced(lines)}")
    return _joined(parts)


def size(branch: Branch) -> int:
    """In characters."""
    return sum(
        len(message.content) + sum(len(call.arguments) for call in message.tool_calls)
        for message in branch.messages
    )


def fold(state: RunState, branch: Branch) -> None:
    """Replaces all turns with a summary of about a third of their size. Notes and their passages stay."""
    ledger = state.ledger
    passages = [*_noted_passages(ledger), *_best_of_each_source_first(ledger)]
    parts = [
        "Earlier turns were folded to save room.",
        _work_so_far(state),
        _evidence(ledger, passages, size(branch) // 3),
        _open_gaps(state) if state.branches and branch is state.main else "",
        *(f"The asker added: {text}" for text in state.steering[: state.steering_heard]),
        prompts.LAST_TURN if branch.last_turn else "Go on from here.",
    ]
    branch.messages[OPENING_LENGTH:] = [Message(role="user", content=_joined(parts))]


def numbered_plan(ledger: Ledger) -> str:
    return "\n".join(f"{number}. {sub_question}" for number, sub_question in enumerate(ledger.plan, 1))


def _circumstances(state: RunState) -> Iterable[str]:
    ledger, filters = state.ledger, state.filters
    if instructions := state.question.instructions:
        yield f"Standing instructions of this channel's admins. Rules on evidence go first.\n{instructions}"
    if language := state.question.language:
        yield f"Answer in this channel's language, not the question's, unless asked to: {language}"
    supplied = [
        neutralised(f"{source.url} ({source.title if source.status == 'read' else source.reason})")
        for source in ledger.sources.values()
        if source.supplied
    ]
    if supplied:
        yield (
            "The asker supplied these sources last, so “this file” or “this page” means them. "
            f"Use them before you search:\n{fenced(supplied)}"
        )
    if said := [each for each in ledger.passages.values() if each.url.startswith(CORRECTION)]:
        yield f"{prompts.CORRECTIONS}\n{_evidence(ledger, said, THREAD_EVIDENCE_CHARS)}"
    if cited_then := [each for each in ledger.passages.values() if each.url in state.lead_urls]:
        yield f"{prompts.LEADS}\n{_evidence(ledger, cited_then, THREAD_EVIDENCE_CHARS)}"
    if state.changed_urls:
        changed = fenced(map(neutralised, state.changed_urls))
        yield f"These have changed or gone since the earlier reports. `read` them again:\n{changed}"
    if ledger.rejected_urls:
        yield f"The asker rejected these sources. Use others: {' '.join(sorted(ledger.rejected_urls))}"
    if wanted := filters.model_dump(mode="json", exclude_defaults=True):
        yield f"Every search is filtered for you: {wanted}"


def _earlier_report(report: Report, ledger: Ledger) -> str:
    """As it was written, with ids in place of its numbers."""
    by_text = {(each.cited_as(each.url), each.text): each.id for each in ledger.passages.values()}
    ids = {number: by_text.get((each.url, each.passage)) for number, each in enumerate(report.citations, 1)}
    blocks = [block.model_copy(deep=True) for block in body_blocks(report)]
    for block in walk(blocks):
        for span in block.spans if isinstance(block, Text) else []:
            if span.citation:  # in marks that `neutralised` leaves alone
                span.text = f"\ue000{ids[span.citation]}\ue001" if ids[span.citation] else ""
            elif span.label in ("inference", "calculated"):
                span.text = ""
    lines = [report.message or "", *(f"{claim.verdict}: {claim.claim}" for claim in report.claims)]
    lines.append(markdown.write([block for block in blocks if not _is_a_remark(block)]))
    lines += _files(report)
    said = fenced(map(neutralised, lines)).replace("\ue000", "[").replace("\ue001", "]")
    numbers = ", ".join(f"{number} = {key or 'no longer available'}" for number, key in ids.items())
    key = f"\nThe source numbers that the asker saw: {numbers}" if ids else ""
    return f"Asked earlier in this thread: {report.question}\nYou answered:\n{said}{key}"


def _files(report: Report) -> Iterable[str]:
    """What "chart that" or "as a line chart" has to name again."""
    for data in report.datasets:
        if data.asked_as:
            yield f"File: {data.asked_as} of {data.origin}, “{data.title}”, columns {data.columns[:30]}"
    for chart in report.charts:
        columns = [chart.axis, *(series.name for series in chart.series)]
        of = chart.origin or "the table above, which a new chart needs in `markdown` again"
        yield f"File: {chart.kind} of {of}, “{chart.title}”, columns {columns}"


def _is_a_remark(block: Block) -> bool:
    """By code. The sources under a table are not, since its cells may have no other."""
    return block.kind == "small" and not any(span.citation for span in block.spans)


def _open_gaps(state: RunState) -> str:
    lines = [neutralised(f"{number}. {gap}") for number, gap in enumerate(state.open_gaps, 1)]
    carried = (
        f"Open gaps. Code adds them to {'your report' if state.branches else 'a mere rewording'}, "
        "unless you name them in `closed_gaps`. So leave them out of `gaps` and `markdown`."
    )
    return f"{carried}\n{fenced(lines)}" if lines else ""


async def _thread_evidence(state: RunState, ranker: Ranker) -> str:
    """What the last report cited, then whatever else fits the new question best."""
    earlier = [passage for passage in state.ledger.passages.values() if _is_earlier(passage, state.ledger)]
    if not earlier or not state.earlier_reports:
        return ""
    last = state.earlier_reports[-1]
    cited = {citation.passage for citation in last.citations}
    scores = await ranker.scores(f"{state.topic} {last.question}", earlier)
    ranked = sorted(zip(earlier, scores, strict=True), key=lambda pair: (pair[0].text not in cited, -pair[1]))
    room = THREAD_EVIDENCE_CHARS + sum(map(len, cited)) // 2
    shown = _evidence(state.ledger, [passage for passage, _ in ranked], room)
    if computed := _computed(state.ledger):
        shown += f"\n{fenced(map(neutralised, computed))}"
    return f"Already read in this thread, and citable. `read` finds more on these pages at once:\n{shown}"


def _computed(ledger: Ledger) -> list[str]:
    return [f"Computed {key}: {done.output}" for key, done in ledger.computations.items()]


def _is_earlier(passage: Evidence, ledger: Ledger) -> bool:
    source = ledger.sources[passage.url]
    return source.earlier or (source.of_thread and not source.url.startswith((THREAD, CORRECTION)))


def _work_so_far(state: RunState) -> str:
    ledger = state.ledger
    log = [f"Searched: {search.query} ({search.failure or 'done'})" for search in ledger.searches]
    log += [
        f"Opened: {source.url} ({source.status})"
        for source in ledger.sources.values()
        if not source.url.startswith(EXACT_RESULT)
    ]
    unread = [
        hit.url for search in ledger.searches for hit in search.hits[:3] if hit.url not in ledger.sources
    ]
    log += [f"Found, not opened: {url}" for url in list(dict.fromkeys(unread))[-8:]]
    log += _computed(ledger)
    log += [f"Note: {note.finding} ({', '.join(note.passage_ids)})" for note in ledger.notes]
    for branch in state.branches or []:
        log += [f"Not researched: {branch.sub_question}"] if branch.failure else []
    return f"Sub-questions:\n{numbered_plan(ledger)}\n\nWork so far:\n{fenced(map(neutralised, log))}"


def _noted_passages(ledger: Ledger) -> list[Evidence]:
    return ledger.passages_behind([key for note in ledger.notes for key in note.passage_ids])


def _best_of_each_source_first(ledger: Ledger) -> list[Evidence]:
    """Passages enter the ledger best first, so their place among their source's is their rank."""
    seen: dict[str, int] = {}
    ranks: dict[str, int] = {}
    for passage in ledger.passages.values():
        ranks[passage.id] = seen[passage.url] = seen.get(passage.url, 0) + 1
    return sorted(ledger.passages.values(), key=lambda passage: ranks[passage.id])


def _evidence(ledger: Ledger, passages: list[Evidence], room: int) -> str:
    by_source: dict[str, list[Evidence]] = {}
    for passage in dict.fromkeys(passages):
        room -= len(passage.text) + len(passage.context)
        if room < 0 and by_source:
            break
        by_source.setdefault(passage.url, []).append(passage)
    return fenced(line for url, kept in by_source.items() for line in source_lines(ledger.sources[url], kept))


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))
