"""Slack as a `Chat`, and where an answer goes."""

import hashlib
from collections.abc import Collection, Sequence
from contextlib import suppress

from fastapi import APIRouter

from adapters.chat import (
    Answer,
    Attachment,
    Channel,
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
)
from adapters.slack.api import Api, Refused, download_file, upload_file
from adapters.slack.channels import slack_ids
from adapters.slack.connection import Connection, SocketMode, Webhook, diagnose
from adapters.slack.messages import message_of
from adapters.slack.render import caption_block, opening, render
from agent.errors import InputError
from agent.export.download import Download


class SlackChat:
    platform = "slack"
    seconds_between_edits = 3.0
    edits_per_minute = 48  # Slack promises 50
    seconds_until_file_shows = 20.0  # Slack scans it first, and promises no time
    seconds_between_pages = 2.0  # of history: 30 of the 50 calls a minute, and the rest is for questions

    def __init__(
        self,
        *,
        bot_token: str,
        app_token: str | None = None,
        signing_secret: str | None = None,
        api_url: str,
        command: str = "research",
        roles: Sequence[str] = (),
        history_channels: Collection[str] = (),
        ping_seconds: float = 5,
        is_only_worker: bool = True,
    ) -> None:
        """An `app_token` chooses Socket Mode. `roles` are the user groups that a `Person` is looked up in."""
        self._api = Api(bot_token, api_url)
        self._app_token = app_token
        self._history_channels = history_channels  # for `diagnose`, which has no inbox
        self._groups = [role for role in roles if not role.isdecimal()]  # the numbers are Discord's roles
        transport: SocketMode | Webhook
        self.router: APIRouter | None = None
        if app_token:
            transport = SocketMode(app_token, api_url, ping_seconds)
        elif signing_secret:
            transport = Webhook(signing_secret)
            self.router = transport.router
        else:
            raise InputError(
                "Slack has no way to reach the bot: set SLACK_APP_TOKEN for Socket Mode, "
                "or SLACK_SIGNING_SECRET for HTTP."
            )
        self._connection = Connection(self._api, transport, command, self._groups, is_only_worker)

    async def connect(self, inbox: Inbox) -> list[str]:
        return await self._connection.open(inbox)

    async def close(self) -> None:
        await self._connection.close()

    def problem(self) -> str | None:
        return self._connection.problem()

    async def diagnose(self) -> list[str]:
        """Each wrong token or missing scope, with its fix. Needs no `connect`."""
        return await diagnose(
            self._api.token, self._app_token, self._api.url, self._groups, self._history_channels
        )

    async def open_thread(self, incoming: Incoming, title: str, private: bool) -> Place:
        place = incoming.place
        if incoming.kind == "direct":
            return place
        if incoming.kind in ("mention", "thread") and not private:
            return _under(place, message_of(incoming))
        if private:
            place = await self._connection.session.sender.direct_place(incoming)
        elif incoming.kind == "verify":
            place = _under(place, message_of(incoming))
        asked = "asked for a fact-check" if incoming.kind == "verify" else "asked"
        part = opening(f"{incoming.person.name} {asked}:", title)
        key = hashlib.sha256(incoming.id.encode()).hexdigest()[:32]
        posted = await self._connection.session.sender.open_with(place, part, key)
        is_one_conversation = place.channel.startswith("D") and not self._connection.session.identity.is_agent
        return place if is_one_conversation else _under(place, posted)

    async def earlier_messages(self, incoming: Incoming) -> list[EarlierMessage]:
        with suppress(Refused):  # `connect` has said which conversations it may not read
            return await self._connection.session.history.before(incoming)
        return []

    async def linked_messages(self, incoming: Incoming, url: str) -> list[EarlierMessage] | None:
        return await self._connection.session.history.linked(incoming, url)

    async def channels(self, ids: Collection[str]) -> list[Channel]:
        return await self._connection.session.channels.readable(ids) if slack_ids(ids) else []

    async def history(self, channel: Channel, cursor: str = "") -> HistoryPage:
        return await self._connection.session.archive.page(channel.id, cursor, self.seconds_between_pages)

    async def showable(
        self, channels: Sequence[Channel], asker: Person, place: Place | None
    ) -> list[Channel]:
        return await self._connection.session.channels.showable(channels, asker, place)

    async def has_only_members(self, place: Place, asker: Person) -> bool:
        return await self._connection.session.channels.has_only_members(place, asker)

    async def public_among(self, channels: Collection[str]) -> set[str]:
        return await self._connection.session.channels.public_among(channels)

    def link(self, place: Place) -> str:
        return self._connection.session.messages.link(place)

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        return await download_file(self._api, attachment.reference, max_bytes)

    async def time_zone(self, person: Person) -> str | None:
        return await self._connection.session.members.time_zone(person.id)

    async def person_now(self, place: Place, person: Person) -> Person:
        return await self._connection.session.members.person_now(person)

    async def is_shared(self, place: Place) -> bool:
        return await self._connection.session.members.is_shared(place.channel)

    def render(self, content: Answer | Notice | Progress) -> list[Part]:
        return render(content)

    async def post(self, place: Place, part: Part, key: str) -> str:
        return await self._connection.session.sender.post(place, part, key)

    async def upload(self, place: Place, file: Download, caption: str, key: str) -> None:
        block = caption_block(caption)
        await upload_file(self._api, place, file.name, file.content, block, key, file.alt_text)

    async def find(self, place: Place, key: str) -> str | None:
        return await self._connection.session.history.find(place, key)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        await self._connection.session.sender.edit(place, message_id, part)

    async def send_private(self, origin: Origin, content: Notice | Quotes) -> None:
        for part in render(content):
            await self._connection.session.sender.send_private(origin, part)


def _under(place: Place, message: str) -> Place:
    """The thread that the message is in, or else the one that it heads."""
    return place.model_copy(update={"thread": place.thread or message})
