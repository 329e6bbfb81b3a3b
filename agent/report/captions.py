"""What stands in a report's text for a dataset or a chart."""

from collections.abc import Sequence

from agent.report import wording
from agent.report.tree import Block, Grid, Span, Text, text
from agent.report.types import Chart, Dataset, Statement
from agent.report.wording import Phrase, Translations, say, shortened
from agent.text.cells import Cell

PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_CHARS = 3, 5, 60
NAMED_GAPS = 5


def dataset_blocks(data: Dataset, phrases: Translations) -> list[Block]:
    """A line with its citation, and its first rows."""
    unit = "" if data.unit.casefold() in data.title.casefold() else f" ({data.unit})"
    title = Span(text=f"{data.title}{unit}:", bold=True)
    made = Statement(text="", citations=data.citations, calculated=data.calculated)
    rows = [_cells(row) for row in data.rows[:PREVIEW_ROWS]]
    rows += [_cells(["…"] * len(data.columns))] if data.total > len(rows) else []
    line = text(title, f" {extent(data, phrases)}", *wording.marks(made, phrases))
    return [line, Grid(header=_cells(data.columns), rows=rows)]


def extent(data: Dataset, phrases: Translations) -> str:
    if len(data.rows) < data.total:
        return say(phrases, Phrase.ROWS_CUT, count=len(data.rows), total=data.total)
    return say(phrases, Phrase.ONE_ROW if data.total == 1 else Phrase.ROWS, count=data.total)


def chart_caption(chart: Chart, number: int, phrases: Translations) -> Text:
    kind = Span(text=f"{chart_kind(chart, phrases)}:", bold=True)
    gaps = not_drawn(chart, phrases)
    caption = text(
        kind, f" {chart.title}", *wording.marks(as_statement(chart), phrases), gaps and f"\n{gaps}"
    )
    return caption.model_copy(update={"chart": number})


def as_statement(chart: Chart) -> Statement:
    """For its label and its numbers."""
    said = Statement(text=chart.title, citations=chart.citations, calculated=chart.calculated)
    said.check = "inference" if chart.inferred else "supported"
    return said


def chart_kind(chart: Chart, phrases: Translations) -> str:
    return say(phrases, Phrase.BAR_CHART if chart.kind == "bar" else Phrase.LINE_CHART)


def not_drawn(chart: Chart, phrases: Translations) -> str:
    named = ", ".join(shortened(label, 60) for label in chart.left_out[:NAMED_GAPS])
    more = f" (+{len(rest)})" if (rest := chart.left_out[NAMED_GAPS:]) else ""
    return say(phrases, Phrase.NOT_DRAWN, labels=named + more) if named else ""


def _cells(row: Sequence[Cell]) -> list[Text]:
    shown = [shortened(str(cell), PREVIEW_CHARS) for cell in row[:PREVIEW_COLUMNS]]
    return [text(cell) for cell in [*shown, *["…"] * (len(row) > PREVIEW_COLUMNS)]]
