"""Excel workbooks: each visible sheet as a table of the values that Excel shows."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

import openpyxl

from agent.reading.document import Document
from agent.reading.limits import check_characters
from agent.reading.passages import Block, assemble
from agent.reading.tables import sheet_blocks


def read_xlsx(file: io.BytesIO) -> Document:
    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return assemble((block for sheet in sheets for block in _blocks(sheet)), book.properties.title or "")


def _blocks(sheet: Any) -> Iterator[Block]:
    if blocks := list(sheet_blocks(_rows(sheet))):
        yield Block(sheet.title, "heading", level=1)
        yield from blocks


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # many programs write a wrong size
    size = 0
    for row in sheet.iter_rows():
        cells = ["" if cell.value is None else _shown(cell.value, cell.number_format) for cell in row]
        size += len(cells) + sum(map(len, cells))
        check_characters(size)
        yield cells


def _shown(value: object, number_format: str) -> str:
    """With the format's unit and padding, but never rounded."""
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return str(value)
    layout = number_format.partition(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", layout):
        return f"{value * 100:.13g}%"
    number = str(value) if isinstance(value, int) else f"{value:.15g}"
    if re.fullmatch("0{2,}", layout):
        return number.zfill(len(layout))
    # A comma after the digits scales what is shown, so the unit beside it is not the value's.
    unit = (
        None
        if re.search(r"0,+(?![#0,])", layout)
        else re.search(r'\[\$([^-\]]+)|"([^"]+)"|([€£¥]|(?<!\[)\$)', layout)
    )
    if not unit or not (name := (unit[1] or unit[2] or unit[3]).strip()):
        return number
    return f"{number} {name}" if re.search("[0#]", layout[: unit.start()]) else f"{name}{number}"
