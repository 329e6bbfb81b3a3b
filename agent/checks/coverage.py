"""The Coverage note: the gaps that bear on the answer. The writer names some, and code adds what it knows."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import PurePosixPath

from agent.checks.review import Review
from agent.reading.document import Document
from agent.report.draft import plain
from agent.report.ledger import Source
from agent.report.report import Report
from agent.report.types import Coverage
from agent.report.wording import Phrase, counted, say, shortened, source_name
from agent.search.history.index import IndexedChannel
from agent.state import RunState
from agent.text.words import words

MAX_LINES = 4
LINE_LENGTH = 300
OLD = timedelta(days=365)
COPY_RUN = 6  # words in a row
COPY_SHARE = 0.6
SHORTEST_COPY = 12  # runs; two sources may well put one short fact in the same words


def assess_written(report: Report, review: Review, state: RunState) -> None:
    draft = review.draft
    own = [
        shortened(gap, LINE_LENGTH)
        for gap in map(plain, [*draft.gaps, *_carried(report, review, state)])
        if gap
    ]
    has_backing = bool(report.citations or report.calculations)
    is_baseless = not has_backing and any(each.has_failed for each in review.judged)
    if not own and (draft.unanswered or not (report.body or report.datasets) or is_baseless):
        own = list(_nothing_found(state))
    elif own and not has_backing:
        own += filter(None, [_searched_for(state)])
    own += [
        say(
            state.phrases,
            Phrase.BRANCH_FAILED,
            topic=f"“{plain(branch.sub_question or '')}”",
            reason=branch.failure,
        )
        for branch in state.branches or []
        if branch.failure
    ]
    lasting = [*_gaps(own, report, state), *_doubts(report, state)]
    _set(report, [*_failed_checks(review, state), *lasting, *_disputes(review, state)], has_backing)
    report.coverage.unanswered, report.coverage.gaps = draft.unanswered, list(dict.fromkeys(lasting))


def assess_quoted(report: Report, gaps: list[str], state: RunState) -> None:
    missing = gaps if report.citations else [*_nothing_found(state), *gaps]
    ledger = state.ledger
    seen = {each.url for each in ledger.passages.values() if not each.verbatim and not each.page}
    if images := sorted(source_name(url) for url in seen if ledger.sources[url].supplied):
        missing = [*missing, f"What a model read from {_listed(images)} cannot be quoted."]
    _set(report, [*_gaps(missing, report, state), *_doubts(report, state)], bool(report.citations))


def assess_fact_check(report: Report, state: RunState) -> None:
    verdicts, gaps = [claim.verdict for claim in report.claims], []
    if unsettled := verdicts.count("not_found"):
        gaps.append(f"No source settles {counted(unsettled, 'claim')}. That does not make a claim false.")
    if unjudged := verdicts.count("unjudged"):
        gaps.append(f"No model ruled on {counted(unjudged, 'claim')}, so each has only its closest passage.")
    if not verdicts and state.ending == "answered":
        gaps.append("The text makes no claim that could be checked.")
    _set(report, _gaps(gaps, report, state), bool(report.citations))


def add_sources_out_of_reach(
    report: Report, state: RunState, withholds_corpus: bool, unread: list[Document]
) -> None:
    """What any kind of report has to admit. `unread` is the corpus's files that could not be read."""
    gaps = [say(state.phrases, Phrase.NO_CORPUS)] if withholds_corpus else []
    cited = _cited_sources(report, state)
    gaps += [
        say(state.phrases, Phrase.EXPIRED, source=source_name(source.url), date=source.read_at.date())
        for source in cited
        if source.expired and source.read_at
    ]
    # Only its name tells what an unread file is about. A newer version is named like the one that was cited.
    named = [state.topic, *(search.query for search in state.ledger.searches)]
    wanted = set(words(" ".join([*named, *(f"{_stem(source.url)} {source.title}" for source in cited)])))
    bearing = [file for file in unread if wanted.intersection(words(_stem(file.url)))]
    is_unanswered = report.coverage.level == "none" and report.coverage.note
    gaps += _unread(bearing or (unread if is_unanswered else []), state)
    if gaps:
        _set(report, [*gaps, *(report.coverage.note or "").splitlines()], report.coverage.level != "none")


def add_servers_not_heard(report: Report, state: RunState, servers: list[str]) -> None:
    """`servers` names the MCP servers that the run may use."""
    gaps = [
        say(state.phrases, Phrase.SERVER_FAULT, name=f"“{name}”", fault=fault)
        for name, fault in state.server_faults.items()
    ]
    if servers and report.mode == "quotes" and not state.model and report.coverage.level != "good":
        gaps.append(f"Quote mode calls no tools, so these MCP servers were not asked: {_listed(servers)}.")
    if gaps:
        _set(report, [*gaps, *(report.coverage.note or "").splitlines()], report.coverage.level != "none")


