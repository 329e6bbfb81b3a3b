"""A model, a SearXNG and the Python documentation on loopback, each with a fixed delay."""

import asyncio
import json
import re
import sqlite3
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import lxml.html
import numpy as np
from aiohttp import web

from benchmarks.speed.models import footnote_reply, peer_reply

DELAYS = {"model": 1.0, "embeddings": 1.0, "search": 0.5, "page": 0.3}
USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


@dataclass
class Visit:
    kind: str
    start: float
    detail: str = ""  # for a model call, all that was sent


class World:
    def __init__(self, docs: Path) -> None:
        self.url = ""
        self.visits: list[Visit] = []
        self.throttled = False
        self._docs = docs
        self._edition = 0
        self._index = sqlite3.connect(":memory:")
        self._index.execute("create virtual table pages using fts5(path unindexed, title, body)")
        for path in sorted(docs.glob("[!_]*/*.html")):
            page = lxml.html.parse(path)
            body = " ".join(page.xpath("string(//*[@role='main'])").split())
            row = (str(path.relative_to(docs)), page.findtext(".//title"), body)
            self._index.execute("insert into pages values (?, ?, ?)", row)

    def renew(self) -> None:
        """Moves every page to a new address, so that no cache holds it."""
        self._edition += 1
        self.visits = []

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        app = web.Application(client_max_size=1 << 27)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/embeddings", self._embeddings)
        app.router.add_get("/search", self._search)
        app.router.add_get("/docs/{edition}/{path:.*}", self._page)
        runner = web.AppRunner(app, shutdown_timeout=1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield
        finally:
            await runner.cleanup()

    def _begin(self, kind: str, detail: str = "") -> Visit:
        self.visits.append(Visit(kind, time.monotonic(), detail))
        return self.visits[-1]

    async def _finish(self, visit: Visit, response: web.Response) -> web.Response:
        await asyncio.sleep(visit.start + DELAYS[visit.kind] - time.monotonic())
        return response

    async def _chat(self, request: web.Request) -> web.Response:
        if self.throttled:
            error = {"error": {"message": "Rate limit reached.", "type": "rate_limit_error"}}
            return web.json_response(error, status=429, headers={"Retry-After": "60"})
        body = await request.json()
        prompt = "\n".join(message.get("content") or "" for message in body["messages"])
        sent = [json.dumps(body.get("tools", ""))]
        for message in body["messages"]:
            sent += [
                message.get("content") or "",
                *(str(call["function"]) for call in message.get("tool_calls", [])),
            ]
        visit = self._begin("model", "\n".join(sent))
        message = footnote_reply(body, prompt) if body["model"] == "scripted" else peer_reply(prompt)
        head = {"id": "1", "created": 0, "model": body["model"], "usage": USAGE}
        if body.get("stream"):
            choice = {"index": 0, "delta": message, "finish_reason": "stop"}
            chunk = json.dumps(head | {"object": "chat.completion.chunk", "choices": [choice]})
            response = web.Response(
                text=f"data: {chunk}\n\ndata: [DONE]\n\n", content_type="text/event-stream"
            )
        else:
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            response = web.json_response(head | {"object": "chat.completion", "choices": [choice]})
        return await self._finish(visit, response)

    async def _embeddings(self, request: web.Request) -> web.Response:
        visit, given = self._begin("embeddings"), (await request.json())["input"]
        data = [
            {"object": "embedding", "index": index, "embedding": _hashed(text)}
            for index, text in enumerate([given] if isinstance(given, str) else given)
        ]
        return await self._finish(visit, web.json_response({"object": "list", "data": data, "usage": USAGE}))

    async def _search(self, request: web.Request) -> web.Response:
        visit = self._begin("search")
        terms = " OR ".join(f'"{word}"' for word in re.findall(r"\w{3,}", request.query["q"]))
        rows = self._index.execute(
            "select path, title, substr(body, 1, 160) from pages where pages match ? "
            "order by bm25(pages, 0, 5, 1) limit 10",
            [terms],
        )
        results = [
            {"url": f"{self.url}/docs/{self._edition}/{path}", "title": title, "content": snippet}
            for path, title, snippet in rows
        ]
        return await self._finish(visit, web.json_response({"results": results}))

    async def _page(self, request: web.Request) -> web.Response:
        visit = self._begin("page", request.match_info["path"])
        body = (self._docs / visit.detail).read_bytes()
        return await self._finish(visit, web.Response(body=body, content_type="text/html", charset="utf-8"))


def _hashed(text: str) -> list[float]:
    """A bag of words as a unit vector. The first axis is common to all, as it is in real embeddings."""
    vector = np.zeros(512)
    vector[[1 + zlib.crc32(word.encode()) % 511 for word in re.findall(r"\w{3,}", text.lower())]] = 1
    vector *= np.sqrt(0.75 / max(vector.sum(), 1))
    vector[0] = 0.5
    return vector.round(4).tolist()
