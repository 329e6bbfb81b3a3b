"""The sources that a report cites, as they were read. Nothing else on a thread's shelf can be had."""

import asyncio

from agent.reading.document import CHANNEL, CORRECTION, THREAD, Document
from agent.report.cited import audience_of, is_erased, passage_only
from agent.report.report import Report
from agent.report.types import Citation
from agent.report.wording import EXACT_RESULT
from storage.documents import shelved
from storage.store import Store


async def cited_documents(
    store: Store, thread: str, report: Report, *, only: int | None = None, whole_private: bool = True
) -> dict[int, Document]:
    """By citation number. An erased message is left out.

    A chat message, and a source that is no longer stored, has only its cited passage. So has every source
    that is not public, unless `whole_private`.
    """
    found: dict[int, Document] = {}
    versions: dict[tuple[str, str], list[Document]] = {}
    for number, cited in enumerate(report.citations, 1):
        if is_erased(cited) or only not in (None, number):
            continue
        key = (cited.digest, cited.url)
        is_wanted = whole_private or audience_of(cited, report) == "everyone"
        if is_wanted and key not in versions:
            packed = await store.read(shelved, thread, *key)
            versions[key] = await asyncio.to_thread(list, map(Document.unpack, packed))
        document = _cut_from(cited, versions.get(key, []))
        found[number] = document if document and _stands_alone(document) else passage_only(cited, report)
    return found


def _cut_from(cited: Citation, versions: list[Document]) -> Document | None:
    """A report of an earlier release has no digests. A version that was read after it is not its source."""
    if not cited.digest:
        versions = [
            each
            for each in versions
            if cited.quote in each.text and cited.read_at and each.read_at <= cited.read_at
        ]
    return max(versions, key=lambda each: each.read_at, default=None)


def _stands_alone(document: Document) -> bool:
    """A conversation holds others' messages, and the result of a tool lines of other sources."""
    if document.url.startswith((THREAD, CHANNEL, CORRECTION, EXACT_RESULT)):
        return False
    return not any(each.posted and each.posted.channel for each in document.passages)
