"""The chat history as one job sees it. What it is given is recorded, so that an erasure can follow."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time

from agent.search.history.index import ChatMessage, IndexedChannel
from agent.search.provider import Query
from bot.jobs.worker import Worker
from bot.settings import Settings
from storage import history, jobs
from storage.history import Message
from storage.history_search import Visible
from storage.jobs import JobRecord
from storage.spending import DAY
from storage.sql import Sql


def kept_since(sql: Sql, settings: Settings) -> float:
    return max(sql.now() - settings.retention_days * DAY, 0) if settings.retention_days else 0


class JobHistory:
    def __init__(self, worker: Worker, job: JobRecord) -> None:
        self._worker = worker
        self._job = job

    async def channels(self) -> list[IndexedChannel]:
        visible = await self._worker.recall(self._visible)
        return [IndexedChannel(**row) for row in visible.channels.values()]

    async def search(self, query: Query) -> list[list[ChatMessage]]:
        since = query.filters.since
        return await self._give(lambda sql: self._visible(sql, since).search(query.text, query.limit))

    async def around(self, url: str) -> list[ChatMessage]:
        return next(iter(await self._give(lambda sql: [self._visible(sql).around(url)])), [])

    async def between(
        self, channel_id: str, since: datetime, until: datetime, limit: int
    ) -> list[ChatMessage]:
        span = since.timestamp(), until.timestamp()
        found = await self._give(lambda sql: [self._visible(sql).between(channel_id, *span, limit)])
        return next(iter(found), [])

    def _visible(self, sql: Sql, since: date | None = None) -> Visible:
        settings, job = self._worker.settings, self._job
        asked_for = datetime.combine(since, time(), UTC).timestamp() if since else 0
        first = max(asked_for, kept_since(sql, settings))
        return Visible(sql, job.question.reach, settings.history_channels, first, job.message_id)

    async def _give(self, find: Callable[[Sql], list[list[Message]]]) -> list[list[ChatMessage]]:
        """Finding is a read, so that it does not hold up the writer."""
        found = await self._worker.recall(find)
        return await self._worker.persist(self._record, found) if any(found) else []

    def _record(self, sql: Sql, found: list[list[Message]]) -> list[list[ChatMessage]]:
        """Reads them again: what has been erased since is left out, and what is erased later is on record."""
        if jobs.get(sql, self._job.id) is None:
            return []
        visible = self._visible(sql)
        now = {each.message_id: each for each in visible.numbered([m.number for part in found for m in part])}
        stretches = [[now[each.message_id] for each in part if each.message_id in now] for part in found]
        history.note_shown(sql, self._job.thread, [each for part in stretches for each in part])
        return [
            [_for_the_run(each, visible.channels[each.channel]["name"]) for each in part]
            for part in stretches
            if part
        ]


def _for_the_run(message: Message, channel_name: str) -> ChatMessage:
    said = message.model_dump(include={"url", "thread", "author", "text"})
    return ChatMessage(**said, channel=channel_name, at=datetime.fromtimestamp(message.said_at, UTC))
