"""What the end of a job means in its chat: its report is sent, and unheard steering is asked next."""

from adapters.chat import Action, Answer, Notice
from adapters.jobs import Busy
from agent.question import Question
from agent.report.report import Report
from bot.chat import exporting
from bot.jobs.admission import admit
from bot.messaging.origin import ChatOrigin
from bot.messaging.outbox import OutboxMessage, queue_message
from bot.settings import Settings
from bot.watches.outcomes import is_watchable
from storage import chat_state, jobs
from storage.jobs import JobRecord
from storage.sql import Sql

KEPT_LIMITS = {"use_corpus", "reach", "instructions", "language"}


def queue_ending(sql: Sql, job: JobRecord, report: Report | None, error: str | None) -> None:
    asked = ChatOrigin.of(job)
    reply_to = asked.message if _needs_pointing_out(sql, job, asked) else None
    content = (
        Answer(report=report, job_id=job.id, actions=_actions(job, report), reply_to=reply_to)
        if report
        else Notice(text=error or "", job_id=job.id, actions=["retry"])
    )
    message = OutboxMessage(place=asked.place, content=content, asker=asked.incoming)
    chat_state.add_outgoing(sql, job.id, job.namespace, job.thread, message.stored())
    if report and asked.place:
        exporting.queue_wanted(sql, job, report)


def ask_unheard(sql: Sql, settings: Settings, job: JobRecord, unheard: list[str]) -> None:
    """Steering that came too late is the thread's next question."""
    asked = ChatOrigin.of(job)
    question = Question(text="\n".join(unheard), **job.question.model_dump(include=KEPT_LIMITS))
    asked.incoming = asked.incoming.model_copy(update={"text": question.text, "attachments": []})
    asked.repeats = False
    try:
        admit(sql, settings, asked.job(question, ready=True))
    except Busy as refusal:
        text = f"Your last message came too late for this answer, and I cannot start another. {refusal}"
        queue_message(sql, asked.place or asked.incoming.place, Notice(text=text))


def _needs_pointing_out(sql: Sql, job: JobRecord, asked: ChatOrigin) -> bool:
    """Whether a reader of the thread could take the report for the answer to another message."""
    if asked.private or asked.incoming.kind not in ("mention", "thread") or job.question.task == "recheck":
        return False
    return job.talked_over or any(
        other.person != job.person or other.created_at > job.created_at
        for other in jobs.in_thread(sql, job.thread, limit=20)
        if other.question.task != "recheck"
    )


def _actions(job: JobRecord, report: Report) -> list[Action]:
    searched_deeply = job.question.task == "deep" and report.ending == "answered"
    offered: dict[Action, bool] = {
        "evidence": bool(report.citations or report.calculations or report.warnings),
        "deeper": job.question.task != "verify" and report.ending != "needs_input" and not searched_deeply,
        "retry": report.ending == "no_model_left" and job.question.task != "recheck",
        "watch": is_watchable(job.question.task, report),
    }
    return [action for action, is_offered in offered.items() if is_offered]
