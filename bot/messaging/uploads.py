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
from agent.report.types import Dataset
from bot.jobs.worker import Worker
from bot.messaging.calls import retry_chat, sentence
from bot.messaging.origin import ChatOrigin
from storage import jobs
from storage.cited import cited_documents
from storage.jobs import JobRecord
from storage.sql import Sql

log = logging.getLogger(__name__)

ASKING_SECONDS = 10
PASSAGES_ONLY = "Private documents are in it only as their cited passages, since guests may read along here."
PRIVATE_TABLE = "It holds the whole of a private table, and guests may read along here: ask again by DM."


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
    caption, cited = file_label(offer), dict[int, Document]()
    unasked = _unasked_tables(report, offer)
    if upload.format == "zip" or unasked:
        is_direct = asked.is_direct or asked.diverted_to is not None
        whole = await worker.retry_store(lambda: cited_documents(worker.store, job.thread, report))
        cited = whole
        if not (is_direct or await _has_only_members(chat, place, upload.asker.person)):
            cited = await _for_guests(worker, job, report, whole, place)
        if any(cited.get(number) != whole.get(number) for data in unasked for number in data.citations):
            raise InputError(PRIVATE_TABLE)
        caption += f". {PASSAGES_ONLY}" * (upload.format == "zip" and cited != whole)
    try:
        file = await asyncio.to_thread(export, report, offer.format, offer.number, cited)
    except InputError:
        raise
    except Exception as error:  # else it would hold up its thread for good
        log.exception("A file could not be made.")
        raise ChatError("It ran into an error in Footnote: try another format, or tell an admin.") from error
    return Made(place, file, caption)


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


def _unasked_tables(report: Report, offer: Offer) -> list[Dataset]:
    """Those in the file that are more of their source than the report shows."""
    held = {"xlsx": report.datasets, "csv": report.datasets[offer.number - 1 : offer.number]}
    return [data for data in held.get(offer.format, []) if not data.asked_as]


async def _has_only_members(chat: Chat, place: Place, asker: Person) -> bool:
    """Unknown means no."""
    try:
        return await retry_chat(lambda: chat.has_only_members(place, asker), ASKING_SECONDS)
    except ChatError:
        return False


async def _for_guests(
    worker: Worker, job: JobRecord, report: Report, whole: dict[int, Document], place: Place
) -> dict[int, Document]:
    """Whole are only the public sources, and the corpus in a channel that is listed for it."""
    cited = await worker.retry_store(
        lambda: cited_documents(worker.store, job.thread, report, whole_private=False)
    )
    if place.channel in worker.settings.corpus_channels:
        corpus = {each.url for each in report.sources if each.audience == "team"}
        for number, citation in enumerate(report.citations, 1):
            if citation.url in corpus and citation.digest and number in whole:  # else its audience is a guess
                cited[number] = whole[number]
    return cited
