"""Opens pages and files, and picks the passages that fit a question."""

from collections.abc import Iterable
from pathlib import Path

from agent.errors import InputError
from agent.models.protocol import Model, Usage
from agent.reading.document import Document, PageCache, Passage
from agent.reading.limits import NotRead
from agent.reading.ranking import Ranker
from agent.reading.walls import check_status
from agent.reading.web.fetch import Fetcher
from agent.reading.web.guard import Guard, Network
from agent.reading.workers import Workers


class Reader:
    def __init__(
        self,
        *,
        ranker: Ranker,
        cache: PageCache | None = None,
        cache_seconds: float = 86400,
        offline: bool = False,
        allow_networks: Iterable[Network] = (),
        blocked_sites: Iterable[str] = (),
        user_agent: str | None = None,
        browser_path: Path | None = None,
        tavily_key: str | None = None,
        vision: Model | None = None,
    ) -> None:
        self._ranker = ranker
        self._fetcher = Fetcher(Guard(allow_networks, blocked_sites), user_agent)
        self._workers = Workers()

    async def open(self, url: str, *, public: bool = False, refresh: bool = False) -> Document:
        try:
            response = await self._fetcher.fetch(url)
            check_status(response.status)
        except NotRead as refusal:
            return refusal.as_document(url)
        return await self.open_file(url, response.content, url, response.headers.get("content-type", ""))

    async def open_file(self, name: str, content: bytes, url: str, content_type: str = "") -> Document:
        try:
            parse = "agent.reading.formats.detect:parse"
            document: Document = await self._workers.run(parse, content, name, url, content_type)
        except NotRead as refusal:
            return refusal.as_document(url, name)
        return document.model_copy(update={"url": url, "title": document.title or name})

    async def excerpt(
        self, document: Document, focus: str = "", pages: str = "", max_chars: int = 6000
    ) -> list[Passage]:
        passages = document.passages
        if focus and passages:
            scores = await self._ranker.scores(focus, passages, document.title)
            passages = [passages[index] for index in sorted(range(len(scores)), key=lambda i: -scores[i])]
        chosen = []
        for passage in passages:
            if (max_chars := max_chars - len(passage.text)) < 0:
                break
            chosen.append(passage)
        return chosen

    async def describe_figures(
        self, document: Document, pages: str, focus: str
    ) -> tuple[list[Passage], Usage]:
        raise InputError("Figures need a vision model: set FOOTNOTE_VISION_MODEL.")

    async def warm_up(self) -> None:
        await self._workers.warm_up("agent.reading.formats.detect:parse", b"<html>Ready.", "", "")

    async def aclose(self) -> None:
        await self._workers.aclose()
        await self._fetcher.guard.aclose()
