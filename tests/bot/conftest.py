from contextlib import AsyncExitStack

import pytest

from bot.settings import Settings
from tests.standins.chat import MemoryChat
from tests.standins.postgres import database_url, postgres
from tests.standins.research import PacedLoop

__all__ = ["database_url", "postgres"]


@pytest.fixture
def chat():
    return MemoryChat()


@pytest.fixture
def loop():
    return PacedLoop()


@pytest.fixture
async def start(chat, loop):
    """`await start(**settings)` starts the bot. A second call shuts it down first, as a restart does."""
    from bot.app import open_bot

    async with AsyncExitStack() as running:

        async def start(**settings):
            await running.aclose()
            return await running.enter_async_context(open_bot(Settings(**settings), [chat], loop))

        start.shut_down = running.aclose
        yield start


@pytest.fixture
async def bot(start):
    return await start()
