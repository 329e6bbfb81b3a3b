"""Deletes what has grown too old to keep."""

from bot.settings import Settings
from storage import documents, receipts, spending, threads
from storage.spending import DAY
from storage.sql import Sql
from storage.store import Store


async def expire(store: Store, settings: Settings) -> None:
    await store.write(receipts.expire)
    await store.write(spending.expire)
    if settings.retention_days is None:
        return
    seconds = settings.retention_days * DAY
    idle = await store.read(threads.idle, seconds)
    for thread in idle:  # one by one, so that questions need not wait behind all of it
        await store.write(_forget_if_idle, thread, seconds)
    if await store.write(documents.expire_cache, seconds) or idle:
        await store.scrub()


def _forget_if_idle(sql: Sql, thread: str, seconds: float) -> None:
    if threads.is_idle(sql, thread, seconds):
        threads.forget(sql, thread)
