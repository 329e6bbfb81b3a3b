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
    if not (extent := _extent_around(document, part)):
        return None
    header = row_cells(extent.header)
    lines = [line for start, end in extent.spans for line in document.text[start:end].split("\n") if line]
    rows = [cells + [""] * (len(header) - len(cells)) for cells in map(row_cells, lines)]
    own = _before_wider_table(rows, len(header)) if document.page_count else len(rows)
    end = extent.spans[-1][1]
    placed = [passage for passage, first, last in _placed(document) if first < end and last > extent.start]
    before = document.text[max(0, extent.start - BORDER_CHARS) : extent.start]
    after = "\n".join([*lines[own : own + 3], document.text[end : end + BORDER_CHARS]])[:BORDER_CHARS]
    return WholeTable(header, list(rows[:own]), placed[0], placed[-1].page, before.strip(), after.strip())


def tables_beyond(document: Document, shown: Sequence[Passage]) -> list[tuple[Passage, int]]:
    """For each table with many rows beyond these passages, one of them and the number of all its rows."""
    parts: dict[int, list[Passage]] = {}
    for passage in shown:
        if extent := _extent_around(document, passage):
            parts.setdefault(extent.start, []).append(passage)
    found = []
    for passages in parts.values():
        table = whole_table(document, passages[0])
        if table and len(table.rows) - sum(part.text.count("\n") + 1 for part in passages) >= MANY_ROWS:
            found.append((passages[0], len(table.rows)))
    return found


def _extent_around(document: Document, part: Passage) -> TableExtent | None:
    for passage, first, last in _placed(document) if document.tables else ():
        # A PDF's passage may have been given more context since.
        if (passage.text, passage.page) == (part.text, part.page) and part.context.startswith(
            passage.context
        ):
            shares = [
                sum(max(0, min(end, last) - max(start, first)) for start, end in table.spans)
                for table in document.tables
            ]
            return document.tables[shares.index(max(shares))] if max(shares) else None
    return None


def _placed(document: Document) -> Iterator[tuple[Passage, int, int]]:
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
