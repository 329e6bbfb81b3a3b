"""Rows of a table in plain text, and what each of their cells is about."""

import re
from typing import NamedTuple

from agent.reading.tables import FIGURE, YEAR, is_header, merge_headers

_YEARS = re.compile(r"(?:^|\s)((?:(?:19|20)\d\d\s+)+(?:19|20)\d\d)\s*$")
_AMOUNT = re.compile(r"(?:[$€£] ?)?\(?[-−]?\d[\d.,]*\)? ?%?|—")
_PERIOD = re.compile(r"year|date|month|quarter|period|jahr|datum", re.IGNORECASE)
_LONGEST_CELL = 150


class Cell(NamedTuple):
    row: str
    column: str
    value: str


def columns(line: str) -> list[str]:
    """Empty unless the line is a row with bars or tabs."""
    line = line.strip("\r\n ")
    if line.startswith("|") and line.endswith("|"):
        line = line[1:-1]
    found = re.split(r"[|\t]", line)
    is_row = len(found) > 1 and len(line) < _LONGEST_CELL * len(found) and "\n" not in line
    return [cell.strip() for cell in found] if is_row else []


def header_of(line: str) -> list[str]:
    """The names of the columns, the row labels' included, if the line may give them."""
    if names := columns(line):
        return names if is_header(names) else []
    years = _YEARS.search(line[-200:])
    return ["", *years[1].split()] if years else []


def is_over_columns(names: list[str], header: list[str], previous: str) -> bool:
    """Whether a row of words is a header rather than one more row of the table before it."""
    has_years = all(map(YEAR.fullmatch, names[1:]))
    return not names[0] or has_years or previous.endswith((".", ":")) or _is_part_of(header, names)


def stacked(header: list[str], row: list[str], *, is_next: bool) -> list[str]:
    """The header after one more of its rows, which the passage's context may have given already."""
    if _is_part_of(header, row):
        return header
    return merge_headers([header, row]) if is_next else row


def _is_part_of(header: list[str], row: list[str]) -> bool:
    return len(row) <= len(header) and all(name in known for name, known in zip(row, header, strict=False))


def cells(line: str, header: list[str]) -> list[Cell]:
    """Empty unless the line is a row under this header."""
    values = columns(line) or _spaced_columns(line, len(header))
    if not 1 < len(values) <= len(header) or values[1:] == header[1:]:
        return []
    named = list(zip(header, values, strict=False))
    labels = [values[0], *(value for column, value in named[1:] if _is_label(column, value))]
    return [
        Cell(values[0] if value in labels else " · ".join(labels), column, value)
        for column, value in named[1:]
        if value
    ]


def _is_label(column: str, value: str) -> bool:
    if YEAR.fullmatch(value) or FIGURE.fullmatch(value):
        return bool(_PERIOD.fullmatch(column))
    return (
        len(value) < 40 and value[:1].isupper() and value not in ("Yes", "No") and not re.search(r"\d", value)
    )


def _spaced_columns(line: str, width: int) -> list[str]:
    """A row as a PDF's text has it: a label, and as many amounts as the header has years."""
    amounts = list(_AMOUNT.finditer(line))[1 - width :] if width > 2 else []
    if len(amounts) != width - 1 or not amounts or _AMOUNT.sub("", line[amounts[0].start() :]).strip():
        return []
    return [line[: amounts[0].start()].strip(), *(amount[0].strip() for amount in amounts)]
