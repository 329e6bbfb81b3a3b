"""The tables that a calculation is given or returns, and what its writer must know of rows it never saw."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from agent.reading.document import Passage
from agent.reading.table_view import WholeTable, largest_part, padded, whole_table
from agent.reading.tables import FIGURE, row_text
from agent.report.tree import visible
from agent.report.types import MOST_CELLS, Dataset, within_limits
from agent.report.wording import counted, shortened
from agent.text.cells import Cell
from agent.text.quantities import quantities
from agent.text.words import language_of
from agent.tools.tool import Refusal, ToolContext


def rows_of(passage: Passage) -> list[list[str]]:
    """Its table, under the header even if that came in an earlier passage."""
    if not (part := largest_part(passage)):
        return []
    rows = [*filter(None, [part.columns]), *(row.cells for row in part.rows)]
    width = max(map(len, rows), default=0)
    return [padded(row, width) for row in rows]


def read_number(cell: object, language: str) -> float:
    """The figure in a table cell, where brackets mean a negative one."""
    if isinstance(cell, int | float):
        return cell
    text = str(cell).strip()[:80]
    found = quantities(text, language=language)
    if not found or not found[0].readings:
        raise ValueError(f"there is no number in {text!r}")
    value = found[0].readings[0].value * (-1 if re.match(r"[^\w(]*[-−–(]", text) else 1)
    return int(value) if value.is_integer() else value


MAX_CELLS = 120_000
SHOWN_ROWS = 8
FEW_ROWS = 24  # so many returned rows are shown whole
LISTED_VALUES = 20  # a column with more is described
PROFILE_CHARS = 2_400


async def load(key: str, context: ToolContext) -> WholeTable:
    ledger = context.state.ledger
    passage = ledger.passages[key]
    document = await context.hooks.shelf.get(ledger.sources[passage.url].digest or "")
    if document is None:
        raise Refusal(f"The source of {key} is no longer at hand. `read` it again.")
    if not (table := await asyncio.to_thread(whole_table, document, passage)):
        raise Refusal(f"{key} is no part of a table with a header. Use `tables` or `passages`.")
    if (cells := len(table.rows) * len(table.header)) > MAX_CELLS:
        raise Refusal(f"The table has {cells:,} cells, and the limit is {MAX_CELLS:,}. Name this as a gap.")
    return table


def returned_rows(given: object, language: str) -> Dataset:
    if not (isinstance(given, list) and given[1:] and all(row and isinstance(row, list) for row in given)):
        raise Refusal(
            "`return_rows` takes a header and at least one row. If no row fits, print that instead."
        )
    header, *rows = ([_cell(value) for value in row] for row in given)
    if any(len(row) > len(header) for row in rows):
        raise Refusal("A row is longer than the header. Give `return_rows` a name for each column first.")
    if not (kept := within_limits([[*row, *[""] * (len(header) - len(row))] for row in rows[:MOST_CELLS]])):
        raise Refusal("The first row alone is more than a file may hold.")
    columns = list(map(str, header))
    return Dataset(title="", columns=columns, rows=kept, total=len(rows), calculated=True, language=language)


def _cell(value: object) -> Cell:
    """A number stays one if a spreadsheet can hold it, without the noise of binary fractions."""
    if type(value) is int and abs(value) < 10**15:
        return value
    if type(value) is float and math.isfinite(value):
        return float(f"{value:.15g}")
    return visible(str(value))


def unit_of(data: Dataset, tables: Iterable[WholeTable]) -> str:
    """That of the table from which the rows were picked. Values that were worked out may have another."""
    for table in tables:
        cells = {"", *(cell for row in table.rows for cell in row)} if table.unit else set()
        if cells and all(cell in cells for row in data.rows for cell in row):
            return table.unit
    return ""


def head_of(data: Dataset) -> str:
    """All that the writer and the judge see of returned rows."""
    cut = f", of which a file can hold {len(data.rows):,}" if len(data.rows) < data.total else ""
    shown = data.rows if data.total <= FEW_ROWS else data.rows[:SHOWN_ROWS]
    lines = [shortened(row_text(row), 300) for row in [data.columns, *(list(map(str, own)) for own in shown)]]
    more = ["…"] * (len(shown) < data.total)
    return "\n".join([f"Returned {counted(data.total, 'row')}{cut}:", *lines, *more])


def extent(key: str, table: WholeTable) -> str:
    pages = f", from pages {table.start.page} to {table.last_page}" if table.last_page else ""
    return f'whole_tables["{key}"] has a header and {counted(len(table.rows), "row")}{pages}.'


def profile(table: WholeTable) -> Iterator[str]:
    """Each column's values, blanks and range, so that no filter has to be guessed."""
    room, language = PROFILE_CHARS, language_of(" ".join(map(row_text, [table.header, *table.rows[:20]])))
    for column, name in enumerate(table.header):
        if room < 0:
            yield f"Not described: {counted(len(table.header) - column, 'more column')}."
            return
        values = table.values(column)
        blanks = values.pop("", 0)
        said = [*_described(values, language), *([f"{blanks:,} blank"] if blanks else [])]
        yield (line := f"row[{column}] {shortened(name, 60)!r}: {'; '.join(said)}")
        room -= len(line)


def _described(values: Counter[str], language: str) -> Iterator[str]:
    if len(values) <= LISTED_VALUES:
        yield from filter(None, [_listed(values, LISTED_VALUES)])
        return
    yield f"{len(values):,} distinct"
    others = Counter({value: count for value, count in values.items() if not FIGURE.fullmatch(value)})
    if 2 * len(others) < len(values):
        yield _range([value for value in values if value not in others], language)
        if others:
            yield f"{others.total():,} not figures: {_listed(others, 5)}"
        return
    yield f"such as {_listed(values, 3)}"
    spellings = Counter(value.casefold() for value in values)
    if alike := sorted((value for value in values if spellings[value.casefold()] > 1), key=str.casefold):
        yield f"differing only in case: {_listed(Counter({value: values[value] for value in alike[:8]}), 8)}"


def _range(figures: list[str], language: str) -> str:
    """Dates and times are ordered as text."""
    if not any(mark in figure[1:] for figure in figures for mark in "-/:"):
        with suppress(ValueError):
            ordered = sorted(figures, key=lambda figure: _value(figure, language))
            return f"from {ordered[0]!r} to {ordered[-1]!r}"
    return f"as text from {min(figures)!r} to {max(figures)!r}"


def _value(figure: str, language: str) -> float:
    return int(figure) if figure.isdecimal() else read_number(figure, language)


def _listed(values: Counter[str], most: int) -> str:
    return ", ".join(f"{shortened(value, 40)!r} ×{count:,}" for value, count in values.most_common(most))


def description(key: str, table: WholeTable) -> Iterator[str]:
    yield f"[0] {shortened(row_text(table.header), 400)}"
    odd = table.odd_rows
    for place in sorted({*odd[:SHOWN_ROWS], len(table.rows)}):
        label = "unlike the rest" if place in odd else "last"
        yield f"[{place}] ({label}) {shortened(row_text(table.rows[place - 1]), 150)}"
    if len(odd) > SHOWN_ROWS:
        yield f"In all, {len(odd)} rows are unlike the rest."
    if table.last_page:
        yield from (f"Before it: …{table.before}", f"After it: {table.after}…")
