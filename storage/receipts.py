"""Which requests have been acted on, so that one that arrives twice counts once."""

import hashlib

from storage.sql import Sql, marks

KEPT_SECONDS = 7 * 86400  # Slack retries for a day at most


def claim(sql: Sql, key: str) -> bool:
    """True for the first caller only."""
    return sql.insert("receipts", key=_hash(key), created_at=sql.now())


def release(sql: Sql, key: str, older_than: float | None = None) -> None:
    """It can be claimed again. `older_than` is in seconds."""
    if older_than is None:
        sql.run("DELETE FROM receipts WHERE key = ?", _hash(key))
    else:
        sql.run("DELETE FROM receipts WHERE key = ? AND created_at < ?", _hash(key), sql.now() - older_than)


def claimed(sql: Sql, keys: list[str]) -> set[str]:
    hashes = {_hash(key): key for key in keys}
    found = sql.column(f"SELECT key FROM receipts WHERE key IN ({marks(hashes)})", *hashes)
    return {hashes[each] for each in found}


def note_job(sql: Sql, key: str, job_id: str) -> None:
    sql.upsert("receipts", "key", key=_hash(key), job_id=job_id, created_at=sql.now())


def job_id(sql: Sql, key: str) -> str | None:
    found: str | None = sql.value("SELECT job_id FROM receipts WHERE key = ?", _hash(key))
    return found


def expire(sql: Sql) -> None:
    sql.run("DELETE FROM receipts WHERE created_at < ?", sql.now() - KEPT_SECONDS)


def _hash(key: str) -> str:
    """Receipts outlive a forgotten thread, so they hold nothing readable."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
