"""Brings any JSON Schema down to what every provider accepts. The server still checks the arguments."""

import json
from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]

MAX_DEPTH = 6  # also ends a schema that refers to itself
TYPES = ("string", "integer", "number", "boolean", "array", "object")
IN_WORDS = ("const", "enum", "default", "format", "pattern", "minimum", "maximum")


def portable(root: Schema, shown: Callable[[str], str]) -> Schema:
    """No references or unions, and a type for everything. Descriptions pass through `shown`."""

    def plain(given: Any, depth: int) -> Schema:
        schema = _merged(given, root, MAX_DEPTH)
        flat: Schema = {"type": _type(schema)}
        if flat["type"] == "string" and (choices := _listed(schema.get("enum"), str)):
            flat["enum"] = choices
        notes = [f"({key}: {json.dumps(schema[key])})" for key in IN_WORDS if _only_in(schema, flat, key)]
        if description := " ".join([str(schema.get("description") or ""), *notes]).strip():
            flat["description"] = shown(description)
        if flat["type"] == "array":
            flat["items"] = plain(schema.get("items") if depth else {}, max(depth - 1, 0))
        elif flat["type"] == "object" and depth and isinstance(fields := schema.get("properties"), dict):
            flat["properties"] = {name: plain(field, depth - 1) for name, field in fields.items()}
            if required := [name for name in _listed(schema.get("required"), str) if name in fields]:
                flat["required"] = required
        return flat

    return {"properties": {}} | plain(root | {"type": "object"}, MAX_DEPTH)


def _merged(schema: Any, root: Schema, depth: int) -> Schema:
    """With what it refers to, and with the first of its alternatives that is not null."""
    if not isinstance(schema, dict) or not depth:
        return {}
    choices = _listed(schema.get("anyOf") or schema.get("oneOf"), dict)
    parts = [choice for choice in choices if choice.get("type") != "null"][:1]
    parts += [*_listed(schema.get("allOf"), dict), _referred(schema.get("$ref"), root)]
    merged: Schema = {}
    for part in [*(_merged(part, root, depth - 1) for part in parts), schema]:
        for key, value in part.items():
            if key == "properties" and isinstance(value, dict) and isinstance(merged.get(key), dict):
                value = merged[key] | value
            merged[key] = value
    return merged


def _referred(reference: Any, root: Schema) -> Any:
    if not str(reference).startswith("#"):
        return None
    found: Any = root
    for step in reference.split("/")[1:]:
        found = found.get(step) if isinstance(found, dict) else None
    return found


def _type(schema: Schema) -> str:
    named = schema.get("type")
    implied = "object" if "properties" in schema else "array" if "items" in schema else "string"
    return next((each for each in (named if isinstance(named, list) else [named]) if each in TYPES), implied)


def _only_in(schema: Schema, flat: Schema, key: str) -> bool:
    return schema.get(key) is not None and key not in flat


def _listed(value: Any, kind: type) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []
