"""A report as standard Markdown, and its tables as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from urllib.parse import quote

from agent.report import wording
from agent.report.types import Citation, Report, Section, Statement, Table

_MARKUP = re.compile(
    r"""[\\`*\[\]|~] | <(?=[^\s\d=]) | &(?=\#?\w+;) | (?<![^\W_])_ | _(?![^\W_])
    | ^(?:\#|>|[-+](?=[\s-])) | (?<=^\d)[.)](?=\s) | (?<=^\d\d)[.)](?=\s)
    | :(?=//) | (?<=\bwww)\.""",  # the last two would become links by themselves
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PLAIN_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")


def to_markdown(report: Report) -> str:
    return "\n\n".join(block for block in _blocks(report) if block)


def escape(text: str) -> str:
    """Text on one line that Markdown and terminals show as it is."""
    return _MARKUP.sub(r"\\\g<0>", _CONTROL.sub("", " ".join(text.split())))


def link_target(url: str) -> str:
    """A URL with nothing in it that could end a link early, in Markdown or in chat."""
    return quote(url, safe="%/:?#=&+,;~!$'*@[]")


def to_csv(table: Table) -> str:
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(map(csv_text, table.columns))
    for row in table.rows:
        writer.writerow([csv_text(row.label), *(csv_text(_plain_cell(cell)) for cell in row.cells)])
    return output.getvalue()


def csv_text(text: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _plain_cell(cell: Statement | None) -> str:
    return wording.statement_text(cell) + _marks(cell.citations) if cell else wording.NOT_FOUND


def _blocks(report: Report) -> Iterator[str]:
    yield escape(report.message or "")
    separator = "\n\n" if report.mode == "quotes" else " "
    yield separator.join(map(_statement, report.answer))
    if report.coverage.note:
        lines = map(escape, report.coverage.note.splitlines())
        yield f"> **{wording.COVERAGE_LABEL}:** " + "\n> ".join(lines)
    for claim in report.claims:
        yield f"**{wording.VERDICTS[claim.verdict]}:** {escape(claim.claim)}"
        if claim.citation:
            yield f"> {escape(wording.quote_text(report.citations[claim.citation - 1]))} [{claim.citation}]"
    for section in report.sections:
        yield from _section(section)
    if report.citations:
        yield "**Sources**"
        yield "\n".join(_citation(number, cited) for number, cited in enumerate(report.citations, 1))
    yield from map(escape, report.notices)
    yield escape(wording.summary_line(report))


def _section(section: Section) -> Iterator[str]:
    if section.heading:
        yield f"### {escape(section.heading)}"
    yield "\n".join(f"- {_statement(statement)}" for statement in section.statements)
    if table := section.table:
        lines = [list(map(escape, table.columns)), ["---"] * len(table.columns)]
        for row in table.rows:
            cells = (_statement(cell) if cell else wording.NOT_FOUND for cell in row.cells)
            lines.append([escape(row.label), *cells])
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _statement(statement: Statement) -> str:
    return escape(wording.statement_text(statement)) + _marks(statement.citations)


def _marks(numbers: list[int]) -> str:
    return " " + "".join(f"[{number}]" for number in numbers) if numbers else ""


def _citation(number: int, citation: Citation) -> str:
    label, origin = escape(wording.citation_label(citation)), escape(wording.citation_origin(citation))
    if not (wording.is_web_link(citation.link) or citation.link.startswith("file:")):
        return f"{number}. {label} ({origin})"
    return f"{number}. [{label}]({link_target(citation.link)}) ({origin})"
