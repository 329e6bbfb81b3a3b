"""Tool calling through plain text: how it is asked for, and the ways in which models write it."""

import ast
import json
import re
import secrets
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from agent.models.protocol import ToolCall, ToolSpec

NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
OBJECT_START = re.compile(r"""\{\s*["']""")
TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.S)
NAMED = re.compile(r"""name["']\s*:\s*["']([^"'\n]+)["'](?:\W+arguments["']\s*:)?""")
# Llama's and Qwen's, Mistral's and ReAct's way to put the name before the arguments.
NAME_FIRST = re.compile(
    r"<function=([\w-]+)>|\[TOOL_CALLS\]([\w-]+)(?:\[ARGS\])?|^Action: *([\w-]+)\s+Action Input:", re.M
)
PARAMETER = re.compile(r"\s*<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.S)
PYTHON_CALL = re.compile(r"^[ `\[]*(\w+\(\s*\w+=.*\))[ `\]]*$", re.M)
WRAPPING = re.compile(r"</?tool_call>|</function>|\[TOOL_CALLS\]|<\|python_tag\|>|```\w*|^[\[\], ]+$", re.M)
# A model that plays both parts goes on to invent the results, and what it says after that rests on them.
INVENTED_RESULT = re.compile(r"<tool_(?:result|response)\b|^Observation:", re.M)


class Found(NamedTuple):
    start: int
    end: int
    name: str
    arguments: Any


def instructions(tools: Sequence[ToolSpec]) -> str:
    listing = "\n".join(tool.model_dump_json() for tool in tools)
    # Small models copy the example, so it has to be a real tool.
    first = tools[0]
    example = write_call(first.name, json.dumps(dict.fromkeys(first.parameters.get("required", []), "...")))
    return (
        f"You act by calling these tools:\n{listing}\n\n"
        f"Write each call as JSON between tags, one call to a line, like this:\n{example}\n"
        "Then stop. The results come in the next message: never write them yourself."
    )


def write_call(name: str, arguments: str) -> str:
    return f'<tool_call>{{"name": {json.dumps(name)}, "arguments": {arguments}}}</tool_call>'


def write_result(name: str, result: str) -> str:
    # A page must not be able to close the tag and go on as the user.
    result = re.sub(r"<(?=\s*/?\s*tool_(result|call))", "&lt;", result, flags=re.I)
    return f"<tool_result name={json.dumps(name)}>\n{result}\n</tool_result>"


def new_id() -> str:
    return secrets.token_hex(5)[:9]


def read_calls(text: str, tools: Sequence[ToolSpec]) -> tuple[str, list[ToolCall]]:
    """The prose of a reply, and the calls that are written in it."""
    known = {tool.name: tool for tool in tools}
    candidates = [
        *_broken(text, known),
        *_name_first(text, known),
        *_objects(text, known),
        *_python(text, known),
    ]
    prose, position, span = "", 0, (0, 0)
    calls: list[ToolCall] = []
    for found in sorted(candidates, key=lambda found: found.start):
        if found.start < position and found[:2] != span:  # it lies within the arguments of another call
            continue
        if calls and INVENTED_RESULT.search(text[position : found.start]):
            break
        prose += text[position : found.start]
        span, position = found[:2], found.end
        written = found.arguments
        arguments = written if isinstance(written, str) else json.dumps(written, default=str)
        if not any((call.name, call.arguments) == (found.name, arguments) for call in calls):
            calls.append(ToolCall(id=new_id(), name=found.name, arguments=arguments))
    return (WRAPPING.sub("", prose).strip() if calls else text), calls


def _broken(text: str, known: dict[str, ToolSpec]) -> Iterator[Found]:
    """What is tagged is a call even if it cannot be parsed, so that the model is told what is wrong."""
    for tag in TAGGED.finditer(text):
        body = tag[1]
        name = NAMED.search(body)
        if name and not any(_objects(body, known)) and not NAME_FIRST.search(body):
            yield Found(*tag.span(), name[1], body[name.end() :].strip().removesuffix("}"))


def _name_first(text: str, known: dict[str, ToolSpec]) -> Iterator[Found]:
    for head in NAME_FIRST.finditer(text):
        name, end, arguments = head[head.lastindex or 0], head.end(), {}
        properties = known[name].parameters.get("properties", {}) if name in known else {}
        while parameter := PARAMETER.match(text, end):
            key, value, end = parameter[1], parameter[2], parameter.end()
            is_text = properties.get(key, {}).get("type", "string") == "string"
            arguments[key] = value if is_text else (_value_at(value, 0) or (value, 0))[0]
        yield Found(head.start(), end, name, arguments) if arguments else _with_object(text, head, name)


def _with_object(text: str, head: re.Match[str], name: str) -> Found:
    arguments, end = _value_at(text, head.end()) or (text[head.end() :].partition("\n")[0], head.end())
    return Found(head.start(), end, name, arguments)


def _objects(text: str, known: dict[str, ToolSpec]) -> Iterator[Found]:
    for opening in OBJECT_START.finditer(text):
        value, end = _value_at(text, opening.start()) or (None, 0)
        if not isinstance(value, dict):
            continue
        name_key = next((key for key in NAME_KEYS if isinstance(value.get(key), str)), None)
        if name_key is None:
            continue
        name = value.pop(name_key)
        if name in known or "arguments" in value:
            arguments = next((value[key] for key in ARGUMENT_KEYS if key in value), value)
            yield Found(opening.start(), end, name, arguments)


def _python(text: str, known: dict[str, ToolSpec]) -> Iterator[Found]:
    for line in PYTHON_CALL.finditer(text):
        try:
            for node in ast.walk(ast.parse(line[1])):
                if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in known:
                    arguments = {each.arg: ast.literal_eval(each.value) for each in node.keywords}
                    yield Found(line.start(), line.end(), name, arguments)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue


def _value_at(text: str, start: int) -> tuple[Any, int] | None:
    """The JSON value that starts here, or a Python literal that fills the line; and where it ends."""
    start = len(text) - len(text[start:].lstrip())
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)
    except (ValueError, RecursionError):
        line = text[start:].partition("\n")[0].partition("</")[0]
    try:
        return ast.literal_eval(line), start + len(line)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None
