"""JSON and JSON Lines, as lines that each say where in the data they are."""

import json
from collections.abc import Iterator
from typing import Any

from agent.reading.document import Document
from agent.reading.passages import LONG, Block, assemble


def read_json(text: str) -> Document:
    """Raises `ValueError` if it is neither."""
    # Numbers stay as they were written: 1.10 is not 1.1.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    try:
        data = decoder.decode(text)
    except ValueError:
        data = [decoder.decode(line) for line in text.split("\n") if line.strip()]
    return assemble(_blocks(data, ()))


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
