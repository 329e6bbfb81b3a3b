"""What renderers without nesting share: the tree as a row of pieces, and their packing into messages.

A renderer says how one piece is written and what fits a message. All text here still needs its escaping.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from agent.export.contents import tables_of
from agent.export.sheets import as_csv
from agent.report.markdown import link_target
from agent.report.report import Report
from agent.report.tree import (
    Block,
    Code,
    Grid,
    Items,
    Quotation,
    Span,
    Text,
    one_line,
    text,
    tidy,
    visible,
)
from agent.report.wording import is_web_link, shortened
from agent.text.sentences import sentence_spans

Kind = Literal["paragraph", "heading", "small", "code", "table", "rule"]
Gap = Literal["\n", "\n\n"]
Cell = tuple[Span, ...]

BULLET = "•"
MAX_LINK_LENGTH = 900  # leaves room for a label in the smallest message of any platform
MAX_DEPTH = 6
_CLOSE = {("paragraph", "list"), ("quote", "small"), ("code", "small"), ("table", "small")}  # no blank line
_MARK = "\0"  # stands for the characters of a citation mark, where breaks are looked for


@dataclass(frozen=True, eq=False)
class Piece:
    """A paragraph, or another unit that stays in one message if it can. Its links are all http(s)."""

    kind: Kind
    spans: tuple[Span, ...]
    gap: Gap = "\n"  # what parts it from the piece before
    quoted: bool = False
    depth: int = 0  # how many lists it is in
    marker: str = ""  # BULLET or such as "3.", if an item begins with it
    level: int = 3  # of a heading
    language: str = ""  # of code
    rows: tuple[tuple[Cell, ...], ...] = ()  # of a table, the first one its header

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class TextFile(NamedTuple):
    name: str
    text: str


Fits = Callable[[Sequence[Piece]], bool]
Tables = Callable[[Piece], list[Piece] | None]  # a table as a platform can show it; None: as a list


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2


def piece(kind: Kind, *spans: Span | str, gap: Gap = "\n") -> Piece:
    return Piece(kind, tuple(Span(text=span) if isinstance(span, str) else span for span in spans), gap)


def joined(pieces: Sequence[Piece], write: Callable[[Piece], str]) -> str:
    written = [write(each) for each in pieces[:1]]
    for before, each in pairwise(pieces):
        is_one_quotation = before.quoted and each.quoted and each.gap == "\n\n"
        blank = write(Piece("paragraph", (), quoted=True)) if is_one_quotation else ""
        written += [blank, write(each)] if each.gap == "\n\n" else [write(each)]
    return "\n".join(written)


def notice_pieces(notice: str) -> list[Piece]:
    paragraphs = (filter(None, map(one_line, each.splitlines())) for each in re.split(r"\n\s*\n", notice))
    return to_pieces([text("\n".join(lines)) for lines in paragraphs])


def to_pieces(blocks: Iterable[Block], tables: Tables = lambda table: [table]) -> list[Piece]:
    pieces: list[Piece] = []
    before = ""
    for block in blocks:
        if found := _pieces(block, tables):
            is_close = before == "heading" or (before, block.kind) in _CLOSE
            pieces += [replace(found[0], gap="\n" if is_close else "\n\n"), *found[1:]]
            before = block.kind
    return pieces


def table_piece(rows: Sequence[tuple[Cell, ...]]) -> Piece:
    plain = "\n".join(" | ".join(map(cell_text, row)) for row in rows)
    return Piece("table", (Span(text=plain),), "\n\n", rows=tuple(rows))


def cell_text(cell: Cell) -> str:
    return "".join(span.text for span in cell)


def brief(text: str, length: int) -> str:
    """At most `length` UTF-16 units."""
    text = shortened(one_line(text), length)
    while utf16_length(text) > length:
        text = shortened(text, len(text) - 1)
    return text


def report_files(report: Report, *, with_whole: bool) -> list[TextFile]:
    """The whole of a report that one message could not show, and each table that is not sent as asked."""
    files = [TextFile("report.md", report.markdown)] if with_whole else []
    tables = [] if report.tables_asked_as else tables_of(report)[len(report.datasets) :]
    for number, table in enumerate(tables, 1):
        name = "table.csv" if len(tables) == 1 else f"table-{number}.csv"
        files.append(TextFile(name, as_csv(table).decode()))
    return files


def pack(pieces: Iterable[Piece], fits: Fits) -> list[list[Piece]]:
    """Fills messages in order. Only a piece that no message could hold is split, and nothing is dropped."""
    messages: list[list[Piece]] = []
    for each in (part for whole in pieces for part in split(whole, fits)):
        last = messages[-1] if messages else []
        if last and fits([*last, each]):
            last.append(each)
        elif len(last) > 1 and last[-1].kind == "heading" and fits([last[-1], each]):
            messages.append([last.pop(), each])
        else:
            messages.append([each])
    return messages


def split(whole: Piece, fits: Fits) -> Iterator[Piece]:
    """Parts that each fit a message, broken at a line, a sentence or a word where there is one."""
    while not fits([whole]) and len(whole.text) > 1:
        end = _break_before(whole, _longest_fit(whole, fits))
        # The end of the message stands for a line break.
        yield _slice(whole, 0, end - (end > 1 and whole.text[end - 1] == "\n"))
        whole = replace(_slice(whole, end, len(whole.text)), gap="\n", marker="")
    yield whole


def _longest_fit(whole: Piece, fits: Fits) -> int:
    ceiling = 1024  # doubled first, so that a huge piece is not written out at every probe
    while ceiling < len(whole.text) and fits([_slice(whole, 0, ceiling)]):
        ceiling *= 2
    ends = range(1, min(ceiling, len(whole.text)))
    return max(1, bisect_left(ends, True, key=lambda end: not fits([_slice(whole, 0, end)])))


def _break_before(whole: Piece, limit: int) -> int:
    text = "".join(_MARK * len(s.text) if s.citation or s.label else s.text for s in whole.spans)
    text = text[: limit + 2].replace(f" {_MARK}", _MARK * 2)
    if whole.kind == "code" and (line_end := text.rfind("\n", 1, limit)) > 0:
        return line_end + 1

    def after(pattern: str) -> list[int]:
        return [found.end() for found in re.finditer(pattern, text)]

    sentences = [start for start, _ in sentence_spans(text) if text[start] != _MARK]
    for places in (after(r"\n"), sentences + after(r'\0[”"]?\s'), after(r"\s(?!\0)")):
        if ends := [end for end in places if limit // 2 < end <= limit]:
            return max(ends)
    return next((end for end in range(limit, limit // 2, -1) if not _is_joined(text, end)), limit)


def _is_joined(text: str, index: int) -> bool:
    """Whether a break here would part an accent from its letter, a mark from its word, or an emoji."""
    is_attached = text[index] == _MARK or unicodedata.category(text[index])[0] == "M"
    return is_attached or "\u200d" in text[index - 1 : index + 1]


def _slice(whole: Piece, start: int, end: int) -> Piece:
    spans = []
    for span in whole.spans:
        if text := span.text[max(start, 0) : max(end, 0)]:
            spans.append(span if text == span.text else span.model_copy(update={"text": text}))
        start, end = start - len(span.text), end - len(span.text)
    return replace(whole, spans=tuple(spans))


def _pieces(block: Block, tables: Tables) -> list[Piece]:
    match block:
        case Text():
            spans = _shown(block.spans)
            return [Piece(block.kind, spans, level=block.level)] if cell_text(spans).strip() else []
        case Code():
            code = visible(block.text)
            return [Piece("code", (Span(text=code),), language=block.language)] if code.strip() else []
        case Quotation():
            return [replace(each, quoted=True) for each in to_pieces(block.blocks, tables)]
        case Items():
            return [each for place in range(len(block.items)) for each in _item(block, place, tables)]
        case Grid():
            table = table_piece([tuple(_shown(c.spans) for c in row) for row in [block.header, *block.rows]])
            return tables(table) or to_pieces(_as_lists(block))
    return [piece("rule", "─" * 12)]


def _item(items: Items, place: int, tables: Tables) -> list[Piece]:
    inner = [each for block in items.items[place] for each in _pieces(block, tables)]
    if not inner or inner[0].kind != "paragraph" or inner[0].depth or inner[0].quoted:
        inner.insert(0, piece("paragraph", "\xa0"))  # only a paragraph can carry the marker
    inner[0] = replace(
        inner[0], marker=BULLET if items.start is None else f"{items.start + place}.", gap="\n"
    )
    return [replace(each, depth=min(each.depth + 1, MAX_DEPTH)) for each in inner]


def _as_lists(grid: Grid) -> Iterator[Block]:
    """A list for each row, which reads well at any width."""

    def labelled(column: Text, cell: Text) -> list[Span]:
        return [*column.spans, Span(text=": " if column.plain and cell.plain else ""), *cell.spans]

    if not grid.rows:
        yield Items(items=[[column] for column in grid.header])
    for row in grid.rows:
        title, *cells = map(labelled, grid.header, row)
        yield text(*(span.model_copy(update={"bold": True}) for span in title))
        yield Items(items=[[text(*cell)] for cell in cells if text(*cell).spans])


def _shown(spans: Sequence[Span]) -> Cell:
    return tuple(
        span.model_copy(update={"url": _link(span.url)}) if span.url else span for span in tidy(spans)
    )


def _link(link: str) -> str | None:
    """The link to the quote, or to the page where that one would fill a message."""
    targets = (link_target(one_line(url)) for url in (link, link.partition("#")[0]))
    return next((url for url in targets if is_web_link(url) and len(url) <= MAX_LINK_LENGTH), None)
