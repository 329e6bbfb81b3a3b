"""A report laid out for paper: what Word and PDF have in common, so that each only has to write it down."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Literal, TypeGuard
from urllib.parse import quote

import httpx

from agent.export import charts
from agent.report import wording
from agent.report.captions import dataset_blocks
from agent.report.report import Report, report_blocks, source_line, working_blocks
from agent.report.tree import (
    Block,
    Code,
    Grid,
    Items,
    Quotation,
    Span,
    Text,
    lines,
    one_line,
    text,
    tidy,
    visible,
    walk,
)
from agent.report.types import Dataset
from agent.report.wording import Phrase, Translations, say
from agent.text.words import language_of, written_in

FOOTNOTE_CHARS = 700
TITLE_LENGTH = 200
DATASET_ROWS, DATASET_CELLS = 50, 1000
LINK_LENGTH = 2000  # Word opens none of more than 2,083 characters
DEEPEST = 6  # lists and quotations within each other; deeper ones would leave no room for words
PAGE_WIDTH = 92  # in characters of a table's type
CELL_MARGINS = 3
LONGEST_WORD = 18  # that a column makes room for
LONGEST_LINE = 50
TALL_ROW = 12  # lines; such a row may break across pages
EAST_ASIAN = ("ja", "ko", "zh")
_NUMBER = re.compile(r"\W{0,3}\d[\d\s.,'’]*\W{0,3}")
_NOT_IN_XML = re.compile("[\ufffe\uffff]")

Style = Literal["title", "date", "heading", "paragraph", "small", "caption", "code"]


@dataclass
class Mark:
    """A citation. The first with its number holds the footnote, and the others refer to that."""

    number: int
    is_first: bool
    before: str = ""  # punctuation, raised with it
    after: str = ""


@dataclass
class Paragraph:
    kind: Style
    runs: list[Span | Mark]
    rtl: bool
    language: str
    level: int = 1  # of a heading


@dataclass
class Picture:
    png: bytes
    alt_text: str
    kind: str = "picture"


@dataclass
class List:
    start: int | None
    items: list[list["Piece"]]
    rtl: bool
    kind: str = "list"


@dataclass
class Inset:
    kind: Literal["quote", "coverage"]
    pieces: list["Piece"]
    rtl: bool


@dataclass
class Column:
    width: float  # in characters; a table's columns add up to PAGE_WIDTH
    is_numeric: bool


@dataclass
class Row:
    cells: list[Paragraph]
    is_tall: bool


@dataclass
class Table:
    columns: list[Column]
    rows: list[Row]  # the first is the header
    rtl: bool
    kind: str = "table"


@dataclass
class Line:
    kind: str = "line"


Piece = Paragraph | Picture | List | Inset | Table | Line


@dataclass
class Layout:
    title: str
    language: str
    rtl: bool
    pieces: list[Piece]
    footnotes: list[list[Paragraph]]  # by the citation's number, from 1


def lay_out(report: Report) -> Layout:
    return _Composer(report).layout()


def web_link(url: str | None) -> str | None:
    """An http(s) address in the strict form that Word demands, or None."""
    try:
        parsed = httpx.URL(visible(url or ""))
    except (httpx.InvalidURL, ValueError):
        return None
    if parsed.scheme not in ("http", "https") or not re.fullmatch(rb"[\w.:-]+", parsed.raw_host):
        return None
    site = f"{parsed.scheme}://{parsed.netloc.decode()}"
    path, fragment = (
        quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", part), safe="%/:?=&+,;~!$'*@()")
        for part in (parsed.raw_path.decode(), str(parsed).partition("#")[2])
    )
    forms = [f"{site}{path}#{fragment}".removesuffix("#"), site + path]
    return next((form for form in forms if len(form) <= LINK_LENGTH), None)


class _Composer:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._noted: set[int] = set()
        self._blocks = report_blocks(report)
        said = "\n".join([report.question, *(each.text for each in report.statements if not each.quoted)])
        self._language = written_in(_clean(said))
        self._rtl = _is_rtl(said, False)
        self._levels = sorted({each.level for each in walk(self._blocks) if _is_heading(each)}) or [1]

    def layout(self) -> Layout:
        report = self._report
        question = _clean(one_line(report.question))
        title = wording.shortened(question, TITLE_LENGTH)
        # A report keeps no date of its own, and it is as old as its reading.
        read = (cited.read_at for cited in report.citations if cited.read_at)
        day = wording.day(max(read, key=datetime.timestamp, default=datetime.now(UTC)), report.phrases)
        head = self._paragraph("title", [Span(text=title)], self._rtl)
        # Without the left-to-right mark, the day would go behind the year.
        date = Paragraph("date", [Span(text="\u200e" * head.rtl + day)], head.rtl, self._language)
        whole = [Quotation(blocks=[text(report.question)])] if title != question else []
        pieces = [head, date, *self._pieces([*whole, *self._at_length()], self._rtl)]
        footnotes = [self._footnote(number) for number in range(1, len(report.citations) + 1)]
        return Layout(title, self._language, self._rtl, pieces, footnotes)

    def _at_length(self) -> Iterator[Block]:
        """What is kept short for chat gets room: a dataset's rows, the calculations and the sources."""
        name = say(self._report.phrases, Phrase.SOURCES)
        phrases = self._report.phrases
        datasets = [data for data in self._report.datasets if data.asked_as]
        for block in self._blocks:
            if datasets and block == dataset_blocks(datasets[0], phrases)[-1]:
                yield from _rows_of(datasets.pop(0), phrases)
            elif isinstance(block, Text) and block.spans[:2] == [Span(text=name, bold=True), Span(text="\n")]:
                for each in working_blocks(self._report.model_copy(update={"warnings": []})):
                    yield each.model_copy(update={"level": 0}) if _is_heading(each) else each
                yield Text(kind="heading", spans=[Span(text=name)], level=0)
                yield Items(items=[[_numbers_last(line)] for line in lines(block.spans[2:])])
            else:
                yield block

    def _footnote(self, number: int) -> list[Paragraph]:
        cited = self._report.citations[number - 1]
        source = source_line([(number, cited)], self._report)[2:]
        said = [Span(text=wording.short_quote(cited, FOOTNOTE_CHARS))]
        first, second = (self._paragraph("paragraph", spans, self._rtl) for spans in (source, said))
        if first.rtl != second.rtl:
            return [first, second]
        return [replace(second, runs=[*first.runs, Span(text=": "), *second.runs])]

    def _pieces(self, blocks: Sequence[Block], rtl: bool, depth: int = 0) -> list[Piece]:
        return [piece for block in blocks for piece in self._piece(block, rtl, depth)]

    def _piece(self, block: Block, rtl: bool, depth: int) -> Iterator[Piece]:
        if not isinstance(block, Text):
            rtl = _is_rtl(
                " ".join(_prose(each.spans) for each in walk([block]) if isinstance(each, Text)), rtl
            )
        match block:
            case Text(chart=int(number)):
                chart = self._report.charts[number - 1]
                yield Picture(charts.png(chart, self._report), _clean(charts.alt_text(chart, self._report)))
                yield self._paragraph("caption", block.spans, rtl)
            case Text():
                level = 1 + sum(level < block.level for level in self._levels)
                yield replace(self._paragraph(block.kind, block.spans, rtl), level=level)
            case Code():
                code = Span(text=_clean(block.text).expandtabs(4))
                yield Paragraph("code", [code], False, self._language)
            case Items() if depth < DEEPEST:
                yield List(block.start, [self._pieces(item, rtl, depth + 1) for item in block.items], rtl)
            case Items():
                yield from self._pieces([inner for item in block.items for inner in item], rtl, depth)
            case Quotation() if depth < DEEPEST:
                pieces = self._pieces(block.blocks, rtl, depth + 1)
                yield Inset("coverage" if self._is_coverage(block) else "quote", pieces, rtl)
            case Quotation():
                yield from self._pieces(block.blocks, rtl, depth)
            case Grid():
                yield from self._tables(block, rtl)
            case _:
                yield Line()

    def _is_coverage(self, block: Quotation) -> bool:
        label = say(self._report.phrases, Phrase.COVERAGE)
        said = [each.plain for each in block.blocks if isinstance(each, Text)]
        return said == [f"{label}: {self._report.coverage.note}"]

    def _tables(self, grid: Grid, rtl: bool) -> Iterator[Piece]:
        """A table that is wider than the page goes on below, with its first column again."""
        rows = [grid.header, *grid.rows]
        columns = list(zip(*rows, strict=True))
        needs = list(map(_needs, columns))
        for group in _groups([least for least, _ in needs]):
            widths = _widths([needs[n] for n in group])
            # Word shows no footnote of a row that repeats, so a header only refers to its footnotes.
            made = [
                Row(
                    [self._cell(row[n].spans, rtl, row is not grid.header) for n in group],
                    any(_width(row[n].plain) > TALL_ROW * w for n, w in zip(group, widths, strict=True)),
                )
                for row in rows
            ]
            numeric = [bool(n) and _is_numeric(columns[n][1:]) for n in group]
            yield Table(list(map(Column, widths, numeric)), made, rtl)

    def _cell(self, spans: list[Span], rtl: bool, may_note: bool) -> Paragraph:
        """Figures alone run left to right, or -7 would read 7- and "03 555" would read "555 03"."""
        has_rtl = any(unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in _prose(spans))
        return self._paragraph("paragraph", spans, rtl and has_rtl, may_note)

    def _paragraph(self, style: Style, spans: list[Span], rtl: bool, may_note: bool = True) -> Paragraph:
        runs: list[Span | Mark] = []
        for span in tidy(spans):
            if not span.citation or span.citation > len(self._report.citations):
                runs.append(span.model_copy(update={"text": _clean(span.text), "url": web_link(span.url)}))
                continue
            if runs and isinstance(last := runs[-1], Span):  # a mark stands close to its word
                last.text = last.text.rstrip(" ")
                runs = runs if last.text else runs[:-1]
            runs.append(Mark(span.citation, may_note and span.citation not in self._noted))
            self._noted |= {span.citation} if may_note else set()
        said = _prose(spans)
        # Chinese, Japanese and Korean draw the same characters differently.
        guess = language_of(said)
        is_own = guess in ("ja", "ko") or (guess == "zh" and self._language not in EAST_ASIAN)
        return Paragraph(style, _punctuated(runs), _is_rtl(said, rtl), guess if is_own else self._language)


