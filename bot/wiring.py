"""Joins jobs to chats and watches, for a server and for a terminal alike. It does not import DBOS."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING

from agent.report.report import Report
from agent.state import RunState
from bot import overview
from bot.chat.job_end import ask_unheard, queue_ending
from bot.jobs.endings import Hooks
from bot.jobs.service import Foreground, JobService
from bot.jobs.worker import open_worker
from bot.settings import Settings
from bot.team import memory
from bot.watches import checks, outcomes
from storage.jobs import JobRecord
from storage.sql import Sql

if TYPE_CHECKING:
    from agent.tasks.dispatcher import Dispatcher


def _on_report(sql: Sql, job: JobRecord, state: RunState) -> None:
    outcomes.keep_baseline(sql, job, state)
    memory.note_research(sql, job, state)


def _on_end(sql: Sql, job: JobRecord, report: Report | None, error: str | None) -> None:
    outcomes.note(sql, job, report, error)
    overview.count(sql, job, report, error)
    if job.origin and not outcomes.is_silent(sql, job, report):
        queue_ending(sql, job, report, error)


HOOKS = Hooks(
    refusal=checks.refusal_to_check,
    baseline=checks.baseline,
    is_silent=outcomes.is_silent,
    on_report=_on_report,
    on_end=_on_end,
    on_unheard=ask_unheard,
    team_memory=memory.team_memory,
)


@asynccontextmanager
async def open_job_service(
    settings: Settings, namespace: str, dispatcher: "Dispatcher | None" = None
) -> AsyncIterator[JobService]:
    """For the terminal and MCP. Raises `StoreError`, here or later, if the store cannot be used."""
    async with open_worker(settings, HOOKS, foreground=True) as worker, AsyncExitStack() as stack:

        async def open_research() -> "Dispatcher":
            if dispatcher:
                return dispatcher
            from bot.research import open_dispatcher

            return await stack.enter_async_context(open_dispatcher(settings, worker.page_cache))

        try:
            yield JobService(worker, namespace, Foreground(worker, open_research))
        finally:
            await worker.halt()  # before the dispatcher that its jobs use is closed
