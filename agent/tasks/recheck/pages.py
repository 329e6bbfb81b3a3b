"""The first step of a check: are the cited pages still there, and do they still say it?"""

import asyncio
from datetime import timedelta
from functools import partial

from agent.baseline import PageLine, RecheckState, WatchedPage, WatchedQuote, quoted_lines
from agent.checks.judge import Judge
from agent.events import Reading
from agent.reading.document import ABSTRACT_ONLY, Document, Passage
from agent.report.ledger import Ledger
from agent.report.rulings import Claim, Ruling
from agent.report.types import Change, Citation
from agent.report.wording import link_to, shortened, source_name
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.tasks.recheck.revision import Difference, Revision, differing_words, values
from agent.text.words import words
from agent.tools.showing import present
from agent.tools.tool import ToolContext

GONE_AFTER = timedelta(hours=48)
GONE_AFTER_NOT_FOUND = 3  # checks in a row, however close together
STUB_CHARS = 600
OTHER_PASSAGES = 2  # that the judge sees, in case the fact has moved

LineRuling = tuple[Ruling, PageLine | None]  # with the line that it rests on
_KEPT_OUT = {
    True: "the team's documents (they may not be used here)",
    False: "the web (it may not be used here)",
}


class PageCheck:
    def __init__(
        self, sources: Sources, ranker: Ranker, judge: Judge, context: ToolContext, progress: RecheckState
    ) -> None:
        self._sources, self._ranker, self._judge, self._context = sources, ranker, judge, context
        self._state, self._progress, self._baseline = context.state, progress, progress.baseline
        self._minor_misses: list[str] = []  # of pages that back nothing now: named if no page was read

    async def of_all_pages(self) -> None:
        baseline, progress = self._baseline, self._progress
        pages = [page for page in baseline.pages if page.url not in self._state.ledger.rejected_urls]
        opened = list(zip(pages, await asyncio.gather(*map(self._open, pages)), strict=True))
        baseline.pages = [page for page, document in opened if document]
        progress.set_aside = [page for page, document in opened if not document]
        progress.unchecked += list({_KEPT_OUT[page.is_team is not False] for page in progress.set_aside})
        for changes in await asyncio.gather(*(self._check(page, found) for page, found in opened if found)):
            progress.changes += changes
        if all(page.misses for page in baseline.pages):
            progress.unchecked += self._minor_misses

    async def _open(self, page: WatchedPage) -> Document | None:
        """None if it is, or may be, among what this check may not use."""
        if page.url.startswith("file:") or (page.is_team is None and await self._sources.holds(page.url)):
            page.is_team = True
        if not self._state.question.use_corpus if page.is_team else self._sources.withholds_web:
            return None
        self._context.emit(Reading(url=page.url, name=source_name(page.url)))
        # Not as a public page: the asker may have linked it. The cache updates one that it has anyway.
        document = await self._sources.open(page.url, refresh=True)
        if document.audience == "team":
            page.is_team = True
        elif page.is_team is None and all(found.quote in document.text for found in page.findings):
            page.is_team = False
        if page.is_team is None and self._sources.withholds_corpus:
            return None
        if document.reason == ABSTRACT_ONLY and any(
            each.quote not in document.text for each in page.standing
        ):
            return Document(url=page.url, status="unreachable", reason=ABSTRACT_ONLY)  # nothing was withdrawn
        return (
            Document(url=page.url, status="unreachable", reason=document.outage)
            if document.expired
            else document
        )

    async def _check(self, page: WatchedPage, document: Document) -> list[Change]:
        if document.status != "read":
            return self._miss(page, document)
        changes: list[Change] = []
        if document.digest not in (page.digest, page.last_digest):
            old = await page.known_passages(page.digest, self._context.hooks.shelf)
            revision = await self._ranker.off_loop(lambda: Revision(old, document, self._ranker))
            lines = await self._ranker.off_loop(lambda: [revision.successor(f.line) for f in page.findings])
            if not any(lines) and _is_stub(document, page, old):
                reason = "It shows a notice in place of its content."
                return self._miss(page, Document(url=page.url, status="empty", reason=reason))
            self._progress.updated[page.url] = page.digest
            changes = await self._compare(page, document, revision, lines)
        page.missing_since, page.misses, page.is_gone = None, 0, False
        return changes

    async def _compare(
        self, page: WatchedPage, document: Document, revision: Revision, lines: list[PageLine | None]
    ) -> list[Change]:
        """The page is only rebased with a change, so small edits cannot add up unnoticed."""
        verdicts = await self._verdicts(page, document, lines)
        changes: list[Change] = []
        findings = []
        for at, (finding, line) in enumerate(zip(page.findings, lines, strict=True)):
            found = (
                await self._ranker.off_loop(partial(revision.differences, finding.line, line)) if line else []
            )
            relied_on = [each for each in found if _rests_on(finding, each.old)]
            if verdict := verdicts.get(at):
                line, found = _as_judged(finding, line, relied_on or found, verdict, lines)
            else:
                found = relied_on
            before, now = citation_of(finding, page), line and WatchedQuote.at(line, document)
            said = self._progress.said(finding)
            if not now:
                is_missed = not finding.is_withdrawn and (bool(verdict) or self._is_missed(finding, page))
                own = [Change(kind="withdrawn", said=said, before=before)] * is_missed
                if own or finding.is_withdrawn:
                    findings.append(finding.model_copy(update={"is_withdrawn": True}))
            else:
                after = citation_of(now, document)
                own = [
                    Change(kind="changed", old=a, new=b, said=said, before=before, after=after)
                    for a, b in found
                ]
                own = own or [Change(kind="new", after=after)] * finding.is_withdrawn
                findings.append(now if own else finding.moved_to(now))
            # Two statements may rest on one sentence.
            changes += [
                new for new in own if all(new.model_copy(update={"said": c.said}) != c for c in changes)
            ]
        if changes:
            self._baseline.retire(each.before.quote for each in changes if each.before and each.after)
            page.rebase(document, findings)
            await present(document, [finding.passage for finding in page.standing], self._context)
        # A digest does not cover the margins, and a judge that gave no verdict is asked again.
        is_settled = all(verdicts.values()) and all(line.text in document.text for line in lines if line)
        page.last_digest = document.digest if is_settled else None
        return changes

    async def _verdicts(
        self, page: WatchedPage, document: Document, lines: list[PageLine | None]
    ) -> dict[int, LineRuling | None]:
        """By its place, what the judge says of each finding whose passage has changed."""
        state, ledger, claims = self._state, Ledger(), {}
        ledger.record_document(document)
        pairs = list(zip(page.findings, lines, strict=True))
        for at, (finding, line) in enumerate(pairs if self._judge.model and not state.quoting else []):
            if finding.is_withdrawn or (
                line
                and (line.passage.text, line.placed_key) == (finding.passage.text, finding.line.placed_key)
            ):
                continue
            # One page cannot back a statement that draws on others too, or on a calculation.
            others = (other for other in self._baseline.pages + self._progress.set_aside if other is not page)
            is_whole = (
                finding.said and not finding.is_premise and not any(o.has_said(finding.said) for o in others)
            )
            text = finding.said if is_whole else finding.quote
            scores = await self._ranker.scores(text, document.passages, document.title)
            ranked = sorted(zip(scores, document.passages, strict=True), key=lambda pair: -pair[0])
            shown = [now.passage for was, now in pairs if now and text in (was.said, was.quote)]
            shown += [passage for _, passage in ranked[:OTHER_PASSAGES]]
            cited = list(dict.fromkeys(ledger.record_passage(document.url, passage).id for passage in shown))
            heading = "" if is_whole else finding.passage.context
            claims[at] = Claim(text=text, heading=heading, cited=cited, is_fact=True)
        ruled: dict[str, Ruling] = {}
        await self._judge.rule([*claims.values()], ledger, state.budget, question=state.topic, known=ruled)

        def with_its_line(ruling: Ruling) -> LineRuling:
            passages = ((Passage(**ledger.passages[key].model_dump()), text) for key, text in ruling.quotes)
            return ruling, next((line for pair in passages for line in quoted_lines(*pair)), None)

        return {at: with_its_line(ruled[c.key]) if c.key in ruled else None for at, c in claims.items()}

    def _is_missed(self, finding: WatchedQuote, page: WatchedPage) -> bool:
        """Whether its removal takes something from the answer. A quote has context too."""
        if any(
            each.figure and not each.is_doubtful and _rests_on(finding, each.text)
            for each in values(finding.quote)
        ):
            return True
        wanted = set(words(finding.said or self._baseline.topic))
        quote = [
            other for other in page.findings if (other.passage, other.said) == (finding.passage, finding.said)
        ]
        return finding is max(quote, key=lambda other: len(wanted.intersection(words(other.quote))))

    def _miss(self, page: WatchedPage, document: Document) -> list[Change]:
        page.missing_since, page.misses = page.missing_since or document.read_at, page.misses + 1
        reason, site = (document.reason or document.status).rstrip("."), source_name(page.url)
        named = site if page.title in ("", site) else f"“{shortened(page.title, 60)}” at {site}"
        if page.is_gone or not page.standing:
            self._minor_misses.append(f"{named} ({reason})")
            return []
        is_deleted = document.status == "not_found" and page.misses >= GONE_AFTER_NOT_FOUND
        if not is_deleted and document.read_at - page.missing_since < GONE_AFTER:
            self._progress.unchecked.append(f"{named} ({reason})")
            return []
        page.is_gone, first = True, page.standing[0]
        self._state.ledger.record_document(document)
        note = f"It could not be read since {page.missing_since:%Y-%m-%d}. {reason[0].upper()}{reason[1:]}."
        return [
            Change(kind="gone", said=self._progress.said(first), before=citation_of(first, page), note=note)
        ]


