"""Reads data of nested dicts and lists, such as parsed JSON or a dumped model."""

from collections.abc import Iterator
from typing import Any


def values_in(data: Any) -> Iterator[Any]:
    """At any depth, without keys and without None."""
    if isinstance(data, dict | list | tuple):
        for item in data.values() if isinstance(data, dict) else data:
            yield from values_in(item)
    elif data is not None:
        yield data
