"""The default database: one SQLite file, which several processes on one machine may share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from sqlite_utils import Database, Migrations

from storage.migrations import MIGRATIONS, statements
from storage.sql import Row, Sql, StoreError

LOCK_SECONDS = 10.0
_FAULTS = {
    sqlite3.SQLITE_FULL: "The disk that holds {path} is full: free some space.",
    sqlite3.SQLITE_IOERR: "{path} could not be read or written: check that its disk works and has room.",
    sqlite3.SQLITE_BUSY: "Another program keeps {path} locked: close that program.",
    sqlite3.SQLITE_READONLY: "{path} is read-only: make it writable, or change FOOTNOTE_DATA_DIR.",
    sqlite3.SQLITE_CANTOPEN: "{path} cannot be opened: check its permissions, or change FOOTNOTE_DATA_DIR.",
    sqlite3.SQLITE_CORRUPT: "{path} is damaged: restore a backup, or move the file away to start afresh.",
    sqlite3.SQLITE_NOTADB: "{path} is not a database: restore a backup, or move it away to start afresh.",
}


class Sqlite(Sql):
    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _db(self) -> Database:
        with suppress(OSError):  # if the file cannot be made, connecting says why
            self.path.touch(mode=0o600, exist_ok=False)
        connection = sqlite3.connect(
            self.path, timeout=LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        db = Database(connection, execute_plugins=False)
        self._enable_wal(db)
        for pragma in ("synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
            db.execute(f"PRAGMA {pragma}")
        return db

    def _enable_wal(self, db: Database) -> None:
        # SQLite does not wait for the lock that this takes, and two first starts can meet here.
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return db.enable_wal()
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        with self._explaining_faults():
            self._db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            try:
                yield
                self._db.commit()
            finally:
                self._db.rollback()

    def run(self, query: str, *values: Any) -> int:
        return self._db.execute(query, values).rowcount

    def rows(self, query: str, *values: Any) -> list[Row]:
        cursor = self._db.execute(query, values)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def now(self) -> float:
        return time.time()

    def migrate(self) -> set[str]:
        migrations = Migrations("footnote")
        for name in MIGRATIONS:
            migrations(name=name)(partial(_apply, name))  # type: ignore[type-var]
        migrations.apply(self._db)
        return {migration.name for migration in migrations.applied(self._db)}

    def scrub(self) -> None:
        with self._explaining_faults():
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        if db := self.__dict__.pop("_db", None):
            db.close()

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if sentence := _FAULTS.get(_code(error)):
                raise StoreError(sentence.format(path=self.path)) from error
            raise


def _apply(name: str, db: Database) -> None:
    for statement in statements(name):
        db.execute(statement)


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # the rest only refines it
