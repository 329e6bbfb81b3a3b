"""A table's columns and headers, told from where its cells lie on the page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agent.reading.passages import Block
from agent.reading.pdf.lines import SOFT_HYPHEN, Cell, Line, by_height
from agent.reading.tables import is_header, merge_headers, row_text

LONGEST_LABEL = 200  # a longer one is a column of prose that runs beside the table


def has_figures(line: Line) -> bool:
    return not is_header([cell.text for cell in line])


class Grid:
    def __init__(self, lines: Sequence[Line]) -> None:
        first_data = next((index for index, line in enumerate(lines) if has_figures(line)), 1)
        top = first_data if first_data <= 20 else 1
        while top > 1 and len(lines[top - 1]) == 1 and lines[top - 1][0].left <= lines[top][0].left + 2:
            top -= 1  # a label over the first rows
        self._head, self._body = lines[:top], lines[top:]
        counts = Counter(len(line) for line in self._body)
        self.width = max(
            (width for width in counts if counts[width] * 5 >= len(self._body)), default=max(counts)
        )
        full = [line for line in self._body if len(line) == self.width]
        self._columns = [
            (min(cell.left for cell in column), max(cell.right for cell in column))
            for column in zip(*full, strict=True)
        ]
        self.header = self._header()

    def blocks(self, scope: tuple[str, ...]) -> Iterator[Block]:
        if self.header:
            scope = (*scope, self.header)
            rows = by_height([cell for line in self._head for cell in line])
            yield Block(
                "\n".join(row_text(self._place(row)) for row in rows), "term", scope=scope, in_table="header"
            )
        for line in self._body:
            yield Block(row_text(self._place(line)), "line", scope=scope, in_table="row")

    def _header(self) -> str:
        rows = by_height([cell for line in self._head for cell in line])
        spread = [self._spread(row) if row is not rows[-1] else self._under(row) for row in rows]
        labels = [label if len(label) <= LONGEST_LABEL else "" for label in merge_headers(spread)]
        return row_text(labels).replace(f"{SOFT_HYPHEN} ", "")[:600]

    def _spread(self, row: Line) -> list[str]:
        """A few headers over many columns, such as two years over four quarters, each cover their share."""
        over_values = [cell for cell in row if self._column_of(cell) > 0]
        share, rest = divmod(self.width - 1, len(over_values) or self.width)
        centres = [(self._column_of(cell) - 1) // max(share, 1) for cell in over_values]
        if rest or share < 2 or len(over_values) < 2 or centres != list(range(len(over_values))):
            return self._under(row)
        return [self._under(row)[0], *(cell.text for cell in over_values for _ in range(share))]

    def _under(self, row: Line) -> list[str]:
        if len(row) == self.width:
            return [cell.text for cell in row]
        texts = [""] * self.width
        for cell in row:
            column = self._column_of(cell)
            texts[column] = f"{texts[column]} {cell.text}".strip()
        return texts

    def _place(self, line: Line) -> list[str]:
        """With blanks where cells are missing, unless the line does not fit the columns."""
        fits = 1 < len(line) == len({self._column_of(cell) for cell in line})
        return self._under(line) if fits else [cell.text for cell in line]

    def _column_of(self, cell: Cell) -> int:
        overlaps = [min(right, cell.right) - max(left, cell.left) for left, right in self._columns]
        return overlaps.index(max(overlaps))
