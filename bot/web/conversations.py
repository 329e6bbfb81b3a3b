"""The web page's jobs, as conversations."""

from datetime import UTC, datetime

from adapters.web.contract import PAGE_SIZE, Listed, Rating, Turn
from agent.reading.document import Document
from agent.report.cited import PASSAGE_ONLY
from agent.report.tree import one_line
from bot.jobs.service import JobService, storable
from bot.jobs.worker import Worker
from storage import conversations, jobs, queue, runs
from storage.cited import surroundings
from storage.jobs import JobRecord
from storage.sql import Sql


class ConversationService(JobService):
    def __init__(self, worker: Worker, *, has_model: bool) -> None:
        super().__init__(worker, "web")
        self.has_model = has_model

    async def listed(self, matching: str = "", page: int = 1) -> tuple[list[Listed], bool]:
        def look(sql: Sql) -> tuple[list[Listed], bool]:
            scopes, start = self._scopes(sql), (page - 1) * PAGE_SIZE
            found = conversations.latest(
                sql, self._namespace, scopes, storable(matching), PAGE_SIZE + 1, start
            )
            return [self._listed(sql, job, scopes) for job in found[:PAGE_SIZE]], len(found) > PAGE_SIZE

        return await self._store.read(look)

    async def job_ids(self, thread: str) -> list[str]:
        key = self._key(thread)
        return await self._store.read(lambda sql: conversations.job_ids(sql, key, self._scopes(sql)))

    async def turns(self, job_ids: list[str]) -> list[Turn]:
        def look(sql: Sql) -> list[Turn]:
            return [self._turn(sql, job) for job_id in job_ids if (job := self._own(sql, job_id))]

        return await self._store.read(look)

    async def source(self, job_id: str, number: int) -> Document | None:
        document = await self.cited_document(job_id, number)
        is_cut = document and document.reason == PASSAGE_ONLY
        if is_cut and (found := await self._store.read(self._report, job_id)):
            thread, report = found
            return await surroundings(self._store, thread, report, report.citations[number - 1]) or document
        return document

    async def rate(self, job_id: str, rating: Rating) -> None:
        def rate(sql: Sql) -> None:
            if self._own(sql, job_id):
                reason = one_line(rating.reason)
                jobs.save_rating(sql, job_id, self._namespace, is_good=rating.is_good, reason=reason)

        await self._store.write(rate)

    def _scopes(self, sql: Sql) -> list[str]:
        return jobs.covered_scopes(sql, self._namespace, self._scope)

    def _listed(self, sql: Sql, job: JobRecord, scopes: list[str]) -> Listed:
        job_ids = conversations.job_ids(sql, job.thread, scopes)
        first = jobs.get(sql, job_ids[-1]) if job_ids else None
        return Listed(
            thread=job.thread.removeprefix(self._key("")),
            title=(first or job).question.text,
            length=len(job_ids),
            job_id=job.id,
            question=job.question.text,
            asked_at=datetime.fromtimestamp(job.created_at, UTC),
            is_over=job.over,
        )

    def _turn(self, sql: Sql, job: JobRecord) -> Turn:
        rated = conversations.rating(sql, job.id, self._namespace)
        return Turn(
            job=self._shown(sql, job),
            events=runs.events(sql, job.id),
            place=queue.place(sql, job.id) if job.status == "queued" else 0,
            is_stopping=job.stopping,
            files=conversations.file_names(sql, job.id),
            rating=Rating(bool(rated["is_good"]), rated["reason"]) if rated else None,
        )
