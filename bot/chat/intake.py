"""Takes what people do in a chat. It is recorded first; a message that needs a model is read afterwards."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from adapters.chat import (
    ChannelMessage,
    Chat,
    ChatError,
    Click,
    Home,
    Incoming,
    Origin,
    Person,
    Place,
    Rating,
)
from adapters.jobs import Busy
from agent.errors import InputError
from agent.question import MAX_QUESTION_LENGTH
from agent.tasks.dispatcher import Dispatcher
from bot.chat import commands, forgetting, messages, syntax
from bot.chat.intent import Intent, Situation, ask_model, by_likeness
from bot.chat.turn import Turn
from bot.jobs.admission import check_daily_limits
from bot.jobs.worker import HISTORY, INBOX, WORK, Worker
from bot.messaging import access
from bot.messaging.calls import retry_chat, send_private, sentence
from bot.messaging.origin import channel_key, person_key, receipt_key, workspace_key
from bot.team import channels, erasure, indexing
from storage import channel_settings, chat_state, jobs, spending
from storage.chat_state import Waiting
from storage.sql import Sql, StoreError

log = logging.getLogger(__name__)

NOT_STORED = (
    "I could not store that, because my database is full, locked or out of reach, so nothing was started. "
    "Try again in a few minutes, and tell an admin if it lasts."
)
BROKEN = "That ran into an error in Footnote, so nothing was started: try again, or tell an admin."
FETCHING_SECONDS = 20
LOOKED_BACK = 3  # messages, for the question above a bare mention


class Intake:
    def __init__(self, worker: Worker, chat: Chat, *, can_read: bool) -> None:
        self._worker = worker
        self._chat = chat
        self._can_read = can_read
        self.history_channels: Collection[str] = frozenset(worker.settings.history_channels)

    async def receive(self, incoming: Incoming) -> None:
        incoming = Incoming.model_validate(_encodable(incoming.model_dump()))
        action = partial(messages.take, incoming=incoming, can_read=self._can_read)
        # When it fails, colleagues who were only talking in a thread are not told.
        await self._take(incoming, action, is_addressed=incoming.kind != "thread")

    async def click(self, click: Click) -> None:
        await self._take(click, lambda turn: commands.press(turn, click))

    async def rate(self, rating: Rating) -> None:
        await self._take(rating, lambda turn: commands.rate(turn, rating))

    async def deleted(self, place: Place, message_id: str) -> None:
        origin = Origin(id=message_id, place=place, person=Person(id=""))

        def delete(turn: Turn) -> None:
            turn.forgot = chat_state.remove_incoming(turn.sql, receipt_key(origin))
            forgetting.erase_deleted(turn, place, message_id)

        turn = await self._worker.persist(decide, self._worker, delete)
        turn.private_replies.clear()  # the platform does not say who deleted it
        await follow_up(self._worker, self._chat, origin, turn)

    async def thread_deleted(self, place: Place) -> None:
        erase = partial(forgetting.erase_deleted_thread, place=place, link=self._chat.link(place))
        turn = await self._worker.persist(decide, self._worker, erase)
        turn.private_replies.clear()
        await follow_up(self._worker, self._chat, Origin(id="", place=place, person=Person(id="")), turn)

    async def edited(self, place: Place, message_id: str) -> None:
        await erasure.transact(self._worker, indexing.take_edit, self._worker.settings, place, message_id)

    async def posted(self, place: Place, message: ChannelMessage) -> None:
        await erasure.transact(self._worker, indexing.take_post, self._worker.settings, place, message)

    async def channel_changed(self, place: Place) -> None:
        try:
            await channels.current(self._worker, self._chat)
        except ChatError as error:  # it is asked again before any question
            log.warning("A channel has changed, and could not be looked up: %s", error)

    async def home(self, place: Place, person: Person) -> Home:
        return await self._worker.store.read(
            commands.home_page, self._worker.settings, self._worker.hooks, place, person
        )

    async def adopt(self, workspaces: Sequence[str]) -> list[str]:
        return await self._worker.store.write(
            access.adopt, self._worker.settings, self._chat.platform, workspaces
        )

    async def _take(
        self, origin: Origin, action: Callable[[Turn], None], *, is_addressed: bool = True
    ) -> None:
        try:
            turn = await self._worker.store.write(decide, self._worker, action)
        except Exception as error:
            is_store = isinstance(error, StoreError)
            log.error("A message was not taken. %s", error if is_store else "", exc_info=not is_store)
            if is_addressed or await self._is_asker(origin):
                await send_private(self._chat, origin, NOT_STORED if is_store else BROKEN)
            return
        await follow_up(self._worker, self._chat, origin, turn)

    async def _is_asker(self, origin: Origin) -> bool:
        try:
            earlier = await self._worker.store.read(jobs.in_thread, origin.place.key)
        except StoreError:
            return False
        return any(job.person == person_key(origin) for job in earlier)


def decide(sql: Sql, worker: Worker, action: Callable[[Turn], None]) -> Turn:
    turn = Turn(sql, worker.settings, worker.hooks)
    try:
        action(turn)
    except (InputError, Busy) as refusal:  # the receipt stays, so that it is refused only once
        turn.tell(str(refusal))
    return turn


async def follow_up(worker: Worker, chat: Chat, origin: Origin, turn: Turn) -> None:
    """What is left to do once the turn has committed."""
    worker.signals.ring(INBOX if turn.left_waiting else WORK, *turn.changed_jobs)
    if turn.forgot:
        worker.signals.ring(HISTORY)
        await worker.scrub()
    for content in turn.private_replies:
        await send_private(chat, origin, content)


def _encodable(value: Any) -> Any:
    """JSON can carry half a surrogate pair."""
    if isinstance(value, dict):
        return {name: _encodable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_encodable, value))
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


class InboxReader:
    """Reads the messages that wait in the inbox, outside any transaction, and then acts on each once."""

    def __init__(self, worker: Worker, chats: dict[str, Chat], dispatcher: Dispatcher) -> None:
        self._worker = worker
        self._chats = chats
        self._dispatcher = dispatcher
        self._ranker = dispatcher.ranker

    @property
    def can_read(self) -> bool:
        return bool(self._dispatcher.judge.model or self._ranker.embedder)

    async def collect(self) -> None:
        for waiting in await self._worker.store.write(
            chat_state.claim_incoming, self._worker.id, list(self._chats)
        ):
            self._worker.spawn(f"message {waiting.key}", partial(self._handle, waiting))

    async def _handle(self, waiting: Waiting) -> None:
        worker, chat = self._worker, self._chats[waiting.platform]
        incoming = Incoming.model_validate_json(waiting.message)

        async def finish(action: partial[None]) -> Turn:
            def once(turn: Turn) -> None:
                if chat_state.finish_incoming(turn.sql, waiting):
                    action(turn)

            return await worker.persist(decide, worker, once)

        try:
            turn = await finish(await self._action(chat, incoming))
        except InputError as error:
            turn = await finish(partial(Turn.tell, text=str(error)))
        except Exception:  # else it would hold up its thread for good
            log.exception("A message could not be read.")
            turn = await finish(partial(Turn.tell, text=BROKEN))
        worker.signals.ring(INBOX)
        await follow_up(worker, chat, incoming, turn)

    async def _action(self, chat: Chat, incoming: Incoming) -> partial[None]:
        act = partial(messages.act, incoming=incoming)
        around = await self._worker.recall(messages.situation, incoming)
        if not messages.points_elsewhere(incoming):
            is_open = messages.needs_reading(incoming, around)
            return partial(act, intent=await self._read(incoming, around) if is_open else None)
        above = await _question_above(chat, incoming)
        if not above:
            raise InputError("The question is empty, and none stands above it: write one after the mention.")
        if not syntax.has_question_mark(above):
            intent = await self._read(incoming, replace(around, text=above, quoted=""))
            above = above if intent is None or intent.wants in ("question", "steer") else ""
        return partial(act, intent=Intent(wants="help"), above=above)

    async def _read(self, incoming: Incoming, around: Situation) -> Intent | None:
        person, workspace = person_key(incoming), workspace_key(incoming.place)
        may_spend = await self._worker.recall(self._may_spend, person, workspace)
        own = await self._worker.recall(channel_settings.get, channel_key(incoming.place))
        model = self._dispatcher.judge_among(own.models).model if own.models else self._dispatcher.judge.model
        if model and may_spend:
            intent, usage = await ask_model(model, around)
            if usage.cost_usd:
                await self._worker.persist(spending.add_cost, person, workspace, usage.cost_usd)
            if intent:
                return intent
        return await by_likeness(self._ranker, around) if self._ranker.embedder else None

    def _may_spend(self, sql: Sql, person: str, workspace: str) -> bool:
        try:
            check_daily_limits(sql, self._worker.settings, person, workspace)
        except Busy:
            return False
        return True


async def _question_above(chat: Chat, incoming: Incoming) -> str:
    """It is somebody else's text, so no command or option in it counts."""
    try:
        async with asyncio.timeout(FETCHING_SECONDS):
            said = incoming.quoted or [
                each
                for each in await retry_chat(lambda: chat.earlier_messages(incoming), 5)
                if not each.by_app
            ]
    except (ChatError, TimeoutError) as error:
        raise InputError(
            f"I could not read the messages above, so write the question after the mention. {sentence(error)}"
        ) from None
    latest = [each.text for each in reversed(said) if syntax.count_words(each.text)][:LOOKED_BACK]
    return next(filter(syntax.has_question_mark, latest), latest[0] if latest else "")[:MAX_QUESTION_LENGTH]
