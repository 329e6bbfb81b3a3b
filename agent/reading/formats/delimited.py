"""CSV and its kin, with whatever separator they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from agent.reading.document import Document
from agent.reading.limits import MAX_CHARACTERS
from agent.reading.passages import assemble
from agent.reading.tables import sheet_blocks

SEPARATORS = "\t;|,"  # the comma last, since it also occurs inside numbers
EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
SAMPLE_ROWS = 60


def find_separator(text: str, claims_table: bool) -> str | None:
    """The separator that gives the most rows of one width, if the text is a table at all."""
    if hint := EXCEL_HINT.match(text):
        return hint[1]
    sample = text[:50_000]
    fits = {separator: _regularity(sample, separator, claims_table) for separator in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > (0 if claims_table else 0.9) else None


def read_delimited(text: str, separator: str) -> Document:
    if hint := EXCEL_HINT.match(text):
        text = text[hint.end() :]
    csv.field_size_limit(MAX_CHARACTERS)
    try:
        rows = list(_rows(text, separator, strict=True))
    except csv.Error:  # an unclosed quote must not swallow the rows after it
        rows = [row for line in text.split("\n") for row in _rows(line, separator)]
    return assemble(sheet_blocks(rows))


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ", strict=strict
    )


def _regularity(sample: str, separator: str, claims_table: bool) -> float:
    rows = [row for row in islice(_rows(sample, separator), SAMPLE_ROWS) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # Prose has commas too, but a space after them.
    is_prose = separator in ",;" and sample.count(f"{separator} ") * 2 > sample.count(separator)
    if not widths or (not claims_table and (len(rows) < 3 or is_prose or not rows[0][0] or separator == "|")):
        return 0
    return max(widths.values()) / len(rows)
