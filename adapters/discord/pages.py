"""All that was said in a channel and its public threads, one request at a time."""

from datetime import UTC, datetime
from typing import Literal

import discord
from pydantic import BaseModel, ValidationError

from adapters.chat import Channel, ChannelMessage, ChatError, Gone, HistoryPage, Place, TryLater
from adapters.discord.channels import NO_CONTENT, WithHistory, cannot_read, fetch_readable
from adapters.discord.inbound import Listener
from adapters.discord.members import reads
from adapters.discord.messages import direct_place, has_content_intent, to_channel_message

PAGE_SIZE = 100  # the most that Discord gives


class _Cursor(BaseModel):
    """The channel comes first, then each list of threads in turn."""

    unread: list[tuple[int, str]]  # the channel or threads, each with its title if it is a forum's post
    before: int | None = None  # the oldest message that was read of the first of them
    next_list: Literal["active", "archived", "reopened"] | None
    archived_before: datetime | None = None
    # A thread that is reopened after this moves from the archive to the list that has been read already.
    active_until: datetime = datetime.min.replace(tzinfo=UTC)


async def history_page(client: Listener, channel: Channel, cursor: str) -> HistoryPage:
    place = direct_place(int(channel.id), channel.workspace)
    source = _readable(client, place)
    at, messages = _parsed(cursor, source), []
    if at.unread:
        messages = await _read_messages(client, source, place, at)
    else:
        await _list_threads(client, source, at)
    return HistoryPage(messages=messages, cursor=at.model_dump_json() if at.unread or at.next_list else "")


def _readable(client: Listener, place: Place) -> WithHistory:
    if not client.intents.message_content:
        raise ChatError(NO_CONTENT)
    if not client.knows_server(place):
        raise TryLater("Discord has not described the server to me yet.")
    source = client.get_channel(int(place.channel))
    if not isinstance(source, WithHistory):
        raise Gone("The channel no longer exists, or I am no longer in its server.")
    if not reads(source, source.guild.me):
        raise ChatError(cannot_read(source.id))
    return source


def _parsed(cursor: str, source: WithHistory) -> _Cursor:
    """One that cannot be read begins again, which loses nothing."""
    try:
        return _Cursor.model_validate_json(cursor)
    except ValidationError:
        if isinstance(source, discord.ForumChannel):
            return _Cursor(unread=[], next_list="active")
        has_threads = isinstance(source, discord.TextChannel)
        return _Cursor(unread=[(source.id, "")], next_list="active" if has_threads else None)


async def _read_messages(
    client: Listener, source: WithHistory, place: Place, at: _Cursor
) -> list[ChannelMessage]:
    key, title = at.unread[0]
    if key != source.id:
        place = place.model_copy(update={"thread": str(key)})
    holder = client.get_partial_messageable(key, guild_id=source.guild.id)
    before = discord.Object(at.before) if at.before else None
    try:
        page = [message async for message in holder.history(limit=PAGE_SIZE, before=before)]
        await _check_not_withheld(client, source, page)
    except discord.NotFound:
        if key == source.id:
            raise
        page = []  # the thread was deleted after it was listed
    if len(page) == PAGE_SIZE:
        at.before = page[-1].id
    else:
        at.unread, at.before = at.unread[1:], None
    return list(filter(None, (to_channel_message(each, place, title, client.me) for each in page)))


async def _check_not_withheld(client: Listener, source: WithHistory, page: list[discord.Message]) -> None:
    """Discord gives no error without the permission or the intent, and either may just have been taken."""
    if not page and not await fetch_readable(client, source.guild.id, [source.id]):
        raise ChatError(cannot_read(source.id))
    if any(map(_is_blank, page)) and not has_content_intent((await client.application_info()).flags):
        raise ChatError(NO_CONTENT)


def _is_blank(message: discord.Message) -> bool:
    is_written = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return is_written and not (message.content or message.attachments or message.embeds or message.stickers)


async def _list_threads(client: Listener, source: WithHistory, at: _Cursor) -> None:
    if at.next_list == "archived":
        threads = await _archived_threads(client, source, at)
    else:
        active = await source.guild.active_threads()
        threads = [each for each in active if each.archive_timestamp > at.active_until]
        threads.sort(key=lambda each: each.last_message_id or each.id, reverse=True)
        at.active_until = max((each.archive_timestamp for each in threads), default=at.active_until)
        at.next_list = "archived" if at.next_list == "active" else None
    is_forum = isinstance(source, discord.ForumChannel)
    at.unread = [
        (each.id, each.name if is_forum else "")
        for each in threads
        if each.parent_id == source.id and not each.is_private()
    ]


async def _archived_threads(client: Listener, source: WithHistory, at: _Cursor) -> list[discord.Thread]:
    """discord.py's own iterator does not tell whether there are more."""
    before = at.archived_before.isoformat() if at.archived_before else None
    listed = await client.http.get_public_archived_threads(source.id, before=before, limit=PAGE_SIZE)
    threads = [
        discord.Thread(guild=source.guild, state=source._state, data=each) for each in listed["threads"]
    ]
    if threads and listed["has_more"]:
        at.archived_before = threads[-1].archive_timestamp
    else:
        at.next_list = "reopened"
    return threads
