import pytest

from tests.contract.researcher import BUILDER, OPENING


async def test_the_stop_button_is_the_askers_and_gives_what_was_found(team, driver):
    progress = await team.begin()
    await driver.click(progress, "Stop", by="bob")
    assert (await team.sees("Only the person who asked")).only_for == "bob"
    await driver.click(progress, "Stop")
    [report] = await team.until(team.reports)
    assert report.text.startswith("Stopped") and OPENING.answer in report.text
    await team.until(lambda: team.showing("Stopped")[0].id == progress.id)
    assert not team.working()


async def test_the_word_stop_overtakes_a_colleagues_queued_question(team, driver):
    thread = (await team.begin(before="read")).spot
    await driver.say(thread, BUILDER.question, by="bob", mention=True)
    await team.sees("Queued behind an earlier question")
    await driver.say(thread, "Stop!")
    await team.until(lambda: len(team.reports()) == 2)
    stopped, answered = team.reports()
    assert "Stopped." in stopped.text and BUILDER.answer in answered.text


@pytest.mark.policy
async def test_the_askers_message_steers_the_run(team, driver):
    thread = (await team.begin(before="read")).spot
    await driver.say(thread, "Give the exact day too.")
    assert (await team.sees("Noted.")).spot == thread
    team.researcher.release()
    await team.sees(OPENING.answer)
    assert "Give the exact day too." in team.prompt_for(OPENING)
    assert await team.questions_taken() == 1


async def test_a_restart_resumes_the_run_in_the_same_progress_message(team, driver):
    progress = await team.begin()
    await team.start_bot()
    report = await team.sees(OPENING.answer)
    await team.sees("Done")
    assert [message.id for message in driver.seen()] == [progress.id, report.id]
    assert not team.working()
