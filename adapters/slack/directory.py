"""Who people are: their names, time zones, user groups and organisations."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import cast

from adapters.chat import Person, TryLater
from adapters.slack.api import Api, Json, Refused
from adapters.slack.credentials import Identity

_PROFILE_SECONDS = 3600
_GROUP_SECONDS = 60  # how long somebody who has left a group may still ask
_FIRST_PATIENCE = 5
_REFRESH_PATIENCE = 1  # a Stop may be waiting
_RETRY_SECONDS = 5

log = logging.getLogger(__name__)


class Directory:
    def __init__(self, api: Api, identity: Identity, groups: Sequence[str]) -> None:
        self._api = api
        self._own_teams = {identity.workspace, identity.organisation} - {None}
        self._groups = groups
        self._answers: dict[tuple[str, str], tuple[float, Json]] = {}
        self._locks: dict[tuple[str, str], asyncio.Lock] = {}

    async def person(self, user: str, team: str | None, in_shared_channel: bool = False) -> Person:
        """`team` is their workspace or organisation, if the event names one."""
        profile, roles = await asyncio.gather(self._profile(user), self._groups_of(user))
        outsider = self._is_outsider(profile, team, in_shared_channel)
        return Person(id=user, name=_name(profile) or user, roles=roles, outsider=outsider)

    async def name(self, user: str) -> str:
        return _name(await self._profile(user)) or user

    async def time_zone(self, user: str) -> str | None:
        return (await self._profile(user)).get("tz")

    def _is_outsider(self, profile: Json, team: str | None, in_shared_channel: bool) -> bool:
        if (profile.get("enterprise_user") or {}).get("enterprise_id") in self._own_teams:
            return False
        teams = {team, profile.get("team_id")} - {None, ""}
        if profile.get("is_stranger") or teams - self._own_teams:
            return True
        return in_shared_channel and not teams

    async def _profile(self, user: str) -> Json:
        profile: Json = (await self._look_up("users.info", "user", user, _PROFILE_SECONDS)).get("user", {})
        return profile

    async def _groups_of(self, user: str) -> list[str]:
        members = await asyncio.gather(*map(self._members, self._groups))
        return [group for group, users in zip(self._groups, members, strict=True) if user in users]

    async def _members(self, group: str) -> list[str]:
        answer = await self._look_up("usergroups.users.list", "usergroup", group, _GROUP_SECONDS)
        return list(answer.get("users", []))

    async def _look_up(self, method: str, argument: str, value: str, seconds: float) -> Json:
        """Remembers the answer for `seconds`. While Slack is busy or down, the last one stands."""
        key = (method, value)
        async with self._locks.setdefault(key, asyncio.Lock()):
            expiry, answer = self._answers.get(key, (0, {}))
            if time.monotonic() < expiry:
                return answer
            try:
                async with asyncio.timeout(_REFRESH_PATIENCE if answer else _FIRST_PATIENCE):
                    answer = cast(Json, (await self._api.call(method, **{argument: value})).data)
            except (TryLater, TimeoutError):
                seconds = _RETRY_SECONDS
            except Refused as refusal:
                log.info("Could not look up %s: %s", value, refusal)
                answer = {}
            self._answers[key] = (time.monotonic() + seconds, answer)
            return answer


def _name(profile: Json) -> str:
    details = profile.get("profile") or {}
    return str(details.get("display_name") or details.get("real_name") or profile.get("name") or "")
