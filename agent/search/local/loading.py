"""From a corpus's file to its documents."""

import asyncio
import os
from concurrent.futures import Executor
from pathlib import Path

from agent.reading.document import Document
from agent.reading.limits import MAX_BYTES
from agent.reading.reader import Reader
from agent.search.local.files import CorpusFile, describe
from agent.search.local.records import read_records

JSON_LINES = (".jsonl", ".ndjson")
MAX_RECORDS_BYTES = 500_000_000
NAMED_LINES = 10


async def load(
    file: CorpusFile, reader: Reader, thread: Executor, *, is_named: bool
) -> tuple[list[Document], str | None]:
    """The documents, and a notice if something was left out. `is_named`: given as the corpus itself."""
    path = Path(os.fsencode(file.path).decode(errors="replace"))
    suffix = path.suffix.lower()
    may_hold_records = suffix in JSON_LINES or (is_named and suffix in (".json", ".txt", ""))
    limit = MAX_RECORDS_BYTES if may_hold_records else MAX_BYTES
    if problem := file.problem or (file.size > limit and f"it is over {limit // 10**6} MB, so split it"):
        return [], f"Left out {path}: {problem}."
    try:
        content = await asyncio.wrap_future(thread.submit(file.path.read_bytes))
    except OSError as error:
        return [], f"Left out {path}: {describe(error)}."
    if may_hold_records:
        documents, bad_lines = await asyncio.wrap_future(thread.submit(read_records, content))
        # Other JSON, such as a log, is a document like any other, unless it is clearly meant as the corpus.
        if len(documents) >= max(len(bad_lines), 1) or (bad_lines and is_named and suffix in JSON_LINES):
            return documents, _about_lines(path, bad_lines)
    document = await reader.open_file(path.name, content, file.url)
    if document.status != "read":
        return [], f"Left out {path}: {(document.reason or document.status).rstrip('.')}."
    return [document], None


def _about_lines(path: Path, bad_lines: list[str]) -> str | None:
    if not bad_lines:
        return None
    more = f", and {len(bad_lines) - NAMED_LINES:,} more" if len(bad_lines) > NAMED_LINES else ""
    named = ", ".join(bad_lines[:NAMED_LINES])
    return f'Left out of {path}: {named}{more} (a line looks like {{"url": …, "title": …, "text": …}}).'
