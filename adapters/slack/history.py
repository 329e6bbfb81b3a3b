"""Reading a conversation back: what people said, and what the bot has already posted."""

from adapters.chat import MAX_EARLIER, ChatError, EarlierMessage, Gone, Incoming, Place
from adapters.slack.api import Api, Identity, Json, Refused
from adapters.slack.channels import Channels
from adapters.slack.messages import Messages, message_of
from agent.reading.formats.slack_messages import mentioned_users

_EVENT_TYPE = "footnote_part"
_CHANNEL_REMARKS = 10
_CHANNEL_SECONDS = 3600  # in a channel, older messages are another conversation
_NOT_FOR_HERE = (
    "I read a linked message only if it is in this conversation, or in a public channel "
    "while I can tell that no guest or outsider reads along: forward it here instead."
)


def marker(key: str, kind: str) -> Json:
    """The metadata by which a message is found again. Anyone in the workspace can read it."""
    return {"event_type": _EVENT_TYPE, "event_payload": {"key": key, "kind": kind}}


class History:
    def __init__(self, api: Api, identity: Identity, channels: Channels, messages: Messages) -> None:
        self._api = api
        self._identity = identity
        self._channels = channels
        self._messages = messages

    async def find(self, place: Place, key: str) -> str | None:
        try:
            messages = await (self._thread(place) if place.thread else self._channel(place, limit=200))
        except Gone:
            raise
        except Refused:
            return None  # where the bot may not read, posting twice is better than not at all
        for message in filter(self._identity.wrote, messages):
            if _mark(message).get("key") == key:
                return str(message["ts"])
            if message.get("files") and key in (block.get("block_id") for block in message.get("blocks", [])):
                return str(message["files"][0]["id"])
        return None

    async def before(self, incoming: Incoming) -> list[EarlierMessage]:
        if not (asked_at := message_of(incoming)):
            return []
        place = incoming.place
        if place.thread:
            earlier = [each for each in await self._thread(place) if float(each["ts"]) < float(asked_at)]
        elif incoming.kind == "mention":
            earlier = await self._channel_talk(place, asked_at)
        else:
            return []
        talk = [each for each in earlier if not self._identity.wrote(each) or _is_report_above(each, place)]
        return await self._messages.read(place.channel, talk[-MAX_EARLIER:])

    async def linked(self, incoming: Incoming, url: str) -> list[EarlierMessage] | None:
        if not (target := self._messages.target(url)):
            return None
        channel, ts = target
        if not await self._may_show(channel, incoming):
            raise ChatError(_NOT_FOR_HERE)
        thread = await self._thread(incoming.place.model_copy(update={"channel": channel, "thread": ts}))
        linked = [each for each in thread if ts in (each["ts"], each.get("thread_ts"))]
        if found := await self._messages.read(channel, linked[:1] + linked[1:][1 - MAX_EARLIER :]):
            return found
        raise Gone("The message has been deleted, or has nothing to read.")

    async def _may_show(self, channel: str, incoming: Incoming) -> bool:
        if channel == incoming.place.channel:
            return True
        return not incoming.shared and await self._channels.may_show(channel, incoming.person, incoming.place)

    async def _thread(self, place: Place) -> list[Json]:
        pages = self._api.pages(
            "conversations.replies",
            "messages",
            channel=place.channel,
            ts=place.thread,
            include_all_metadata=True,
            limit=200,
        )
        return [message async for page in pages for message in page]

    async def _channel(self, place: Place, **window: str | int) -> list[Json]:
        page = await self._api.call(
            "conversations.history", channel=place.channel, include_all_metadata=True, **window
        )
        return list(reversed(page["messages"]))

    async def _channel_talk(self, place: Place, asked_at: str) -> list[Json]:
        """Without questions to the bot: those have threads of their own, and no thread may see another."""
        return [
            message
            for message in await self._channel(place, latest=asked_at, limit=_CHANNEL_REMARKS)
            if float(asked_at) - float(message["ts"]) < _CHANNEL_SECONDS
            and self._identity.user not in mentioned_users(message.get("text") or "")
        ]


def _is_report_above(message: Json, place: Place) -> bool:
    """A thread under a report in a DM is a new conversation, which knows that report in no other way."""
    return message["ts"] == place.thread and _mark(message).get("kind") == "report"


def _mark(message: Json) -> Json:
    metadata = message.get("metadata") or {}
    return metadata.get("event_payload", {}) if metadata.get("event_type") == _EVENT_TYPE else {}
