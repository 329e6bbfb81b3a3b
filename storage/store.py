"""The store as a whole: opens it, runs its transactions off the event loop, backs it up and moves it.

A transaction is a plain function whose first argument is the `Sql`, so small ones compose into larger ones:

    job = await store.read(jobs.get, job_id)
"""

import asyncio
import secrets
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from agent.errors import InputError
from storage import queue
from storage.migrations import MIGRATIONS, tables
from storage.sql import Sql, StoreError, marks
from storage.sqlite import Sqlite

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
        written = asyncio.wrap_future(job)
        # Else asyncio logs a failure that a cancelled caller no longer waits for.
        written.add_done_callback(lambda _: written.cancelled() or written.exception())
        await asyncio.wait([written])
        return written.result()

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


_FETCHED_AGAIN = ("pages", "history_platforms", "history_passes", "history_messages", "history_postings")
_NOT_WORTH_COPYING = ("workers", "edits", *_FETCHED_AGAIN)
_KEYS_AT_ONCE = 20  # a row can hold a whole PDF


def back_up(source: Sql, path: Path) -> int:
    """Writes one moment of the store to an SQLite file, while others go on. Gives the number of jobs."""
    if path.exists():
        raise InputError(f"{path} exists already: name a new file for the backup.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist: make it, or name another.")
    unfinished = path.with_name(f".{path.name}.{secrets.token_hex(4)}")  # so that a backup is whole or absent
    try:
        with source.transaction(writing=True):
            migrate(source)
        with closing(Sqlite(unfinished)) as target, source.transaction(writing=False):
            copied = _copy(source, target)
        unfinished.rename(path)
    finally:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{unfinished}{suffix}").unlink(missing_ok=True)
    return copied


def move(path: Path, target: Sql, *, quiet_seconds: float) -> int:
    """Fills an empty store from an SQLite file, all or nothing. Gives the number of jobs."""
    if not path.is_file():
        raise InputError(f"There is no database at {path}: check FOOTNOTE_DATA_DIR, or name a backup file.")
    with closing(Sqlite(path)) as source, source.transaction(writing=True):
        migrate(source)
        if any(silence < quiet_seconds for silence in queue.silences(source).values()):
            raise InputError(f"Footnote is still using {path}: stop it, wait a few seconds, and try again.")
        return _copy(source, target)


def _copy(source: Sql, target: Sql) -> int:
    with target.transaction(writing=True):
        migrate(target)
        if target.value("SELECT 1 FROM jobs LIMIT 1"):
            raise InputError(
                "The target database holds jobs already: set FOOTNOTE_DATABASE_URL to an empty one."
            )
        for table, column in tables().items():
            if table not in _NOT_WORTH_COPYING:
                _copy_table(source, target, table, column)
        target.run("UPDATE history_channels SET size = 0, is_complete = 0")
        return int(target.value("SELECT COUNT(*) FROM jobs"))


def _copy_table(source: Sql, target: Sql, table: str, column: str) -> None:
    keys = source.column(f"SELECT DISTINCT {column} FROM {table}")
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        batch = keys[start : start + _KEYS_AT_ONCE]
        for row in source.rows(f"SELECT * FROM {table} WHERE {column} IN ({marks(batch)})", *batch):
            target.insert(table, **row)
