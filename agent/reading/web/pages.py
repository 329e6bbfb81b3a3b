"""Turns an address into a document: by fetching it, else by rendering it, else through Tavily."""

from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

import httpx

from agent.reading.document import CachedPage, Document
from agent.reading.limits import Forwarded, NotRead
from agent.reading.parser import Parser
from agent.reading.walls import check_redirect, check_status
from agent.reading.web.fetch import Fetcher, Response
from agent.reading.web.tavily import TAVILY_URL, extract

if TYPE_CHECKING:
    from agent.reading.web.browser import Browser

MOST_FORWARDS = 2


class Pages:
    def __init__(
        self,
        fetcher: Fetcher,
        parser: Parser,
        browser_path: Path | None = None,
        tavily_key: str | None = None,
        tavily_url: str = TAVILY_URL,
    ) -> None:
        self._fetcher = fetcher
        self._parser = parser
        self._browser_path = browser_path
        self._browser: Browser | None = None
        self._tavily_key = tavily_key
        self._tavily_url = tavily_url

    async def load(self, url: str, known: CachedPage | None = None) -> CachedPage:
        """The page as it is now, which is `known` again if the server says so. Raises `NotRead`."""
        for _ in range(MOST_FORWARDS):
            try:
                return await self._load(url, known)
            except Forwarded as forwarded:
                url, known = forwarded.url, None
        return await self._load(url, known)

    async def aclose(self) -> None:
        if self._browser:
            await self._browser.aclose()
        await self._fetcher.guard.aclose()

    async def _load(self, url: str, known: CachedPage | None) -> CachedPage:
        response = await self._fetcher.fetch(url, _conditions(known))
        if known and response.status == 304:
            confirmed = known.document.model_copy(update={"read_at": datetime.now(UTC)})
            return known.model_copy(update={"document": confirmed})
        check_status(response.status, response.headers)
        check_redirect(url, response.url)
        try:
            document = await self._parse(response, response.content, response.headers.get("content-type", ""))
        except NotRead as refusal:
            is_shell = refusal.status == "empty" and b"<script" in response.content.lower()
            if isinstance(refusal, Forwarded) or not is_shell:
                raise
            # A shell stays the same while its content changes, so its validators are not kept.
            return CachedPage(document=await self._fill_shell(response))
        headers = response.headers
        return CachedPage(
            document=document, etag=headers.get("etag"), last_modified=headers.get("last-modified")
        )

    async def _fill_shell(self, shell: Response) -> Document:
        try:
            markup = await self._render(shell)
            return await self._parse(shell, markup.encode(errors="replace"), "text/html")
        except NotRead as refusal:
            if refusal.status != "empty" or not (markdown := await self._extract(shell.url)):
                raise
        return await self._parse(shell, markdown.encode(errors="replace"), "text/markdown")

    async def _render(self, shell: Response) -> str:
        if self._browser is None:
            if not find_spec("playwright"):
                raise NotRead(
                    "empty", "The page needs its scripts: install footnote-bot[browser] to run them."
                )
            from agent.reading.web.browser import Browser

            self._browser = Browser(self._fetcher, self._browser_path)
        return await self._browser.render(shell)

    async def _extract(self, url: str) -> str | None:
        if self._tavily_key and await self._fetcher.guard.is_public(httpx.URL(url)):
            return await extract(url, self._tavily_key, self._tavily_url)
        return None

    async def _parse(self, response: Response, content: bytes, content_type: str) -> Document:
        parts = urlsplit(response.url)
        name = unquote(parts.path).rstrip("/").rpartition("/")[2]
        document = await self._parser.parse(content, name, response.url, content_type)
        document.title = document.title or name or parts.netloc
        return document


def _conditions(known: CachedPage | None) -> dict[str, str]:
    validators = {"if-none-match": known.etag, "if-modified-since": known.last_modified} if known else {}
    return {name: value for name, value in validators.items() if value and value.isascii()}
