"""What `find`, `compare` and `list_documents` share: places as passages, and their result as a source."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import parse_qs, unquote, urlencode

from agent.audience import Audience
from agent.events import Reading
from agent.fencing import fenced, source_lines
from agent.reading.document import THREAD, Document, Passage
from agent.reading.passages import LONG, split_text
from agent.reading.tables import row_text
from agent.report.ledger import Ledger
from agent.report.wording import EXACT_RESULT, is_web_link, source_name
from agent.search.provider import Hit
from agent.sources import Sources
from agent.tools.opening import Opener, permitted
from agent.tools.tool import Refusal, ToolContext

DIGEST_CHARS = 10
OLD_WORDING, NEW_WORDING = "OLD wording", "NEW wording"  # open the context of a compared passage
T = TypeVar("T")


class Places:
    """Where a document's passages lie in its text."""

    def __init__(self, document: Document) -> None:
        self._text, self._passages = document.text, document.passages or [Passage(text=document.text)]
        self._starts: list[int] = []
        self._ends: list[int] = []
        end = 0
        for passage in self._passages:
            self._starts.append(start := max(self._text.find(passage.text, end), end))
            self._ends.append(end := start + len(passage.text))

    def at(self, position: int) -> Passage:
        """A heading belongs to the passage under it."""
        return self._passages[self._index(position)]

    def around(self, start: int, end: int) -> Passage:
        first, last = self._index(start), self._index(end - 1)
        if first == last and start >= self._starts[first]:
            return self._passages[first]
        opening = (
            self._starts[first] if start >= self._starts[first] else self._text.rfind("\n", 0, start) + 1
        )
        return self._slice(opening, max(end, self._ends[last]))

    def exactly(self, start: int, end: int) -> list[Passage]:
        """One passage, unless it is too long to cite."""
        if end - start <= 2 * LONG:
            return [self._slice(start, end)]
        passages = []
        for piece in split_text(self._text[start:end]):
            start = self._text.index(piece.text, start)
            passages.append(self._slice(start, start := start + len(piece.text)))
        return passages

    def _index(self, position: int) -> int:
        return min(bisect_right(self._ends, position), len(self._ends) - 1)

    def _slice(self, start: int, end: int) -> Passage:
        index = self._index(start)
        whole, offset = self._passages[index], start - self._starts[index]
        tables = [
            part for part in whole.tables if part.start < offset <= (part.rows[-1].start if part.rows else 0)
        ]
        above = [said for part in tables for said in (part.unit, row_text(part.columns).strip())]
        context = " > ".join(
            filter(None, [whole.context, *(said for said in above if said not in whole.context)])
        )
        return Passage(
            text=self._text[start:end],
            context=context,
            page=whole.page,
            verbatim=whole.verbatim,
            posted=whole.posted,
        )


def name_of(url: str, *others: str) -> str:
    """A file by its name, with its folder where one of the others is named alike."""
    if is_web_link(url):
        return url
    if url == THREAD:
        return "this thread"
    name = source_name(url)
    is_shared = any(other != url and source_name(other) == name for other in others)
    return unquote("/".join(url.partition(":")[2].split("/")[-2:])) if is_shared else name


async def open_whole(url: str, opener: Opener, context: ToolContext) -> Document:
    url = permitted(url.strip(), context.state)
    context.emit(Reading(url=url, name=source_name(url)))
    return await opener.open(url, context)


async def corpus_listing(sources: Sources, context: ToolContext) -> list[Hit]:
    """The corpus's documents that this run may open."""
    state = context.state
    if not sources.corpus:
        return []
    return [
        hit
        for hit in await sources.corpus.listing()
        if hit.url not in state.ledger.rejected_urls
        and (not is_web_link(hit.url) or state.filters.allows(hit.url))
    ]


def part_of(sized: Sequence[tuple[T, int]], part: int, context: ToolContext) -> tuple[list[T], int]:
    """The items of one part of a long result, and how many parts there are."""
    parts: list[list[T]] = [[]]
    used = 0
    for item, size in sized:
        if parts[-1] and used + size > context.passage_budget.chars // 2:
            parts.append([])
            used = 0
        parts[-1].append(item)
        used += size
    if not 1 <= part <= len(parts):
        raise Refusal(f"There is no part {part}: the last is {len(parts)}.")
    return parts[part - 1], len(parts)


async def present_result(
    tool: str, title: str, lines: Sequence[str], basis: Sequence[Document] | None, context: ToolContext
) -> str:
    """Makes a source of what a tool found in `basis`, or in the whole corpus if that is None."""
    texts: list[str] = []
    for line in lines:
        texts.append(f"{texts.pop()}\n{line}" if texts and len(texts[-1]) + len(line) < LONG else line)
    text = "\n".join(texts)
    digests = ["corpus"] if basis is None else [document.digest[:DIGEST_CHARS] for document in basis]
    own = hashlib.sha256(f"{title}\0{text}".encode(errors="replace")).hexdigest()[:DIGEST_CHARS]
    result = Document(
        url=f"{EXACT_RESULT}{tool}?{urlencode({'id': own, 'of': '.'.join(digests)})}",
        title=title,
        text=text,
        passages=[Passage(text=each) for each in texts],
        audience=_audience(basis, context),
    )
    await context.hooks.shelf.put(result)
    ledger = context.state.ledger
    source = ledger.record_document(result)
    return fenced(source_lines(source, [ledger.record_passage(source.url, each) for each in result.passages]))


def drop_outdated_results(ledger: Ledger) -> None:
    """A result holds only while each document that it rests on is in the ledger, unchanged and confirmed."""
    current = {
        source.digest[:DIGEST_CHARS]
        for source in ledger.sources.values()
        if source.digest and not source.expired
    }
    for url in [url for url in ledger.sources if url.startswith(EXACT_RESULT)]:
        if not current.issuperset(parse_qs(url.partition("?")[2]).get("of", [""])[0].split(".")):
            if url.startswith(f"{EXACT_RESULT}compare"):
                # One side may be unchanged, but its label speaks of the other.
                ledger.passages = {
                    key: passage
                    for key, passage in ledger.passages.items()
                    if not passage.context.startswith((OLD_WORDING, NEW_WORDING))
                }
            ledger.drop(url)


def _audience(basis: Sequence[Document] | None, context: ToolContext) -> Audience:
    """A result repeats what the model asked for, which may come from any private source of the run."""
    if basis is None or any(document.audience == "team" for document in basis):
        return "team"
    ledger = context.state.ledger
    seen = {each.audience for each in basis} | {source.audience for source in ledger.sources.values()}
    seen |= {hit.audience for search in ledger.searches for hit in search.hits}
    is_public = seen == {"everyone"} and not any(
        report.is_private for report in context.state.earlier_reports
    )
    return "everyone" if is_public else "thread"
