from datetime import UTC, date, datetime, timedelta

import pytest

from agent.audience import Reach
from agent.search.provider import Filters
from storage import history, history_search
from tests.bot.team.indexed import LISTED, open_indexed
from tests.standins.chat import place

MAY = datetime(2026, 5, 3, tzinfo=UTC)


@pytest.fixture
async def team(tmp_path, chat):
    async with open_indexed(tmp_path, chat) as indexed:
        yield indexed


async def test_messages_rank_with_author_date_channel_and_neighbours(tmp_path, chat, database_url):
    async with open_indexed(tmp_path, chat, database_url) as team:
        said = [
            ("We use Oslo\0.", "general", "bob", 0),
            ("We use Lima.", "general", "cy", 1),
            ("We use Rome.", "ops", "bob", 2),
            ("We use Bern.", "general", "bob", 40),
        ]
        for text, channel, by, days in said:
            await chat.write(text, channel, by=by, thread=text[7:11], at=MAY + timedelta(days))
        root = await chat.write("Which vendor for billing?", at=MAY - timedelta(60))
        for day, text in enumerate(["Hm.", "Well.", "Let me see.", "Acme is chosen."]):
            await chat.write(text, thread=root.message_id, at=MAY - timedelta(50 - day))
        await chat.write("Tea is chosen.", at=MAY + timedelta(50))

        best = {"use": "Bern", "Cy use": "Lima", "use #ops": "Rome", "Bob use general May 2026": "Oslo"}
        for query, city in best.items():
            assert await team.search(query, limit=1) == [[f"We use {city}."]]
        thread = ["Which vendor for billing?", "Hm.", "Well.", "Let me see.", "Acme is chosen."]
        assert await team.search("billing chosen", limit=2) == [thread]
        assert await team.search("use", filters=Filters(since=date(2026, 6, 1))) == [["We use Bern."]]
        assert await team.search("billing", message_id=root.message_id) == []
        assert await team.search("the ?") == []

        index = await team.index()
        assert [each.text for each in await index.around(f"{root.url}?thread_ts=1")] == thread
        latest = await index.between("general", MAY - timedelta(55), MAY, 2)
        assert [(each.channel, each.text) for each in latest] == [
            ("general", "Acme is chosen."),
            ("general", "We use Oslo."),
        ]


async def test_a_follow_up_without_a_mention_is_no_history(team, chat, monkeypatch):
    await team.job(where := place(thread="asked"))
    await chat.write("We use Oslo.", thread="asked")
    for is_indexed_first in (True, False):
        message = await chat.write("And which vendor?", by="ada", thread="asked", heard=is_indexed_first)
        await chat.say(message.text, where, id=message.message_id)
        await chat.inbox.posted(where, message)
    monkeypatch.setattr(history, "KEPT_SECONDS", -1)
    team.restart()
    await team.catch_up()

    assert await team.texts() == ["We use Oslo."]


async def test_an_old_message_is_found_by_a_rare_word_and_a_common_one(team, chat, monkeypatch):
    monkeypatch.setattr(history_search, "MOST_POSTINGS", 5)
    monkeypatch.setattr(history_search, "CANDIDATES", 2)
    for number, text in enumerate(["zebra deploy", *["zebra foal"] * 3, *["deploy"] * 9]):
        await chat.write(text, thread=f"t{number}", at=MAY + timedelta(number))

    assert await team.search("zebra deploy", limit=1) == [["zebra deploy"]]


async def test_a_channel_out_of_reach_gives_nothing_and_moves_no_rank(team, chat):
    await chat.write("apple", thread="a")
    await chat.write("pear", thread="b")
    for _ in range(5):
        secret = await chat.write("pear secret", "ops")
    both, own = Reach(channels=LISTED), Reach(channels=LISTED, private_channels=["ops"])

    async def sees_ops(reach):
        index = await team.index(reach=reach)
        ways = [
            await index.around(secret.url),
            await index.between("ops", MAY - timedelta(9999), secret.said_at, 9),
            await team.search("secret", reach=reach),
            "ops" in [each.id for each in await index.channels()],
            await team.search("apple pear", reach=reach, limit=1) == [["apple"]],
        ]
        return set(map(bool, ways))

    assert await sees_ops(both) == {True}
    assert await sees_ops(Reach(channels=["general"], private_channels=["ops"])) == {False}
    chat.add_channel("ops", is_public=False)
    await team.check()
    assert (await sees_ops(both), await sees_ops(own)) == ({False}, {True})
    team.restart(history_channels=["general"])
    assert await sees_ops(own) == {False}
