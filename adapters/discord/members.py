"""Which servers are served, who is in them, and who can read a channel.

Asking for one member needs no privileged intent.
"""

import asyncio
from collections.abc import Sequence
from functools import reduce
from operator import and_

import discord

from adapters.chat import Gone, Inbox, Person
from adapters.discord.api import chat_errors

NO_SERVER = "dm"

MAX_NAMED_MEMBERS = 25  # each costs a request

ServerChannel = discord.abc.GuildChannel | discord.Thread
_Overwrites = dict[int, tuple[int, int]]  # allowed and denied bits, by the id of a role or member
_VIEW = discord.Permissions(view_channel=True).value


class Members:
    def __init__(self, client: discord.Client, inbox: Inbox) -> None:
        self._client = client
        self._inbox = inbox
        self._first: list[str] = []
        self._served: list[str] = []
        self._adopting = asyncio.Lock()
        self._in_order = asyncio.Lock()

    async def note_connection(self) -> None:
        """Discord names all the bot's servers as it connects, even those that are unavailable."""
        self._first = self._first or [str(guild.id) for guild in self._client.guilds]
        await self.served()

    async def served(self) -> list[str]:
        """The bot must have been told of its first servers before it hears anything from any."""
        async with self._adopting:
            if not self._served:
                first_joined = [str(guild.id) for guild in self._client.guilds[:1]]
                self._served = await self._inbox.adopt(self._first or first_joined)
        return self._served

    async def served_servers(self) -> list[discord.Guild]:
        """Oldest first."""
        served = await self.served()
        return sorted((each for each in self._client.guilds if str(each.id) in served), key=lambda g: g.id)

    async def in_direct(self, user: discord.User | discord.Member) -> tuple[str, Person]:
        """A DM counts as the oldest served server that the person is in, with their roles from all."""
        async with self._in_order:  # so that a quick second message cannot overtake the first
            members = await self._memberships(user.id)
        if not members:
            return NO_SERVER, Person(id=str(user.id), name=user.display_name, stranger=True)
        return str(members[0].guild.id), to_person(*members)

    async def person_now(self, workspace: str, person: Person) -> Person:
        members = await self._memberships(int(person.id))
        members.sort(key=lambda member: str(member.guild.id) != workspace)
        if members and str(members[0].guild.id) == workspace:
            return to_person(*members)
        return Person(id=person.id, name=person.name, stranger=True)

    async def _memberships(self, user: int) -> list[discord.Member]:
        guilds = await self.served_servers()
        return list(filter(None, await asyncio.gather(*(self._member(guild, user) for guild in guilds))))

    async def _member(self, guild: discord.Guild, user: int) -> discord.Member | None:
        try:
            async with chat_errors():
                if guild.unavailable:  # its roles are not known yet
                    guild = await self._client.fetch_guild(guild.id, with_counts=False)
                return await member_of(guild, user)
        except Gone:
            return None


def to_person(user: discord.User | discord.Member, *elsewhere: discord.Member) -> Person:
    """`elsewhere` is the same person in other servers, where being an admin counts for nothing here."""
    roles = [role for each in (user, *elsewhere) if isinstance(each, discord.Member) for role in each.roles]
    # An owner or Administrator has every permission.
    admin = isinstance(user, discord.Member) and user.guild_permissions.manage_guild
    return Person(
        id=str(user.id), name=user.display_name, roles=[str(role.id) for role in roles], admin=admin
    )


async def member_of(guild: discord.Guild, user: int) -> discord.Member | None:
    """Asked for afresh, since the bot is not told when roles are given or taken."""
    try:
        return await guild.fetch_member(user)
    except discord.NotFound:
        return None


