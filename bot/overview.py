"""Counts each job as it ends, and sums the counts up for the operator's page.

A question's words are shown only if it was asked on the web page, or in a channel that was public then
and still is, and only by a server whose corpus and token cover it.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from adapters.chat import Chat, ChatError
from adapters.overview import Figures, Overview, ShownQuestion
from agent.report.report import Report
from bot.jobs.heartbeat import ABANDONED
from bot.jobs.runner import KILLS_THE_PROCESS
from bot.jobs.scope import OTHER_CORPUS, scope_of
from bot.jobs.worker import Worker
from bot.messaging.origin import ChatOrigin
from storage import jobs, outcomes, spending
from storage.jobs import JobRecord, Scope
from storage.outcomes import Listing, Outcome
from storage.spending import DAY
from storage.sql import Sql

WEB = "desk:web"
SURFACES = {WEB: "Web page", "desk:api": "API", "desk:mcp": "MCP"}
# By how Footnote's own message begins. The rest of it can name a private file or channel.
FAILURES = {
    "The research failed": "Error in Footnote",
    KILLS_THE_PROCESS: "Error in Footnote",
    "I cannot ": "Could not post in the chat",
    ABANDONED: "Interrupted",
    OTHER_CORPUS: "Interrupted",
}
REFUSED = "Refused by a check or a limit"
CUT_SHORT = {"out_of_budget": "Cut short by a limit", "no_model_left": "No model answered"}
MOST_UNANSWERED, MOST_LISTED = 200, 20
JOBS_AT_ONCE = 100
ASKING_SECONDS = 5


def count(sql: Sql, job: JobRecord, report: Report | None, error: str | None) -> None:
    """In the transaction that ends the job."""
    outcomes.save(sql, _outcome(sql, job, report, error))


class OverviewService:
    def __init__(self, worker: Worker, chats: Mapping[str, Chat]) -> None:
        self._worker = worker
        self._chats = chats
        self._scope = scope_of(worker.settings, WEB)
        self._is_complete = False

    async def count_earlier(self) -> None:
        """The jobs that an earlier release ended, newest first."""

        def read(sql: Sql, before: int) -> dict[int, Outcome]:
            found = outcomes.uncounted(sql, before, JOBS_AT_ONCE).items()
            return {number: _outcome(sql, job, jobs.report(sql, job.id), job.error) for number, job in found}

        def save(sql: Sql, batch: dict[int, Outcome]) -> None:
            for outcome in batch.values():
                outcomes.save(sql, outcome)

        before = 2**62
        while batch := await self._worker.recall(read, before):
            await self._worker.persist(save, batch)
            before = min(batch)
        self._is_complete = True

    async def overview(self, days: int, step: int) -> Overview:
        store, is_complete = self._worker.store, self._is_complete
        first_day = int(await store.read(lambda sql: sql.now()) // DAY) - days + 1
        places = await self._still_public(await store.read(outcomes.public_places, first_day))

        def read(sql: Sql) -> Overview:
            namespaces = {WEB, *self._chats}
            scopes = {each for name in namespaces for each in jobs.covered_scopes(sql, name, self._scope)}

            def listed(listing: Listing, limit: int) -> list[tuple[JobRecord, str]]:
                return outcomes.listed(sql, listing, first_day, places, scopes, limit)

            steps = _steps(sql, first_day, days, step)
            return Overview(
                total=_total(sql, steps, first_day, days),
                step=step,
                steps=steps,
                unanswered=_grouped(sql, [job for job, _ in listed("unanswered", MOST_UNANSWERED)]),
                complaints=[_shown(*each) for each in listed("complaints", MOST_LISTED)],
                failed=[_shown(*each) for each in listed("failed", MOST_LISTED)],
                is_complete=is_complete,
            )

        return await store.read(read)

    async def _still_public(self, places: list[str]) -> list[str]:
        """Unknown means no."""
        public = [WEB]
        for platform, chat in self._chats.items():
            prefix = f"{platform}:"
            if ids := [each.removeprefix(prefix) for each in places if each.startswith(prefix)]:
                with suppress(ChatError, TimeoutError):
                    async with asyncio.timeout(ASKING_SECONDS):
                        public += [prefix + each for each in await chat.public_among(ids)]
        return public


def _outcome(sql: Sql, job: JobRecord, report: Report | None, error: str | None) -> Outcome:
    ended_at = job.ended_at or sql.now()
    outcome = Outcome(
        job_id=job.id,
        day=int(ended_at // DAY),
        surface=_surface(job),
        public_in=_public_in(job),
        usd=spending.of_job(sql, job.id) or (report and report.usage.cost_usd) or 0,
    )
    if report is None:
        kinds = (kind for opening, kind in FAILURES.items() if (error or "").startswith(opening))
        outcome.failure = next(kinds, REFUSED)
        return outcome
    outcome.seconds = None if report.ending == "stopped" else max(ended_at - job.created_at, 0)
    outcome.unpriced = report.usage.cost_usd is None
    outcome.failure = CUT_SHORT.get(report.ending, "")
    outcome.unanswered = _corpus_had_no_answer(job, report)
    return outcome


def _surface(job: JobRecord) -> str:
    if job.question.task == "recheck":
        return "Watches"
    return job.namespace.title() if job.origin else SURFACES.get(job.namespace, "Terminal")


def _public_in(job: JobRecord) -> str:
    if job.question.task == "recheck":
        return ""
    if not job.origin:
        return WEB if job.namespace == WEB else ""
    asked = ChatOrigin.of(job)
    return f"{job.namespace}:{asked.incoming.place.channel}" if asked.is_public else ""


def _corpus_had_no_answer(job: JobRecord, report: Report) -> bool:
    question, coverage = job.question, report.coverage
    has_corpus = question.use_corpus and job.scope and Scope.model_validate_json(job.scope).corpus
    is_research = question.task in ("research", "deep") and report.ending == "answered" and report.asks_anew
    return bool(has_corpus and is_research and (coverage.unanswered or coverage.level == "none"))


def _steps(sql: Sql, first_day: int, days: int, step: int) -> list[Figures]:
    starts = range(first_day, first_day + days, step)
    steps = [Figures(first_day=datetime.fromtimestamp(day * DAY, UTC).date()) for day in starts]
    last = len(steps) - 1  # midnight may have passed since the period was set
    for row in outcomes.counts(sql, first_day, step):
        figures = steps[min(row["step"], last)]
        questions, surface, failure = row["questions"], row["surface"], row["failure"]
        figures.questions[surface] = figures.questions.get(surface, 0) + questions
        if failure:
            figures.failures[failure] = figures.failures.get(failure, 0) + questions
        figures.usd += row["usd"]
        figures.unpriced += row["unpriced"]
        figures.unanswered += row["unanswered"]
    for row in [*outcomes.ratings(sql, first_day, step), *outcomes.times(sql, first_day, step)]:
        if (at := row.pop("step")) <= last:
            steps[at] = steps[at].model_copy(update=row)
    return steps


def _total(sql: Sql, steps: list[Figures], first_day: int, days: int) -> Figures:
    sums = {
        name: sum(getattr(each, name) for each in steps)
        for name in ("unanswered", "usd", "unpriced", "good", "bad")
    }
    return Figures(
        first_day=steps[0].first_day,
        questions=dict(sum((Counter(each.questions) for each in steps), Counter[str]()).most_common()),
        failures=dict(sum((Counter(each.failures) for each in steps), Counter[str]()).most_common()),
        **sums,
        **next(iter(outcomes.times(sql, first_day, days + 1)), {}),
    )


def _grouped(sql: Sql, newest_first: list[JobRecord]) -> list[ShownQuestion]:
    """Questions in the same words count as one."""
    groups: dict[str, list[JobRecord]] = {}
    for job in newest_first:
        groups.setdefault(" ".join(job.question.text.casefold().split()), []).append(job)
    shown = []
    for latest, *earlier in sorted(groups.values(), key=len, reverse=True):
        report = jobs.report(sql, latest.id)
        shown.append(_shown(latest, (report and report.coverage.note) or "", times=1 + len(earlier)))
    return shown


def _shown(job: JobRecord, remark: str, times: int = 1) -> ShownQuestion:
    return ShownQuestion(
        text=job.question.text,
        surface=_surface(job),
        asked_at=datetime.fromtimestamp(job.created_at, UTC),
        link=ChatOrigin.of(job).link if job.origin else f"/jobs/{job.id}",
        remark=remark,
        times=times,
    )
