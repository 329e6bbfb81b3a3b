"""Arithmetic, dates and tables, with a result that can be cited if its inputs can."""

import ast
import asyncio
import re
import textwrap
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial

from pydantic import BaseModel, Field

from agent.events import Working
from agent.fencing import fenced, neutralised
from agent.reading.long_tables import WholeTable, whole_table
from agent.report.checks.languages import language_of
from agent.report.ledger import Computation
from agent.state import RunState
from agent.tools.calculation.inputs import Input, read_number
from agent.tools.calculation.sandbox import MAX_ROWS, CodeFailed, execute
from agent.tools.calculation.tracing import Trace, trace
from agent.tools.tool import Refusal, Run, Tool

MAX_CODE_LENGTH = 6000
MAX_SANDBOXES = 4
QUESTION = "question"
_PART = re.compile(r"""\b(?:passages|tables)\[["']([pc]\d+)["']\]""")
_WHOLE_TABLE = re.compile(r"""whole_tables\[["'](p\d+)["']\]""")


class Arguments(BaseModel):
    code: str = Field(description="Copy the figures exactly, and print the result with a label and its unit.")
    passage_ids: list[str] = Field(default=[], description="The passages and earlier results that it uses.")


class RunPython(Tool[Arguments]):
    name = "run_python"
    description = (
        "Calculates in a sandbox. The result gets an id to cite, if every figure comes from passage_ids or "
        'the question. passages["p3"] is that text, tables["p3"] its rows of strings (header first), '
        'whole_tables["p3"] all of a longer table, and number(cell) parses one. Has math, statistics, '
        "decimal, datetime and re; no numpy, pandas, files or yield."
    )
    arguments = Arguments
    needs_plan = False  # a follow-up may only need a sum

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(MAX_SANDBOXES, thread_name_prefix="sandbox")

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def call(self, arguments: Arguments, run: Run) -> str:
        state = run.state
        code = _unwrapped(arguments.code)
        tree = _parsed(code)
        citable = _citable(state)
        named = [citable.pop(key) for key in _named_ids(arguments, citable)]
        run.surroundings.emit(Working(activity="calculating"))
        tables = {key: await _whole_table(key, run) for key in dict.fromkeys(_WHOLE_TABLE.findall(code))}
        whole = [Input(key, "\n".join([table.header, *table.rows])) for key, table in tables.items()]
        others = list(citable.values())
        work = partial(_calculate, code, tree, named, whole, _question(state), others, state.today)
        output, traced = await asyncio.get_running_loop().run_in_executor(self._threads, work)

        shown = fenced([neutralised(output)])
        if traced.advice:
            return "\n".join([shown, "This cannot be cited yet. Mend this and run it again:", *traced.advice])
        used = [key for key in traced.used if key != QUESTION]
        for key, table in tables.items():
            # The passage that named a table may lie anywhere in it. A reader is sent to its start.
            start = state.ledger.record_passage(state.ledger.passages[key].url, table.start).id
            used = [start, *(each for each in used if each != key or key in _PART.findall(code))]
            code += f"\n# {key}: {_extent(table)}"
        passage_ids = [passage.id for passage in state.ledger.passages_behind(used)]
        done = Computation(id=state.ledger.next_id("c"), code=code, output=output, passage_ids=passage_ids)
        earlier = [key for key in used if key in state.ledger.computations]
        state.ledger.computations[done.id] = done
        return f"{shown}\nTo cite this result, put {' and '.join([done.id, *earlier])} in passage_ids."


def _calculate(
    code: str,
    tree: ast.Module,
    named: list[Input],
    whole: list[Input],
    question: Input,
    others: list[Input],
    today: date,
) -> tuple[str, Trace]:
    values = {
        "passages": {source.id: source.text for source in named},
        "tables": {source.id: source.rows for source in named},
        "whole_tables": {source.id: source.rows for source in whole},
    }
    language = language_of(" ".join(f"{source.context} {source.text}" for source in named))
    try:
        output = execute(code, tree, values, partial(read_number, language=language), today)
        traced = trace(tree, [*named, question], others)
    except CodeFailed as failure:
        raise Refusal(f"The code failed: {neutralised(str(failure))}. Correct it and run it again.") from None
    except RecursionError:
        raise Refusal("The code is nested too deeply. Write it in shorter statements.") from None
    if not output:
        raise Refusal("The code printed nothing. Print the result.")
    return output, traced


async def _whole_table(key: str, run: Run) -> WholeTable:
    ledger = run.state.ledger
    passage = ledger.passages[key]
    document = await run.surroundings.shelf.get(ledger.sources[passage.url].digest or "")
    if document is None:
        raise Refusal(f"The source of {key} is no longer at hand. `read` it again.")
    if not (table := await asyncio.to_thread(whole_table, document, passage)):
        raise Refusal(f"{key} is no part of a table with a header. Use `tables` or `passages`.")
    if (rows := len(table.rows)) > MAX_ROWS:
        raise Refusal(f"The table has {rows:,} rows, and the limit is {MAX_ROWS:,}. Name this as a gap.")
    return table


def _extent(table: WholeTable) -> str:
    pages = f", pages {table.start.page} to {table.last_page}" if table.last_page else ""
    return f"the whole table has {len(table.rows):,} rows{pages}"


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


def _citable(state: RunState) -> dict[str, Input]:
    ledger = state.ledger
    inputs = [
        Input(passage.id, passage.text, f"{ledger.sources[passage.url].title} > {passage.context}")
        for passage in ledger.passages.values()
    ]
    inputs += [Input(done.id, done.output, is_computed=True) for done in ledger.computations.values()]
    return {source.id: source for source in inputs}


def _named_ids(arguments: Arguments, citable: dict[str, Input]) -> list[str]:
    """Those in `passage_ids`, and those that the code looks up."""
    named = re.findall(r"\b[pc]\d+\b", " ".join(arguments.passage_ids).lower())
    named += _PART.findall(arguments.code) + _WHOLE_TABLE.findall(arguments.code)
    if unknown := [key for key in named if key not in citable]:
        raise Refusal(f"There is no passage {unknown[0]}. Use the ids that `read` has shown you.")
    return list(dict.fromkeys(named))


def _question(state: RunState) -> Input:
    """All that the asker has said, and today's date."""
    said = [*(report.question for report in state.earlier_reports), state.question.text, *state.steering]
    return Input(QUESTION, "\n".join(said), f"Today is {state.today:%d %B %Y}.")
