"""Every test here runs on every platform, unless it is marked `policy`."""

from functools import partial
from pathlib import Path

import pytest

from tests.contract import discord_driver, slack_driver
from tests.contract.team import open_team

PLATFORMS = {
    "slack-socket": partial(slack_driver.open_driver, "socket"),
    "slack-http": partial(slack_driver.open_driver, "http"),
    "discord": discord_driver.open_driver,
}
# Slack's two transports share their listeners, so the second is tried only with questions and clicks.
OVER_HTTP = {"test_asking", "test_ratings"}


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not _is_repeat(item)]


def _is_repeat(item):
    platform = item.callspec.params.get("driver") if hasattr(item, "callspec") else None
    if not platform or item.path.parent != Path(__file__).parent:
        return False
    if item.get_closest_marker("policy"):
        return platform != "slack-socket"
    return platform == "slack-http" and item.path.stem not in OVER_HTTP


@pytest.fixture(params=PLATFORMS)
async def driver(request):
    async with PLATFORMS[request.param]() as driver:
        yield driver
        for message in driver.seen():
            assert not message.pings and not message.previews, message


@pytest.fixture
async def idle_team(driver, tmp_path):
    """For tests that start the bot with settings of their own."""
    async with open_team(driver, tmp_path) as team:
        yield team


@pytest.fixture
async def team(idle_team):
    await idle_team.start_bot()
    return idle_team
