from dataclasses import replace
from datetime import date, timedelta

import pytest

from agent.audience import Reach
from agent.question import Remark
from agent.report.erasure import ERASED
from agent.tools import read_channel
from tests.standins.history import MemoryHistory
from tests.standins.model import call
from tests.standins.world import ACCOUNTS, BUDGET, Thread, answer, plan, write

ASKED = "Which database do we use for billing?"
PROPOSAL = "Shall we use Quillbase as the database for billing?"
DECISION = "We use Quillbase as the database for billing."
PLAN = plan(ASKED, query="database for billing")


@pytest.fixture
def history():
    return MemoryHistory()


def reading(thread, history):
    thread.hooks = replace(thread.hooks, history=history)
    return thread


@pytest.fixture
def team(thread, history):
    return reading(thread, history)


@pytest.fixture(params=[False, True], ids=["web", "closed"])
def quoting(web, history, request):
    return reading(Thread(web, with_model=False, closed=request.param), history)


async def test_a_reply_is_cited_by_permalink_judged_with_its_neighbours_and_not_kept(team, history, model):
    history.post("my locker code is hunter2", "Ola")
    history.post(PROPOSAL, "Ola")
    reply = history.post("Yes, do that.")
    for number in range(12):
        history.post(f"Kari agreed that the billing database needs backup {number}.", channel="dev")
    model.script(PLAN, answer("Yes, do that.", "Yes, do that."))
    state = await team.start(ASKED, reach=Reach(asked_in="OPS"))
    report = await team.finish(state)
    assert "#ops (where this is asked), #dev" in model.requests[0].text
    assert f"[#ops]({reply.url}) (Kari, {reply.at.date()})" in report.markdown
    assert "2 sources read" in report.markdown
    assert report.coverage.level == "good"
    judged = model.judge.requests[0].text
    assert judged.index(PROPOSAL) < judged.index(f"(Kari, {reply.at:%Y-%m-%d %H:%M}, #ops) Yes, do that.")
    assert "hunter2" in model.requests[1].text
    assert "hunter2" not in team.memory.model_dump_json()
    assert not team.hooks.shelf._documents


async def test_a_run_without_history_hears_nothing_of_it(thread, model):
    model.script(plan(), answer())
    await thread.ask()
    assert "read_channel" not in str(model.requests[0])
    assert "team's chat, in" not in model.requests[0].text


async def test_quote_mode_answers_from_history_within_the_filters(quoting, history):
    history.post(ASKED, "Ola", days_ago=30)
    said = history.post(DECISION, days_ago=30)
    report = await quoting.ask(ASKED)
    assert [(each.url, each.channel, each.quote) for each in report.citations] == [
        (said.url, "ops", DECISION)
    ]
    assert report.coverage.level == "good"
    for limit in ("site:chat.example", f"since:{date.today() - timedelta(7)}"):
        assert not (await quoting.ask(f"{ASKED} {limit}", is_new_topic=True)).citations


async def test_quote_mode_gives_the_later_decision_first(quoting, history):
    history.post(DECISION, days_ago=30)
    later = history.post("Change of plan: we use Larch as the billing database.")
    assert [each.text for each in (await quoting.ask(ASKED)).answer] == [later.text, DECISION]


async def test_idle_chat_neither_crowds_out_the_web_nor_is_quoted(team, history, model):
    for number in range(60):
        history.post(
            f"The lunch budget for table {number} is gone. " + "So it goes. " * 30, thread=str(number)
        )
    model.script(plan(), answer())
    assert [each.url for each in (await team.ask()).citations] == [ACCOUNTS]
    shown = model.requests[1].text
    assert shown.index(BUDGET) < shown.index("lunch budget")
    assert 0 < shown.count("lunch budget") < 20
    assert [each.url for each in (await team.ask(use_model=False, is_new_topic=True)).citations] == [ACCOUNTS]


async def test_the_last_word_is_shown_after_a_long_debate(team, history, model):
    for number in range(40):
        history.post(f"Point {number} on which database we use for billing.", days_ago=50, thread=str(number))
    history.post("Billing moves to the Larch database.", days_ago=2, thread="last")
    model.script(PLAN, answer("Billing moves to the Larch database.", "Larch"))
    assert (await team.ask(ASKED)).coverage.level == "good"


async def test_words_of_history_are_searched_there_but_never_on_the_web(team, history, web, model):
    said = history.post(DECISION)
    history.post("Quillbase costs 40 crowns.", channel="dev")
    unknown = "https://team.chat.example/archives/SECRET/p0001"
    second = [call("search", query="Quillbase costs"), call("read", url=said.url), call("read", url=unknown)]
    sortings = ['{"permitted": ""}', '{"ordinary": []}']
    model.script(PLAN, second, *sortings, answer("Quillbase costs 40 crowns.", "40 crowns"))
    report = await team.ask(ASKED)
    assert report.citations[0].channel == "dev"
    assert web.queries == ["database for billing"]
    assert web.opened == []


async def test_read_gives_more_of_a_conversation(team, history, model):
    history.post(DECISION)
    *_, near, far = [history.post(text) for text in ("Fine.", "Good.", "When?", "It starts in May.")]
    model.script(PLAN, call("read", url=near.url), answer(far.text, far.text))
    assert (await team.ask(ASKED)).citations[0].url == far.url
    assert history.messages[0].url in model.requests[1].text
    assert far.text not in model.requests[1].text


