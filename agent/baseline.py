"""What a watch knows, as versioned JSON: the lines that were cited, and where to look for more."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import takewhile
from typing import Literal

from pydantic import BaseModel

from agent.reading.document import CORRECTION, THREAD, Document, DocumentStore, Paper, Passage
from agent.report.ledger import Ledger, Source
from agent.report.report import Report
from agent.report.types import Change, Statement
from agent.search.hits import page_key
from agent.search.provider import Filters
from agent.text.sentences import sentences

_WRAPPED = re.compile(r"\n(?=[a-z])")
_TYPOGRAPHY = str.maketrans("‘’‚“”„«»–—−‐‑", '\'\'\'"""""-----')


@dataclass(frozen=True)
class PageLine:
    """The unit that a watch compares: a sentence, a list item or a table row."""

    text: str  # verbatim
    passage: Passage

    @cached_property
    def key(self) -> str:
        return folded(self.text)

    @cached_property
    def placed_key(self) -> tuple[str, str]:
        """The same words under another heading, as in a list of prices, are another fact."""
        return self.key, folded(self.passage.context.rpartition(" > ")[2])


def folded(text: str) -> str:
    """The same for texts that differ only in typography."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold().split())


def common_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    """How many items the two begin with alike, and how many of the rest they end with."""
    head = sum(takewhile(bool, map(str.__eq__, old, new)))
    return head, sum(takewhile(bool, map(str.__eq__, old[head:][::-1], new[head:][::-1])))


def lines_of(passages: Iterable[Passage]) -> list[PageLine]:
    return [
        PageLine(passage.text[start:end], passage) for passage in passages for start, end in _spans(passage)
    ]


def quoted_lines(passage: Passage, quote: str) -> list[PageLine]:
    """The whole lines that a quote from this passage touches."""
    first = passage.text.find(quote)
    last = first + len(quote)
    return [PageLine(passage.text[a:b], passage) for a, b in _spans(passage) if a < last and first < b]


def _spans(passage: Passage) -> Iterator[tuple[int, int]]:
    is_typeset = passage.page is not None and " | " not in passage.text  # a PDF breaks lines anywhere
    text = re.sub(r"(?<!\n)\n(?!\n)" if is_typeset else _WRAPPED, " ", passage.text)
    end = 0
    for row in text.split("\n"):
        for part in [row.strip()] if " | " in row else sentences(row):
            start = text.index(part, end)
            end = start + len(part)
            if any(map(str.isalnum, part)):
                yield start, end


MAX_KNOWN_HITS = 1000
MAX_OTHER_QUOTES = 40
UNCHANGING = ("attachment:", "tool:", CORRECTION, THREAD)


class WatchedQuote(BaseModel):
    """One cited sentence or row."""

    quote: str
    passage: Passage
    read_at: datetime | None = None
    said: str = ""  # what a model wrote from it; empty if the quote itself was shown
    is_premise: bool = False  # `said` goes beyond it, as a conclusion does, so all of it matters
    is_withdrawn: bool = False  # reported so, and kept in case it comes back

    @classmethod
    def at(cls, line: PageLine, document: Document) -> "WatchedQuote":
        return cls(quote=line.text, passage=line.passage, read_at=document.read_at)

    @property
    def line(self) -> PageLine:
        return PageLine(self.quote, self.passage)

    def moved_to(self, now: "WatchedQuote") -> "WatchedQuote":
        return now.model_copy(update={"said": self.said, "is_premise": self.is_premise})


class WatchedPage(BaseModel):
    url: str
    title: str = ""
    published: date | None = None
    paper: Paper | None = None
    digest: str | None = None  # finds the version that the findings are from on the thread's shelf
    last_digest: str | None = None  # of a later version, which changed nothing
    is_team: bool | None = None  # whether it has been read from the corpus; None if that was not recorded
    findings: list[WatchedQuote] = []
    missing_since: datetime | None = None
    misses: int = 0  # checks in a row at which it could not be read
    is_gone: bool = False  # reported so

    def rebase(self, document: Document, findings: list[WatchedQuote]) -> None:
        self.title, self.published, self.digest = document.title, document.published, document.digest
        self.paper = document.paper
        self.findings = list({(finding.quote, finding.said): finding for finding in findings}.values())

    @property
    def standing(self) -> list[WatchedQuote]:
        return [finding for finding in self.findings if not finding.is_withdrawn]

    def has_said(self, said: str) -> bool:
        return any(finding.said == said for finding in self.findings)

    async def known_passages(self, digest: str | None, shelf: DocumentStore) -> list[Passage]:
        """That version of the page, or else what the baseline itself has of it."""
        shelved = await shelf.get(digest) if digest else None
        return shelved.passages if shelved else list(dict.fromkeys(found.passage for found in self.standing))


class Baseline(BaseModel):
    """With no arguments nothing is known: a check searches for the question, and all it finds is new."""

    version: Literal[1] = 1
    topic: str = ""  # the question in words that need no thread
    filters: Filters = Filters()  # also those that a model took from plain words
    is_answered: bool = False
    pages: list[WatchedPage] = []
    queries: list[str] | None = None  # None: search for the question
    private_queries: list[str] | None = None  # for the corpus alone; None if `queries` may hold such ones
    known_hits: list[str] = []  # by `fingerprint`, the oldest first
    rests_on_tools: bool = False  # which a check does not run again
    rests_on_chat: bool = False  # no word of a message is kept here, so that none has to be erased
    chat_until: datetime | None = None  # of the latest message that the watch has seen
    other_quotes: list[str] = []  # from attachments, or superseded: a page that repeats them is no news

    @property
    def standing(self) -> list[WatchedQuote]:
        return [finding for page in self.pages if not page.is_gone for finding in page.standing]

    def adopt(self, report: Report, ledger: Ledger) -> None:
        """Watches what a report cites."""
        self.rests_on_chat |= any(cited.channel for cited in report.citations)
        for url, finding in _findings(report, ledger):
            if url.startswith(UNCHANGING):
                self.retire([finding.quote])
                self.rests_on_tools |= url.startswith("tool:")
                continue
            page = self.page_for(ledger.sources[url])
            if all((known.quote, known.said) != (finding.quote, finding.said) for known in page.findings):
                page.findings.append(finding)

    def see(self, messages: Iterable[Passage]) -> None:
        times = [each.posted.at for each in messages if each.posted]
        self.chat_until = max(filter(None, [self.chat_until, *times]), default=None)

    def retire(self, quotes: Iterable[str]) -> None:
        self.other_quotes = list(dict.fromkeys([*self.other_quotes, *quotes]))[-MAX_OTHER_QUOTES:]

    def page_for(self, source: Source) -> WatchedPage:
        """The watched page at this address, which is added if need be."""
        if all(page.url != source.url for page in self.pages):
            self.pages.append(WatchedPage(**source.model_dump(), is_team=False))
        page = next(page for page in self.pages if page.url == source.url)
        page.is_team = source.audience == "team" or page.is_team
        return page

    def knows(self, url: str) -> bool:
        return fingerprint(url) in {*self.known_hits, *(fingerprint(page.url) for page in self.pages)}

    def know(self, urls: Iterable[str]) -> None:
        latest = dict.fromkeys(map(fingerprint, urls))
        self.known_hits = [*(key for key in self.known_hits if key not in latest), *latest][-MAX_KNOWN_HITS:]


def fingerprint(url: str) -> str:
    return hashlib.sha256("\0".join(page_key(url)).encode(errors="replace")).hexdigest()[:12]


def _findings(report: Report, ledger: Ledger) -> Iterator[tuple[str, WatchedQuote]]:
    inputs = {number for calculation in report.calculations for number in calculation.citations}
    # A model's description of a figure is in no page's text, so it cannot be looked for again.
    described = {passage.text for passage in ledger.passages.values() if not passage.verbatim}
    for said, statement in _claims(report):
        numbers = [number for number in statement.citations if not report.citations[number - 1].channel]
        said = said if numbers == statement.citations else ""  # it may repeat a message
        for number in numbers:
            cited = report.citations[number - 1]
            passage = Passage(text=cited.passage, context=cited.context, page=cited.page)
            for line in quoted_lines(passage, cited.quote) if cited.passage not in described else []:
                finding = WatchedQuote(quote=line.text, passage=passage, read_at=cited.read_at, said=said)
                finding.is_premise = statement.check != "supported" or number in inputs
                url = ledger.source_behind(cited.url)
                yield url if url in ledger.sources else THREAD, finding


def _claims(report: Report) -> Iterator[tuple[str, Statement]]:
    """Each statement with its words, if they are a model's."""
    for statement in report.answer + [said for section in report.sections for said in section.statements]:
        yield "" if statement.quoted else statement.text, statement
    for table in filter(None, (section.table for section in report.sections)):
        for row in table.rows:
            cells = zip(table.columns[1:], row.cells, strict=True)
            yield from ((f"{row.label}, {column}: {cell.text}", cell) for column, cell in cells if cell)


class RecheckState(BaseModel):
    """A check between two steps. Each replaces it whole, so the baseline is never ahead of `changes`."""

    step: Literal["pages", "searches", "research"] = "pages"
    baseline: Baseline  # the next one, as far as the check has come
    changes: list[Change] = []
    unchecked: list[str] = []  # the sources and searches that failed, in words
    updated: dict[str, str | None] = {}  # pages to look through for news, with their former digests
    set_aside: list[WatchedPage] = []  # the corpus's, if this check may not show them

    def said(self, finding: WatchedQuote) -> str:
        """What a model wrote from it, unless that draws on a page that may not be shown."""
        return "" if any(page.has_said(finding.said) for page in self.set_aside) else finding.said
