"""Data files and charts are copied from the evidence by code, and only once it has passed the judge."""

import csv
import io
import re

import pytest

from agent.export.exporting import export, offers, wanted
from agent.question import File
from agent.report import types
from agent.report.erasure import without
from tests.standins.model import call
from tests.standins.world import Thread, page, plan, read, write

HEADER = ["Order", "Yard", "Status", "Tonnes"]
ROWS = [[f"{n:05}", ("Brae", "Corran")[n % 2], "failed" if n % 3 else "paid", str(n)] for n in range(1500)]
SHEET = File(name="orders.csv", content="\n".join(map(",".join, [HEADER, *ROWS])).encode())
FAILED = 'all = whole_tables["%s"]\nreturn_rows([all[0], *(row for row in all[1:] if row[2] == "failed")])'
BY_YARD = """
totals = {}
for row in whole_tables["%s"][1:]:
    totals[row[1]] = totals.get(row[1], decimal.Decimal(0)) + number(row[3])
return_rows({"Yard": yard, "Tonnes": total} for yard, total in totals.items())
"""
URL = "https://yard.example/report"
SAID = (
    "The budget was $1.2 billion in 2024, $900 million in 2021, $950 million in 2022 and $7 million in 2019."
)
BUDGETS = """\
| Year | Budget |
|---|---|
| 2024 | $1.2 billion [[budget was]] |
| 2021 | $900 million [[budget was]] |
| 2022 | $555 million [[budget was]] |
| 2023 | $777 million [[budget was]] |
| 1999 | $7 million [[budget was]] |
"""


def table_id(request):
    return re.search(r'whole_tables\["(p\d+)"\]', request.text)[1]


def result_id(request):
    return re.findall(r"(?:Cite this result as \[|Computed )(c\d+)", request.text)[-1]


def run(code):
    return lambda request: call("run_python", code=code.replace("%s", table_id(request)))


def deliver(kind, title, of=result_id):
    return lambda request: call("compile_report", files=[{"kind": kind, "of": of(request), "title": title}])


async def ask(thread, model, *turns):
    model.script([plan()[0], call("read", url="attachment:orders.csv", focus="orders")], *turns)
    return await thread.ask("Give me the failed orders.", files=[SHEET])


def rows_in(report):
    return list(csv.reader(io.StringIO(export(report, "csv").content.decode())))


async def test_a_calculation_returns_rows_that_no_prompt_and_no_memory_holds(thread, model):
    report = await ask(thread, model, run(FAILED), deliver("csv", "Failed orders"))
    assert rows_in(report) == [HEADER, *(row for row in ROWS if row[2] == "failed")]
    assert [(each.format, each.title) for each in wanted(report)] == [("csv", "Failed orders")]
    assert "**Failed orders:** 1000 rows, as a file. (calculated) [1]" in report.markdown
    assert (len(report.citations), len(report.calculations), report.coverage.note) == (1, 1, None)
    assert 'row[2] == "failed"' in model.judge.requests[0].text
    for text in (report.markdown, model.judge.requests[0].text, thread.memory.model_dump_json()):
        assert "00751" not in text
    assert "Returned 1000 rows" in model.requests[-1].text and "00751" not in model.requests[-1].text
    assert without(report, ["attachment:orders.csv"]).datasets == []


async def test_a_whole_table_is_copied_and_a_cut_is_said(thread, model, monkeypatch):
    monkeypatch.setattr(types, "MOST_CELLS", 400)
    model.judge.on("Orders", "no_fact")
    report = await ask(thread, model, deliver("xlsx", "Orders", table_id))
    assert rows_in(report) == [HEADER, *ROWS[:100]]
    assert "Only the first 100 of 1500 rows" in report.markdown
    assert export(report, "csv").name.endswith("-first-100-rows.csv")
    assert [each.format for each in wanted(report)] == ["xlsx"]


@pytest.mark.parametrize("verdict", ["not_found", "no_fact", None])
async def test_rows_that_have_not_passed_the_judge_go_back_once_and_are_then_a_line(thread, model, verdict):
    model.judge.on("Failed orders", verdict)
    invented = run('whole_tables["%s"]\nreturn_rows([["Order"], ["invented"]])')
    report = await ask(thread, model, invented, *[deliver("csv", "Failed orders")] * 2)
    assert "Not made: its calculation did not pass the check." in model.requests[-1].text
    assert "could not be made: its calculation did not pass the check." in report.markdown
    assert "invented" not in report.model_dump_json() and not wanted(report)


