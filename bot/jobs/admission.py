"""Whether there is room and budget for another job. It is decided in the transaction that adds the job."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from adapters.desk import Busy
from agent.report.wording import counted
from bot.settings import Settings
from storage import progress, queue, spending
from storage.jobs import JobRecord
from storage.spending import Spent
from storage.sql import Sql


@dataclass(frozen=True)
class Allowance:
    """One person's or one workspace's day."""

    subject: str  # "You have", as the start of a sentence
    spent: Spent
    max_questions: int | None
    max_usd: float | None

    def reached(self) -> str | None:
        if self.max_questions is not None and self.spent.questions >= self.max_questions:
            return counted(self.max_questions, "question")
        if self.max_usd is not None and self.spent.usd >= self.max_usd:
            return f"${self.max_usd:.2f}"
        return None


def admit(sql: Sql, settings: Settings, job: JobRecord) -> JobRecord:
    """Raises `Busy`, and then has changed nothing. Limits bind what a server runs, not one's own terminal."""
    if not job.foreground:
        check_daily_limits(sql, settings, job.person, job.workspace)
        _check_room(sql, settings, job.person)
    return enqueue(sql, job)


def enqueue(sql: Sql, job: JobRecord) -> JobRecord:
    job = queue.add(sql, job)
    spending.count(sql, job)
    if job.origin:
        progress.add(sql, job.id, job.namespace)
    return job


def allowances(sql: Sql, settings: Settings, person: str, workspace: str) -> Iterator[Allowance]:
    if person:
        spent = spending.today(sql, "person", person)
        yield Allowance("You have", spent, settings.user_daily_questions, settings.user_daily_usd)
    spent = spending.today(sql, "workspace", workspace)
    yield Allowance(
        "This workspace has", spent, settings.workspace_daily_questions, settings.workspace_daily_usd
    )


def check_daily_limits(sql: Sql, settings: Settings, person: str, workspace: str) -> None:
    for allowance in allowances(sql, settings, person, workspace):
        if limit := allowance.reached():
            raise Busy(
                f"{allowance.subject} reached the daily limit of {limit}, which lifts {midnight(sql)}."
            )


def midnight(sql: Sql) -> str:
    hours, minutes = divmod(math.ceil(spending.seconds_until_tomorrow(sql) / 60), 60)
    return f"at 00:00 UTC, in {hours} h {minutes} min" if hours else f"at 00:00 UTC, in {minutes} min"


def _check_room(sql: Sql, settings: Settings, person: str) -> None:
    load = queue.load(sql)
    room = settings.max_queued_jobs + load.slots - load.running - load.queued
    if room <= 0:
        raise Busy("The queue is full: ask again in a few minutes, when some questions have been answered.")
    # The last tenth is kept for those who have asked nothing yet, so that nobody can lock the others out.
    if room <= settings.max_queued_jobs // 10 and person and queue.unfinished_of(sql, person):
        raise Busy("The queue is nearly full: ask again when your earlier questions have been answered.")
