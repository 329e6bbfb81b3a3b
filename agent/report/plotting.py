"""Reads a chart's values from a table: in one unit, and in the order of time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from statistics import mode
from typing import Literal

from agent.report.tables import JudgedTable
from agent.report.tree import one_line
from agent.report.types import Chart, Dataset, Series
from agent.text.cells import Amount, amounts, unit_named
from agent.text.dates import Day, dates
from agent.text.quantities import CURRENCIES, stated_scales

MOST_POINTS = {"bar": 60, "line": 2000}
MOST_SERIES = 8
UNNAMED = "?"  # a row whose own name failed the check

Kind = Literal["bar", "line"]
_Column = tuple[str, list[Amount | None]]

_MONEY = set(CURRENCIES.values())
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
    if isinstance(table, Dataset):
        if len(table.rows) < table.total:
            raise NoChart("it has too many rows")
        read = amounts(table.rows, table.language)
        return _chart(table, read, _places(table, read, names), kind, title)
    data, checked, is_named = table
    read = [
        [amount if row[at] else None for amount, row in zip(column, checked, strict=True)]
        for at, column in enumerate(amounts(data.rows, data.language))
    ]
    across, *places = _places(data, read, names)
    kept = [r for r, row in enumerate(checked) if (row[across] if across else is_named[r])]
    named = data.model_copy(update={"rows": [data.rows[r] for r in kept]})
    chart = _chart(named, [[column[r] for r in kept] for column in read], [across, *places], kind, title)
    drawn = [said for r in kept for at in places if read[at][r] and (said := checked[r][at])]
    chart.citations = sorted({number for said in drawn for number in said.citations})
    chart.calculated = any(said.calculated for said in drawn)
    chart.inferred = any(said.check == "inference" for said in drawn)
    chart.left_out += [UNNAMED] * (len(checked) - len(kept))
    return chart


def _chart(
    data: Dataset, read: list[list[Amount | None]], places: list[int], kind: Kind | None, title: str
) -> Chart:
    axis, labels = data.columns[places[0]], [one_line(str(row[places[0]])) for row in data.rows]
    columns = [(data.columns[at], read[at]) for at in places[1:]]
    left_out = [
        f"{label} ({name})" if columns[1:] else label
        for name, column in columns
        for label, amount in zip(labels, column, strict=True)
        if amount is None
    ]
    if not (columns := [(name, column) for name, column in columns if any(column)]):
        raise NoChart("its columns hold no checked numbers")
    names = [name for name, _ in columns]
    if kind == "line" and names[1:] and _times(names) and not _times(labels):  # time runs across this table
        rows = map(list, zip(*(column for _, column in columns), strict=True))
        title, axis, labels, columns = title or axis, "", names, list(zip(labels, rows, strict=True))
    times = _times(labels)
    kind = kind or ("line" if len(times) > 4 else "bar")
    positions = times or (_numbers(labels, data.language) if kind == "line" else [])
    _require_room(kind, labels, columns, positions)
    order = sorted(range(len(labels)), key=positions.__getitem__) if positions else range(len(labels))
    unit, series = _in_one_unit([(name, [column[at] for at in order]) for name, column in columns])
    return Chart(
        kind=kind,
        title=title or ", ".join(names),
        axis=axis,
        labels=[labels[at] for at in order],
        positions=sorted(positions),
        series=series,
        unit=", ".join(filter(None, [unit, data.unit])),
        citations=data.citations,
        calculated=data.calculated,
        left_out=left_out,
        origin=data.origin,
    )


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
    if len(places) == 1 and places[0] and any(read[places[0]]):
        return [0, *places]
    if places[1:]:
        return places
    is_ranked = len(known) > 2 and all(row[0] == str(rank) for rank, row in enumerate(data.rows, 1))
    across = places[0] if places else int(is_ranked)
    numeric = [
        at
        for at, column in enumerate(read)
        if at != across and sum(map(bool, column)) >= min(2, len(column) / 2)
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
    """What has to be alike. All dollars are one unit to the parser, so a currency goes by its symbol."""
    bracketed = " ".join(re.findall(r"[(（\[]([^)）\]]*)", name))
    named = unit_named(bracketed) or "".join(re.findall("[%$€£¥]", name)[:1])
    scales = "".join(map(str, stated_scales(name)))

    def unit(amount: Amount) -> str:
        if amount.symbol == named:
            return ""
        return amount.symbol.lower() if amount.measure in _MONEY else amount.measure.name

    return {(unit(each), each.rest, named, scales) for each in column if each}


def _in_one_unit(columns: list[_Column]) -> tuple[str, list[Series]]:
    every = [each for _, column in columns for each in column if each]
    if len({unit for name, column in columns for unit in _units_of(name, column)}) > 1:
        raise NoChart("its values are in different units")
    usual = mode(each.measure for each in every)
    first = next(each for each in every if each.measure == usual)

    def value(amount: Amount, name: str) -> float:
        # Under "in millions", 1,200 stays 1,200 and "1.5 billion" becomes 1,500.
        scale = stated_scales(name)[:1] if amount.is_scaled else []
        converted = (
            amount.measure.convert(amount.value, usual) if amount.symbol and usual.name else amount.value
        )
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
    if all(len(readings) == 1 for readings in found):
        return _days([readings[0] for readings in found])
    # 03/04/2024 has two readings. The labels that have only one show which number is the day.
    sure = [(label, own[0]) for label, own in zip(labels, found, strict=True) if len(own) == 1]
    orders = {int(re.split(r"\D", label)[0] or 0) == day.day for label, day in sure if day.day != day.month}
    return _days([readings[0 if True in orders else -1] for readings in found]) if len(orders) == 1 else []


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
