"""Draws a chart with matplotlib. Only one thread may be in here at a time."""

import math
import textwrap
from collections.abc import Callable
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len

from agent.export.fonts import fonts_for
from agent.report.tree import one_line
from agent.report.types import Chart
from agent.report.wording import shortened

WIDTH, HEIGHT, DPI = 8, 3.6, 200  # in inches, the height without the words around it
AXIS_LETTERS = 92  # that fit side by side under the plot
ROOMY_ROWS = 24  # more are set close, or a page would shrink them too far to read
# Okabe and Ito's colours, which those who are colour-blind can tell apart. Lines differ in shape as well.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#333333", "#F0E442"]
MARKERS, DASHES = "os^DvPX*", ["-", "--", "-.", ":"]
GREY = "#555555"
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.labelcolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#E4E4E4",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "legend.frameon": False,
}

Format = Callable[[float], str]


def draw(chart: Chart, notes: list[str], number: Format, scales: dict[int, str]) -> bytes:
    """`notes` stand under it. `scales` has the words for a million and so on, if the language has them."""
    words = [
        chart.title,
        chart.axis,
        chart.unit,
        *chart.labels,
        *(each.name for each in chart.series),
        *notes,
    ]
    choice = fonts_for(one_line(" ".join(words)) + "−×…\u202f")
    chart = chart.model_copy(deep=True)
    chart.title, chart.axis, chart.unit = (choice.spelled(one_line(each)) for each in words[:3])
    chart.labels = [choice.spelled(one_line(label)) for label in chart.labels]
    for series in chart.series:
        series.name = choice.spelled(one_line(series.name))
    with style.context(["default", _STYLE | {"font.family": [_family(font.path) for font in choice.fonts]}]):
        figure = _figure(chart, [choice.spelled(one_line(note)) for note in notes], number, scales)
        figure.savefig(picture := BytesIO(), format="png", metadata={"Software": None})
    return picture.getvalue()


def _family(path: Path) -> str:
    """By its file, since the system may have another font of the same name."""
    name = f"footnote {abs(hash(path))}"
    if all(entry.name != name for entry in fontManager.ttflist):
        fontManager.ttflist.append(FontEntry(fname=str(path), name=name, weight=400, size="scalable"))
    return name


