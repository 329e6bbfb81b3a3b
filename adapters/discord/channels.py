"""Which of the listed channels the bot can read, and where each may be shown."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import discord

from adapters.chat import Channel, ChatError, Person, Place, TryLater
from adapters.discord.api import chat_errors
from adapters.discord.inbound import Listener
from adapters.discord.members import Roster, all_may_read, is_public, member_of, reads
from adapters.discord.messages import PLATFORM, has_content_intent

WithHistory = discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel

NO_CONTENT = (
    "Channel history is off, since Discord leaves out the text of messages: turn on Message Content Intent "
    "on the Bot page of Discord's developer portal, then restart."
)


def cannot_read(channel_id: int | str) -> str:
    return (
        f"The bot cannot read the history of the channel {channel_id}: check that this is the id of a "
        "channel or forum, and give the bot View Channel and Read Message History there."
    )


async def readable(client: Listener, ids: Collection[str]) -> list[Channel]:
    wanted = _snowflakes(ids)
    if not (wanted and client.intents.message_content):
        return []
    if not client.connected.is_set():
        raise TryLater("Discord has not named my servers yet.")
    servers = await client.members.served_servers()
    listed = {server: [key for key in wanted if server.get_channel(key)] for server in servers}
    has_unknown = sum(map(len, listed.values())) < len(wanted)
    if any(server.unavailable and (keys or has_unknown) for server, keys in listed.items()):
        raise TryLater("A Discord server is unavailable just now.")
    return [
        Channel(id=str(each.id), workspace=str(server.id), name=each.name, is_public=is_public(each))
        for server, keys in listed.items()
        if keys
        for each in await fetch_readable(client, server.id, keys)
    ]


async def fetch_readable(client: discord.Client, server_id: int, keys: list[int]) -> list[WithHistory]:
    assert client.user is not None
    try:
        server = await client.fetch_guild(server_id, with_counts=False)
    except (discord.Forbidden, discord.NotFound):
        return []
    me, found = await member_of(server, client.user.id), []
    for key in keys:
        with suppress(discord.Forbidden, discord.NotFound):
            channel = await server.fetch_channel(key)
            if me and isinstance(channel, WithHistory) and reads(channel, me):
                found.append(channel)
    return found


async def history_faults(client: discord.Client, ids: Collection[str]) -> list[str]:
    """Needs no gateway connection."""
    wanted = _snowflakes(ids)
    if wanted and not has_content_intent(client.application_flags):
        return [NO_CONTENT]
    by_server: dict[int, list[int]] = {}
    for key in wanted:
        with suppress(discord.Forbidden, discord.NotFound, discord.InvalidData):
            if isinstance(channel := await client.fetch_channel(key), WithHistory):
                by_server.setdefault(channel.guild.id, []).append(key)
    found = {each.id for pair in by_server.items() for each in await fetch_readable(client, *pair)}
    return [cannot_read(key) for key in wanted if key not in found]


def public_among(client: discord.Client, ids: Collection[str]) -> set[str]:
    """The gateway keeps roles and overwrites current."""
    channels = map(client.get_channel, _snowflakes(ids))
    return {str(each.id) for each in channels if isinstance(each, WithHistory) and is_public(each)}


async def showable(
    client: Listener, channels: Sequence[Channel], asker: Person, place: Place | None
) -> list[Channel]:
    """What cannot be known counts as no."""
    shown: list[Channel] = []
    if not _snowflakes([asker.id]) or (place and place.platform != PLATFORM):
        return shown
    servers = {str(each.id): each for each in await client.members.served_servers() if not each.unavailable}
    roster = Roster()
    with suppress(ChatError):
        async with chat_errors():
            # A thread has no reader who cannot see its channel.
            key = int(place.channel) if place else None
            here = (client.get_channel(key) or await client.fetch_channel(key)) if key else None
            for channel in channels:
                source = (server := servers.get(channel.workspace)) and server.get_channel(int(channel.id))
                if source and await _may_show(source, here, int(asker.id), roster):
                    shown.append(channel)
    return shown


async def _may_show(
    source: discord.abc.GuildChannel, here: discord.abc.Snowflake | None, asker: int, roster: Roster
) -> bool:
    member = await roster.member(source.guild, asker)
    if not (member and reads(source, member) and reads(source, source.guild.me)):
        return False
    if isinstance(here, discord.abc.GuildChannel):
        return here.guild == source.guild and await all_may_read(source, here, roster)
    return here is None or isinstance(here, discord.DMChannel)


def _snowflakes(ids: Collection[str]) -> list[int]:
    """Slack's ids start with a letter."""
    return sorted({int(each) for each in ids if each.isascii() and each.isdigit() and int(each) < 2**63})
