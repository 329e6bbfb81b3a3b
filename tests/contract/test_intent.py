import pytest

from tests.contract.researcher import BUILDER, FERRY, OPENING


@pytest.mark.policy
async def test_a_model_reads_what_each_message_wants(team, driver):
    intents = team.model.intents
    wish = f"DM me the answer: {FERRY.question}"
    intents.on(wish, wants="question", private=True, question=FERRY.question)
    intents.on("cancel that", wants="stop")
    intents.on("shall we tell the board?", wants="nothing")
    intents.on("usage this month", wants="usage")

    await driver.say(driver.channel, wish, mention=True)
    direct = await driver.dm("ann")
    await team.sees(FERRY.answer)
    await team.sees("Done")
    assert {message.spot.channel for message in driver.seen()} == {direct.channel}

    thread = (await team.begin(OPENING)).spot
    await driver.say(thread, "shall we tell the board?")
    await driver.say(thread, "cancel that")
    await team.sees("Stopped")
    await driver.command(driver.channel, "usage this month")
    await team.sees("You have used 2 questions")


async def test_a_bare_mention_answers_the_question_above_even_if_the_model_talks_nonsense(team, driver):
    team.model.intents.on(BUILDER.question, "I am a teapot.")
    thread = await driver.thread_under(await driver.say(driver.channel, OPENING.question, by="bob"))
    await driver.say(thread, "", mention=True)
    await team.sees(OPENING.answer)
    await driver.say(thread, BUILDER.question)
    await team.sees(BUILDER.answer)
    assert team.model.intents.asked == [BUILDER.question]