def add_history_out_of_reach(report: Report, state: RunState, channels: list[IndexedChannel]) -> None:
    """Missing chat bears on an answer that falls short, and on a question that names its channel."""
    is_short = bool(report.coverage.note)
    fetching = [f"#{each.name}" for each in channels if not each.is_complete]
    fetching = [name for name in fetching if is_short or name in state.topic]
    gaps = [say(state.phrases, Phrase.STILL_FETCHING, channels=_listed(fetching))] if fetching else []
    if is_short and state.question.reach.withholds_history:
        gaps.append(say(state.phrases, Phrase.NO_HISTORY))
    if gaps and not state.filters.sites:
        _set(report, [*(report.coverage.note or "").splitlines(), *gaps], report.coverage.level != "none")


def add_flags(report: Report) -> None:
    """For a report that has gained citations since it was assessed."""
    if any(_flags(report)):
        _set(report, (report.coverage.note or "").splitlines(), has_backing=True)


def _set(report: Report, gaps: list[str], has_backing: bool) -> None:
    """Gaps beyond the fourth join the shortest line while there is room, and else the warnings."""
    flags = list(dict.fromkeys(_flags(report)))
    for flag in flags:  # a note that is set again holds them already
        gaps = [gap.replace(flag, "").strip() for gap in gaps]
    gaps = list(dict.fromkeys(filter(None, [*flags, *gaps])))
    lines = gaps[:MAX_LINES]
    for gap in gaps[MAX_LINES:]:
        shortest = min(range(MAX_LINES), key=lambda index: len(lines[index]))
        if len(lines[shortest]) + len(gap) < 2 * LINE_LENGTH:
            lines[shortest] += f" {gap}"
        else:
            report.warnings.append(say(report.phrases, Phrase.ALSO_NOT_COVERED, gap=gap))
    report.coverage = Coverage(
        level="none" if not has_backing else "thin" if lines else "good",
        note="\n".join(lines) or None,
        unanswered=report.coverage.unanswered,
        gaps=report.coverage.gaps,
    )


def _flags(report: Report) -> Iterator[str]:
    """What opens the note, whatever else it says."""
    for cited in report.citations:
        if cited.paper and cited.paper.retracted:
            yield say(report.phrases, Phrase.RETRACTED_PAPER, title=f"“{shortened(cited.title, 120)}”")
    for cited in report.citations:
        if cited.archived:
            yield say(report.phrases, Phrase.ARCHIVED, source=source_name(cited.url), date=cited.archived)


def _gaps(missing: list[str], report: Report, state: RunState) -> list[str]:
    """A search or a page that failed bears on the answer only if something is missing from it."""
    ledger = state.ledger
    is_short = bool(missing) or all(search.failure for search in ledger.searches)
    return [
        *_early_ending(state),
        *(_failed_searches(state) if is_short else []),
        *_unread([source for source in ledger.sources.values() if source.supplied], state),
        *missing,
        *_unread([source for source in ledger.sources.values() if missing and not source.supplied], state),
        *_partly_read(report, state, bool(missing)),
    ]


def _partly_read(report: Report, state: RunState, is_missing: bool) -> Iterator[str]:
    """Of the sources that the answer rests on. Lost text always matters; a picture, if there is a gap."""
    cited = {citation.url for citation in report.citations}
    partial = [
        f"{source_name(source.url)} ({shortened(source.reason, LINE_LENGTH // 2).rstrip('.')})"
        for source in state.ledger.sources.values()
        if source.status == "read" and source.reason and (source.cut or is_missing)
        if source.url in cited or source.is_newly_supplied or (is_missing and not cited)
    ]
    if partial:
        yield say(state.phrases, Phrase.PARTLY_READ, sources=_listed(partial))


def _carried(report: Report, review: Review, state: RunState) -> list[str]:
    """A follow-up inherits the last report's gaps if it only rewords that."""
    if not state.branches and state.earlier_reports:
        before, now = (
            {cited.passage for cited in each.citations} for each in (state.earlier_reports[-1], report)
        )
        if state.ledger.searches or (now and not now & before):
            return []
    return [gap for number, gap in enumerate(state.open_gaps, 1) if number not in review.draft.closed_gaps]


