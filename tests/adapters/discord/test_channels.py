import discord
import pytest
from simcord.backend import serializers
from simcord.enums import ChannelType

from adapters.chat import ChatError, Person, Place, TryLater
from adapters.discord import pages
from adapters.discord.chat import DiscordChat
from tests.contract.driver import Spot
from tests.contract.waiting import until
from tests.standins.discord_rules import set_archived


def place_of(driver, spot):
    return Place(platform="discord", workspace=driver.workspace, channel=spot.channel, thread=spot.thread)


def new_channel(driver, name):
    return Spot(str(driver.guild.create_text_channel(name).id))


def private_thread(driver):
    parent, ann = int(driver.channel.channel), driver.people["ann"].id
    thread = driver.backend.create_thread(parent, "Secret", ann, type=ChannelType.PRIVATE_THREAD)
    driver.backend.add_thread_member(thread.id, driver.server.me)
    return Spot(driver.channel.channel, str(thread.id))


async def rest_of(chat, channel, cursor=""):
    found = []
    while True:
        page = await chat.history(channel, cursor)
        found += page.messages
        if not (cursor := page.cursor):
            return found


async def test_pages_hold_the_channel_and_its_public_threads_across_a_restart(driver, connect, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    here, expected = driver.channel, set()
    threads = []
    for name in ("deleted", "reopened", "older", "old", "active"):
        [starter] = await driver.fill(here, [f"About {name}"])
        threads.append(spot := await driver.thread_under(starter))
        await driver.fill(spot, [f"In {name}"])
        expected |= {(f"About {name}", spot.thread), (f"In {name}", spot.thread)}
        if name != "active":
            set_archived(driver.server, int(spot.thread), True)
    await driver.fill(private_thread(driver), ["In secret"])
    await driver.fill(await driver.thread_under(await driver.say(driver.other_channel, "Other")), ["Other"])
    await driver.say(here, "When?", mention=True)
    await driver.post_card(here, "Build 17", {"State": "passed"})
    report = driver.backend.create_message(int(here.channel), driver.server.me, "A report")
    driver.backend.set_pinned(int(here.channel), report.id, True, actor_id=driver.people["ann"].id)

    chat = await connect()
    [channel], found, cursor = await chat.channels([here.channel]), [], ""
    while not any(each.text == "In active" for each in found):
        before = len(driver.server.requests)
        page = await chat.history(channel, cursor)
        found, cursor = found + page.messages, page.cursor
        assert len(driver.server.requests) == before + 1 or not page.messages
    set_archived(driver.server, int(threads[1].thread), False)
    chat = await connect()
    while threads[0].thread not in cursor:
        page = await chat.history(channel, cursor)
        found, cursor = found + page.messages, page.cursor
    driver.backend.delete_channel(int(threads[0].thread))
    found += await rest_of(chat, channel, cursor)

    expected ^= {("In deleted", threads[0].thread), ("Build 17\nState: passed", "")}
    assert sorted((each.text, each.thread) for each in found) == sorted(expected)
    holders = {each.text: each.url.split("/")[-3:-1] for each in found}
    assert holders["In old"] == [driver.workspace, threads[3].thread]
    assert holders["About old"] == [driver.workspace, here.channel]


async def test_a_forums_posts_come_with_their_titles(driver, chat, inbox):
    forum = driver.guild.create_forum_channel("help").id
    inbox.history_channels = [str(forum)]
    post = driver.forum_post("The dome", "It leaks.", forum)
    await driver.say(post.spot, "Use copper.")
    await until(lambda: len(inbox.posts) == 2)
    set_archived(driver.server, int(post.id), True)
    [channel] = await chat.channels(inbox.history_channels)
    assert (await rest_of(chat, channel))[::-1] == inbox.posts
    assert [(each.text, each.thread) for each in inbox.posts] == [
        ("The dome\nIt leaks.", post.id),
        ("Use copper.", post.id),
    ]


async def test_what_discord_withholds_never_looks_like_an_empty_channel(driver, connect, inbox):
    ids = inbox.history_channels = [driver.channel.channel, "C0SLACK"]
    await driver.fill(driver.channel, ["It leaks."])
    chat, doctor = await connect(), DiscordChat(token=driver.server.token, history_channels=ids)
    [channel] = await chat.channels(ids)
    assert chat.notices == []

    driver.server.content_intent = False
    with pytest.raises(ChatError, match="turn on Message Content Intent"):
        await chat.history(channel)
    chat = await connect()
    assert "Channel history is off" in chat.notices[-1] and await chat.channels(ids) == []

    driver.server.content_intent = True
    chat = await connect()
    driver.backend.subscribers.clear()  # the event is still on its way
    await driver.forbid("read_message_history")
    with pytest.raises(ChatError, match="Read Message History") as raised:
        await chat.history(channel)
    assert await chat.channels(ids) == []
    assert await doctor.diagnose() == [str(raised.value)]


async def test_who_can_read_a_channel_and_where_it_may_be_shown(driver, connect, inbox):
    spots = {name: new_channel(driver, name) for name in ("no-researchers", "no-bob", "no-past", "adults")}
    spots |= {"general": driver.channel, "board": driver.private_channel}
    driver.overwrite(spots["no-researchers"], int(driver.role), view_channel=False)
    driver.overwrite(spots["no-bob"], driver.people["bob"].id, view_channel=False)
    driver.overwrite(spots["no-past"], driver.people["bob"].id, read_message_history=False)
    driver.server.age_restricted.add(spots["adults"].channel)
    unserved = driver.server.world.create_guild("Elsewhere").create_text_channel("lobby")

    async def only_ours(workspaces):
        return [driver.workspace]

    inbox.adopt = only_ours
    chat = await connect()
    ids = [each.channel for each in spots.values()] + [str(unserved.id), "C0SLACK", "1"]
    channels = await chat.channels(ids)
    assert {each.name: each.is_public for each in channels} == {name: name == "general" for name in spots}
    assert await chat.public_among([each.channel for each in spots.values()]) == {driver.channel.channel}

    async def shown(who, spot):
        driver.server.requests.clear()
        found = await chat.showable(channels, Person(id=driver.user_id(who)), spot and place_of(driver, spot))
        asked = [each.path for each in driver.server.requests]
        assert len(asked) == len(set(asked))
        return {each.name for each in found}

    assert await shown("ann", driver.channel) == {"general"}
    assert await shown("ann", spots["no-past"]) == {"general"}
    assert await shown("ann", spots["adults"]) == {"general", "adults"}
    assert await shown("ann", spots["board"]) == {"general", "board", "no-bob", "no-past"}
    assert await shown("bob", None) == {"general", "no-researchers", "adults"}
    assert await shown("bob", await driver.dm("bob")) == {"general", "no-researchers", "adults"}
    assert await shown("ann", Spot(str(unserved.id))) == await shown("ann", Spot("1")) == set()
    driver.remove("bob")
    assert await shown("bob", None) == set()

    driver.backend.emit("GUILD_DELETE", {"id": driver.workspace, "unavailable": True})
    await until(lambda: not chat._connection.listener.knows_server(place_of(driver, driver.channel)))
    with pytest.raises(TryLater):
        await chat.channels(ids)
    assert await shown("ann", None) == set()


async def test_posts_and_real_edits_are_heard_also_of_messages_from_before(driver, connect, inbox):
    here, inbox.history_channels = driver.channel, [driver.channel.channel]
    [old, pinned] = await driver.fill(here, ["It leaks.", "Pinned"])
    [unlisted] = await driver.fill(driver.other_channel, ["Lunch?"])
    driver.stored(pinned).edited_timestamp = "2020-01-01T00:00:00+00:00"
    await connect()

    def unfurl(said):
        driver.backend.emit(
            "MESSAGE_UPDATE", serializers.message_payload(driver.backend, driver.stored(said))
        )

    unfurl(old)
    unfurl(pinned)
    await driver.edit(old, "It is mended.")
    unfurl(old)
    await driver.edit(unlisted, "Dinner?")
    await driver.say(private_thread(driver), "In secret")
    await driver.say(here, "When?", mention=True)
    await driver.say(here, "Build 17 passed.", by="robot")
    await until(lambda: len(inbox.posts) >= 2)
    assert [(each.text, bool(each.edited_at)) for each in inbox.posts] == [
        ("It is mended.", True),
        ("Build 17 passed.", False),
    ]
    assert inbox.edits == [old.id, unlisted.id]
    heard = [await inbox.next(), await inbox.next()]
    assert {each.text: each.in_private_thread for each in heard} == {"In secret": True, "When?": False}


async def test_each_change_to_a_listed_channel_is_heard(driver, chat, inbox):
    backend, guild, key = driver.backend, driver.guild.id, int(driver.channel.channel)
    doomed = new_channel(driver, "doomed").channel
    inbox.history_channels = [doomed]
    backend.edit_channel(int(driver.other_channel.channel), {"name": "unlisted"})
    backend.delete_channel(int(doomed))
    await until(lambda: inbox.changes == [doomed])
    inbox.history_channels = [str(key)]
    for change in (
        lambda: backend.edit_channel(key, {"name": "lobby"}),
        lambda: driver.overwrite(driver.channel, guild, view_channel=False),
        lambda: backend.edit_role(guild, guild, {"permissions": 0}),
        lambda: backend.add_member_role(guild, driver.server.me, int(driver.role)),
        lambda: backend.delete_role(guild, int(driver.role)),
        lambda: backend.remove_guild(guild),
    ):
        inbox.changes.clear()
        change()
        await until(lambda: inbox.changes)
        assert set(inbox.changes) == {str(key)}
    assert await chat.channels([str(key)]) == []


async def test_an_admin_is_one_in_that_server_alone_and_links_lead_to_the_place(driver, connect, inbox):
    other = driver.server.world.create_guild("Annex")
    managers = other.create_role("Managers", permissions=discord.Permissions(manage_guild=True))
    other.add_member(driver.people["bob"].user, roles=[managers])
    driver.backend.guilds[driver.guild.id].owner_id = driver.people["ann"].id
    chat = await connect()
    await driver.say(spot := await driver.thread_under(await driver.say(driver.channel, "Hello")), "When?")
    ann = await inbox.next()
    await driver.say(direct := await driver.dm("bob"), "When?", by="bob")
    bob = await inbox.next()
    there = bob.place.model_copy(update={"workspace": str(other.id)})
    assert (ann.person.admin, bob.person.admin) == (True, False)
    assert [(await chat.person_now(each, bob.person)).admin for each in (ann.place, there)] == [False, True]
    assert [chat.link(each) for each in (ann.place, place_of(driver, driver.channel), bob.place)] == [
        f"https://discord.com/channels/{driver.workspace}/{spot.thread}",
        f"https://discord.com/channels/{driver.workspace}/{driver.channel.channel}",
        f"https://discord.com/channels/@me/{direct.channel}",
    ]
