import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.chat import Answer, Notice, Progress, Quotes, Step
from adapters.slack.render import opening, render
from agent.question import MAX_QUESTION_LENGTH
from agent.report.report import Report
from agent.report.types import Citation, Coverage, Dataset, Row, Section, Statement, Table
from tests.standins.reports import (
    FORGED_HOST,
    GUIDE,
    SCRIPT,
    assert_shown_in_order,
    report_texts,
    reports,
    texts,
    written,
)
from tests.standins.slack_rules import check_message, view


def screens(parts):
    """What a reader sees with blocks, and if Slack rejects them. Both are checked on the way."""
    messages = [part for part in json.loads(json.dumps(parts)) if "file" not in part]
    laid_out = [(part["text"], part["blocks"]) for part in messages]
    plain = [(text, []) for part in messages for text in part["plain"]]
    for text, blocks in laid_out + plain:
        check_message(text, blocks)
        seen = view(text, blocks, parse="none")
        assert not seen.pings
        assert all(
            link.startswith("https://") and FORGED_HOST not in link.split("/")[2] for link in seen.links
        )
    plain = [(re.sub(r" <https://[^>]*>", "", text), []) for text, _ in plain]  # a link may part a long title
    return ["\n".join(view(*message, parse="none").text for message in kind) for kind in (laid_out, plain)]


def answer(**fields):
    report = Report(question="When?", mode="model", **fields)
    return render(Answer(report=report, job_id="j", actions=["evidence", "deeper"]))


def table(rows, columns):
    cells = [Statement(text="9 km", citations=[1]), *[None] * (columns - 2)]
    body = [Row(label=f"Bridge {number}", cells=cells) for number in range(rows)]
    return Section(table=Table(columns=["", *(f"Fact {number}" for number in range(1, columns))], rows=body))


@given(reports())
def test_any_report_is_shown_whole_within_the_limits_and_pings_nobody(report):
    parts = render(Answer(report=report, job_id="j", actions=["evidence", "deeper", "watch"]))
    for shown in screens(parts):
        assert_shown_in_order(report_texts(report), shown)
    files = {part["file"]: part["content"] for part in parts if "file" in part}
    assert files.get("report.md") == (report.markdown if len(parts) - len(files) > 1 else None)


@settings(max_examples=25)
@given(reports())
def test_any_evidence_is_shown_whole(report):
    expected = [cited.quote for cited in report.citations]
    expected += [text for each in report.calculations for text in (each.code, each.output)]
    for shown in screens(render(Quotes(report=report))):
        assert_shown_in_order([*expected, *report.warnings], shown)


@given(texts())
def test_any_notice_is_shown_whole(text):
    for shown in screens(render(Notice(text=text, job_id="j", actions=["retry"]))):
        assert_shown_in_order([text], shown)


@given(texts())
def test_the_longest_question_is_echoed_whole(text):
    question = text[:MAX_QUESTION_LENGTH]
    for shown in screens([opening("Ann asked:", question)]):
        assert_shown_in_order([question], shown)


@given(texts(), texts(), st.integers(0, 200))
def test_progress_is_one_message_however_much_has_happened(phrase, step, steps):
    plan = [Step(text=step, done=number < 20) for number in range(steps)]
    parts = render(Progress(job_id="j", phrase=phrase, plan=plan, details=phrase, actions=["stop"]))
    assert len(parts) == 1
    assert ("more" in screens(parts)[0]) or steps <= 8


