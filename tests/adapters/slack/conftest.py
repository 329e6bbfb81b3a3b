import asyncio
from contextlib import AsyncExitStack

import pytest

from adapters.chat import Home
from tests.standins.slack import Slack
from tests.standins.slack_host import open_host


class Inbox:
    """Keeps what it is handed, and takes as long as a test wants."""

    def __init__(self):
        self.heard, self.deletions = [], []
        self.history_channels, self.posts, self.edits, self.changed = [], [], [], []
        self.may_return = asyncio.Event()
        self.may_return.set()
        self.failures = 0

    async def receive(self, origin):
        if self.failures:
            self.failures -= 1
            raise OSError("the store is down")
        self.heard.append(origin)
        await self.may_return.wait()

    click = rate = receive

    async def deleted(self, place, message_id):
        self.deletions.append((place, message_id))

    async def edited(self, place, message_id):
        self.edits.append(message_id)

    async def posted(self, place, message):
        self.posts.append(message)

    async def channel_changed(self, place):
        self.changed.append(place.channel)

    async def home(self, place, person):
        return Home(sections={f"For {person.name}": ["<!channel> *one*", *["x" * 999] * 40], "Watches": []})


@pytest.fixture
def slack():
    with Slack(speed=20) as slack:
        yield slack


@pytest.fixture
def mode():
    return "socket"


@pytest.fixture
async def host(slack, mode):
    async with open_host(slack, mode) as host:
        yield host


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
async def connect(host, inbox):
    async with AsyncExitStack() as stack:

        async def connect(**options):
            chat = host.new_chat(**options)
            stack.push_async_callback(chat.close)
            await chat.connect(inbox)
            return chat

        yield connect


@pytest.fixture
async def chat(connect):
    return await connect()


@pytest.fixture
def hear(slack, inbox):
    """Gives what the bot has been handed since the last call, once Slack has nothing more to send."""

    async def hear():
        await slack.settled()
        await slack.until(lambda: inbox.heard)
        heard, inbox.heard = inbox.heard, []
        return heard[-1]

    return hear
