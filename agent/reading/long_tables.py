"""Puts a table together again that was cut into passages."""

from collections.abc import Sequence
from itertools import compress, takewhile
from typing import NamedTuple

from agent.reading.document import Document, Passage

MANY_ROWS = 10
_BREAK = " | "


class WholeTable(NamedTuple):
    header: str
    rows: tuple[str, ...]
    start: Passage
    last_page: int | None
    adjoining_pages: tuple[int, ...]  # of a PDF, on which it may go on in columns that were read otherwise


def whole_table(document: Document, part: Passage) -> WholeTable | None:
    """The table in which a passage ends, if that has a header."""
    passages = document.passages
    at = next(
        (n for n, each in enumerate(passages) if (each.text, each.page) == (part.text, part.page)), None
    )
    if at is None or _BREAK not in part.text:
        return None
    if at + 1 < len(passages) and _runs_into(passages[at], passages[at + 1]):
        at += 1
    if not (scope := _scope(passages[at])):
        return None

    first = at + 1 - len(list(takewhile(lambda each: _scope(each) == scope, passages[at::-1])))
    texts = [each.text for each in takewhile(lambda each: _scope(each) == scope, passages[first:])]
    end = first + len(texts)
    if first and _runs_into(passages[first - 1], passages[first]):
        first -= 1
        texts.insert(0, passages[first].text.rpartition("\n\n")[2])
    header = scope[-1]
    rows = [line for text in texts for line in text.split("\n") if _BREAK in line]
    if document.page_count:
        rows = _before_wider_table(rows, header)
    own = tuple(row for row in rows if not _repeats(row, header))
    return WholeTable(
        header, own, passages[first], passages[end - 1].page, _adjoining_pages(passages, first, end)
    )


def tables_beyond(document: Document, shown: Sequence[Passage]) -> dict[WholeTable, Passage]:
    """Each table that has many rows beyond these passages, with one of its passages."""
    seen = {line for passage in shown for line in passage.text.split("\n")}
    found: dict[WholeTable, Passage] = {}
    for passage in {each.context: each for each in shown if _BREAK in each.text}.values():
        table = whole_table(document, passage)
        if table and sum(row not in seen for row in table.rows) >= MANY_ROWS:
            found.setdefault(table, passage)
    return found


def _adjoining_pages(passages: Sequence[Passage], first: int, end: int) -> tuple[int, ...]:
    edges = [(first - 1, first), (end, end - 1)]
    pairs = [(passages[outer], passages[inner]) for outer, inner in edges if 0 <= outer < len(passages)]
    return tuple(
        outer.page
        for outer, inner in pairs
        if outer.page and outer.page != inner.page and _BREAK in outer.text
    )


def _scope(passage: Passage) -> list[str]:
    """Its headings down to a table's header, without the label of a group of rows."""
    parts = passage.context.split(" > ")
    while parts and _BREAK not in parts[-1]:
        parts.pop()
    return parts


def _runs_into(opening: Passage, following: Passage) -> bool:
    """Whether a table begins in a passage with other text, whose context therefore lacks the header."""
    scope = _scope(following)
    if not scope or _scope(opening) or _repeats(following.text.partition("\n")[0], scope[-1]):
        return False
    return any(_BREAK in line and _repeats(line, scope[-1]) for line in opening.text.split("\n"))


def _before_wider_table(rows: list[str], header: str) -> list[str]:
    """In a PDF, another table can follow with nothing to set it apart. A stray wide row is kept."""
    wide = [at for at, row in enumerate(rows) if row.count("|") > header.count("|")]
    is_tail = (2 * (len(wide) - passed) > len(rows) - at > 1 for passed, at in enumerate(wide))
    return rows[: next(compress(wide, is_tail), len(rows))]


def _repeats(line: str, header: str) -> bool:
    """A PDF's header may take several lines, and come again on each page."""
    names = [f" {name.strip()} " for name in header.split("|")]
    cells = [f" {cell.strip()} " for cell in line.split("|") if cell.strip()]
    return all(any(cell in name for name in names) for cell in cells)