@pytest.mark.parametrize("loss", ["deleted", "edited", "out of reach"])
async def test_a_follow_up_reopens_what_was_cited_or_loses_it(team, history, model, loss):
    said = history.post(DECISION)
    model.script(PLAN, answer(DECISION, DECISION), answer(DECISION, DECISION), write("I cannot say."))
    await team.ask(ASKED)
    assert (await team.ask("Shorter")).is_private
    assert (await team.ask("why [1]?")).citations[0].url == said.url
    if loss == "deleted":
        history.messages.clear()
    elif loss == "edited":
        said.text = "Never mind."
    else:
        reading(team, None)
    assert "Quillbase" not in (await team.ask("why [1]?")).model_dump_json()
    await team.ask("Shorter")
    assert ERASED in model.requests[-1].text
    assert "Quillbase" not in model.requests[-1].text


async def test_a_reader_without_the_history_takes_nothing_from_the_next(quoting, history):
    history.post(DECISION)
    await quoting.ask(ASKED)
    assert "Quillbase" not in (await reading(quoting, None).ask("why [1]?")).model_dump_json()
    assert quoting.memory.reports[0].citations[0].quote == DECISION


async def test_quote_mode_takes_a_channels_name_for_a_place_and_does_not_pad(quoting, history):
    for text in ("Lunch is at noon.", "The billing database is Larch.", "My bike is red."):
        history.post(text)
    report = await quoting.ask("Which billing database, in #ops?")
    assert [each.quote for each in report.citations] == ["The billing database is Larch."]
    assert report.coverage.note is None


async def test_a_fact_check_uses_history_but_not_the_thread_itself(quoting, history):
    said = history.post(DECISION)
    report = await quoting.ask(DECISION, task="verify")
    assert (report.claims[0].verdict, report.citations[0].url) == ("supported", said.url)
    remarks = [Remark(author="Kari", text=DECISION, url=said.url)]
    assert (await quoting.ask(DECISION, task="verify", remarks=remarks)).claims[0].verdict == "not_found"


async def test_a_channel_is_read_in_order_and_in_parts(team, history, model, monkeypatch):
    monkeypatch.setattr(read_channel, "MOST_MESSAGES", 40)
    history.post("Last month's news.", days_ago=30)
    for number in range(45):
        history.post(f"Ticket {number} is closed. " + "All is well. " * 40, thread="a" * (number in (6, 30)))
    asked = [{"channel": "#Ops"}, {"channel": "ops", "part": 2}, {"channel": "board"}]
    asked += [
        {"channel": "ops", "since": "2001-01-01", "until": "2001-01-02"},
        {"channel": "ops", "since": "May"},
    ]
    model.script(
        [call("read_channel", **each) for each in asked], answer("Ticket 44 is closed.", "Ticket 44")
    )
    assert (await team.ask("Summarise #ops this week")).coverage.level == "good"
    first, second, unknown, empty, bad = model.requests[1].observations
    assert (
        first.index("Ticket 5 ")
        < first.index("Ticket 6 ")
        < first.index("Ticket 30 ")
        < first.index("Ticket 7 ")
    )
    assert "part 1 of 2" in first
    assert "Left out: all before" in second
    assert "Ticket 4 " not in first + second
    assert read_channel.NO_CHANNEL in unknown
    assert "0 messages" in empty
    assert "since" in bad


async def test_quote_mode_gives_a_channels_latest_messages_for_a_summary(quoting, history):
    texts = [history.post(f"Ticket {number} is closed.").text for number in range(10)]
    for asked in ("Summarise #ops this week", "Summarise this channel", "Anything new in #ops?"):
        report = await quoting.ask(asked, reach=Reach(asked_in="OPS"), is_new_topic=True)
        assert [each.text for each in report.answer] == texts[2:]
        assert "only the latest messages of #ops" in report.coverage.note
    assert read_channel.NO_CHANNEL in (await quoting.ask("Summarise #board")).coverage.note


async def test_quote_mode_names_the_period_of_a_summary_and_keeps_to_it(quoting, history):
    old = history.post("Ticket 1 is closed.", days_ago=20)
    report = await quoting.ask("Summarise #ops this week")
    assert not report.answer
    assert f"no messages from {date.today() - timedelta(7)} on" in report.coverage.note
    assert "since:30d" in report.coverage.note
    report = await quoting.ask("Summarise #ops since:30d", is_new_topic=True)
    assert [each.text for each in report.answer] == [old.text]


async def test_missing_history_is_admitted_where_the_answer_falls_short(quoting, history):
    history.post(DECISION)
    history.fetching.add("ops")
    reach = Reach(withholds_history=True)
    assert (await quoting.ask(ASKED, reach=reach)).coverage.note is None
    note = (await quoting.ask("Who feeds the zebra?", reach=reach, is_new_topic=True)).coverage.note
    assert "Older messages of #ops were still being fetched." in note
    assert "Asking with “private” may reach more." in note


async def test_a_broken_index_is_a_failed_search(quoting, history, monkeypatch):
    monkeypatch.setattr(history, "search", None)
    assert "Chat history could not be searched." in (await quoting.ask(ASKED)).coverage.note