async def test_a_ruling_that_passes_over_the_code_does_not_count(thread, model):
    model.judge.on("Failed orders", "supported", "00003 | Corran | paid")
    report = await ask(thread, model, run(FAILED), *[deliver("csv", "Failed orders")] * 2)
    assert "Rule on its code" in model.judge.requests[1].text and not report.datasets


async def test_a_follow_up_draws_the_same_result_again(thread, model):
    first = await ask(thread, model, run(BY_YARD), deliver("bar", "Tonnes by yard"))
    assert (first.charts[0].labels, first.charts[0].series[0].values) == (
        ["Brae", "Corran"],
        [561750, 562500],
    )
    assert "**Bar chart:** Tonnes by yard (calculated) [1]" in first.markdown
    model.script(deliver("line", "Tonnes by yard"))
    second = await thread.ask("As a line chart")
    assert "File: bar of c" in model.requests[-1].text
    assert (second.charts[0].kind, second.charts[0].series) == ("line", first.charts[0].series)
    assert [each.format for each in wanted(second)] == ["png"] and second.citations


async def test_with_no_model_a_quoted_table_can_be_had_whole(web):
    report = await Thread(web, with_model=False).ask("What is the status of order 00751?", files=[SHEET])
    assert rows_in(report) == [HEADER, *ROWS] and not wanted(report)


async def budgets(thread, web, model, markdown=BUDGETS, **draft):
    web.add(page(URL, "Yard report", SAID))
    for figure in ("$1.2 billion", "$900 million", "$7 million"):
        model.judge.on(figure, "supported", SAID)
    model.judge.on("$555 million", "contradicted", SAID)
    model.judge.on("$777 million", "not_found")
    model.judge.on("1999", "not_found")
    model.script([plan()[0], *read(URL)], *[write(markdown, **draft)] * 2)
    return await thread.ask(f"What were the budgets? {URL}")


async def test_a_table_in_the_text_offers_its_cells_and_a_chart_of_those_that_passed(thread, web, model):
    report = await budgets(thread, web, model)
    assert rows_in(report)[1:] == [
        ["2024", "$1.2 billion"],
        ["2021", "$900 million"],
        ["2022", "–"],
        ["2023", "$777 million (unverified)"],
        ["1999 (unverified)", "$7 million"],
    ]
    assert {"xlsx", "csv", "png"} <= {each.format for each in offers(report)} and not wanted(report)
    picture = export(report, "png")
    assert picture.content.startswith(b"\x89PNG")
    assert picture.alt_text == (
        "Bar chart: Budget ($). Budget – 2021: 900,000,000; 2024: 1,200,000,000. "
        "Not drawn, for want of a checked number: 2022, 2023, ?. Sources: [1] "
        "Yard report (yard.example, 2026-06-01)"
    )


async def test_of_two_tables_that_fit_a_chart_takes_only_the_one_that_is_named(thread, web, model):
    rows = BUDGETS.splitlines(keepends=True)
    both = "".join(
        [
            *rows[:4],
            "\nAnd earlier:\n\n",
            *rows[:2],
            rows[3],
            rows[3].replace("2021", "2019").replace("900", "7"),
        ]
    )
    files = [{"kind": "bar", "title": "Budget", "of": of} for of in ("", "table 2", "3")]
    report = await budgets(thread, web, model, both, files=files)
    assert [chart.labels for chart in report.charts] == [["2019", "2021"]]
    assert ["several tables" in report.not_made[0], "no table 3" in report.not_made[1]] == [True, True]
    shown = "the writer's table below “And earlier:”, with columns “Year | Budget” and rows “2021; 2019”\n"
    assert any(shown in request.text for request in model.judge.requests)


async def test_a_title_that_claims_too_much_is_replaced_and_a_wrong_column_is_a_line(thread, web, model):
    model.judge.on("Fraud", "not_found")
    files = [
        {"kind": "line", "title": "Fraud inflated the budget"},
        {"kind": "bar", "title": "Fraud", "columns": ["Year", "Fraud"]},
        {"kind": "xlsx", "title": "Fraud"},
    ]
    report = await budgets(thread, web, model, files=files)
    assert "“Fraud inflated the budget”: " in model.requests[-1].text
    assert any("Only “Year | Fraud” are drawn" in request.text for request in model.judge.requests)
    assert "Fraud" not in report.model_dump_json()
    assert "could not be made: the only columns are “Year”, “Budget”." in report.markdown
    assert [(each.format, each.title) for each in wanted(report)] == [("xlsx", ""), ("png", "Budget")]
