import json
import subprocess
import sys
import time
from io import BytesIO
from zipfile import ZipFile

import httpx
import pytest

from tests.standins.command import serving
from tests.standins.model import ModelServer
from tests.standins.world import BUDGET, QUESTION, three_turns

TOKEN = "a-long-token"
API = "/api/v1/research"


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        server.respond = three_turns
        yield server


@pytest.fixture(scope="module")
def client(model, tmp_path_factory):
    with (
        serving(tmp_path_factory.mktemp("api"), FOOTNOTE_API_TOKEN=TOKEN, **model.environment) as url,
        httpx.Client(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as client,
    ):
        yield client


def events(client, job_id, **headers):
    blocks = client.get(f"{API}/{job_id}/events", headers=headers).text.strip().split("\n\n")
    return [dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks]


def test_start_stream_and_poll(client):
    started = client.post(API, json={"question": QUESTION})
    assert started.status_code == 202
    job_id = started.json()["id"]
    stream = events(client, job_id)
    assert {"thought", "searched", "opened"} <= {event["event"] for event in stream}
    job = client.get(f"{API}/{job_id}").json()
    assert (job["status"], job["report"]["statements"][0]["text"]) == ("done", BUDGET)
    assert (stream[-1]["event"], json.loads(stream[-1]["data"])) == ("end", job)
    assert events(client, job_id, **{"Last-Event-ID": "3"}) == stream[3:]


def test_wait_and_follow_up(client):
    first = client.post(API, params={"wait": "true"}, json={"question": QUESTION})
    assert (first.status_code, first.json()["status"]) == (200, "done")
    asked = {"question": "Shorter, please", "thread": first.json()["thread"]}
    assert (
        client.post(f"{API}?wait=true", json=asked).json()["report"]["usage"]["model_calls"] == 2
    )  # with the judge


def test_files(client):
    job = client.post(f"{API}?wait=true", json={"question": f'予算 "x"\r\n{QUESTION}'}).json()
    files = f"{API}/{job['id']}/files"
    assert {"format": "zip", "number": 1, "title": ""} in job["files"]
    bundle = client.get(f"{files}/zip")
    assert BUDGET in ZipFile(BytesIO(bundle.content)).read("sources/1.txt").decode()
    assert bundle.headers["content-disposition"].startswith(
        "attachment; filename=\"report.zip\"; filename*=UTF-8''%E4%BA%88%E7%AE%97-x-"
    )
    refused = [f"{files}/csv", f"{files}/zip?number=2", f"{API}/none/files/zip", f"{files}/exe"]
    assert [client.get(url).status_code for url in refused] == [404, 404, 404, 422]
    assert client.get(f"{files}/zip", headers={"Authorization": ""}).status_code == 401


def test_stop(client, model):
    calls = len(model.requests)
    job_id = client.post(API, json={"question": f"{QUESTION} I can wait."}).json()["id"]
    while len(model.requests) < calls + 3:
        time.sleep(0.02)
    job = client.post(f"{API}/{job_id}/stop").json()
    assert (job["status"], job["report"]["ending"]) == ("stopped", "stopped")
    assert BUDGET in job["report"]["markdown"]


def test_an_idempotency_key_gives_the_same_job(client):
    def post(question):
        return client.post(f"{API}?wait=true", json={"question": question}, headers={"Idempotency-Key": "k"})

    assert post(QUESTION).json()["id"] == post(QUESTION).json()["id"]
    assert post("Another question?").status_code == 422


def test_the_web_page_and_the_api_do_not_share_threads(client):
    job = client.post(f"{API}?wait=true", json={"question": QUESTION, "thread": "private"}).json()
    assert client.get("/threads/private").status_code == 404
    assert client.post(f"/jobs/{job['id']}/stop").status_code == 404


@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [
        ({"json": {"question": " "}}, 422, "empty"),
        ({"json": {"question": "x" * 4001}}, 422, "4,000"),
        ({"json": {"question": "Why?", "thred": "a"}}, 422, "thred"),
        ({"json": {"question": "Why?", "thread": "\n"}}, 422, "thread"),
        ({"json": {"question": 1}}, 422, "question"),
        ({"content": b"question=why"}, 422, "JSON"),
        ({"content": b"\xff", "headers": {"Content-Type": "application/json"}}, 422, "JSON"),
        ({"json": {"question": "x" * 70_000}}, 413, "64,000"),
        ({"content": iter([b"x" * 40_000] * 2)}, 413, "64,000"),
        ({"json": {"question": "Why?"}, "headers": {"Authorization": "Bearer wrong"}}, 401, "token"),
        ({"json": {"question": "Why?"}, "headers": {"Authorization": "Bearer é".encode()}}, 401, "token"),
    ],
)
def test_errors_name_their_cause(client, sent, status, cause):
    response = client.post(API, **sent)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_only_health_and_the_reference_need_no_token(client):
    paths = ["/healthz", "/openapi.json", "/docs", "/metrics", "/", f"{API}/x", f"{API}/x/events"]
    assert [httpx.get(client.base_url.join(path)).status_code for path in paths] == [200] * 3 + [401] * 4
    assert client.get(f"{API}/x/events").status_code == 404


def test_without_a_token_other_sites_are_refused_and_the_rate_is_limited(tmp_path):
    with serving(tmp_path, FOOTNOTE_API_REQUESTS_PER_MINUTE="1") as url:

        def post(**headers):
            return httpx.post(url + API, json={"question": QUESTION}, headers=headers)

        foreign = [{"Host": "rebound.example"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}]
        assert [post(**headers).status_code for headers in foreign] == [403] * 3
        assert post(Origin=url).status_code == 202
        limited = post()
        assert limited.status_code == 429
        assert 0 < int(limited.headers["Retry-After"]) <= 60


def test_schemathesis_finds_nothing(tmp_path):
    with serving(tmp_path, FOOTNOTE_API_TOKEN=TOKEN, FOOTNOTE_API_REQUESTS_PER_MINUTE="9999") as url:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
        # A schema cannot say that a question needs a letter in it, so some valid ones are rightly refused.
        options = ["--exclude-checks", "positive_data_acceptance", "--phases", "coverage,fuzzing"]
        options += ["--max-examples", "15", "--seed", "1", "--header", f"Authorization: Bearer {TOKEN}"]
        run = subprocess.run(command + options, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "passed" in run.stdout
