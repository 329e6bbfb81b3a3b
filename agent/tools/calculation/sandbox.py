"""Runs untrusted code in pydantic-monty: another process, with no files, network or environment."""

import ast
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

MAX_SECONDS = 2
MAX_MEGABYTES = 64
MAX_OUTPUT_BYTES = 4000
MAX_ROWS = 20_000  # of one table


class CodeFailed(Exception):
    """The message says what went wrong, for whoever wrote the code."""


def execute(
    code: str, tree: ast.Module, values: dict[str, Any], functions: dict[str, Callable[..., Any]], today: date
) -> str:
    """What the code prints, and the value of its last expression. Blocks. Raises `CodeFailed`."""
    import pydantic_monty as monty

    printed = monty.CollectString(MAX_OUTPUT_BYTES)
    limits = monty.ResourceLimits(
        max_feed_duration_secs=MAX_SECONDS, max_memory=MAX_MEGABYTES << 20, max_suspensions=3 * MAX_ROWS
    )
    policy = monty.OSPolicy(datetime=datetime.combine(today, time()), sleep="zero")
    try:
        # A new process takes milliseconds, and leaves nothing of one thread's data for the next.
        with (
            monty.Monty(request_timeout=MAX_SECONDS * 5, max_processes=1) as pool,
            pool.checkout(limits=limits, os_policy=policy) as session,
        ):
            session.feed_run(
                _printing_last(code, tree), inputs=values, external_lookup=functions, print_callback=printed
            )
    except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
        lines = [frame.line for frame in error.traceback()]
        where = f" in line {lines[-1]}" if lines else ""
        raise CodeFailed(f"{_explained(error.exception())}{where}") from None
    except monty.MontyError:
        raise CodeFailed("it exceeded the limits of the sandbox") from None
    return printed.output.strip()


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
