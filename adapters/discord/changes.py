"""Hears what is posted, edited and deleted, and what changes about the channels whose history is kept.

The events are raw ones, since discord.py has the others only for the messages in its cache.
"""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta

import discord

from adapters.chat import ChatError, Inbox, Place
from adapters.discord.api import chat_errors
from adapters.discord.members import NO_SERVER, Members
from adapters.discord.messages import direct_place, place_in_server, to_channel_message
from adapters.proxy import Connector

CLOCK_ERROR = timedelta(minutes=5)
REMEMBERED_EDITS = 10_000


class ChangeListener(discord.Client):
    def __init__(self, inbox: Inbox, *, reads_content: bool) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=reads_content),
            allowed_mentions=discord.AllowedMentions.none(),
            connector=Connector(),
        )
        self.members = Members(self, inbox)
        self._inbox = inbox
        self._listening_since = discord.utils.utcnow() - CLOCK_ERROR
        self._edits: deque[tuple[int, datetime]] = deque(maxlen=REMEMBERED_EDITS)
        self._in_order = asyncio.Lock()  # each event has its own task, and an edit must not overtake its post

    @property
    def me(self) -> int:
        assert self.user is not None
        return self.user.id

    async def on_message(self, message: discord.Message) -> None:
        if message.guild and self._inbox.history_channels and message.author.id != self.me:
            async with self._in_order:
                await self._posted(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if message.author.id == self.me:
            return
        is_edit = self._note_edit(message)
        async with self._in_order:
            if is_edit and (place := await self._place(event.guild_id, event.channel_id)):
                await self._inbox.edited(place, str(message.id))
            # Neither an app's deferred answer nor a message's new thread counts as an edit.
            if is_edit or message.author.bot or message.flags.has_thread:
                await self._posted(message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(event.guild_id, event.channel_id, sorted(event.message_ids))

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        place = direct_place(event.parent_id, str(event.guild_id))
        async with self._in_order:
            if place.workspace in await self.members.served():
                await self._inbox.thread_deleted(place.model_copy(update={"thread": str(event.thread_id)}))

    async def on_guild_channel_update(self, _: object, channel: discord.abc.GuildChannel) -> None:
        await self._changed([channel])

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        await self._changed([channel])

    async def on_guild_role_update(self, before: discord.Role, role: discord.Role) -> None:
        if before.permissions != role.permissions:
            await self._changed(role.guild.channels)

    async def on_guild_role_delete(self, role: discord.Role) -> None:
        await self._changed(role.guild.channels)

    async def on_member_update(self, _: object, member: discord.Member) -> None:
        if member.id == self.me:  # Discord tells a bot of its own roles, with any intents
            await self._changed(member.guild.channels)

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.members.served()
        await self._changed(guild.channels)

    async def on_guild_available(self, guild: discord.Guild) -> None:
        if self.is_ready():  # it is back after an outage, whose events are lost
            await self._changed(guild.channels)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self._changed(guild.channels)

    def _note_edit(self, message: discord.Message) -> bool:
        """Previews and pins come as updates too, with the time of the last real edit."""
        if message.edited_at is None or message.edited_at < self._listening_since:
            return False
        if (message.id, message.edited_at) in self._edits:
            return False
        self._edits.append((message.id, message.edited_at))
        return True

    async def _posted(self, message: discord.Message) -> None:
        if not (message.guild and self.intents.message_content):
            return
        if str(message.guild.id) not in await self.members.served():
            return
        channel = await self._described(message.channel)
        place = place_in_server(message.guild.id, channel)
        if place.channel in self._inbox.history_channels and not may_be_private_thread(channel):
            title = channel.name if isinstance(channel, discord.Thread) else ""
            if kept := to_channel_message(message, place, title, self.me):
                await self._inbox.posted(place, kept)

    async def _deleted(self, guild_id: int | None, channel_id: int, message_ids: list[int]) -> None:
        async with self._in_order:
            if place := await self._place(guild_id, channel_id):
                for message_id in message_ids:
                    await self._inbox.deleted(place, str(message_id))

    async def _changed(self, channels: Iterable[discord.abc.GuildChannel]) -> None:
        for channel in [each for each in channels if str(each.id) in self._inbox.history_channels]:
            if str(channel.guild.id) in await self.members.served():
                await self._inbox.channel_changed(place_in_server(channel.guild.id, channel))

    async def _place(self, guild_id: int | None, channel_id: int) -> Place | None:
        """None in a server that is not served."""
        unknown = self.get_partial_messageable(channel_id)
        if guild_id is None:
            user = getattr(await self._described(unknown), "recipient", None)
            return direct_place(channel_id, (await self.members.in_direct(user))[0] if user else NO_SERVER)
        if str(guild_id) not in await self.members.served():
            return None
        return place_in_server(guild_id, await self._described(self.get_channel(channel_id) or unknown))

    async def _described(self, channel: discord.abc.Snowflake) -> discord.abc.Snowflake:
        """A thread that was archived when we connected is only an id. Failing this, it is a channel."""
        if isinstance(channel, discord.PartialMessageable):
            with suppress(ChatError):
                async with chat_errors():
                    return await self.fetch_channel(channel.id)
        return channel


def may_be_private_thread(channel: discord.abc.Snowflake) -> bool:
    if isinstance(channel, discord.Thread):
        return channel.is_private()
    return isinstance(channel, discord.PartialMessageable)
