import pytest

from adapters.chat import ChatError, Place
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
    assert [file.name for file in (await inbox.next()).attachments] == ["plan.txt"]


async def test_a_download_is_capped_and_an_expired_one_is_explained(driver, chat, inbox):
    await driver.say(driver.channel, "Read this", mention=True, files={"big.txt": b"x" * 3_000_000})
    [file] = (await inbox.next()).attachments
    for claimed in (file, file.model_copy(update={"size": 5})):
        with pytest.raises(ChatError, match="larger than 2 MB"):
            await chat.download(claimed, 2_000_000)
    with pytest.raises(ChatError, match="attach it again"):
        await chat.download(file.model_copy(update={"reference": file.reference + "-expired"}), 5_000_000)


async def test_earlier_messages_in_a_channel_end_where_the_talk_began(driver, chat, inbox):
    old = await driver.say(driver.channel, "The tunnel opened in 1992.", by="bob")
    await driver.say(driver.channel, "Yesterday's lunch was good.")
    driver.backend.clock.advance(7200)
    await driver.say(driver.channel, "The bridge opened in 1950.", by="bob")
    await driver.say(driver.channel, "Build 17 passed.", by="robot")
    await driver.say(driver.channel, "Is that true?", mention=True, reply_to=old)
    remarks = await chat.earlier_messages(await inbox.next())
    assert [(remark.author, remark.text) for remark in remarks] == [
        ("bob", "The bridge opened in 1950."),
        ("bob", "The tunnel opened in 1992."),
    ]


async def test_earlier_messages_in_a_thread_begin_with_its_starter(driver, chat, inbox):
    spot = await driver.thread_under(await driver.say(driver.channel, "It opened in 1950.", by="bob"))
    await driver.say(spot, "I doubt it.")
    await inbox.next()
    await driver.say(spot, "Who is right?", mention=True)
    remarks = await chat.earlier_messages(await inbox.next())
    assert [remark.text for remark in remarks] == ["It opened in 1950.", "I doubt it."]


async def test_another_threads_question_is_no_earlier_message(driver, thread, chat, inbox):
    await driver.say(driver.channel, "And the tunnel?", mention=True)
    assert await chat.earlier_messages(await inbox.next()) == []


async def test_a_question_that_the_bot_fails_to_take_is_not_met_with_silence(driver, chat, inbox):
    async def fail(incoming):
        raise OSError("The disk is full.")

    inbox.receive = fail
    await driver.say(driver.channel, "When?", mention=True)
    await driver.command(driver.channel, "When?", by="bob")
    await until(lambda: len(driver.seen()) == 2)
    assert {message.only_for for message in driver.seen() if "try again" in message.text} == {None, "bob"}
