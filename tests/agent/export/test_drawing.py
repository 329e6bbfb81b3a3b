from io import BytesIO

from PIL import Image

from agent.export.charts import png
from agent.export.drawing import _figure
from agent.report.report import Report
from agent.report.types import Chart, Series


def test_many_long_names_leave_a_chart_that_fits_a_page():
    labels = [f"The United Republic of the Islands, number {n}" for n in range(60)]
    chart = Chart(kind="bar", title="Trade", labels=labels, series=[Series(name="Tonnes", values=[1] * 60)])
    picture = Image.open(BytesIO(png(chart, Report(question="Trade?", mode="model"))))
    assert picture.height < 1.7 * picture.width


def test_a_legend_of_two_rows_reads_in_the_order_of_the_bars():
    years = list(map(str, range(2016, 2024)))
    chart = Chart(kind="bar", title="", labels=["Sales"], series=[Series(name=n, values=[1]) for n in years])
    figure = _figure(chart, [], str, {})
    figure.draw_without_rendering()
    names = figure.axes[0].get_legend().get_texts()
    places = {name.get_text(): name.get_window_extent() for name in names}
    assert sorted(places, key=lambda name: (-round(places[name].y0), places[name].x0)) == years
