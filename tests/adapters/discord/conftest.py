import asyncio

import pytest

from tests.contract.discord_driver import open_driver


class Inbox:
    """Records what the adapter hears. `react` stands in for the bot."""

    def __init__(self):
        self.react = None
        self.history_channels = []
        self.deletions, self.deleted_threads, self.edits, self.posts, self.changes = [], [], [], [], []
        self._heard = asyncio.Queue()

    async def receive(self, incoming):
        outcome = None
        try:
            outcome = await self.react(incoming) if self.react else None
        except Exception as error:
            outcome = error
        self._heard.put_nowait((incoming, outcome))

    click = rate = receive

    async def deleted(self, place, message_id):
        self.deletions.append((place, message_id))

    async def thread_deleted(self, place):
        self.deleted_threads.append(place)

    async def edited(self, place, message_id):
        self.edits.append(message_id)

    async def posted(self, place, message):
        self.posts.append(message)

    async def channel_changed(self, place):
        self.changes.append(place.channel)

    async def adopt(self, workspaces):
        return list(workspaces)

    async def next(self):
        incoming, self.outcome = await asyncio.wait_for(self._heard.get(), 30)
        return incoming


@pytest.fixture
async def driver():
    async with open_driver() as driver:
        yield driver


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
async def connect(driver, inbox):
    """Connects the adapter, in place of any earlier one. What it had to say is in `notices`."""
    chats = []

    async def connect():
        if chats:
            await chats.pop().close()
        chats.append(chat := driver.new_chat())
        chat.notices = await chat.connect(inbox)
        return chat

    yield connect
    if chats:
        await chats.pop().close()


@pytest.fixture
async def chat(connect):
    return await connect()


@pytest.fixture
async def thread(driver, chat, inbox):
    """A thread that the bot opened for a question."""
    await driver.say(driver.channel, "When did it open?", mention=True)
    return await chat.open_thread(await inbox.next(), "When did it open?", False)
