"""All that a Slack message holds, as plain text and files, with its author, date and permalink."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from adapters.chat import Attachment, ChannelMessage, ChatError, EarlierMessage, Origin, Place
from adapters.slack.api import Api, Identity, Json, is_canvas, is_slack_host
from adapters.slack.members import Members
from agent.reading.formats.slack_messages import (
    all_files,
    author_of,
    date_of,
    forward_author,
    forwards,
    is_said,
    markdown_tables,
    mentioned_users,
    name_in,
    permalink,
    plain_text,
    whole_text,
)

_PERMALINK = re.compile(r"/archives/([A-Z0-9]+)/p(\d{10})(\d{6})/?")


def message_of(origin: Origin) -> str:
    """The timestamp of the message that it is, or is about. A command has none."""
    return origin.id.split(":")[1]


class Messages:
    def __init__(self, api: Api, identity: Identity, members: Members) -> None:
        self._api = api
        self._identity = identity
        self._members = members

    def permalink(self, channel: str, message: Json) -> str:
        return permalink(self._identity.url, channel, message)

    def link(self, place: Place) -> str:
        if place.thread:
            return self.permalink(place.channel, {"ts": place.thread})
        return f"{self._identity.url.rstrip('/')}/archives/{place.channel}"

    def target(self, url: str) -> tuple[str, str] | None:
        """The channel and timestamp in a permalink."""
        with suppress(ValueError):
            parts = urlsplit(url)
            host = parts.hostname or ""
            is_slack = is_slack_host(host) or host == urlsplit(self._identity.url).hostname
            if is_slack and (found := _PERMALINK.fullmatch(parts.path)):
                return found[1], f"{found[2]}.{found[3]}"
        return None

    async def read(self, channel: str, messages: Sequence[Json]) -> list[EarlierMessage]:
        """Leaves out those with nothing in them."""
        messages = list(filter(is_said, messages))
        texts = list(map(whole_text, messages))
        authors = [message["user"] for message in reversed(messages) if message.get("user")]
        profiles = await self._members.profiles(authors + mentioned_users("\n".join(texts)))
        names = {user: name_in(profile) for user, profile in profiles.items()}
        found = []
        for message, text in zip(messages, texts, strict=True):
            user = message.get("user") or ""
            by_app = bool(message.get("bot_id")) and profiles.get(user, {}).get("is_bot", True)
            author, author_id = author_of(message, names, by_app)
            found.append(
                EarlierMessage(
                    author=author,
                    author_id=author_id,
                    text=plain_text(message | {"text": text}, names, self._identity.user),
                    url=self.permalink(channel, message),
                    message_id=f"{channel}:{message['ts']}",
                    said_at=date_of(message),
                    attachments=list(map(_attachment, all_files(message))),
                    by_app=by_app,
                )
            )
        return [each for each in found if each.text or each.attachments]

    async def for_history(self, channel: str, messages: Sequence[Json]) -> list[ChannelMessage]:
        """Without the bot's own, and those that mention it."""
        talk = {
            f"{channel}:{message['ts']}": message
            for message in messages
            if not self._identity.wrote(message)
            and self._identity.user not in mentioned_users(message.get("text") or "")
        }
        return [
            ChannelMessage(
                **dict(each),
                thread=talk[each.message_id].get("thread_ts") or "",
                edited_at=date_of(talk[each.message_id].get("edited") or {}),
            )
            for each in await self.read(channel, list(talk.values()))
        ]

    async def quoted(self, channel: str, message: Json, author: str) -> list[EarlierMessage]:
        """The tables pasted into a question, and the messages that it forwards."""
        url, own_id, found = self.permalink(channel, message), f"{channel}:{message['ts']}", []
        if tables := markdown_tables(message):
            text = await self.text({"text": "\n\n".join(tables)})
            found.append(
                EarlierMessage(
                    author=author,
                    author_id=message["user"],
                    text=text,
                    url=url,
                    message_id=own_id,
                    said_at=date_of(message),
                )
            )
        for card in forwards(message):
            original = self.target(card.get("from_url") or "")
            found.append(
                EarlierMessage(
                    author=forward_author(card),
                    author_id=card.get("author_id") or "",
                    text=await self.text(card | {"text": whole_text(card)}),
                    url=card["from_url"] if original else url,
                    message_id=":".join(original) if original else own_id,
                    said_at=date_of(card),
                    attachments=await self.attachments(all_files(card)),
                )
            )
        return found

    async def text(self, message: Json) -> str:
        bot = self._identity.user
        users = [user for user in mentioned_users(message.get("text") or "") if user != bot]
        profiles = await self._members.profiles(users)
        return plain_text(message, {user: name_in(about) for user, about in profiles.items()}, bot)

    async def attachments(self, shared: Sequence[Json]) -> list[Attachment]:
        return list(map(_attachment, await asyncio.gather(*map(self._described, shared))))

    async def _described(self, file: Json) -> Json:
        if file.get("file_access") == "check_file_info":  # in a shared channel, the event holds only the id
            with suppress(ChatError):
                file = (await self._api.call("files.info", file=file["id"]))["file"]
        return file


def _attachment(file: Json) -> Attachment:
    if is_canvas(file):  # its size is not that of the page that Slack sends for it
        return Attachment(name=f"{file.get('title') or 'Untitled'} (canvas).html", reference=file["id"])
    name = file.get("name") or file.get("title") or file["id"]
    return Attachment(name=name, size=file.get("size"), reference=file["id"])
