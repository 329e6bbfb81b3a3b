"""What a question in a chat may use: by who will read the answer, and by its channel's settings."""

import logging

from adapters.chat import Chat, ChatError
from agent.audience import Reach
from agent.question import Question
from bot.jobs.worker import Worker
from bot.messaging.calls import retry_chat
from bot.messaging.origin import ChatOrigin, channel_key, workspace_key
from bot.research import mcp_servers, search_providers
from bot.settings import Settings
from bot.team import channels
from storage import channel_settings, corrections
from storage.sql import Sql

log = logging.getLogger(__name__)

ASKING_SECONDS = 10


async def of_readers(worker: Worker, chat: Chat, asked: ChatOrigin) -> Reach:
    """As the platform has the asker, the place and the listed channels now. Unknown means no."""
    reach, incoming = Reach(), asked.incoming
    is_inside = incoming.person.is_full_member and (asked.is_direct or not incoming.shared)
    try:
        if worker.settings.history_channels:
            reach.withholds_history = True
            reach = await _history(worker, chat, asked, is_inside)
        if is_inside and await worker.recall(_has_anything_for_members, worker.settings, asked):
            reach.among_members = asked.is_direct or await retry_chat(
                lambda: chat.has_only_members(incoming.place, incoming.person), ASKING_SECONDS
            )
    except ChatError as error:
        log.warning(
            "The platform would not say who can read what, so the team's knowledge is left out: %s", error
        )
    return reach


def confined(sql: Sql, settings: Settings, asked: ChatOrigin, question: Question, reach: Reach) -> Question:
    """The question, with what its readers may see and its channel's settings leave of that."""
    channel = asked.incoming.place.channel
    own = channel_settings.get(sql, channel_key(asked.incoming.place))
    reach = reach.model_copy(update={"asked_in": channel, "web": own.allows("web"), "models": own.models})
    reach.servers = [
        name
        for name, server in mcp_servers(settings).items()
        if own.allows(name) and (channel in server.channels if server.channels else reach.among_members)
    ]
    if not own.allows("history"):
        reach.channels, reach.private_channels, reach.withholds_history = [], [], False
    is_for_these_readers = reach.among_members or not _corpus_is_for_members(settings)
    changes = {
        "reach": reach,
        "use_corpus": question.use_corpus and is_for_these_readers and own.allows("documents"),
    }
    return question.model_copy(update=changes | own.model_dump(include={"instructions", "language"}))


def offered_sources(settings: Settings) -> list[str]:
    """The names among which a channel may choose."""
    kinds = {
        "web": search_providers(settings),
        "documents": settings.corpus,
        "history": settings.history_channels,
    }
    return [*(name for name, is_set_up in kinds.items() if is_set_up), *mcp_servers(settings)]


async def _history(worker: Worker, chat: Chat, asked: ChatOrigin, is_inside: bool) -> Reach:
    place, person = asked.incoming.place, asked.incoming.person
    listed = [
        each
        for each in await retry_chat(lambda: channels.current(worker, chat), ASKING_SECONDS)
        if each.workspace == place.workspace
    ]
    wanted = [
        each
        for each in listed
        if each.id == place.channel or (is_inside and (each.is_public or asked.is_direct))
    ]
    shown = wanted and await retry_chat(
        lambda: chat.showable(wanted, person, None if asked.is_direct else place), ASKING_SECONDS
    )
    return Reach(
        channels=[each.id for each in shown],
        private_channels=[each.id for each in shown if each.id == place.channel or not each.is_public],
        # Of a private channel, not even that there is one.
        withholds_history=any(each.is_public and each not in shown for each in listed),
    )


def _has_anything_for_members(sql: Sql, settings: Settings, asked: ChatOrigin) -> bool:
    """Else a channel's members need not be looked up."""
    has_server = any(not server.channels for server in mcp_servers(settings).values())
    has_sources = has_server or _corpus_is_for_members(settings)
    return has_sources or corrections.any_for_workspace(sql, workspace_key(asked.incoming.place))


def _corpus_is_for_members(settings: Settings) -> bool:
    return bool(settings.corpus and not settings.corpus_channels)
