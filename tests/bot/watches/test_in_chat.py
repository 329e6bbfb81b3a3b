"""Watches through the real bot and the real loop, in quote mode."""

import asyncio
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from dbos import DBOS

from adapters.chat import Answer, Gone, Notice, Person, Progress, TryLater
from agent.audience import Reach
from bot.jobs.worker import expire
from bot.messaging.origin import ChatOrigin
from bot.watches import checks
from bot.watches.scheduler import SCHEDULE
from storage import watches
from tests.standins.chat import place, settled, until
from tests.standins.world import ACCOUNTS, BUDGET, DIRECTOR, QUESTION, VISITS, Thread, Web, page

NEW_BUDGET = BUDGET.replace("4,731,902", "5,102,330")


@pytest.fixture
def web():
    return Web()


@pytest.fixture
def loop(web):
    return Thread(web, with_model=False).loop


def publish(web, *paragraphs):
    web.add(page(ACCOUNTS, "Halvorsen Observatory accounts", *VISITS, *paragraphs))


async def stored(bot):
    return await bot.worker.store.read(watches.where, "1 = 1")


async def begin(bot, chat, text=f"watch weekly {QUESTION}", **how):
    await chat.say(text, **how)
    await until(lambda: [each for each in chat.shown(Notice) if "I will check" in each.content.text])
    await settled(bot)
    return (await stored(bot))[-1]


async def make_due(bot, seconds_ago=1):
    await bot.worker.store.write(
        lambda sql: sql.run("UPDATE watches SET due_at = ?", sql.now() - seconds_ago)
    )


async def check(bot):
    """Gives the watch afterwards."""
    (watch,) = await stored(bot)
    await make_due(bot)
    await bot.scheduler.check_if_due(watch.id)
    return await checked(bot)


async def checked(bot):
    unfinished = "SELECT 1 FROM jobs WHERE status IN ('queued', 'running')"
    await until(lambda: bot.worker.store.read(lambda sql: not sql.value(unfinished)))
    await settled(bot)
    return next(iter(await stored(bot)), None)


async def test_it_speaks_once_and_only_of_a_change(start, database_url, chat, web):
    bot = await start(database_url=database_url)
    await begin(bot, chat)
    thread, said = chat.shown(Answer)[0].place, len(chat.messages)
    publish(web, "Our shop has a sale this week.", BUDGET, DIRECTOR)
    assert (await check(bot)).outcome == "unchanged"
    assert len(chat.messages) == said

    publish(web, NEW_BUDGET, DIRECTOR)
    assert (await check(bot)).outcome == "changed"
    assert (await check(bot)).outcome == "unchanged"
    (change,) = chat.messages[said:]
    assert change.place == thread
    assert "4,731,902" in change.content.report.markdown and "5,102,330" in change.content.report.markdown

    await chat.say("What is its annual budget?", thread)
    assert (await chat.nth(Answer, 3)).content.report.citations[0].quote == NEW_BUDGET
    await chat.say("usage", kind="command")
    assert "You have used 3 questions" in chat.told()[-1]  # the quiet checks were free


async def test_dbos_ticks_in_the_askers_zone_and_outlives_a_restart(start, chat, web):
    async def oslo(person):
        return "Europe/Oslo"

    chat.time_zone = oslo
    watch = await begin(await start(), chat, f"watch every Monday at 9am {QUESTION}")
    assert (
        "Mon" in chat.shown(Notice)[0].content.text
        and "09:00 Europe/Oslo" in chat.shown(Notice)[0].content.text
    )
    bot = await start()
    await until(DBOS.list_schedules_async)
    assert datetime.fromtimestamp(watch.due_at, ZoneInfo("Europe/Oslo")).strftime("%a %H:%M") == "Mon 09:00"

    publish(web, NEW_BUDGET)
    around = [datetime.fromtimestamp(watch.due_at + seconds, UTC) for seconds in (-60, 60)]
    await asyncio.to_thread(DBOS.backfill_schedule, SCHEDULE, *around)
    assert "5,102,330" in (await chat.nth(Answer, 2)).content.report.markdown
    assert 6.9 < ((await checked(bot)).due_at - watch.due_at) / 86400 < 7.1


async def test_downtime_and_many_workers_give_one_check(start, chat, web):
    bot = await start()
    watch = await begin(bot, chat, f"watch hourly {QUESTION}")
    await make_due(bot, seconds_ago=30 * 86400)
    searches = len(web.queries)
    await asyncio.gather(bot.scheduler.check_due(), *(bot.scheduler.check_if_due(watch.id) for _ in range(5)))
    after = await checked(bot)
    one_check = len(web.queries) - searches
    await check(bot)
    assert len(web.queries) - searches == 2 * one_check > 0
    assert 0 < after.due_at - after.checked_at <= 3600


