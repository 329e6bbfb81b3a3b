"""Takes chat messages out of a report, with all that was written from them."""

from collections.abc import Collection, Mapping

from agent.report.report import Report, body_blocks
from agent.report.types import Citation, Statement
from agent.report.wording import Phrase, is_said
from agent.text.nested import values_in
from agent.text.words import words

ERASED = "(This message has been erased.)"
ONLY_BACKED = "A message has been erased since this was written, so only what other sources back is left."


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
    _keep_what_is_backed(report, numbers)
    report.not_made = []  # they may name columns
    report.changes = [each for each in report.changes if not (is_gone(each.before) or is_gone(each.after))]
    report.corrections = [each for each in report.corrections if each.address not in gone]
    report.coverage.note = report.coverage.gaps = None  # a gap or a query may be worded from it
    for source in report.sources:
        if permalink(source.url) in gone:
            source.title = ""
    report.warnings = []  # they quote removed statements, and no longer say what those cited
    report.notices = [  # nor do these say which source held the words that they name
        each
        for each in report.notices
        if not any(is_said(report.phrases, phrase, each) for phrase in (Phrase.WITHHELD, Phrase.NOT_SENT))
    ]
    if report.citations:  # a headline, or the statements that "why [2]?" repeats
        report.message = None
    elif report.ending == "needs_input":
        report.message = ERASED
    return report


def without_any_use(report: Report, said: Mapping[str, str]) -> Report:
    """`said` has the words of messages that its writer was shown, by address, or "" if they are not known.

    It stays whole if it has no word that only they can have given it.
    """
    if not all(said.values()) or names_any(report, said):
        return without(report, said)
    written = report.model_dump(exclude_computed_fields=True)
    own = _words_in(list(said.values())) - _words_in([report.question, written["citations"]])
    return without(report, said) if own & _words_in(written) else report


def names_any(report: Report, urls: Collection[str]) -> bool:
    named = [*(each.url for each in report.citations), *(each.address for each in report.corrections)]
    return not set(map(permalink, urls)).isdisjoint(map(permalink, named))


def permalink(url: str) -> str:
    """Without the thread, which Slack adds to that of a reply."""
    return url.partition("#")[0].partition("?")[0]


def _keep_what_is_backed(report: Report, numbers: set[int]) -> None:
    """Only a ruling tells where a model's words are from: a heading or code may repeat any message."""

    def is_backed(citations: list[int]) -> bool:
        return bool(citations) and numbers.isdisjoint(citations)

    unbacked = [
        each for each in report.statements if each.check == "unverified" or not is_backed(each.citations)
    ]
    erased = {each.text for each in unbacked}
    for statement in unbacked:
        statement.text, statement.header = ERASED, ""
    for section in report.sections:
        if report.mode == "model" or not any(map(_stands, section.statements)):
            section.heading = ""
        if table := section.table:  # a cell is judged with the names of its row and column
            for row in table.rows:
                row.label = row.label if any(map(_stands, row.cells)) and row.label not in erased else ""
            table.columns = [
                name
                if at and name not in erased and any(_stands(row.cells[at - 1]) for row in table.rows)
                else ""
                for at, name in enumerate(table.columns)
            ]
    if report.body:
        report.body = body_blocks(report.model_copy(update={"body": []}))
        report.notices += [ONLY_BACKED] * (ONLY_BACKED not in report.notices)
    for claim in report.claims:
        claim.claim, claim.reason = ERASED if claim.citation in numbers else claim.claim, ""
    for calculation in report.calculations:
        if not is_backed(calculation.citations):
            calculation.code, calculation.output = "", ERASED
    report.datasets = [each for each in report.datasets if is_backed(each.citations)]
    report.charts = [each for each in report.charts if is_backed(each.citations)]
    for chart in report.charts:  # a row that was not drawn is not among its citations
        chart.left_out = ["?"] * len(chart.left_out)


def _words_in(data: object) -> set[str]:
    return set(words(" ".join(each for each in values_in(data) if isinstance(each, str))))


def _stands(statement: Statement | None) -> bool:
    return statement is not None and statement.text != ERASED
