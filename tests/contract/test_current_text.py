"""Which text counts, as seen in a chat. The bot is in quote mode, over real files and a real site."""

import pytest

from tests.standins.search import Result, SearchServer
from tests.standins.site import Answer, Site

HOTEL = "What is the hotel limit per night?"
PRICE = "What does the Acme plan cost?"


def priced(euros, caching="no-store"):
    page = f"<title>Acme plan prices</title><article><p>The Acme plan costs {euros} euros.</p></article>"
    return Answer(page, headers={"Cache-Control": caching})


@pytest.fixture
def reply_to(idle_team):
    """The end of the report that comes of an action."""

    async def reply_to(action):
        earlier = len(idle_team.reports())
        await action
        return (await idle_team.until(lambda: idle_team.reports()[earlier:]))[0]

    idle_team.drop_model()
    return reply_to


@pytest.fixture
async def policy(idle_team, reply_to, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "canteen.md").write_text("The canteen opens at noon.")
    (tmp_path / "docs" / "prod.env").write_text("DATABASE_PASSWORD=hunter2\n")
    (path := tmp_path / "docs" / "travel-2019.md").write_text("The hotel limit is 120 euros per night.")
    path.with_name("travel-2026.pages").write_bytes(bytes(99))
    await idle_team.start_bot(corpus=[path.parent])
    return path


@pytest.fixture
async def site(idle_team, reply_to):
    with Site() as site, SearchServer() as search:
        site.search = search
        search.results = [Result(site.add("/prices", priced(14)), "Acme plan prices")]
        await idle_team.start_bot(
            corpus=[], searxng_base_url=search.url("searxng"), allow_networks="127.0.0.1/32"
        )
        yield site
        await idle_team.stop_bot()


@pytest.mark.policy
async def test_a_corpus_counts_as_it_is_now(driver, reply_to, policy):
    first = await reply_to(driver.say(driver.channel, HOTEL, mention=True))
    assert "120 euros" in first.text and "travel-2026.pages" in first.text
    policy.write_text("The hotel limit is 150 euros per night.")
    assert "150 euros" in (await reply_to(driver.say(first.spot, HOTEL))).text
    policy.unlink()
    assert "euros" not in (await reply_to(driver.say(first.spot, HOTEL))).text
    assert "hunter2" not in (await reply_to(driver.say(first.spot, "What is the database password?"))).text


@pytest.mark.policy
async def test_a_refresh_stands_for_the_question_that_it_asked(idle_team, driver, reply_to, policy):
    first = await reply_to(driver.say(driver.channel, HOTEL, mention=True))
    policy.write_text("The hotel limit is 150 euros per night.")
    again = await reply_to(driver.say(first.spot, "Refresh", by="bob", mention=True))
    assert "150 euros" in again.text
    await reply_to(driver.say(first.spot, "When does the canteen open?", by="bob", mention=True))

    await driver.click(again, "Watch", by="bob")
    await idle_team.sees("I will check this")
    await driver.command(driver.channel, "watches", by="bob")
    assert HOTEL in (await idle_team.sees("Your watches")).text
    assert "150 euros" in (await reply_to(driver.click(again, "Go deeper"))).text

    await driver.command(driver.channel, "forget all")
    await idle_team.sees("I no longer watch")
    await driver.command(driver.channel, "history", by="bob")
    history = (await idle_team.sees("Your latest questions")).text
    assert "canteen" in history and "hotel" not in history


@pytest.mark.policy
async def test_a_page_that_changed(driver, reply_to, site):
    assert "14 euros" in (await reply_to(driver.say(driver.channel, PRICE, mention=True))).text
    link = site.add("/prices", priced(19))
    claim = await driver.say(driver.other_channel, "The Acme plan costs 19 euros.")
    assert "Supported" in (await reply_to(driver.fact_check(claim))).text
    for question in (PRICE, f"{PRICE} {link}"):
        assert "19 euros" in (await reply_to(driver.command(driver.channel, question))).text


@pytest.mark.policy
async def test_an_expired_copy_is_dated(driver, reply_to, site):
    site.add("/prices", priced(14, "max-age=0"))
    await reply_to(driver.command(driver.channel, PRICE))
    site.add("/prices", Answer(status=503))
    assert "a copy from 20" in (await reply_to(driver.command(driver.channel, PRICE))).text


@pytest.mark.policy
async def test_a_watch_whose_source_refuses_is_listed_as_not_checked(idle_team, driver, reply_to, site):
    await driver.click(await reply_to(driver.command(driver.channel, PRICE)), "Watch")
    await idle_team.sees("I will check this")
    site.add("/prices", Answer(status=403))
    await idle_team.check_watch()
    await driver.command(driver.channel, "watches")
    listing = (await idle_team.sees("Your watches")).text
    assert "Could not be checked" in listing and "403" in listing and "unchanged" not in listing


@pytest.mark.policy
async def test_this_file_is_the_last_one(driver, reply_to, site):
    spot = driver.channel
    for name, rent in [("lease-a.txt", 900), ("lease-b.txt", 750)]:
        files = {name: f"The monthly rent is {rent} euros.".encode()}
        report = await reply_to(driver.say(spot, "What is the rent in this file?", mention=True, files=files))
        spot = report.spot
    assert "750 euros" in report.text and "900" not in report.text


@pytest.mark.parametrize("name", ["falcon-notes.md", "Falcon plan_v2 (final).txt"])
async def test_a_file_and_no_question_gives_its_main_passages(driver, reply_to, site, name):
    files = {name: b"# Dome repair\n\nThe work starts in May and takes six weeks."}
    report = await reply_to(driver.say(driver.channel, "", mention=True, files=files))
    assert "starts in May" in report.text
    assert site.search.requests == []
