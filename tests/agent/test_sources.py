import asyncio
import json
import socket

import pytest

from agent import sources as sources_module
from agent.question import Question
from agent.reading.document import Document
from agent.search.corpus.corpus import Corpus
from agent.search.provider import Query
from agent.search.providers.searxng import SearxNG
from agent.sources import Sources
from tests.standins.search import Result, SearchServer

OWLS = Query(text="owls")
SAVED = ["https://wiki.example/Owl", "https://wiki.example/Barn_owl", "https://gossip.example/owl"]
PAGE = "https://web.example/owls"


class RecordingReader:
    def __init__(self):
        self.opened = []

    async def open(self, url, *, public=False, refresh=False):
        self.opened.append((url, public, refresh))
        await asyncio.sleep(0)
        return Document(url=url, text=f"fetch {len(self.opened)}")

    async def aclose(self):
        pass


@pytest.fixture
def server():
    with SearchServer() as server:
        server.results = [Result(PAGE), Result(SAVED[0] + "/"), Result("https://gossip.example/more")]
        yield server


@pytest.fixture
async def library_of(tmp_path):
    path = tmp_path / "pages.jsonl"
    path.write_text("\n".join(json.dumps({"url": url, "text": f"Owls, as seen by {url}."}) for url in SAVED))
    made = []

    def make(*, corpus=False, web=None, **options):
        reader = RecordingReader()
        local = Corpus([path], None, reader) if corpus else None
        made.append(Sources(reader=reader, corpus=local, providers=[SearxNG(web)] if web else [], **options))
        return made[-1]

    yield make
    for sources in made:
        await sources.aclose()


async def urls(sources, **options):
    return [hit.url for hit in (await sources.search(OWLS, **options)).hits]


async def test_a_corpus_alone_is_a_closed_world(library_of):
    sources = library_of(corpus=True)
    found = await urls(sources)
    assert [(await sources.open(url)).status for url in found] == ["read"] * 3
    for url in ["https://wiki.example/Owls", "https://wiki.example/owl", PAGE, "", "\ud800", "http://["]:
        assert (await sources.open(url)).status == "not_found"
    assert sources.reader.opened == []


async def test_a_file_outside_the_corpus_is_never_opened(library_of, server, tmp_path):
    (tmp_path / "private.txt").write_text("salaries")
    sources = library_of(corpus=True, web=server.url("searxng"))
    for url in [(tmp_path / "private.txt").as_uri(), f" FILE://{tmp_path}/private.txt"]:
        assert (await sources.open(url)).status == "not_found"
    assert sources.reader.opened == []


async def test_corpus_and_web_take_turns_and_the_corpus_keeps_its_pages(library_of, server):
    sources = library_of(corpus=True, web=server.url("searxng"), blocked_sites=["gossip.example"])
    found = await urls(sources)
    assert (sorted(found[::2]), found[1::2]) == (sorted(SAVED[:2]), [PAGE])
    assert [(await sources.open(url)).text[:4] for url in found] == ["Owls", "fetc", "Owls"]
    assert (await sources.open(SAVED[2])).status == "refused"
    assert sources.reader.opened == [(PAGE, False, False)]


async def test_the_corpus_can_be_hidden(library_of, server):
    question = Question(text="Owls?", use_corpus=False)
    closed = library_of(corpus=True).within(question)
    result = await closed.search(OWLS)
    assert (result.hits, result.failure) == ([], "the corpus may not be used here, and web search is off")
    assert (await closed.open(SAVED[1])).status == "not_found"

    mixed = library_of(corpus=True, web=server.url("searxng")).within(question)
    assert SAVED[1] not in await urls(mixed)
    assert (await mixed.open(SAVED[1])).text == "fetch 1"


async def test_no_network_is_not_nothing_found(library_of):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        alone = await library_of(web=nowhere).search(OWLS)
        beside_a_corpus = await library_of(corpus=True, web=nowhere).search(OWLS)
    assert alone.failure == (
        "web search could not be reached (no connection to SearXNG); "
        "to research local documents instead, pass --corpus PATH or set FOOTNOTE_CORPUS"
    )
    assert len(beside_a_corpus.hits) == 3
    assert beside_a_corpus.failure == "web search could not be reached (no connection to SearXNG)"


async def test_a_corpus_that_is_gone_is_not_nothing_found(library_of, tmp_path):
    sources = library_of(corpus=True)
    (tmp_path / "pages.jsonl").unlink()
    assert (await sources.search(OWLS)).failure == "the corpus has no readable document"
    assert (await sources.open(SAVED[0])).status == "not_found"


async def test_offline_asks_no_provider_but_still_opens(library_of, server):
    sources = library_of(web=server.url("searxng"), offline=True)
    assert "FOOTNOTE_OFFLINE" in (await sources.search(OWLS)).failure
    assert (await sources.open(PAGE)).status == "read"
    assert server.requests == []


async def test_a_query_without_words_is_not_sent(library_of, server):
    result = await library_of(web=server.url("searxng")).search(Query(text=" ?! "))
    assert (result.hits, result.failure, server.requests) == ([], None, [])


async def test_retrieving_opens_the_hits_and_ranks_their_passages(library_of):
    result, documents, ranked = await library_of(corpus=True).retrieve(Query(text="barn owls"), 1000)
    assert [document.url for document in documents] == [hit.url for hit in result.hits]
    assert {document.audience for document in documents} == {"team"}
    assert ranked[0].document.url == SAVED[1]


async def test_what_is_skipped_is_neither_listed_nor_opened(library_of, server):
    sources = library_of(web=server.url("searxng"))
    result, _, _ = await sources.retrieve(OWLS, 1000, refresh=True, skip=[SAVED[0], PAGE + "/"])
    assert [hit.url for hit in result.hits] == ["https://gossip.example/more"]
    assert sources.reader.opened == [("https://gossip.example/more", True, True)]


async def test_a_page_that_hangs_is_named_and_not_waited_for(library_of, server, monkeypatch):
    monkeypatch.setattr(sources_module, "STRAGGLER_SECONDS", 0.05)
    sources = library_of(web=server.url("searxng"))
    prompt = sources.reader.open

    async def open_page(url, **options):
        return await (asyncio.Event().wait() if url == PAGE else prompt(url, **options))

    sources.reader.open = open_page
    _, documents, _ = await sources.retrieve(OWLS, 1000)
    assert [document.status for document in documents] == ["timeout", "read", "read"]
