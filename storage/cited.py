"""The sources that a report cites, as they were read. Nothing else on a thread's shelf can be had."""

import asyncio

from agent.reading.document import Document
from agent.report.cited import documents_behind
from agent.report.report import Report
from agent.report.types import Citation
from storage.documents import shelved
from storage.store import Store


async def cited_documents(
    store: Store, thread: str, report: Report, *, only: int | None = None, whole_private: bool = True
) -> dict[int, Document]:
    """By citation number: `documents_behind`, from the thread's shelf."""

    async def versions_of(cited: Citation) -> list[Document]:
        packed = await store.read(shelved, thread, cited.digest, cited.url)
        return await asyncio.to_thread(lambda: list(map(Document.unpack, packed)))

    return await documents_behind(report, versions_of, only=only, whole_private=whole_private)
