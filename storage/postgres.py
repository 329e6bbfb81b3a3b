"""PostgreSQL, for workers on several machines."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psycopg
from psycopg import errors
from psycopg.rows import dict_row

from storage.migrations import MIGRATIONS, statements
from storage.sql import Row, Sql, StoreError

WRITER_LOCK = 0x466F6F746E6F7465  # "Footnote"
# The idle timeout frees the writer's lock when a worker freezes in the middle of a transaction.
_SESSION = (
    "SET search_path = footnote; SET lock_timeout = '15s'; SET idle_in_transaction_session_timeout = '10s'"
)


class Postgres(Sql):
    def __init__(self, url: str) -> None:
        self._url = url

    @cached_property
    def _connection(self) -> psycopg.Connection[Row]:
        connection = psycopg.connect(
            self._url,
            autocommit=True,
            row_factory=dict_row,
            client_encoding="utf8",
            connect_timeout=10,
            tcp_user_timeout=15_000,
            keepalives_idle=10,
        )
        connection.execute(_SESSION)
        return connection

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        try:
            self._begin(writing)
            try:
                yield
                self._connection.commit()
            finally:
                if not self._connection.closed:
                    self._connection.rollback()
        except (
            psycopg.OperationalError,
            errors.InsufficientPrivilege,
            errors.ReadOnlySqlTransaction,
            errors.IdleInTransactionSessionTimeout,
        ) as error:
            self.close()
            raise StoreError(_explain(error)) from error

    def _begin(self, writing: bool) -> None:
        begin = "BEGIN ISOLATION LEVEL " + (
            f"READ COMMITTED; SELECT pg_advisory_xact_lock({WRITER_LOCK})" if writing else "REPEATABLE READ"
        )
        connection = self._connection
        try:
            connection.execute(begin)
        except psycopg.OperationalError:
            if not connection.closed:
                raise
            self.close()  # the server has restarted since this connection was last used
            self._connection.execute(begin)

    def run(self, query: str, *values: Any) -> int:
        return self._execute(query, values).rowcount

    def rows(self, query: str, *values: Any) -> list[Row]:
        return self._execute(query, values).fetchall()

    def _execute(self, query: str, values: tuple[Any, ...]) -> psycopg.Cursor[Row]:
        return self._connection.execute(query.replace("?", "%s"), [_storable(value) for value in values])

    def now(self) -> float:
        return float(self.value("SELECT extract(epoch FROM clock_timestamp())"))

    def migrate(self) -> set[str]:
        if not self.value("SELECT to_regnamespace('footnote')"):
            self.run("CREATE SCHEMA footnote")
        self.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        for name in MIGRATIONS:
            if self.insert("migrations", name=name):
                for statement in statements(name):
                    self.run(statement)
        return set(self.column("SELECT name FROM migrations"))

    def scrub(self) -> None:
        """Left to the server's autovacuum."""

    def close(self) -> None:
        if connection := self.__dict__.pop("_connection", None):
            connection.close()


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return value.replace("\0", "")
    return int(value) if isinstance(value, bool) else value


def _explain(error: psycopg.Error) -> str:
    if isinstance(error, errors.DiskFull):
        return "PostgreSQL's disk is full: free some space."
    if isinstance(error, errors.LockNotAvailable):
        return "Another program keeps Footnote's tables in PostgreSQL locked: end its transaction."
    reason = " ".join(str(error).partition("\n")[0].rpartition("failed:")[2].split())
    return f"PostgreSQL cannot be used ({reason}): check the server and FOOTNOTE_DATABASE_URL."
