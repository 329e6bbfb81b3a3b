"""The corrections and the earlier research that one job in a chat may know of."""

from collections.abc import Sequence
from datetime import UTC, datetime

from agent.audience import Audience
from agent.report.report import Report
from agent.report.types import Correction, EarlierResearch
from agent.report.wording import shortened
from agent.state import RunState
from agent.team_memory import Lead, Standing
from agent.text.keywords import terms_of
from bot.jobs.history import kept_since
from bot.jobs.scope import scope_of
from bot.jobs.worker import Worker
from bot.messaging.origin import ChatOrigin, channel_key, person_key, workspace_key
from storage import corrections, jobs, leads, threads
from storage.corrections import CorrectionRecord
from storage.history_search import Visible
from storage.jobs import JobRecord
from storage.sql import Sql

ABOUT_LENGTH = 300
ABOUT_SOURCES = 4


def audience_of(asked: ChatOrigin) -> str:
    """The key of those who can read what was said there."""
    if asked.private:  # their DM may not be open yet
        return person_key(asked.incoming)
    return asked.incoming.place.key if asked.incoming.in_private_thread else channel_key(asked.incoming.place)


def audiences_of(asked: ChatOrigin, *, among_members: bool) -> set[str]:
    """All that the readers of the answer belong to."""
    place = asked.incoming.place
    wide = [workspace_key(place)] if among_members else []
    own = [person_key(asked.incoming)] if asked.is_direct else []
    return {audience_of(asked), channel_key(place), channel_key(asked.place or place), *wide, *own}


def note_research(sql: Sql, job: JobRecord, state: RunState) -> None:
    """Makes a lead of a question that has been answered, unless it was asked out of its channel's sight."""
    if not (job.origin and state.stands_alone and state.report):
        return
    asked, report = ChatOrigin.of(job), state.report
    has_answer = report.coverage.level != "none" and not report.coverage.unanswered and bool(_cited(report))
    is_in_sight = not (asked.private or asked.incoming.in_private_thread)
    if report.ending == "answered" and report.asks_anew and has_answer and is_in_sight and asked.place:
        leads.add(sql, job.id, channel_key(asked.place), terms_of(state.topic))


def team_memory(worker: Worker, job: JobRecord) -> "JobMemory | None":
    return JobMemory(worker, job) if job.origin else None


class JobMemory:
    def __init__(self, worker: Worker, job: JobRecord) -> None:
        self._worker = worker
        self._job = job
        self._asked = ChatOrigin.of(job)

    async def corrections(self) -> list[Standing]:
        return await self._worker.recall(self._standing)

    async def use(self, chosen: Sequence[Correction]) -> list[Correction]:
        job = self._job
        return await self._worker.persist(
            lambda sql: [
                each for each in chosen if corrections.note_use(sql, job.id, job.workspace, each.number)
            ]
        )

    async def leads(self, question: str) -> list[Lead]:
        return await self._worker.recall(self._leads, question)

    def _standing(self, sql: Sql) -> list[Standing]:
        audiences = audiences_of(self._asked, among_members=self._job.question.reach.among_members)
        since = kept_since(sql, self._worker.settings)
        records = corrections.in_force(sql, self._job.workspace, audiences, since)
        in_sight = self._in_sight(sql) if records else set()
        return [self._in_context(sql, each, each.about_audience in in_sight) for each in records]

    def _in_context(self, sql: Sql, record: CorrectionRecord, may_see_question: bool) -> Standing:
        standing = Standing(correction=record.correction, is_new=record.message_id == self._job.message_id)
        about = jobs.get(sql, record.about_job or "")
        if about and may_see_question:
            standing.question = shortened(about.question.text, ABOUT_LENGTH)
        if about and (report := jobs.report(sql, about.id)):
            has_corpus = self._job.question.use_corpus and scope_of(self._worker.settings).covers(about.scope)
            allowed = ("everyone", "team") if has_corpus else ("everyone",)
            urls = {url for url, audience in _cited(report).items() if audience in allowed}
            titles = dict.fromkeys(
                shortened(each.title, 100) for each in report.citations if each.url in urls
            )
            standing.sources = list(filter(None, titles))[:ABOUT_SOURCES]
        return standing

    def _leads(self, sql: Sql, question: str) -> list[Lead]:
        since = kept_since(sql, self._worker.settings)
        found = leads.similar(sql, terms_of(question), self._in_sight(sql), self._job.thread, since)
        return [lead for job in found if (lead := self._lead(sql, job))]

    def _lead(self, sql: Sql, job: JobRecord) -> Lead | None:
        if (report := jobs.report(sql, job.id)) is None:
            return None
        asked, at = ChatOrigin.of(job), datetime.fromtimestamp(job.ended_at or job.created_at, UTC)
        rejected = threads.memory(sql, job.thread, scope_of(self._worker.settings)).ledger.rejected_urls
        return Lead(
            question=report.question,
            research=EarlierResearch(at=at, url=asked.incoming.url or asked.link),
            sources={url: audience for url, audience in _cited(report).items() if url not in rejected},
        )

    def _in_sight(self, sql: Sql) -> set[str]:
        """The audiences whose questions this job may know of: its own, and the channels within its reach."""
        place, listed = self._asked.incoming.place, self._worker.settings.history_channels
        reach = self._job.question.reach
        others = Visible(sql, reach, listed, 0, "").channels if reach.channels else {}
        keys = {channel_key(place.model_copy(update={"channel": each})) for each in others}
        return keys | audiences_of(self._asked, among_members=False)


def _cited(report: Report) -> dict[str, Audience]:
    """Without what was handed to its thread alone: files, pasted links, and what tools gave."""
    kinds = {each.url: each.audience for each in report.sources if not each.url.startswith("tool:")}
    cited: dict[str, Audience] = {
        each.url: "channel" if each.channel else kinds.get(each.url, "thread") for each in report.citations
    }
    return {url: audience for url, audience in cited.items() if audience != "thread"}
