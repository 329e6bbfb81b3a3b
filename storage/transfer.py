"""Copies a whole store: into a backup file, or from SQLite into PostgreSQL."""

import secrets
from contextlib import closing
from pathlib import Path

from agent.errors import InputError
from storage import workers
from storage.migrations import tables
from storage.sql import Sql, marks
from storage.sqlite import Sqlite
from storage.store import migrate

_NOT_WORTH_COPYING = ("workers", "edits", "pages")
_KEYS_AT_ONCE = 20  # a row can hold a whole PDF


def back_up(source: Sql, path: Path) -> int:
    """Writes one moment of the store to an SQLite file, while others go on. Gives the number of jobs."""
    if path.exists():
        raise InputError(f"{path} exists already: name a new file for the backup.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist: make it, or name another.")
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")  # so that a backup is whole or absent
    try:
        with source.transaction(writing=True):
            migrate(source)
        with closing(Sqlite(partial)) as target, source.transaction(writing=False):
            copied = _copy(source, target)
        partial.rename(path)
    finally:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{partial}{suffix}").unlink(missing_ok=True)
    return copied


def move(path: Path, target: Sql, *, quiet_seconds: float) -> int:
    """Fills an empty store from an SQLite file, all or nothing. Gives the number of jobs."""
    if not path.is_file():
        raise InputError(f"There is no database at {path}: check FOOTNOTE_DATA_DIR, or name a backup file.")
    with closing(Sqlite(path)) as source, source.transaction(writing=True):
        migrate(source)
        if any(silence < quiet_seconds for silence in workers.silences(source).values()):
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
        return int(target.value("SELECT COUNT(*) FROM jobs"))


def _copy_table(source: Sql, target: Sql, table: str, column: str) -> None:
    keys = source.column(f"SELECT DISTINCT {column} FROM {table}")
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        batch = keys[start : start + _KEYS_AT_ONCE]
        for row in source.rows(f"SELECT * FROM {table} WHERE {column} IN ({marks(batch)})", *batch):
            target.insert(table, **row)
