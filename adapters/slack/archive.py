"""All of a channel's messages, one request at a time: a page of the channel, then each of its threads."""

from collections import defaultdict

from pydantic import BaseModel

from adapters.chat import HistoryPage, TryLater
from adapters.slack.api import Api, Json, Refused
from adapters.slack.messages import Messages
from adapters.slack.pace import Pace

_PAGE_SIZE = 200
# Slack gives an app that is distributed outside its Marketplace one short page a minute.
_UNLISTED_PAGE_SIZE = 15
_UNLISTED_SECONDS = 120


class _Cursor(BaseModel):
    """Of timestamps, since Slack's own cursors expire."""

    before: str | None = ""  # where the channel goes on. None: its first message has been reached.
    threads: list[str] = []  # those of the last page that are still to be read
    after: str = ""  # where the first of them goes on


class Archive:
    def __init__(self, api: Api, messages: Messages) -> None:
        self._api = api
        self._messages = messages
        self._paces: defaultdict[str, Pace] = defaultdict(Pace)  # Slack counts each method apart
        self._is_unlisted = False

    async def page(self, channel: str, cursor: str, seconds_apart: float) -> HistoryPage:
        at = _Cursor.model_validate_json(cursor) if cursor else _Cursor()
        read = self._replies if at.threads else self._top_level
        messages, following = await read(channel, at, seconds_apart)
        is_last = following.before is None and not following.threads
        return HistoryPage(
            messages=await self._messages.for_history(channel, messages),
            cursor="" if is_last else following.model_dump_json(),
        )

    async def _top_level(self, channel: str, at: _Cursor, seconds_apart: float) -> tuple[list[Json], _Cursor]:
        messages, has_more = await self._call(
            "conversations.history", seconds_apart, channel=channel, latest=at.before
        )
        return messages, _Cursor(
            before=min((each["ts"] for each in messages), key=float) if has_more else None,
            threads=[each["ts"] for each in messages if each.get("reply_count")],
        )

    async def _replies(self, channel: str, at: _Cursor, seconds_apart: float) -> tuple[list[Json], _Cursor]:
        thread, *others = at.threads
        try:
            messages, has_more = await self._call(
                "conversations.replies", seconds_apart, channel=channel, ts=thread, oldest=at.after or thread
            )
        except Refused as refusal:
            if refusal.code != "thread_not_found":
                raise
            messages, has_more = [], False
        # The channel's own pages hold the first message, and replies that were also sent to the channel.
        replies = [each for each in messages if each["ts"] != thread]
        unseen = [each for each in replies if each.get("subtype") != "thread_broadcast"]
        if has_more and replies:
            return unseen, at.model_copy(update={"after": max((each["ts"] for each in replies), key=float)})
        return unseen, _Cursor(before=at.before, threads=others)

    async def _call(
        self, method: str, seconds_apart: float, **arguments: str | None
    ) -> tuple[list[Json], bool]:
        """The messages, and whether there are more."""
        pace = self._paces[method]
        await pace.wait(seconds_apart)
        try:
            page = await self._api.call(method, limit=_PAGE_SIZE, **arguments)
        except TryLater as error:
            pace.hold(error.seconds or 0)
            raise
        messages, has_more = page["messages"], bool(page["has_more"])
        if has_more and not messages:
            raise TryLater("Slack sent an empty page of history.")
        if has_more or len(messages) > _UNLISTED_PAGE_SIZE:
            self._is_unlisted = len(messages) == _UNLISTED_PAGE_SIZE
        if self._is_unlisted:
            pace.hold(_UNLISTED_SECONDS)  # every other minute is left to questions
        return messages, has_more
