"""What the store needs from a database. All SQL in this package runs unchanged on SQLite and PostgreSQL."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

Row = dict[str, Any]


class StoreError(Exception):
    """The database cannot be used just now, and nothing was changed. The message names cause and fix."""


class Sql(ABC):
    """One connection, for one thread at a time. Placeholders are `?`, and flags are stored as 0 or 1."""

    @abstractmethod
    def transaction(self, *, writing: bool) -> AbstractContextManager[None]:
        """Connects if need be. One writer at a time across all processes, and readers see one moment."""

    @abstractmethod
    def run(self, query: str, *values: Any) -> int:
        """Gives the number of rows changed."""

    @abstractmethod
    def rows(self, query: str, *values: Any) -> list[Row]: ...

    @abstractmethod
    def now(self) -> float:
        """The database's clock, which all machines share."""

    @abstractmethod
    def migrate(self) -> set[str]:
        """Applies the pending migrations, and names all that the database has had."""

    @abstractmethod
    def scrub(self) -> None:
        """Removes what deleted rows have left on disk, as far as a client can. Not in a transaction."""

    @abstractmethod
    def close(self) -> None: ...

    def row(self, query: str, *values: Any) -> Row | None:
        return next(iter(self.rows(query, *values)), None)

    def column(self, query: str, *values: Any) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(query, *values)]

    def value(self, query: str, *values: Any) -> Any:
        return next(iter(self.column(query, *values)), None)

    def insert(self, table: str, /, **row: Any) -> bool:
        """False if a row with this key is there already."""
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks(row)}) ON CONFLICT DO NOTHING"
        return self.run(query, *row.values()) == 1

    def upsert(self, table: str, key: str, /, **row: Any) -> None:
        changes = ", ".join(f"{name} = excluded.{name}" for name in row if name != key)
        query = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks(row)})"
        self.run(f"{query} ON CONFLICT ({key}) DO UPDATE SET {changes}", *row.values())

    def next_number(self, table: str) -> int:
        """For a table's `number` column. Safe because there is only one writer."""
        return int(self.value(f"SELECT COALESCE(MAX(number), 0) + 1 FROM {table}"))


def marks(values: Any) -> str:
    """Placeholders for `IN (...)` or `VALUES (...)`."""
    return ", ".join("?" * len(values)) or "NULL"
