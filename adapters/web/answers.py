"""What the templates show around an answer: its state, its source cards and its files."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from adapters import progress
from adapters.web.contract import Turn
from agent.export import exporting
from agent.export.charts import alt_text
from agent.export.download import LABELS, Offer
from agent.report import wording
from agent.report.addresses import without_paths
from agent.report.report import Report
from agent.report.tree import one_line
from agent.report.types import Citation, CitedCell


class Source(NamedTuple):
    numbers: list[int]
    title: str
    origin: str
    is_on_the_web: bool


class Choice(NamedTuple):
    """A file to download."""

    address: str
    label: str
    title: str
    suffix: str


def state(turn: Turn) -> str:
    """Of a job that is not over."""
    if turn.is_stopping:
        return "Stopping…"
    if turn.job.status == "running":
        return progress.phrase(turn.events)
    if turn.place is None:
        return "Queued behind the question before it."
    return f"Queued: number {turn.place} in line." if turn.place else "Queued: it is about to start."


def trace(turn: Turn) -> list[progress.Line]:
    return [line for event in turn.events if (line := progress.trace_line(event))]


def attached(turn: Turn) -> list[str]:
    """A job's files are dropped when it ends, and then its report names those that it opened."""
    opened = [each.url for each in turn.job.report.sources] if turn.job.report else []
    return turn.files or [wording.source_name(url) for url in opened if url.startswith("attachment:")]


def sources(report: Report) -> list[Source]:
    groups: dict[tuple[str, str], dict[int, Citation]] = {}
    for number, cited in enumerate(report.citations, 1):
        groups.setdefault((cited.url, cited.author), {})[number] = cited
    return [source(report, group) for group in groups.values()]


def source(report: Report, group: dict[int, Citation]) -> Source:
    """Of citations that share one, by their numbers."""
    first, *_ = citations = list(group.values())
    title = wording.source_label(citations, report.phrases)
    origin = "" if first.url.startswith(wording.EXACT_RESULT) else wording.citation_origin(first)
    return Source(list(group), one_line(title), one_line(origin), wording.is_web_link(first.url))


def place(cited: Citation) -> tuple[str, str]:
    """The headings above a quote, and the names of its table's columns."""
    above = list(filter(None, cited.context.split(" > ")))
    headings = [each for each in above if " | " not in each]
    return " › ".join(headings), " ".join(each for each in above if " | " in each)


def cited_rows(cited: Citation) -> Iterator[tuple[tuple[str, str], Iterator[CitedCell]]]:
    """The cited cells, by their row's label and their unit."""
    return groupby(cited.cells, lambda cell: (cell.row, cell.unit))


def copied(report: Report) -> str:
    return without_paths(report).markdown


def downloads(report: Report, job_id: str) -> list[Choice]:
    return [_choice(offer, job_id) for offer in exporting.offers(report)]


def wanted_data(report: Report, job_id: str) -> list[Choice]:
    return [_choice(offer, job_id) for offer in exporting.wanted(report) if offer.format != "png"]


def chart(report: Report, number: int, job_id: str) -> tuple[str, str]:
    """Its address, and its alt text."""
    return _choice(Offer("png", number), job_id).address, alt_text(report.charts[number - 1], report)


def _choice(offer: Offer, job_id: str) -> Choice:
    address = f"/jobs/{job_id}/files/{offer.format}?number={offer.number}"
    return Choice(address, LABELS[offer.format], wording.shortened(offer.title, 60), offer.format)
