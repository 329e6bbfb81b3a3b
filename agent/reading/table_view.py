"""A passage as a model sees it: each table with its unit and one heading over each column.

Rows keep their words in order and gain none, so that a row quoted from here is found in the passage.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.reading.document import Document, Passage, TablePart
from agent.reading.tables import FIGURE, Row, row_text

BORDER_CHARS = 100
_SUM = re.compile(r"(?i)\W*(?:(?:grand |sub-?)?totals?|sum(?:me)?|gesamt\w*|insgesamt|average|[合总]计)\b")


@dataclass(frozen=True)
class WholeTable:
    number: int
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
            if any(row[len(self.header) :])
            or not any(row[1:])
            or _SUM.match(row[0] or row[1])
            or any(row[at] and not _is_figure(row[at]) for at in numeric)
        ]

    @property
    def unit(self) -> str:
        return next(part.unit for part in self.start.tables if part.number == self.number)

    def values(self, column: int) -> Counter[str]:
        return Counter(row[column] for row in self.rows)

    def rows_in(self, passages: Sequence[Passage]) -> int:
        return sum(len(part.rows) for each in passages for part in each.tables if part.number == self.number)


def whole_table(document: Document, passage: Passage) -> WholeTable | None:
    """The table with a header of which a passage holds the most."""
    # The document's own copy, since one that was stored with an earlier answer may have no rows.
    same = [each for each in document.passages if (each.text, each.page) == (passage.text, passage.page)]
    own = next((each for each in same if each.tables == passage.tables), same[0] if same else None)
    if not (own and (largest := largest_part(own)) and largest.columns):
        return None
    parts = [
        (at, part)
        for at, each in enumerate(document.passages)
        for part in each.tables
        if part.number == largest.number and part.rows
    ]
    if not parts:
        return None
    header = largest.columns
    rows: list[Row] = [padded(row.cells, len(header)) for _, part in parts for row in part.rows]
    (first, opening), (last, closing) = parts[0], parts[-1]
    before = [each.text for each in document.passages[max(first - 1, 0) : first + 1]]
    after = [each.text for each in document.passages[last : last + 2]]
    before[-1], after[0] = before[-1][: opening.start], after[0][closing.rows[-1].end :]
    return WholeTable(
        largest.number,
        list(header),
        rows,
        document.passages[first],
        document.passages[last].page,
        "\n".join(before).strip()[-BORDER_CHARS:],
        "\n".join(after).strip()[:BORDER_CHARS],
    )


def largest_part(passage: Passage) -> TablePart | None:
    return max(passage.tables, key=lambda part: len(part.rows), default=None)


def padded(cells: Row, width: int) -> list[str]:
    return [*cells, *[""] * (width - len(cells))]


def _is_figure(cell: str) -> bool:
    return FIGURE.match(cell) is not None


EASY_TO_COUNT = 6  # columns; in a wider table each cell carries the sign of its column
SIGNS = "ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿⓀⓁⓂⓃⓄⓅⓆⓇⓈⓉⓊⓋⓌⓍⓎⓏ"  # symbols, which a search for words passes over


def shown_text(passage: Passage) -> str:
    text, pieces, done = passage.text, [], 0
    for part in _whole_parts(passage):
        pieces += [text[done : part.start].rstrip(), "\n", "\n".join(_lines(part))]
        done = part.rows[-1].end
    return "".join([*pieces, text[done:]])


def shown_context(passage: Passage) -> str:
    """Without the column headings that `shown_text` puts over the rows."""
    context = f" > {passage.context} > "
    for part in _whole_parts(passage):
        context = context.replace(f" > {row_text(part.columns).strip()} > ", " > ")
    return context[3:-3]


def _whole_parts(passage: Passage) -> list[TablePart]:
    """A row that is too long for one passage stays text."""
    parts = [
        part.model_copy(update={"rows": tuple(row for row in part.rows if row.end <= len(passage.text))})
        for part in passage.tables
    ]
    return [part for part in parts if part.rows]


def _lines(part: TablePart) -> Iterator[str]:
    rows = [part.columns, *(row.cells for row in part.rows)]
    width = max((at + 1 for row in rows for at, cell in enumerate(row) if cell), default=1)
    signs = SIGNS if part.columns and width > EASY_TO_COUNT else ""
    if part.unit:
        yield f"Unit: {part.unit}"
    if part.rows[0].group:
        yield f"The first rows are under: {part.rows[0].group}"
    yield _line(part.columns, width, signs) if part.columns else "(no column headings)"
    if part.columns:
        yield "|" + "-|" * width
    yield from (_line(row.cells, width, signs) for row in part.rows)


def _line(cells: Row, width: int, signs: str) -> str:
    texts = [cell.replace("|", "\\|") for cell in padded(cells, width)[:width]]
    if signs:
        texts[1:] = [text and f"{signs[at % len(signs)]} {text}" for at, text in enumerate(texts[1:])]
    return f"| {' | '.join(texts)} |"
