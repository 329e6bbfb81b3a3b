import asyncio

import pytest

from adapters.chat import Person, Place, TryLater
from tests.standins.slack_workspace import (
    ANN,
    BOB,
    BOT,
    GENERAL,
    PRIVATE,
    RANDOM,
    SECRET,
    SHARED,
    TEAM,
    UNJOINED,
    WORKSPACE_URL,
    Channel,
)

DISCORDS = "123456789012345678"


def place(channel, thread=""):
    return Place(platform="slack", workspace=TEAM, channel=channel, thread=thread)


async def test_only_what_slack_says_is_unreadable_is_left_out(slack, chat):
    assert await chat.channels([DISCORDS]) == [] and not slack.calls("users.conversations")
    ids = [GENERAL, PRIVATE, UNJOINED, SECRET, "C0NONE", DISCORDS]
    assert [(c.name, c.is_public) for c in await chat.channels(ids)] == [
        ("general", True),
        ("private", False),
    ]
    slack.workspace.channels[GENERAL].kind = "group"
    assert not (await chat.channels(ids))[0].is_public
    for fault in (
        {},
        {"error": "missing_scope"},
        {"error": "token_revoked"},
        {"status": 429, "retry_after": 60},
    ):
        slack.fail("users.conversations", **fault)
        with pytest.raises(TryLater):
            await chat.channels(ids)
    with pytest.raises(TryLater, match="slow down"):
        await chat.channels(ids)
    assert len(slack.calls("users.conversations")) == 6


async def test_a_burst_of_questions_shares_its_calls(slack, chat):
    ids = [f"C0TEAM{number}" for number in range(30)]
    slack.workspace.channels |= {each: Channel() for each in ids}

    async def question():
        return await chat.showable(await chat.channels(ids), Person(id=ANN), place(GENERAL))

    assert {len(shown) for shown in await asyncio.gather(*(question() for _ in range(100)))} == {30}
    assert len(slack.api.calls) < 100  # each alone would make four


async def test_a_channel_is_shown_only_to_those_who_can_read_it(slack, chat):
    workspace = slack.workspace
    guest = Person(id=workspace.add_person("Gus", is_restricted=True), guest=True)
    workspace.channels[GENERAL].members = [ANN, BOB, BOT]
    workspace.channels[RANDOM].members = [ANN, guest.id, BOT]
    channels = await chat.channels([GENERAL, RANDOM, PRIVATE])
    ann, bob = Person(id=ANN), Person(id=BOB)

    async def shown(asker, where=None):
        return [each.id for each in await chat.showable(channels, asker, where and place(where))]

    assert await shown(ann, GENERAL) == await shown(bob) == [GENERAL, RANDOM]
    assert await shown(ann, PRIVATE) == await shown(ann) == [GENERAL, RANDOM, PRIVATE]
    assert await shown(ann, RANDOM) == await shown(guest, RANDOM) == [RANDOM]
    assert await shown(ann, SHARED) == await shown(guest) == await shown(Person(id=ANN, stranger=True)) == []
    among_members = [
        await chat.has_only_members(place(each), ann) for each in (GENERAL, RANDOM, SHARED, SECRET)
    ]
    assert among_members == [True, False, False, False]
    workspace.channels[PRIVATE].members = [BOB, BOT]
    assert PRIVATE not in await shown(ann) and PRIVATE in await shown(bob, workspace.dm(BOB))
    slack.fail("conversations.members", times=9)
    assert await shown(bob, GENERAL) == [GENERAL] and PRIVATE not in await shown(bob)


async def test_what_history_lacks_is_said_only_if_channels_are_listed(slack, host, inbox):
    assert await host.new_chat(history_channels=[GENERAL, DISCORDS]).diagnose() == []
    [fault] = await host.new_chat(history_channels=[UNJOINED]).diagnose()
    assert UNJOINED in fault and "invite" in fault

    slack.workspace.scopes.remove("groups:history")
    assert len(await host.new_chat().diagnose()) == 1
    inbox.history_channels = [GENERAL, PRIVATE]
    chat = host.new_chat(history_channels=inbox.history_channels)
    notices = await chat.connect(inbox)
    assert notices == await chat.diagnose() and "groups:history" in notices[1] and PRIVATE in notices[1]
    assert len(await chat.channels([GENERAL])) == 1
    with pytest.raises(TryLater, match="groups:history"):
        await chat.channels([PRIVATE])
    await chat.close()


async def test_links_and_admins(slack, chat):
    root = slack.workspace.add(GENERAL, ANN)
    assert chat.link(place(GENERAL, root.ts)) == slack.workspace.permalink(root)
    assert chat.link(place(GENERAL)) == f"{WORKSPACE_URL}archives/{GENERAL}"
    people = [ANN, *(slack.workspace.add_person("Ada", **{rank: True}) for rank in ("is_admin", "is_owner"))]
    now = [await chat.person_now(place(GENERAL), Person(id=user)) for user in people]
    assert [person.admin for person in now] == [False, True, True]


async def test_one_list_tells_a_minutes_questions_which_channels_are_public(slack, chat):
    for _ in range(3):
        assert await chat.public_among([GENERAL, PRIVATE, SECRET, "C0NONE", "D0ANN"]) == {GENERAL}
    assert len(slack.calls("users.conversations")) == 1
