"""A file of a report, which waits in the outbox as a few ids and is made only when its turn has come."""

import asyncio
import logging
from typing import NamedTuple

from pydantic import BaseModel

from adapters.chat import Chat, ChatError, Origin, Person, Place, file_label, files_of
from agent.errors import InputError
from agent.export.download import LABELS, Download, Format, Offer
from agent.export.exporting import export
from agent.reading.document import Document
from agent.report.report import Report
from bot.jobs.worker import Worker
from bot.messaging.calls import retry_chat, sentence
from bot.messaging.origin import ChatOrigin
from bot.settings import Settings
from storage import jobs
from storage.cited import cited_documents
from storage.jobs import JobRecord
from storage.sql import Sql

log = logging.getLogger(__name__)

ASKING_SECONDS = 10
FOR_MEMBERS = "Its sources are for full members, and a guest may read along here now: ask again by DM."


class Upload(BaseModel):
    job_id: str
    format: Format
    number: int
    asker: Origin  # who is told if it fails

    @classmethod
    def of(cls, job: JobRecord, offer: Offer, asker: Origin) -> "Upload":
        wordless = Origin(**asker.model_dump(include=set(Origin.model_fields)))
        return cls(job_id=job.id, format=offer.format, number=offer.number, asker=wordless)

    @property
    def receipt(self) -> str:
        return f"{self.job_id}.{self.format}{self.number}"

    def apology(self, error: Exception) -> str:
        return f"I could not send the file ({file_label(Offer(self.format, self.number))}). {sentence(error)}"


class Made(NamedTuple):
    place: Place
    file: Download
    caption: str


async def make(worker: Worker, chat: Chat, upload: Upload) -> Made | None:
    """None if its report has been forgotten. Raises `InputError` or `ChatError`."""
    job, report = await worker.recall(_stored, upload.job_id)
    if job is None or report is None:
        return None
    asked = ChatOrigin.of(job)
    place = asked.diverted_to or asked.place or asked.incoming.place
    offer = _offer(report, upload)
    # A file has more of its sources than the posted report: quotes, whole tables or whole documents.
    is_guarded = not (asked.is_direct or asked.diverted_to) and _is_for_members(
        worker.settings, job, report, place
    )
    if is_guarded and not await _has_only_members(chat, place, upload.asker.person):
        raise InputError(FOR_MEMBERS)
    cited: dict[int, Document] = {}
    if upload.format == "zip":
        cited = await worker.retry_store(lambda: cited_documents(worker.store, job.thread, report))
    try:
        file = await asyncio.to_thread(export, report, offer.format, offer.number, cited)
    except InputError:
        raise
    except Exception as error:  # else it would hold up its thread for good
        log.exception("A file could not be made.")
        raise ChatError("It ran into an error in Footnote: try another format, or tell an admin.") from error
    return Made(place, file, file_label(offer))


def _stored(sql: Sql, job_id: str) -> tuple[JobRecord | None, Report | None]:
    return jobs.get(sql, job_id), jobs.report(sql, job_id)


def _offer(report: Report, upload: Upload) -> Offer:
    if not (offered := files_of(report)):
        raise InputError("That reply has no findings to put in a file.")
    for each in offered:
        if (each.format, each.number) == (upload.format, upload.number):
            return each
    names = ", ".join(dict.fromkeys(LABELS[each.format] for each in offered))
    raise InputError(
        f"This report has nothing for it, and comes as {names}. For a table or a chart, ask a follow-up."
    )


def _is_for_members(settings: Settings, job: JobRecord, report: Report, place: Place) -> bool:
    """Whether it may have drawn on a source only since no guest was there when it was asked."""
    audiences, reach = {each.audience for each in report.sources} - {"everyone"}, job.question.reach
    if "team" in audiences and job.question.use_corpus and place.channel not in settings.corpus_channels:
        return True
    return bool(audiences and (reach.among_members or set(reach.channels) - {place.channel}))


async def _has_only_members(chat: Chat, place: Place, asker: Person) -> bool:
    """Unknown means no."""
    try:
        return await retry_chat(lambda: chat.has_only_members(place, asker), ASKING_SECONDS)
    except ChatError:
        return False
