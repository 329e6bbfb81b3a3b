"""The messages of listed channels as a source, from the platform's pages and events to a report's links."""

import re

import pytest

from bot.messaging.uploads import FOR_MEMBERS
from tests.standins import chat
from tests.standins.model import call
from tests.standins.slack_workspace import BOB
from tests.storage.records import contents

PASSAGE = re.compile(r"^\[(p\d+)\] .*?(The Orrin dome [^.]*\.)", re.M | re.S)


def report_all_that_is_found(request):
    if not any(role == "assistant" for role, _ in request.said):
        return call("search", query="Orrin dome")
    lines = [f"{sentence} [{key}]" for key, sentence in PASSAGE.findall(request.text)]
    return call("compile_report", markdown="\n\n".join(lines))


async def test_what_was_said_is_cited_while_it_stands_and_only_to_those_who_can_read_it(idle_team, driver):
    team, here, there, private = idle_team, driver.channel, driver.other_channel, driver.private_channel
    team.model.respond = report_all_that_is_found

    async def indexed(words):
        await chat.until(lambda: team.bot.worker.store.read(lambda sql: words in str(contents(sql))))

    async def cited(spot):
        """Which of the messages the answer to a question there links to."""
        earlier = len(team.reports())
        await driver.say(spot, "What do we know of the Orrin dome?", mention=True)
        [report] = await team.until(lambda: team.reports()[earlier:])
        return {said for said in (old, reply, live, secret) if driver.link_to(said) in report.links}

    [old] = await driver.fill(there, ["The Orrin dome leaks at the north seam."])
    [reply] = await driver.fill(await driver.thread_under(old), ["The Orrin dome needs copper sheets."])
    [secret] = await driver.fill(private, ["The Orrin dome hides a second vault."], by="ann")
    await team.start_bot(history_channels=[there.channel, private.channel])
    await indexed("copper sheets")
    await indexed("second vault")
    live = await driver.say(there, "The Orrin dome reopens in April.", by="bob")
    await indexed("reopens in April")

    assert await cited(here) == {old, reply, live}
    assert not any("second vault" in request.text for request in team.model.requests)

    await driver.edit(live, "The Orrin dome reopens in June.")
    await driver.delete(reply)
    await indexed("reopens in June")
    await team.until_erased("copper sheets")
    assert await cited(await driver.dm("ann")) == {old, live, secret}
    assert "June" in team.reports()[-1].text and "April" not in team.reports()[-1].text

    await driver.remove_bot(private)
    await team.until_erased("second vault")


@pytest.mark.policy
async def test_a_file_that_quotes_another_channel_goes_only_where_no_guest_reads(idle_team, driver):
    team, settings = idle_team, {"history_channels": [driver.other_channel.channel]}
    team.model.respond = report_all_that_is_found
    await driver.fill(driver.other_channel, ["The Orrin dome leaks at the north seam."])
    await team.start_bot(**settings)
    await chat.until(lambda: team.bot.worker.store.read(lambda sql: "north seam" in str(contents(sql))))
    await driver.say(driver.channel, "What do we know of the Orrin dome?", mention=True)
    [report] = await team.until(team.reports)
    assert "north seam" in report.text

    driver.slack.workspace.people[BOB]["is_restricted"] = True
    await team.start_bot(**settings)
    await driver.say(report.spot, "export word")
    assert (await team.sees(FOR_MEMBERS)).only_for == "ann"
    assert not any(each.files for each in driver.seen())
