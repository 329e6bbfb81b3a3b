from dataclasses import replace

import pytest

from tests.standins.history import MemoryHistory
from tests.standins.model import call
from tests.standins.world import answer, plan

ASKED = "Which database do we use for billing?"
DECISION = "We use Quillbase as the database for billing."
REVERSAL = "We now use Larch as the database for billing."


@pytest.fixture
def history():
    messages = MemoryHistory()
    messages.post(DECISION, days_ago=9)
    return messages


async def test_a_new_message_is_reported_once_and_a_lost_one_never(watch, history, web):
    watch.hooks = replace(watch.hooks, history=history)
    await watch.add(ASKED)
    history.post("Lunch is at noon.", days_ago=5)
    assert (await watch.check()).message == "No change."
    said = history.post(REVERSAL)
    report = await watch.check()
    assert [(each.kind, each.after.url, each.after.author) for each in report.changes] == [
        ("new", said.url, "Kari")
    ]
    assert report.is_private
    assert (await watch.check()).message == "No change."
    history.messages.clear()
    assert [(await watch.check()).message for _ in range(3)] == ["No change."] * 3
    watch.hooks = replace(watch.hooks, history=None)
    assert "chat history (it may not be used here)" in (await watch.check()).message
    assert not {"Quillbase", "Larch"} & {*f"{watch.baseline.model_dump_json()} {web.queries}".split()}
    assert web.opened == []


async def test_a_model_writes_up_a_new_message_and_the_baseline_keeps_no_word(model_watch, history, model):
    watch = model_watch
    watch.hooks = replace(watch.hooks, history=history)
    model.script(
        plan(query="billing database"), call("search", query="Quillbase"), answer(DECISION, DECISION)
    )
    await watch.add(ASKED)
    said = history.post(REVERSAL)
    model.script('{"news": [1]}', answer(REVERSAL, REVERSAL))
    report = await watch.check()
    assert (report.answer[0].text, report.citations[0].url) == (REVERSAL, said.url)
    assert all(word not in watch.baseline.model_dump_json() for word in ("Quillbase", "Larch"))
