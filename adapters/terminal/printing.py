"""Reports on standard output: styled in a terminal, and plain Markdown in a pipe."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from adapters.splitting import Piece, to_pieces
from agent.report.report import Report, evidence_blocks, report_blocks
from agent.report.tree import Block, Span

_STYLES = {"heading": "bold underline", "small": "dim", "rule": "dim"}
_INDENT = 3


def console(*, stderr: bool = False) -> Console:
    """One that takes nothing in the text for markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def notify(text: str) -> None:
    console(stderr=True).print(text, soft_wrap=True)


def to_json(report: Report) -> str:
    """One line of ASCII, so that no console encoding or Unicode line separator can break it."""
    return report.model_dump_json(ensure_ascii=True)


def print_report(report: Report) -> None:
    if sys.stdout.isatty():
        print_blocks(report_blocks(report), console())
    else:
        print(report.markdown, flush=True)


def print_evidence(report: Report) -> None:
    print_blocks(evidence_blocks(report), console())


def print_blocks(blocks: Sequence[Block], screen: Console) -> None:
    pieces = to_pieces(blocks)
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if before and piece.gap == "\n\n":
            screen.print(Text("▌ " * (before.quoted and piece.quoted), "yellow"))
        if piece.kind == "code":  # neither indented nor wrapped, and with its tabs, so that it can be copied
            screen.print(Segments([Segment(piece.text, Style(color="cyan")), Segment.line()]), crop=False)
        elif piece.kind == "table":
            screen.print(Padding.indent(_table(piece), _INDENT * piece.depth))
        else:
            _print_wrapped(piece, screen)


def _print_wrapped(piece: Piece, screen: Console) -> None:
    bar = Text("▌ " * piece.quoted, "yellow")
    start = " " * _INDENT * (piece.depth - 1) + f"{piece.marker} ".rjust(_INDENT) if piece.depth else ""
    width = max(screen.width - len(bar) - len(start), 10)
    for line in _styled(piece.spans, _STYLES.get(piece.kind, "")).wrap(screen, width):
        line.rstrip()
        screen.print(Text.assemble(bar, start, line), soft_wrap=True)
        start = " " * len(start)


def _styled(spans: Iterable[Span], style: str = "") -> Text:
    text = Text(style=style)
    for span in spans:
        color = "cyan" if span.code else "yellow" if span.label == "unverified" else None
        emphasis = Style(bold=span.bold or None, italic=span.italic, strike=span.struck, color=color)
        text.append(span.text, emphasis + Style(link=span.url, underline=bool(span.url) or None))
    return text


def _table(piece: Piece) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    header, *rows = piece.rows
    for cell in header:
        table.add_column(_styled(cell), overflow="fold")
    for row in rows:
        table.add_row(*map(_styled, row))
    return table
