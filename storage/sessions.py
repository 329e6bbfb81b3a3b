"""The sessions of browsers that have signed in, by a digest of their cookie."""

from storage.sql import Sql


def begin(sql: Sql, digest: str, token_hash: str, seconds: float) -> None:
    sql.run("DELETE FROM sessions WHERE expires_at < ?", sql.now())
    sql.insert("sessions", digest=digest, token_hash=token_hash, expires_at=sql.now() + seconds)


def is_open(sql: Sql, digest: str) -> bool:
    return bool(sql.value("SELECT 1 FROM sessions WHERE digest = ? AND expires_at >= ?", digest, sql.now()))


def end(sql: Sql, digest: str) -> None:
    sql.run("DELETE FROM sessions WHERE digest = ?", digest)


def token_hashes(sql: Sql) -> list[str]:
    return sql.column("SELECT DISTINCT token_hash FROM sessions")


def end_all(sql: Sql, token_hash: str) -> None:
    sql.run("DELETE FROM sessions WHERE token_hash = ?", token_hash)
