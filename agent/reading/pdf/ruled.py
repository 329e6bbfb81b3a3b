"""Ruled tables, from pdfplumber. It is slow, so it sees only the pages that an excerpt draws on."""

import io
from collections.abc import Iterator, Sequence

import pdfplumber

from agent.reading.document import Passage
from agent.reading.pdf.layout import join_lines
from agent.reading.tables import is_header, row_text

Table = list[list[str]]
LONGEST_NOTE = 500


def add_ruled_tables(content: bytes, passages: Sequence[Passage]) -> list[Passage]:
    """Adds to each passage's context what only the rules reveal: the header, and cells that wrap."""
    numbers = sorted({passage.page for passage in passages if passage.page})
    with pdfplumber.open(io.BytesIO(content), pages=numbers) as pdf:
        tables = {page.page_number: [_tidy(table) for table in page.extract_tables()] for page in pdf.pages}
    return [_annotate(passage, tables.get(passage.page or 0, [])) for passage in passages]


def _tidy(table: Sequence[Sequence[str | None]]) -> Table:
    rows = [[_unwrap(cell or "") for cell in row] for row in table]
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    return [list(row) for row in zip(*columns, strict=True) if any(row)]


def _unwrap(cell: str) -> str:
    lines = [line.strip() for line in cell.split("\n") if line.strip()]
    return join_lines(lines) if lines else ""


def _annotate(passage: Passage, tables: Sequence[Table]) -> Passage:
    notes = [note for table in tables for note in _notes(passage, table)]
    while len("; ".join(notes)) > LONGEST_NOTE:
        notes.pop()
    return passage.model_copy(
        update={"context": " > ".join(filter(None, [passage.context, "; ".join(notes)]))}
    )


def _notes(passage: Passage, table: Table) -> Iterator[str]:
    # Shaded rows also look like rules, but give no full row of labels.
    if len(table) < 2 or len(table[0]) < 2 or not (all(table[0][1:]) and is_header(table[0])):
        return
    text = _squash(passage.text)
    rows = [row for row in table[1:] if sum(map(bool, row)) > 1 and _is_in(row, text)]
    if rows and _squash(row_text(table[0])) not in _squash(passage.context):
        yield row_text(table[0])
    lines = {_squash(line) for line in passage.text.split("\n")}
    yield from (row_text(row) for row in rows if _squash(row_text(row)) not in lines)


def _is_in(row: Sequence[str], text: str) -> bool:
    return all(_squash(word)[:6] in text for cell in row for word in cell.split())


def _squash(text: str) -> str:
    return "".join(text.replace("|", "").split())
