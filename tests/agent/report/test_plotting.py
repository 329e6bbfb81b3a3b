import warnings

import pytest

from agent.export.charts import ALT_CHARS, alt_text, png
from agent.report.plotting import NoChart, chart_of
from agent.report.report import Report
from agent.report.types import Dataset

REPORT = Report(question="Costs?", mode="model")


def chart(kind, columns, *rows, names=()):
    data = Dataset(title="", columns=columns, rows=rows, total=len(rows), language="en")
    return chart_of(data, kind, names)


def of(*cells, name="Value"):
    return chart("bar", ["Yard", name], *zip("abc", cells, strict=False))


@pytest.mark.parametrize(
    ("cells", "name", "values", "unit"),
    [
        (["2 km", "500 m", "1 km"], "Length", [2, 0.5, 1], "km"),
        (["$1.2bn", "$(80)m"], "Profit", [1.2e9, -8e7], "$"),
        (["1,200", "$1.5 billion"], "Sales ($ millions)", [1200, 1500], ""),
        (["$5/month", "$9/month", "ask us"], "Price", [5, 9, None], "$/month"),
    ],
)
def test_values_are_converted_to_one_unit(cells, name, values, unit):
    drawn = of(*cells, name=name)
    assert (drawn.series[0].values, drawn.unit) == (values, unit)


@pytest.mark.parametrize(
    "cells", [["$5", "€6"], ["USD 5", "CAD 6"], ["5%", "900"], ["$5/month", "$50/year"], ["5 kg", "5 km"]]
)
def test_units_that_cannot_be_converted_are_refused(cells):
    with pytest.raises(NoChart, match="unit"):
        of(*cells)


def test_series_in_different_units_share_no_axis():
    table = (["Yard", "Sales ($m)", "Margin (%)", "Costs ($m)"], ["a", "5", "6", "7"])
    assert [each.name for each in chart("bar", *table).series] == ["Sales ($m)", "Costs ($m)"]
    with pytest.raises(NoChart, match="different units"):
        chart("bar", *table, names=["yard", "Sales ($m)", "Margin (%)"])


@pytest.mark.parametrize(
    ("labels", "gaps"),
    [
        (["2024", "2015", "2016"], 8),
        (["Q1 2024", "Q2 2023", "Q3 2023"], 2),
        (["Jan 2024", "Sep 2023", "Oct 2023"], 3),
        (["2024-03-01", "2024-02-27", "2024-02-28"], 2),
        (["13/03/2024", "01/03/2024", "02/03/2024"], 11),
        (["03/13/2024", "03/01/2024", "03/02/2024"], 11),
    ],
)
def test_times_are_in_order_and_to_scale(labels, gaps):
    drawn = chart("line", ["When", "Value"], *zip(labels, [3, 1, 2], strict=True))
    first, second, third = drawn.positions
    assert drawn.series[0].values == [1, 2, 3] and (third - second) / (second - first) == pytest.approx(gaps)


def test_a_line_follows_time_across_a_table():
    drawn = chart("line", ["Yard", "2024", "2020"], ["Brae", "2", "1"], ["Corran", "4", "3"])
    assert (drawn.labels, drawn.series[1].name, drawn.series[1].values) == (
        ["2020", "2024"],
        "Corran",
        [3, 4],
    )


def test_rows_that_no_chart_can_show_are_refused():
    with pytest.raises(NoChart, match="same label"):
        chart("line", ["Year", "Value"], ["2020", 1], ["2020", 2])
    with pytest.raises(NoChart, match="61 rows"):
        chart("bar", ["Yard", "Value"], *([f"Yard {n}", n] for n in range(61)))


def test_a_long_series_is_told_by_its_ends_and_extremes():
    told = alt_text(
        chart("line", ["Year", "Value"], *([str(1700 + n), abs(n - 99)] for n in range(300))), REPORT
    )
    assert told == "Line chart: Value. Value – 1700: 99 … 1799: 0 (min) … 1999: 200 (max)."
    assert len(told) <= ALT_CHARS


def test_any_script_is_drawn_and_dollars_are_no_mathematics():
    drawn = chart("bar", ["$\\nosuch{$", "東京"], ["شركة $\\frac$", -1], ["हिन्दी 한국 " * 30, 2])
    with warnings.catch_warnings(action="error", category=UserWarning):  # of a missing glyph
        assert png(drawn, REPORT).startswith(b"\x89PNG")
