"""Tells the bot what has become of messages and channels, so that what it keeps of them stays true."""

from adapters.chat import Inbox, Place
from adapters.slack.api import Identity, Json
from adapters.slack.messages import Messages
from agent.reading.formats.slack_messages import all_files, is_said, whole_text

# Subtypes of `message`. A change between public and private has no event of its own.
_CHANNEL_NOTICES = {
    "channel_archive",
    "channel_convert_to_private",
    "channel_convert_to_public",
    "channel_name",
    "channel_unarchive",
}


class Changes:
    def __init__(self, identity: Identity, messages: Messages, inbox: Inbox) -> None:
        self._identity = identity
        self._messages = messages
        self._inbox = inbox

    async def of_message(self, event: Json) -> None:
        channel, subtype = event["channel"], event.get("subtype")
        before, now = event.get("previous_message") or {}, event.get("message") or {}
        if subtype in _CHANNEL_NOTICES:
            await self._channel_changed(channel)
        elif self._identity.wrote(before or now) or before.get("subtype") == "tombstone":
            return
        elif (
            subtype == "message_deleted" or now.get("subtype") == "tombstone"
        ):  # one with replies leaves that
            ts = event.get("deleted_ts") or now["ts"]
            await self._inbox.deleted(self._place(channel, before), f"{channel}:{ts}")
        elif not now:
            await self._posted(channel, event)
        elif subtype == "message_changed" and _is_edited(before, now):
            await self._inbox.edited(self._place(channel, now), f"{channel}:{now['ts']}")
            await self._posted(channel, {"edited": {"ts": event["ts"]}} | now)  # an app's edit may be undated
        elif now.get("thread_ts") != before.get("thread_ts"):  # it has got its first reply
            await self._posted(channel, now)

    async def of_channel(self, body: Json) -> None:
        event = body["event"]
        if event["type"] != "member_joined_channel" or event["user"] == self._identity.user:
            channel = event["channel"]
            await self._channel_changed(channel["id"] if isinstance(channel, dict) else channel)

    async def _channel_changed(self, channel: str) -> None:
        if channel in self._inbox.history_channels:
            await self._inbox.channel_changed(self._identity.place(channel))

    async def _posted(self, channel: str, message: Json) -> None:
        if channel in self._inbox.history_channels:
            for said in await self._messages.for_history(channel, [message]):
                await self._inbox.posted(self._place(channel, message), said)

    def _place(self, channel: str, message: Json) -> Place:
        return self._identity.place(channel, message.get("thread_ts"))


def _is_edited(before: Json, now: Json) -> bool:
    return is_said(now) and (_content(before) != _content(now) if before else "edited" in now)


def _content(message: Json) -> tuple[str, list[str]]:
    return whole_text(message), [file["id"] for file in all_files(message)]
