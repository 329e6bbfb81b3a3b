"""The `run_python` tool: a calculation in a sandbox, with a result that can be cited.

The sandbox is pydantic-monty: another process, with no files, network or environment. The judge rules on
the code.
"""

import ast
import asyncio
import re
import textwrap
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date, datetime, time
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from agent.events import Working
from agent.fencing import fenced, neutralised
from agent.reading.table_view import WholeTable
from agent.report.ledger import Computation, Ledger
from agent.report.types import Dataset
from agent.text.words import language_of
from agent.tools import table_inputs
from agent.tools.table_inputs import head_of, read_number, returned_rows, rows_of
from agent.tools.tool import Refusal, Tool, ToolContext

MAX_CODE_LENGTH = 6000
_THREADS = ThreadPoolExecutor(4, thread_name_prefix="sandbox")  # so many sandboxes at once
_MIND_THE_ROWS = "If a row below is a sum, a label or part of another table, run it again without that."
_PART = re.compile(r"""\b(?:passages|tables)\[["']([pc]\d+)["']\]""")
_WHOLE_TABLE = re.compile(r"""whole_tables\[["'](p\d+)["']\]""")


class Arguments(BaseModel):
    code: str = Field(description="Copy the figures exactly, and print the result with a label and its unit.")
    passage_ids: list[str] = Field(default=[], description="The passages and earlier results that it uses.")


class RunPython(Tool[Arguments]):
    name = "run_python"
    description = (
        "Calculates in a sandbox. The result gets an id to cite; the code is checked against passage_ids "
        'and the question. passages["p3"] is that text, tables["p3"] its rows of strings (header first), '
        'whole_tables["p3"] all of a longer table, and number(cell) parses one. return_rows(rows), '
        "header first, keeps thousands of rows for a file or a chart. Has math, statistics, "
        "decimal, datetime and re; no numpy, pandas, files or yield. A generator is a list, so write "
        "next(iter(...))."
    )
    arguments = Arguments

    async def call(self, arguments: Arguments, context: ToolContext) -> str:
        state = context.state
        code = _unwrapped(arguments.code)
        tree = _parsed(code)
        ledger = state.ledger
        named = _named_ids(arguments, ledger)
        context.hooks.emit(Working(activity="calculating"))
        tables = {key: await table_inputs.load(key, context) for key in _whole_ids(code, named, ledger)}
        work = partial(
            _calculate, code, tree, _values(named, tables, ledger), _language(named, ledger), state.today
        )
        output, returned = await asyncio.get_running_loop().run_in_executor(_THREADS, work)

        if returned:
            returned.unit = table_inputs.unit_of(returned, tables.values())
        shown, used, notes = [fenced([neutralised(output)])], named, []
        for key, table in tables.items():
            about = [
                table_inputs.extent(key, table),
                *await asyncio.to_thread(list, table_inputs.profile(table)),
            ]
            rows = list(table_inputs.description(key, table))
            shown += [_MIND_THE_ROWS, fenced(map(neutralised, [*about, *rows]))]
            notes += [*about, *rows[1:]]
            # The passage that named a table may lie anywhere in it. A reader is sent to its start.
            start = ledger.record_passage(ledger.passages[key].url, table.start).id
            used = [start, *(each for each in used if each != key or key in _PART.findall(code))]
        done = Computation(
            id=ledger.next_id("c"),
            code="\n".join([*_earlier_work(named, ledger), code, *map(_comment, notes)]),
            output=output,
            passage_ids=[passage.id for passage in ledger.passages_behind(used)],
            rows=returned,
        )
        ledger.computations[done.id] = done
        return "\n".join([*shown, f"Cite this result as [{done.id}]."])


def _values(named: list[str], tables: dict[str, WholeTable], ledger: Ledger) -> dict[str, Any]:
    passages = [ledger.passages[key] for key in named if key in ledger.passages]
    results = {key: ledger.computations[key].output for key in named if key in ledger.computations}
    return {
        "passages": {passage.id: passage.text for passage in passages} | results,
        "tables": {passage.id: rows_of(passage) for passage in passages},
        "whole_tables": {key: [table.header, *table.rows] for key, table in tables.items()},
    }


def _language(named: list[str], ledger: Ledger) -> str:
    return language_of(" ".join(f"{each.context} {each.text}" for each in ledger.passages_behind(named)))


def _calculate(
    code: str, tree: ast.Module, values: dict[str, Any], language: str, today: date
) -> tuple[str, Dataset | None]:
    try:
        output, given = execute(code, tree, values, partial(read_number, language=language), today)
    except CodeFailed as failure:
        raise Refusal(f"The code failed: {neutralised(str(failure))}. Correct it and run it again.") from None
    if given is not None:
        rows = returned_rows(given, language)
        return f"{output}\n{head_of(rows)}".strip(), rows
    if not output:
        raise Refusal("The code printed nothing. Print the result.")
    return output, None


def _earlier_work(named: list[str], ledger: Ledger) -> list[str]:
    """The judge has to see how an input that is itself a result came about."""
    earlier = [ledger.computations[key] for key in named if key in ledger.computations]
    return [_comment(f"An earlier calculation:\n{done.code}\nIt printed: {done.output}") for done in earlier]


def _comment(text: str) -> str:
    return textwrap.indent(text, "# ")


