"""A Slack export as a corpus."""

import json
import shutil
import unicodedata
from datetime import UTC, date, datetime
from zipfile import ZipFile

import pytest

from agent.baseline import Baseline
from agent.checks.judge import Judge
from agent.errors import InputError
from agent.question import Memory, Question
from agent.reading.reader import Reader
from agent.researcher import Researcher, standard_tools
from agent.search.corpus import export_layout, message_scoring
from agent.search.corpus.corpus import Corpus
from agent.search.provider import Filters, Query
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunHooks
from agent.tasks.dispatcher import Dispatcher
from agent.tools.list_documents import ListArguments, ListDocuments
from agent.tools.tool import ToolContext


def ts(day, minute=0):
    return f"{datetime(2024, 5, day, 9, minute, tzinfo=UTC).timestamp():.6f}"


def said(day, minute, text, user="U1", **fields):
    return {"type": "message", "user": user, "text": text, "ts": ts(day, minute)} | fields


FILES = {
    "channels.json": [{"id": "C1", "name": "support"}, {"id": "C2", "name": "büro"}],
    "users.json": [
        {"id": "U1", "name": "ada", "profile": {"real_name": "Ada", "email": "ada@secret.example"}},
        {"id": "U2", "name": "bo", "profile": {"display_name": "Bo"}},
    ],
    "groups.json": [{"id": "G1", "name": "board", "purpose": {"value": "secret"}}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
    "integration_logs.json": [{"service_type": "secret"}],
    "board/2024-05-01.json": [said(1, 0, "A secret merger.")],
    "D1/2024-05-01.json": [said(1, 0, "A secret salary.")],
    "support/2024-05-01.json": [
        said(1, 0, "Which courier do we use for Norway?", thread_ts=ts(1)),
        said(1, 1, "<@U2> has joined", subtype="channel_join"),
        said(1, 2, "The secret typo."),
        said(1, 3, "The secret slip."),
        said(1, 4, "The refund limit is 50 euros, <@U2> &amp; <#C2|>."),
        said(1, 5, "", "U2", subtype="file_share", files=[{"name": "rota.pdf"}]),
        {"subtype": "bot_message", "bot_id": "B1", "username": "CI", "text": "Built.", "ts": ts(1, 6)},
        {"ts": ts(1, 7), "text": "odd", "files": 3},
    ],
    "support/2024-05-02.json": "[{broken",
    "support/2024-05-03.json": "",
    "support/2024-05-20.json": [
        said(20, 0, "Posten, from now on.", "U2", thread_ts=ts(1)),
        said(20, 1, "The typo, mended.", subtype="message_changed", original_ts=ts(1, 2)),
        said(20, 2, "", subtype="message_deleted", original_ts=ts(1, 3), previous={"text": "secret"}),
        said(20, 3, "The refund limit is 80 euros.", "U2"),
    ],
    "büro/2024-05-01.json": [said(1, 0, "Lunch is at noon.")],
}


def content(value):
    return ("\ufeff" + (value if isinstance(value, str) else json.dumps(value))).encode()


def as_folder(folder, files=FILES):
    for name, value in files.items():
        path = folder / "export" / unicodedata.normalize("NFD", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content(value))
    return folder / "export"


def as_zip(folder):
    with ZipFile(folder / "export.zip", "w") as archive:
        for name, value in FILES.items():
            archive.writestr(f"Acme May/{name.encode().decode('cp437')}", content(value))
            archive.writestr(f"__MACOSX/Acme May/{name}", b"\0\5")
    return folder / "export.zip"


@pytest.fixture
async def corpus_of():
    reader, made = Reader(ranker=Ranker()), []
    yield lambda path: made.append(Corpus([path], None, reader)) or made[-1]
    for each in [*made, reader]:
        await each.aclose()


async def texts(corpus):
    return {hit.title: (await corpus.open(hit.url)).text for hit in await corpus.listing()}


@pytest.mark.parametrize("save", [as_folder, as_zip])
@pytest.mark.parametrize("is_inside", [False, True])
async def test_only_public_messages_are_read_as_they_last_were(tmp_path, corpus_of, save, is_inside):
    path = save(tmp_path)
    corpus = corpus_of(tmp_path if is_inside else path)
    (notice,) = await corpus.refresh()
    assert "private channels, DMs" in notice and "(2)" in notice and "support/2024-05-02.json)" in notice
    assert await texts(corpus) == {
        "#büro, 2024-05-01": "Ada, 2024-05-01 09:00, #büro\nLunch is at noon.",
        "#support, 2024-05-01": "Ada, 2024-05-01 09:00, #support\nWhich courier do we use for Norway?\n\n"
        "Ada, 2024-05-01 09:02, #support\nThe typo, mended.\n\n"
        "Ada, 2024-05-01 09:04, #support\nThe refund limit is 50 euros, @Bo & #büro.\n\n"
        "Bo, 2024-05-01 09:05, #support\n(shared the file rota.pdf)\n\n"
        "CI, 2024-05-01 09:06, #support\nBuilt.",
        "#support, 2024-05-20": "Bo, 2024-05-20 09:00, #support\nPosten, from now on.\n\n"
        "Bo, 2024-05-20 09:03, #support\nThe refund limit is 80 euros.",
    }
    assert await corpus.search(Query(text="secret")) == []
    assert await corpus.open(f"{path.as_uri()}/users.json") is None


async def test_it_follows_its_files_and_without_a_list_nothing_is_public(tmp_path, corpus_of):
    corpus = corpus_of(folder := as_folder(tmp_path))
    await corpus.refresh()
    (folder / "users.json").unlink()
    shutil.rmtree(folder / "support")
    assert "users.json" in (await corpus.refresh())[0]
    assert await texts(corpus) == {"#büro, 2024-05-01": "U1, 2024-05-01 09:00, #büro\nLunch is at noon."}
    (folder / "channels.json").unlink()
    with pytest.raises(InputError, match=r"no channels\.json"):
        await corpus.refresh()


async def test_a_zip_that_is_too_large_or_damaged_is_refused(tmp_path, corpus_of, monkeypatch):
    monkeypatch.setattr(export_layout, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="export a shorter time"):
        await corpus_of(path := as_zip(tmp_path)).refresh()
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        await corpus_of(path).refresh()


async def test_since_holds_and_a_rare_word_is_found_among_common_ones(tmp_path, corpus_of, monkeypatch):
    corpus = corpus_of(as_folder(tmp_path))
    hits = await corpus.search(Query(text="refund", filters=Filters(since=date(2024, 5, 10))))
    assert [hit.snippet for hit in hits] == ["The refund limit is 80 euros."]
    monkeypatch.setattr(message_scoring, "MOST_SCORED", 3)
    assert (await corpus.search(Query(text="Ada support lunch")))[0].snippet == "Lunch is at noon."


async def test_messages_are_cited_by_permalink_the_latest_first_and_in_follow_ups(tmp_path):
    async with Researcher(corpus=as_zip(tmp_path), embedding_model=None) as researcher:
        reply = (await researcher.run("Which courier for Norway, according to Bo?")).citations[0]
        limits = await researcher.run("What is the refund limit?", thread="t")
        earlier = await researcher.run("What did Ada say it is, in euros?", thread="t")
    link = f"https://slack.com/archives/C1/p{ts(20).replace('.', '')}?thread_ts={ts(1)}&cid=C1"
    assert (reply.url, reply.link, reply.quote) == (link, link, "Posten, from now on.")
    assert (reply.title, reply.author, reply.published) == ("#support", "Bo", date(2024, 5, 20))
    assert [cited.quote[20:22] for cited in limits.citations[:2]] == ["80", "50"]
    assert "50 euros" in earlier.citations[0].quote


async def test_a_model_lists_the_days_of_one_channel_and_a_watch_keeps_the_cited_day(tmp_path, corpus_of):
    ranker, corpus = Ranker(), corpus_of(folder := as_folder(tmp_path))
    sources = Sources(reader=Reader(ranker=ranker), corpus=corpus)
    dispatcher = Dispatcher(sources=sources, ranker=ranker, judge=Judge(None), tools=standard_tools)
    state = await dispatcher.start(Question(text="When is lunch?"), Memory(), hooks := RunHooks())
    baseline = Baseline()
    baseline.adopt(await dispatcher.run(state, hooks), state.ledger)
    assert [page.url for page in baseline.pages if page.is_team] == [
        f"{folder.as_uri()}/b%C3%BCro/2024-05-01"
    ]
    context = ToolContext(state, state.main, hooks)
    listed = await ListDocuments(sources).call(ListArguments(title="#Support, 2024-05"), context)
    assert "has 2 documents with" in listed and "büro" not in listed
