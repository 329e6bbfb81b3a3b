"""A whole report: as data, and laid out with its evidence as the tree that every surface renders."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, computed_field

from agent.models.protocol import Usage
from agent.report import wording
from agent.report.captions import chart_caption, dataset_blocks
from agent.report.markdown import write
from agent.report.tree import Block, Code, Grid, Items, Quotation, Span, Text, text
from agent.report.types import (
    Calculation,
    Change,
    Chart,
    CheckedClaim,
    Citation,
    Correction,
    Coverage,
    Dataset,
    EarlierResearch,
    Ending,
    Section,
    SheetFormat,
    SourceSummary,
    Statement,
    Table,
)
from agent.report.wording import Phrase, say
from agent.syntax import citation_asked_about


class Report(BaseModel):
    """`report_blocks` puts it in the order in which it is shown."""

    schema_version: Literal[1] = 1
    question: str
    mode: Literal["model", "quotes"]
    ending: Ending = "answered"
    is_correction: bool = False  # the question only rejects a source of the report before
    message: str | None = None  # not a finding: a clarifying question, or "Stopped."
    body: list[Block] = []  # as a model wrote it, with its marks; `answer` and `sections` hold its statements
    answer: list[Statement] = []
    coverage: Coverage = Coverage()
    claims: list[CheckedClaim] = []
    sections: list[Section] = []
    citations: list[Citation] = []
    calculations: list[Calculation] = []
    datasets: list[Dataset] = []
    charts: list[Chart] = []  # those that were asked for
    tables_asked_as: SheetFormat | None = None  # the tables in its text were asked for as a file
    not_made: list[str] = []  # why, for each file or chart that was asked for in vain
    changes: list[Change] = []  # only from the check of a watch; `sections` words them
    sources: list[SourceSummary] = []
    corrections: list[Correction] = []  # the team's, where they bear on it
    researched: EarlierResearch | None = None  # the same question, in another thread
    warnings: list[str] = []
    notices: list[str] = []  # about the run: why it quotes, why another model wrote it
    phrases: dict[str, str] = {}  # the labels, if the answer is not in English
    model: str | None = None
    usage: Usage = Usage()

    @property
    def asks_anew(self) -> bool:
        """Its question is more than a remark on the citations of the report before."""
        return not self.is_correction and citation_asked_about(self.question) is None

    @property
    def is_private(self) -> bool:
        return any(source.audience != "everyone" for source in self.sources)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def statements(self) -> list[Statement]:
        """Every statement and table cell, in reading order."""
        found = list(self.answer)
        for section in self.sections:
            found += section.statements
            if section.table:
                found += [cell for row in section.table.rows for cell in row.cells if cell]
        return found

    @computed_field  # type: ignore[prop-decorator]
    @property
    def markdown(self) -> str:
        return write(report_blocks(self))


def report_blocks(report: Report) -> list[Block]:
    closing = text("\n".join([*report.notices, summary_line(report)]), kind="small")
    return [*answer_blocks(report), *_sources(report), closing]


def answer_blocks(report: Report) -> list[Block]:
    """All that stands above the sources."""
    body = [*body_blocks(report), *_files(report), *_claims(report)]
    # After the answer and before the detail, or first of all where there is no answer to trust.
    is_written = report.body or _files(report) or (report.mode == "model" and report.answer)
    is_first = report.coverage.level == "none" or report.coverage.unanswered or not is_written
    place = (
        0
        if is_first
        else next((n for n, block in enumerate(body) if n and block.kind == "heading"), len(body))
    )
    blocks = [text(report.message or ""), *body[:place], *coverage_blocks(report), *body[place:]]
    blocks += _from_the_team(report)
    return [block for block in blocks if not isinstance(block, Text) or block.spans]


def body_blocks(report: Report) -> list[Block]:
    """What a model wrote, or else the report's statements as code lays them out."""
    if report.body:
        return report.body
    blocks: list[Block] = [_statement(said) for said in report.answer]
    for section in report.sections:
        blocks += [text(section.heading, kind="heading")] if section.heading else []
        blocks += (
            [Items(items=[[_statement(said)] for said in section.statements])] if section.statements else []
        )
        blocks += [_grid(section.table)] if section.table else []
    return blocks


def evidence_blocks(report: Report) -> list[Block]:
    """What "Show evidence" shows."""
    blocks: list[Block] = []
    for number, cited in enumerate(report.citations, 1):
        read = say(report.phrases, Phrase.READ_ON, date=cited.read_at.date()) if cited.read_at else ""
        remark = " · ".join(filter(None, [" ".join(cited.context.split()), read]))
        blocks += [text(*source_line([(number, cited)], report)), _quote(cited)]
        blocks += [text(remark, kind="small")] if remark else []
    return [*blocks, *working_blocks(report)] or [text(say(report.phrases, Phrase.CITES_NOTHING))]