def test_a_plain_answer_is_one_message_in_the_order_of_the_report():
    link = "https://example.org/bridge?a=1&b=2#:~:text=opened"
    [part] = answer(
        answer=[
            Statement(text="It opened in 1932.", citations=[1]),
            Statement(text="So **2**.", check="inference"),
        ],
        coverage=Coverage(level="thin", note="One source only."),
        sections=[Section(heading="Cost", statements=[Statement(text="£4m & up", citations=[1])])],
        citations=[Citation(url=link, link=link, title="yourbank.example", quote="opened", page=7)],
    )
    seen = view(part["text"], part["blocks"], parse="none")
    assert seen.text.split("\n\n") == [
        "It opened in 1932. [1]",
        "So **2**. (inference)",
        "┃ Coverage note: One source only.",
        "Cost\n• £4m & up [1]",
        "Sources\n[1] yourbank.example, page 7 (example.org)",
        "0 sources read · 3 of 3 statements checked · 0.0 s",
    ]
    assert (seen.links, list(seen.buttons)) == ([link], ["Show evidence", "Go deeper"])


def test_a_long_report_is_split_between_statements_with_its_buttons_last():
    statements = [Statement(text=f"Fact {number} is {'very ' * 50}true.") for number in range(40)]
    *messages, file = answer(sections=[Section(statements=statements)])
    views = [view(part["text"], part["blocks"]) for part in messages]
    assert sum(f"• {statement.text}" in seen.text for statement in statements for seen in views) == 40
    assert [bool(seen.buttons) for seen in views] == [False, False, False, True]
    assert file["file"] == "report.md"


def test_a_long_table_repeats_its_header_in_every_message():
    *messages, whole, csv = answer(sections=[table(250, 2)])
    grids = [block["rows"] for part in messages for block in part["blocks"] if block["type"] == "table"]
    assert [len(rows) for rows in grids] == [100, 100, 53]
    assert all(rows[0] == grids[0][0] for rows in grids)
    assert (whole["file"], csv["file"]) == ("report.md", "table.csv")


def test_a_wide_table_becomes_a_list():
    message, _ = answer(sections=[table(1, 12)])
    assert "Bridge 0\n• Fact 1: 9 km [1]\n• Fact 2: not found" in screens([message])[0]


def test_what_a_model_wrote_arrives_as_slacks_own_blocks():
    message, csv = render(Answer(report=written(GUIDE), job_id="j", actions=[]))
    opening, rule, grid = message["blocks"][0], *message["blocks"][-4:-2]
    assert [(each["text"], *each.get("style", ())) for each in opening["elements"][0]["elements"]] == [
        ("Set it up", "bold"),
        ("\nUse ",),
        ("bold, ", "bold"),
        ("both", "bold", "italic"),
        (" or ",),
        ("old", "strike"),
        (" ",),
        ("a_b <c:d>", "code"),
        (".",),
    ]
    steps = opening["elements"][1:]
    lists = [
        (each["style"], each["indent"], each.get("offset"), len(each["elements"]))
        for each in steps
        if "indent" in each
    ]
    assert lists == [("ordered", 0, 2, 1), ("ordered", 0, 3, 1), ("bullet", 1, None, 2), ("ordered", 0, 4, 1)]
    assert steps[1] == {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": SCRIPT}]}
    assert (rule["type"], grid["type"], csv["file"]) == ("divider", "table", "table.csv")
    laid_out, plain = screens([message])
    assert "┃ Dear [name],\n┃ \n┃ Regards,\n┃ Ann" in laid_out
    assert f"3. Run this:\n{SCRIPT}\n    Then wait.\n4. Check:\n    • the log" in plain


def test_a_menu_of_many_tables_fits_after_a_full_message_and_keeps_every_format():
    data = Dataset(title="<!here>" * 5 + "😀" * 80, columns=["id"], rows=[["7"]], total=1, citations=[1])
    link = "https://a.example/" + "x" * 850
    cited = Citation(number=1, url=link, link=link, title="A", quote="It opened.")
    for count in (1, 9, 10, 11):
        statements = [Statement(text="It opened.", citations=[1])] * count
        parts = answer(answer=statements, citations=[cited], datasets=[data] * 40)
        screens(parts)
        last = [part for part in parts if "file" not in part][-1]
        menu = view(last["text"], last["blocks"]).menu
        assert len(menu) == 25 and {"Markdown", "Excel", "Evidence bundle"} < set(menu)
