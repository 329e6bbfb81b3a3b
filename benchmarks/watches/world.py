"""A few pages, on a loopback site or as a corpus, and a quote-mode loop that watches them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from agent.checks.judge import Judge
from agent.reading.reader import Reader
from agent.search.corpus.corpus import Corpus
from agent.search.provider import Hit, Query
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.tasks.dispatcher import Dispatcher
from tests.standins.site import Site

Publish = Callable[[str, bytes], object]  # a file name, and what it holds from now on


class SiteSearch:
    """Finds every page of the site, whatever is asked."""

    name = "site"

    def __init__(self, site: Site) -> None:
        self._site = site

    async def search(self, query: Query) -> list[Hit]:
        return [Hit(url=self._site.url(path)) for path in self._site.pages]


@asynccontextmanager
async def on_the_web(
    pages: dict[str, bytes], reader: Reader, ranker: Ranker
) -> AsyncIterator[tuple[Dispatcher, Publish]]:
    with Site() as site:
        folder = f"/{uuid4()}"  # the reader's cache outlives the site
        for name, content in pages.items():
            site.add(f"{folder}/{name}", content)
        sources = Sources(reader=reader, providers=[SiteSearch(site)])
        yield _loop(sources, ranker), lambda name, content: site.add(f"{folder}/{name}", content)


@asynccontextmanager
async def in_a_corpus(
    pages: dict[str, bytes], reader: Reader, ranker: Ranker
) -> AsyncIterator[tuple[Dispatcher, Publish]]:
    with TemporaryDirectory() as folder:

        def publish(name: str, content: bytes) -> None:
            Path(folder, name).write_bytes(content)

        for name, content in pages.items():
            publish(name, content)
        corpus = Corpus([Path(folder)], None, reader)
        try:
            yield _loop(Sources(reader=reader, corpus=corpus), ranker), publish
        finally:
            await corpus.aclose()


def _loop(sources: Sources, ranker: Ranker) -> Dispatcher:
    return Dispatcher(sources=sources, ranker=ranker, judge=Judge(), tools=lambda *parts: [])
