"""Discord as a `Chat`, and where an answer goes."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from uuid import uuid4

import discord

from adapters.chat import (
    Answer,
    Attachment,
    Channel,
    ChatError,
    EarlierMessage,
    HistoryPage,
    Inbox,
    Incoming,
    Notice,
    Origin,
    Part,
    Person,
    Place,
    Progress,
    Quotes,
    TryLater,
)
from adapters.discord import api, outbound
from adapters.discord.api import chat_errors, download_file
from adapters.discord.channels import history_faults, public_among, readable, showable
from adapters.discord.connection import Connection, application_faults, server_faults, signed_in
from adapters.discord.history import earlier_messages, linked_messages
from adapters.discord.inbound import MENTION_ME, Listener
from adapters.discord.members import NO_SERVER
from adapters.discord.messages import PLATFORM, direct_place, place_in_server
from adapters.discord.pages import history_page
from adapters.discord.render import Post, echo, render, thread_name
from agent.errors import InputError
from agent.export.download import Download

NO_THREADS = Post(
    content="-# Discord is limiting new threads here just now, so I will answer in the channel."
)


class DiscordChat:
    platform = PLATFORM
    seconds_between_edits = 1.5
    edits_per_minute = 600  # a fifth of the 50 requests a second that a bot has in all
    seconds_until_file_shows = 0.0
    seconds_between_pages = 0.5  # of history, in all channels together

    def __init__(
        self, *, token: str, command: str = "research", history_channels: Collection[str] = ()
    ) -> None:
        self._history_channels = history_channels  # for `diagnose`, which has no inbox
        self._paging = asyncio.Lock()
        self._token = token
        self._command = command
        self._connection = Connection(token, command)
        # Footnote has no use for voice, so its libraries are not missing.
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

    async def connect(self, inbox: Inbox) -> list[str]:
        return await self._connection.open(inbox)

    async def close(self) -> None:
        await self._connection.close()

    def problem(self) -> str | None:
        return self._connection.problem()

    async def diagnose(self) -> list[str]:
        """Each fault of the set-up, with its fix. Needs no `connect`."""
        try:
            async with signed_in(self._token) as client:
                faults = application_faults(client) + await server_faults(client)
                return faults + await history_faults(client, self._history_channels)
        except (InputError, ChatError) as error:
            return [str(error)]

    async def open_thread(self, incoming: Incoming, title: str, private: bool) -> Place:
        async with chat_errors():
            return await _open_thread(self._connection.listener, incoming, title, private)

    async def earlier_messages(self, incoming: Incoming) -> list[EarlierMessage]:
        async with chat_errors():
            return await earlier_messages(self._connection.listener, incoming)

    async def linked_messages(self, incoming: Incoming, url: str) -> list[EarlierMessage] | None:
        async with chat_errors():
            return await linked_messages(self._connection.listener, incoming, url)

    async def channels(self, ids: Collection[str]) -> list[Channel]:
        async with chat_errors():
            return await readable(self._connection.listener, ids)

    async def history(self, channel: Channel, cursor: str = "") -> HistoryPage:
        async with self._paging:
            await asyncio.sleep(self.seconds_between_pages)
        async with chat_errors():
            return await history_page(self._connection.listener, channel, cursor)

    async def showable(
        self, channels: Sequence[Channel], asker: Person, place: Place | None
    ) -> list[Channel]:
        if self.problem():
            return []
        return await showable(self._connection.listener, channels, asker, place)

    def link(self, place: Place) -> str:
        server = "@me" if self._is_direct(place) else place.workspace
        return f"https://discord.com/channels/{server}/{place.thread or place.channel}"

    def _is_direct(self, place: Place) -> bool:
        """A DM's place names a server too, but that server has no such channel."""
        if place.thread or place.workspace == NO_SERVER or self.problem():
            return place.workspace == NO_SERVER
        client = self._connection.listener
        is_in_server = isinstance(client.get_channel(int(place.channel)), discord.abc.GuildChannel)
        return client.knows_server(place) and not is_in_server

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await download_file(attachment, max_bytes)

    async def time_zone(self, person: Person) -> str | None:
        return None  # Discord does not tell

    async def person_now(self, place: Place, person: Person) -> Person:
        client = self._connection.listener
        if not client.connected.is_set():
            raise TryLater("Discord has not named my servers yet.")
        return await client.members.person_now(place.workspace, person)

    async def has_only_members(self, place: Place, asker: Person) -> bool:
        return asker.is_full_member  # a server has no guests

    async def public_among(self, channels: Collection[str]) -> set[str]:
        return set() if self.problem() else public_among(self._connection.listener, channels)

    async def is_shared(self, place: Place) -> bool:
        return False  # a channel belongs to one server

    def render(self, content: Answer | Notice | Progress) -> list[Part]:
        return [post.model_dump(mode="json") for post in render(content)]

    async def post(self, place: Place, part: Part, key: str) -> str:
        channel = outbound.channel_at(self._connection.listener, place)
        async with chat_errors():
            return str((await outbound.send(channel, Post.model_validate(part), key)).id)

    async def upload(self, place: Place, file: Download, caption: str, key: str) -> None:
        async with chat_errors():
            await outbound.upload(outbound.channel_at(self._connection.listener, place), file, caption, key)

    async def find(self, place: Place, key: str) -> str | None:
        client = self._connection.listener
        async with chat_errors():
            message = await outbound.find(outbound.channel_at(client, place), client.me, key)
        return str(message.id) if message else None

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        async with chat_errors():
            await outbound.edit(self._connection.listener, place, int(message_id), Post.model_validate(part))

    async def send_private(self, origin: Origin, content: Notice | Quotes) -> None:
        client = self._connection.listener
        opened = client.interactions.get(origin)
        for post in render(content):
            async with chat_errors():
                if not (opened and await opened.reply(post)):
                    await self._send_direct(client, origin, post)

    async def _send_direct(self, client: Listener, origin: Origin, post: Post) -> None:
        channel = await client.create_dm(discord.Object(origin.person.id))
        try:
            await outbound.send(client.get_partial_messageable(channel.id), post, uuid4().hex)
        except discord.Forbidden:
            hint = f"My reply is for you alone, but your direct messages are closed: use /{self._command}."
            await client.remark(origin.place, Post(content=hint), origin.id)
            raise


