"""MCP servers as sources of a run."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from unittest.mock import AsyncMock

import mcp
import pytest
from mcp.shared.exceptions import ConnectionClosedError

from agent.audience import Reach
from agent.question import File
from agent.search.servers import server as connections
from agent.search.servers.config import ServerConfig
from agent.search.servers.server import Server
from agent.tools import server as tools
from bot.cli import diagnosis
from bot.settings import load_settings
from tests.standins.mcp_server import INJECTION, NEEDLE, TICKET, over_http
from tests.standins.model import call
from tests.standins.world import Thread, answer, plan

THINK = plan()[0]


class Tracker:
    def __init__(self, url, calls):
        self.url, self.calls, self.servers = url, calls, []

    def join(self, thread, *tools, name="tracker", offline=False, **config):
        given = {"url": self.url, "headers": {"Authorization": "key"}, "tools": tools} | config
        self.servers.append(Server(name, ServerConfig(**given), offline=offline))
        thread.loop.sources.servers.append(self.servers[-1])


@pytest.fixture
async def tracker(monkeypatch):
    monkeypatch.setattr(connections, "WAIT_SECONDS", 100)
    async with over_http(calls := [], "key") as url:
        yield (tracker := Tracker(url, calls))
        await asyncio.gather(*(server.aclose() for server in tracker.servers))


async def test_a_result_is_a_private_source_that_a_follow_up_needs_the_server_for(thread, tracker, model):
    tracker.join(thread, "get_ticket", "search", channels=["C1"])
    model.script(
        [THINK, call("get_ticket", key="ZX-4471"), call("tracker_search"), call("log")],
        answer(TICKET, TICKET),
    )
    report = await thread.ask("What blocks ZX-4471?", reach=Reach(servers=["tracker"]))
    first, second = model.requests[:2]
    assert {"search", "tracker_search", "get_ticket"} <= set(first.tools)
    assert INJECTION not in json.dumps(first) + second.text
    assert re.search(r"Found one.*A note.*Åse.*pictures", second.observations[2], re.S)
    assert "There is no tool `log`" in second.observations[3]
    assert "[1] tracker:get_ticket(ZX-4471)\n" in report.markdown.replace("\\", "")
    assert [cited.quote for cited in report.citations] == [TICKET]
    assert {source.audience for source in report.sources} == {"thread"}
    assert report.coverage.level == "good"

    allowed = await thread.start("Shorter", reach=Reach(servers=["tracker"]))
    assert allowed.earlier_reports
    assert allowed.ledger.passages
    for reach in (Reach(servers=[]), Reach()):
        state = await thread.start("Shorter", reach=reach)
        assert "Brightwater" not in state.model_dump_json()
        assert not thread.loop.sources.within(state.question).servers


async def test_private_words_reach_neither_the_web_nor_another_server(thread, tracker, model):
    tracker.join(thread, "get_ticket")
    tracker.join(thread, "get_ticket", name="other")
    model.script(
        [THINK, call("tracker_get_ticket", key="1"), call("tracker_get_ticket", key="none")],
        call("search", query="Brightwater Vexmoor"),
        json.dumps({"permitted": ""}),
        nothing_ordinary := json.dumps({"ordinary": []}),
        [call("other_get_ticket", key="Brightwater"), call("tracker_get_ticket", key="Logistics")],
        nothing_ordinary,
        call("tracker_get_ticket", key="a\nZephyrine"),
        nothing_ordinary,
        answer(TICKET, TICKET),
    )
    state = await thread.start("What is blocked?", [File(name="a.txt", content=b"Project Zephyrine.")])
    report = await thread.finish(state)
    assert sorted(tracker.calls) == ["1", "Logistics", "none"]
    assert report.notices[:3] == [
        "Not looked up on the web, since only private sources hold this: Brightwater Vexmoor.",
        "Not sent to other, since only other private sources hold this: Brightwater.",
        "Not sent to tracker, since only other private sources hold this: Zephyrine.",
    ]
    assert [cited.quote for cited in report.citations] == [TICKET]
    assert not any("none" in source.url for source in report.sources)


async def test_a_huge_result_is_ranked_bounded_and_can_be_read_further(thread, tracker, model):
    tracker.join(thread, "log")
    more = call("read", url="tool:mcp/tracker:log?", focus="Step 900")
    model.script([THINK, call("log")], more, answer(NEEDLE, NEEDLE))
    report = await thread.ask("Why did the night build fail?")
    shown, further = model.requests[2].observations[1:]
    assert NEEDLE in shown
    assert len(shown) < 30_000
    assert "Step 900 went well" in further
    assert "first 500,000 characters" in report.coverage.note


async def test_each_failing_server_is_a_line_of_the_note(thread, tracker, model, monkeypatch):
    tracker.join(thread, "hang")
    tracker.join(thread, "gone", "delete_ticket", name="wiki")
    tracker.join(thread, "log", name="locked", headers={})
    tracker.join(thread, "log", name="far", offline=True)
    await asyncio.gather(*(server.ready() for server in tracker.servers))
    monkeypatch.setattr(tools, "CALL_SECONDS", 0.05)
    model.script([*plan(), call("hang"), call("delete_ticket")], answer())
    report = await thread.ask()
    assert report.citations
    assert "delete" not in tracker.calls
    assert report.coverage.note.splitlines() == [
        "The MCP server “wiki” has no tool gone, and marks delete_ticket as destructive, so that is never "
        "called.",
        "The MCP server “locked” answered HTTP 401.",
        "The MCP server “far” is not asked while FOOTNOTE_OFFLINE is set.",
        "The MCP server “tracker” did not answer in time.",
    ]


async def test_a_server_that_dies_in_every_call_is_given_up(thread, tracker, model, monkeypatch):
    call_tool = AsyncMock(side_effect=ConnectionClosedError(-32000, "Connection closed"))
    monkeypatch.setattr(mcp.Client, "call_tool", call_tool)
    tracker.join(thread, "log")
    model.script([*plan(), call("log")], answer())
    report = await thread.ask()
    assert call_tool.await_count == 2
    assert report.coverage.note == "The MCP server “tracker” stopped before it had answered."


async def test_stopping_a_call_leaves_the_connection_to_others(thread, tracker, model):
    tracker.join(thread, "hang", "get_ticket")
    model.script([THINK, call("hang")])
    run = asyncio.create_task(thread.ask())
    while not (tracker.calls or run.done()):
        await asyncio.sleep(0.01)
    run.cancel()
    with pytest.raises(asyncio.CancelledError):
        await run
    assert TICKET in (await tracker.servers[0].call("get_ticket", {"key": "1"}, 100)).text


async def test_quote_mode_says_that_it_asked_no_server_and_the_doctor_asks(web, tracker, monkeypatch):
    tracker.join(thread := Thread(web, with_model=False), "get_ticket", "gone")
    report = await thread.ask("What blocks ZX-4471?")
    assert "these MCP servers were not asked: tracker." in report.coverage.note
    monkeypatch.setattr(diagnosis, "unopened_servers", lambda settings: tracker.servers)
    (finding,) = await diagnosis.servers(load_settings())
    assert str(finding) == "FAIL  MCP server tracker: it has no tool gone."


@pytest.mark.skipif(not (find_spec("mcp_server_git") and shutil.which("git")), reason="needs mcp-server-git")
async def test_the_public_git_server(thread, tracker, model, tmp_path):
    said = "Raise the upload limit to 40 MB"
    who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], [*who, "commit", "-q", "--allow-empty", "-m", said]):
        subprocess.run(["git", "-C", tmp_path, *arguments], check=True)
    arguments = ["-m", "mcp_server_git", "--repository", str(tmp_path)]
    tracker.join(
        thread, "git_log", "git_reset", name="code", url=None, command=sys.executable, args=arguments
    )
    model.script([THINK, call("git_log", repo_path=str(tmp_path))], answer(said, said))
    report = await thread.ask("What was the last change?")
    assert [name for name in model.requests[0].tools if name.startswith("git")] == ["git_log"]
    assert said in report.citations[0].quote
    assert report.citations[0].title.startswith("code:git_log(")
