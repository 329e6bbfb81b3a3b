"""Who people are, and whether a conversation is shared with outsiders."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from adapters.chat import ChatError, Person, TryLater
from adapters.slack.api import Api, Identity, Json, Refused
from adapters.slack.manifest import SHARING_SCOPES
from agent.reading.formats.slack_messages import name_in

_NAME_SECONDS = 3600
_STANDING_SECONDS = 10  # how long somebody who has become a guest may still pass for a member
_GROUP_SECONDS = 60  # how long somebody who has left a group may still ask
_LOOK_UP_TIMEOUT = 5
_REFRESH_TIMEOUT = 2  # a Stop may be waiting
_RETRY_SECONDS = 5
_READERS_SECONDS = 60
# Each question needs `users.info` for its asker, and Slack allows 100 a minute.
_FEW_PEOPLE = 8
_MAX_LOOK_UPS = 24
_LOOK_UPS_AT_ONCE = 4
_MAX_LISTED = 5000
_LIST_TIMEOUT = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Answer:
    data: Json
    at: float
    is_stale: bool = False  # Slack was busy or down, so this is what it said before, if anything


class Members:
    def __init__(self, api: Api, identity: Identity, groups: Sequence[str]) -> None:
        self._api = api
        self._own_teams = {identity.workspace, identity.organisation} - {None}
        self._sees_all_kinds = not any(map(identity.lacks, SHARING_SCOPES))
        self._groups = groups
        self._workspace = identity.workspace
        self._listed = _Answer({}, float("-inf"))
        self._listing = asyncio.Lock()
        self._answers: dict[tuple[str, str], _Answer] = {}
        self._locks: dict[tuple[str, str], asyncio.Lock] = {}

    async def person(self, user: str, team: str | None, in_shared_channel: bool = False) -> Person:
        """`team` is their workspace or organisation, if the event names one."""
        about, groups = await self._about(user, _STANDING_SECONDS, _GROUP_SECONDS)
        return self._person(user, about, groups, team, in_shared_channel)

    async def person_now(self, known: Person) -> Person:
        about, groups = await self._about(known.id, 0, 0)
        if any(answer.is_stale for answer in (about, *groups)):
            raise TryLater("Slack would not say who that is just now.")
        return self._person(known.id, about, groups, None, known.outsider)

    async def is_shared(self, channel: str) -> bool:
        """True also if Slack will never say. Raises `TryLater`."""
        if channel.startswith("D"):  # the bot can post in no DM but its own with that person
            return False
        try:
            async with asyncio.timeout(_LOOK_UP_TIMEOUT):
                about = (await self._api.call("conversations.info", channel=channel))["channel"]
        except TimeoutError:
            raise TryLater("Slack did not answer in time.") from None
        except TryLater:  # a revoked token is also a refusal
            raise
        except Refused as refusal:
            log.info("Could not look up %s: %s", channel, refusal)
            # Nor can it post in a conversation that it cannot see, so that answer goes by DM.
            return not (refusal.code == "channel_not_found" and self._sees_all_kinds)
        return bool(about.get("is_ext_shared") or about.get("is_pending_ext_shared"))

    async def profiles(self, users: Sequence[str], seconds: float = _NAME_SECONDS) -> dict[str, Json]:
        """Those that a few calls can give, the first users first. None is older than `seconds`."""
        listed = self._listed.data if time.monotonic() - self._listed.at < seconds else {}
        found: dict[str, Json] = {user: listed[user] for user in users if user in listed}
        for user in users:
            last = self._answers.get(("users.info", user))
            if last and not last.is_stale and time.monotonic() - last.at < seconds:
                found[user] = last.data.get("user", {})
        if len(set(users) - set(found)) > _FEW_PEOPLE:
            everyone = await self._everyone(seconds)
            found = {user: everyone[user] for user in users if user in everyone} | found
        missing = [user for user in dict.fromkeys(users) if user not in found][:_MAX_LOOK_UPS]
        for start in range(0, len(missing), _LOOK_UPS_AT_ONCE):
            some = missing[start : start + _LOOK_UPS_AT_ONCE]
            answers = await asyncio.gather(*(self._look_up("users.info", "user", u, seconds) for u in some))
            if any(answer.is_stale for answer in answers):
                break
            found |= {user: answer.data.get("user", {}) for user, answer in zip(some, answers, strict=True)}
        return found

    async def are_full_members(self, users: Sequence[str]) -> bool:
        """Whether all are known to be, of this workspace."""
        profiles = await self.profiles(users, _READERS_SECONDS)
        return all(self._is_member(profiles.get(user, {})) for user in users)

    def _is_member(self, profile: Json) -> bool:
        teams = [profile.get("team_id"), *(profile.get("enterprise_user") or {}).get("teams", [])]
        is_limited = any(map(profile.get, ("is_restricted", "is_ultra_restricted", "is_stranger")))
        return self._workspace in teams and not is_limited

    async def _everyone(self, seconds: float) -> Json:
        async with self._listing:
            last = self._listed
            if time.monotonic() - last.at >= (min(seconds, _RETRY_SECONDS) if last.is_stale else seconds):
                people: Json = {}
                is_cut_short = True
                with suppress(ChatError, TimeoutError):
                    async with asyncio.timeout(_LIST_TIMEOUT):
                        async for page in self._api.pages("users.list", "members", limit=500):
                            people |= {person["id"]: person for person in page}
                            if len(people) >= _MAX_LISTED:
                                break
                    is_cut_short = False
                self._listed = _Answer(people, time.monotonic(), is_cut_short)
            return self._listed.data

    async def time_zone(self, user: str) -> str | None:
        return (await self._profile(user)).get("tz")

    def _person(
        self, user: str, about: _Answer, groups: list[_Answer], team: str | None, in_shared_channel: bool
    ) -> Person:
        profile = about.data.get("user", {})
        members = (answer.data.get("users", []) for answer in groups)
        is_unknown = about.is_stale or not profile
        return Person(
            id=user,
            name=name_in(profile) or user,
            roles=[group for group, users in zip(self._groups, members, strict=True) if user in users],
            outsider=self._is_outsider(profile, team, in_shared_channel),
            guest=bool(is_unknown or profile.get("is_restricted") or profile.get("is_ultra_restricted")),
            stranger=bool(profile.get("deleted")),
            admin=not is_unknown and bool(profile.get("is_admin") or profile.get("is_owner")),
        )

    def _is_outsider(self, profile: Json, team: str | None, in_shared_channel: bool) -> bool:
        if (profile.get("enterprise_user") or {}).get("enterprise_id") in self._own_teams:
            return False
        teams = {team, profile.get("team_id")} - {None, ""}
        if profile.get("is_stranger") or teams - self._own_teams:
            return True
        return in_shared_channel and not teams

    async def _profile(self, user: str) -> Json:
        profile: Json = (await self._look_up("users.info", "user", user, _NAME_SECONDS)).data.get("user", {})
        return profile

    async def _about(self, user: str, seconds: float, group_seconds: float) -> tuple[_Answer, list[_Answer]]:
        about, *groups = await asyncio.gather(
            self._look_up("users.info", "user", user, seconds),
            *(self._look_up("usergroups.users.list", "usergroup", g, group_seconds) for g in self._groups),
        )
        return about, groups

    async def _look_up(self, method: str, argument: str, value: str, seconds: float) -> _Answer:
        """An answer that is at most `seconds` old, or else a stale one."""
        key, asked_at = (method, value), time.monotonic()
        async with self._locks.setdefault(key, asyncio.Lock()):
            last = self._answers.get(key)
            if last and asked_at - last.at < (min(seconds, _RETRY_SECONDS) if last.is_stale else seconds):
                return last
            data, is_stale = last.data if last else {}, False
            try:
                async with asyncio.timeout(_REFRESH_TIMEOUT if data and seconds else _LOOK_UP_TIMEOUT):
                    data = cast(Json, (await self._api.call(method, **{argument: value})).data)
            except (TryLater, TimeoutError):
                is_stale = True
            except Refused as refusal:
                log.info("Could not look up %s: %s", value, refusal)
                data = {}
            self._answers[key] = _Answer(data, time.monotonic(), is_stale)
            return self._answers[key]
