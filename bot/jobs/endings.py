"""The ways a job ends. Each is one transaction, so a job has exactly one ending and it is never lost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent.baseline import Baseline
from agent.report.report import Report
from agent.report.types import Coverage
from agent.state import RunState
from agent.syntax import is_refresh
from agent.team_memory import TeamMemory
from bot.settings import Settings
from storage import jobs, runs, spending, threads
from storage.jobs import JobRecord, Status
from storage.sql import Sql


@dataclass(frozen=True)
class Hooks:
    """What chats and watches add to a job's start and end. Each runs in the transaction that calls it."""

    refusal: Callable[[Sql, Settings, JobRecord], str | None]  # why a server may not start the job
    baseline: Callable[[Sql, str], Baseline | None]  # what the job of this id compares with
    is_silent: Callable[[Sql, JobRecord, Report | None], bool]  # then nothing of the job is kept
    on_report: Callable[[Sql, JobRecord, RunState], None]
    on_end: Callable[[Sql, JobRecord, Report | None, str | None], None]  # with the report, or the error
    on_unheard: Callable[[Sql, Settings, JobRecord, list[str]], None]  # steering that came too late
    # Outside any transaction. It takes the `Worker`, which stands above this module.
    team_memory: Callable[[Any, JobRecord], TeamMemory | None] = lambda worker, job: None


def finish(sql: Sql, job: JobRecord, state: RunState, report: Report, hooks: Hooks) -> None:
    if is_refresh(job.question.text):  # buttons, watches and history need the question that it stood for
        job.question = job.question.model_copy(update=state.question.model_dump(include={"text", "task"}))
        jobs.update(sql, job.id, question=job.question.model_dump_json())
    if not hooks.is_silent(sql, job, report):
        threads.remember(sql, job.thread, job.scope, state.memory())
    hooks.on_report(sql, job, state)
    spending.charge(sql, job.id, state.budget.priced_cost)
    _end(sql, job, "stopped" if report.ending == "stopped" else "done", hooks, report=report)


def fail(sql: Sql, job: JobRecord, reason: str, hooks: Hooks) -> None:
    spending.waive_if_free(sql, job.id)
    _end(sql, job, "failed", hooks, error=reason)


def stop(sql: Sql, job: JobRecord, hooks: Hooks) -> None:
    """A queued job ends here. A running one is ended by its worker, which reports what it has found."""
    if job.status == "queued":
        stop_unstarted(sql, job, hooks)
    elif job.status == "running":
        jobs.update(sql, job.id, stopping=True)


def stop_unstarted(sql: Sql, job: JobRecord, hooks: Hooks) -> None:
    report = Report(
        question=job.question.text,
        mode="quotes",
        ending="stopped",
        message="Stopped before the research began.",
        coverage=Coverage(level="none", note="Nothing was searched or read."),
    )
    spending.waive_if_free(sql, job.id)
    _end(sql, job, "stopped", hooks, report=report)


def _end(
    sql: Sql,
    job: JobRecord,
    status: Status,
    hooks: Hooks,
    *,
    report: Report | None = None,
    error: str | None = None,
) -> None:
    hooks.on_end(sql, job, report, error)
    if hooks.is_silent(sql, job, report):
        spending.waive_if_free(sql, job.id)
        jobs.remove(sql, job.id)
        return
    jobs.update(sql, job.id, status=status, error=error, ended_at=sql.now(), worker=None)
    if report:
        jobs.save_report(sql, job, report)
    runs.clear(sql, job.id)
    if job.status == "running" and job.question.remarks:
        # Takes colleagues' files off the shelf, unless they were cited. A thread runs one job at a time.
        threads.revise_memories(sql, job.thread, lambda memory: memory)