class Roster:
    """For one decision, so that it asks for each member once."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], discord.Member | None] = {}

    async def member(self, guild: discord.Guild, user: int) -> discord.Member | None:
        if (guild.id, user) not in self._known:
            self._known[guild.id, user] = await member_of(guild, user)
        return self._known[guild.id, user]


async def may_show(source: ServerChannel, here: ServerChannel | None, asker: int) -> bool:
    """Whether a channel's messages may be shown in another place. What cannot be known counts as no.

    `here` is in the same server, or None for the asker's DM.
    """
    channel, member = _governing(source), await member_of(source.guild, asker)
    if channel is None or member is None or not reads(channel, member):
        return False
    if here and here.id == source.id:
        return True
    if isinstance(source, discord.Thread) and source.is_private():
        # Listing a thread's members takes a privileged intent, but one of them can be asked for.
        return here is None and await _is_in(source, member)
    if here is None:
        return True
    place = _governing(here)
    return place is not None and await all_may_read(channel, place, Roster())


async def all_may_read(
    source: discord.abc.GuildChannel, place: discord.abc.GuildChannel, roster: Roster
) -> bool:
    """Of those who see `place`. With no list of members, every set of roles that one could have counts."""
    if _is_age_restricted(source) and not _is_age_restricted(place):
        return False
    return _all_roles_read(source, place) and await _all_named_members_read(source, place, roster)


def is_public(channel: discord.abc.GuildChannel) -> bool:
    needed, roles = _needed(channel), {role.id for role in channel.guild.roles}
    bars_member = any(
        denied & needed for key, (_, denied) in _overwrites(channel).items() if key not in roles
    )
    return not (_is_age_restricted(channel) or bars_member or needed & ~_granted_to_all_roles(channel))


def _is_age_restricted(channel: discord.abc.GuildChannel) -> bool:
    return getattr(channel, "nsfw", False)


def _governing(channel: ServerChannel) -> discord.abc.GuildChannel | None:
    """A thread has its parent's permissions, and no reader who cannot see that."""
    return channel.parent if isinstance(channel, discord.Thread) else channel


def _needed(channel: discord.abc.GuildChannel) -> int:
    is_voice = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return discord.Permissions(view_channel=True, read_message_history=True, connect=is_voice).value


def reads(channel: discord.abc.GuildChannel, member: discord.Member) -> bool:
    return not _needed(channel) & ~channel.permissions_for(member).value


async def _is_in(thread: discord.Thread, member: discord.Member) -> bool:
    try:
        return thread.permissions_for(member).manage_threads or bool(await thread.fetch_member(member.id))
    except discord.NotFound:
        return False


def _all_roles_read(source: discord.abc.GuildChannel, place: discord.abc.GuildChannel) -> bool:
    """If any set of roles sees only `place`, then two do: one that lets them in, and one that bars them."""
    guild, needed, there, here = source.guild, _needed(source), _overwrites(source), _overwrites(place)
    everyone, roles = guild.default_role, _ordinary_roles(guild)
    barring = [everyone, *(role for role in roles if there.get(role.id, (0, 0))[1] & needed)]
    return not any(
        _granted(here, everyone, pair) & _VIEW and needed & ~_granted(there, everyone, pair)
        for pair in ((first, second) for first in roles for second in barring)
    )


async def _all_named_members_read(
    source: discord.abc.GuildChannel, place: discord.abc.GuildChannel, roster: Roster
) -> bool:
    guild, needed, there, common = (
        source.guild,
        _needed(source),
        _overwrites(source),
        _granted_to_all_roles(source),
    )
    named = {key for key, (allowed, _) in _overwrites(place).items() if allowed & _VIEW}
    named |= {key for key, (_, denied) in there.items() if denied & needed}
    named -= {key for key, (allowed, denied) in there.items() if not needed & ~(common & ~denied | allowed)}
    named -= {guild.me.id, *(role.id for role in guild.roles)}
    if len(named) > MAX_NAMED_MEMBERS:
        return False
    for user in named:
        member = await roster.member(guild, user)
        if member and place.permissions_for(member).view_channel and not reads(source, member):
            return False
    return True


def _ordinary_roles(guild: discord.Guild) -> list[discord.Role]:
    """Those that a person can have, and that overwrites apply to."""
    own = guild.self_role
    return [role for role in guild.roles if role != own and not role.permissions.administrator]


def _granted_to_all_roles(channel: discord.abc.GuildChannel) -> int:
    """What a set of roles lacks, one of them lacks alone, as one's grant outweighs another's denial."""
    overwrites, everyone = _overwrites(channel), channel.guild.default_role
    granted = (_granted(overwrites, everyone, [role]) for role in _ordinary_roles(channel.guild))
    return reduce(and_, granted, discord.Permissions.all().value)


def _overwrites(channel: discord.abc.GuildChannel) -> _Overwrites:
    pairs = ((target.id, *overwrite.pair()) for target, overwrite in channel.overwrites.items())
    return {key: (allowed.value, denied.value) for key, allowed, denied in pairs}


def _granted(overwrites: _Overwrites, everyone: discord.Role, roles: Sequence[discord.Role]) -> int:
    """In Discord's order. discord.py works this out only for a real member or a single role."""
    granted, allowed, denied = everyone.permissions.value, 0, 0
    for role in roles:
        granted |= role.permissions.value
        if role != everyone and role.id in overwrites:
            allowed |= overwrites[role.id][0]
            denied |= overwrites[role.id][1]
    allowed_to_all, denied_to_all = overwrites.get(everyone.id, (0, 0))
    return (granted & ~denied_to_all | allowed_to_all) & ~denied | allowed
