"""Checks of a model's report."""

import pytest

from tests.standins.model import WRONG_KEY, call
from tests.standins.world import ACCOUNTS, BUDGET, answer, page, plan, read

SOURCE = "The annual budget of the Halvorsen Observatory is 4,731,902 euros, and its dome has 40 seats."
RAISED = BUDGET.replace("4,731,902", "5,100,000")
NEWS = page("https://news.example/a", "Halvorsen Observatory news", RAISED)


def edit(web, old="", new=""):
    web.add(page(ACCOUNTS, "Halvorsen Observatory accounts", SOURCE.replace(old, new)))


@pytest.fixture
async def watch(model_watch, web, model):
    edit(web)
    model.script(plan(), read(), answer(BUDGET, SOURCE))
    await model_watch.add()
    return model_watch


async def test_no_model_is_called_unless_a_value_that_was_reported_changes(watch, web, model):
    for old, new in [("", ""), ("40 seats", "60 seats"), (" is ", " comes to ")]:
        edit(web, old, new)
        assert not (await watch.check()).changes
    assert len(model.requests) == 3


async def test_the_model_is_told_the_difference_and_says_what_holds_now(watch, web, model):
    edit(web, "4,731,902", "5,100,000")
    model.script(answer(RAISED, "5,100,000"))
    report = await watch.check()
    assert "4,731,902 euros is now 5,100,000 euros" in model.requests[-1].text
    assert [(said.text, said.check) for said in report.answer] == [(RAISED, "supported")]
    assert f"Reported then: {BUDGET}" in report.markdown
    assert (report.mode, report.usage.model_calls) == ("model", 1)
    assert [finding.said for finding in watch.baseline.pages[0].findings] == [RAISED]
    assert not (await watch.check()).changes


async def test_a_false_statement_is_removed_and_the_quotes_stand(watch, web, model):
    edit(web, "4,731,902", "5,100,000")
    wrong = answer(BUDGET.replace("4,731,902", "9,999,999"), "5,100,000")
    model.script(wrong, wrong)
    report = await watch.check()
    assert "9,999,999" not in report.markdown
    assert [change.new for change in report.changes] == ["5,100,000 euros"]


async def test_without_a_model_left_the_quotes_are_reported(watch, web, model):
    edit(web, "4,731,902", "5,100,000")
    model.script(WRONG_KEY)
    report = await watch.check()
    assert (report.mode, [change.new for change in report.changes]) == ("quotes", ["5,100,000 euros"])


async def test_the_model_may_pass_over_a_new_source(watch, web, model):
    web.add(NEWS)
    model.script(call("compile_report"), call("compile_report"))
    assert not (await watch.check()).changes
    asked = len(model.requests)
    assert not (await watch.check()).changes
    assert len(model.requests) == asked > 3


async def test_a_new_source_that_the_model_cites_is_reported(watch, web, model):
    web.add(NEWS)
    model.script(answer(RAISED, RAISED))
    assert [change.kind for change in (await watch.check()).changes] == ["new"]
