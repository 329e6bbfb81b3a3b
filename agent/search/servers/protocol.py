"""All that touches the MCP SDK, which is slow to load."""

import json
import logging
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from agent.network import own_certificates
from agent.search.servers.config import ServerConfig
from agent.search.servers.messages import Disconnected, Result, ServerFault, ServerTool
from agent.text.nested import values_in

VALUES_COMPARED = 200

# These print tracebacks that quote what a server sent. Its faults are reported in our own words.
for _name in ("mcp.client", "mcp.shared.jsonrpc_dispatcher", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def tools(self) -> list[ServerTool]:
        pages = [await self._client.list_tools()]
        while cursor := pages[-1].next_cursor:
            pages.append(await self._client.list_tools(cursor=cursor))
        return [_tool(tool) for page in pages for tool in page.tools]

    async def call(self, tool: str, arguments: dict[str, Any]) -> Result:
        """Raises `ServerFault`."""
        try:
            return _result(await self._client.call_tool(tool, arguments))
        except (ConnectionClosedError, SessionNotFoundError):
            raise Disconnected from None
        except MCPError as error:
            return Result(error.message, is_error=True)
        except (ValueError, RuntimeError):
            raise ServerFault("gave an answer that could not be used") from None


@asynccontextmanager
async def open_session(config: ServerConfig) -> AsyncIterator[Session]:
    """Raises `ServerFault`. A client without callbacks refuses sampling, elicitation and roots."""
    statuses: list[int] = []

    async def note(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    try:
        async with AsyncExitStack() as stack:
            if config.command:
                # The SDK adds only HOME, PATH and the like to `env`.
                process = StdioServerParameters(
                    **config.model_dump(include={"command", "args", "env", "cwd"})
                )
                nowhere = stack.enter_context(Path(os.devnull).open("w"))  # noqa: ASYNC230, SIM115
                transport = stdio_client(process, errlog=nowhere)
            else:
                http = httpx2.AsyncClient(
                    headers=config.headers,
                    verify=own_certificates() or True,
                    timeout=None,  # the caller keeps the time
                    event_hooks={"response": [note]},
                )
                await stack.enter_async_context(http)
                transport = streamable_http_client(
                    str(config.url), http_client=http, keep_open_on_network_error=True
                )
            client = Client(transport, cache=None, validate_tool_results=False)
            yield Session(await stack.enter_async_context(client))
    except Exception as error:
        raise ServerFault(_why(error, config, statuses)) from None


def _why(error: Exception, config: ServerConfig, statuses: list[int]) -> str:
    """Never the error's own words, which may hold an address or a token."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if config.url and not statuses:
        return "could not be reached"
    if config.url and statuses[-1] >= 300:
        return f"answered HTTP {statuses[-1]}"
    if isinstance(error, OSError):
        return f"could not be started ({error.strerror})"
    return "stopped as it started" if isinstance(error, ConnectionClosedError) else "does not speak MCP"


def _tool(tool: types.Tool) -> ServerTool:
    hints = tool.annotations
    is_destructive = bool(hints and hints.destructive_hint and not hints.read_only_hint)
    return ServerTool(tool.name, tool.description or tool.title or "", tool.input_schema, is_destructive)


def _result(result: types.CallToolResult) -> Result:
    texts, has_more = [], False
    for block in result.content:
        match block:
            case (
                types.TextContent(text=text)
                | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
            ):
                texts.append(text)
            case types.ResourceLink():
                texts.append(" ".join(filter(None, [block.name, block.description, str(block.uri)])))
            case _:
                has_more = True
    text, data = "\n\n".join(texts), result.structured_content
    # Most servers send the same data in both forms, but some only sum it up in the text.
    if not all(_is_in(text, value) for value in islice(values_in(data), VALUES_COMPARED)):
        text += "\n\n" + json.dumps(data, ensure_ascii=False, indent=1)
    return Result(text.strip(), result.is_error, has_more)


def _is_in(text: str, value: Any) -> bool:
    spellings = (str(value), json.dumps(value), json.dumps(value, ensure_ascii=False))
    return any(spelling in text for spelling in spellings)
