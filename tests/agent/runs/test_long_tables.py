"""A question about a whole table is answered from all of its rows, not from those that were shown."""

import io
import re

import openpyxl
import pytest
from reportlab.platypus import SimpleDocTemplate, Table

from agent.question import File
from agent.tools import run_python
from tests.standins.model import call
from tests.standins.world import plan

HEADER = ["Yard", "Month", "Tonnes"]
ROWS = [[("Aldersund", "Brae", "Corran")[n % 3], "May", str(100 + n)] for n in range(900)]
OTHER = [["Tug", "Crew"], ["Auk", "4"], ["Tern", "6"]]
CODE = """
totals = {}
for row in whole_tables["%s"][1:]:
    totals[row[0]] = totals.get(row[0], 0) + number(row[2])
for name, total in sorted(totals.items(), key=lambda pair: -pair[1])[:3]:
    print(name, total, "tonnes")
"""


def lines(rows, between, around=""):
    return "\n".join(around + between.join(row) + around for row in rows)


def markdown(rows):
    return lines([rows[0], ["---"] * len(rows[0]), *rows[1:]], "|", "|")


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for sheet, rows in ((book.active, ROWS), (book.create_sheet("Last year"), ROWS[:5])):
        for row in [["Steel by yard"], [], HEADER, *rows]:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def paged(repeat_rows, *more):
    saved = io.BytesIO()
    SimpleDocTemplate(saved).build([Table([HEADER, *ROWS], colWidths=120, repeatRows=repeat_rows), *more])
    return saved.getvalue()


def wider_table():
    return Table(
        [["Year", "Ships", "Tugs", "Tonnes"], ["Last", "3", "4", "70"], ["This", "5", "6", "80"]], 90
    )


FILES = {
    "plain.csv": lambda: lines([HEADER, *ROWS], ",").encode(),
    "titled.csv": lambda: lines([["Steel by yard", "", ""], ["", "", ""], HEADER, *ROWS], ";").encode(),
    "between.md": lambda: "\n\n".join([markdown(OTHER), markdown([HEADER, *ROWS]), markdown(OTHER)]).encode(),
    "sheets.xlsx": workbook,
    "header-once.pdf": lambda: paged(0, wider_table()),
    "header-on-each-page.pdf": lambda: paged(1),
}


def calculate(request):
    return call("run_python", code=CODE % re.search(r'whole_tables\["(p\d+)"\]', request.text)[1])


def report(request):
    result = re.search(r"put (c\d+) in passage_ids", request.text)[1]
    return call("compile_report", answer=[{"text": "Corran took 165,150 tonnes.", "passage_ids": [result]}])


async def ask(thread, model, name, focus, *turns):
    model.script([plan()[0], call("read", url=f"attachment:{name}", focus=focus)], *turns)
    return await thread.ask("Which yard took the most steel?", files=[File(name=name, content=FILES[name]())])


@pytest.mark.parametrize("focus", ["Aldersund May 100", "Corran May 999"])
@pytest.mark.parametrize("name", FILES)
async def test_a_calculation_sees_every_row_once(thread, model, name, focus):
    found = await ask(thread, model, name, focus, calculate, report)
    assert "a table of 900 rows" in model.requests[1].text
    assert found.calculations[0].output == "Corran 165150 tonnes\nBrae 164850 tonnes\nAldersund 164550 tonnes"
    assert (found.answer[0].check, found.answer[0].calculated) == ("supported", True)
    assert ["Aldersund | May | 100" in cited.passage for cited in found.citations] == [True]
    assert "the whole table has 900 rows" in found.calculations[0].code


async def test_a_table_past_the_limit_is_refused_and_not_cut(thread, model, monkeypatch):
    monkeypatch.setattr(run_python, "MAX_ROWS", 500)
    gap = call("compile_report", gaps=["The table is too long."])
    await ask(thread, model, "plain.csv", "Corran", calculate, gap, gap)
    assert "The table has 900 rows, and the limit is 500." in model.requests[2].text


async def test_the_rest_of_a_range_of_pages_is_mentioned(thread, model):
    gap = call("compile_report", gaps=["Not found."])
    model.script([plan()[0], call("read", url="attachment:a.pdf", pages="1-20")], gap, gap)
    await thread.ask("Which yard took the most steel?", files=[File(name="a.pdf", content=paged(1))])
    assert re.search(r"Not shown from those pages: \d+ passages", model.requests[1].text)


async def test_rows_of_a_pdf_that_could_not_be_joined_are_mentioned(thread, model):
    gap = call("compile_report", gaps=["Not found."])
    model.script([plan()[0], call("read", url="attachment:a.pdf", focus="Aldersund May 100")], gap, gap)
    muddled = File(name="a.pdf", content=paged(1, wider_table()))  # its last page gets a fourth column
    await thread.ask("Which yard took the most steel?", files=[muddled])
    assert "a table of 888 rows" in model.requests[1].text
    assert "It lacks the rows on page 25" in model.requests[1].text
