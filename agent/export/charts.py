"""A chart as a picture, and in words for those who cannot see it."""

from io import BytesIO

from matplotlib.figure import Figure

from agent.report.report import Report
from agent.report.types import Chart


def png(chart: Chart, report: Report) -> bytes:
    figure = Figure(figsize=(8, 4.5), dpi=200)
    figure.subplots().bar(chart.labels, [value or 0 for value in chart.series[0].values])
    figure.savefig(picture := BytesIO(), format="png")
    return picture.getvalue()


def alt_text(chart: Chart, report: Report) -> str:
    return chart.title