def working_blocks(report: Report) -> list[Block]:
    """The evidence other than quotes."""
    blocks: list[Block] = []
    label = say(report.phrases, Phrase.CALCULATION)
    for calculation in report.calculations:
        title = text(label, *wording.numbers(calculation.citations), kind="heading")
        code = Code(text=calculation.code.strip("\n"), language="python")
        is_long = "\n" in calculation.output
        result = say(report.phrases, Phrase.RESULT, output="" if is_long else calculation.output)
        blocks += [title, code, text(result.strip()), *[Code(text=calculation.output)] * is_long]
    if report.warnings:
        warnings = Items(items=[[text(warning)] for warning in report.warnings])
        blocks += [text(say(report.phrases, Phrase.CHECKS_FOUND), kind="heading"), warnings]
    return blocks


def summary_line(report: Report) -> str:
    phrases = report.phrases
    read = sum(
        each.status == "read" and not each.url.startswith(wording.EXACT_RESULT) for each in report.sources
    )
    parts = [say(phrases, Phrase.ONE_SOURCE_READ if read == 1 else Phrase.SOURCES_READ, count=read)]
    if statements := report.statements:
        passed = sum(statement.check != "unverified" for statement in statements)
        checked = Phrase.CHECKED if statements[1:] else Phrase.ONE_CHECKED
        parts.append(say(phrases, checked, passed=passed, count=len(statements)))
    if removed := sum(warning.startswith("Removed") for warning in report.warnings):
        parts.append(say(phrases, Phrase.REMOVED, count=removed))
    seconds = report.usage.seconds
    parts.append(f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s")
    if report.usage.model_calls:
        cost = report.usage.cost_usd
        parts.append(say(phrases, Phrase.COST_UNKNOWN) if cost is None else wording.price(cost))
    if report.model:
        parts.append(report.model)
    return " · ".join(parts)


def _statement(statement: Statement) -> Text:
    return text(wording.statement_words(statement), *wording.marks(statement, {}))


def _grid(table: Table) -> Grid:
    rows = [
        [text(row.label), *(_statement(cell) if cell else text(wording.NOT_FOUND) for cell in row.cells)]
        for row in table.rows
    ]
    return Grid(header=list(map(text, table.columns)), rows=rows)


def _files(report: Report) -> list[Block]:
    phrases = report.phrases
    return [
        *(chart_caption(chart, number, phrases) for number, chart in enumerate(report.charts, 1)),
        *(block for data in report.datasets if data.asked_as for block in dataset_blocks(data, phrases)),
        *(text(say(phrases, Phrase.NOT_MADE, reason=reason)) for reason in report.not_made),
    ]


def coverage_blocks(report: Report) -> Iterator[Block]:
    if report.coverage.note:
        label = Span(text=f"{say(report.phrases, Phrase.COVERAGE)}:", bold=True)
        yield Quotation(blocks=[text(label, f" {report.coverage.note}")])


def _from_the_team(report: Report) -> Iterator[Block]:
    phrases = report.phrases
    phrase = Phrase.FOLLOWING if report.mode == "model" else Phrase.MIND  # quotes cannot follow anything
    for each in report.corrections:
        said = say(phrases, phrase, author=each.author, date=wording.day(each.said_at, phrases))
        yield text(Span(text=said, url=each.url or None), f": “{' '.join(each.text.split())}”")
    if earlier := report.researched:
        said = say(phrases, Phrase.RESEARCHED, date=wording.day(earlier.at, phrases))
        yield text(Span(text=said, url=earlier.url or None), ".")


def _claims(report: Report) -> Iterator[Block]:
    for claim in report.claims:
        verdict = Span(text=f"{wording.VERDICTS[claim.verdict]}:", bold=True)
        yield text(verdict, f" {claim.claim}", f" — {claim.reason}" if claim.reason else "")
        if claim.citation:
            yield _quote(report.citations[claim.citation - 1], claim.citation)


def _quote(cited: Citation, *numbers: int) -> Quotation:
    return Quotation(blocks=[text(wording.quote_text(cited), *wording.numbers(numbers))])


def _sources(report: Report) -> Iterator[Block]:
    groups: dict[tuple[str, str], list[tuple[int, Citation]]] = {}
    for number, cited in enumerate(report.citations, 1):
        groups.setdefault((cited.url, cited.author), []).append((number, cited))
    if lines := [source_line(group, report) for group in groups.values()]:
        heading = Span(text=say(report.phrases, Phrase.SOURCES), bold=True)
        yield text(heading, *(span for line in lines for span in [Span(text="\n"), *line]))


def source_line(group: list[tuple[int, Citation]], report: Report) -> list[Span]:
    """One line. With several quotes, each number opens its own."""
    spans: list[Span] = []
    for number, cited in group:
        spans += [
            Span(text=f"[{number}]", citation=number, url=_link(cited) if group[1:] else None),
            Span(text=" "),
        ]
    first = group[0][1]
    label = wording.source_label([cited for _, cited in group], report.phrases)
    origin = wording.citation_origin(first)
    spans.append(Span(text=label, url=_link(first)))
    if not wording.is_web_link(first.url) and label.startswith(name := wording.source_name(first.url)):
        origin = origin.removeprefix(name).lstrip(", ")
    is_plain = origin in ("", label) or first.url.startswith(wording.EXACT_RESULT)
    return spans if is_plain else [*spans, Span(text=f" ({origin})")]


def _link(cited: Citation) -> str | None:
    """A surface that is not on this machine shows only links to the web."""
    return cited.link if wording.is_web_link(cited.link) or cited.link.startswith("file:") else None
