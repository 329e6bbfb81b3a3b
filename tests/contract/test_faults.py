from tests.contract.researcher import BUILDER, FERRY, OPENING, SURVEY
from tests.standins.model import WRONG_KEY


async def test_whatever_spoils_a_post_the_report_arrives_once(team, driver):
    faults = ["rate_limit", "outage", "lost_reply", "rejected_layout"]
    thread = None
    for number, fault in enumerate(faults, 1):
        driver.fail_once(fault, "1932")
        thread = (await team.ask(spot=thread)).spot
        assert len(team.reports()) == number, fault
    await team.ask(BUILDER, thread)  # a thread's messages leave in order, so no retry is still to come
    assert len(team.showing(OPENING.answer)) == len(faults)


async def test_a_deleted_progress_message_does_not_cost_the_report(team, driver):
    progress = await team.begin()
    await driver.delete(progress)
    team.researcher.release()
    assert (await team.sees(OPENING.answer)).spot == progress.spot


async def test_a_report_that_may_no_longer_be_posted_comes_by_dm(team, driver):
    await team.begin()
    await driver.forbid("post")
    team.researcher.release()
    assert (await team.sees(OPENING.answer)).only_for == "ann"
    assert (await team.sees("I could not post this where you asked")).only_for == "ann"

    await driver.command(driver.channel, FERRY.question, by="bob")
    assert (await team.sees(FERRY.answer)).only_for == "bob"


async def test_a_report_arrives_whole_where_files_are_forbidden(team, driver):
    await driver.forbid("attach")
    await team.ask(SURVEY)
    [report] = await team.until(team.reports)
    assert report.only_for is None
    assert (await team.sees("I could not attach report.md")).spot == report.spot


async def test_a_run_that_lost_its_model_says_so_and_can_be_retried(team, driver):
    team.model.script(WRONG_KEY)
    await driver.say(driver.channel, OPENING.question, mention=True)
    [report] = await team.until(team.reports)
    assert "OPENAI_API_KEY" in report.text
    await team.start_bot()
    await driver.click(report, "Retry")
    await team.until(lambda: len(team.reports()) == 2)
    assert team.reports()[1].text.startswith(f"{OPENING.answer} [1]")
