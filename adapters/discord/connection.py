"""Signs in to Discord and stays connected. Names each fault with its fix."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import discord
from discord.backoff import ExponentialBackoff

from adapters.chat import ChatError, Inbox, TryLater
from adapters.discord.api import chat_errors
from adapters.discord.channels import history_faults
from adapters.discord.inbound import Listener
from adapters.discord.invite import PERMISSIONS, WRONG_TOKEN, application_invite_link, bare_token
from adapters.discord.messages import has_content_intent
from adapters.proxy import Connector
from agent.errors import InputError

START_SECONDS = 15
FEW_SESSIONS = 500  # of the 1,000 a day. Using them all up resets the token.

_FATAL_CLOSES = {
    4004: WRONG_TOKEN,
    4011: "Discord takes no more than 2,500 servers on one connection: remove the bot from some.",
}

SERVERS_CHECKED = 20

log = logging.getLogger(__name__)


class Connection:
    """discord.py resumes a dropped gateway by itself. This starts afresh where it gives up."""

    def __init__(self, token: str, command: str) -> None:
        self._token = token
        self._command = command
        self._listener: Listener | None = None
        self._task: asyncio.Task[None] | None = None
        self._failure: str | None = None
        self._pause = 0.0

    @property
    def listener(self) -> Listener:
        if self._listener is None:
            raise TryLater(self._failure or "I am not connected to Discord.")
        return self._listener

    def problem(self) -> str | None:
        if self._listener and self._listener.connected.is_set():
            return None
        return self._failure or "The connection to Discord's gateway is down."

    async def open(self, inbox: Inbox) -> list[str]:
        try:
            notices = await self._sign_in(inbox)
        except ChatError as error:
            self._failure = f"{error} I will keep trying."
            notices = []
        self._task = asyncio.create_task(self._keep_listening(inbox))
        if self._listener and not self._pause:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._listener.connected.wait(), START_SECONDS)
        if self.problem() or self.listener.guilds:
            return notices
        return [*notices, not_invited(self.listener)]

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        await self._sign_out()

    async def _sign_in(self, inbox: Inbox) -> list[str]:
        # Asking for an intent that is off gets the connection closed, so first see what the application has.
        async with signed_in(self._token) as probe:
            notices = application_faults(probe)
            notices += await history_faults(probe, inbox.history_channels)
            reads_content = has_content_intent(probe.application_flags)
            listener = Listener(inbox, self._command, reads_content=reads_content)
            self._pause = await _pause_before_session(probe)
        try:
            async with chat_errors():
                await listener.login(bare_token(self._token))
                notices += await _register_commands(listener)
        except BaseException:
            await listener.close()
            raise
        self._listener = listener
        self._failure = _restarted_too_often(self._pause) if self._pause else None
        return notices

    async def _sign_out(self) -> None:
        listener, self._listener = self._listener, None
        if listener:
            await listener.close()

    async def _keep_listening(self, inbox: Inbox) -> None:
        backoff = ExponentialBackoff()
        while True:
            try:
                await self._listen(inbox)
            except InputError as error:
                self._failure = str(error)
                log.error("%s", error)
                return
            except Exception as error:
                self._failure = f"The connection to Discord failed, and I will keep trying: {error}"
                log.warning("%s", self._failure)
            await self._sign_out()
            await asyncio.sleep(backoff.delay())

    async def _listen(self, inbox: Inbox) -> None:
        if self._listener is None:
            for notice in await self._sign_in(inbox):
                log.warning("%s", notice)
        await asyncio.sleep(self._pause)
        self._failure = None
        try:
            await self.listener.connect()
        except discord.ConnectionClosed as error:
            if error.code in _FATAL_CLOSES:
                raise InputError(_FATAL_CLOSES[error.code]) from error
            raise


async def _register_commands(listener: Listener) -> list[str]:
    try:
        await listener.tree.sync()
    except (discord.HTTPException, discord.RateLimited) as error:
        return [f"Commands may be off until the next start, as Discord did not register them: {error}"]
    return []


async def _pause_before_session(client: discord.Client) -> float:
    """Spreads the sessions that are left over the rest of the day, so that a crash loop cannot spend them."""
    with suppress(discord.HTTPException):
        _, _, limit = await client.http.get_bot_gateway()
        if limit["remaining"] < FEW_SESSIONS:
            return limit["reset_after"] / 1000 / max(limit["remaining"], 1)
    return 0


def _restarted_too_often(pause: float) -> str:
    return f"The bot has connected to Discord very often today, so it waits {pause:.0f} s to keep its token."


@asynccontextmanager
async def signed_in(token: str) -> AsyncIterator[discord.Client]:
    """A client for a few requests, with no gateway connection."""
    async with (
        discord.Client(intents=discord.Intents(guilds=True), connector=Connector()) as client,
        chat_errors(),
    ):
        try:
            await client.login(bare_token(token))
        except discord.LoginFailure:
            raise InputError(WRONG_TOKEN) from None
        yield client


def application_faults(client: discord.Client) -> list[str]:
    faults = []
    if not has_content_intent(client.application_flags):
        faults.append(
            "Follow-ups without a mention, and reading earlier or linked messages, are off: turn on Message "
            "Content Intent on the Bot page of Discord's developer portal, then restart. If the bot's "
            "servers have 10,000 users or more, you have to apply to Discord for that intent instead. "
            "Mentions, commands and direct messages work without it."
        )
    if client.application and client.application.interactions_endpoint_url:
        faults.append(
            "Commands and buttons are off: clear Interactions Endpoint URL on the General Information page "
            "of Discord's developer portal."
        )
    return faults


def not_invited(client: discord.Client) -> str:
    return f"The bot is in no Discord server yet: invite it with {_invite_link(client)}"


async def server_faults(client: discord.Client) -> list[str]:
    assert client.user is not None
    servers = [server async for server in client.fetch_guilds(limit=SERVERS_CHECKED, with_counts=False)]
    faults = [] if servers else [not_invited(client)]
    for server in servers:
        with_roles = await client.fetch_guild(server.id, with_counts=False)
        granted = (await with_roles.fetch_member(client.user.id)).guild_permissions.value
        if missing := ", ".join(name for name, bit in PERMISSIONS.items() if not granted & bit):
            faults.append(
                f"In the server {server.name} the bot lacks {missing}: add that to its role, or invite it "
                f"again with {_invite_link(client)}"
            )
    return faults


def _invite_link(client: discord.Client) -> str:
    assert client.application_id is not None
    return application_invite_link(client.application_id)
