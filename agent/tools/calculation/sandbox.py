"""Runs untrusted code in pydantic-monty: another process, with no files, network or environment."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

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
"""


class CodeFailed(Exception):
    """The message says what went wrong, for whoever wrote the code."""


def execute(
    code: str, tree: ast.Module, values: dict[str, Any], read_number: Callable[[object], float], today: date
) -> str:
    """What the code prints, and the value of its last expression. Blocks. Raises `CodeFailed`."""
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
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        lines = [frame.line for frame in error.traceback()]
        where = f" in line {lines[-1]}" if lines else ""
        raise CodeFailed(f"{_explained(error.exception())}{where}") from None
    except monty.MontyError:
        raise CodeFailed("it exceeded the limits of the sandbox") from None
    return printed.output.strip()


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
