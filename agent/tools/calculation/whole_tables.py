"""The tables that a calculation takes whole, and what its writer has to know of rows that it never saw."""

import asyncio
from collections.abc import Iterator

from agent.reading.long_tables import WholeTable, whole_table
from agent.reading.tables import row_text
from agent.report.wording import counted, shortened
from agent.tools.tool import Refusal, Run

MAX_CELLS = 120_000
SHOWN_ROWS = 8


async def load(key: str, run: Run) -> WholeTable:
    ledger = run.state.ledger
    passage = ledger.passages[key]
    document = await run.surroundings.shelf.get(ledger.sources[passage.url].digest or "")
    if document is None:
        raise Refusal(f"The source of {key} is no longer at hand. `read` it again.")
    if not (table := await asyncio.to_thread(whole_table, document, passage)):
        raise Refusal(f"{key} is no part of a table with a header. Use `tables` or `passages`.")
    if (cells := len(table.rows) * len(table.header)) > MAX_CELLS:
        raise Refusal(f"The table has {cells:,} cells, and the limit is {MAX_CELLS:,}. Name this as a gap.")
    return table


def extent(key: str, table: WholeTable) -> str:
    pages = f", from pages {table.start.page} to {table.last_page}" if table.last_page else ""
    return f'whole_tables["{key}"] has a header and {counted(len(table.rows), "row")}{pages}.'


def description(key: str, table: WholeTable) -> Iterator[str]:
    yield extent(key, table)
    yield f"[0] {shortened(row_text(table.header), 400)}"
    odd = table.odd_rows
    for place in sorted({*odd[:SHOWN_ROWS], len(table.rows)}):
        label = "unlike the rest" if place in odd else "last"
        yield f"[{place}] ({label}) {shortened(row_text(table.rows[place - 1]), 150)}"
    if len(odd) > SHOWN_ROWS:
        yield f"In all, {len(odd)} rows are unlike the rest."
    if table.last_page:
        yield from (f"Before it: …{table.before}", f"After it: {table.after}…")
