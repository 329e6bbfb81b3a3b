"""What chat renderers share: a report as neutral pieces, and the packing of pieces into messages.

A renderer says how one piece is written and what fits a message. All text here still needs its escaping.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from agent.report import wording
from agent.report.markdown import link_target, to_csv
from agent.report.types import Citation, Report, Section, Statement, Table

Kind = Literal["text", "heading", "bullet", "quote", "code", "small"]
Gap = Literal[" ", "\n", "\n\n"]

MAX_LINK_LENGTH = 900  # leaves room for a label in the smallest message of any platform
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAKS = [re.compile(r"\n"), re.compile(r"[.!?]\s|[。！？]"), re.compile(r"\s")]


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    url: str | None = None  # http(s), made by code, and with nothing in it that could end a link


@dataclass(frozen=True)
class Piece:
    """A statement, or another unit that stays in one message if it can. Only code has line breaks."""

    kind: Kind
    spans: tuple[Span, ...]
    gap: Gap = "\n"  # what parts it from the piece before

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


class TextFile(NamedTuple):
    name: str
    text: str


Fits = Callable[[Sequence[Piece]], bool]


def one_line(text: str) -> str:
    """Without line breaks, control characters, or the marks that reorder what a reader sees."""
    return " ".join(_INVISIBLE.sub("", " ".join(text.split())).split())


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2


def piece(kind: Kind, *spans: Span | str, gap: Gap = "\n") -> Piece:
    return Piece(kind, tuple(Span(span) if isinstance(span, str) else span for span in spans), gap)


def joined(pieces: Iterable[Piece], write: Callable[[Piece], str]) -> str:
    return "".join((each.gap if index else "") + write(each) for index, each in enumerate(pieces))


def statement_line(statement: Statement | None) -> str:
    """A statement or table cell with its citation numbers."""
    if statement is None:
        return wording.NOT_FOUND
    return one_line(f"{wording.statement_text(statement)} {_marks(statement.citations)}")


def notice_pieces(text: str) -> list[Piece]:
    paragraphs = (map(one_line, paragraph.splitlines()) for paragraph in re.split(r"\n\s*\n", text))
    return [each for lines in paragraphs for each in _block(piece("text", line) for line in lines)]


def report_items(report: Report) -> list[Piece | Table]:
    """The whole report in reading order, for a platform that has tables of its own."""
    gap: Gap = "\n\n" if report.mode == "quotes" else " "
    items: list[Piece | Table] = [
        *_block([piece("text", one_line(report.message or ""))]),
        *_block(piece("text", statement_line(statement), gap=gap) for statement in report.answer),
        *_block(_coverage(report.coverage.note or "")),
        *_claims(report),
    ]
    for section in report.sections:
        items += _section(section)
    if report.citations:
        sources = (_source(number, cited) for number, cited in enumerate(report.citations, 1))
        items += _block([piece("heading", "Sources"), *sources])
    closing = [*report.notices, wording.summary_line(report)]
    return [*items, *_block(piece("small", one_line(line)) for line in closing)]


def report_pieces(report: Report) -> list[Piece]:
    """The whole report in reading order, with its tables as lists."""
    groups = (table_pieces(item) if isinstance(item, Table) else [item] for item in report_items(report))
    return [each for group in groups for each in group]


def table_pieces(table: Table) -> list[Piece]:
    """A table as a list, which reads well at any width."""
    subject, *columns = map(one_line, table.columns or [""])
    pieces = []
    for row in table.rows:
        title = piece("text", Span(_labelled(subject, one_line(row.label)), bold=True))
        cells = zip(columns, map(statement_line, row.cells), strict=False)
        pieces += _block([title, *(piece("bullet", _labelled(column, cell)) for column, cell in cells)])
    return pieces


def evidence_pieces(report: Report) -> list[Piece]:
    """What "Show evidence" shows."""
    pieces = []
    for number, cited in enumerate(report.citations, 1):
        read = f"read {cited.read_at:%Y-%m-%d}" if cited.read_at else ""
        remark = " · ".join(filter(None, [one_line(cited.context), read]))
        pieces += _block([_source(number, cited), _quote(cited), piece("small", remark)])
    for calculation in report.calculations:
        title = piece("heading", one_line(f"Calculation {_marks(calculation.citations)}"))
        code = piece("code", _INVISIBLE.sub("", calculation.code).strip())
        pieces += _block([title, code, piece("text", one_line(f"Result: {calculation.output}"))])
    if report.warnings:
        warnings = (piece("bullet", one_line(warning)) for warning in report.warnings)
        pieces += _block([piece("heading", "What the checks found"), *warnings])
    return pieces or [piece("text", "This report cites nothing.")]


def report_files(report: Report, *, was_split: bool) -> list[TextFile]:
    """The whole of a report that took several messages, and each table."""
    files = [TextFile("report.md", report.markdown)] if was_split else []
    tables = [to_csv(section.table) for section in report.sections if section.table]
    for number, text in enumerate(tables, 1):
        mark = "" if text.isascii() else "\ufeff"  # without it Excel does not read UTF-8
        files.append(TextFile("table.csv" if len(tables) == 1 else f"table-{number}.csv", mark + text))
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
        end = _break_before(whole.text, _longest_fit(whole, fits))
        yield _slice(whole, 0, end)
        whole = replace(_slice(whole, end, len(whole.text)), gap="\n")
    yield whole


def _longest_fit(whole: Piece, fits: Fits) -> int:
    ceiling = 1024  # doubled first, so that a huge piece is not written out at every probe
    while ceiling < len(whole.text) and fits([_slice(whole, 0, ceiling)]):
        ceiling *= 2
    ends = range(1, min(ceiling, len(whole.text)))
    return max(1, bisect_left(ends, True, key=lambda end: not fits([_slice(whole, 0, end)])))


def _break_before(text: str, limit: int) -> int:
    for pattern in _BREAKS:
        if found := list(pattern.finditer(text, limit // 2, limit)):
            return found[-1].end()
    return next((end for end in range(limit, limit // 2, -1) if not _is_joined(text, end)), limit)


def _is_joined(text: str, index: int) -> bool:
    """Whether a break here would part an accent from its letter, or an emoji from itself."""
    return "\u200d" in text[index - 1 : index + 1] or unicodedata.category(text[index])[0] == "M"


def _slice(whole: Piece, start: int, end: int) -> Piece:
    spans = []
    for span in whole.spans:
        if text := span.text[max(start, 0) : max(end, 0)]:
            spans.append(replace(span, text=text))
        start, end = start - len(span.text), end - len(span.text)
    return replace(whole, spans=tuple(spans))


def _block(pieces: Iterable[Piece]) -> list[Piece]:
    """Pieces that belong together, set off from what came before."""
    kept = [each for each in pieces if each.text]
    return [replace(kept[0], gap="\n\n"), *kept[1:]] if kept else []


def _coverage(note: str) -> Iterator[Piece]:
    if lines := list(filter(None, map(one_line, note.splitlines()))):
        yield piece("quote", Span(f"{wording.COVERAGE_LABEL}:", bold=True), f" {lines[0]}")
        yield from (piece("quote", line) for line in lines[1:])


def _claims(report: Report) -> Iterator[Piece]:
    for claim in report.claims:
        verdict = Span(f"{wording.VERDICTS[claim.verdict]}:", bold=True)
        yield piece("text", verdict, f" {one_line(claim.claim)}", gap="\n\n")
        if claim.citation:
            yield piece("quote", f"{_quote(report.citations[claim.citation - 1]).text} [{claim.citation}]")


def _section(section: Section) -> list[Piece | Table]:
    bullets = (piece("bullet", statement_line(statement)) for statement in section.statements)
    pieces = _block([piece("heading", one_line(section.heading)), *bullets])
    return [*pieces, section.table] if section.table else [*pieces]


def _source(number: int, citation: Citation) -> Piece:
    origin = one_line(wording.citation_origin(citation))
    label = Span(one_line(wording.citation_label(citation)) or "Untitled", url=_link(citation))
    return piece("text", f"[{number}] ", label, f" ({origin})")


def _link(citation: Citation) -> str | None:
    """The link to the quote, or to the page where that one would fill a message."""
    targets = (link_target(one_line(url)) for url in (citation.link, citation.url))
    return next((url for url in targets if wording.is_web_link(url) and len(url) <= MAX_LINK_LENGTH), None)


def _quote(citation: Citation) -> Piece:
    return piece("quote", one_line(wording.quote_text(citation)))


def _labelled(label: str, value: str) -> str:
    return ": ".join(filter(None, [label, value]))


def _marks(numbers: list[int]) -> str:
    return "".join(f"[{number}]" for number in numbers)