async def _open_thread(client: Listener, incoming: Incoming, title: str, private: bool) -> Place:
    if incoming.kind == "direct":
        return incoming.place
    if not client.knows_server(incoming.place):
        raise TryLater("Discord has not described the server to me yet.")
    if private:
        return await _open_direct(client, incoming, title)
    starter = await _starter(client, incoming, title)
    channel = client.get_channel(int(incoming.place.thread or incoming.place.channel))
    if isinstance(channel, discord.TextChannel) and await _start_thread(
        client, channel, starter, incoming, title
    ):
        return incoming.place.model_copy(update={"thread": str(starter)})  # a thread has its message's id
    if isinstance(channel, discord.abc.GuildChannel | discord.Thread) and not _may_write(channel):
        raise ChatError(api.MAY_NOT_WRITE)
    return incoming.place


def _may_write(channel: discord.abc.GuildChannel | discord.Thread) -> bool:
    allowed = channel.permissions_for(channel.guild.me)
    return allowed.send_messages_in_threads if isinstance(channel, discord.Thread) else allowed.send_messages


async def _start_thread(
    client: Listener, channel: discord.TextChannel, starter: int, incoming: Incoming, title: str
) -> bool:
    allowed = channel.permissions_for(channel.guild.me)
    if not (allowed.create_public_threads and allowed.send_messages_in_threads):
        return False
    if channel.get_thread(starter):
        return True
    try:
        thread = await channel.get_partial_message(starter).create_thread(name=thread_name(title))
    except discord.RateLimited:  # for up to several minutes
        await client.remark(incoming.place, NO_THREADS, incoming.id)
        return False
    except discord.HTTPException as error:
        if error.status == 429 or error.status >= 500:
            raise
        return error.code == api.THREAD_EXISTS
    await _welcome(client, thread, incoming)
    return True


async def _starter(client: Listener, incoming: Incoming, title: str) -> int:
    """The id of the message that shows what was asked."""
    if incoming.kind == "command":
        return await _echo(client, incoming.place, incoming, title)
    return int(incoming.reply_token or incoming.id)


async def _echo(client: Listener, place: Place, incoming: Incoming, title: str) -> int:
    channel, key = outbound.channel_at(client, place), f"echo:{incoming.id}"
    is_fresh = (
        client.interactions.get(incoming) is not None
    )  # else an earlier try may have outlived its nonce
    earlier = None if is_fresh else await outbound.find(channel, client.me, key)
    return (earlier or await outbound.send(channel, echo(incoming.person.name, title), key)).id


async def _welcome(client: Listener, thread: discord.Thread, incoming: Incoming) -> None:
    if incoming.kind != "mention":  # Discord tells only a thread's members of its messages
        with suppress(discord.HTTPException):
            await thread.add_user(discord.Object(incoming.person.id))
    if not client.intents.message_content:
        await client.remark(place_in_server(thread.guild.id, thread), MENTION_ME, incoming.id)


async def _open_direct(client: Listener, incoming: Incoming, title: str) -> Place:
    user = await client.fetch_user(int(incoming.person.id))
    channel = await client.create_dm(user)
    workspace, _ = await client.members.in_direct(user)
    place = direct_place(channel.id, workspace)
    await _echo(client, place, incoming, title)  # fails now, not after the research, if DMs are closed
    opened = client.interactions.get(incoming)
    if opened and place.channel != incoming.place.channel:
        await opened.reply(Post(content="I will answer by direct message."))
    return place
