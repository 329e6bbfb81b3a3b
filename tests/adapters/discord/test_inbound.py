from contextlib import AsyncExitStack
from datetime import timedelta

import discord
import pytest

from adapters.chat import Answer, ChatError, Notice, Place
from adapters.discord import outbound
from agent.question import checked_question
from agent.report.report import Report
from tests.contract.driver import Spot
from tests.contract.waiting import until


async def test_a_mention_arrives_as_plain_text(driver, chat, inbox):
    bob, channel = driver.user_id("bob"), driver.other_channel.channel
    text = f"is <@{bob}> right in <#{channel}>? See <https://a.example/x> and [this](https://b.example/y_(z))"
    said = await driver.say(driver.channel, text + " <:wow:123456789012345678>", mention=True)
    incoming = await inbox.next()
    assert incoming.text == (
        "is @bob right in #random? See https://a.example/x and this https://b.example/y_(z) :wow:"
    )
    assert (incoming.id, incoming.kind, incoming.addresses_others) == (said.id, "mention", True)
    assert incoming.place == Place(
        platform="discord", workspace=driver.workspace, channel=driver.channel.channel
    )
    assert (incoming.person.name, driver.role in incoming.person.roles) == ("ann", True)


async def test_a_mention_of_the_bots_role_counts(driver, chat, inbox):
    await driver.say(driver.channel, f"<@&{driver.bot_role.id}> When did it open?")
    incoming = await inbox.next()
    assert (incoming.kind, incoming.text, incoming.addresses_others) == (
        "mention",
        "When did it open?",
        False,
    )


async def test_everyone_bots_edits_and_channel_talk_are_not_heard(driver, chat, inbox):
    await driver.say(driver.channel, "@everyone lunch?")
    await driver.say(driver.channel, "When did it open?", by="robot", mention=True)
    talk = await driver.say(driver.channel, "Nice day.")
    asked = await driver.say(driver.channel, "When did it open?", mention=True)
    assert (await inbox.next()).id == asked.id
    await driver.edit(asked, "When did it close?")
    await driver.thread_under(talk)
    last = await driver.say(driver.channel, "Hello?", mention=True)
    assert (await inbox.next()).id == last.id


async def test_a_thread_message_names_its_parent_and_whom_it_addresses(driver, thread, inbox):
    spot = Spot(thread.channel, thread.thread)
    first = await driver.say(spot, "Who built it?", by="bob")
    plain = await inbox.next()
    assert (plain.kind, plain.place, plain.addresses_others) == ("thread", thread, False)
    await driver.say(spot, "Dorman Long, I think.", reply_to=first)
    assert (await inbox.next()).addresses_others


async def test_a_thread_that_was_archived_at_connect_is_looked_up(driver, connect, inbox):
    spot = await driver.thread_under(await driver.say(driver.channel, "Bridges"))
    driver.backend.get_channel(int(spot.thread)).thread_metadata.archived = True
    await connect()
    await driver.say(spot, "When did it open?", mention=True)
    place = (await inbox.next()).place
    assert (place.channel, place.thread) == (spot.channel, spot.thread)


async def test_direct_messages_keep_their_order_and_carry_the_server_and_roles(driver, chat, inbox):
    for number in range(5):
        await driver.say(await driver.dm("ann"), f"Question {number}")
    heard = [await inbox.next() for _ in range(5)]
    assert [each.text for each in heard] == [f"Question {number}" for number in range(5)]
    assert (heard[0].kind, heard[0].place.workspace) == ("direct", driver.workspace)
    assert driver.role in heard[0].person.roles


async def test_a_stranger_belongs_to_no_server(driver, chat, inbox):
    await driver.server.world.create_user("eve").send_dm("When did it open?")
    incoming = await inbox.next()
    assert (incoming.place.workspace, incoming.person.roles) == ("dm", [])


async def test_command_options_become_words_and_the_file_a_source(driver, chat, inbox):
    await driver.command(driver.channel, "When?", deep=True, private=True, file=("notes.txt", b"In 1932."))
    incoming = await inbox.next()
    assert (incoming.kind, incoming.text) == ("command", "private: deep: When?")
    assert await chat.download(incoming.attachments[0], 100) == b"In 1932."


