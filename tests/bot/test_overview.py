import pytest

from adapters.chat import Answer, TryLater
from agent.errors import InputError
from agent.models.protocol import Usage
from agent.question import Question
from agent.report.report import Report
from agent.report.types import Coverage
from bot.jobs.heartbeat import ABANDONED
from bot.jobs.worker import open_worker
from bot.overview import OverviewService
from bot.settings import Settings
from bot.wiring import HOOKS
from storage import jobs
from storage.jobs import JobRecord, Scope
from storage.spending import DAY
from tests.standins.chat import place, settled

NOTHING = Coverage(level="none", note="Nothing was found.")


def texts(questions):
    return [each.text for each in questions]


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    return folder.resolve()


@pytest.fixture
async def worker(corpus, database_url):
    async with open_worker(
        Settings(corpus=[corpus], database_url=database_url), HOOKS, foreground=True
    ) as it:
        yield it


@pytest.fixture
def ended(worker, corpus):
    """Stores a job as a release did that counted nothing."""

    def store(sql, text, *, days_ago=0, seconds=1, report=None, thumb=None, **fields):
        at = sql.now() - days_ago * DAY
        usual = {"namespace": "desk:web", "scope": str(Scope(corpus=[str(corpus)])), "status": "done"}
        usual |= {"question": Question(text=text), "created_at": at - seconds, "ended_at": at}
        job = JobRecord(thread="desk:web:t", workspace="w", **usual | fields)
        sql.insert("jobs", **job.row(), number=sql.next_number("jobs"), turn=0)
        if not job.error:
            jobs.save_report(sql, job, Report(question=text, mode="model", **report or {}))
        if thumb is not None:
            jobs.save_rating(sql, job.id, "ada", is_good=thumb, reason=f"About {text}")
        return job

    return lambda text="Why?", **fields: worker.store.write(store, text, **fields)


async def test_jobs_of_an_earlier_release_are_summed_up(worker, ended, monkeypatch):
    monkeypatch.setattr("bot.overview.JOBS_AT_ONCE", 7)
    for seconds in range(1, 21):
        await ended(seconds=seconds, days_ago=2, report={"usage": Usage(cost_usd=0.25)}, thumb=seconds > 5)
    await ended(seconds=100, namespace="desk:api", report={"usage": Usage(cost_usd=None)})
    await ended(seconds=900, namespace="desk:mcp", report={"ending": "stopped"})
    await ended(namespace="desk:terminal", status="failed", error=ABANDONED)
    await ended(seconds=0, days_ago=7, report={"ending": "no_model_left"})
    service = OverviewService(worker, {})
    assert not (await service.overview(7, 1)).is_complete
    for _ in range(2):
        await service.count_earlier()

    week = await service.overview(7, 1)
    total = week.total
    assert week.is_complete
    assert [sum(day.questions.values()) for day in week.steps] == [0, 0, 0, 0, 20, 0, 3]
    assert total.questions == {"Web page": 20, "API": 1, "MCP": 1, "Terminal": 1}
    assert (week.steps[4].median_seconds, week.steps[4].slow_seconds) == pytest.approx((10, 19))
    assert (total.median_seconds, total.slow_seconds) == pytest.approx((11, 20))
    assert (total.usd, total.unpriced, total.good, total.bad) == (5, 1, 15, 5)
    weeks = await service.overview(14, 7)
    assert [each.failures for each in weeks.steps] == [{"No model answered": 1}, {"Interrupted": 1}]


async def test_only_the_pages_own_questions_are_shown_of_those_outside_a_chat(worker, ended, corpus):
    hidden = [{"namespace": f"desk:{name}"} for name in ("api", "mcp", "terminal")]
    hidden += [{"scope": str(Scope(corpus=["/hr"]))}]
    hidden += [{"scope": str(Scope(corpus=[str(corpus)], protected=True))}]
    for fields in hidden:
        await ended(
            "Secret?", report={"coverage": Coverage(level="none", note="Secret")}, thumb=False, **fields
        )
        await ended("Secret?", status="failed", error="Secret.pdf is locked.", **fields)
    for text in ("Leave?", "LEAVE?", "Pay?"):
        await ended(text, report={"coverage": NOTHING})
    await ended("Near?", report={"coverage": Coverage(unanswered=True)}, thumb=False)
    await ended("Stopped?", report={"coverage": NOTHING, "ending": "stopped"})
    await ended(report={"coverage": NOTHING}, question=Question(text="Without?", use_corpus=False))
    await ended("No corpus?", report={"coverage": NOTHING}, scope=str(Scope()))
    await ended("Broken?", status="failed", error="a.pdf is locked.")
    service = OverviewService(worker, {})
    await service.count_earlier()

    shown = await service.overview(7, 1)
    assert "Secret" not in shown.model_dump_json()
    assert [(each.text, each.times) for each in shown.unanswered] == [
        ("LEAVE?", 2),
        ("Near?", 1),
        ("Pay?", 1),
    ]
    assert shown.unanswered[0].remark == NOTHING.note
    assert [each.remark for each in shown.complaints + shown.failed] == ["About Near?", "a.pdf is locked."]
    assert (shown.total.unanswered, shown.total.bad, sum(shown.total.failures.values())) == (9, 6, 6)


async def test_a_chats_question_is_shown_only_if_its_channel_was_and_is_public(start, chat, loop, corpus):
    bot = await start(corpus=[corpus])
    written = loop._report
    loop._report = lambda *given: written(*given).model_copy(update={"coverage": NOTHING})
    chat.add_channel("general")
    chat.add_channel("board", is_public=False)
    await chat.say("Secret in a private channel?", place("board"))
    await chat.say("Secret in an unknown channel?", place("other"))
    await chat.say("private: Secret by request?")
    await chat.say("Secret by DM?", place("dm-ada"), kind="direct")
    await chat.say("Secret in a private thread?", place(thread="t"), kind="mention", in_private_thread=True)
    await chat.say("Who approves leave?", by="bob")
    await settled(bot)
    for answer in chat.shown(Answer):
        await chat.rate(answer, False, f"On {answer.content.report.question}")
    chat.fail("public_among", TryLater("Busy."))
    await chat.say("Secret while the platform would not say?")
    await settled(bot)
    loop.errors = [InputError("Secret.pdf is locked."), KeyError()]
    for text, channel in [("Secret and failed?", "board"), ("Does it work?", "general")]:
        await chat.say(text, place(channel))
        await settled(bot)
    chat.add_channel("board")

    shown = await bot.overviews.overview(7, 1)
    assert "Secret" not in shown.model_dump_json()
    assert texts(shown.unanswered) == texts(shown.complaints) == ["Who approves leave?"]
    assert shown.unanswered[0].link.startswith("https://chat.example/general/")
    assert texts(shown.failed) == ["Does it work?"]
    assert (shown.total.questions, shown.total.unanswered, shown.total.bad) == ({"Memory": 9}, 7, 6)
    assert shown.total.failures == {"Error in Footnote": 1, "Refused by a check or a limit": 1}

    await chat.say("forget all", by="bob")
    await settled(bot)
    shown = await bot.overviews.overview(7, 1)
    assert (shown.unanswered, shown.complaints, shown.total.questions) == ([], [], {"Memory": 8})
    chat.fail("public_among", TryLater("Busy."))
    assert (await bot.overviews.overview(7, 1)).failed == []
    chat.add_channel("general", is_public=False)
    assert (await bot.overviews.overview(7, 1)).failed == []