async def test_the_button_and_the_commands(bot, chat):
    await chat.say(QUESTION)
    report = await chat.nth(Answer)
    assert "watch" in report.content.actions
    await chat.press("watch", report, by="bo")
    assert "every day" in (await chat.nth(Notice)).content.text
    await chat.press("watch", report)
    await chat.say("watch weekly", report.place, kind="mention")
    assert [text.partition(":")[0] for text in chat.told()] == [
        "That is being watched already",
        "A colleague watches that already",
    ]

    await chat.say("watch every 6 hours", report.place, by="bo", kind="mention")
    await chat.nth(Notice, 2)
    await chat.say("watches", kind="command", by="bo")
    (watch,) = await stored(bot)
    assert f"{watch.id} · {QUESTION} · every 6 hours · next" in chat.told("bo")[-1]

    await chat.say(f"unwatch {watch.id}", kind="command")
    assert "no such watch" in chat.told()[-1]
    await chat.say("unwatch", report.place)
    assert "I no longer watch" in (await chat.nth(Notice, 3)).content.text
    assert await stored(bot) == []


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("watch sometimes who runs it?", "every Monday at 9am"),
        ("watch", "every Monday at 9am"),
        ("watch 5m who runs it?", "at most every hour"),
        ("watch weekly", "no question here"),
        ("watch daily who runs it?", "as many watches as one person may, which is 1"),
    ],
)
async def test_a_refused_watch_starts_no_job(start, chat, text, refusal):
    bot = await start(max_watches_per_user=1)
    await begin(bot, chat)
    await chat.say(text, kind="command")
    await settled(bot)
    assert refusal in chat.told()[-1]
    assert (len(chat.shown(Progress)), len(await stored(bot))) == (1, 1)


@pytest.mark.parametrize("limit", [{"user_daily_questions": 1}, {"allow_users": ["bo"]}])
async def test_limits_and_lists_hold_it_until_they_lift(start, chat, web, limit):
    await begin(await start(), chat)
    bot = await start(**limit)
    publish(web, NEW_BUDGET)
    await check(bot)
    assert (await check(bot)).outcome == "held"
    assert ["lifts" in each.content.text for each in chat.shown(Notice)] == [False, True]

    await make_due(bot, seconds_ago=600)
    await start()
    assert "5,102,330" in (await chat.nth(Answer, 2)).content.report.markdown


async def test_a_check_waits_while_the_platform_cannot_say_who_its_owner_is(bot, chat, web):
    await begin(bot, chat)
    publish(web, NEW_BUDGET)
    chat.fail("person_now", TryLater("Busy.", 60))
    assert (await check(bot)).outcome is None
    assert (await check(bot)).outcome == "changed"


async def test_a_held_watch_does_not_ask_the_platform_at_every_sync(bot, chat):
    await begin(bot, chat)
    chat.people["ada"] = Person(id="ada", stranger=True)
    assert (await check(bot)).outcome == "held"
    await make_due(bot, seconds_ago=600)
    await bot.scheduler.check_due()
    assert chat.calls["person_now"] == 1


async def test_it_ends_with_its_thread_but_keeps_that_from_expiring(start, chat):
    bot = await start(retention_days=1)
    await begin(bot, chat)
    await bot.worker.store.write(lambda sql: sql.run("UPDATE jobs SET ended_at = 0"))
    await expire(bot.worker.store, bot.worker.settings)
    assert len(await stored(bot)) == 1
    await chat.say("forget", chat.messages[0].place)
    assert await stored(bot) == []
    assert await bot.worker.store.read(lambda sql: sql.value("SELECT COUNT(*) FROM baselines")) == 0


@pytest.mark.parametrize("noticed_by", ["find", "post"])
async def test_it_ends_when_its_channel_is_gone(bot, chat, web, noticed_by):
    await begin(bot, chat)
    publish(web, NEW_BUDGET)
    chat.fail(noticed_by, Gone("The channel has been archived."))
    assert await check(bot) is None
    by_dm = [each.content for each in chat.messages if each.place == place("dm-ada")]
    assert len(by_dm) == (2 if noticed_by == "post" else 0)
    assert all("The watch there has ended" in notice.text for notice in by_dm[:1])


async def test_a_check_that_fails_keeps_quiet_and_loses_no_change(bot, chat, web, loop, monkeypatch):
    await begin(bot, chat)
    publish(web, NEW_BUDGET)
    with monkeypatch.context() as broken:
        broken.setattr(loop, "advance", None)
        assert (await check(bot)).outcome == "failed"
    await chat.say("watches", kind="command")
    assert "failed: The research failed" in chat.told()[-1]
    assert len(chat.shown(Answer)) == 1
    assert (await check(bot)).outcome == "changed"


async def test_a_question_during_a_check_is_not_taken_for_steering(bot, chat):
    watch = await begin(bot, chat)

    def hold_a_check(sql):
        owner = checks.Owner(ChatOrigin.model_validate_json(watch.origin), Reach())
        job_id = checks.begin(sql, bot.worker.settings, watch, now=0, owner=owner)
        sql.run("UPDATE jobs SET ready = 0 WHERE id = ?", job_id)

    await bot.worker.store.write(hold_a_check)
    await chat.say("And who directs it?", chat.messages[0].place)
    await bot.worker.store.write(lambda sql: sql.run("UPDATE jobs SET ready = 1"))
    assert DIRECTOR in (await chat.nth(Answer, 2)).content.report.markdown
