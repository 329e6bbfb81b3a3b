"""Browsers' sessions, kept in the store so that they hold across restarts and servers."""

import asyncio
from typing import Self

from adapters.jobs import Busy
from bot.jobs.scope import token_hash
from bot.settings import Settings
from storage import sessions
from storage.sql import StoreError
from storage.store import Store


class StoredSessions:
    def __init__(self, store: Store, hashed_token: str) -> None:
        self._store, self._hashed_token = store, hashed_token

    @classmethod
    async def open(cls, store: Store, settings: Settings) -> Self:
        """Ends those that began under another token, so that going back to it revives none."""
        own = ""
        for stored in await store.read(sessions.token_hashes):
            if stored == await asyncio.to_thread(token_hash, settings, stored.partition(":")[0]):
                own = stored
            else:
                await store.write(sessions.end_all, stored)
        return cls(store, own or await asyncio.to_thread(token_hash, settings))

    async def begin(self, digest: str, seconds: float) -> None:
        await self._store.write(sessions.begin, digest, self._hashed_token, seconds)

    async def is_open(self, digest: str) -> bool:
        try:
            return await self._store.read(sessions.is_open, digest)
        except StoreError as error:
            raise Busy("Footnote cannot reach its database: try again later.") from error

    async def end(self, digest: str) -> None:
        await self._store.write(sessions.end, digest)
