"""Builds the report that a run ends with: what failed its check is marked or gone, and the rest is cited."""

import re
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import Literal

from agent.checks import coverage
from agent.checks.citations import Citations
from agent.checks.files import Files, SourceTables
from agent.checks.review import Judged, Review
from agent.reading.document import Passage
from agent.report.draft import Excerpts, Part, Sentence, plain
from agent.report.ledger import Computation, Ledger
from agent.report.report import Report
from agent.report.rulings import NO_RULING, Ruling
from agent.report.tables import judged_tables
from agent.report.tree import Block, Code, Grid, Items, Quotation, Span, Text, text
from agent.report.types import (
    Calculation,
    CheckedClaim,
    Coverage,
    Row,
    Section,
    SourceSummary,
    Statement,
    Table,
)
from agent.report.wording import Phrase, Translations, label_of, marks, say, shortened, table_header
from agent.state import RunState

_WARNINGS = {"contradicted": "Removed", "not_found": "Unverified"}


def written_report(review: Review, state: RunState, copied: SourceTables) -> Report:
    ledger, citations = state.ledger, Citations(state.ledger)
    marking = Marking(review, ledger, citations, state.phrases)
    answer, *sections = marking.sections
    files = Files(review, copied, judged_tables(marking.body, sections, state.phrases), ledger, citations)
    computations = marking.computations | {
        each.origin: ledger.computations[each.origin] for each in files.datasets if each.calculated
    }
    report = _report(state, citations)
    report.datasets, report.charts = files.datasets, files.charts
    report.tables_asked_as, report.not_made = files.tables_asked_as, files.faults
    report.body, report.answer = marking.body, answer.statements
    report.sections = [section for section in sections if section.statements or section.table]
    report.calculations = [
        Calculation(
            code=done.code,
            output=done.output,
            citations=[citations.number(passage.id) for passage in ledger.passages_behind([done.id])],
        )
        for done in computations.values()
    ]
    report.warnings = [
        f"{_WARNINGS[each.ruling.verdict]}: “{each.claim.in_full}” {plain(each.ruling.reason)}"
        for each in review.judged
        if each.has_failed
    ]
    coverage.assess_written(report, review, state)
    return report


def quoted_report(excerpts: Excerpts, state: RunState) -> Report:
    citations = Citations(state.ledger)
    answer, findings = (
        [
            Statement(
                text=words,
                citations=[citations.cite(key, words, statement=words)],
                quoted=True,
                header=_header(words, state.ledger.passages[key]),
            )
            for key, words in quotes
        ]
        for quotes in (excerpts.answer, excerpts.findings)
    )
    report = _report(state, citations)
    report.answer, report.sections = answer, [Section(statements=findings)] if findings else []
    if excerpts.message:
        report.message, report.coverage = excerpts.message, Coverage(level="none")
    else:
        coverage.assess_quoted(report, excerpts.gaps, state)
    return report


def _header(quote: str, passage: Passage) -> str:
    """What a quoted row needs to be read: its table's columns and unit."""
    start = passage.text.index(quote)
    for part in passage.tables:
        if any(row.start <= start < row.end for row in part.rows):
            columns = " | ".join(re.sub(r"^\((.*)\)$", r"\1", name) for name in part.columns if name)
            return "; ".join(filter(None, [columns, "" if part.unit in columns else part.unit]))
    return table_header(quote, passage.context)


def clarification(state: RunState, question: str) -> Report:
    state.ending = "needs_input"
    report = _report(state, Citations(state.ledger))
    report.coverage = Coverage(level="none")
    report.message = shortened(plain(question), 400)
    return report


def explanation(state: RunState, number: int) -> Report:
    """Answers "why [2]?" with the statements that cited it and the whole passage."""
    earlier = next(report for report in reversed(state.earlier_reports) if report.citations)
    if not 1 <= number <= len(earlier.citations):
        return clarification(state, f"Which source do you mean? They run from 1 to {len(earlier.citations)}.")
    citations = Citations(state.ledger)
    cited = earlier.citations[number - 1]
    for passage in state.ledger.passages.values():
        if (passage.cited_as(passage.url), passage.text) == (cited.url, cited.passage):
            citations.cite(passage.id, passage.text)
            break
    else:
        return clarification(state, f"Source {number} is no longer in use. Shall I research this again?")
    backed = [f"“{said.text}”" for said in earlier.statements if number in said.citations and not said.quoted]
    report = _report(state, citations)
    report.message = f"Source {number} was cited for {' and '.join(backed)} It says:" if backed else None
    check: Literal["supported", "inference"] = "supported" if cited.verbatim else "inference"
    report.answer = [Statement(text=cited.passage, citations=[1], quoted=cited.verbatim, check=check)]
    return report


