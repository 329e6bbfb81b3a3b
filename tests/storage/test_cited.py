from datetime import UTC, datetime, timedelta

import pytest

from agent.question import Memory, Question, Remark
from agent.reading.document import Document, Passage, Posting
from agent.report.cited import PASSAGE_ONLY
from agent.report.report import Report
from agent.report.types import Citation, SourceSummary
from storage import jobs, queue, threads
from storage.cited import cited_documents, surroundings
from storage.documents import StoredShelf
from storage.jobs import JobRecord
from storage.store import open_store

URL, QUOTE, NOW = "attachment:a.txt", "The fee is 40.", datetime.now(UTC)


@pytest.fixture
async def store(tmp_path):
    async with open_store(tmp_path / "data", None) as store:
        yield store


def version(rest, days=0, **more):
    return Document(**{"url": URL, "text": f"{QUOTE} {rest}", "read_at": NOW + timedelta(days)} | more)


async def ask(store, document, thread="t", **cited):
    """A job whose report cites the document, which no memory names."""
    job = JobRecord(
        namespace="n",
        thread=thread,
        workspace="w",
        question=Question(text="Fee?"),
        status="done",
        started_at=1,
    )
    usual = {"url": document.url, "link": "", "digest": document.digest, "read_at": document.read_at}
    report = Report(
        question="Fee?",
        mode="quotes",
        citations=[Citation(title="", quote=QUOTE, passage=QUOTE, **usual | cited)],
        sources=[SourceSummary(url=document.url, title="", status="read", audience=document.audience)],
    )
    await store.write(queue.add, job)
    await store.write(jobs.save_report, job, report)
    await StoredShelf(store, thread).put(document)
    return job


async def text_behind(store, job, **options):
    found = await cited_documents(store, job.thread, await store.read(jobs.report, job.id), **options)
    return found and (found[1].reason or found[1].text)


async def stored(store):
    return await store.read(lambda sql: sql.value("SELECT COUNT(*) FROM documents"))


async def test_a_document_stays_for_as_long_as_a_report_cites_it(store):
    first, second = await ask(store, version("Old.")), await ask(store, version("New.", 1))
    await store.write(threads.remember, "t", "", Memory())
    await store.write(threads.revise_memories, "t", lambda memory: memory)
    assert [await text_behind(store, job) for job in (first, second)] == [f"{QUOTE} Old.", f"{QUOTE} New."]

    await store.write(threads.forget_jobs, "t", [second])
    assert (await text_behind(store, first), await stored(store)) == (f"{QUOTE} Old.", 1)
    await store.write(threads.forget, "t")
    assert await stored(store) == 0


async def test_a_colleagues_file_goes_with_its_message(store):
    job = await ask(store, version("Hers."), link="https://chat.example/1")
    erased = Remark(author="Ann", text="Here.", url="https://chat.example/1", said_at=NOW, has_files=True)
    await store.write(threads.erase_copies, "t", [erased])
    assert (await text_behind(store, job), await stored(store)) == ({}, 0)


async def test_a_report_without_digests_finds_the_version_that_it_read(store):
    await ask(store, version("Older.", -1))
    job = await ask(store, version("Its own."), digest="")
    await ask(store, version("Later.", 1))
    assert await text_behind(store, job) == f"{QUOTE} Its own."

    elsewhere = await ask(store, version("", text="Nothing."), thread="other", digest="")
    assert await text_behind(store, elsewhere) == PASSAGE_ONLY


async def test_a_conversation_gives_only_the_passage(store):
    said = [Passage(text=QUOTE, posted=Posting(author="Ann", channel="ops"))]
    day = await ask(store, version("A neighbour.", url="file:///export/ops/day", passages=said))
    assert await text_behind(store, day) == PASSAGE_ONLY


@pytest.mark.parametrize(
    ("url", "audience", "is_whole"),
    [
        ("file:///ops/day", "team", True),
        ("tool:exact/find?id=1", "team", True),
        ("chat:ops", "channel", False),
    ],
)
async def test_the_viewer_gets_an_exports_conversation_and_an_exact_result(store, url, audience, is_whole):
    posted = None if url.startswith("tool:") else Posting(url="https://chat.example/1", channel="ops")
    passage = Passage(text=QUOTE, posted=posted)
    document = version("And more.", url=url, audience=audience, passages=[passage])
    job = await ask(store, document, url=passage.cited_as(url), digest="", author="Ann" if posted else "")
    await StoredShelf(store, "t").put(version("Later.", 1, url=url, passages=[passage]))
    report = await store.read(jobs.report, job.id)
    assert await surroundings(store, "t", report, report.citations[0]) == (document if is_whole else None)
    assert await surroundings(store, "other", report, report.citations[0]) is None
