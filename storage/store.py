"""Runs transactions off the event loop.

A transaction is a plain function whose first argument is the `Sql`, so small ones compose into larger ones:

    job = await store.read(jobs.get, job_id)
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from agent.errors import InputError
from storage.migrations import MIGRATIONS
from storage.sql import Sql, StoreError

P = ParamSpec("P")
T = TypeVar("T")

DATABASE_FILE = "footnote.db"
READERS = 3


class Store:
    def __init__(self, connect: Callable[[], Sql]) -> None:
        self._connect = connect
        self._connections: dict[int, Sql] = {}
        self._fault = ""
        self._fault_at = self._blocked_until = float("-inf")
        self._writer = ThreadPoolExecutor(1, "store-writer")
        self._readers = ThreadPoolExecutor(READERS, "store-reader")

    async def read(self, work: Callable[Concatenate[Sql, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        job = self._readers.submit(self._transact, lambda sql: work(sql, *args, **kwargs), writing=False)
        return await asyncio.wrap_future(job)

    async def write(self, work: Callable[Concatenate[Sql, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Writes take effect in the order of their calls, even if the caller is cancelled meanwhile."""
        job = self._writer.submit(self._write, lambda sql: work(sql, *args, **kwargs), time.monotonic())
        return await asyncio.shield(asyncio.wrap_future(job))

    def recent_fault(self, seconds: float) -> str | None:
        return self._fault if time.monotonic() - self._fault_at < seconds else None

    async def scrub(self) -> None:
        await asyncio.wrap_future(self._writer.submit(lambda: self._connection().scrub()))

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()
        for connection in self._connections.values():
            connection.close()

    def _connection(self) -> Sql:
        if (thread := threading.get_ident()) not in self._connections:
            self._connections[thread] = self._connect()
        return self._connections[thread]

    def _write(self, work: Callable[[Sql], T], asked_at: float) -> T:
        if asked_at < self._blocked_until:  # else each write in the line would wait out the same lock again
            raise StoreError(self._fault)
        began = time.monotonic()
        try:
            return self._transact(work, writing=True)
        except StoreError as error:
            self._fault, self._fault_at = str(error), time.monotonic()
            if self._fault_at - began > 1:
                self._blocked_until = self._fault_at
            raise

    def _transact(self, work: Callable[[Sql], T], *, writing: bool) -> T:
        sql = self._connection()
        with sql.transaction(writing=writing):
            return work(sql)


@asynccontextmanager
async def open_store(data_dir: Path, database_url: str | None = None) -> AsyncIterator[Store]:
    """PostgreSQL if there is a URL, else SQLite in the folder. Brings the schema up to date."""
    store = Store(connector(data_dir, database_url))
    try:
        await store.write(migrate)
        yield store
    finally:
        await asyncio.to_thread(store.close)


def connector(data_dir: Path, database_url: str | None = None) -> Callable[[], Sql]:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The data folder {data_dir} cannot be made ({error.strerror}): change FOOTNOTE_DATA_DIR."
        ) from None
    if database_url is None:
        from storage.sqlite import Sqlite

        return partial(Sqlite, data_dir / DATABASE_FILE)

    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    from storage.postgres import Postgres

    try:
        is_valid = database_url.startswith(("postgresql://", "postgres://")) and conninfo_to_dict(
            database_url
        )
    except ProgrammingError:  # its message would show the password
        is_valid = False
    if not is_valid:
        raise InputError(
            "FOOTNOTE_DATABASE_URL is not valid: write it as postgresql://USER:PASSWORD@HOST/DATABASE, "
            "or leave it unset for SQLite."
        )
    return partial(Postgres, database_url)


def migrate(sql: Sql) -> None:
    if sql.migrate() - MIGRATIONS.keys():
        raise StoreError("The database was written by a newer Footnote: upgrade this one.")
