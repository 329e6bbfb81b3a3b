from types import SimpleNamespace

import httpx
import pytest
from fastapi import APIRouter

from adapters.web.app import create_app
from adapters.web.auth import COOKIE, GUESSES_PER_MINUTE, MAX_BODY_BYTES, ApiAuth
from adapters.web.forms import MAX_TEXT_BYTES
from bot.jobs.worker import open_worker
from bot.settings import Settings
from bot.web.conversations import ConversationService
from bot.web.sessions import StoredSessions
from bot.wiring import HOOKS

PROXY_HEADERS = ["X-Forwarded-For", "Forwarded", "X-Forwarded-Host", "X-Real-IP", "CF-Connecting-IP", "Via"]


@pytest.fixture
async def client():
    async def metrics():
        return b""

    def client(token=None):
        app = create_app(
            jobs=lambda namespace: None,
            conversations=ConversationService(worker, has_model=False),
            overviews=None,
            auth=ApiAuth(token, 60, StoredSessions(worker.store, "")),
            problems=lambda: {"store": "/srv/footnote.db is full"},
            metrics=metrics,
            routers=[signed],
        )
        return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")

    signed = APIRouter()
    signed.post("/slack/events")(lambda: "checked by its signature")
    async with open_worker(Settings(), HOOKS, foreground=True) as worker:
        yield client


@pytest.mark.parametrize("header", PROXY_HEADERS)
async def test_a_proxy_needs_a_token(client, header):
    proxied = {header: "127.0.0.1"}
    for path in ("/", "/metrics", "/api/v1/research/x"):
        refused = await client().get(path, headers=proxied)
        assert refused.status_code == 403 and "FOOTNOTE_API_TOKEN" in refused.text
    assert (await client().post("/slack/events", headers=proxied)).status_code == 200
    assert (await client("t").get("/metrics", headers=proxied | {"Authorization": "Bearer t"})).is_success


@pytest.mark.parametrize("token", [None, "t"])
async def test_health_gives_strangers_no_reasons(client, token):
    stranger = await client(token).get("/healthz", headers={"X-Forwarded-For": "127.0.0.1"})
    assert (stranger.status_code, stranger.json()["checks"]) == (503, {"store": "failing"})
    assert "is full" in (await client(token).get("/healthz")).text


WAYS_IN = {
    "form": lambda web, token: web.post("/sign-in", data={"token": token}),
    "bearer": lambda web, token: web.get("/metrics", headers={"Authorization": f"Bearer {token}"}),
}


@pytest.mark.parametrize("way", WAYS_IN)
async def test_wrong_tokens_are_limited_for_a_minute(client, way, monkeypatch):
    web, clock = client("t"), SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr("adapters.web.auth.time", clock)
    for number in range(GUESSES_PER_MINUTE):
        assert (await WAYS_IN[way](web, f"wrong-{number}")).status_code == 401
    refused = await WAYS_IN["form"](web, "t")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "60")
    clock.monotonic = lambda: 161
    assert (await WAYS_IN["form"](web, "t")).status_code == 303


async def test_a_client_with_an_old_token_locks_nobody_out(client):
    web = client("t")
    for _ in range(GUESSES_PER_MINUTE + 1):
        assert (await WAYS_IN["bearer"](web, "old")).status_code == 401
    assert (await WAYS_IN["bearer"](web, "t")).is_success


async def test_a_session_holds_on_another_server_with_the_same_token_only(client):
    cookie = (await client("t").post("/sign-in", data={"token": "t"})).cookies[COOKIE]
    headers = {"Cookie": f"{COOKIE}={cookie}"}
    assert (await client("t").get("/", headers=headers)).status_code == 200
    assert (await client("u").get("/", headers=headers)).status_code == 401


async def test_signing_in_returns_only_to_this_site(client):
    web = client("t")
    foreign = ["//a.example", "/\\a.example", "/\t/a.example", "https://a.example", "javascript:x", ""]
    for wanted, given in {"/threads?q=a#b": "/threads?q=a#b", **dict.fromkeys(foreign, "/")}.items():
        assert (await web.post("/sign-in", data={"token": "t", "next": wanted})).headers["location"] == given
        assert (await web.get("/sign-in", params={"next": wanted})).headers["location"] == given


@pytest.mark.parametrize(
    ("path", "token", "status"), [("/ask", "", 401), ("/sign-in", "", 401), ("/api/v1/research", "t", 413)]
)
async def test_only_an_admitted_question_may_be_large(client, path, token, status):
    sent = 0

    async def body():
        nonlocal sent
        while sent < 10 * MAX_BODY_BYTES:
            sent += 1000
            yield b"a" * 1000

    headers = {"Accept": "text/html", "Authorization": f"Bearer {token}"}
    assert (await client("t").post(path, content=body(), headers=headers)).status_code == status
    assert sent <= MAX_BODY_BYTES + 1000


@pytest.mark.parametrize(
    ("question", "files", "reason"),
    [
        ("Why? " * MAX_TEXT_BYTES, 1, "far over the limit of 4,000 characters"),
        ("Why? Why?", 11, "at most 10 files"),
    ],
    ids=["text", "files"],
)
async def test_a_form_of_any_size_comes_back_with_its_text(client, question, files, reason):
    attached = [("files", ("a.txt", b"a"))] * files
    refused = await client().post("/ask", data={"question": question}, files=attached)
    assert refused.status_code == 413 and reason in refused.text and "Why? Why?" in refused.text
