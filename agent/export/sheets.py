"""Datasets and a report's tables as CSV and as Excel. Text never becomes a formula or a link."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from agent.report import wording
from agent.report.captions import extent
from agent.report.markdown import csv_text
from agent.report.report import Report, source_line
from agent.report.tree import one_line, visible
from agent.report.types import Dataset
from agent.report.wording import Phrase, say
from agent.text.cells import Amount, Cell, amounts
from agent.text.quantities import stated_scales

NARROWEST, WIDEST = 8, 60  # of a column, in characters
CELL_CHARS, NAME_CHARS, LINK_CHARS = 32_767, 31, 2079  # Excel's limits


def as_csv(data: Dataset) -> bytes:
    """Only the table, so a unit that no column names joins the first. Excel needs the mark to read UTF-8."""
    header: list[Cell] = list(data.columns)
    if data.unit and not any(data.unit in name for name in data.columns):
        header[0] = f"{header[0]} ({data.unit})".strip()
    output = io.StringIO()
    rows = (
        [csv_text(cell) if isinstance(cell, str) else cell for cell in row] for row in [header, *data.rows]
    )
    csv.writer(output).writerows(rows)
    return output.getvalue().encode("utf-8" if output.getvalue().isascii() else "utf-8-sig")


def as_excel(tables: Sequence[Dataset], report: Report) -> bytes:
    """A sheet for each table."""
    import xlsxwriter

    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"title": one_line(report.question)[:255]})
        for number, data in enumerate(tables, 1):
            name = one_line(re.sub(r"[\[\]:*?/\\']", " ", data.title))
            name = f"{number} {name}" if tables[1:] or name.lower() in ("", "history") else name
            short = name.encode("utf-16-le")[: 2 * NAME_CHARS].decode("utf-16-le", "ignore")
            _Sheet(book, short.strip()).fill(data, report)
    return output.getvalue()


class _Sheet:
    """The table begins in the first cell, so that programs can read it. Its notes stand below it."""

    def __init__(self, book: Any, name: str) -> None:
        self._book, self._sheet = book, book.add_worksheet(name)
        self._formats: dict[str, Any] = {}

    def fill(self, data: Dataset, report: Report) -> None:
        sheet = self._sheet
        columns = amounts(data.rows, data.language) or [[] for _ in data.columns]
        # A sum would pass over a "1,200" that may be 1.2, so its whole column stays text.
        guessed = [] if data.language else amounts(data.rows, "en")
        in_doubt = {c for c, column in enumerate(guessed) if column.count(None) < columns[c].count(None)}
        rates = [_is_of_rates(row) for row in zip(*columns, strict=True)]
        for c, (name, column) in enumerate(zip(data.columns, columns, strict=True)):
            cells = [row[c] for row in data.rows]
            numbers = _numbers(column, cells, f"{name}\n{data.unit}", rates)
            numbers = [None] * len(cells) if c in in_doubt else numbers
            side = {"align": "right", "indent": 2} if any(numbers) else {}  # clear of the filter's button
            self._text(0, c, name, bold=True, bottom=1, bg_color="#EEF1F5", text_wrap=True, **side)
            for r, (cell, amount) in enumerate(zip(cells, numbers, strict=True), 1):
                if amount:
                    is_rate = amount.measure.name == "%"
                    value = float(f"{amount.value / 100:.15g}") if is_rate else amount.value
                    sheet.write_number(r, c, value, self._format(num_format=_pattern(amount), valign="top"))
                elif cell != "":
                    self._text(
                        r, c, str(cell), num_format="@", valign="top", text_wrap=cell_len(str(cell)) > WIDEST
                    )
            shown = [f"{own.value:,.0f} {own.symbol}" if own and own.is_scaled else "" for own in numbers]
            widest = max(map(cell_len, [*map(str, cells), *shown]), default=0)
            sheet.set_column(c, c, min(max(widest + 2, min(cell_len(name), 30) + 4, NARROWEST), WIDEST))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(data.rows), len(data.columns) - 1)
        if not in_doubt:  # else Excel offers to convert them
            sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        sheet.repeat_rows(0)
        sheet.fit_to_pages(1, 0)
        self._notes(len(data.rows) + 2, data, report)

    def _notes(self, row: int, data: Dataset, report: Report) -> None:
        label = f" ({say(report.phrases, Phrase.CALCULATED)})" if data.calculated else ""
        cut = extent(data, report.phrases) if len(data.rows) < data.total else ""
        heading = f"{say(report.phrases, Phrase.SOURCES)}:" if data.citations else ""
        notes = list(filter(None, [data.title + label, data.unit, cut, heading]))
        for at, note in enumerate(notes, row):
            self._text(at, 0, note.strip(), font_color="#555555")
        groups: dict[str, list[int]] = {}
        for number in data.citations:
            groups.setdefault(report.citations[number - 1].url, []).append(number)
        for at, numbers in enumerate(groups.values(), row + len(notes)):
            cited = [(number, report.citations[number - 1]) for number in numbers]
            words = one_line("".join(span.text for span in source_line(cited, report) if not span.citation))
            first = cited[0][1]
            links = [each for each in (first.link, first.url) if wording.is_web_link(each)]
            if link := next((each for each in links if len(each) <= LINK_CHARS // 3), None):
                self._sheet.write_url(at, 0, link)
            self._text(at, 0, words, **({"font_color": "#0563C1", "underline": 1} if link else {}))

    def _text(self, row: int, column: int, text: str, **look: object) -> None:
        text = visible(text)
        text = text if len(text) <= CELL_CHARS else text[: CELL_CHARS - 1] + "…"
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
            text += " "
        self._sheet.write_string(row, column, text, self._format(**look))

    def _format(self, **look: object) -> Any:
        if (key := repr(look)) not in self._formats:
            self._formats[key] = self._book.add_format(look)
        return self._formats[key]


def _is_of_rates(row: Sequence[Amount | None]) -> bool:
    """As the margins among the sums of a company's accounts."""
    symbols = [each.symbol for each in row if each]
    return len(symbols) > 1 and set(symbols) == {"%"}


def _numbers(
    column: list[Amount | None], cells: list[Cell], heading: str, rates: list[bool]
) -> list[Amount | None]:
    """Only what can be added up: none in a column of words or mixed units, and no "2bn" under "millions"."""
    has_scale = bool(stated_scales(heading))
    found = [
        each if each and not each.rest and not (each.is_scaled and has_scale) else None for each in column
    ]
    symbols = {each.symbol for each, is_rate in zip(found, rates, strict=True) if each and not is_rate}
    # Accounts give a currency in the first row only.
    is_mixed = len(symbols - {""}) > 1 or symbols >= {"", "%"}
    words = {cell for own, cell in zip(found, cells, strict=True) if not own}
    return [None] * len(found) if is_mixed or len(words) > max(3, sum(map(bool, found))) else found


def _pattern(amount: Amount) -> str:
    """It shows the digits and the unit that the source shows."""
    is_grouped = amount.is_scaled or len(amount.marks) > bool(amount.decimals)
    digits = ("#,##0" if is_grouped else "0") + ("." + "0" * amount.decimals) * bool(amount.decimals)
    if amount.measure.name == "%":
        return f"{digits}%"
    if not amount.symbol:
        return digits
    gap = " " * amount.symbol[-1].isalpha()
    return f'"{amount.symbol}{gap}"{digits}' if amount.leads else f'{digits}" {amount.symbol}"'
