"""A table as a whole, however many passages it was cut into."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

from agent.reading.document import Document, Passage, TableExtent
from agent.reading.tables import FIGURE, Row, row_cells

MANY_ROWS = 10
BORDER_CHARS = 100
_SUM = re.compile(r"(?i)\W*(?:(?:grand |sub-?)?totals?|sum(?:me)?|gesamt\w*|insgesamt|average|[合总]计)\b")
_Placed = tuple[Passage, int, int]  # with where it starts and ends in the text


@dataclass(frozen=True)
class WholeTable:
    header: Row
    rows: list[Row]  # each as wide as the header, at least
    start: Passage
    last_page: int | None
    before: str  # the text on either side, which shows whether a PDF's table goes on
    after: str

    @cached_property
    def odd_rows(self) -> list[int]:
        """The places, from 1, of what may be no data: a sum, a label, or the header of another table."""
        columns = range(len(self.header))
        numeric = [at for at in columns if 2 * sum(_is_figure(row[at]) for row in self.rows) > len(self.rows)]
        return [
            place
            for place, row in enumerate(self.rows, 1)
            if len(row) > len(self.header)
            or not any(row[1:])
            or _SUM.match(row[0] or row[1])
            or any(row[at] and not _is_figure(row[at]) for at in numeric)
        ]


def whole_table(document: Document, part: Passage) -> WholeTable | None:
    """The table with a header of which a passage holds the most."""
    placed = list(_placed(document))
    if not (extent := _extent_around(part, placed, document.tables)):
        return None
    header = row_cells(extent.header)
    lines, following = _lines(document, extent)
    rows: list[Row] = [cells + [""] * (len(header) - len(cells)) for cells in map(row_cells, lines)]
    end = extent.spans[-1][1]
    own = [passage for passage, first, last in placed if first < end and last > extent.start]
    before = document.text[max(0, extent.start - BORDER_CHARS) : extent.start]
    after = "\n".join([*following[:3], document.text[end : end + BORDER_CHARS]])[:BORDER_CHARS]
    return WholeTable(header, rows, own[0], own[-1].page, before.strip(), after.strip())


def tables_beyond(document: Document, shown: Sequence[Passage]) -> list[tuple[Passage, int]]:
    """For each table with many rows beyond these passages, one of them and the number of all its rows."""
    placed = list(_placed(document)) if document.tables else []
    parts: dict[int, tuple[TableExtent, list[Passage]]] = {}
    for passage in shown:
        if extent := _extent_around(passage, placed, document.tables):
            parts.setdefault(extent.start, (extent, []))[1].append(passage)
    found = []
    for extent, passages in parts.values():
        rows = len(_lines(document, extent)[0])
        if rows - sum(part.text.count("\n") + 1 for part in passages) >= MANY_ROWS:
            found.append((passages[0], rows))
    return found


def _lines(document: Document, extent: TableExtent) -> tuple[list[str], list[str]]:
    """The table's own rows, and those of a wider one that follows it."""
    lines = [line for start, end in extent.spans for line in document.text[start:end].split("\n") if line]
    if not document.page_count:
        return lines, []
    own = _before_wider_table(list(map(row_cells, lines)), len(row_cells(extent.header)))
    return lines[:own], lines[own:]


def _extent_around(
    part: Passage, placed: Sequence[_Placed], tables: Sequence[TableExtent]
) -> TableExtent | None:
    for passage, first, last in placed:
        is_same = (passage.text, passage.page) == (part.text, part.page)
        if is_same and part.context.startswith(passage.context):  # a PDF's may have been added to since
            shares = [
                sum(max(0, min(end, last) - max(start, first)) for start, end in table.spans)
                for table in tables
            ]
            return tables[shares.index(max(shares))] if any(shares) else None
    return None


def _placed(document: Document) -> Iterator[_Placed]:
    end = 0
    for passage in document.passages:
        start = document.text.find(passage.text, end)
        end = start + len(passage.text)
        yield passage, start, end


def _before_wider_table(rows: Sequence[Row], width: int) -> int:
    """In a PDF, another table can follow with nothing to set it apart. A stray wide row is kept."""
    wide = [at for at, row in enumerate(rows) if len(row) > width]
    is_tail = (2 * (len(wide) - passed) > len(rows) - at > 1 for passed, at in enumerate(wide))
    return next(compress(wide, is_tail), len(rows))


def _is_figure(cell: str) -> bool:
    return FIGURE.match(cell) is not None
