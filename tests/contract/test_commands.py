import pytest

from tests.contract.researcher import BUILDER, FERRY, OPENING


async def test_help_and_bad_questions_are_answered_to_the_asker_alone(team, driver):
    await driver.command(driver.channel, "help")
    await driver.say(driver.channel, "", mention=True)
    await driver.command(driver.channel, "why " * 1001 + "not")
    for words in ("/research QUESTION", "The question is empty", "the limit is 4,000"):
        assert (await team.sees(words)).only_for == "ann"
    assert await team.questions_taken() == 0


async def test_history_is_ones_own_and_forget_clears_the_thread(team, driver):
    thread = (await team.ask()).spot
    await team.ask(FERRY, by="bob")
    await driver.command(driver.channel, "history")
    history = await team.sees("Your latest questions")
    assert history.only_for == "ann" and OPENING.question in history.text and "Tessel" not in history.text

    await driver.say(thread, "forget", mention=True)
    await team.sees("I have forgotten this thread")
    await driver.click(team.showing(OPENING.answer)[0], "Show evidence")
    await team.sees("I no longer have that question")
    await team.ask(BUILDER, thread)
    opening = next(request.text for request in team.model.requests if BUILDER.question in request.text)
    assert "1932" not in opening


async def test_the_lists_decide_who_may_ask_and_where(idle_team, driver):
    team, channel = idle_team, driver.channel
    await team.start_bot(
        allow_workspaces=[driver.workspace], allow_channels=[channel.channel], allow_roles=[driver.role]
    )
    await driver.command(channel, OPENING.question, by="bob")
    await driver.say(driver.other_channel, OPENING.question, mention=True)
    assert (await team.sees("FOOTNOTE_ALLOW_USERS")).only_for == "bob"
    assert (await team.sees("FOOTNOTE_ALLOW_CHANNELS")).only_for == "ann"

    report = await team.ask()
    await team.ask(BUILDER, report.spot, mention=False)
    await driver.click(report, "Go deeper", by="bob")
    await team.sees("FOOTNOTE_ALLOW_USERS", 2)
    assert await team.questions_taken(by="ann") == 2


@pytest.mark.policy
async def test_a_daily_limit_says_when_it_lifts(idle_team, driver):
    team = idle_team
    await team.start_bot(user_daily_questions=1)
    await team.ask()
    await driver.say(await driver.dm("ann"), FERRY.question)
    refusal = await team.sees("daily limit of 1 question")
    assert refusal.only_for == "ann" and "00:00 UTC" in refusal.text
    await team.ask(FERRY, by="bob")
