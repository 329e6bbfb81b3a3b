"""Reports on standard output: styled in a terminal, and plain Markdown in a pipe."""

import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.style import Style
from rich.table import Table as Grid
from rich.text import Text

from adapters.splitting import Piece, evidence_pieces, one_line, report_items, statement_line
from agent.report.types import Report, Table

_STYLES = {"heading": "bold", "quote": "yellow", "code": "cyan", "small": "dim"}
_PREFIXES = {"bullet": "• ", "quote": "▌ "}


def console(*, stderr: bool = False) -> Console:
    """One that takes nothing in the text for markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def notify(text: str) -> None:
    console(stderr=True).print(text, soft_wrap=True)


def to_json(report: Report) -> str:
    """One line of ASCII, so that no console encoding or Unicode line separator can break it."""
    return report.model_dump_json(ensure_ascii=True)


def print_report(report: Report, output: TextIO | None = None) -> None:
    if (output or sys.stdout).isatty():
        console().print(*_styled(report_items(report)), sep="\n")
    else:
        print(report.markdown, file=output, flush=True)


def print_evidence(report: Report) -> None:
    console().print(*_styled(evidence_pieces(report)), sep="\n")


def _styled(items: Iterable[Piece | Table]) -> Iterator[RenderableType]:
    text = Text()
    for item in items:
        if isinstance(item, Table):
            yield from (text, _grid(item))
            text = Text()
            continue
        text.append((item.gap if text else "") + _PREFIXES.get(item.kind, ""))
        for span in item.spans:
            emphasis = Style(bold=span.bold or None, link=span.url, underline=bool(span.url))
            text.append(span.text, Style.parse(_STYLES.get(item.kind, "none")) + emphasis)
    yield text


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD)
    for column in table.columns:
        grid.add_column(Text(one_line(column)), overflow="fold")
    for row in table.rows:
        grid.add_row(Text(one_line(row.label), "bold"), *(Text(statement_line(cell)) for cell in row.cells))
    return grid
