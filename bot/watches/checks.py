"""A check is a job in the watch's thread, so it has a job's order, limits and crash safety, but no voice."""

from dataclasses import dataclass
from pathlib import Path

from adapters.chat import Notice
from adapters.jobs import Busy
from agent.audience import Reach
from agent.baseline import Baseline
from agent.question import Question
from bot.jobs.admission import admit
from bot.jobs.scope import scope_of
from bot.messaging import access
from bot.messaging.origin import ChatOrigin
from bot.messaging.outbox import queue_message
from bot.settings import Settings
from bot.team.reach import confined
from bot.watches.schedule import Cron, Schedule
from storage import jobs, watches
from storage.jobs import UNKNOWN, JobRecord, Scope
from storage.sql import Sql
from storage.watches import Watch

WATCHED_OTHER_CORPUS = "It was answered from a corpus that this server does not have: watch it anew."


@dataclass(frozen=True)
class Owner:
    """A chat watch's owner and readers, as the platform has them now."""

    asked: ChatOrigin
    reach: Reach


def cron(watch: Watch) -> Cron:
    return Schedule.model_validate_json(watch.schedule).cron(watch.created_at, watch.zone or "UTC")


def watched_job(sql: Sql, watch: Watch) -> JobRecord:
    job = jobs.get(sql, watch.job_id)
    assert job  # a watch is deleted with its job
    return job


def corpus_of(sql: Sql, settings: Settings, watch: Watch) -> list[Path]:
    """That a terminal's watch was asked with. Earlier releases noted only a `--corpus`, not the setting."""
    scope = watched_job(sql, watch).scope
    if scope == UNKNOWN:
        return list(map(Path, watch.corpus)) or settings.corpus
    return list(map(Path, Scope.model_validate_json(scope).corpus))


def begin_if_due(sql: Sql, settings: Settings, watch_id: str, tick: float, owner: Owner | None) -> None:
    """However many workers call this, and however many checks were missed, it begins one."""
    watch, now = watches.get(sql, watch_id), max(sql.now(), tick)
    if watch is None or not watch.is_due(now):
        return
    try:
        begin(sql, settings, watch, now=now, owner=owner)
    except Busy as refusal:  # it stays due, and so goes on when the refusal lifts
        if watch.outcome != "held":
            announce(sql, watch, f"The watch on “{watched_job(sql, watch).question.text}” waits. {refusal}")
        watches.update(sql, watch.id, outcome="held", note=str(refusal))


def begin(
    sql: Sql,
    settings: Settings,
    watch: Watch,
    *,
    now: float,
    worker: str | None = None,
    owner: Owner | None = None,
) -> str:
    """Gives the id of the check's job. With a `worker`, it runs in that one's foreground. Raises `Busy`."""
    job = jobs.get(sql, watch.check_id or "")
    if worker and job and not job.over and job.worker is None:  # left by a server that may not come back
        jobs.remove(sql, job.id)
        job = None
    if job is None or job.over:
        job = admit(sql, settings, _check_job(sql, settings, watch, worker, owner))
    due_at = watch.due_at or now
    while due_at <= now:
        due_at = cron(watch).next_check(due_at)
    watches.update(sql, watch.id, check_id=job.id, due_at=due_at)
    return job.id


def refusal_to_check(sql: Sql, settings: Settings, job: JobRecord) -> str | None:
    """Why a server with these settings may not run the job, if it is a check."""
    watch = watches.checked_by(sql, job.id)
    if watch and not scope_of(settings, job.namespace).covers(watched_job(sql, watch).scope):
        return WATCHED_OTHER_CORPUS
    return None


def baseline(sql: Sql, job_id: str) -> Baseline | None:
    """What the job compares with, if it is a check."""
    watch = watches.checked_by(sql, job_id)
    return watches.baseline(sql, watch.job_id) if watch else None


def announce(sql: Sql, watch: Watch, text: str) -> None:
    """In the watch's thread, if that is in a chat."""
    first = watched_job(sql, watch)
    if first.origin and (place := ChatOrigin.of(first).place):
        queue_message(sql, place, Notice(text=text))


def _check_job(
    sql: Sql, settings: Settings, watch: Watch, worker: str | None, owner: Owner | None
) -> JobRecord:
    first = watched_job(sql, watch)
    question = Question(text=first.question.text, task="recheck", use_model=first.question.use_model)
    if watch.origin is None:
        same = first.model_dump(include={"namespace", "thread", "workspace"})
        return JobRecord(**same, question=question, foreground=worker is not None, worker=worker)
    if owner is None:
        raise Busy("The platform would not say whether its owner may still ask.")
    asked = owner.asked.model_copy(update={"place": ChatOrigin.of(first).place})
    if refusal := access.refusal(sql, settings, asked.incoming):
        raise Busy(refusal)
    question.use_corpus = first.question.use_corpus and access.may_use_corpus(settings, asked.incoming)
    return asked.job(confined(sql, settings, asked, question, owner.reach), ready=True)
