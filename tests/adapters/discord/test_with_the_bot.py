"""What only Discord has, through the whole bot. The contract suite holds the rest."""

import re
from pathlib import Path

import pytest

from adapters.discord.invite import PERMISSIONS, application_invite_link
from tests.contract.researcher import BUILDER, FERRY, OPENING
from tests.contract.team import open_team
from tests.contract.waiting import until
from tests.standins import chat
from tests.storage.records import contents

MANUAL = Path(__file__).parents[3] / "docs" / "discord.md"


@pytest.fixture
async def team(driver, tmp_path):
    async with open_team(driver, tmp_path) as team:
        yield team


async def test_a_run_survives_its_thread_being_archived_even_without_the_content_intent(team, driver):
    driver.server.content_intent = False
    await team.start_bot()
    progress = await team.begin()
    driver.backend.edit_channel(int(progress.spot.thread), {}, thread_metadata={"archived": True})
    team.researcher.release()
    report = await team.sees(OPENING.answer)
    assert report.spot == progress.spot and (await team.sees("Done")).id == progress.id
    assert (await team.ask(BUILDER, report.spot, mention=False, reply_to=report)).spot == report.spot


async def test_two_questions_in_one_channel_both_show_progress_before_either_is_answered(team, driver):
    await team.start_bot()
    first = await team.begin()
    second = await driver.say(driver.channel, BUILDER.question, by="bob", mention=True)
    threads = {first.spot.thread, second.id}
    await until(lambda: {each.spot.thread for each in driver.seen() if "Stop" in each.buttons} == threads)
    assert not driver.server.buckets.refused


async def test_a_deleted_thread_is_erased_though_its_messages_were_never_heard(team, driver):
    def stored():
        return team.bot.worker.store.read(lambda sql: str(contents(sql)))

    async def is_indexed():
        return "Zanzibar" in await stored()

    [starter] = await driver.fill(driver.channel, ["Commutes of the Orrin staff"])
    spot = await driver.thread_under(starter)
    [said] = await driver.fill(spot, ["My commute from Zanzibar is long."])
    await team.start_bot(history_channels=[spot.channel])
    await chat.until(is_indexed)
    await team.ask(OPENING, spot)
    await driver.say(driver.other_channel, f"{FERRY.question} {driver.link_to(said)}", mention=True)
    await team.sees(FERRY.answer)
    await team.until(lambda: not team.working())

    driver.backend.delete_channel(int(spot.thread))

    await team.until_erased("Zanzibar")
    left = await stored()
    assert OPENING.question not in left and FERRY.question in left and "Commutes of the Orrin" in left


async def test_the_manual_shows_what_the_bot_sends(team, driver):
    def as_sent(message):
        content = re.sub("[\u2061-\u2064]", "", driver.stored(message).content)
        labels = message.buttons + ["👍", "👎"] * message.has_thumbs
        return "\n".join(filter(None, [content, " ".join(f"( {label} )" for label in labels)]))

    await team.start_bot()
    team.researcher.hold_before("write")
    await driver.command(driver.channel, OPENING.question)
    progress = await team.sees("Weighing the evidence")
    sent = [as_sent(driver.seen()[0]), as_sent(progress)]
    team.researcher.release()
    report = await team.sees(OPENING.answer)
    sent += [as_sent(report), as_sent(await team.ask(BUILDER, report.spot, mention=False))]
    await driver.click(report, "Show evidence")
    sent.append(as_sent(await team.sees(f"“{OPENING.answer}")))

    manual = timeless(re.sub(r"(?m)^(Footnote  | {10})", "", MANUAL.read_text()))
    assert not "\n\n".join(message for message in sent if timeless(message) not in manual)


def test_the_manual_has_the_invite_link_and_explains_each_permission():
    manual = MANUAL.read_text()
    assert application_invite_link("APPLICATION_ID") in manual
    assert all(f"| {name} |" in manual for name in PERMISSIONS)


def timeless(text):
    return re.sub(r"(1 source · )?[\d.]+ s\b|\d{4}-\d\d-\d\d", "TIME", text)
