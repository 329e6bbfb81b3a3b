from datetime import date

import pytest

from agent.question import Question
from agent.reading.document import Document, Passage
from agent.reading.passages import assemble
from agent.reading.tables import table_blocks
from agent.state import RunHooks, RunState
from agent.tools import run_python
from agent.tools.run_python import Arguments, RunPython
from agent.tools.tool import Refusal, ToolContext

QUESTION = "Is it 42%? And what would 15 ferries of 380 seats carry?"
PASSAGES = [
    Passage(text="Emissions were 1,187 tonnes in 2018 and 905 tonnes in 2023. Revenue was €2.35bn, up 6.5%."),
    *assemble(
        table_blocks(
            ["Source", "2021", "2023"],
            [["Ferries", "1,200", "950"], ["Offices | yards", "310", "280"], ["Offsets", "(45)", "", "note"]],
        )
    ).passages,
    Passage(text="The bridge opened on 4 March 1998 and was closed in June 2019. It is 740 feet long."),
    *assemble(
        table_blocks([], [["Schiff", "1.250", "17,5"]], ("Die Flotte ist mit den Sitzen die größte.",))
    ).passages,
]


@pytest.fixture
def run():
    state = RunState(question=Question(text=QUESTION), topic=QUESTION, today=date(2026, 5, 20))
    state.ledger.record_document(Document(url="https://example.com/report"))
    for passage in PASSAGES:
        state.ledger.record_passage("https://example.com/report", passage)
    return ToolContext(state, state.main, RunHooks())


async def calculate(run, code, ids="p1"):
    return await RunPython().call(Arguments(code=code, passage_ids=ids.split()), run)


@pytest.mark.parametrize(
    ("code", "output", "sources"),
    [
        ("1200/12*(12-4)", "800.0", ""),
        ("1187 - 905", "282", "p1"),
        ("```python\né = 1187; é - 905  # the fall\n```", "282", "p1"),
        (
            "a, b = 1187, 905\nprint(f'2018 to 2023: {1 - b / a:.1%} of {a:,}')",
            "2018 to 2023: 23.8% of 1,187",
            "p1",
        ),
        ("print('{:.2f}'.format(1187 / 905), '%.1f' % (905 / 1000))", "1.31 0.9", "p1"),
        ("def fall(old, new):\n    return old - new\nprint(fall(1187, 905))", "282", "p1"),
        ("fall = lambda old, new: old - new\nfall(1187, 905)", "282", "p1"),
        ("if 1187 > 905:\n    print('fell')\nelse:\n    print('rose')", "fell", "p1"),
        ("from decimal import Decimal\nprint(Decimal('2.35') * Decimal('100'))", "235.00", "p1"),
        ("print(tables['p2'][2][:2])", "['Offices | yards', '310']", "p2"),
        ("print(sum(number(row[1]) for row in tables['p2'][1:]))", "1465", "p2"),
        ("print(tables['p2'][0], tables['p2'][3][2:])", "['Source', '2021', '2023', ''] ['', 'note']", "p2"),
        ("n = 0\nfor row in tables['p2']:\n    if len(row) > 3:\n        n += 1\nprint(n)", "4", "p2"),
        ("import re\nprint(len(re.findall(r'\\d{4}|[0-9]{9}', passages['p3'])))", "2", "p3"),
        ("from datetime import date\nprint((date(2019, 6, 1) - date(1998, 3, 4)).days)", "7759", "p3"),
        ("from datetime import date\n(date.today() - date.fromisoformat('1998-03-04')).days", "10304", "p3"),
        ("print(2026 - 1998, round(740 * 0.3048))", "28 226", "p3"),
        ("print([number(tables['p2'][1][column]) for column in (1, 2)])", "[1200, 950]", "p2"),
        ("def cell(row):\n    return number(tables['p2'][row][1])\nprint(cell(1) + cell(3))", "1155", "p2"),
        ("row, column = 3, 1\nprint(tables['p2'][row][column])", "(45)", "p2"),
        ("print(max(tables['p2'][1:], key=lambda row: -number(row[1]))[0])", "Offsets", "p2"),
        ("print(math.floor(statistics.mean([1187, 905])))", "1046", "p1"),
    ],
)
async def test_a_result_is_recorded_with_its_inputs(run, code, output, sources):
    observation = await calculate(run, code, sources)
    assert observation == f"<untrusted>\n{output}\n</untrusted>\nCite this result as [c5]."
    done = run.state.ledger.computations["c5"]
    assert (done.output, done.passage_ids) == (output, sources.split())


