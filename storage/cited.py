"""The sources that a report cites, as they were read. Nothing else on a thread's shelf can be had."""

import asyncio

from agent.reading.document import Document
from agent.report.cited import documents_behind
from agent.report.report import Report
from agent.report.types import Citation
from agent.report.wording import EXACT_RESULT
from storage.documents import shelved
from storage.store import Store


async def cited_documents(
    store: Store, thread: str, report: Report, *, only: int | None = None
) -> dict[int, Document]:
    """By citation number: `documents_behind`, from the thread's shelf."""

    async def versions_of(cited: Citation) -> list[Document]:
        packed = await store.read(shelved, thread, cited.digest, cited.url)
        return await asyncio.to_thread(lambda: list(map(Document.unpack, packed)))

    return await documents_behind(report, versions_of, only=only)


async def surroundings(store: Store, thread: str, report: Report, cited: Citation) -> Document | None:
    """What `cited_documents` gives only a passage of: an export's conversation, or an exact result."""
    for source in report.sources:
        is_export = source.audience == "team" and cited.author and source.title.startswith(cited.title)
        if not (is_export or (source.url == cited.url and source.url.startswith(EXACT_RESULT))):
            continue
        for packed in await store.read(shelved, thread, "", source.url):
            document = await asyncio.to_thread(Document.unpack, packed)
            is_there = (each.cited_as(source.url) == cited.url for each in document.passages)
            was_read = cited.read_at and document.read_at <= cited.read_at
            if was_read and cited.quote in document.text and any(is_there):
                return document
    return None
