"""The tables and charts of a report that can be had as files, in the order of their numbers."""

from agent.report.plotting import default_charts
from agent.report.report import Report, body_blocks
from agent.report.tables import JudgedTable, judged_tables
from agent.report.types import Chart, Dataset


def tables_of(report: Report) -> list[Dataset]:
    """Its datasets, and then the tables in its text."""
    written = [each.data.model_copy(update={"asked_as": report.tables_asked_as}) for each in _written(report)]
    return [*report.datasets, *written]


def charts_of(report: Report) -> list[Chart]:
    """Those that were asked for, or else one for each table with checked numbers."""
    return report.charts or default_charts(_written(report))


def _written(report: Report) -> list[JudgedTable]:
    return judged_tables(body_blocks(report), report.sections, report.phrases)