def fact_check(state: RunState, ruled: Sequence[tuple[str, Ruling]]) -> Report:
    citations, claims = Citations(state.ledger), []
    for claim, ruling in ruled:
        if ruling.verdict != "no_fact":
            checked = CheckedClaim(claim=claim, verdict=ruling.as_fact_check)
            checked.citation = citations.cite_alone(*ruling.quotes[0]) if ruling.quotes else None
            checked.reason = plain(ruling.reason.removeprefix(NO_RULING))
            claims.append(checked)
    report = _report(state, citations)
    report.claims = claims
    coverage.assess_fact_check(report, state)
    return report


def _report(state: RunState, citations: Citations) -> Report:
    listed = citations.listed()
    return Report(
        question=state.question.text,
        mode="quotes" if state.quoting else "model",
        ending=state.ending,
        is_correction=state.is_correction,
        message=say(state.phrases, Phrase.STOPPED_NOTICE) if state.ending == "stopped" else None,
        phrases=state.phrases,
        citations=listed,
        sources=[
            SourceSummary.model_validate(source, from_attributes=True)
            for source in state.ledger.sources.values()
            if source.url in citations.urls or not (source.earlier or source.of_thread)
        ],
        notices=[*_notices(state), *_withheld(state)],
        model=None if state.quoting else state.model,
    )


def _notices(state: RunState) -> list[str]:
    if state.quoting and state.question.task == "verify":
        return [f"Checked without a model, since {state.quoting}."]
    if state.quoting:
        return [f"Quote mode: these are the sources' own words, since {state.quoting}."]
    if state.fallback_reason:
        return [
            say(state.phrases, Phrase.WRITTEN_BY, model=state.model, reason=state.fallback_reason.rstrip("."))
        ]
    return []


def _withheld(state: RunState) -> list[str]:
    notices = []
    for server, held in {"": state.withheld, **state.not_sent}.items():
        if names := shortened(", ".join(dict.fromkeys(held)), 300):
            phrase = Phrase.NOT_SENT if server else Phrase.WITHHELD
            notices.append(say(state.phrases, phrase, server=server, names=names))
    return notices


SHORTEST_COPIED_CODE = 12


