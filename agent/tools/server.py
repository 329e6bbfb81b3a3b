"""Offers the tools of MCP servers to a run, and keeps from a run what other servers gave."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from urllib.parse import quote, unquote, urlencode

from pydantic import RootModel

from agent.events import Reading
from agent.fencing import fenced, neutralised
from agent.reading.document import Document
from agent.reading.reader import Reader
from agent.report.wording import EXACT_RESULT, shortened, source_name
from agent.search.servers.messages import ServerFault, ServerTool
from agent.search.servers.schema import portable
from agent.search.servers.server import NOT_STARTED, RESULTS, Server
from agent.sources import Sources
from agent.state import RunState
from agent.tools.disclosure import Disclosure
from agent.tools.showing import present_returned
from agent.tools.tool import Refusal, Tool, ToolContext

CALL_SECONDS = 30
CALL_SHARE = 1 / 3  # of a run's time
NAME_LENGTH = 64
DESCRIPTION_LENGTH = 700  # with our own words, within the 1,024 that some providers allow
ERRED = "answered with an error"
_DESCRIPTION = """\
Looks in “{server}”, one of the team's own systems, which `search` does not cover. If the question may be \
about what it holds, call this in your first turn, along with `think`. It returns passages to cite. \
In its own words:
{description}"""

Arguments = RootModel[dict[str, Any]]


class ServerCall(Tool[Arguments]):
    """What the server returns becomes a private source, and is cited and checked like any page."""

    arguments = Arguments
    shares_room = True

    def __init__(
        self, name: str, server: Server, tool: ServerTool, reader: Reader, disclosure: Disclosure
    ) -> None:
        self._server, self._tool, self._reader, self._disclosure = server, tool, reader, disclosure
        self.name = name
        self.description = _DESCRIPTION.format(
            server=server.name, description=fenced([_shown(tool.description)])
        )
        self._schema = portable(tool.schema, _shown)
        self._fields: dict[str, str] = {}  # the server's names, by those that providers accept
        for field in self._schema["properties"]:
            self._fields[_free_name(field, self._fields)] = field

    @property
    def parameters(self) -> dict[str, Any]:
        fields, required = self._schema["properties"], self._schema.get("required", [])
        renamed: dict[str, Any] = {"properties": {name: fields[own] for name, own in self._fields.items()}}
        if required:
            renamed["required"] = [name for name, own in self._fields.items() if own in required]
        return self._schema | renamed

    async def call(self, arguments: Arguments, context: ToolContext) -> str:
        state, server = context.state, self._server
        given = {self._fields.get(name, name): value for name, value in arguments.root.items()}
        if held := await self._disclosure.withheld(
            _words(given), context, await self._known(context), server.name
        ):
            raise Refusal(
                f"Not called: only other private sources hold {neutralised(', '.join(held))}, and the asker "
                "has not asked to have that looked up."
            )
        url = f"{server.address}{quote(self._tool.name, safe='')}?{urlencode(given, errors='replace')}"
        context.emit(Reading(url=url, name=source_name(url)))
        try:
            result = await server.call(self._tool.name, given, _patience(state))
        except ServerFault as fault:
            state.server_faults[server.name] = str(fault)
            raise Refusal(f"“{server.name}” {fault}. Go on without it: the report will say so.") from None
        if result.is_error:
            if not any(url.startswith(server.address) for url in state.ledger.sources):
                state.server_faults.setdefault(server.name, ERRED)
            state.server_errors.append((server.name, said := _shown(result.text)))
            raise Refusal(f"It {ERRED}, which cannot be cited:\n{fenced([said])}")
        if state.server_faults.get(server.name) in (ERRED, NOT_STARTED):
            del state.server_faults[server.name]
        if not result.text:
            return "It returned no text."
        title = f"{server.name}:{self._tool.name}({shortened(', '.join(map(str, given.values())), 80)})"
        reason = "Its pictures, sound and files were left out." if result.has_binary else None
        document = Document(url=url, title=title, text=result.text, reason=reason)
        return await present_returned(document, self._reader, context)

    async def _known(self, context: ToolContext) -> str:
        """What the server has said or been told, and so cannot be disclosed to it."""
        state, server = context.state, self._server
        texts = [self._tool.description, json.dumps(self._tool.schema, ensure_ascii=False)]
        texts += [said for name, said in state.server_errors if name == server.name]
        for source in list(state.ledger.sources.values()):
            if source.url.startswith(server.address):
                document = await context.hooks.shelf.get(source.digest or "")
                texts += [unquote(source.url), document.text if document else ""]
        return "\n".join(texts)


def server_tools(sources: Sources, disclosure: Disclosure, taken: Iterable[str]) -> list[ServerCall]:
    """A tool keeps its name unless that is taken, or another server lists it too."""
    names, tools = set(taken), []
    uses = Counter([*names, *(name for server in sources.servers for name in set(server.config.tools))])
    for server in sources.servers:
        for tool in server.tools:
            name = _free_name(tool.name if uses[tool.name] == 1 else f"{server.name}_{tool.name}", names)
            names.add(name)
            tools.append(ServerCall(name, server, tool, sources.reader, disclosure))
    return tools


async def connect(servers: Sequence[Server], state: RunState) -> None:
    """Afterwards each has its tools, or the run knows why not."""

    async def ready(server: Server) -> None:
        has_waited = state.server_faults.get(server.name) == NOT_STARTED
        try:
            async with asyncio.timeout(0 if has_waited else _patience(state)):
                fault = await server.ready()
        except TimeoutError:
            fault = NOT_STARTED
        if fault:
            state.server_faults.setdefault(server.name, fault)

    await asyncio.gather(*map(ready, servers))


def forget_other_servers(servers: Sequence[Server], state: RunState) -> None:
    """Drops what the thread remembers from any but these, and every report that may repeat it."""
    allowed, ledger = tuple(server.address for server in servers), state.ledger

    def is_barred(url: str) -> bool:
        return url.startswith(RESULTS) and not url.startswith(allowed)

    if any(map(is_barred, ledger.sources)):
        for url in [url for url in ledger.sources if is_barred(url) or url.startswith(EXACT_RESULT)]:
            ledger.drop(url)
    for place, report in enumerate(state.earlier_reports):
        if any(is_barred(source.url) for source in report.sources) or any(
            is_barred(cited.url) for cited in report.citations
        ):
            state.earlier_reports = state.earlier_reports[:place]
            return


def _patience(state: RunState) -> float:
    return min(CALL_SECONDS, state.budget.limits.max_seconds * CALL_SHARE)


def _shown(text: str) -> str:
    return neutralised(shortened(text, DESCRIPTION_LENGTH))


def _words(value: Any) -> str:
    """Without JSON's escapes, which would join or hide words."""
    if isinstance(value, dict):
        value = list(value.items())
    return " ".join(map(_words, value)) if isinstance(value, list | tuple) else str(value)


def _free_name(wanted: str, taken: Collection[str]) -> str:
    """One that every provider accepts."""
    valid = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", wanted)
    name, number = valid[:NAME_LENGTH], 1
    while name in taken:
        number += 1
        name = f"{valid[: NAME_LENGTH - 4]}_{number}"
    return name
