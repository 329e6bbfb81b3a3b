"""Which channels the bot can read, and to whom their messages may be shown."""

import asyncio
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from adapters.chat import Channel, ChatError, Person, Place, TryLater
from adapters.slack.api import Api, Identity, Json, Refused
from adapters.slack.manifest import CHANNEL_SCOPES
from adapters.slack.members import Members
from adapters.slack.pace import SharedLookUp

_MAX_READERS = 5000
_PUBLIC_SECONDS = 60
_SHARING = ("is_shared", "is_ext_shared", "is_pending_ext_shared", "is_org_shared")


def slack_ids(ids: Collection[str]) -> list[str]:
    """Discord's are numbers."""
    return [each for each in dict.fromkeys(ids) if not each.isdecimal()]


class Channels:
    def __init__(self, api: Api, identity: Identity, members: Members) -> None:
        self._api = api
        self._identity = identity
        self._members = members
        self._joined = SharedLookUp(self._list_joined, calls_per_minute=48)
        self._about = SharedLookUp(self._describe, calls_per_minute=30)  # commands and clicks need the rest
        self._readers = SharedLookUp(self._list_readers, calls_per_minute=96)
        self._public, self._public_at = set[str](), float("-inf")

    async def readable(self, ids: Collection[str]) -> list[Channel]:
        """Raises `TryLater` unless Slack has said, of each one left out, that the bot is not in it."""
        if not (wanted := slack_ids(ids)):
            return []
        lacking = {kind: list(filter(self._identity.lacks, needs)) for kind, needs in CHANNEL_SCOPES.items()}
        kinds = ",".join(kind for kind in lacking if not lacking[kind])
        try:
            joined = await self._joined(kinds) if kinds else {}
        except Refused as refusal:
            raise TryLater(str(refusal)) from None
        missing = [each for each in wanted if each not in joined]
        if missing and (scopes := [scope for scopes in lacking.values() for scope in scopes]):
            raise TryLater(
                f"The Slack app lacks {' and '.join(scopes)}, which it may need for the history of "
                f"{', '.join(missing)}: add that under OAuth & Permissions, reinstall the app and restart."
            )
        return [joined[each] for each in wanted if each in joined]

    async def public_among(self, ids: Collection[str]) -> set[str]:
        """One list serves every question of a minute."""
        if self._identity.lacks("channels:read"):
            return set()
        if (now := time.monotonic()) - self._public_at > _PUBLIC_SECONDS:
            joined = await self._joined("public_channel")
            self._public, self._public_at = {each.id for each in joined.values() if each.is_public}, now
        return self._public.intersection(ids)

    async def faults(self, ids: Collection[str]) -> list[str]:
        """What keeps the history of these from being read."""
        try:
            found = {channel.id for channel in await self.readable(ids)}
        except TryLater as error:
            return [str(error)]
        return [
            f"The bot is not in Slack's channel {each}, which FOOTNOTE_HISTORY_CHANNELS lists: "
            "invite it there, or correct the id (C…)."
            for each in slack_ids(ids)
            if each not in found
        ]

    async def showable(
        self, channels: Sequence[Channel], asker: Person, place: Place | None
    ) -> list[Channel]:
        """Where Slack will not say, the answer is no."""
        public = [each for each in channels if each.is_public and not (place and place.channel == each.id)]
        # One answer holds for all the public channels elsewhere.
        alike = [[each] for each in channels if each not in public] + ([public] if public else [])

        async def shown(some: list[Channel]) -> list[Channel]:
            with suppress(ChatError):
                return some if await self._may_show(some[0], asker, place) else []
            return []

        ids = {each.id for some in await asyncio.gather(*map(shown, alike)) for each in some}
        return [each for each in channels if each.id in ids]

    async def may_show(self, channel: str, asker: Person, place: Place) -> bool:
        """Every no sounds the same, so that it tells nothing about a private channel. Raises `TryLater`."""
        with _refusal_means_no():
            return await self._may_show(self._channel(await self._about(channel)), asker, place)
        return False

    async def has_only_members(self, place: Place | None, asker: Person) -> bool:
        """Whether they, and all who can read the place, are known to be full members. Raises `TryLater`."""
        if not (asker.is_full_member and await self._members.are_full_members([asker.id])):
            return False
        if not (channel := _read_by_others(place)):
            return True
        with _refusal_means_no():
            if not any(map((await self._about(channel)).get, _SHARING)):
                readers = await self._readers(channel)
                return len(readers) <= _MAX_READERS and await self._members.are_full_members(readers)
        return False

    async def _may_show(self, channel: Channel, asker: Person, place: Place | None) -> bool:
        if asker.stranger:
            return False
        if place and place.channel == channel.id:
            return True
        if channel.is_public:
            return await self.has_only_members(place, asker)
        return not _read_by_others(place) and asker.id in await self._readers(channel.id)

    async def _list_joined(self, kinds: str) -> dict[str, Channel]:
        pages = self._api.pages("users.conversations", "channels", types=kinds, limit=999)
        return {about["id"]: self._channel(about) async for page in pages for about in page}

    async def _describe(self, channel: str) -> Json:
        about: Json = (await self._api.call("conversations.info", channel=channel))["channel"]
        return about

    async def _list_readers(self, channel: str) -> list[str]:
        readers: list[str] = []
        async for page in self._api.pages("conversations.members", "members", channel=channel, limit=1000):
            readers += page
            if len(readers) > _MAX_READERS:
                break
        return readers

    def _channel(self, about: Json) -> Channel:
        return Channel(
            id=about["id"],
            workspace=self._identity.workspace,
            name=about.get("name") or about["id"],
            is_public=bool(about.get("is_channel")) and about.get("is_private") is False,
        )


def _read_by_others(place: Place | None) -> str | None:
    """Its channel, unless it is a DM: the bot can post in none but its own with that person."""
    return place.channel if place and not place.channel.startswith("D") else None


@contextmanager
def _refusal_means_no() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if isinstance(refusal, TryLater):  # a revoked token
            raise