def citation_of(finding: WatchedQuote, page: WatchedPage | Document) -> Citation:
    return Citation(
        url=page.url,
        title=page.title,
        quote=finding.quote,
        link=link_to(page.url, finding.quote, finding.passage.page),
        page=finding.passage.page,
        context=finding.passage.context,
        passage=finding.passage.text,
        published=page.published,
        paper=page.paper,
        read_at=finding.read_at,
        digest=page.digest or "",
    )


def _as_judged(
    finding: WatchedQuote,
    line: PageLine | None,
    found: list[Difference],
    verdict: LineRuling,
    lines: list[PageLine | None],
) -> tuple[PageLine | None, list[Difference]]:
    """The line that the finding now rests on, and how it differs."""
    ruling, deciding = verdict
    if ruling.verdict in ("supported", "inference"):
        return line or deciding, []
    if line and line.key != finding.line.key:
        return line, found or [differing_words(finding.quote, line.text)]
    if deciding and deciding not in lines:  # a correction that stands elsewhere
        return deciding, [differing_words(finding.quote, deciding.text)]
    return line, []


def _is_stub(document: Document, page: WatchedPage, old: list[Passage]) -> bool:
    """An outage that is served with status 200."""
    if len(document.text) > STUB_CHARS or any(passage.text in document.text for passage in old):
        return False
    has_shrunk = sum(len(passage.text) for passage in old) > 8 * len(document.text)
    return bool(page.standing) and (has_shrunk or document.title != page.title)


def _rests_on(finding: WatchedQuote, text: str) -> bool:
    """A statement rests on the values of its quote that it repeats, or on all if it repeats none."""
    repeated = [each.text for each in values(finding.quote) if each.is_in(finding.said)]
    return (
        finding.is_premise
        or not repeated
        or text in repeated
        or text not in [v.text for v in values(finding.quote)]
    )
