import json
import os
from pathlib import Path

import pytest

from adapters.jobs import finished
from agent.export.saving import save
from agent.question import File, Question
from agent.report.report import Report
from agent.report.types import Dataset
from bot.settings import Settings
from bot.wiring import open_job_service
from tests.standins.command import footnote, write_corpus
from tests.standins.documents import pdf
from tests.standins.world import BUDGET, DIRECTOR, QUESTION


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    (file := tmp_path / "docs/the accounts.txt").write_text(BUDGET)
    return file


def test_ask_prints_and_writes_what_it_can(docs):
    os.environ["FOOTNOTE_CORPUS_URLS"] = "docs = https://a.example/x=1"
    result = footnote("ask", QUESTION, "--corpus", "docs", "-o", "a.csv", "-o", "a.ZIP", "-o", "a.md")
    assert result.status == 1 and "a.csv was not written, since this report has no table" in result.err
    assert "(https://a.example/x=1/the%20accounts.txt)" in result.out
    assert Path("a.md").read_text() == result.out
    assert footnote("verify", "a.ZIP", "--json").json["citations"][0]["basis"] == "document"

    docs.write_text(BUDGET + " It has changed since.")
    assert footnote("history", "--show", "last", "-o", "b.zip").status == 0
    assert Path("b.zip").read_bytes() == Path("a.ZIP").read_bytes()
    assert "--show" in footnote("history", "-o", "c.zip").err


def test_a_fact_check_and_a_conversation_write_files(docs):
    footnote("verify", BUDGET, "--corpus", "docs", "-o", "checked.json")
    assert json.loads(Path("checked.json").read_text())["claims"][0]["verdict"] == "supported"
    result = footnote("--corpus", "docs", stdin=f"{QUESTION}\n/save a.doc\n/save my evidence.zip\n")
    assert "names no format" in result.err
    assert footnote("verify", "my evidence.zip").status == 0


def test_a_batch_has_one_text_file_and_a_bundle_for_each_question(tmp_path):
    Path("asked.txt").write_text(f"{QUESTION}\nWho directs the Halvorsen Observatory?")
    footnote("ask", "--batch", "asked.txt", "--corpus", write_corpus(tmp_path), "-o", "a.md", "-o", "a.zip")
    assert BUDGET in Path("a.md").read_text() and DIRECTOR in Path("a.md").read_text()
    assert footnote("verify", "a-1.zip", "a-2.zip").out.count("holds") == 2


def test_several_tables_give_numbered_files():
    tables = [Dataset(title=name, columns=[name], rows=[["1"]], total=1) for name in ("first", "second")]
    paths = save(Report(question="Why?", mode="model", datasets=tables), Path("data.csv"), {})
    assert paths == [Path("data-1.csv"), Path("data-2.csv")]
    assert "second" in paths[1].read_text()


async def test_only_a_namespaces_own_cited_documents_can_be_had(docs):
    settings = Settings(corpus=[docs.parent])
    async with open_job_service(settings, "terminal") as service:
        job = await finished(service, await service.submit(Question(text=QUESTION)))
        assert (await service.cited_document(job.id, 1)).text == BUDGET
        assert [await service.cited_document(job.id, number) for number in (-1, 0, 2)] == [None] * 3
    async with open_job_service(settings, "mcp") as other:
        assert await other.cited_document(job.id, 1) is await other.download(job.id, "zip") is None


async def test_two_threads_pdfs_of_one_name_and_text_stay_apart(docs):
    def signed(canvas):
        canvas.drawString(60, 790, BUDGET)
        canvas.line(60, 100, 200, 120)

    async with open_job_service(Settings(corpus=[docs.parent]), "terminal") as service:
        docs.write_text("Nothing of interest.")
        for content in (pdf(signed), pdf([BUDGET])):
            attached = [File(name="accounts.pdf", content=content)]
            job = await finished(service, await service.submit(Question(text=QUESTION), files=attached))
            assert (await service.cited_document(job.id, 1)).original == content
