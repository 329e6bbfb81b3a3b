import os

import pytest

from tests.standins.command import footnote, write_corpus
from tests.standins.model import WRONG_KEY, ModelServer, call
from tests.standins.search import Result, SearchServer
from tests.standins.slack import Slack


@pytest.fixture
def services():
    with ModelServer() as model, SearchServer() as search, Slack() as slack:
        model.respond = lambda request: "heron" if request.observations else call("look_up", day="Monday")
        search.results = [Result("https://tower.example/", "The tower", "It is tall.")]
        os.environ.update(model.environment | slack.environment, SEARXNG_BASE_URL=search.url("searxng"))
        yield model, search


def states(result):
    return {line[6:].partition(": ")[0]: line.split()[0] for line in result.out.splitlines()}


def test_every_connection_is_really_tried(services, tmp_path):
    model, search = services
    os.environ.update(FOOTNOTE_CORPUS=str(write_corpus(tmp_path)), FOOTNOTE_SEARCH="searxng")
    result = footnote("doctor")
    working = dict.fromkeys(["Store", "openai/scripted", "SearXNG", "Corpus", "Slack"], "ok")
    assert (working | {"Discord": "off"}).items() <= states(result).items()
    assert (result.status, len(model.requests), len(search.requests)) == (0, 2, 1)


def test_each_fault_is_named_with_its_fix(services):
    model, search = services
    model.respond = lambda request: WRONG_KEY
    search.fail("searxng", "no_json")
    os.environ.update(SLACK_BOT_TOKEN="xoxb-wrong", FOOTNOTE_DATABASE_URL="mysql://me:hunter2@db")
    result = footnote("doctor")
    failed = "\n".join(line for line in result.out.splitlines() if line.startswith("FAIL"))
    assert result.status == 1
    for fix in ("OPENAI_API_KEY", "search.formats", "SLACK_BOT_TOKEN", "postgresql://USER"):
        assert fix in failed
    assert "hunter2" not in result.out + result.err and "xoxb-wrong" not in result.out + result.err


def test_a_model_that_calls_no_tool_fails(services):
    services[0].respond = lambda request: "I would rather not."
    assert states(footnote("doctor"))["openai/scripted"] == "FAIL"
