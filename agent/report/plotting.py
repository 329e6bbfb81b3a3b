"""Reads a chart's values from a table: in one unit, and in the order of time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Literal

from agent.report.tables import JudgedTable
from agent.report.tree import one_line
from agent.report.types import Chart, Dataset, Series
from agent.text.cells import Amount, amounts, unit_named
from agent.text.dates import Day, dates
from agent.text.quantities import CURRENCIES, stated_scales

MOST_POINTS = {"bar": 60, "line": 2000}
MOST_SERIES = 8

Kind = Literal["bar", "line"]
_Column = tuple[str, list[Amount | None]]

_YEAR = r"(?P<year>1[5-9]\d\d|2[01]\d\d)"
_PART = r"(?P<kind>[QH])(?P<part>[1-4])"
_PERIODS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:[FC]Y ?)?{_YEAR}(?:[-–/]\d\d(?:\d\d)?|[年년])?",
        rf"{_PART}[ /-]*(?:FY ?)?{_YEAR}",
        rf"(?:FY ?)?{_YEAR}[ /-]*{_PART}",
    )
]
_MONTH = re.compile(rf"{_YEAR}[-/](?P<month>0[1-9]|1[0-2])")


class NoChart(Exception):
    """The message says why, to the writer and to the reader."""


def chart_of(
    table: JudgedTable | Dataset, kind: Kind | None = None, names: Sequence[str] = (), title: str = ""
) -> Chart:
    """`names` are the column of labels and those of values. Code chooses what is not given."""
    data, checked = table if isinstance(table, JudgedTable) else (table, None)
    read = amounts(data.rows, data.language)
    for r, row in enumerate(checked or []):
        for c, statement in enumerate(row):
            read[c][r] = read[c][r] if statement else None
    across, *places = _places(data, read, names)
    if checked and across and not all(row[across] for row in checked):
        raise NoChart("not all of its labels passed the check")
    labels = [one_line(str(row[across])) for row in data.rows]
    axis, columns = data.columns[across], [(data.columns[at], read[at]) for at in places]
    left_out = [
        f"{label} ({name})" if places[1:] else label
        for name, column in columns
        for label, amount, row in zip(labels, column, range(len(labels)), strict=True)
        if amount is None and (checked is None or _has_a_name(data, row))
    ]
    left_out += ["–"] * sum(checked is not None and not _has_a_name(data, r) for r in range(len(labels)))
    title = title or ", ".join(name for name, _ in columns)
    if kind == "line" and columns[1:] and _times([name for name, _ in columns]) and not _times(labels):
        rows = zip(*(column for _, column in columns), strict=True)  # time runs across this table
        axis, labels, columns = (
            "",
            [name for name, _ in columns],
            [*zip(labels, map(list, rows), strict=True)],
        )
    times = _times(labels)
    kind = kind or ("line" if times and len(labels) > 4 else "bar")
    positions = times or (_numbers(labels, data.language) if kind == "line" else [])
    _require_room(kind, labels, columns, positions)
    order = sorted(range(len(labels)), key=positions.__getitem__) if positions else range(len(labels))
    unit, series = _in_one_unit([(name, [column[at] for at in order]) for name, column in columns])
    drawn = [row[at] for r, row in enumerate(checked or []) for at in places if read[at][r]]
    said = list(filter(None, drawn))
    return Chart(
        kind=kind,
        title=title,
        axis=axis,
        labels=[labels[at] for at in order],
        positions=sorted(positions),
        series=series,
        unit=unit,
        citations=sorted({n for each in said for n in each.citations}) if checked else data.citations,
        calculated=data.calculated or any(each.calculated for each in said),
        inferred=any(each.check == "inference" for each in said),
        left_out=left_out,
        origin=data.origin,
    )


def _has_a_name(data: Dataset, row: int) -> bool:
    return data.rows[row][0] != "–"


def default_charts(tables: Sequence[JudgedTable]) -> list[Chart]:
    charts = []
    for table in tables:
        with suppress(NoChart):
            chart = chart_of(table)
            if sum(value is not None for each in chart.series for value in each.values) > 1:
                charts.append(chart)
    return charts


def _places(data: Dataset, read: list[list[Amount | None]], names: Sequence[str]) -> list[int]:
    """Unasked, only columns that surely measure the same thing share an axis."""
    known = [one_line(name).casefold() for name in data.columns]
    wanted = [one_line(name).casefold() for name in names]
    if not set(wanted) <= set(known):
        raise NoChart(f"the only columns are {', '.join(f'“{name}”' for name in data.columns)}")
    places = list(dict.fromkeys(map(known.index, wanted)))
    if len(places) == 1 and places[0] and all(read[places[0]]):
        return [0, *places]
    if places[1:]:
        return places
    across = places[0] if places else 0
    numeric = [
        at
        for at, column in enumerate(read)
        if at != across and 2 * sum(map(bool, column)) >= len(column)
        if not _times([str(row[at]) for row in data.rows]) or _times([str(row[across]) for row in data.rows])
    ]
    for first in numeric:
        if len(own := _units_of(data.columns[first], read[first])) == 1:
            alike = [at for at in numeric if _units_of(data.columns[at], read[at]) == own]
            is_sure = any(min(own)) or _times([data.columns[at] for at in alike])
            return [across, *(alike[:MOST_SERIES] if is_sure else [first])]
    raise NoChart("no column holds checked numbers in one unit")


def _require_room(kind: Kind, labels: list[str], columns: list[_Column], positions: list[float]) -> None:
    if len(labels) > MOST_POINTS[kind]:
        raise NoChart(f"it has {len(labels):,} rows, and a {kind} chart can show {MOST_POINTS[kind]:,}")
    if len(columns) > MOST_SERIES:
        raise NoChart(f"it has {len(columns)} series, and a chart can show {MOST_SERIES}")
    if (kind == "line" or positions) and len(set(positions or labels)) < len(labels):
        raise NoChart("several rows have the same label, and each series needs a column of its own")


def _units_of(name: str, column: list[Amount | None]) -> set[tuple[str, ...]]:
    """What has to be alike. Dollars of different countries are one unit to the parser, so go by the symbol."""
    bracketed = " ".join(re.findall(r"[(（\[]([^)）\]]*)", name))
    named = unit_named(bracketed) or "".join(re.findall("[%$€£¥]", name)[:1])
    scales = "".join(map(str, stated_scales(name)))
    return {
        (
            each.symbol.lower() if each.measure in CURRENCIES.values() else each.measure.name,
            each.rest,
            named,
            scales,
        )
        if each.symbol != named
        else ("", each.rest, named, scales)
        for each in column
        if each
    }


def _in_one_unit(columns: list[_Column]) -> tuple[str, list[Series]]:
    every = [each for _, column in columns for each in column if each]
    if not every:
        raise NoChart("its columns hold no checked numbers")
    if len({unit for name, column in columns for unit in _units_of(name, column)}) > 1:
        raise NoChart("its values are in different units")
    first = max(every, key=lambda each: sum(other.measure == each.measure for other in every[:100]))

    def value(amount: Amount, name: str) -> float:
        # Under "in millions", 1,200 stays 1,200 and "1.5 billion" becomes 1,500.
        scale = stated_scales(name)[:1] if amount.is_scaled else []
        converted = amount.measure.convert(amount.value, first.measure) if amount.symbol else amount.value
        return float(f"{converted / (scale[0] if scale else 1):.12g}")

    series = [
        Series(name=name, values=[value(each, name) if each else None for each in column])
        for name, column in columns
    ]
    return f"{first.symbol} {first.rest}".replace(" /", "/").strip(), series


def _times(labels: list[str]) -> list[float]:
    """Where each lies in time, if all are years, quarters, months or days. Else nothing."""
    if all(months := [_MONTH.fullmatch(label) for label in labels]):
        return [int(each["year"]) + (int(each["month"]) - 1) / 12 for each in months if each]
    for form in _PERIODS:
        if all(periods := [form.fullmatch(label) for label in labels]):
            return [_period(each.groupdict()) for each in periods if each]
    found = []
    for label in labels:
        if len(days := dates(label)) != 1 or days[0].end - days[0].start < len(label.rstrip(".")):
            return []
        found.append(days[0].readings)
    # 03/04/2024 has two readings. One such as 13/04/2024 beside it has one, but does not say which.
    return _days([readings[0] for readings in found]) if all(len(each) == 1 for each in found) else []


def _period(parts: dict[str, str]) -> float:
    return int(parts["year"]) + (int(parts.get("part", 1)) - 1) / (2 if parts.get("kind", "Q") in "Hh" else 4)


def _days(days: list[Day]) -> list[float]:
    if all(year and month and not day for year, month, day in days):
        return [(year or 0) + ((month or 0) - 1) / 12 for year, month, _ in days]
    try:
        return [date(year or 0, month or 0, day or 0).toordinal() for year, month, day in days]
    except ValueError:  # without a year, December may come before January
        return []


def _numbers(labels: list[str], language: str) -> list[float]:
    (column,) = amounts([[label] for label in labels], language)
    is_a_scale = all(column) and len({(each.symbol, each.rest) for each in column if each}) == 1
    return [each.value for each in column if each] if is_a_scale else []
