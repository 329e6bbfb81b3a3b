"""A chart as a picture, and in words for those who cannot see it."""

import os
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from agent.report import wording
from agent.report.captions import as_statement, chart_kind, not_drawn
from agent.report.report import Report, source_line
from agent.report.tree import one_line
from agent.report.types import Chart, Series
from agent.report.wording import Phrase, say, shortened

ALT_CHARS = 1000  # what Slack and Discord take
NAMED_SOURCES = 3

_SCALES = {10**6: "millions", 10**9: "billions", 10**12: "trillions"}
_DRAWING = threading.Lock()  # matplotlib's settings and fonts belong to the whole process


def png(chart: Chart, report: Report) -> bytes:
    """Blocks."""
    notes = [not_drawn(chart, report.phrases), _source_line(chart, report)]
    with _DRAWING:
        _give_matplotlib_a_folder()
        from agent.export.drawing import draw

        scales = {} if report.phrases else _SCALES
        return draw(chart, list(filter(None, notes)), lambda value: _number(value, report), scales)


def alt_text(chart: Chart, report: Report) -> str:
    """Every value if there is room, and else each series' ends and extremes."""
    unit = f" ({chart.unit})" if chart.unit else ""
    opening = f"{chart_kind(chart, report.phrases)}: {shortened(chart.title, 150)}{unit}."
    closing = [shortened(not_drawn(chart, report.phrases), 150), shortened(_source_line(chart, report), 200)]
    room = ALT_CHARS - len(" ".join([opening, *closing])) - 1
    for is_whole in (True, False):
        values = " ".join(_in_words(series, chart, report, is_whole) for series in chart.series)
        if len(values) <= room:
            break
    return one_line(" ".join([opening, shortened(values, room), *closing]))


def _in_words(series: Series, chart: Chart, report: Report, is_whole: bool) -> str:
    points = [(at, value) for at, value in enumerate(series.values) if value is not None]
    if points and not is_whole:
        lowest, highest = min(points, key=lambda each: each[1]), max(points, key=lambda each: each[1])
        marks = {lowest: " (min)", highest: " (max)"}
        points = sorted({points[0], lowest, highest, points[-1]})
    else:
        marks = {}
    said = [
        f"{shortened(chart.labels[at], 40)}: {_number(value, report)}{marks.get((at, value), '')}"
        for at, value in points
    ]
    return f"{shortened(series.name, 40)} – {('; ' if is_whole else ' … ').join(said)}."


def _number(value: float, report: Report) -> str:
    """A comma would be a decimal mark to many readers of other languages."""
    written = f"{value + 0:,.10g}" if abs(value) < 1e10 else f"{value:,.0f}"
    return written.replace(",", "\u202f" if report.phrases else ",").replace("-", "−")


def _source_line(chart: Chart, report: Report) -> str:
    """It names its sources, since a picture is passed on without its report."""
    groups: dict[str, list[int]] = {}
    for number in chart.citations:
        groups.setdefault(report.citations[number - 1].url, []).append(number)
    sources = []
    for numbers in list(groups.values())[:NAMED_SOURCES]:
        spans = source_line([(number, report.citations[number - 1]) for number in numbers], report)
        label, *where = (span.text for span in spans[2 * len(numbers) :])
        sources.append(f"{''.join(f'[{n}]' for n in numbers)} {shortened(label, 80)}{''.join(where)}")
    sources += [f"(+{len(groups) - NAMED_SOURCES})"] * (len(groups) > NAMED_SOURCES)
    line = f"{say(report.phrases, Phrase.SOURCES)}: {'; '.join(sources)}" if sources else ""
    label = wording.label_of(as_statement(chart)) or ""
    return " · ".join(filter(None, [line, label and say(report.phrases, Phrase[label.upper()])]))


@cache
def _give_matplotlib_a_folder() -> tempfile.TemporaryDirectory[str] | None:
    """If it cannot write in its own, it makes one too, but warns. The cache keeps the folder alive."""
    homes = {"XDG_CONFIG_HOME": "~/.config", "XDG_CACHE_HOME": "~/.cache"}
    with suppress(OSError, RuntimeError):  # the latter if there is no home
        own = [Path(os.environ.get(name) or home, "matplotlib").expanduser() for name, home in homes.items()]
        for path in [] if "MPLCONFIGDIR" in os.environ else own:
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        return None
    folder = tempfile.TemporaryDirectory(prefix="footnote-charts-")
    os.environ["MPLCONFIGDIR"] = folder.name
    return folder