def _figure(chart: Chart, notes: list[str], number: Format, scales: dict[int, str]) -> Figure:
    count, several = len(chart.labels), len(chart.series) > 1
    longest = max(map(cell_len, chart.labels))
    is_sideways = chart.kind == "bar" and not chart.positions and (longest + 2) * count > AXIS_LETTERS
    room, lines, gap = (60, 1, 0.02) if count > ROOMY_ROWS else (34, 2, 0.12)
    labels = [_wrapped(label, room, lines) for label in chart.labels] if is_sideways else chart.labels
    row = max(0.17 * len(chart.series) + gap, 0.38 if any("\n" in label for label in labels) else 0)
    title = _wrapped(chart.title, 72, lines=3)
    footer = "\n".join(_wrapped(note, 135, lines=3) for note in notes)
    above, below = 0.27 * title.count("\n") + 0.5, 0.16 * len(footer.splitlines()) + 0.15
    height = above + below + (min(max(row * count + 0.8, 2), 18) if is_sideways else HEIGHT) + 0.3 * several
    figure = Figure(figsize=(WIDTH, height), dpi=DPI)
    figure.set_layout_engine("constrained", rect=(0.015, below / height, 0.965, 1 - (above + below) / height))
    figure.text(0.02, 1 - 0.15 / height, title, size=13, va="top")
    figure.text(0.02, 0.1 / height, footer, size=7.5, va="bottom", color=GREY)
    axes = figure.add_subplot()
    across, up = (axes.yaxis, axes.xaxis) if is_sideways else (axes.xaxis, axes.yaxis)

    values = [value for series in chart.series for value in series.values if value is not None]
    largest = max(map(abs, values), default=0)
    scale = 1000 ** int((math.log10(largest) - 1) // 3) if largest >= 1e7 else 1
    places = _places(chart)
    if chart.kind == "bar":
        _bars(axes, chart, places, is_sideways, lambda value: number(_rounded(value / scale)))
    else:
        _lines(axes, chart, places)
    if is_sideways:
        across.set_ticks(places, labels)
    else:
        _name_some(across, places, labels)
    is_whole = scale == 1 and all(value == round(value) for value in values)
    up.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10], integer=is_whole))
    up.set_major_formatter(FuncFormatter(lambda value, _: number(round(value / scale, 12))))
    up.grid(visible=True)
    if min(values, default=0) < 0 < max(values, default=0) or (
        chart.kind == "bar" and min(values, default=0) < 0
    ):
        (axes.axvline if is_sideways else axes.axhline)(0, color=GREY, linewidth=0.8)
    unit = " ".join(filter(None, [chart.unit, scales.get(scale, f"× {number(scale)}") if scale > 1 else ""]))
    name = "" if several else chart.series[0].name
    measured = f"{name} ({unit})" if name and unit and f"({unit})" not in name else name or unit
    up.set_label_text(_wrapped(measured, 90 if is_sideways else 45, lines=2))
    across.set_label_text("" if is_sideways else shortened(chart.axis, 60))
    if several:
        names = [_wrapped(series.name, 44, lines=2) for series in chart.series]
        columns = max(AXIS_LETTERS // (min(max(map(cell_len, names)), 44) + 8), 1)
        # Given outright, since matplotlib would leave out a name that begins with an underscore.
        handles = axes.containers or axes.lines[: len(names)]
        order = sorted(range(len(names)), key=lambda at: at % columns)  # it fills columns, and we read rows
        entries = [handles[at] for at in order], [names[at] for at in order]
        axes.legend(*entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)
    return figure


def _places(chart: Chart) -> list[float]:
    """To scale, unless that would leave bars too thin to see."""
    places, count = chart.positions, len(chart.labels)
    if places[1:] and (chart.kind == "line" or places[-1] - places[0] <= 4 * count * _least_gap(places)):
        return places
    return list(map(float, range(count)))


def _least_gap(places: list[float]) -> float:
    return min((right - left for left, right in pairwise(places)), default=1)


def _bars(axes: Axes, chart: Chart, places: list[float], is_sideways: bool, number: Format) -> None:
    gap, count = _least_gap(places), len(chart.series)
    thickness = 0.76 * gap / count
    texts = [["" if value is None else number(value) for value in each.values] for each in chart.series]
    bar_letters = AXIS_LETTERS * 1.3 * thickness / (places[-1] - places[0] + gap)
    has_room = is_sideways or max(len(text) for own in texts for text in own) <= bar_letters
    for at, series in enumerate(chart.series):
        shifted = [place + (at - (count - 1) / 2) * thickness for place in places]
        heights = [math.nan if value is None else value for value in series.values]
        bars = (axes.barh if is_sideways else axes.bar)(shifted, heights, thickness, color=COLOURS[at])
        if has_room:
            axes.bar_label(bars, texts[at], padding=3, size=8)
    ends = (places[0] - 0.6 * gap, places[-1] + 0.6 * gap)
    if is_sideways:
        axes.margins(x=0.12)
        axes.set_ylim(ends[::-1])
    else:
        axes.margins(y=0.1)
        axes.set_xlim(ends)


def _lines(axes: Axes, chart: Chart, places: list[float]) -> None:
    """A line breaks where a value is missing, so a point between two such gaps needs a marker."""
    for at, series in enumerate(chart.series):
        known = [False, *(value is not None for value in series.values), False]
        marked = [len(places) <= 40 or not (known[n] or known[n + 2]) for n in range(len(places))]
        axes.plot(
            places,
            [math.nan if value is None else value for value in series.values],
            color=COLOURS[at],
            linestyle=DASHES[at % len(DASHES)],
            linewidth=1.8 if len(places) <= 200 else 1,
            marker=MARKERS[at],
            markersize=4,
            markevery=marked,
        )
    axes.update_datalim([(places[0], 0), (places[-1], 0)], updatey=False)


def _name_some(axis: Axis, places: list[float], labels: list[str]) -> None:
    """As many as fit side by side."""
    labels = [_wrapped(label, 18, lines=2) for label in labels]
    letters = max(cell_len(line) for label in labels for line in label.split("\n")) + 2
    room = (places[-1] - places[0]) * letters / AXIS_LETTERS
    named = [0]
    for at, place in enumerate(places[1:], 1):
        named += [at] if place - places[named[-1]] >= room else []
    axis.set_ticks([places[at] for at in named], [labels[at] for at in named])


def _rounded(value: float) -> float:
    """To what can be read on a bar."""
    return round(value, 2) if abs(value) >= 1 else float(f"{value:.3g}")


def _wrapped(text: str, room: int, lines: int) -> str:
    letters = max(room * len(text) // (cell_len(text) or 1), 2)
    wrapped = textwrap.wrap(text, letters)
    return "\n".join([*wrapped[: lines - 1], shortened(" ".join(wrapped[lines - 1 :]), letters)]).strip()
