import asyncio

from adapters.chat import Answer, Attachment, ChatError, EarlierMessage, Notice, Progress, TryLater
from agent.question import Remark
from storage import jobs
from tests.standins.chat import place, until


async def recorded(bot):
    found = await bot.worker.store.read(jobs.where, "1 = 1 ORDER BY number")
    return [job.question.text for job in found]


async def test_a_mention_gets_progress_then_a_report_and_a_follow_up_remembers(bot, chat, loop):
    asked = await chat.say("How tall is it?")
    answer = await chat.nth(Answer)
    await until(lambda: chat.messages[0].content.phrase == "Done")

    assert [type(message.content) for message in chat.messages] == [Progress, Answer]
    assert answer.place == place(thread=asked.id)
    assert answer.content.actions == ["evidence", "deeper", "watch"]
    assert chat.messages[0].versions[0].actions == ["stop"]
    assert chat.messages[0].content.actions == []

    await chat.say("And who built it?", answer.place)
    await chat.nth(Answer, 2)
    await chat.say("What did I ask in the other thread?")
    await chat.nth(Answer, 3)
    remembered = [[report.question for report in memory.reports] for _, memory, _ in loop.started]
    assert remembered == [[], ["How tall is it?"], []]


async def test_a_message_counts_once_however_it_is_delivered(start, chat):
    await start()
    thread = place(thread="t")
    await chat.say("How tall?", thread, id="same")  # the twin event that shows no mention comes first
    await asyncio.gather(*(chat.say("How tall?", thread, id="same", kind="mention") for _ in range(3)))
    await chat.nth(Answer)
    bot = await start()
    await chat.say("How tall?", thread, id="same", kind="mention")

    assert await recorded(bot) == ["How tall?"]
    assert chat.shown(Notice) == chat.private_replies == []


async def test_thanks_and_talk_between_colleagues_start_nothing(bot, chat):
    await chat.say("How tall?")
    thread = (await chat.nth(Answer)).place

    await chat.say("Thanks!", thread)
    await chat.say("thanks", thread, kind="mention")
    await chat.say("@Bob have a look at the figures", thread, addresses_others=True)
    await chat.say("Is that right, though?", thread, by="bob")
    await chat.say("it matches my notes", thread)
    await chat.say("What is for lunch?", place(thread="elsewhere"))
    await chat.say("shall we tell the board?", thread)
    await chat.say("And how wide?", thread, kind="mention")

    assert await recorded(bot) == ["How tall?", "And how wide?"]
    assert [text[:18] for text in chat.told()] == ["I started nothing."]  # signs cannot tell what thanks are


async def test_the_reply_to_a_clarifying_question_may_be_one_word(bot, chat, loop):
    loop.ending = "needs_input"
    await chat.say("How big is Georgia?")
    answer = await chat.nth(Answer)
    await chat.say("yes", answer.place)

    assert "deeper" not in answer.content.actions
    assert await recorded(bot) == ["How big is Georgia?", "yes"]


async def test_earlier_messages_are_context_and_their_loss_is_not_fatal(bot, chat, loop):
    chat.remarks = [EarlierMessage(author="Bob", person_id="bob", text="It is 90 m tall.")]
    await chat.say("is that true?", place(thread="t"), kind="mention")
    await chat.nth(Answer)
    chat.fail("earlier_messages", ChatError("no scope"))
    await chat.say("is that true?", place(thread="u"), kind="mention")
    await chat.nth(Answer, 2)

    assert [question.remarks for question, _, _ in loop.started] == [
        [Remark(author="Bob", text="It is 90 m tall.")],
        [],
    ]


async def test_a_thread_in_a_dm_knows_the_message_that_it_hangs_from(bot, chat, loop):
    chat.remarks = [EarlierMessage(author="Footnote", person_id="bot", text="It is 42 m tall.")]
    await chat.say("How tall?", place("dm-ada"), kind="direct")
    await chat.nth(Answer)
    await chat.say("Why so tall?", place("dm-ada", thread="report"), kind="direct")
    await chat.nth(Answer, 2)

    assert [question.remarks for question, _, _ in loop.started] == [
        [],
        [Remark(author="Footnote", text="It is 42 m tall.")],
    ]


async def test_each_file_is_read_or_named_with_a_reason(bot, chat, loop):
    chat.files["1"] = b"%PDF"
    sizes = {"a.pdf": 4, "gone.pdf": None, "huge.pdf": 10**9}
    attached = [
        Attachment(name=n, size=size, reference=str(i)) for i, (n, size) in enumerate(sizes.items(), 1)
    ]
    await chat.say("", attachments=attached)
    await chat.nth(Answer)

    question, _, files = loop.started[0]
    assert question.text == "Summarise a.pdf, gone.pdf, huge.pdf."
    assert [(file.content, file.problem) for file in files] == [
        (b"%PDF", None),
        (b"", "It has been deleted"),
        (b"", "it is larger than 25 MB"),
    ]


async def test_bad_questions_get_one_sentence_once(bot, chat):
    for _ in range(2):
        await chat.say(" ", kind="command", id="empty")
    await chat.say("x" * 4001)
    await chat.say("deep", kind="command")

    empty, long, deep = chat.told()
    assert empty == deep == "The question is empty: say what you would like to have researched."
    assert "4,001 characters" in long
    assert await recorded(bot) == []


async def test_odd_characters_are_taken(bot, chat, loop):
    await chat.say("How\0 tall \ud83d?")
    await chat.nth(Answer)
    assert loop.questions == ["How tall ??"]


async def test_deep_private_and_fact_check(bot, chat, loop):
    await chat.say("private: deep: How tall?", kind="command")
    private = await chat.nth(Answer)
    await chat.say("stop", kind="verify")
    checked = await chat.nth(Answer, 2)

    assert [(question.text, question.task) for question, _, _ in loop.started] == [
        ("How tall?", "deep"),
        ("stop", "verify"),
    ]
    assert private.place == place("dm-ada")
    assert (private.content.actions, checked.content.actions) == (["evidence", "watch"], ["evidence"])


async def test_a_private_question_never_falls_back_to_the_channel(bot, chat, loop):
    chat.closed_channels = {"dm-ada"}
    await chat.say("private How tall?", kind="command")

    assert (await until(chat.told))[0].startswith(
        "I cannot send you a direct message, so I have not started."
    )
    assert chat.messages == loop.questions == []


async def test_a_question_waits_for_the_sign_in_without_an_error(bot, chat, loop, caplog):
    chat.fail("link", TryLater("Not signed in.", 0.05))
    await chat.say("How tall?")

    assert await chat.nth(Answer)
    assert chat.calls["open_thread"] == 1 and "failed" not in caplog.text


async def test_refresh_from_an_asker_is_always_a_question(bot, chat, loop):
    loop.hold("plan")
    await chat.say("How tall?")
    thread = (await chat.nth(Progress)).place
    await chat.say("I doubt that figure", thread, by="bo")
    await chat.say("refresh", thread, by="bo")
    await chat.say("*Refresh*", thread)
    loop.release()
    await chat.nth(Answer, 2)
    assert loop.questions == ["How tall?", "refresh"]
