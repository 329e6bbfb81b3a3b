"""A channel's history: read back page by page, and kept up with through events."""

import pytest

from adapters.chat import TryLater
from adapters.slack.pace import Pace
from tests.standins.slack_workspace import ANN, BOB, BOT, GENERAL, PRIVATE, RANDOM, ROBOT


@pytest.fixture
def holds(monkeypatch):
    """The pauses that would have been made."""
    holds = []
    monkeypatch.setattr(Pace, "hold", lambda _, seconds: holds.append(seconds))
    return holds


async def test_the_pages_hold_each_message_once_across_restarts(slack, connect, monkeypatch):
    monkeypatch.setattr("adapters.slack.archive._PAGE_SIZE", 4)

    def add(text, user=BOB, thread="", **extras):
        return slack.workspace.add(GENERAL, user, text=text, thread=thread, extras=extras)

    root = add("Which database?", ANN)
    replies = [add(f"Reason {number}", thread=root.ts) for number in range(5)]
    broadcast = add(
        "Postgres it is", thread=root.ts, subtype="thread_broadcast", edited={"ts": "1800000000.0"}
    )
    tombstone = add("This message was deleted.", "USLACKBOT", subtype="tombstone")
    orphan = add("Still here", thread=tombstone.ts)
    alert = add("Disk full", ROBOT)
    add("has joined the channel", subtype="channel_join")
    add("It opened in 1932.", BOT, thread=add(f"<@{BOT}> When did it open?").ts)

    found, cursor, pages = [], "", 0
    while cursor or not pages:
        chat = await connect()
        page = await chat.history(*await chat.channels([GENERAL]), cursor)
        found, cursor, pages = found + page.messages, page.cursor, pages + 1
        await chat.close()

    kept = [root, *replies, broadcast, orphan, alert]
    found.sort(key=lambda message: message.message_id)
    assert [(each.text, each.url) for each in found] == [(m.text, slack.workspace.permalink(m)) for m in kept]
    assert [each.thread for each in found] == [root.ts] * 7 + [tombstone.ts, ""]
    assert [each.author for each in found] == ["Ann", *["Bob"] * 7, "Robot"]
    assert [each.text for each in found if each.edited_at] == [broadcast.text] and found[-1].by_app
    assert len(slack.calls("conversations.history") + slack.calls("conversations.replies")) == pages


async def test_a_thread_that_is_gone_meanwhile_is_passed_over(slack, chat):
    slack.workspace.add(GENERAL, BOB, text="Yes", thread=slack.workspace.add(GENERAL, ANN, text="Lunch?").ts)
    [channel] = await chat.channels([GENERAL])
    first = await chat.history(channel)
    slack.workspace.messages.clear()
    last = await chat.history(channel, first.cursor)
    assert first.cursor and (last.messages, last.cursor) == ([], "")


async def test_it_slows_down_when_told_and_for_an_unlisted_app(slack, chat, holds):
    for number in range(20):
        slack.workspace.add(GENERAL, BOB, text=f"Note {number}")
    [channel] = await chat.channels([GENERAL])
    slack.fail("conversations.history", status=429, retry_after=7)
    with pytest.raises(TryLater):
        await chat.history(channel)
    slack.workspace.is_unlisted = True
    first = await chat.history(channel)
    slack.workspace.is_unlisted = False
    rest = await chat.history(channel, first.cursor)
    assert (len(first.messages), len(rest.messages), rest.cursor, holds[:2]) == (15, 5, "", [7, 120])


async def test_events_tell_of_new_changed_and_deleted_messages(slack, chat, inbox):
    inbox.history_channels = [GENERAL, PRIVATE]

    async def posts():
        await slack.settled()
        heard, inbox.posts = inbox.posts, []
        return sorted((each.text, each.thread) for each in heard)

    root, elsewhere = slack.say("It costs 40"), slack.say("Not listed", channel=RANDOM)
    slack.say("Disk full", user=ROBOT, channel=PRIVATE)
    slack.say("The quote", files={"quote.txt": b"40"})
    slack.say("has joined the channel", subtype="channel_join")
    slack.mention("What does it cost?")
    assert await posts() == [("Disk full", ""), ("It costs 40", ""), ("The quote", "")]
    reply = slack.say("Or 41", thread=root.ts)
    assert await posts() == [("It costs 40", root.ts), ("Or 41", root.ts)]
    slack.unfurl(root)
    slack.edit(slack.say("Working", user=BOT), "Done")
    assert await posts() == inbox.edits == []
    slack.edit(reply, "Or 42")
    slack.edit(elsewhere, "Still not listed")
    assert await posts() == [("Or 42", root.ts)]
    assert set(inbox.edits) == {f"{GENERAL}:{reply.ts}", f"{RANDOM}:{elsewhere.ts}"}
    slack.delete(root)
    slack.delete(reply)
    assert await posts() == [] and len(inbox.edits) == 2
    assert {gone for _, gone in inbox.deletions} == {f"{GENERAL}:{root.ts}", f"{GENERAL}:{reply.ts}"}


async def test_events_tell_of_changes_to_listed_channels(slack, chat, inbox):
    inbox.history_channels = [GENERAL, PRIVATE]
    for channel in (GENERAL, PRIVATE, RANDOM):
        for change in ({"name": "new"}, {"shared": True}, {"joined": False}, {"joined": True}):
            slack.change_channel(channel, **change)
    slack.change_channel(GENERAL, kind="group")
    slack.event({"type": "member_joined_channel", "user": BOB}, GENERAL)
    slack.delete_channel(PRIVATE)
    await slack.settled()
    assert sorted(inbox.changed) == [GENERAL] * 5 + [PRIVATE] * 5 and not inbox.posts
