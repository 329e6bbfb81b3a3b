"""Evidence cut into the units that a claim is compared with: sentences, and the cells of tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from agent.reading.document import Passage
from agent.reading.words import sentences
from agent.report.checks.languages import language_of
from agent.report.checks.quantities import stated_scales
from agent.report.checks.terms import Term, parse

_WRAPPED_WIDTH = 60  # a shorter line was ended on purpose
_CODE = re.compile(r"\bprint\(|^\w+ = \S", re.MULTILINE)
_RULE = re.compile(r"[\s|:+-]*")
_YEARS = re.compile(r"(?:^|\s)((?:(?:19|20)\d\d\s+)+(?:19|20)\d\d)\s*$", re.MULTILINE)
_AMOUNT = re.compile(r"(?:[$€£] ?)?\(?[-−]?\d[\d.,]*\)? ?%?|—")


@dataclass(eq=False)
class Line:
    text: str
    terms: list[Term]
    span: tuple[int, int] = (0, 0)  # of its quote in the passage
    is_cell: bool = False


@dataclass(eq=False)
class Page:
    """One passage, parsed."""

    passage: Passage
    language: str
    is_computed: bool  # the output of a program, whose code is its context
    heading: list[Line] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)


def read(passage: Passage) -> Page:
    text, context = passage.text, passage.context
    is_computed = bool(_CODE.search(context))
    language = "en" if is_computed else language_of(text) or language_of(f"{context}\n{text}")
    page = Page(passage, language, is_computed)
    page.heading = [Line(line, parse(line, language)) for line in _crumbs(context)]
    header = _header_in("\n".join(_crumbs(context)[1:] or [context]))
    units = context
    for start, end in _spans(text):
        line = text[start:end]
        if _RULE.fullmatch(line):
            continue
        if cells := _cells(line, header):
            page.lines += [_cell(*cell, language, units, (start, end)) for cell in cells]
            continue
        page.lines.append(Line(line, parse(line, language, units), (start, end)))
        header = _header_in(line) or header
        if stated_scales(line) and len(line) < 2 * _WRAPPED_WIDTH:
            units = f"{context}\n{line}"
    return page


def _crumbs(context: str) -> list[str]:
    return re.split(r"\n| > ", context)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    for block in _blocks(text):
        for sentence in [block.strip()] if _columns(block) else sentences(block):
            position = text.index(sentence, position) + len(sentence)
            yield position - len(sentence), position


def _blocks(text: str) -> Iterator[str]:
    """Lines, of which those that were only wrapped are joined again."""
    block = ""
    for line in text.splitlines(keepends=True):
        last = block.rstrip().rpartition("\n")[2]
        runs_on = line[:1].islower() or (len(last) > _WRAPPED_WIDTH and not re.search(r"\d\W*$", last))
        if block and (not runs_on or _columns(line) or _columns(last)):
            yield block
            block = ""
        block += line
    yield block


def _columns(line: str) -> list[str]:
    cells = re.split(r"[|\t]", line.strip().removeprefix("|").removesuffix("|"))
    is_row = len(cells) > 1 and len(line) < 150 * len(cells) and "\n" not in line.strip()
    return [cell.strip() for cell in cells] if is_row else []


def _header_in(text: str) -> list[str]:
    """The names of a table's columns, the row labels' included."""
    rows = [cells for line in text.splitlines() if not _RULE.fullmatch(line) and (cells := _columns(line))]
    if rows:
        same = [row for row in rows if len(row) == len(rows[-1])]
        return [" ".join(parts) for parts in zip(*same, strict=True)]
    years = _YEARS.search(text)
    return ["", *years[1].split()] if years else []


def _cells(line: str, header: list[str]) -> list[tuple[str, str, str]]:
    """The row label, column and value of each cell, if the line is a row under this header."""
    cells = _columns(line)
    if not cells and len(header) > 2:
        amounts = list(_AMOUNT.finditer(line))[1 - len(header) :]
        if amounts and not _AMOUNT.sub("", line[amounts[0].start() :]).strip():
            cells = [line[: amounts[0].start()], *(amount[0] for amount in amounts)]
    if len(cells) != len(header) or not cells or cells[1:] == header[1:]:
        return []
    return [(cells[0], column, value) for column, value in zip(header[1:], cells[1:], strict=True) if value]


def _cell(row: str, column: str, value: str, language: str, units: str, span: tuple[int, int]) -> Line:
    labels = f"{row} · {column} · "
    terms = parse(labels, language)
    for term in parse(value, language, f"{units}\n{row}\n{column}"):
        terms.append(replace(term, start=term.start + len(labels), end=term.end + len(labels)))
    if value.lower() == "no" and terms:
        terms[-1].negated = True
    for term in terms:
        term.clause = 0
    return Line(labels + value, terms, span, is_cell=True)
