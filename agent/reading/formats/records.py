"""JSON and JSON Lines, as lines that each say where in the data they are."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agent.reading.document import Document
from agent.reading.passages import LONG, Block, assemble

# A string, so that it is passed over, then a comment or a comma before a closing bracket.
HAND_EDITS = re.compile(r"""("(?:[^"\\]|\\.)*+"?)|//.*|/\*(?s:.*?)(?:\*/|\Z)|,(?=\s*+[\]}])""")


def read_json(text: str) -> Document:
    """Raises `ValueError` if it is neither."""
    # Numbers stay as they were written: 1.10 is not 1.1.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    comments: list[str] = []
    try:
        data = decoder.decode(text)
    except ValueError:
        text, comments = _without_hand_edits(text)
        data = _values(decoder, text)
    return assemble(_blocks([comments, data], ()))


def _without_hand_edits(text: str) -> tuple[str, list[str]]:
    """Strict JSON, and the comments that were in it."""
    comments = [match[0].strip("/* \t") for match in HAND_EDITS.finditer(text) if match[0][0] == "/"]
    # Twice, since a comment can stand between the comma and its bracket.
    return HAND_EDITS.sub(r"\1", HAND_EDITS.sub(r"\1", text)), comments


def _values(decoder: json.JSONDecoder, text: str) -> Any:
    try:
        return decoder.decode(text)
    except ValueError:
        return [decoder.decode(line) for line in text.split("\n") if line.strip()]


def _blocks(value: Any, path: tuple[str, ...]) -> Iterator[Block]:
    if not isinstance(value, dict | list):
        yield Block(_plain(value), "line", scope=path)
    elif isinstance(value, list):
        for item in value:
            yield from _blocks(item, path)
    else:
        fields = [f"{key}: {_plain(item)}" for key, item in value.items() if _is_flat(item)]
        nested = {key: item for key, item in value.items() if not _is_flat(item)}
        line = "; ".join(fields)
        # The parts of a large record are known by its first field.
        inner = (*path, fields[0][:80]) if fields and (nested or len(line) > LONG) else path
        yield Block(line, "line" if inner == path else "term", scope=inner)
        for key, item in nested.items():
            yield Block(f"{key}:", "term", scope=(*inner, key[:80]))
            yield from _blocks(item, (*inner, key[:80]))


def _is_flat(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else json.dumps(value)
