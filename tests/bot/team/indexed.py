"""A worker with an index and a chat, but no job engine, so that the test decides what happens when."""

from contextlib import asynccontextmanager

from adapters.chat import Incoming, Person
from agent.audience import Reach
from agent.question import Question
from agent.search.provider import Query
from bot.chat.intake import Intake
from bot.jobs.history import JobHistory
from bot.jobs.worker import Worker
from bot.messaging.origin import ChatOrigin
from bot.settings import Settings
from bot.team import channels
from bot.team.backfill import Backfill
from bot.wiring import HOOKS
from storage import queue
from storage.store import open_store
from tests.standins.chat import place
from tests.storage.records import contents

LISTED = ["general", "ops"]


class Indexed:
    def __init__(self, store, chat, **settings):
        self.store, self.chat = store, chat
        self.restart(**settings)

    def restart(self, **settings):
        settings = Settings(**{"history_channels": LISTED} | settings)
        self.worker = Worker(settings, self.store, HOOKS, foreground=False)
        self.backfill = Backfill(self.worker, {self.chat.platform: self.chat})
        self.chat.inbox = Intake(self.worker, self.chat, can_read=False)

    async def catch_up(self):
        await self.backfill._expire()
        await self.backfill._read(self.chat)
        await self.backfill._purge()

    async def check(self):
        return await channels.current(self.worker, self.chat)

    async def job(self, where=None, *, reach=None, message_id="asking", **question):
        where = where or place(thread="asked")
        asked = Incoming(id=message_id, place=where, person=Person(id="ada"), kind="mention", text="Well?")
        question = Question(text=asked.text, reach=reach or Reach(channels=LISTED), **question)
        return await self.store.write(
            queue.add, ChatOrigin(incoming=asked, place=where).job(question, ready=True)
        )

    async def index(self, **how):
        return JobHistory(self.worker, await self.job(**how))

    async def search(self, text, *, limit=8, filters=None, **how):
        query = Query(text=text, limit=limit, **({"filters": filters} if filters else {}))
        return [[each.text for each in part] for part in await (await self.index(**how)).search(query)]

    async def texts(self):
        return await self.store.read(
            lambda sql: sql.column("SELECT text FROM history_messages ORDER BY number")
        )

    async def stored(self):
        return str(await self.store.read(contents)).lower()


@asynccontextmanager
async def open_indexed(folder, chat, database_url=None):
    for name in LISTED:
        chat.add_channel(name)
    async with open_store(folder / "data", database_url) as store:
        indexed = Indexed(store, chat)
        await indexed.check()
        yield indexed
