"""From a corpus's file to its documents: one, or many from JSON records of `{url, title, text}`."""

import asyncio
import json
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from agent.errors import InputError
from agent.reading.document import Document, Status
from agent.reading.file_kinds import holds_private_key, holds_settings, is_document, is_named_as_credentials
from agent.reading.limits import MAX_BYTES
from agent.reading.passages import INVISIBLE, one_line, split_text
from agent.reading.reader import Reader
from agent.search.corpus import export
from agent.search.corpus.files import CorpusFile, describe
from agent.text.dates import parse_date
from agent.text.decoding import NotText, decode

JSON_LINES = (".jsonl", ".ndjson")
MAX_RECORDS_BYTES = 500_000_000
NAMED_LINES = 10


class Loaded(NamedTuple):
    documents: Iterable[Document]
    notice: str | None = None  # of what was left out, for the operator
    unread: Document | None = None  # the same for askers, so without this machine's paths


async def load(file: CorpusFile, reader: Reader, thread: Executor, *, is_named: bool) -> Loaded:
    """`is_named`: given as the corpus itself."""
    path = Path(os.fsencode(file.path).decode(errors="replace"))
    withheld = Loaded([], f"Left out {path}: it looks like a file of keys, passwords or settings.")
    target = await asyncio.wrap_future(thread.submit(lambda: Path(os.path.realpath(file.path))))
    if is_named_as_credentials(path) or is_named_as_credentials(target):
        return withheld

    def left_out(status: Status, cause: str) -> Loaded:
        reason = f"{cause[0].upper()}{cause[1:]}."
        unread = Document(url=file.url, title=file.name, status=status, reason=reason)
        is_missed = (is_document(path) or file.is_export) and (file.size or file.problem)
        return Loaded([], f"Left out {path}: {cause}.", unread if is_missed else None)

    suffix = path.suffix.lower()
    may_hold_records = suffix in JSON_LINES or (is_named and suffix in (".json", ".txt", ""))
    limit = MAX_RECORDS_BYTES if may_hold_records else MAX_BYTES
    if file.problem:
        return left_out("unreadable", file.problem)
    loop = asyncio.get_running_loop()
    if file.is_export:
        try:
            missing = await loop.run_in_executor(thread, export.survey, file.path)
        except InputError as error:
            return left_out("unreadable", str(error))
        return Loaded(export.documents(file.path), missing and f"Left out of {path}: {missing}.")
    if file.size > limit:
        return left_out("too_large", f"it is over {limit // 10**6} MB, so split it")
    try:
        content = await loop.run_in_executor(thread, file.path.read_bytes)
    except OSError as error:
        return left_out("unreadable", describe(error))
    if may_hold_records:
        documents, bad_lines = await loop.run_in_executor(thread, _records_without_keys, content)
        # Other JSON, such as a log, is a document like any other, unless it is clearly meant as the corpus.
        if len(documents) >= max(len(bad_lines), 1) or (bad_lines and is_named and suffix in JSON_LINES):
            unread = None if documents else left_out("unreadable", "none of its lines is a page").unread
            return Loaded(documents, _about_lines(path, bad_lines), unread)
    if await loop.run_in_executor(thread, holds_settings, target, content):
        return withheld
    document = await reader.open_file(path.name, content, file.url)
    if document.status != "read":
        return left_out(document.status, (document.reason or document.status).rstrip("."))
    is_key = await loop.run_in_executor(thread, holds_private_key, document.text)
    return withheld if is_key else Loaded([document])


def _records_without_keys(content: bytes) -> tuple[list[Document], list[str]]:
    documents, bad_lines = read_records(content)
    keys = {page.url: f"{page.url} holds a private key" for page in documents if holds_private_key(page.text)}
    return [page for page in documents if page.url not in keys], [*bad_lines, *keys.values()]


def _about_lines(path: Path, bad_lines: list[str]) -> str | None:
    if not bad_lines:
        return None
    more = f", and {len(bad_lines) - NAMED_LINES:,} more" if len(bad_lines) > NAMED_LINES else ""
    named = ", ".join(bad_lines[:NAMED_LINES])
    return f'Left out of {path}: {named}{more} (a line looks like {{"url": …, "title": …, "text": …}}).'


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
    try:
        text = decode(content)
    except NotText:
        return [], []
    pages: dict[str, list[dict[str, str]]] = {}
    bad_lines = []
    for line, value in _values(_unwrapped(text)):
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
