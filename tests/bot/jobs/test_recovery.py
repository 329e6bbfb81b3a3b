"""Restarts and faults within one process. Real deaths are in `tests/bot/test_server.py`."""

import gc

import pytest
from dbos import DBOS

from adapters.chat import Answer, Notice, Progress, TryLater
from agent.errors import InputError
from bot.app import open_bot
from bot.chat.intake import NOT_STORED
from bot.jobs import runner
from bot.jobs.engine import DBOS_FILE
from bot.jobs.runner import KILLS_THE_PROCESS, MAX_TRIES, SUSPECT_TRIES
from bot.settings import Settings
from storage import jobs, queue, runs
from storage.store import open_store
from tests.standins.chat import MemoryChat, settled, until


async def test_a_restart_goes_on_from_the_last_step_in_the_same_message(start, chat, loop, database_url):
    await start(database_url=database_url)
    loop.hold()
    await chat.say("How tall?")
    await chat.say("in feet?", (await chat.nth(Progress)).place)
    await until(lambda: loop.reached("read"))
    await start.shut_down()
    loop.release()

    await settled(await start(database_url=database_url))

    assert [step for _, step in loop.entered] == ["plan", "read", "read", "report"]
    assert [m.content.phrase for m in chat.shown(Progress)] == ["Done"]
    assert [m.content.report.answer[0].text for m in chat.shown(Answer)] == ["On How tall? / in feet?"]


async def test_a_question_survives_a_restart_before_its_thread_is_open(start, chat):
    await start()
    chat.fail("open_thread", TryLater("outage", 600))
    await chat.say("How tall?")
    await until(lambda: chat.calls["open_thread"])

    await settled(await start())

    assert len(chat.shown(Answer)) == 1


async def crashed(start, chat, loop, tmp_path, tries):
    """Leaves running jobs that have seen so many crashes, and DBOS without a record of them."""
    await start()
    loop.hold()
    for number in range(len(tries)):
        await chat.say(f"Question {number}?", by=f"person{number}")
    await until(lambda: len(loop.reached("read")) == len(tries))
    await start.shut_down()
    (tmp_path / "data" / DBOS_FILE).unlink()
    async with open_store(tmp_path / "data") as store:
        for job, count in zip(await store.read(jobs.where, "1 = 1 ORDER BY number"), tries, strict=True):
            await store.write(jobs.update, job.id, tries=count)
    loop.entered.clear()


async def test_a_job_that_keeps_killing_the_process_is_ended_with_a_reason(start, chat, loop, tmp_path):
    await crashed(start, chat, loop, tmp_path, [MAX_TRIES, 1])
    loop.release()

    await settled(await start())

    assert [message.content.text for message in chat.shown(Notice)] == [KILLS_THE_PROCESS]
    assert [message.content.report.question for message in chat.shown(Answer)] == ["Question 1?"]


async def test_only_one_suspect_at_a_time_is_charged_with_the_next_crash(
    start, chat, loop, tmp_path, monkeypatch
):
    monkeypatch.setattr(runner, "CALM_SECONDS", 0)
    await crashed(start, chat, loop, tmp_path, [SUSPECT_TRIES, SUSPECT_TRIES, 0])

    bot = await start()
    await until(lambda: "Question 2?" in loop.reached("read") and len(loop.entered) > 1)

    tries = await bot.worker.store.read(lambda sql: sql.column("SELECT tries FROM jobs ORDER BY tries"))
    assert tries == [1, SUSPECT_TRIES, SUSPECT_TRIES + 1]
    loop.release()
    await chat.nth(Answer, 3)