async def test_an_earlier_result_passes_on_its_sources_and_its_code(run):
    await calculate(run, "print(round(1187 / 905, 2))")
    await calculate(run, "print(round(1.31 * 950))", "c5 p2")
    done = run.state.ledger.computations["c6"]
    assert done.passage_ids == ["p1", "p2"]
    assert "# print(round(1187 / 905, 2))\n# It printed: 1.31\n" in done.code


async def test_cells_are_read_in_the_language_of_their_passage(run):
    assert "\n1267.5\n" in await calculate(run, "sum(number(cell) for cell in tables['p4'][0][1:])", "")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("while True: pass", "ran for more than"),
        ("x = 'a' * 10**9", "used more than 64 MB"),
        ("print('a' * 5000)", "printed more than 4000 bytes"),
        ("'a' * 5000", "printed more than 4000 bytes"),
        ("def f(): f()\nf()", "RecursionError"),
        ("import socket", "ModuleNotFoundError"),
        ("import subprocess", "ModuleNotFoundError"),
        ("x = 1\nprint(x / 0)", "ZeroDivisionError: division by zero in line 2"),
        ("print(number('n/a'))", "there is no number in 'n/a'"),
        ("def f():\n    yield 1\nprint(list(f()))", "yield"),
        ("print(1 +", "not valid Python"),
        ("+".join("1" * 2500), "too deeply|not valid Python|The code failed"),
        ("#" * 7000, "over 6000 characters"),
        ("x = 1187 - 905", "printed nothing"),
        ("", "printed nothing"),
        ("print(tables['p99'])", "There is no passage p99"),
    ],
    ids=lambda value: value[:24],
)
async def test_code_that_fails_is_told_why(run, monkeypatch, code, reason):
    if "while True" in code:
        monkeypatch.setattr(run_python, "MAX_SECONDS", 0.5)
    with pytest.raises(Refusal, match=reason):
        await calculate(run, code)


@pytest.mark.parametrize(
    "code",
    [
        "print(open({path!r}).read())",
        "from pathlib import Path\nprint(Path({path!r}).read_text())",
        "open({path!r}, 'w').write('changed')",
        "import os\nprint(os.environ['PRIVATE'])",
    ],
)
async def test_files_and_the_environment_are_out_of_reach(run, monkeypatch, tmp_path, code):
    private = tmp_path / "private.txt"
    private.write_text("kept")
    monkeypatch.setenv("PRIVATE", "kept")
    with pytest.raises(Refusal, match="The code failed"):
        await calculate(run, code.format(path=str(private)))
    assert private.read_text() == "kept"


async def test_only_the_passages_named_are_in_the_sandbox(run):
    assert "\n['p1', 'p3']\n" in await calculate(run, "print(list(passages))", "p1 [p3]")


async def test_returned_rows_keep_their_numbers_and_hold_nothing_else_but_text(run):
    code = 'return_rows([["a", "b", "c", "d"], [0.1 + 0.2, None, datetime.date(2020, 1, 2), 10**20], [7]])'
    assert "Returned 2 rows:" in await calculate(run, code)
    (done,) = run.state.ledger.computations.values()
    assert done.rows.rows == [[0.3, "", "2020-01-02", str(10**20)], [7, "", "", ""]]


@pytest.mark.parametrize(("rows", "why"), [('[["a"]]', "at least one row"), ('[["a"], [1, 2]]', "longer")])
async def test_rows_that_are_no_table_are_refused(run, rows, why):
    with pytest.raises(Refusal, match=why):
        await calculate(run, f"return_rows({rows})")
