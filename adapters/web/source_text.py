"""Lays a cited document out again as headings, paragraphs and tables, a part at a time, with its quote."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from agent.reading.document import Document, Passage, TablePart, TableRow
from agent.reading.passages import one_line, split_text
from agent.reading.tables import is_header
from agent.report.types import Citation

PASSAGES_IN_A_PART = 60
AROUND = 300  # characters
# An indented line goes on with what is above it, as in code.
PARAGRAPH = re.compile(r".*\S.*(?:\n(?:.*\S.*|\n+[ \t]+\S.*))*")
TABLE_LINES = re.compile(r"(?m)(?:^.* \| .*\n?)+")


class Words(NamedTuple):
    before: str
    marked: str = ""
    after: str = ""


@dataclass
class Row:
    cells: list[Words]
    is_cited: bool = False


@dataclass
class Block:
    kind: Literal["heading", "byline", "paragraph", "code", "table"]
    words: Words = field(default=Words(""))
    level: int = 1  # of a heading
    header: Row | None = None
    rows: list[Row] = field(default_factory=list)
    unit: str = ""


class _Placed(NamedTuple):
    start: int
    end: int
    passage: Passage


class SourceText:
    """A PDF's parts are its pages. Other parts are cut so that the quote is in the middle of one."""

    def __init__(self, document: Document, cited: Citation) -> None:
        self._text, self._cited = document.text, cited
        self._placed = list(_placed(document))
        self._starts = [each.start for each in self._placed]
        found = self._find(document.url)
        self.has_quote = found is not None
        self._quote = range(0) if found is None else range(found, found + len(cited.quote))
        self.is_pdf = bool(document.original and document.page_count)
        index, size = self._index(self._quote.start), len(self._placed)
        if self.is_pdf:
            pages = [each.passage.page or 1 for each in self._placed]
            self._cuts = [bisect_right(pages, page) for page in range((document.page_count or 0) + 1)]
            self.cited_part = min(cited.page or 1, len(self._cuts) - 1)
        else:
            half = PASSAGES_IN_A_PART // 2
            cuts = range((index + half) % PASSAGES_IN_A_PART, size, PASSAGES_IN_A_PART)
            self._cuts = [0, *(cut for cut in cuts if half // 2 <= cut <= size - half // 2), size]
            self.cited_part = bisect_right(self._cuts[:-1], index)
        self.parts = len(self._cuts) - 1

    @property
    def quote_in_context(self) -> Words:
        if not self.has_quote:
            before, _, after = self._cited.passage.partition(self._cited.quote)
            return Words(before, self._cited.quote, after)
        return self._words(max(self._quote.start - AROUND, 0), self._quote.stop + AROUND)

    def blocks(self, part: int) -> list[Block]:
        return self._blocks(*self._cuts[part - 1 : part + 1])

    def cited_blocks(self) -> list[Block]:
        """Of the passages that hold the quote, or of the report's own copy if the text lacks it."""
        if not self.has_quote:
            return SourceText(stored_passage(self._cited), self._cited).blocks(1)
        return self._blocks(self._index(self._quote.start), self._index(self._quote.stop - 1) + 1)

    def _blocks(self, first: int, last: int) -> list[Block]:
        blocks: list[Block] = []
        at = self._placed[first - 1].end if first else 0  # all before it has been laid out
        table = None
        for start, _, passage in self._placed[first:last]:
            if headings := self._headings(max(at, self._end_before(start)), start, passage):
                blocks += [*self._paragraphs(at, self._end_before(start)), *headings]
                at, table = start, None
            for piece in (each for each in passage.tables if each.rows):
                above = list(self._paragraphs(at, start + piece.start))
                if above or table != piece.number:
                    header = self._header(piece, range(start + piece.start, start + piece.rows[0].start))
                    blocks += [*above, Block("table", header=header, unit=piece.unit)]
                blocks[-1].rows += [self._row(piece, row, start) for row in piece.rows]
                at, table = start + piece.rows[-1].end, piece.number
        return [*blocks, *self._paragraphs(at, self._placed[last - 1].end if first < last else 0)]

    def _find(self, url: str) -> int | None:
        """Where the quote begins. The same words may stand on another page, or under another heading."""
        cited = self._cited

        def likeness(position: int) -> tuple[bool, ...]:
            passage = self._placed[self._index(position)].passage
            return (
                passage.page == cited.page,
                passage.cited_as(url) == cited.url,
                passage.text == cited.passage,
                passage.context == cited.context,
                cited.context.startswith(passage.context),
            )

        for wanted in (cited.passage, cited.quote) if cited.quote and self._placed else ():
            if cited.quote in wanted and wanted in self._text:
                starts = (found.start() for found in re.finditer(re.escape(wanted), self._text))
                best = max(starts, key=likeness)
                return best + wanted.index(cited.quote) if likeness(best)[0] else None
        return None

    def _index(self, position: int) -> int:
        return max(bisect_right(self._starts, position) - 1, 0)

    def _end_before(self, start: int) -> int:
        index = self._index(start)
        return self._placed[index - 1].end if index else 0

    def _headings(self, start: int, end: int, below: Passage) -> list[Block]:
        """They are what lies between passages."""
        path = below.context.split(" > ")
        blocks = []
        for found in re.compile(r"\S.*").finditer(self._text, start, end):
            heading = one_line(found[0])
            level = path.index(heading) + 1 if heading in path else 1
            is_byline = below.posted and heading == below.posted.byline
            blocks.append(Block("byline" if is_byline else "heading", self._words(*found.span()), level))
        return blocks

    def _paragraphs(self, start: int, end: int) -> Iterator[Block]:
        for found in PARAGRAPH.finditer(self._text, start, max(start, end)):
            is_code = re.search(r"\n(  |\t)", found[0])
            yield Block("code" if is_code else "paragraph", self._words(*found.span()))

    def _header(self, table: TablePart, place: range) -> Row | None:
        return Row(list(map(Words, table.columns)), self._is_quoted(place)) if table.columns else None

    def _row(self, table: TablePart, row: TableRow, offset: int) -> Row:
        cells = [*row.cells, *[""] * (len(table.columns) - len(row.cells))]
        if not self._is_quoted(range(offset + row.start, offset + row.end)):
            return Row(list(map(Words, cells)))
        label = ": ".join(filter(None, [row.group.rstrip(":"), cells[0]]))
        given = {(each.column, each.value) for each in self._cited.cells if each.row == label}
        quote = one_line(self._cited.quote)
        marked = [
            Words("", cell) if (column, cell) in given else Words(*cell.partition(quote))
            for column, cell in zip_longest(table.columns, cells, fillvalue="")
        ]
        return Row(marked, is_cited=True)

    def _is_quoted(self, place: range) -> bool:
        return max(place.start, self._quote.start) < min(place.stop, self._quote.stop)

    def _words(self, start: int, end: int) -> Words:
        opens, closes = (min(max(edge, start), end) for edge in (self._quote.start, self._quote.stop))
        return Words(*(self._text[left:right] for left, right in pairwise([start, opens, closes, end])))


def stored_passage(cited: Citation) -> Document:
    """What the report itself holds of a source."""
    text = cited.passage or cited.quote
    above = next((each for each in reversed(cited.context.split(" > ")) if " | " in each), "")
    tables = []
    for lines in TABLE_LINES.finditer(text):
        found = re.compile(".+").finditer(text, *lines.span())
        rows = [TableRow(*line.span(), _cells(line[0])) for line in found]
        columns = _cells(above) if above else rows[0].cells if is_header(rows[0].cells) else ()
        body = tuple(row for row in rows if row.cells != columns)
        tables.append(TablePart(number=0, start=lines.start(), columns=columns, rows=body))
    passage = Passage(text=text, context=cited.context, page=cited.page, tables=tuple(tables))
    return Document(url=cited.url, text=text, passages=[passage])


def _cells(line: str) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in re.split(r"(?<!\S)\|(?!\S)", line))


def _placed(document: Document) -> Iterator[_Placed]:
    text, end, posted = document.text, 0, None
    for passage in document.passages or split_text(text):
        if passage.posted != posted and (posted := passage.posted):
            byline = f"\n\n{posted.byline}\n"[0 if end else 2 :]
            end += len(byline) if text.startswith(byline, end) else 0  # a short message may occur in it
        if (start := text.find(passage.text, end)) >= 0:
            yield _Placed(start, end := start + len(passage.text), passage)