async def test_a_suspect_is_not_charged_before_a_calm_spell_but_can_be_stopped(
    start, chat, loop, tmp_path, monkeypatch
):
    monkeypatch.setattr(runner, "CALM_SECONDS", 600)
    await crashed(start, chat, loop, tmp_path, [SUSPECT_TRIES, 0])
    loop.release()

    bot = await start()
    await chat.nth(Answer)
    (suspect,) = await bot.worker.store.read(jobs.where, "status = 'running'")
    assert (suspect.tries, loop.reached("read")) == (SUSPECT_TRIES, ["Question 1?"])

    progress = next(message for message in chat.shown(Progress) if message.content.job_id == suspect.id)
    await chat.press("stop", progress, by="person0")
    assert (await chat.nth(Answer, 2)).content.report.ending == "stopped"


async def test_a_worker_that_was_taken_for_dead_still_answers_once(bot, chat, loop):
    loop.hold()
    await chat.say("How tall?")
    await until(lambda: loop.reached("read"))

    def bury(sql):
        queue.remove_worker(sql, bot.worker.id)
        queue.release_abandoned(sql)

    await bot.worker.store.write(bury)
    await DBOS.recover_workflows_async([bot.worker.id])
    loop.release()
    await settled(bot)

    assert [type(message.content) for message in chat.messages] == [Progress, Answer]


async def test_a_job_goes_on_when_dbos_loses_its_workflow(bot, chat, loop):
    loop.hold()
    await chat.say("How tall?")
    await until(lambda: loop.reached("read"))
    await DBOS.delete_workflow_async((await chat.nth(Progress)).content.job_id)
    loop.release()
    await settled(bot)

    assert [step for _, step in loop.entered] == ["plan", "read", "report"]
    assert len(chat.shown(Answer)) == 1


async def test_a_full_disk_pauses_a_job_and_refuses_new_ones(bot, chat, loop):
    loop.hold("plan")
    await chat.say("Long? " * 600)
    await until(lambda: loop.reached("plan"))
    await bot.worker.store.write(lambda sql: sql.value("PRAGMA max_page_count = 1"))
    loop.release()

    assert "is full" in await until(lambda: bot.problems()["store"])
    await chat.say("Longer? " * 500, by="bob")
    assert chat.told("bob") == [NOT_STORED]

    await bot.worker.store.write(lambda sql: sql.value("PRAGMA max_page_count = 100000"))
    await settled(bot)
    assert len(chat.shown(Answer)) == 1
    assert [step for _, step in loop.entered] == ["plan", "read", "report"]


async def test_jobs_outlast_a_restart_of_postgres(start, chat, loop, postgres):
    bot = await start(database_url=postgres.emptied_database())
    loop.hold()
    await chat.say("How tall?")
    await until(lambda: loop.reached("read"))
    postgres.stop()
    try:
        loop.release()
        assert "PostgreSQL cannot be used" in await until(lambda: bot.problems()["store"])
    finally:
        postgres.start()

    await settled(bot)
    assert len(chat.shown(Answer)) == 1


async def test_one_wrong_token_leaves_the_other_platform_running(chat, loop):
    other = MemoryChat()
    other.platform = "other"
    other.fail("connect", *[InputError("The token is wrong.")] * 2)
    async with open_bot(Settings(), [other, chat], loop) as bot:
        chat.trouble = "The socket is silent."
        assert bot.problems() == {"store": None, "memory": chat.trouble, "other": "The token is wrong."}
        assert b'footnote_up{part="memory"} 0.0' in await bot.metrics()

    with pytest.raises(InputError, match="The token is wrong"):
        async with open_bot(Settings(), [other], loop):
            pass


async def test_a_job_that_is_restarted_during_a_step_logs_no_failure(bot, chat, loop, caplog):
    advance = loop.advance

    async def restart_once(state, hooks):
        loop.advance = advance
        await bot.worker.store.write(lambda sql: runs.restart(sql, jobs.where(sql, "1 = 1")[0]))
        try:
            await hooks.save(state)
        except Exception:  # as around a tool or a branch
            pytest.fail("It was taken for a fault.")
        return await advance(state, hooks)

    loop.advance = restart_once
    await chat.say("How tall?")
    await chat.nth(Answer)
    gc.collect()
    assert len(loop.started) == 2
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
