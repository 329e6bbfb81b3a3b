import csv
import io

import openpyxl
import pytest

from agent.export.exporting import export
from agent.report.report import Report
from agent.report.types import Citation, Dataset

SOURCE = Citation(url="https://yard.example/a", title="=Accounts", quote="x", link="https://yard.example/a#b")
FORMULAS = [
    "=1+1",
    "+A1",
    "-A1",
    "@SUM(A1)",
    "\t=1",
    "\r=1",
    "  =1",
    "＝1",
    "－A1",
    "\u200b=1",
    "-1+1",
    "﹦1",
]


def report_of(cells, language="", column="Value", **fields):
    rows = [[cell] for cell in cells]
    data = Dataset(
        title="A/B: 'x'",
        columns=[column],
        rows=rows,
        total=len(rows),
        citations=[1],
        language=language,
        **fields,
    )
    return Report(question="Costs?", mode="model", citations=[SOURCE], datasets=[data])


def excel(report):
    return openpyxl.load_workbook(io.BytesIO(export(report, "xlsx").content)).active["A"]


@pytest.mark.parametrize(
    ("cells", "language", "values"),
    [
        (["1,187", "2.5", "-3", "(1,200)", "−4", "n/a"], "", [1187, 2.5, -3, -1200, -4, "n/a"]),
        (["1.187", "2,5"], "en", [1187, 2.5]),
        (["1.187", "7"], "de", [1187, 7]),
        (["1.187", "7"], "", None),
        (["0.7%"], "", [0.007]),
        (["1.187", 1.187], "de", [1187, 1.187]),
        (["12.5%", "-3%"], "", [0.125, -0.03]),
        (["$1.2bn", "$(80)m", "5"], "en", [1.2e9, -8e7, 5]),
        (["5万元", "３元"], "zh", [50000, 3]),
        (["007", "12"], "en", None),
        (["4006381333931", "12"], "en", None),
        (["+49151123456"], "en", None),
        (["3.11.7", "3.10"], "en", None),
        (["192.168.100.200"], "de", None),
        (["5 kg", "300 g"], "en", None),
        (["5%", "6"], "en", None),
        (["2024-01-02", "1/2", "10-20", "1e5", "~5", "3rd", "3 May", "12:30"], "en", None),
    ],
)
def test_numbers_are_numbers_by_the_notation_of_their_source(cells, language, values):
    column = excel(report_of(cells, language))
    assert [cell.value for cell in column[1 : len(cells) + 1]] == (values or cells)


def test_a_number_shows_its_unit_and_digits_and_the_source_stands_once_with_its_link():
    column = excel(report_of(["$1,200.50", "$2bn"], "en", unit="in millions"))
    assert column[1].number_format == '"$"#,##0.00'
    assert [cell.value for cell in column[2:]] == [
        *("$2bn", None, "A/B: 'x'", "in millions", "Sources:"),
        "=Accounts (yard.example)",
    ]
    assert [cell.hyperlink.target for cell in column if cell.hyperlink] == [SOURCE.url]


def test_text_becomes_no_formula_and_no_link():
    texts = [*FORMULAS, "https://evil.example", "{=1+1}", "<r><t>x</t></r>"]
    column = excel(report_of(texts, column="=A1"))[: len(texts) + 1]
    assert {(cell.data_type, cell.hyperlink) for cell in column} == {("s", None)}
    assert column[-1].value.strip() == texts[-1]


def test_a_csv_escapes_formulas_and_keeps_negative_numbers_and_any_script():
    kept = ["-5", "-1.200,5", "-$3", "-4%", "東京", 'a, "b"\nc']
    content = export(report_of([*FORMULAS, *kept, -2.5], column="=A1", unit="in millions"), "csv").content
    assert content.startswith(b"\xef\xbb\xbf")
    rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert [cell for (cell,) in rows] == [
        "'=A1 (in millions)",
        *(f"'{each}" for each in FORMULAS),
        *kept,
        "-2.5",
    ]


def test_a_row_of_percentages_leaves_the_sums_around_it_numbers():
    rows = [["Sales", "$ 3,226.8", "$ 2,729.4"], ["Growth", "15.6%", "(4.8%)"], ["Stores", "12", "6"]]
    data = Dataset(title="Results", columns=["", "2023", "2022"], rows=rows, total=3)
    column = excel(Report(question="Sales?", mode="quotes", datasets=[data]))[0].parent["C"]
    assert [cell.value for cell in column[1:4]] == [2729.4, -0.048, 6]


def test_a_file_is_named_in_whole_words_of_any_script():
    report = report_of(["1"]).model_copy(update={"question": "दिल्ली में ❤️ Profit/น้ำมัน?"})
    assert export(report, "csv").name == "दिल्ली-में-profit-น้ำมัน.csv"