def _is_heading(block: Block) -> TypeGuard[Text]:
    return block.kind == "heading"


def _punctuated(runs: list[Span | Mark]) -> list[Span | Mark]:
    """With commas between marks, and brackets around those that would be read as a number's exponent."""
    for before, run in pairwise(runs):
        if isinstance(run, Mark) and isinstance(before, Mark):
            run.before, run.after, before.after = ",", before.after, ""
        elif isinstance(run, Mark) and isinstance(before, Span) and before.text[-1:].isdigit():
            run.before, run.after = "[", "]"
    return runs


def _rows_of(data: Dataset, phrases: Translations) -> Iterator[Block]:
    limit = min(DATASET_ROWS, max(DATASET_CELLS // max(len(data.columns), 1), 1))
    rows = [[text(str(cell)) for cell in row] for row in data.rows[:limit]]
    yield Grid(header=list(map(text, data.columns)), rows=rows)
    if len(rows) < data.total:
        yield text(say(phrases, Phrase.ROWS_SHOWN, count=len(rows), total=data.total), kind="small")


def _numbers_last(line: list[Span]) -> Text:
    words = [span for span in line if not span.citation and span.text != " "]
    return text(*words, *(span for span in line if span.citation))


def _clean(said: str) -> str:
    return _NOT_IN_XML.sub("", visible(said))


def _prose(spans: list[Span]) -> str:
    return "".join(span.text for span in spans if not (span.code or span.label or span.citation))


def _is_rtl(said: str, is_around: bool) -> bool:
    """By its letters, leaning to the direction around it: Arabic and Hebrew are full of Latin names."""
    classes = Counter(map(unicodedata.bidirectional, said))
    left, right = classes["L"], classes["R"] + classes["AL"]
    return 4 * right >= left if is_around else 3 * right > 2 * left


def _width(said: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in said)


def _is_numeric(cells: Sequence[Text]) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(_prose(cell.spans))) for cell in cells) > len(cells)


def _needs(cells: Sequence[Text]) -> tuple[float, float]:
    """The least width that a column can do with, and the most that it can use."""
    line = min(max(_width(cell.plain) for cell in cells), LONGEST_LINE)
    word = max((_width(word) for cell in cells for word in cell.plain.split()), default=1)
    least = min(max(word + 1, line / 3), LONGEST_WORD)
    return least + CELL_MARGINS, max(least, line) + CELL_MARGINS


def _groups(least: list[float]) -> list[list[int]]:
    groups = [[0]] if least else []
    for column in range(1, len(least)):
        if sum(least[n] for n in [*groups[-1], column]) > PAGE_WIDTH:
            groups.append([0])
        groups[-1].append(column)
    return groups


def _widths(needs: list[tuple[float, float]]) -> list[float]:
    """Each column gets its least, and the rest of the page goes to those that can use it."""
    all_least, all_most = map(sum, zip(*needs, strict=True))
    if all_most <= PAGE_WIDTH:
        return [most * PAGE_WIDTH / all_most for _, most in needs]
    share = (PAGE_WIDTH - all_least) / (all_most - all_least)
    return [least + share * (most - least) for least, most in needs]
