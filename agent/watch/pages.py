"""The first step of a check: are the cited pages still there, and do they still say it?"""

import asyncio
import re
from datetime import timedelta

from agent.events import Reading
from agent.library import Library
from agent.reading.document import Document, Passage
from agent.reading.ranking import Ranker
from agent.report.types import Change
from agent.report.wording import source_name
from agent.tools.read import present
from agent.tools.tool import Run
from agent.watch.baseline import Finding, WatchedPage
from agent.watch.evidence import citation, finding_at
from agent.watch.lines import Line
from agent.watch.progress import Progress
from agent.watch.revision import Revision, Successor
from agent.watch.significance import is_missed, matters

GONE_AFTER = timedelta(hours=48)
GONE_AFTER_NOT_FOUND = 3  # checks in a row, however close together
MAX_OTHER_QUOTES = 40
STUB_CHARS = 600
_OUTAGE = re.compile(
    r"maintenance|temporar(?:il)?y|unavailable|be (?:right )?back|back (?:soon|shortly)|try again"
    r"|went wrong|(?:server|database|internal) error|bad gateway|not (?:be )?found",
    re.IGNORECASE,
)


class Revalidation:
    def __init__(self, library: Library, ranker: Ranker, run: Run, progress: Progress) -> None:
        self._library, self._ranker, self._run, self._progress = library, ranker, run, progress
        self._baseline = progress.baseline

    async def of_all_pages(self) -> None:
        rejected = self._run.state.ledger.rejected_urls
        self._baseline.pages = [page for page in self._baseline.pages if page.url not in rejected]
        for changes in await asyncio.gather(*map(self._revalidate, self._baseline.pages)):
            self._progress.changes += changes

    async def _revalidate(self, page: WatchedPage) -> list[Change]:
        run = self._run
        run.emit(Reading(url=page.url, name=source_name(page.url)))
        # Not as a public page: the asker may have linked it. The cache updates one that it has anyway.
        document = await self._library.open(page.url, refresh=True, use_corpus=run.state.question.use_corpus)
        if document.status != "read":
            return self._miss(page, document)
        changes = []
        if document.digest != page.digest:
            old = await known_passages(page, run)
            fates = await self._ranker.off_loop(lambda: _fates(page, Revision(old, document)))
            if not any(fates) and _is_stub(document, old):
                reason = "It shows a notice in place of its content."
                return self._miss(page, Document(url=page.url, status="empty", reason=reason))
            if changes := self._compare(page, document, fates):
                await present(
                    document, [found.passage for found in page.findings if not found.is_withdrawn], run
                )
            elif not self._baseline.is_answered:
                self._progress.updated.append(page.url)
        page.missing_since, page.misses, page.is_gone = None, 0, False
        return changes

    def _compare(self, page: WatchedPage, document: Document, fates: list[Successor | None]) -> list[Change]:
        """The page is only rebased with a change, so small edits cannot add up unnoticed."""
        changes: list[Change] = []
        findings = []
        for finding, fate in zip(page.findings, fates, strict=True):
            own = self._changes(finding, fate, page, document)
            changes += own
            if fate:
                kept = {"said": finding.said, "is_premise": finding.is_premise} if not own else {}
                findings.append(finding_at(fate.line, document).model_copy(update=kept))
            elif own or finding.is_withdrawn:
                findings.append(finding.model_copy(update={"is_withdrawn": True}))
        if changes:
            superseded = [change.before.quote for change in changes if change.before]
            quotes = list(dict.fromkeys(self._baseline.other_quotes + superseded))
            self._baseline.other_quotes = quotes[-MAX_OTHER_QUOTES:]
            page.rebase(document, findings)
        # Two statements may rest on one sentence.
        return list(
            {
                (c.kind, c.old, c.new, (c.before or c.after or c).model_dump_json()): c for c in changes
            }.values()
        )

    def _changes(
        self, finding: Finding, fate: Successor | None, page: WatchedPage, document: Document
    ) -> list[Change]:
        topic, before = self._baseline.topic, citation(finding, page)
        if fate is None:
            if finding.is_withdrawn or not is_missed(finding, page.findings, topic):
                return []
            return [Change(kind="withdrawn", said=finding.said, before=before)]
        after = citation(finding_at(fate.line, document), document)
        found = [each for each in fate.differences if matters(each.term, finding, topic)]
        if finding.is_withdrawn and not found:
            return [Change(kind="new", after=after)]
        return [
            Change(kind="changed", old=each.old, new=each.new, said=finding.said, before=before, after=after)
            for each in found
        ]

    def _miss(self, page: WatchedPage, document: Document) -> list[Change]:
        page.missing_since, page.misses = page.missing_since or document.read_at, page.misses + 1
        standing = [finding for finding in page.findings if not finding.is_withdrawn]
        if page.is_gone or not standing:
            return []
        is_deleted = document.status == "not_found" and page.misses >= GONE_AFTER_NOT_FOUND
        reason = (document.reason or document.status).rstrip(".")
        if not is_deleted and document.read_at - page.missing_since < GONE_AFTER:
            self._progress.unchecked.append(f"{source_name(page.url)} ({reason})")
            return []
        page.is_gone = True
        self._run.state.ledger.record_document(document)
        note = f"It could not be read since {page.missing_since:%Y-%m-%d}. {reason[0].upper()}{reason[1:]}."
        return [Change(kind="gone", said=standing[0].said, before=citation(standing[0], page), note=note)]


async def known_passages(page: WatchedPage, run: Run) -> list[Passage]:
    """The version of a page that the baseline knows, or what the baseline itself has of it."""
    shelved = await run.surroundings.shelf.get(page.digest) if page.digest else None
    standing = dict.fromkeys(finding.passage for finding in page.findings if not finding.is_withdrawn)
    return shelved.passages if shelved else list(standing)


def _fates(page: WatchedPage, revision: Revision) -> list[Successor | None]:
    return [revision.successor(Line(finding.quote, finding.passage)) for finding in page.findings]


def _is_stub(document: Document, old: list[Passage]) -> bool:
    """An outage that is served with status 200."""
    if len(document.text) > STUB_CHARS or any(passage.text in document.text for passage in old):
        return False
    has_shrunk = sum(len(passage.text) for passage in old) > 10 * max(len(document.text), STUB_CHARS / 3)
    return has_shrunk or bool(_OUTAGE.search(f"{document.title} {document.text}"))
