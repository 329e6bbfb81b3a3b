"""Takes chat messages out of a report, with all that was written from them."""

from collections.abc import Collection, Iterable

from agent.report.report import Report
from agent.report.tree import Block, Code, Grid, Items, Quotation, Span, Text, text, walk
from agent.report.types import Citation
from agent.report.wording import Phrase, is_said

ERASED = "(This message has been erased.)"


def without(report: Report, urls: Collection[str]) -> Report:
    """Citations keep their numbers. A paraphrase goes too, or it would reach the thread's later prompts."""
    if not urls:
        return report
    report = report.model_copy(deep=True)
    gone = set(map(permalink, urls))

    def is_gone(cited: Citation | None) -> bool:
        return cited is not None and bool({permalink(cited.url), permalink(cited.link)} & gone)

    numbers = {number for number, cited in enumerate(report.citations, 1) if is_gone(cited)}
    blank = dict.fromkeys(["title", "author", "channel", "passage", "context", "digest"], "") | {
        "quote": ERASED,
        "cells": [],
    }
    for number in numbers:
        report.citations[number - 1] = report.citations[number - 1].model_copy(update=blank)
    _blank_statements(report, numbers)
    report.body = _blanked(report.body, numbers)
    report.datasets = [each for each in report.datasets if numbers.isdisjoint(each.citations)]
    report.charts = [each for each in report.charts if numbers.isdisjoint(each.citations)]
    for chart in report.charts if numbers else []:  # a row that was not drawn is not among its citations
        chart.left_out = ["?"] * len(chart.left_out)
    report.not_made = []  # they may name columns
    report.changes = [each for each in report.changes if not (is_gone(each.before) or is_gone(each.after))]
    if (kept := [each for each in report.corrections if each.address not in gone]) != report.corrections:
        report.corrections = kept  # its words may also be among those searched for
        report.coverage.note = report.coverage.gaps = None
    for source in report.sources:
        if permalink(source.url) in gone:
            source.title = ""
    report.warnings = []  # they quote removed statements, and no longer say what those cited
    report.notices = [  # nor do these say which source held the words that they name
        each
        for each in report.notices
        if not any(is_said(report.phrases, phrase, each) for phrase in (Phrase.WITHHELD, Phrase.NOT_SENT))
    ]
    if report.citations and not report.asks_anew:  # "why [2]?" repeats statements with other sources too
        report.message = None
    if numbers:  # a gap and a headline are worded from what was found
        report.message = report.coverage.note = report.coverage.gaps = None
    return report


def permalink(url: str) -> str:
    """Without the thread, which Slack adds to that of a reply."""
    return url.partition("#")[0].partition("?")[0]


def _blank_statements(report: Report, numbers: set[int]) -> None:
    for statement in report.statements:
        if numbers.intersection(statement.citations):
            statement.text, statement.header = ERASED, ""
    for section in report.sections:
        rows = section.table.rows if section.table else []
        for row in rows:
            if _all_erased(cell.text for cell in row.cells if cell):
                row.label = ""
        if _all_erased([*(each.text for each in section.statements), *(row.label or ERASED for row in rows)]):
            section.heading = ""
    for claim in report.claims:
        if claim.citation in numbers:
            claim.claim, claim.reason = ERASED, ""
    for calculation in report.calculations:
        if numbers.intersection(calculation.citations):
            calculation.code, calculation.output = "", ERASED


def _all_erased(texts: Iterable[str]) -> bool:
    return set(texts) == {ERASED}


def _cited(blocks: list[Block]) -> set[int]:
    texts = (block for block in walk(blocks) if isinstance(block, Text))
    return {span.citation for each in texts for span in each.spans if span.citation}


def _blanked(blocks: list[Block], numbers: set[int]) -> list[Block]:
    """A heading, a lead-in or code has no citation of its own, and goes with what stands beside it."""
    kept: list[Block] = []
    for at, block in enumerate(blocks):
        if not _cited([block]):
            following = next(filter(None, (_cited([each]) for each in blocks[at + 1 :])), set[int]())
            preceding = _cited(blocks[max(at - 1, 0) : at]) if isinstance(block, Code | Quotation) else set()
            if (following | preceding) & numbers:
                continue
        match block:
            case Text():
                block = _blanked_text(block, _cited([block]) & numbers)
            case Items():
                block.items = [_blanked(item, numbers) for item in block.items]
            case Quotation():
                block.blocks = _blanked(block.blocks, numbers)
            case Grid():
                block.header = [_blanked_text(cell, _cited([cell]) & numbers) for cell in block.header]
                block.rows = [_blanked_row(row, numbers) for row in block.rows]
        kept.append(block)
    return kept


def _blanked_row(row: list[Text], numbers: set[int]) -> list[Text]:
    """A cell without a citation rests on those of its row."""
    return [_blanked_text(cell, (_cited([cell]) or _cited([*row])) & numbers) for cell in row]


def _blanked_text(block: Text, erased: set[int]) -> Text:
    marks = [Span(text=f"[{number}]", citation=number) for number in sorted(erased)]
    return text(f"{ERASED} ", *marks) if erased else block