def _whole_ids(code: str, named: list[str], ledger: Ledger) -> list[str]:
    written = list(dict.fromkeys(_WHOLE_TABLE.findall(code)))
    return written or [key for key in named if "whole_tables" in code and key in ledger.passages]


def _unwrapped(code: str) -> str:
    fence = re.fullmatch(r"\s*```\w*\n(.*?)```\s*", code, re.S)
    return textwrap.dedent(fence[1] if fence else code).strip()


def _parsed(code: str) -> ast.Module:
    if len(code) > MAX_CODE_LENGTH:
        raise Refusal(f"The code is over {MAX_CODE_LENGTH} characters. Read long data from `tables` instead.")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Refusal(f"The code is not valid Python: {error}. Correct it and run it again.") from None


def _named_ids(arguments: Arguments, ledger: Ledger) -> list[str]:
    """Those in `passage_ids`, and those that the code looks up."""
    named = re.findall(r"\b[pc]\d+\b", " ".join(arguments.passage_ids).lower())
    named += _PART.findall(arguments.code) + _WHOLE_TABLE.findall(arguments.code)
    if unknown := [key for key in named if not ledger.knows(key)]:
        raise Refusal(f"There is no passage {unknown[0]}. Use the ids that `read` has shown you.")
    return list(dict.fromkeys(named))


MAX_SECONDS = 2
MAX_MEGABYTES = 64
MAX_OUTPUT_BYTES = 4000
MAX_CALLS = 120_000  # of `number`
_NEEDS_NUMBERS = re.compile(r"\bkey\s*=|\b(?:map|filter)\(")
_AMOUNT = re.compile(r"\D{0,5}\d[\d.,' ]*\D{0,10}")
# A sort key cannot call out of the sandbox, so for such code the cells are read beforehand.
_PRELUDE = """
import datetime, decimal, math, re, statistics
def number(cell):
    return _numbers[cell] if isinstance(cell, str) and cell in _numbers else _read_number(cell)
_returned = [None]
def _as_cell(value):
    return float(value) if isinstance(value, decimal.Decimal) else "" if value is None else str(value)
def return_rows(rows):
    rows = list(rows)
    if rows and isinstance(rows[0], dict):
        rows = [list(rows[0]), *([row.get(name) for name in rows[0]] for row in rows)]
    _returned[0] = [
        [cell if isinstance(cell, (str, int, float)) else _as_cell(cell) for cell in row]
        for row in ([row] if isinstance(row, (str, int, float)) else row for row in rows)
    ]
"""


class CodeFailed(Exception):
    """The message says what went wrong, for whoever wrote the code."""


def execute(
    code: str, tree: ast.Module, values: dict[str, Any], read_number: Callable[[object], float], today: date
) -> tuple[str, object]:
    """What it prints or ends in, and the rows that it returns. Blocks. Raises `CodeFailed`."""
    import pydantic_monty as monty

    inputs = values | {"_numbers": _numbers_in(values, read_number) if _NEEDS_NUMBERS.search(code) else {}}
    printed = monty.CollectString(MAX_OUTPUT_BYTES)
    limits = monty.ResourceLimits(
        max_feed_duration_secs=MAX_SECONDS, max_memory=MAX_MEGABYTES << 20, max_suspensions=MAX_CALLS
    )
    policy = monty.OSPolicy(datetime=datetime.combine(today, time()), sleep="zero")
    try:
        # A new process takes milliseconds, and leaves nothing of one thread's data for the next.
        with (
            monty.Monty(request_timeout=MAX_SECONDS * 5, max_processes=1) as pool,
            pool.checkout(limits=limits, os_policy=policy) as session,
        ):
            session.feed_run(_PRELUDE, inputs=inputs)
            session.feed_run(
                _printing_last(code, tree),
                external_lookup={"_read_number": read_number},
                print_callback=printed,
            )
            rows = session.feed_run("_returned[0]")
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        lines = [frame.line for frame in error.traceback()]
        where = f" in line {lines[-1]}" if lines else ""
        raise CodeFailed(f"{_explained(error.exception())}{where}") from None
    except monty.MontyError:
        raise CodeFailed("it exceeded the limits of the sandbox") from None
    return printed.output.strip(), rows


def _numbers_in(values: dict[str, Any], read_number: Callable[[object], float]) -> dict[str, float]:
    tables = [*values["tables"].values(), *values["whole_tables"].values()]
    numbers = {}
    for cell in {cell for rows in tables for row in rows for cell in row}:
        if _AMOUNT.fullmatch(cell):
            with suppress(ValueError):
                numbers[cell] = read_number(cell)
    return numbers


def _printing_last(code: str, tree: ast.Module) -> str:
    """The last value is printed inside the sandbox, where the limit on output holds."""
    if not tree.body or not isinstance(last := tree.body[-1], ast.Expr):
        return code
    lines = code.encode().splitlines(keepends=True)
    line = lines[last.lineno - 1]
    lines[last.lineno - 1] = line[: last.col_offset] + b"_last = " + line[last.col_offset :]
    return b"".join(lines).decode() + "\nif _last is not None: print(_last)"


def _explained(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"it ran for more than {MAX_SECONDS} s"
    if isinstance(error, MemoryError):
        return f"it used more than {MAX_MEGABYTES} MB, or printed more than {MAX_OUTPUT_BYTES} bytes"
    return f"{type(error).__name__}: {str(error)[:300]}"
