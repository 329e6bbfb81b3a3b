"""The `read_channel` tool: what was said in one channel between two dates."""

import asyncio
from datetime import UTC, date, datetime, time, timedelta

from pydantic import BaseModel, Field

from agent import prompts
from agent.events import Reading
from agent.fencing import fenced, neutralised
from agent.reading.document import Document
from agent.report.wording import counted
from agent.search.history.index import ChatMessage, IndexedChannel, MessageIndex
from agent.search.history.stretches import allowed, as_document
from agent.state import RunState
from agent.tools.results import part_of
from agent.tools.showing import present
from agent.tools.tool import Refusal, Tool, ToolContext, size_of

MOST_MESSAGES = 1000
NAMED_CHANNELS = 100
USUAL_PERIOD = timedelta(days=7)
NO_CHANNEL = "No channel of that name can be read here."  # whether or not there is one


class ChannelArguments(BaseModel):
    channel: str = Field(description="Its name.")
    since: date | None = Field(default=None, description="The first day, YYYY-MM-DD. Default: a week back.")
    until: date | None = Field(default=None, description="The last day. Default: today.")
    part: int = Field(default=1, description="Of a long result.")


class ReadChannel(Tool[ChannelArguments]):
    name = "read_channel"
    description = (
        "Get all messages of a chat channel between two dates, in order and with ids to cite, as a summary "
        "needs. For one subject, use `search`."
    )
    arguments = ChannelArguments

    def __init__(self, history: MessageIndex) -> None:
        self._history = history

    async def briefing(self, context: ToolContext) -> str:
        here = context.state.question.reach.asked_in
        channels = sorted(await self._history.channels(), key=lambda channel: channel.id != here)
        names = [f"#{each.name}{' (where this is asked)' * (each.id == here)}" for each in channels]
        listed = ", ".join(names[:NAMED_CHANNELS]) + " and more" * (len(names) > NAMED_CHANNELS)
        return f"{prompts.HISTORY}\n{fenced([neutralised(listed)])}" if channels else ""

    async def call(self, arguments: ChannelArguments, context: ToolContext) -> str:
        state, name = context.state, arguments.channel.strip().removeprefix("#").casefold()
        channel = next(
            (each for each in await self._history.channels() if each.name.casefold() == name), None
        )
        if channel is None:
            raise Refusal(NO_CHANNEL)
        until = arguments.until or state.today
        since = arguments.since or max(until, date.min + USUAL_PERIOD) - USUAL_PERIOD
        since = max(since, state.filters.since or since)
        if since > until:
            raise Refusal(f"The period would begin on {since}, which is after its end.")
        if state.filters.sites:
            raise Refusal("The asker's site filter excludes the chat.")
        messages = await messages_of(self._history, channel, state, MOST_MESSAGES + 1, since, arguments.until)
        notes = [] if channel.is_complete else ["Its older messages are still being fetched: some may lack."]
        if len(messages) > MOST_MESSAGES:
            messages = messages[1:]
            notes.append(f"Left out: all before {messages[0].at:%Y-%m-%d %H:%M}. Set `until` to get those.")
        count = f"It has {counted(len(messages), 'message')} from {since} to {until}."
        if not messages:
            return " ".join([count, *notes])
        document = await asyncio.to_thread(as_document, _by_thread(messages))
        return "\n".join([count, await _part(document, arguments.part, context), *notes])


async def messages_of(
    history: MessageIndex,
    channel: IndexedChannel,
    state: RunState,
    most: int,
    since: date | None = None,
    until: date | None = None,
) -> list[ChatMessage]:
    """The latest of those days that the asker has not ruled out, oldest first."""
    start = datetime.combine(since or date(1970, 1, 1), time.min, UTC)
    end = datetime.combine(until or state.today + timedelta(days=1), time.max, UTC)  # in any time zone
    messages = await history.between(channel.id, start, end, most)
    return allowed(messages, state.filters, state.ledger.rejected_urls)


def _by_thread(messages: list[ChatMessage]) -> list[ChatMessage]:
    """Replies follow the first message of their thread."""
    threads: dict[str, list[ChatMessage]] = {}
    for message in messages:
        threads.setdefault(message.thread or message.url, []).append(message)
    return [message for thread in threads.values() for message in thread]


async def _part(document: Document, part: int, context: ToolContext) -> str:
    passages, parts = part_of([(each, size_of(each)) for each in document.passages], part, context)
    context.emit(Reading(url=document.url, name=document.title))
    shown = await present(document, passages, context)
    rest = f"This is part {part} of {parts}. Get the others with `part`, or name them as a gap."
    return f"{shown}\n{rest}" if parts > 1 else shown
