"""Guests, outsiders and shared channels, which only Slack has. The bot is in quote mode, over a corpus."""

import pytest

from adapters.slack.manifest import SHARING_SCOPES
from tests.contract.driver import Spot
from tests.contract.researcher import OPENING
from tests.standins.slack_workspace import ANN, BOB, GENERAL, RANDOM, SECRET, SHARED

pytestmark = pytest.mark.parametrize("driver", ["slack-socket"], indirect=True)
CONNECT = Spot(SHARED)


@pytest.fixture
async def team(idle_team, driver):
    driver.slack.workspace.people[BOB]["is_restricted"] = True
    driver.slack.workspace.channels[GENERAL].members = [ANN]
    idle_team.drop_model()
    await idle_team.start_bot()
    return idle_team


@pytest.fixture
def quotes_corpus(team, driver):
    """Whether the report that comes of this action does."""

    async def quotes_corpus(action):
        earlier = len(driver.slack.reports())
        await action
        return "19 March 1932" in (await team.until(lambda: driver.slack.reports()[earlier:]))[0].view.text

    return quotes_corpus


def mention(driver, spot, by="ann"):
    return driver.say(spot, OPENING.question, mention=True, by=by)


@pytest.mark.parametrize("single_channel", [False, True])
async def test_a_guest_gets_no_corpus_anywhere(team, driver, quotes_corpus, single_channel):
    driver.slack.workspace.people[BOB]["is_ultra_restricted"] = single_channel
    assert await quotes_corpus(mention(driver, driver.channel))
    assert not await quotes_corpus(driver.say(await driver.dm("bob"), OPENING.question, by="bob"))
    await team.sees("The team's documents were left out")
    assert not await quotes_corpus(mention(driver, driver.channel, "bob"))
    assert not await quotes_corpus(driver.command(driver.channel, f"private: {OPENING.question}", by="bob"))


async def test_where_a_guest_reads_along_a_member_gets_it_only_in_private(team, driver, quotes_corpus):
    with_guest = Spot(RANDOM)
    assert not await quotes_corpus(mention(driver, with_guest))
    await team.sees("The team's documents were left out")
    assert await quotes_corpus(driver.command(with_guest, f"private: {OPENING.question}"))
    await team.start_bot(corpus_channels=[RANDOM])
    assert await quotes_corpus(mention(driver, with_guest))


async def test_nobody_gets_it_in_a_shared_channel(team, driver, quotes_corpus):
    for spot, expected in [(CONNECT, False), (driver.channel, True)]:
        claim = await driver.say(spot, "The Skarvik Bridge opened in 1950.")
        assert await quotes_corpus(mention(driver, spot)) is expected
        assert await quotes_corpus(driver.command(spot, OPENING.question)) is expected
        assert await quotes_corpus(driver.fact_check(claim)) is expected
    await team.start_bot(allow_outsiders=True)
    assert not await quotes_corpus(mention(driver, CONNECT, "olga"))
    assert not await quotes_corpus(driver.say(await driver.dm("olga"), OPENING.question, by="olga"))


async def test_the_operator_can_list_a_channel(team, driver, quotes_corpus):
    await team.start_bot(corpus_channels=[SHARED], allow_outsiders=True)
    for who in ("ann", "bob", "olga"):
        assert await quotes_corpus(mention(driver, CONNECT, who))
    assert not await quotes_corpus(driver.say(await driver.dm("bob"), OPENING.question, by="bob"))


@pytest.mark.parametrize(
    ("method", "error"),
    [("users.info", None), ("conversations.info", None), ("conversations.members", "missing_scope")],
)
async def test_a_failed_lookup_means_no(driver, quotes_corpus, method, error):
    driver.slack.fail(method, error=error)
    assert not await quotes_corpus(driver.command(driver.channel, OPENING.question))


async def test_without_the_scope_that_tells_guests_nobody_gets_it(team, driver, quotes_corpus):
    driver.slack.workspace.scopes.remove("users:read")
    await team.start_bot()
    assert not await quotes_corpus(mention(driver, driver.channel))


async def test_an_app_that_cannot_look_up_channels_keeps_it_for_dms(team, driver, quotes_corpus):
    driver.slack.workspace.scopes -= set(SHARING_SCOPES)
    await team.start_bot()
    assert "channels:read" in " ".join(team.bot.features_off["slack"])
    assert not await quotes_corpus(mention(driver, driver.channel))
    assert await quotes_corpus(driver.command(await driver.dm("ann"), OPENING.question))
    assert not await quotes_corpus(driver.command(driver.channel, OPENING.question))
    assert not await quotes_corpus(mention(driver, CONNECT))


async def test_a_command_where_the_bot_is_not_is_answered_by_dm_with_it(team, driver, quotes_corpus):
    assert await quotes_corpus(driver.command(Spot(SECRET), OPENING.question))
    assert {message.only_for for message in driver.seen()} == {"ann"}


async def test_evidence_from_it_is_not_shown_to_a_guest(team, driver):
    await driver.click(await team.ask(), "Show evidence", by="bob")
    await team.sees("FOOTNOTE_CORPUS_CHANNELS")
    assert not [message for message in team.showing("1932") if message.only_for]


@pytest.mark.parametrize("change", ["nothing", "a guest", "a guest joins", "shared"])
@pytest.mark.parametrize("button", ["Go deeper", "Watch"])
async def test_buttons_and_checks_go_by_what_holds_now(team, driver, monkeypatch, button, change):
    report, asked, start = await team.ask(), [], team.bot.dispatcher.start

    def noting(question, *rest):
        asked.append(question)
        return start(question, *rest)

    monkeypatch.setattr(team.bot.dispatcher, "start", noting)
    if button == "Watch":
        await driver.click(report, button)
        await team.sees("I will check this")
        driver.slack.workspace.people[driver.user_id("ann")]["is_restricted"] = change == "a guest"
    driver.slack.workspace.channels[GENERAL].shared = change == "shared"
    driver.slack.workspace.channels[GENERAL].members += [BOB] * (change == "a guest joins")
    if button == "Watch":
        await team.check_watch()
    else:
        await driver.click(report, button, by="bob" if change == "a guest" else "ann")
    assert (await team.until(lambda: asked))[0].use_corpus is (change == "nothing")
