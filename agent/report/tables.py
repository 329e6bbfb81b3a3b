"""The tables in a report's own text as rows of plain cells, with what the judge made of each."""

from collections.abc import Sequence
from typing import NamedTuple

from agent.report.tree import Block, Grid, Text, one_line, walk
from agent.report.types import Dataset, Section, Statement
from agent.report.wording import Phrase, Translations, say
from agent.text.words import language_of


class JudgedTable(NamedTuple):
    data: Dataset  # without citations in its cells, and with "(unverified)" after those that are
    # For each cell. None unless it has passed the judge, and the names of its row and column have not failed.
    checked: list[list[Statement | None]]
    is_named: list[bool]  # for each row: its name has not failed


def judged_tables(
    body: Sequence[Block], sections: Sequence[Section], phrases: Translations
) -> list[JudgedTable]:
    found = []
    blocks = list(walk(body))
    prose = " ".join(block.plain for block in blocks if isinstance(block, Text))
    language = language_of(prose) if phrases else "en"
    unverified = f" ({say(phrases, Phrase.UNVERIFIED)})"
    tables = [(section.heading, section.table) for section in sections if section.table]
    for grid in (block for block in blocks if isinstance(block, Grid)):
        labels = [_words(row[0]) for row in grid.rows]
        # A grid has the words and a section's table the rulings. Erasure may have taken one of a pair.
        fitting = (
            at
            for at, (_, table) in enumerate(tables)
            if (len(table.columns), len(table.rows)) == (len(grid.header), len(grid.rows))
            if all(row.label in ("", label) for row, label in zip(table.rows, labels, strict=True))
        )
        heading, table = tables.pop(at) if (at := next(fitting, None)) is not None else ("", None)
        said = [[None, *row.cells] for row in table.rows] if table else [[] for _ in grid.rows]
        rows, checked = [], []
        for nodes, statements in zip(grid.rows, said, strict=True):
            cells = list(zip(nodes, [*statements, *[None] * len(nodes)], grid.header, strict=False))
            rows.append([_words(node) + unverified * _is_unverified(node, own) for node, own, _ in cells])
            checked.append(
                [
                    own if _holds(node, own) and _holds(nodes[0]) and _holds(name) else None
                    for node, own, name in cells
                ]
            )
        cited = {number for row in said for own in row if own for number in own.citations}
        nodes = [node for row in [grid.header, *grid.rows] for node in row]
        cited |= {span.citation for node in nodes for span in node.spans if span.citation}
        data = Dataset(
            title=heading,
            columns=[_words(node) + unverified * _is_unverified(node) for node in grid.header],
            rows=[list(row) for row in rows],
            total=len(rows),
            citations=sorted(cited),
            language=language,
        )
        found.append(JudgedTable(data, checked, [_holds(row[0]) for row in grid.rows]))
    return found


def _words(node: Text) -> str:
    return one_line("".join(span.text for span in node.spans if not (span.citation or span.label)))


def _is_unverified(node: Text, statement: Statement | None = None) -> bool:
    """A report that no model has judged says so once, and not in each cell."""
    is_marked = any(span.label == "unverified" for span in node.spans)
    return is_marked or (statement is not None and statement.check == "unverified")


def _holds(node: Text, statement: Statement | None = None) -> bool:
    """A dash stands where a contradicted cell was."""
    return _words(node) != "–" and not _is_unverified(node, statement)
