"""Enters passages in the ledger, and words them for the model."""

import asyncio
from collections.abc import Sequence

from agent.events import Opened
from agent.fencing import fenced, neutralised, source_lines
from agent.reading.document import Document, Passage, PassageKey
from agent.reading.limits import advice
from agent.reading.passages import split_text
from agent.reading.reader import Reader
from agent.reading.table_view import largest_part, whole_table
from agent.report.wording import counted, source_name
from agent.tools.table_inputs import MAX_CELLS, profile
from agent.tools.tool import ToolContext, first_that_fit

MANY_ROWS = 10
MOST_RETURNED_CHARS = 500_000


async def present(
    document: Document, passages: Sequence[Passage], context: ToolContext, extras: str = ""
) -> str:
    """`passages` come best first, and are shown in the document's order."""
    ledger = context.state.ledger
    known = ledger.sources.get(document.url)
    source = ledger.record_document(document)
    evidence = [ledger.record_passage(source.url, passage) for passage in passages]
    context.passage_budget.shown.update(each.id for each in evidence)
    if source.digest and not (known and known.digest == source.digest):
        await context.hooks.shelf.put(document)
    context.emit(
        Opened(
            url=source.url,
            name=source_name(source.url),
            title=source.title,
            status=source.status,
            reason=source.reason,
            page=passages[0].page if passages else None,
        )
    )
    if source.status != "read":
        return f"Not read, so it cannot be cited: {neutralised(source.reason or '')} {advice(document)}"
    places = {each.key: place for place, each in reversed(list(enumerate(document.passages)))}
    evidence = sorted(dict.fromkeys(evidence), key=lambda each: places.get(each.key, len(places)))
    partly = neutralised(f"Read only in part: {document.reason}") if document.reason else ""
    return fenced([*source_lines(source, evidence), partly, extras])


async def present_returned(document: Document, reader: Reader, context: ToolContext) -> str:
    """What a function or a server returned, as a bare text. Of a long one, what best fits the question."""
    text = document.text[:MOST_RETURNED_CHARS].replace("\0", "").encode(errors="replace").decode()
    if len(document.text) > MOST_RETURNED_CHARS:
        document.cut, document.reason = True, f"Only its first {MOST_RETURNED_CHARS:,} characters were read."
    document.text, document.passages = text, await asyncio.to_thread(split_text, text)
    passages, room = document.passages, context.passage_budget.share
    if len(text) > room:
        focus = context.branch.sub_question or context.state.topic
        passages = await reader.ranked(document, focus, room) or passages
    shown = await present(document, passages := first_that_fit(passages, room), context)
    rest = len(document.passages) - len(passages)
    return f"{shown}\nNot shown: {counted(rest, 'passage')}. `read` gives more." if rest else shown


def shown_before(document: Document, context: ToolContext) -> dict[PassageKey, str]:
    """The ids of its passages that the model has before it."""
    return {
        each.key: each.id
        for each in context.state.ledger.passages.values()
        if each.url == document.url and each.id in context.passage_budget.shown
    }


async def table_notes(document: Document, shown: Sequence[Passage], context: ToolContext) -> list[str]:
    """Where the model might take a part of a table for the whole."""
    notes = []
    one_of_each = {part.number: each for each in reversed(shown) if (part := largest_part(each))}
    tables = await asyncio.to_thread(
        lambda: {each: whole_table(document, each) for each in one_of_each.values()}
    )
    for passage, table in reversed(tables.items()):
        if table is None:
            continue
        # A sheet of records is filtered even when all of it is shown. A printed statement seldom is.
        is_printed = document.page_count and table.last_page == table.start.page
        is_data = not is_printed and len(table.rows) >= 2 * MANY_ROWS
        if not is_data and len(table.rows) - table.rows_in(shown) < MANY_ROWS:
            continue
        key = context.state.ledger.record_passage(document.url, passage).id
        notes.append(
            f"{key} is part of a table of {len(table.rows):,} rows. To count, add up or rank, use "
            f'whole_tables["{key}"] in `run_python`.'
        )
        if is_data and len(table.rows) * len(table.header) <= MAX_CELLS:
            columns = fenced(map(neutralised, await asyncio.to_thread(list, profile(table))))
            if not any(columns in message.content for message in context.branch.messages):
                notes.append(f"Its columns:\n{columns}")
    return notes
