import io
import zipfile

import pytest

from agent.report.types import Chart, Dataset, Series
from bot.chat import exporting, job_end
from bot.messaging.uploads import FOR_MEMBERS
from storage import chat_state
from tests.contract.researcher import BUILDER, FERRY, OPENING
from tests.standins.chat import settled, until
from tests.standins.slack_workspace import BOB


def uploads(driver, suffix):
    return [each for each in driver.seen() if any(name.endswith(suffix) for name in each.files)]


async def test_a_file_comes_once_below_its_report_however_it_is_asked_for(team, driver):
    wish = f"{FERRY.question} As Markdown."
    team.model.intents.on("als Markdown bitte", wants="file", formats=["md"])
    team.model.intents.on(wish, wants="question", formats=["md"], question=FERRY.question)

    thread = (await team.begin()).spot
    await driver.say(thread, "als Markdown bitte")
    await team.sees(exporting.WHEN_DONE)
    team.researcher.release()
    [file] = await team.until(lambda: uploads(driver, ".md"))
    assert file.spot == thread and driver.seen().index(file) > driver.seen().index(team.reports()[0])
    assert OPENING.answer.encode() in file.files["when-did-the-skarvik-bridge-open.md"]

    report = await team.ask(BUILDER, thread)
    await settled(team.bot)
    driver.lose_reply_to_upload()
    await driver.click(report, "Markdown", by="bob")
    await driver.click(report, "Markdown", by="bob")
    assert (await team.sees(exporting.ALREADY)).only_for == "bob"
    await driver.say(thread, "export excel")
    assert (await team.sees("This report has nothing for it")).only_for == "ann"
    assert [each.spot for each in uploads(driver, "and-who-built-it.md")] == [thread]

    await driver.say(await driver.dm("ann"), wish)
    [file] = await team.until(lambda: uploads(driver, "ferry-carry.md"))
    assert file.only_for == "ann" and await team.questions_taken() == 3


async def test_charts_and_data_follow_the_report_and_a_refusal_names_its_fix(team, driver, monkeypatch):
    title = "Piles @everyone <!channel> " + "😀" * 60
    series = [Series(name="Piles", values=[301, 302])]
    extras = {
        "charts": [Chart(kind="bar", title=title, labels=["101", "102"], series=series, citations=[1])],
        "datasets": [
            Dataset(title=title, columns=["id"], rows=[["7"]], total=1, citations=[1], asked_as="csv")
        ],
    }

    def with_extras(sql, job, report, error, queue_ending=job_end.queue_ending):
        vars(report).update(extras)
        queue_ending(sql, job, report, error)

    monkeypatch.setattr("bot.wiring.queue_ending", with_extras)
    report = await team.ask()
    await team.until(lambda: uploads(driver, ".png"))
    data, chart = (each for each in driver.seen() if each.files)
    assert b"7" in b"".join(data.files.values()) and data.spot == chart.spot == report.spot
    assert "Piles" in chart.alt_text and "301" in chart.alt_text

    driver.limit_files(10)
    await driver.click(report, "Markdown")
    assert "choose another format" in (await team.sees("too large")).text
    driver.limit_files(10**6)
    await driver.forbid("attach")
    await driver.command(driver.channel, "export markdown")
    assert (await team.sees("I could not send the file (Markdown)", 2)).only_for == "ann"
    assert len(team.reports()) == 1 and not uploads(driver, ".md")


@pytest.mark.policy
async def test_a_bundle_of_private_documents_goes_only_where_no_guest_reads(idle_team, driver):
    team = idle_team
    await team.start_bot()

    async def bundle(count):
        message = (await team.until(lambda: uploads(driver, ".zip")[count - 1 :]))[0]
        with zipfile.ZipFile(io.BytesIO(*message.files.values())) as archive:
            return message, b"".join(map(archive.read, archive.namelist()))

    report = await team.ask()
    driver.slack.workspace.people[BOB]["is_restricted"] = True
    await team.start_bot()  # so that it asks anew who is a guest
    await driver.click(report, "Evidence bundle", by="bob")
    await team.sees("for full members only")
    await driver.click(report, "Evidence bundle")
    assert (await team.sees(FOR_MEMBERS)).only_for == "ann"

    await driver.command(driver.channel, f"private: {OPENING.question}")
    await team.sees(OPENING.answer, 2)
    await driver.command(driver.channel, "export bundle")
    message, held = await bundle(1)
    assert message.only_for == "ann" and b"Walk 1 " in held

    await team.start_bot(corpus_channels=[driver.channel.channel])
    await driver.click(await team.ask(), "Evidence bundle", by="bob")
    message, held = await bundle(2)
    assert message.only_for is None and b"Walk 1 " in held


@pytest.mark.policy
async def test_a_file_follows_a_diverted_report_and_is_forgotten_with_it(team, driver):
    thread = (await team.begin()).spot
    await driver.say(thread, "export markdown")
    await team.sees(exporting.WHEN_DONE)
    await driver.forbid("post")
    team.researcher.release()
    [file] = await team.until(lambda: uploads(driver, ".md"))
    assert file.only_for == "ann"

    outage = driver.slack.fail("files.getUploadURLExternal", times=float("inf"))
    await driver.click(team.reports()[0], "Evidence bundle")
    await team.until(lambda: driver.slack.calls(outage.method)[1:])
    await driver.say(thread, "forget")
    await until(lambda: team.bot.worker.store.read(lambda sql: not chat_state.count_outgoing(sql)))
    await team.until_erased(OPENING.answer)


async def test_a_whole_table_of_the_corpus_goes_only_where_no_guest_reads(idle_team, driver, tmp_path):
    team = idle_team
    (docs := tmp_path / "docs").mkdir()
    (docs / "pay scale.csv").write_text("Grade,Salary\nPilot,61000\nDeckhand,32000\n")
    settings = {"corpus": [docs], "corpus_urls": [f"{docs}=https://files.example/team"]}
    team.drop_model()
    await team.start_bot(**settings)
    await driver.say(driver.channel, "What is the salary of a pilot?", mention=True)
    report = await team.sees("61000")
    assert "https://files.example/team/pay%20scale.csv" in report.links
    await driver.say(report.spot, "export csv")
    [file] = await team.until(lambda: uploads(driver, ".csv"))
    assert b"32000" in b"".join(file.files.values())
    if not hasattr(driver, "slack"):  # Discord has no guests
        return

    driver.slack.workspace.people[BOB]["is_restricted"] = True
    await team.start_bot(**settings)
    await driver.say(report.spot, "export excel")
    assert (await team.sees(FOR_MEMBERS)).only_for == "ann" and not uploads(driver, ".xlsx")
