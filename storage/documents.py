"""Whole documents: each thread's shelf, and the cache of public pages that all threads share."""

import asyncio
import hashlib
import logging
from typing import Any

from pydantic import Field

from agent.reading.document import CachedPage, Document
from storage.sql import Sql, StoreError
from storage.store import Store

VALIDATORS = {"etag", "last_modified"}

log = logging.getLogger(__name__)


class _PackedPage(Document):
    caching: dict[str, Any] = Field(default_factory=dict)  # the fields of a `CachedPage` that have no column


class StoredShelf:
    """A document is stored once, however many threads have read it, and only those can get it."""

    def __init__(self, store: Store, thread: str) -> None:
        self._store = store
        self._thread = thread

    async def put(self, document: Document) -> None:
        digest, packed = await asyncio.to_thread(lambda: (document.digest, document.pack()))
        await self._store.write(self._shelve, digest, document.url, packed)

    async def get(self, digest: str) -> Document | None:
        query = "SELECT packed FROM shelves JOIN documents USING (digest) WHERE thread = ? AND digest = ?"
        packed = await self._store.read(lambda sql: sql.value(query, self._thread, digest))
        return await asyncio.to_thread(Document.unpack, packed) if packed else None

    def _shelve(self, sql: Sql, digest: str, url: str, packed: bytes) -> None:
        if sql.value("SELECT 1 FROM jobs WHERE thread = ? LIMIT 1", self._thread):  # else just forgotten
            sql.insert("documents", digest=digest, url_hash=_hash(url), packed=packed)
            sql.insert("shelves", thread=self._thread, digest=digest)


class StoredPageCache:
    """Drops the pages that were confirmed longest ago. A fault of the store is only a miss."""

    def __init__(self, store: Store, max_bytes: int) -> None:
        self._store = store
        self._max_bytes = max_bytes

    async def get(self, url: str) -> CachedPage | None:
        query = "SELECT etag, last_modified, packed FROM pages WHERE url_hash = ?"
        try:
            row = await self._store.read(lambda sql: sql.row(query, _hash(url)))
        except StoreError:
            return None
        if row is None:
            return None
        fields = dict(await asyncio.to_thread(_PackedPage.unpack, row.pop("packed")))
        caching = fields.pop("caching")
        return CachedPage(document=Document(**fields), **caching, **row)

    async def put(self, url: str, page: CachedPage) -> None:
        caching = page.model_dump(exclude={"document", *VALIDATORS})
        packed = await asyncio.to_thread(_PackedPage(**dict(page.document), caching=caching).pack)
        try:
            await self._store.write(self._keep, url, page, packed)
        except StoreError as error:
            log.warning("A page was not cached. %s", error)

    async def drop(self, url: str) -> None:
        await self._store.write(lambda sql: sql.run("DELETE FROM pages WHERE url_hash = ?", _hash(url)))

    def _keep(self, sql: Sql, url: str, page: CachedPage, packed: bytes) -> None:
        sql.run("DELETE FROM pages WHERE url_hash = ?", _hash(url))
        if len(packed) <= self._max_bytes:
            shrink_cache(sql, self._max_bytes - len(packed))
            validators = page.model_dump(include=VALIDATORS)
            sql.insert(
                "pages",
                url_hash=_hash(url),
                stored_at=sql.now(),
                size=len(packed),
                packed=packed,
                **validators,
            )


def shelved(sql: Sql, thread: str, digest: str, url: str) -> list[bytes]:
    """Packed: that document of the thread, or without a digest each of its versions of the address."""
    column, value = ("digest", digest) if digest else ("url_hash", _hash(url))
    query = f"SELECT packed FROM shelves JOIN documents USING (digest) WHERE thread = ? AND {column} = ?"
    return sql.column(query, thread, value)


def shrink_cache(sql: Sql, max_bytes: int) -> None:
    excess = sql.value("SELECT COALESCE(SUM(size), 0) FROM pages") - max_bytes
    while excess > 0:
        (oldest,) = sql.rows("SELECT url_hash, size FROM pages ORDER BY stored_at LIMIT 1")
        sql.run("DELETE FROM pages WHERE url_hash = ?", oldest["url_hash"])
        excess -= oldest["size"]


def expire_cache(sql: Sql, seconds: float) -> int:
    return sql.run("DELETE FROM pages WHERE stored_at < ?", sql.now() - seconds)


def _hash(url: str) -> str:
    """A URL can be too long for an index."""
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()
