from tests.contract.researcher import FERRY


async def test_watching_by_button_and_by_command(team, driver):
    report = await team.ask()
    await driver.click(report, "Watch")
    assert (await team.sees("I will check this every day")).spot == report.spot
    await driver.command(driver.channel, f"watch weekly {FERRY.question}")
    assert (await team.sees("I will check this every week")).spot == (await team.sees(FERRY.answer)).spot

    await driver.say(report.spot, "unwatch", mention=True)
    await team.sees("I no longer watch")
    await driver.command(driver.channel, "watches")
    listing = await team.sees("Your watches")
    assert listing.only_for == "ann" and "Tessel" in listing.text and "Skarvik" not in listing.text