async def test_a_command_is_acknowledged_before_the_bot_hears_it_and_leaves_no_placeholder(
    driver, chat, inbox
):
    async def acknowledgements(incoming):
        return [record.responded for record in driver.backend.interactions.values()]

    inbox.react = acknowledgements
    await driver.command(driver.channel, "When?")
    await inbox.next()
    assert inbox.outcome == [True]
    await until(lambda: not driver.backend.messages[int(driver.channel.channel)])


async def test_a_command_that_is_acknowledged_too_late_is_not_lost(driver, chat, inbox):
    driver.server.spoilers.append(lambda request: driver.backend.clock.advance(4))
    await driver.command(driver.channel, "When?")
    assert (await inbox.next()).text == "When?"


async def test_the_fact_check_carries_the_text_of_its_target(driver, chat, inbox):
    said = await driver.say(driver.channel, "It opened in 1950.", by="bob")
    await driver.fact_check(said)
    incoming = await inbox.next()
    assert (incoming.kind, incoming.text, incoming.person.name) == ("verify", "It opened in 1950.", "ann")


async def test_a_reply_brings_along_the_files_of_its_target(driver, chat, inbox):
    shared = await driver.say(driver.channel, "", by="bob", files={"plan.txt": b"Build it."})
    await driver.say(driver.channel, "What does this say?", mention=True, reply_to=shared)
    [target] = (await inbox.next()).quoted
    assert (target.author, target.url, target.attachments[0].name) == (
        "bob",
        driver.link_to(shared),
        "plan.txt",
    )


async def test_a_download_is_capped_and_an_expired_one_is_explained(driver, chat, inbox):
    await driver.say(driver.channel, "Read this", mention=True, files={"big.txt": b"x" * 3_000_000})
    [file] = (await inbox.next()).attachments
    for claimed in (file, file.model_copy(update={"size": 5})):
        with pytest.raises(ChatError, match="larger than 2 MB"):
            await chat.download(claimed, 2_000_000)
    with pytest.raises(ChatError, match="attach it again"):
        await chat.download(file.model_copy(update={"reference": file.reference + "-expired"}), 5_000_000)


async def test_a_question_that_the_bot_fails_to_take_is_not_met_with_silence(driver, chat, inbox):
    async def fail(incoming):
        raise OSError("The disk is full.")

    inbox.receive = fail
    await driver.say(driver.channel, "When?", mention=True)
    await driver.command(driver.channel, "When?", by="bob")
    await until(lambda: len(driver.seen()) == 2)
    assert {message.only_for for message in driver.seen() if "try again" in message.text} == {None, "bob"}


async def test_only_an_edit_that_adds_the_mention_is_heard(driver, chat, inbox):
    [unseen] = await driver.fill(driver.channel, ["Who built it?"])
    said = await driver.say(driver.channel, "When did it open?")
    await driver.say(await driver.dm("ann"), "Has that arrived?")
    await inbox.next()
    await driver.edit(said, "When did it open?", mention=True)
    heard = [await inbox.next()]
    await driver.edit(said, "When did it close?")
    await driver.edit(unseen, "Who built it?", mention=True)
    heard.append(await inbox.next())
    assert [(each.id, each.kind, each.text) for each in heard] == [
        (said.id, "mention", "When did it open?"),
        (unseen.id, "mention", "Who built it?"),
    ]


async def test_a_corrected_question_from_last_week_is_not_asked_again(driver, chat, inbox, monkeypatch):
    [old] = await driver.fill(driver.channel, [f"<@{driver.server.me}> When did it opne?"])
    later = discord.utils.utcnow() + timedelta(days=7)
    monkeypatch.setattr(discord.utils, "utcnow", lambda: later)
    await driver.edit(old, "When did it open?")
    new = await driver.say(driver.channel, "Hello?", mention=True)
    assert (await inbox.next()).id == new.id


