"""The file of MCP servers, their connections and their schemas."""

import asyncio
import json
import os
import signal
import sys

import pytest

from agent.errors import InputError
from agent.search.servers import server as connections
from agent.search.servers.config import ServerConfig, read_servers
from agent.search.servers.messages import ServerFault
from agent.search.servers.schema import portable
from agent.search.servers.server import Server
from tests.standins import mcp_server
from tests.standins.chat import until
from tests.standins.command import footnote
from tests.standins.model_turns import require_flat

CLEAN = {"command": "run", "args": ["80"], "tools": ["a"], "channels": ["12"]}


def test_a_file_as_people_type_it(tmp_path):
    typed = """{"mcpServers": { // ours
        "büro": {"type": "stdio", "command": "run", "args": [80], "tools": "a", "channels": [12],},
        "old": {"disabled": true}}}"""
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "mcp.json").write_text(typed, encoding)
        assert read_servers(tmp_path / "mcp.json") == {"büro": ServerConfig(**CLEAN)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tools": []}, "needs `tools`"),
        ({"channels": []}, "empty `channels`"),
        ({"channels": None}, "wrong `channels`"),
        ({"Channel": ["1"]}, "write `channels`"),
        ({"url": "http://127.0.0.1/hunter2"}, "not both"),
        ({"command": None, "url": "hunter2"}, "wrong `url`"),
        ({"headers": {"Authorization": "hunter2…"}}, "printable ASCII"),
        ({"env": {"KEY": ["hunter2"]}}, "wrong `env`"),
    ],
)
def test_a_fault_is_named_without_its_value(tmp_path, change, cause):
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"wiki": CLEAN | change}}))
    with pytest.raises(InputError, match=f"“wiki”.*{cause}") as raised:
        read_servers(tmp_path / "mcp.json")
    assert "hunter2" not in str(raised.value)


def test_a_broken_file_stops_a_command(tmp_path, monkeypatch):
    (tmp_path / "mcp.json").write_text('{"mcpServers":\n{"a" 1}}')
    (tmp_path / "note.txt").write_text("A note.")
    monkeypatch.setenv("FOOTNOTE_MCP_CONFIG", str(tmp_path / "mcp.json"))
    result = footnote("ask", "Why?", "--corpus", "note.txt")
    assert result.status == 2
    assert "not valid JSON at line 2" in result.err


async def test_a_process_gets_no_secret_is_started_again_and_is_ended(monkeypatch, capfd):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-1")
    config = ServerConfig(
        command=sys.executable, args=["-P", mcp_server.__file__], env={"OWN": "1"}, tools=["process"]
    )
    server = Server("tracker", config, offline=True)
    try:
        assert await server.ready(100) is None
        first, *variables = (await server.call("process", {}, 100)).text.split()
        monkeypatch.setattr(connections, "WAIT_SECONDS", 100)
        os.kill(int(first), signal.SIGKILL)
        second = (await server.call("process", {}, 100)).text.split()[0]
        with pytest.raises(ServerFault, match="has no tool log"):
            await server.call("log", {}, 100)
    finally:
        await server.aclose()
    assert "OWN" in variables
    assert "SLACK_BOT_TOKEN" not in variables
    assert "noise" not in capfd.readouterr().err
    assert second != first
    with pytest.raises(ProcessLookupError):
        os.kill(int(second), 0)


@pytest.mark.parametrize(
    ("command", "seconds", "fault"),
    [
        (["./missing"], 100, "could not be started (No such file or directory)"),
        (["sh", "-c", "echo junk"], 100, "stopped as it started"),
        (["sh", "-c", "cat >/dev/null; :"], 0.2, "did not start in time"),
    ],
)
async def test_a_server_that_does_not_start(command, seconds, fault):
    server = Server("wiki", ServerConfig(command=command[0], args=command[1:], tools=["a"]))
    try:
        assert await server.ready(seconds) == fault
    finally:
        await server.aclose()


async def test_a_stuck_process_is_ended_though_the_closing_is_cancelled(tmp_path):
    server = Server(
        "wiki", ServerConfig(command="sh", args=["-c", "echo $$ >pid; exec sleep 60"], tools=["a"])
    )
    server.start()
    await until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    closing = asyncio.create_task(server.aclose())
    await asyncio.sleep(0)
    closing.cancel()
    await asyncio.wait([closing])
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_any_schema_becomes_one_that_providers_take():
    node = {"properties": {"children": {"type": "array", "items": {"$ref": "#/definitions/node"}}}}
    fields = {
        "tree": {"allOf": [{"$ref": "#/definitions/node"}]},
        "limit": {"type": ["null", "integer"], "enum": [5, 10], "default": 5},
        "state": {"oneOf": [{"type": "null"}, {"enum": ["open"]}], "description": "which"},
        "tags": {"type": "array"},
        "anything": True,
    }
    schema = portable(
        {"properties": fields, "required": ["tree", "gone"], "definitions": {"node": node}}, str
    )
    require_flat(schema)
    assert schema["properties"]["limit"] == {"type": "integer", "description": "(enum: [5, 10]) (default: 5)"}
    assert schema["properties"]["state"] == {"type": "string", "enum": ["open"], "description": "which"}
    assert schema["properties"]["tree"]["properties"]["children"]["items"]["type"] == "object"
