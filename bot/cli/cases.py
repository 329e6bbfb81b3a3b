"""Evaluation cases: read from JSON, JSON Lines or a table, or made from the reports that were rated bad."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from adapters.jobs import Job
from agent.errors import InputError
from agent.question import File, checked_question
from agent.text.decoding import decode
from bot.messaging.origin import ChatOrigin
from bot.settings import Settings, database_url
from storage import jobs
from storage.sql import Sql
from storage.store import open_store

# SimpleQA says "problem". FRAMES says "Prompt", and leaves the column of its ids unnamed.
ALIASES = {
    **dict.fromkeys(("question", "problem", "prompt"), "query"),
    **dict.fromkeys(("expected_answer", "expected"), "answer"),
    **dict.fromkeys(("unnamed_0", "original_index"), "id"),
}
EXPECTATIONS = {"expected_contains", "expected_not_contains", "answer"}
SHAPE = "give each case a query and expected_contains, expected_not_contains or answer"
CODE_FENCE = re.compile(r"\A\s*```\w*$|^```\s*\Z", re.M)  # around what was copied from a chat
BETWEEN_VALUES = re.compile(r"(?:[\s,\ufeff\x1e]|(?:#|//).*)*")

Record = tuple[str, Any]  # where it stands in the file, and what it holds


class Case(BaseModel):
    id: str
    query: str
    expected_contains: list[str] = []
    expected_not_contains: list[str] = []
    answer: str = ""  # a reference answer, which the report may word differently


def read_cases(path: Path) -> list[Case]:
    content = File.at(path).content
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")):
        raise InputError(f"{path} is not a text file: save it as CSV, JSON or JSON Lines.")
    text = CODE_FENCE.sub("", decode(content))
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r"\s*(\{|\[\s*\{)", text)
    cases: dict[str, Case] = {}
    try:
        for number, (place, record) in enumerate(_json_records(text) if is_json else _table_records(text), 1):
            case = _case(record, place, number)
            if cases.setdefault(case.id, case) is not case:
                raise InputError(f"{place} repeats the id {case.id}: give each case its own")
    except InputError as error:
        raise InputError(f"In {path}, {error}.") from None
    if not cases:
        raise InputError(f"{path} holds no cases: {SHAPE}.")
    return list(cases.values())


def chosen(cases: list[Case], ids: Sequence[str]) -> list[Case]:
    """Each of `ids` may be a comma-separated list. None at all chooses every case."""
    wanted = [key.strip() for listed in ids for key in listed.split(",") if key.strip()]
    known = [case.id for case in cases]
    if unknown := [key for key in wanted if key not in known]:
        raise InputError(f"No case has the id {unknown[0]}: use ids such as {', '.join(known[:5])}.")
    return [case for case in cases if case.id in wanted] if wanted else cases


def _case(record: Any, place: str, number: int) -> Case:
    if not isinstance(record, dict):
        raise InputError(f"{place} is not an object: {SHAPE}")
    fields = {_field(name): value for name, value in record.items() if value is not None}
    if misspelt := [
        name for name in fields if re.match("expected_(not|contain)", name) and name not in EXPECTATIONS
    ]:
        raise InputError(f"{place} has the unknown field {misspelt[0]}: {SHAPE}")
    if not isinstance(fields.get("query"), str) or not fields["query"].strip():
        raise InputError(f"{place} has no query: {SHAPE}")
    if all(fields.get(name, "") == "" for name in EXPECTATIONS):
        raise InputError(f"{place} expects nothing: {SHAPE}")
    try:
        query = checked_question(fields["query"])
    except InputError as error:
        raise InputError(f"{place}: t{str(error)[1:-1]}") from None
    return Case(
        id=str(fields.get("id", "")).strip() or str(number),
        query=query,
        expected_contains=_phrases(fields.get("expected_contains", []), place),
        expected_not_contains=_phrases(fields.get("expected_not_contains", []), place),
        answer=", ".join(_phrases(fields.get("answer", []), place)),
    )


def _field(name: str) -> str:
    name = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()).strip("_")
    return ALIASES.get(name, name)


def _phrases(value: Any, place: str) -> list[str]:
    if isinstance(value, str) and re.match(r"""\s*\[\s*["'\]]""", value):  # a list in a table's cell
        with suppress(SyntaxError, ValueError):
            value = ast.literal_eval(value.strip())
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InputError(f"{place} expects something that is not text: give a phrase or a list of phrases")
    return [phrase for item in items if (phrase := str(item).strip())]


def _json_records(text: str) -> Iterator[Record]:
    decoder = json.JSONDecoder(strict=False, parse_float=str)  # 3.10 must not become 3.1
    position = 0
    while (position := _next_value(text, position)) < len(text):
        line = text.count("\n", 0, position) + 1
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}): correct it") from None
        value = value.get("cases", value) if isinstance(value, dict) else value
        if isinstance(value, list):
            yield from ((f"case {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _next_value(text: str, position: int) -> int:
    gap = BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position


def _table_records(text: str) -> Iterator[Record]:
    if not text.strip():
        return
    lines = io.StringIO(text).readlines()
    top, delimiter, header = _header(lines)
    names = list(header)
    if "id" not in names and "" in names:
        names[names.index("")] = "id"
    rows = csv.reader(lines[top + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    place = f"line {top + 2}"
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise InputError(
                    f"{place} has more cells than the header: put a cell with {delimiter!r} in quotes"
                )
            is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
            if any(cells) and not is_comment and list(map(_field, cells)) != header:
                yield place, dict(zip(names, cells, strict=False))
            place = f"line {top + rows.line_num + 2}"
    except csv.Error as error:
        raise InputError(f"{place} is not valid CSV ({error}): check its quotation marks") from None


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Its line, its delimiter and its fields. A title may stand above it."""
    for top, line in enumerate(lines[:30]):
        for delimiter in ",\t;|":
            header = [_field(cell) for cell in next(csv.reader([line[:10_000]], delimiter=delimiter), [])]
            if "query" in header and EXPECTATIONS.intersection(header):
                if repeated := [name for name in ("query", *EXPECTATIONS) if header.count(name) > 1]:
                    raise InputError(f"two columns could be the {repeated[0]}: rename or remove one")
                return top, delimiter, header
    raise InputError("no header was found: name one column question (or problem, prompt) and one answer")


class BadReport(Job):
    """It names neither the asker nor who rated it."""

    reasons: list[str]


async def bad_reports(settings: Settings, matching: str, limit: int) -> tuple[list[BadReport], int]:
    """Also the number that are left out: what was asked privately is listed to its asker alone."""

    def read(sql: Sql) -> tuple[list[BadReport], int]:
        # Words are not tried on private questions, or the number would tell what they hold.
        private = {job.id for job in jobs.rated_bad(sql, "") if job.origin and ChatOrigin.of(job).is_direct}
        shown = [job for job in jobs.rated_bad(sql, matching) if job.id not in private]
        return [
            BadReport(
                **job.model_dump(include={"id", "thread", "status"}),
                question=job.question.text,
                created_at=datetime.fromtimestamp(job.created_at, UTC),
                report=jobs.report(sql, job.id),
                reasons=jobs.complaints(sql, job.id),
            )
            for job in shown[:limit]
        ], len(private)

    async with open_store(settings.data_dir, database_url(settings)) as store:
        return await store.read(read)


def as_cases(reports: list[BadReport]) -> str:
    """JSON Lines. Only a person knows the right answer, so what is expected is left for them to fill in."""
    records = (
        {
            "id": each.id,
            "query": each.question,
            "expected_contains": [],
            "expected_not_contains": [],
            "reasons": each.reasons,
            "rated_answer": " ".join(said.text for said in each.report.statements) if each.report else "",
        }
        for each in reports
    )
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