async def test_deletions_name_the_place_that_the_question_had(driver, chat, inbox):
    spot = await driver.thread_under(await driver.say(driver.channel, "Bridges"))
    asked = []
    for where in (driver.channel, await driver.dm("ann"), spot, spot, spot):
        said = await driver.say(where, "When?", mention=True)
        asked.append((said, (await inbox.next()).place))
    await driver.delete(asked[0][0])
    await driver.delete(asked[1][0])
    driver.backend.bulk_delete_messages(int(spot.thread), [int(said.id) for said, _ in asked[2:4]])
    await until(lambda: len(inbox.deletions) == 4)
    driver.backend.delete_channel(int(spot.thread))
    await until(lambda: inbox.deleted_threads)
    assert inbox.deletions == [(place, said.id) for said, place in asked[:4]]
    assert inbox.deleted_threads == [asked[-1][1]]


async def test_a_forum_posts_title_comes_with_its_question_and_is_read_later(driver, chat, inbox):
    post = driver.forum_post("When did the bridge open?", f"<@{driver.server.me}> see title")
    first = await inbox.next()
    assert (first.title, first.text, first.url) == (
        "When did the bridge open?",
        "see title",
        driver.link_to(post),
    )
    assert await chat.earlier_messages(first) == []
    await driver.say(post.spot, "Well?", mention=True)
    second = await inbox.next()
    [starter] = await chat.earlier_messages(second)
    assert (second.title, starter.text) == ("", "When did the bridge open?\nsee title")


async def test_a_question_that_became_a_file_is_a_question_again(driver, chat, inbox):
    async def ask(text, content):
        await driver.say(driver.channel, text, mention=True, files={"message.txt": content})
        incoming = await inbox.next()
        return incoming.text, len(incoming.attachments)

    question = "Some background. " * 150 + "When did it open?"
    assert await ask("", question.encode()) == (question, 0)
    assert await ask("Summarise this", question.encode()) == ("Summarise this", 1)
    assert await ask("", b"\xff\xfe") == ("", 1)
    text, files = await ask("", (question * 3).encode())
    assert (checked_question(text).endswith("When did it open?"), files) == (True, 1)


async def test_thumbs_work_after_a_restart_and_down_offers_a_reason(driver, connect, chat, thread, inbox):
    report = Report(question="When?", mode="model")
    await chat.post(thread, chat.render(Answer(report=report, job_id="job:1"))[0], "key")
    chat = await connect()
    inbox.react = lambda rating: chat.send_private(rating, Notice(text="Thanks."))
    await driver.rate(driver.seen()[0], True, by="bob")
    ratings = [await inbox.next()]
    await driver.rate(driver.seen()[0], False, "Wrong year")
    ratings += sorted([await inbox.next(), await inbox.next()], key=lambda each: each.id)
    assert [(each.person.name, each.job_id, each.is_good, each.reason) for each in ratings] == [
        ("bob", "job:1", True, ""),
        ("ann", "job:1", False, ""),
        ("ann", "job:1", False, "Wrong year"),
    ]
    assert [driver.stored(each).is_ephemeral for each in driver.seen()] == [False, True, True, True]


@pytest.mark.parametrize("replier", [0, 1])
async def test_a_private_reply_stays_whichever_of_two_workers_sends_it(driver, inbox, replier):
    workers = [driver.new_chat(), driver.new_chat()]
    inboxes = [inbox, type(inbox)()]
    inboxes[replier].react = lambda incoming: workers[replier].send_private(incoming, Notice(text="For you."))
    async with AsyncExitStack() as stack:
        for worker, each in zip(workers, inboxes, strict=True):
            stack.push_async_callback(worker.close)
            await worker.connect(each)
        await driver.command(driver.channel, "help")
        assert len({(await each.next()).id for each in inboxes}) == 1
    [seen] = driver.seen()
    assert (seen.text, driver.stored(seen).is_ephemeral) == ("For you.", True)
    assert len(driver.backend.messages[int(driver.channel.channel)]) == 1


async def test_a_placeholder_that_another_worker_abandoned_is_taken_away(driver, chat, inbox, monkeypatch):
    def come_first(request):
        if request.path.endswith("/callback"):
            driver.server.dispatch(request)

    monkeypatch.setattr(outbound, "CHECK_SECONDS", 0.01)
    driver.server.spoilers.append(come_first)
    await driver.command(driver.channel, "When?")
    assert (await inbox.next()).text == "When?"
    await until(lambda: not driver.backend.messages[int(driver.channel.channel)])
