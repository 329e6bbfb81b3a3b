"""A conversation in the form that every provider accepts, whoever wrote its turns."""

import copy
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from agent.models import text_calls
from agent.models.protocol import Message, ToolCall, ToolSpec

Entry = dict[str, Any]

NO_RESULT = "(no result)"


def native_history(messages: Sequence[Message], reader: str) -> list[Entry]:
    """With native tool calls. Only `reader` gets its own signatures and reasoning back."""
    # Nine letters and digits suit every provider, and counting keeps the prefix stable for caches.
    plain_ids = (f"call{number:05d}" for number in itertools.count(1))
    entries: list[Entry] = []
    for message, results in _turns(messages):
        if message.role != "assistant":
            entries.append(_said(message))
            continue
        entry = _as_written(message, reader) or _bare(message, plain_ids)
        entries.append(entry)
        for call, sent, result in zip(message.tool_calls, entry.get("tool_calls", []), results, strict=True):
            sent["function"] = {"name": _valid_name(call.name), "arguments": _valid_arguments(call)}
            entries.append({"role": "tool", "tool_call_id": sent["id"], "content": result})
    return _alternating(entries)


def text_history(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> list[Entry]:
    """With the tools, their calls and their results written out as text."""
    entries: list[Entry] = []
    for message, results in _turns(messages):
        calls = message.tool_calls
        written = [text_calls.write_call(call.name, _valid_arguments(call)) for call in calls]
        content = "\n".join(filter(None, [message.content, *written]))
        entries.append(_said(message.model_copy(update={"content": content})))
        for call, result in zip(calls, results, strict=True):
            entries.append({"role": "user", "content": text_calls.write_result(call.name, result)})
    if tools:
        position = 1 if entries and entries[0]["role"] == "system" else 0
        entries.insert(position, {"role": "system", "content": text_calls.instructions(tools)})
    return _alternating(entries)


def _turns(messages: Sequence[Message]) -> list[tuple[Message, list[str]]]:
    """Each message that says something, with one result for each of its calls, in their order."""
    turns: list[tuple[Message, list[str]]] = []
    waiting: dict[str | None, tuple[list[str], int]] = {}
    for message in messages:
        if message.role == "tool" and message.tool_call_id in waiting:
            results, position = waiting.pop(message.tool_call_id)
            results[position] = message.content if message.content.strip() else NO_RESULT
        elif message.content.strip() or message.tool_calls or message.images:
            results = [NO_RESULT] * len(message.tool_calls)
            waiting |= {call.id: (results, position) for position, call in enumerate(message.tool_calls)}
            out_of_place = message.role == "tool" or (message.role == "system" and turns)
            turns.append((message.model_copy(update={"role": "user"}) if out_of_place else message, results))
    return turns


def _said(message: Message) -> Entry:
    if not message.images:
        return {"role": message.role, "content": message.content}
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    images = [{"type": "image_url", "image_url": {"url": image}} for image in message.images]
    return {"role": message.role, "content": [*text, *images]}


def _as_written(message: Message, reader: str) -> Entry | None:
    if message.original is None or message.author != reader:
        return None
    written = [call["id"] for call in message.original.get("tool_calls", [])]
    # litellm edits what it is given, so it gets a copy.
    return copy.deepcopy(message.original) if written == [call.id for call in message.tool_calls] else None


def _bare(message: Message, ids: Iterator[str]) -> Entry:
    entry: Entry = {"role": "assistant", "content": message.content.strip() or None}
    if message.tool_calls:
        entry["tool_calls"] = [{"id": next(ids), "type": "function"} for _ in message.tool_calls]
    return entry


def _valid_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]|^[\d-]", "_", name)[:64] or "unnamed"


def _valid_arguments(call: ToolCall) -> str:
    """A provider refuses a history that holds malformed arguments, even those of its own model."""
    try:
        arguments = json.loads(call.arguments)
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return "{}"
    return call.arguments if isinstance(arguments, dict) else "{}"


def _alternating(entries: list[Entry]) -> list[Entry]:
    """Local models' templates want roles to alternate, and providers want the user first and last."""
    merged: list[Entry] = []
    for entry in entries:
        last = merged[-1] if merged else {"role": "system"}
        if _is_plain(last) and _is_plain(entry) and last["role"] == entry["role"]:
            last["content"] += f"\n\n{entry['content']}"
            continue
        if entry["role"] == "assistant" and last["role"] in ("system", "assistant"):
            merged.append({"role": "user", "content": "Go on."})
        merged.append(entry)
    if not merged or merged[-1]["role"] in ("system", "assistant"):
        merged.append({"role": "user", "content": "Go on."})
    return merged


def _is_plain(entry: Entry) -> bool:
    return entry.keys() == {"role", "content"} and isinstance(entry["content"], str)
