"""A corpus saved as JSON Lines of `{url, title, text}`, or as the same records in a JSON array."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from agent.reading.charset import decode
from agent.reading.document import Document
from agent.reading.passages import INVISIBLE, one_line, split_text
from agent.search.dates import parse_date

# With the names that scrapers and loaders give these fields.
FIELDS = {
    "url": ("url", "link", "uri", "source"),
    "title": ("title", "name", "headline"),
    "text": ("text", "content", "body", "page_content", "markdown"),
    "published": ("published", "date"),
}
WRAPPER = re.compile(r'\s*\{\s*"\w+"\s*:\s*\[(?=\s*\{.*\]\s*\}\s*\Z)', re.DOTALL)
BETWEEN_RECORDS = re.compile(r"(?:[\s,\[\]\ufeff\x1e]|(?:#|//|```).*)*+")
LAST_COMMA = re.compile(r",(?=\s*\}[\s,]*\Z)")


def read_records(content: bytes) -> tuple[list[Document], list[str]]:
    """The pages, and what is wrong with each other line. Records that share a URL are parts of one page."""
    pages: dict[str, list[dict[str, str]]] = {}
    bad_lines = []
    for line, value in _values(_unwrapped(decode(content))):
        try:
            record = _record(value)
            pages.setdefault(record["url"], []).append(record)
        except ValueError as fault:
            bad_lines.append(f"line {line} {fault}")
    return [_document(parts) for parts in pages.values()], bad_lines


def _unwrapped(text: str) -> str:
    """{"pages": [...]} without its outer object, and with its lines where they were."""
    if wrapper := WRAPPER.match(text):
        with suppress(ValueError, RecursionError):
            if len(json.loads(text)) == 1:
                return "\n" * wrapper[0].count("\n") + text[wrapper.end() :].rstrip().removesuffix("}")
    return text


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line number, or None for a line that holds none. A value may span lines."""
    decoder = json.JSONDecoder(strict=False)
    line = 1
    # In pieces, so that a record that was cut off cannot swallow the next one.
    for piece in re.split(r"(?<=\n)(?=\{)", text):
        piece = LAST_COMMA.sub("", piece)
        end = counted = 0
        while (gap := BETWEEN_RECORDS.match(piece, end)) and (start := gap.end()) < len(piece):
            line, counted = line + piece.count("\n", counted, start), start
            value, end = None, piece.find("\n", start) + 1 or len(piece)
            if piece[start] == "{":
                with suppress(ValueError, RecursionError):
                    value, end = decoder.raw_decode(piece, start)
            yield line, value
        line += piece.count("\n", counted)


def _record(value: Any) -> dict[str, str]:
    if value is None:
        raise ValueError("is not a JSON object")
    metadata = value.get("metadata")
    pairs = [*(metadata.items() if isinstance(metadata, dict) else ()), *value.items()]
    given = {key.strip().lower(): _text(field) for key, field in pairs}
    record = {field: next(filter(None, map(given.get, names)), "") for field, names in FIELDS.items()}
    if missing := [field for field in ("url", "text") if not record[field]]:
        raise ValueError(f"has no {' and no '.join(missing)}")
    return record


def _text(field: Any) -> str:
    if isinstance(field, list):
        return "\n\n".join(filter(None, (_text(part) for part in field if not isinstance(part, list))))
    if field is None or isinstance(field, dict | bool):
        return ""
    return INVISIBLE.sub(_unless_a_break_hint, str(field).replace("\r\n", "\n")).strip()


def _unless_a_break_hint(found: re.Match[str]) -> str:
    """These two hide no text, and a quote without them would not be found in the user's file."""
    return found[0] if found[0] in "\u200b\xad" else ""


def _document(parts: list[dict[str, str]]) -> Document:
    text = "\n\n".join(dict.fromkeys(part["text"] for part in parts))
    first = parts[0]
    return Document(
        url=first["url"],
        title=one_line(first["title"]),
        text=text,
        passages=split_text(text),
        published=parse_date(first["published"], date.today()) if first["published"] else None,
    )
