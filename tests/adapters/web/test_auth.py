from types import SimpleNamespace

import httpx
import pytest
from fastapi import APIRouter

from adapters.web.app import create_app
from adapters.web.auth import COOKIE, GUESSES_PER_MINUTE, ApiAuth

PROXY_HEADERS = ["X-Forwarded-For", "Forwarded", "X-Forwarded-Host", "X-Real-IP", "CF-Connecting-IP", "Via"]


def client(token=None):
    async def metrics():
        return b""

    signed = APIRouter()
    signed.post("/slack/events")(lambda: "checked by its signature")
    app = create_app(
        jobs=lambda namespace: None,
        overviews=None,
        auth=ApiAuth(token, 60),
        problems=lambda: {"store": "/srv/footnote.db is full"},
        metrics=metrics,
        routers=[signed],
    )
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")


@pytest.mark.parametrize("header", PROXY_HEADERS)
async def test_a_proxy_needs_a_token(header):
    proxied = {header: "127.0.0.1"}
    for path in ("/", "/metrics", "/api/v1/research/x"):
        refused = await client().get(path, headers=proxied)
        assert refused.status_code == 403 and "FOOTNOTE_API_TOKEN" in refused.text
    assert (await client().post("/slack/events", headers=proxied)).status_code == 200
    assert (await client("t").get("/metrics", headers=proxied | {"Authorization": "Bearer t"})).is_success


@pytest.mark.parametrize("token", [None, "t"])
async def test_health_gives_strangers_no_reasons(token):
    stranger = await client(token).get("/healthz", headers={"X-Forwarded-For": "127.0.0.1"})
    assert (stranger.status_code, stranger.json()["checks"]) == (503, {"store": "failing"})
    assert "is full" in (await client(token).get("/healthz")).text


WAYS_IN = {
    "form": lambda web, token: web.post("/sign-in", data={"token": token}),
    "bearer": lambda web, token: web.get("/metrics", headers={"Authorization": f"Bearer {token}"}),
    "cookie": lambda web, token: web.get("/metrics", headers={"Cookie": f"{COOKIE}={token}"}),
}


@pytest.mark.parametrize("way", WAYS_IN)
async def test_wrong_tokens_are_limited_for_a_minute(way, monkeypatch):
    web, clock = client("t"), SimpleNamespace(monotonic=lambda: 100)
    monkeypatch.setattr("adapters.web.auth.time", clock)
    for number in range(GUESSES_PER_MINUTE):
        assert (await WAYS_IN[way](web, f"wrong-{number}")).status_code == 401
    refused = await WAYS_IN["form"](web, "t")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "60")
    clock.monotonic = lambda: 161
    assert (await WAYS_IN["form"](web, "t")).status_code == 303


async def test_a_client_with_an_old_token_locks_nobody_out():
    web = client("t")
    for _ in range(GUESSES_PER_MINUTE + 1):
        assert (await WAYS_IN["bearer"](web, "old")).status_code == 401
    assert (await WAYS_IN["bearer"](web, "t")).is_success