class Marking:
    def __init__(self, review: Review, ledger: Ledger, citations: Citations, phrases: Translations) -> None:
        self._ledger, self._citations, self._phrases = ledger, citations, phrases
        self._judged = {id(each.sentence): each for each in review.judged}
        self._parts = {id(part.node): part for part in review.parsed.parts}
        self._has_own_code = False
        self._labelled = not review.is_unjudged
        self.computations: dict[str, Computation] = {}
        self.sections = [Section()]  # the first is the answer: the paragraphs that the report begins with
        self.body: list[Block] = []
        for block in review.parsed.blocks:
            if len(self.sections) == 1 and block.kind != "paragraph":
                self.sections.append(Section())
            self.body += self._block(block)

    def _blocks(self, blocks: list[Block]) -> list[Block]:
        return [marked for block in blocks for marked in self._block(block)]

    def _block(self, block: Block) -> list[Block]:
        """Nothing, if nothing is left of it."""
        match block:
            case Text():
                return self._text(block)
            case Items():
                items = list(filter(None, map(self._blocks, block.items)))
                return [Items(start=block.start, items=items)] if items else []
            case Quotation():
                return [Quotation(blocks=inner)] if (inner := self._blocks(block.blocks)) else []
            case Grid():
                return self._grid(block)
            case Code():
                return [block, *self._origin_of(block)] if block.text.strip() else []
        return [block]

    def _text(self, node: Text) -> list[Block]:
        said = self._statements(self._parts[id(node)])
        if node.kind == "heading" and said:
            self.sections.append(Section(heading=said[0][0].text))
        self._keep([statement for _, statement in said if statement])
        for (sentence, statement), following in zip_longest(said, said[1:]):
            shares = following and "\n" not in sentence.gap and _can_share_a_mark(statement, following[1])
            node.spans += self._spans(sentence, statement, marked=not shares)
            node.spans += [Span(text=sentence.gap)] if following and sentence.gap else []
        return [node] if node.spans else []

    def _grid(self, grid: Grid) -> list[Block]:
        """A mark that all cells share stands once under the table, and one that a row shares at its end."""
        rows = [
            [(node, self._statements(self._parts[id(node)])) for node in row]
            for row in [grid.header, *grid.rows]
        ]
        cells = [[said[0][1] if said else None for _, said in row] for row in rows]
        common = _shared([cell for row in cells for cell in row])
        if common and common.check == "unverified" and self._labelled:
            common = None  # a warning stays with what it warns of
        for row, statements in zip(rows, cells, strict=True):
            last = _shared(statements)
            for (node, said), statement in zip(row, statements, strict=True):
                marked = not common and (last is None or statement is last or bool(label_of(last)))
                node.spans = self._spans(said[0][0], statement, marked=marked) if said else [Span(text="–")]
                node.spans = node.spans if said or self._parts[id(node)].sentences else []
        names = [[said[0][0].text if said else "" for _, said in row] for row in rows]
        self._keep([cell for cell in [*cells[0], *(row[0] for row in cells[1:])] if cell])
        self.sections[-1].table = Table(
            columns=names[0],
            rows=[Row(label=name[0], cells=row[1:]) for name, row in zip(names[1:], cells[1:], strict=True)],
        )
        under = marks(common, self._phrases, labelled=self._labelled) if common else []
        if under and not under[0].label:
            under.insert(0, Span(text=f"{say(self._phrases, Phrase.SOURCES)}:"))
        return [grid, text(*under, kind="small")] if under else [grid]

    def _origin_of(self, code: Code) -> list[Block]:
        if len(code.text) >= SHORTEST_COPIED_CODE:
            spaced = r"\s+".join(map(re.escape, code.text.split()))
            copied = re.compile(rf"(?<![^\s`“(]){spaced}(?=[`”).,;]*(?!\S))")
            for passage in self._ledger.passages.values():
                if passage.verbatim and (found := copied.search(passage.text)):
                    statement = Statement(
                        text=found[0], citations=[self._citations.cite(passage.id, found[0])], quoted=True
                    )
                    self._keep([statement])
                    return [
                        text(f"{say(self._phrases, Phrase.SOURCES)}:", *marks(statement, {}), kind="small")
                    ]
        is_first, self._has_own_code = not self._has_own_code, True
        return [text(say(self._phrases, Phrase.OWN_CODE), kind="small")] if is_first else []

    def _keep(self, statements: list[Statement]) -> None:
        if self.sections[-1].table:
            self.sections.append(Section())
        self.sections[-1].statements += statements

    def _statements(self, part: Part) -> list[tuple[Sentence, Statement | None]]:
        """The sentences that stay. Those that claim no fact are no statement."""
        found = [(sentence, self._judged.get(id(sentence))) for sentence in part.sentences if sentence.text]
        return [
            (sentence, self._statement(judged) if judged and judged.ruling.verdict != "no_fact" else None)
            for sentence, judged in found
            if not (judged and judged.ruling.verdict == "contradicted")
        ]

    def _statement(self, judged: Judged) -> Statement:
        ledger, ruling, claim = self._ledger, judged.ruling, judged.claim
        # A sentence that cites nothing, and that nobody has judged, must not seem to have a source.
        quotes = [] if ruling.verdict == "unjudged" and not claim.cited else ruling.quotes
        numbers, computed = set(), False
        for key, words in quotes:
            if key in ledger.computations:
                self.computations[key], computed = ledger.computations[key], True
                numbers |= {
                    self._citations.cite(each.id, each.text) for each in ledger.passages_behind([key])
                }
            else:
                numbers.add(self._citations.cite(key, words, claim.text))
        statement = Statement(
            text=claim.text, citations=sorted(numbers), quoted=ruling.is_copy, calculated=computed
        )
        if ruling.verdict in ("not_found", "unjudged"):
            statement.check = "unverified"
        elif ruling.verdict == "inference" or self._reads_a_picture(ruling):
            statement.check = "inference"
        return statement

    def _reads_a_picture(self, ruling: Ruling) -> bool:
        return any(
            not each.verbatim for each in self._ledger.passages_behind([key for key, _ in ruling.quotes])
        )

    def _spans(self, sentence: Sentence, statement: Statement | None, *, marked: bool) -> list[Span]:
        if statement is None:
            return sentence.spans
        is_bare_quote = statement.quoted and not sentence.text.startswith(tuple('"“„«'))
        spans = [Span(text="“"), *sentence.spans, Span(text="”")] if is_bare_quote else sentence.spans
        return spans + marks(statement, self._phrases, labelled=self._labelled) if marked else spans


def _marking(statement: Statement) -> tuple[list[int], str | None]:
    return statement.citations, label_of(statement)


def _can_share_a_mark(first: Statement | None, second: Statement | None) -> bool:
    """Sentences in a row that the same passages support."""
    if first is None or second is None or first.quoted or label_of(first):
        return False
    return _marking(first) == _marking(second)


def _shared(cells: list[Statement | None]) -> Statement | None:
    """The last of several statements that would all be marked alike."""
    statements = [cell for cell in cells if cell]
    is_uniform = len(list(groupby(map(_marking, statements)))) == 1
    return statements[-1] if is_uniform and len(statements) > 1 else None
