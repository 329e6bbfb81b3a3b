"""The corrections that people have asked to have kept, and which jobs have copies of them."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from agent.question import Remark
from agent.report.types import Correction
from storage import threads
from storage.sql import Sql, marks


class CorrectionRecord(BaseModel):
    workspace: str
    number: int = 0  # within its workspace, and never given twice
    audience: str  # the key of the workspace, channel, private thread or person for whom it holds
    person: str
    author: str
    text: str
    url: str = ""
    message_id: str
    thread: str  # that it was said in
    about_job: str | None = None  # the question that it was said about, until that is forgotten
    about_audience: str  # who may see that question
    said_at: float = 0.0

    @property
    def correction(self) -> Correction:
        at = datetime.fromtimestamp(self.said_at, UTC)
        return Correction(number=self.number, author=self.author, said_at=at, text=self.text, url=self.url)


def add(sql: Sql, record: CorrectionRecord) -> CorrectionRecord:
    last = sql.value("SELECT number FROM correction_numbers WHERE workspace = ?", record.workspace) or 0
    record = record.model_copy(update={"number": last + 1, "said_at": sql.now()})
    sql.upsert("correction_numbers", "workspace", workspace=record.workspace, number=record.number)
    sql.insert("corrections", **record.model_dump())
    return record


def get(sql: Sql, workspace: str, number: int) -> CorrectionRecord | None:
    return next(iter(_where(sql, "workspace = ? AND number = ?", workspace, number)), None)


def in_force(
    sql: Sql, workspace: str, audiences: Collection[str], since: float = 0
) -> list[CorrectionRecord]:
    """Newest first."""
    condition = f"workspace = ? AND audience IN ({marks(audiences)}) AND said_at >= ?"
    return _where(sql, condition, workspace, *audiences, since)


def any_for_workspace(sql: Sql, workspace: str) -> bool:
    return bool(sql.value("SELECT 1 FROM corrections WHERE audience = ? LIMIT 1", workspace))


def note_use(sql: Sql, job_id: str, workspace: str, number: int) -> bool:
    """False if the correction or the job has gone."""
    if not (get(sql, workspace, number) and sql.value("SELECT 1 FROM jobs WHERE id = ?", job_id)):
        return False
    sql.insert("correction_uses", job_id=job_id, workspace=workspace, number=number)
    return True


def of_person(sql: Sql, person: str) -> list[CorrectionRecord]:
    return _where(sql, "person = ?", person)


def made_by_message(sql: Sql, platform: str, message_id: str) -> list[CorrectionRecord]:
    return _where(sql, "message_id = ? AND workspace LIKE ?", message_id, f"{platform}:%")


def said_in(sql: Sql, thread: str) -> list[CorrectionRecord]:
    return _where(sql, "thread = ?", thread)


def expire(sql: Sql, seconds: float) -> bool:
    old = _where(sql, "said_at < ?", sql.now() - seconds)
    for thread, copies in remove(sql, old).items():
        threads.erase_copies(sql, thread, copies)
    return bool(old)


def remove(sql: Sql, records: Sequence[CorrectionRecord]) -> dict[str, list[Remark]]:
    """Gives, by thread, the copies that are left to erase."""
    copies: dict[str, list[Remark]] = {}
    query = """SELECT DISTINCT thread FROM jobs
        WHERE id IN (SELECT job_id FROM correction_uses WHERE workspace = ? AND number = ?)"""
    for record in records:
        key = record.workspace, record.number
        said = record.correction
        copy = Remark(author=said.author, text=said.text, url=said.address, said_at=said.said_at)
        for thread in sql.column(query, *key):
            copies.setdefault(thread, []).append(copy)
        for table in ("correction_uses", "corrections"):
            sql.run(f"DELETE FROM {table} WHERE workspace = ? AND number = ?", *key)
    return copies


def _where(sql: Sql, condition: str, *values: Any) -> list[CorrectionRecord]:
    rows = sql.rows(f"SELECT * FROM corrections WHERE {condition} ORDER BY number DESC", *values)
    return [CorrectionRecord(**row) for row in rows]
