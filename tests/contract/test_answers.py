import csv

from tests.contract.researcher import HISTORY, HOSTILE, OPENING, PIERS, SURVEY


async def test_buttons_work_after_a_restart(team, driver):
    report = await team.ask()
    await team.start_bot()
    await driver.click(report, "Show evidence", by="bob")
    evidence = await team.sees(f"“{OPENING.answer}")
    assert evidence.only_for == "bob" and evidence.links[0].startswith(HISTORY)

    await driver.click(report, "Go deeper")
    await team.until(lambda: len(team.reports()) == 2)
    deeper = team.reports()[1]
    assert deeper.spot == report.spot and OPENING.answer in deeper.text and "Go deeper" not in deeper.buttons


async def test_a_long_report_is_split_between_statements_and_attached_whole(team, driver):
    await team.ask(SURVEY)
    await team.until(lambda: team.reports() and len(attached(driver)) == 2)
    assert len(team.showing("oak piles, which divers")) > 1
    assert all(len(team.showing(statement)) == 1 for statement in PIERS)
    assert any("Pier 101" in message.text for message in team.showing("301 oak piles ["))

    files = attached(driver)
    assert all(statement in files["report.md"] for statement in PIERS)
    assert list(csv.reader(files["table.csv"].splitlines()))[1][0] == "Pier 101"


async def test_a_page_can_ping_nobody_and_forge_no_link(team, driver):
    report = await team.ask(HOSTILE._replace(answer="notice board tells @everyone"))
    await driver.click(report, "Show evidence")
    await team.sees("[your bank](https://forged.example)")
    links = {link.partition("#")[0] for message in driver.seen() for link in message.links}
    assert links == {HOSTILE.url} and not any(message.pings for message in driver.seen())


def attached(driver):
    return {
        name: content.decode("utf-8-sig") for each in driver.seen() for name, content in each.files.items()
    }
