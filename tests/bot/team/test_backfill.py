import asyncio
import random
from datetime import UTC, datetime, timedelta

import pytest

from adapters.chat import ChatError, TryLater
from bot.team import channels
from storage import history_channels, queue
from tests.bot.team.indexed import open_indexed
from tests.standins.chat import place, until


@pytest.fixture
async def team(tmp_path, chat):
    async with open_indexed(tmp_path, chat) as indexed:
        yield indexed


class Killed(BaseException):
    pass


def edit(chat, message, text, seconds=1):
    edited = message.model_copy(
        update={"text": text, "edited_at": message.said_at + timedelta(seconds=seconds)}
    )
    chat.posts["general"][message.message_id] = edited
    return edited


async def test_a_backfill_killed_at_random_ends_with_what_the_platform_has(tmp_path, chat, database_url):
    luck, posts = random.Random(3), chat.posts["general"]
    async with open_indexed(tmp_path, chat, database_url) as team:
        for number in range(45):
            await chat.write(f"word{number}", heard=False)
        kills, is_complete = 0, False
        while not is_complete:
            kills += 1
            assert kills < 40, "restarts keep it from its end"
            team.restart()
            chat.fail("history", *[None] * luck.randrange(8), Killed())
            with pytest.raises(Killed):
                await team.catch_up()
            del posts[luck.choice(list(posts))]
            edit(chat, luck.choice(list(posts.values())), f"edited{kills}", kills)
            await chat.write(f"meanwhile{kills}", heard=False)
            is_complete = (await (await team.index()).channels())[0].is_complete
        team.restart()
        await team.catch_up()

        assert await team.texts() == [each.text for each in posts.values()]
        counts = (
            "SELECT COUNT(DISTINCT number) FROM history_postings UNION SELECT MAX(size) FROM history_channels"
        )
        assert await team.store.read(lambda sql: sql.column(counts)) == [len(posts)]


async def test_the_newest_are_caught_up_with_before_an_old_pass_goes_on(team, chat):
    said = [await chat.write(f"word{number}", heard=False) for number in range(20)]
    del chat.known_channels["ops"]
    chat.fail("history", None, None, Killed(), None, Killed())
    with pytest.raises(Killed):
        await team.catch_up()
    del chat.posts["general"][said[-1].message_id]
    await chat.write("latest", heard=False)

    team.restart()
    with pytest.raises(Killed):
        await team.catch_up()

    assert await team.search("word19") == []
    assert await team.search("latest") == [["word17", "word18", "latest"]]


async def test_a_slow_page_brings_nothing_back(team, chat):
    deleted, emptied, edited = [await chat.write(text, heard=False) for text in ["one", "two", "three"]]
    history = chat.history

    async def slowly(channel, cursor):
        page = await history(channel, cursor)
        if page.messages:
            await chat.inbox.deleted(place(), deleted.message_id)
            await chat.inbox.edited(place(), emptied.message_id)
            await chat.inbox.posted(place(), edit(chat, edited, "four"))
            await chat.write("five")
        return page

    chat.history = slowly
    await team.catch_up()

    assert await team.texts() == ["four", "five"]


async def test_events_may_come_twice_and_out_of_order(team, chat):
    first, deleted = await chat.write("one"), await chat.write("gone", heard=False)
    second, third = edit(chat, first, "two", 1), edit(chat, first, "three", 2)
    await chat.inbox.deleted(place(), deleted.message_id)
    del chat.posts["general"][deleted.message_id]
    await team.catch_up()
    for _ in range(2):
        await chat.inbox.edited(place(), first.message_id)
        for message in [third, second, first, deleted]:
            await chat.inbox.posted(place(), message)
    assert await team.texts() == ["three"]

    await chat.inbox.edited(place(), first.message_id)  # of the first edit, which comes last
    await chat.inbox.posted(place(), second)
    await team.catch_up()
    assert await team.texts() == ["three"]


async def test_it_waits_out_a_limit_and_names_what_it_cannot_read(team, chat, caplog):
    await chat.write("one", heard=False)
    del chat.known_channels["ops"]
    chat.fail("history", TryLater("busy", 0.01), ChatError("no access"))
    await team.catch_up()
    assert "FOOTNOTE_HISTORY_CHANNELS: ops." in caplog.text
    assert "general could not be read: no access" in caplog.text

    await team.store.write(history_channels.make_due, "general")
    await team.catch_up()
    assert await team.texts() == ["one"]


async def test_one_worker_reads_at_a_time(team):
    await team.store.write(queue.beat, "first", 1)
    assert await team.store.write(history_channels.next_pass, "memory", "first")
    assert not await team.store.write(history_channels.next_pass, "memory", "second")
    await team.store.write(queue.remove_worker, "first")
    assert await team.store.write(history_channels.next_pass, "memory", "second")


@pytest.mark.parametrize("is_same_process", [True, False])
async def test_an_older_answer_does_not_overwrite_a_newer_one(team, chat, is_same_process):
    gate, ask = asyncio.Event(), chat.channels

    async def slowly(ids):
        chat.channels, answer = ask, await ask(ids)
        await gate.wait()
        return answer

    chat.channels = slowly
    older = asyncio.create_task(team.check())
    await until(lambda: chat.channels is ask)
    chat.add_channel("ops", is_public=False)
    await team.check()
    if not is_same_process:
        channels._latest.clear()
    gate.set()

    assert [each.is_public for each in await older] == [True, False]
    assert not (await team.store.read(history_channels.get, "ops")).is_public


async def test_a_started_bot_fetches_what_retention_keeps(start, chat):
    chat.add_channel("general")
    await chat.write("old", at=datetime.now(UTC) - timedelta(9))
    await chat.write("new")
    store = (await start(history_channels=["general"], retention_days=7)).worker.store

    await until(lambda: store.read(lambda sql: sql.value("SELECT is_complete FROM history_channels")))

    assert await store.read(lambda sql: sql.column("SELECT text FROM history_messages")) == ["new"]