def _early_ending(state: RunState) -> Iterator[str]:
    if state.ending == "stopped":
        yield say(state.phrases, Phrase.STOPPED)
    elif state.ending == "out_of_budget":
        yield say(state.phrases, Phrase[f"{state.limit}_limit".upper()])


def _failed_searches(state: RunState) -> Iterator[str]:
    searches = state.ledger.searches
    worked = {search.query for search in searches if not search.failure}
    failed = [search for search in searches if search.failure and search.query not in worked]
    if failed and (failure := failed[-1].failure):
        which = say(state.phrases, Phrase.SEARCH_FAILED, query=f"“{shortened(failed[-1].query, 60)}”")
        yield f"{which + ' ' if worked else ''}{failure[0].upper()}{failure[1:].rstrip('.')}."


def _nothing_found(state: RunState) -> Iterator[str]:
    if state.ending == "stopped":
        yield say(state.phrases, Phrase.NOTHING_YET)
    elif (tried := _searched_for(state)) or not state.ledger.searches:
        yield f"{say(state.phrases, Phrase.NOTHING_FOUND)} {tried}".strip()


def _searched_for(state: RunState) -> str:
    searches = [search for search in state.ledger.searches if search.hits or not search.failure]
    queries = list(dict.fromkeys(f"“{shortened(search.query, 60)}”" for search in searches))
    return say(state.phrases, Phrase.SEARCHED_FOR, queries=_listed(queries)) if queries else ""


def _failed_checks(review: Review, state: RunState) -> Iterator[str]:
    verdicts = {each.ruling.verdict for each in review.judged}
    if "contradicted" in verdicts:
        yield say(state.phrases, Phrase.PART_REMOVED)
    if "unjudged" in verdicts:
        yield say(state.phrases, Phrase.ALL_UNJUDGED if review.is_unjudged else Phrase.SOME_UNJUDGED)
    elif "not_found" in verdicts:
        yield say(state.phrases, Phrase.NOT_BACKED)


def _disputes(review: Review, state: RunState) -> Iterator[str]:
    for key, quote in dict.fromkeys(each.ruling.dispute for each in review.judged if each.ruling.dispute):
        for passage in state.ledger.passages_behind([key])[:1]:
            source = state.ledger.sources[passage.url]
            where = ", ".join(map(str, filter(None, [source_name(source.url), source.published])))
            where = passage.posted.byline if passage.posted and passage.posted.channel else where
            said = shortened(quote, 200)
            yield say(
                state.phrases, Phrase.DISPUTE, quote=f"“{said}”" if passage.verbatim else said, source=where
            )


def _doubts(report: Report, state: RunState) -> Iterator[str]:
    """About findings that their own passages do back."""
    for statement in report.answer:
        cited = [report.citations[number - 1] for number in statement.citations]
        by_url = {each.url: each.passage for each in cited if not each.channel}
        first, *others = list(by_url.values()) or [""]
        if others and all(_is_copy(first, other) for other in others):
            yield say(
                state.phrases, Phrase.COPIES, sites=_listed(list(dict.fromkeys(map(source_name, by_url))))
            )
    dates = [source.published for source in _cited_sources(report, state)]
    if dates and all(dates) and state.is_about_now and not any(each.channel for each in report.citations):
        newest = max(filter(None, dates))
        if state.today - newest > OLD:
            yield say(state.phrases, Phrase.OLD, date=newest)


def _is_copy(first: str, second: str) -> bool:
    fewer, more = sorted((_runs(first), _runs(second)), key=len)
    return len(fewer) >= SHORTEST_COPY and len(fewer & more) >= COPY_SHARE * len(fewer)


def _runs(text: str) -> set[tuple[str, ...]]:
    terms = words(text)
    return {tuple(terms[start : start + COPY_RUN]) for start in range(len(terms) - COPY_RUN + 1)}


def _cited_sources(report: Report, state: RunState) -> list[Source]:
    urls = dict.fromkeys(state.ledger.source_behind(cited.url) for cited in report.citations)
    return [state.ledger.sources[url] for url in urls if url in state.ledger.sources]


def _unread(sources: Iterable[Source | Document], state: RunState) -> list[str]:
    failed = [
        f"{source_name(source.url)} ({(source.reason or source.status).rstrip('.')})"
        for source in sources
        if source.status != "read"
    ]
    return (
        [say(state.phrases, Phrase.UNREAD, sources=_listed(list(dict.fromkeys(failed)), most=5))]
        if failed
        else []
    )


def _stem(url: str) -> str:
    return PurePosixPath(source_name(url)).stem


def _listed(items: list[str], most: int = 3) -> str:
    return ", ".join(items[:most]) + (f" (+{len(items) - most})" if items[most:] else "")
