"""What quote mode can do for a question about a whole channel."""

import asyncio
import re

from agent.report.draft import Excerpts
from agent.report.rulings import Quote
from agent.search.history.index import IndexedChannel, MessageIndex
from agent.search.history.stretches import as_document
from agent.tasks.quotes.question_terms import QuestionTerms
from agent.tools.read_channel import NO_CHANNEL, USUAL_PERIOD, messages_of
from agent.tools.showing import present
from agent.tools.tool import ToolContext

MENTION = re.compile(r"(?<![\w/&])#(?!\d+\b)(\w(?:[\w.-]*\w)?)")
LATEST_MESSAGES = 8
ONLY_THE_LATEST = "These are only the latest messages of #{name} from {since} on: summing up needs a model."
NO_MESSAGES = "#{name} has no messages from {since} on."
OTHER_PERIOD = "For another period, add a filter such as since:today or since:30d."


async def channel_meant(history: MessageIndex, context: ToolContext) -> IndexedChannel | None:
    """The one that the question names, or else the one that it was asked in."""
    state, channels = context.state, await history.channels()
    if named := MENTION.search(state.topic):
        return next((each for each in channels if each.name.casefold() == named[1].casefold()), None)
    return next((each for each in channels if each.id == state.question.reach.asked_in), None)


async def apart_from_the_channel(
    options: list[QuestionTerms], history: MessageIndex | None, context: ToolContext
) -> tuple[list[QuestionTerms], str]:
    """A channel's name says where to look, so it joins a search, and no message has to repeat it."""
    named = MENTION.search(context.state.topic)
    if not (history and named and await channel_meant(history, context)):
        return options, ""
    pattern = re.compile(rf"\s*{re.escape(named[0])}\b")
    rest = [QuestionTerms(pattern.sub("", each.text), pattern.sub("", each.own)) for each in options]
    return rest, f" {named[0]}"


async def latest_messages(
    history: MessageIndex, channel: IndexedChannel | None, context: ToolContext
) -> Excerpts:
    if channel is None:
        return Excerpts(gaps=[NO_CHANNEL])
    state = context.state
    since = state.filters.since or state.today - USUAL_PERIOD  # a period in plain words needs a model
    messages = await messages_of(history, channel, state, LATEST_MESSAGES, since)
    gaps = [(ONLY_THE_LATEST if messages else NO_MESSAGES).format(name=channel.name, since=since)]
    gaps += [] if state.filters.since else [OTHER_PERIOD]
    if not messages:
        return Excerpts(gaps=[] if state.filters.sites else gaps)
    document = await asyncio.to_thread(as_document, messages)
    openings = list({each.posted: each for each in reversed(document.passages)}.values())[::-1]
    await present(document, openings, context)
    evidence = [state.ledger.record_passage(document.url, each) for each in openings]
    quotes = [Quote(each.id, each.text.strip()) for each in evidence]
    return Excerpts(answer=quotes, gaps=gaps)
