"""The `read` tool: a short document whole, a long one by focus, section or page."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field

from agent.errors import InputError
from agent.events import Reading
from agent.fencing import fenced, neutralised
from agent.reading.document import CORRECTION, THREAD, Document, Passage
from agent.reading.excerpt import in_section, on_pages
from agent.report.wording import counted, shortened, source_name
from agent.search.history.stretches import stretch_around
from agent.sources import Sources
from agent.state import RunState
from agent.text.words import words
from agent.tools.disclosure import Disclosure
from agent.tools.opening import Opener, as_known, permitted
from agent.tools.showing import present, shown_before, table_notes
from agent.tools.tool import Refusal, Tool, ToolContext, first_that_fit

RANKED_SHARE = 0.45  # of a call's room: further down a ranking there is little to find
OUTLINE_SHARE = 0.1
MOST_LINKS = 4


class ReadArguments(BaseModel):
    url: str = Field(description="Exactly as it was given: in a search result, on a page, or by the asker.")
    focus: str = Field(default="", description="What you want from it. Put commas between several topics.")
    pages: str = Field(default="", description='For a PDF, only these pages, such as "12-18".')
    section: str = Field(default="", description="Only what stands under this heading.")
    after: str = Field(default="", description="The id of a passage, to read on in order from there.")
    figures: bool = Field(default=False, description="Describe the charts and pictures on those pages.")


class Read(Tool[ReadArguments]):
    name = "read"
    description = (
        "Get more of a page or file, in passages with ids to cite. A short one comes whole. Of a long one "
        "you get what fits `focus`, or a part in order, and its outline. Reading it again is instant."
    )
    arguments = ReadArguments
    needs_plan = shares_room = True

    def __init__(self, sources: Sources, disclosure: Disclosure) -> None:
        self._reader, self._opener = sources.reader, Opener(sources, disclosure)
        self._history = sources.history

    async def briefing(self, context: ToolContext) -> str:
        """The thread, and what the asker has just supplied, since asking for it would cost a turn."""
        sources = context.state.ledger.sources.values()
        new = [each for each in sources if each.is_newly_supplied]
        context = replace(context, passage_budget=replace(context.passage_budget, calls=len(new)))
        documents = await asyncio.gather(*(context.hooks.shelf.get(each.digest or "") for each in new))
        shown = [
            await self._shown(as_known(document, context.state), ReadArguments(url=document.url), context)
            for document in filter(None, documents)
        ]
        return "\n".join(filter(None, [await _thread_briefing(context), *shown]))

    async def call(self, arguments: ReadArguments, context: ToolContext) -> str:
        stretch = await self._stretch(arguments.url.strip(), context.state)
        url = stretch.url if stretch else permitted(arguments.url.strip(), context.state)
        context.emit(Reading(url=url, name=source_name(url), pages=arguments.pages or None))
        document = stretch or await self._opener.open(url, context)
        if document.status != "read":
            return await present(document, [], context)
        try:
            return await self._shown(document, arguments, context)
        except InputError as error:
            raise Refusal(str(error)) from None

    async def _stretch(self, url: str, state: RunState) -> Document | None:
        """The conversation around a message of chat history."""
        if not self._history or url in state.ledger.rejected_urls:
            return None
        return await stretch_around(self._history, url, state.filters, state.ledger.rejected_urls)

    async def _shown(self, document: Document, arguments: ReadArguments, context: ToolContext) -> str:
        asked = _asked_for(document, arguments, context)
        focus = arguments.focus.strip() or context.branch.sub_question or context.state.topic
        before = shown_before(document, context)
        is_story = document.url == THREAD and not arguments.focus.strip()  # a summary needs every message
        in_order, ranked = (
            first_that_fit(
                asked, context.passage_budget.for_thread if is_story else context.passage_budget.share
            ),
            [],
        )
        if in_order != asked and not is_story and (arguments.focus.strip() or asked == document.passages):
            room = int(context.passage_budget.share * RANKED_SHARE)
            # More than there is room for, since a search may have shown the best.
            ranked = await self._reader.ranked(document, focus, room + context.passage_budget.chars, asked)
            in_order = []
            if not (ranked and arguments.focus.strip()):  # "summarise this" is answered from the top
                in_order = first_that_fit(asked, room := room // 2 if ranked else room)
            ranked = first_that_fit((each for each in ranked if each.key not in before), room)
        passages = await self._reader.with_ruled_tables(document, list(dict.fromkeys([*ranked, *in_order])))
        if arguments.figures:
            descriptions, usage = await self._reader.describe_figures(document, arguments.pages, focus)
            context.state.budget.charge(usage)
            passages += [described.model_copy(update={"verbatim": False}) for described in descriptions]
        signposts = _signposts(document, focus, context, with_outline=in_order != asked)
        lines = [await present(document, passages, context, signposts)]
        lines.append(_left_out(document, asked, in_order, bool(passages), context))
        return "\n".join([*lines, *await table_notes(document, passages, context)])


def _asked_for(document: Document, arguments: ReadArguments, context: ToolContext) -> list[Passage]:
    passages = in_section(on_pages(document, arguments.pages), arguments.section)
    if not (key := arguments.after.strip(" []")):
        return passages
    last = context.state.ledger.passages.get(key)
    for place, passage in enumerate(passages, 1):
        if last and (last.url, last.key) == (document.url, passage.key):
            return passages[place:]
    raise InputError(f"{key[:20]} is no passage of what you asked for. Leave `after` out.")


def _left_out(
    document: Document,
    asked: Sequence[Passage],
    in_order: Sequence[Passage],
    is_news: bool,
    context: ToolContext,
) -> str:
    ids = shown_before(document, context)
    rest = [each for each in asked if each.key not in ids]
    if not rest:
        others = sum(each.key not in ids for each in document.passages)
        if others:
            return f"That is all that you asked for. The rest of it has {counted(others, 'more passage')}."
        return "That is all of it." if is_news else "You have been shown all of it."
    said = [] if is_news else ["What fits that focus has been shown above."]
    size = sum(len(each.text) for each in rest)
    said.append(f"Not shown: {len(rest):,} of {counted(len(asked), 'passage')}, {size:,} characters.")
    if in_order:
        said.append(f'To read on in order, call it again with after="{ids[in_order[-1].key]}".')
    said.append(f"A `focus` or {'`pages`' if document.page_count else 'a `section`'} gets other parts.")
    return " ".join(said)


def _signposts(document: Document, focus: str, context: ToolContext, with_outline: bool) -> str:
    """Where else to look: the page count, the outline, and the links that fit the focus."""
    lines = [f"Pages: {document.page_count}"] if document.page_count else []
    if document.outline and with_outline:
        opening = neutralised(f"Outline: {document.outline[0]}")
        if not any(
            opening in each.content and document.url in each.content for each in context.branch.messages
        ):
            step = math.ceil(
                len("; ".join(document.outline)) / (context.passage_budget.share * OUTLINE_SHARE)
            )
            lines.append(f"Outline: {'; '.join(document.outline[::step])}{' (thinned)' if step > 1 else ''}")
    wanted = set(words(focus))
    listed = [hit.url for search in context.state.ledger.searches for hit in search.hits]
    known = {url.partition("#")[0] for url in (document.url, *listed)}
    onward = {link.url: link for link in document.links if link.url.partition("#")[0] not in known}
    fits = [(len(wanted.intersection(words(link.text))), link) for link in onward.values()]
    best = sorted((pair for pair in fits if pair[0]), key=lambda pair: -pair[0])[:MOST_LINKS]
    lines += [f"Link: {link.url} ({shortened(link.text, 60)})" for _, link in best if len(link.url) < 300]
    return neutralised("\n".join(lines))


MESSAGE_SHARE = 0.4  # of a turn's room; every question pays for it, whether it is about the thread or not
FILE_SHARE = 0.15


async def _thread_briefing(context: ToolContext) -> str:
    """What the model is shown of the thread before its first turn."""
    sources = [source for source in context.state.ledger.sources.values() if source.of_thread]
    sources = [source for source in sources if not source.url.startswith(CORRECTION)]
    sources = [source for source in sources if source.url not in context.state.ledger.rejected_urls]
    lines, listed, room = [], [], context.passage_budget.chars * FILE_SHARE
    for source in sources:
        document = await context.hooks.shelf.get(source.digest or "")
        if document is None:
            listed.append(f"{source.url} (not read: {source.reason})")
        elif source.url == THREAD:
            lines.append(await _messages(as_known(document, context.state), context))
        else:
            posted = document.passages[0].posted
            listed.append(f"{source.url} ({posted.byline if posted else ''})")
            if len(document.text) <= room:
                room -= len(document.text)
                lines.append(await present(document, document.passages, context))
    if listed:
        lines.append(
            f"Files posted earlier, latest first. `read` opens them:\n{fenced(map(neutralised, listed))}"
        )
    return "\n".join(lines)


async def _messages(document: Document, context: ToolContext) -> str:
    """Those that the question links to, and the latest."""
    asked, room = context.state.question.text, int(context.passage_budget.chars * MESSAGE_SHARE)
    links = {
        each.posted.url: each.posted.url.partition("?")[0]
        for each in document.passages
        if each.posted and each.posted.url and each.posted.url.partition("?")[0] in asked
    }
    linked = [each for each in document.passages if each.posted and each.posted.url in links]
    shown = first_that_fit(dict.fromkeys([*linked, *reversed(document.passages)]), room)
    lines = ["What people said before the question, oldest first:", await present(document, shown, context)]
    for passage in (each for each in linked if each in shown):
        key = context.state.ledger.record_passage(THREAD, passage).id
        lines.append(f"The question links to the message of {key}.")
    if left_out := len(document.passages) - len(shown):
        lines.append(
            f"Not shown: {counted(left_out, 'earlier passage')}. `read` {THREAD} with no focus gives the "
            "whole thread in order, as a summary needs. `focus` and `find` work on it too."
        )
    return "\n".join([*lines, *await table_notes(document, shown, context)])
