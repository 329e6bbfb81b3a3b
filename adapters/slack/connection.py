"""Signs in to Slack and stays connected, by Socket Mode or HTTP. Names each fault with its fix."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass

import aiohttp
from fastapi import APIRouter, HTTPException, Request, Response
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.adapter.starlette.async_handler import to_async_bolt_request, to_starlette_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient

from adapters.chat import Inbox, TryLater
from adapters.proxy import Connector
from adapters.slack.api import Api, Identity, Refused, sdk_logger
from adapters.slack.archive import Archive
from adapters.slack.changes import Changes
from adapters.slack.channels import Channels
from adapters.slack.history import History
from adapters.slack.inbound import Listener, Translator
from adapters.slack.manifest import GROUPS_SCOPE, OPTIONAL_SCOPES, REQUIRED_SCOPES
from adapters.slack.members import Members
from adapters.slack.messages import Messages
from adapters.slack.outbound import AgentStatus, Sender, Subscription
from agent.errors import InputError

_MISSED_PINGS = 3
_LONGEST_PAUSE_SECONDS = 60
_CONNECT_SECONDS = 15

_FIRST_PAUSE_SECONDS = 0.25

_CLOSING_SECONDS = 3

_BOT_TOKEN_FIX = "copy the Bot User OAuth Token (xoxb-…) from the Slack app's OAuth & Permissions page"
_APP_TOKEN_FIX = (
    "generate an app-level token (xapp-…) with the scope connections:write "
    "on the Slack app's Basic Information page"
)
_SCOPE_FIX = "add it under OAuth & Permissions and reinstall the app"

log = logging.getLogger(__name__)


class Webhook:
    """The route on which Slack delivers over HTTP."""

    def __init__(self, signing_secret: str) -> None:
        self._verifier = SignatureVerifier(signing_secret.strip())
        self._app: AsyncApp | None = None
        self._has_warned = False
        self.router = APIRouter()
        self.router.add_api_route("/slack/events", self._deliver, methods=["POST"], include_in_schema=False)

    async def open(self, app: AsyncApp) -> None:
        self._app = app

    async def close(self) -> None:
        self._app = None

    def problem(self) -> str | None:
        return None if self._app else "Slack is not connected."

    async def _deliver(self, request: Request) -> Response:
        body = await request.body()
        if not self._is_signed(request, body):
            self._warn_once()
            raise HTTPException(401, "The signature is wrong or too old.")
        if not self._app:
            raise HTTPException(503, "The bot is not ready.")  # Slack will try again
        return to_starlette_response(await self._app.async_dispatch(to_async_bolt_request(request, body)))

    def _warn_once(self) -> None:
        """No call can check a signing secret, so this is the only sign of a wrong one."""
        if not self._has_warned:
            self._has_warned = True
            log.warning("A request failed Slack's signature check: check SLACK_SIGNING_SECRET and the clock.")

    def _is_signed(self, request: Request, body: bytes) -> bool:
        try:
            return self._verifier.is_valid_request(body, dict(request.headers))
        except (ValueError, TypeError, OverflowError):  # the body, timestamp or signature is garbage
            return False


class SocketMode:
    """The SDK reconnects when Slack asks it to. When that fails, it tries one expired address for ever,
    so a connection that stays down is replaced whole."""

    def __init__(self, app_token: str, api_url: str, ping_seconds: float) -> None:
        self._app_token = app_token.strip()
        self._api_url = api_url
        self._ping_seconds = ping_seconds
        self._handler: AsyncSocketModeHandler | None = None
        self._watch: asyncio.Task[None] | None = None
        self._failure = "Slack is not connected."

    async def open(self, app: AsyncApp) -> None:
        await self._connect(app)
        self._watch = asyncio.create_task(self._keep_alive(app))

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
            await asyncio.wait([self._watch])
        await self._disconnect()

    def problem(self) -> str | None:
        if not self._handler:
            return self._failure
        client = self._handler.client
        if client.stale or not client.current_session or client.current_session.closed:
            return "The connection to Slack is down, and is being opened again."
        silence = time.time() - (client.last_ping_pong_time or time.time())
        if silence > _MISSED_PINGS * self._ping_seconds:
            return f"Slack has not answered a ping for {silence:.0f} s."
        return None

    async def _keep_alive(self, app: AsyncApp) -> None:
        pause, was_down = self._ping_seconds, False
        while True:
            await asyncio.sleep(pause)
            problem = self.problem()
            if problem and was_down:
                log.warning("%s", problem)
                pause = await self._reconnect(app, pause)
            was_down = self.problem() is not None

    async def _reconnect(self, app: AsyncApp, last_pause: float) -> float:
        """Gives the time until the next look."""
        await self._disconnect()
        try:
            await self._connect(app)
        except (InputError, TryLater) as error:
            self._failure = str(error)
            asked = error.seconds if isinstance(error, TryLater) else None
            return asked or min(2 * last_pause, _LONGEST_PAUSE_SECONDS)
        return self._ping_seconds

    async def _connect(self, app: AsyncApp) -> None:
        address = await socket_address(self._app_token, self._api_url)
        self._handler = AsyncSocketModeHandler(app, self._app_token, ping_interval=self._ping_seconds)
        client = self._handler.client
        await client.aiohttp_client_session.close()
        client.aiohttp_client_session = session = aiohttp.ClientSession(connector=Connector())
        client.wss_uri, client.proxy = address, None
        # With this one the SDK asks for the next address.
        client.web_client = AsyncWebClient(base_url=self._api_url, session=session, logger=sdk_logger())
        client.web_client.proxy = None
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                await self._handler.connect_async()
        except TimeoutError:
            await self._disconnect()
            raise TryLater("Slack's socket could not be opened: let WebSockets through.") from None

    async def _disconnect(self) -> None:
        if handler := self._handler:
            self._handler = None
            # A dead peer never answers the goodbye. The first try drops the socket, the second tidies up.
            with suppress(TimeoutError):
                await asyncio.wait_for(handler.client.disconnect(), 1)
            await handler.close_async()


@dataclass(frozen=True)
class Session:
    """The parts that need to know who the bot is."""

    identity: Identity
    members: Members
    messages: Messages
    channels: Channels
    archive: Archive
    history: History
    sender: Sender
    listener: Listener
    subscription: Subscription


class Connection:
    """An outage at the start is waited out."""

    def __init__(
        self,
        api: Api,
        transport: SocketMode | Webhook,
        command: str,
        groups: Sequence[str],
        is_only_worker: bool,
    ) -> None:
        self._api = api
        self._transport = transport
        self._command = command
        self._groups = groups
        self._is_only_worker = is_only_worker
        self._session: Session | None = None
        self._retrying: asyncio.Task[None] | None = None
        self._failure: str | None = None

    @property
    def session(self) -> Session:
        if self._session is None:
            raise TryLater(self._failure or "I am not connected to Slack.")
        return self._session

    def problem(self) -> str | None:
        unheard = self._session.subscription.problem() if self._session else None
        return self._failure or self._transport.problem() or self._api.problem or unheard

    async def open(self, inbox: Inbox) -> list[str]:
        try:
            return await self._sign_in(inbox)
        except TryLater as outage:
            self._retrying = asyncio.create_task(self._keep_trying(inbox, outage))
            return []
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        if self._retrying:
            self._retrying.cancel()
            await asyncio.wait([self._retrying])
        await self._transport.close()
        if self._session:
            await self._session.listener.finish(_CLOSING_SECONDS)
        await self._api.aclose()

    async def _keep_trying(self, inbox: Inbox, outage: TryLater) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while self._failure:
            await asyncio.sleep(outage.seconds or pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            try:
                for notice in await self._sign_in(inbox):
                    log.warning("%s", notice)
            except TryLater as error:
                outage = error
            except InputError as error:
                self._failure = str(error)
                log.error("%s", error)
                return
        log.info("Slack is connected.")

    async def _sign_in(self, inbox: Inbox) -> list[str]:
        try:
            identity = await identify(self._api)
            if missing := missing_essentials(identity):
                raise InputError(missing[0])
            self._session = self._new_session(identity, inbox)
            await self._transport.open(self._session.listener.app)
        except TryLater as outage:
            self._failure = f"{outage} I will keep trying."
            raise
        self._failure = None
        unreadable = await self._session.channels.faults(inbox.history_channels)
        return missing_features(identity, self._groups) + unreadable

    def _new_session(self, identity: Identity, inbox: Inbox) -> Session:
        members = Members(self._api, identity, self._groups)
        messages = Messages(self._api, identity, members)
        translator = Translator(identity, members, messages)
        channels = Channels(self._api, identity, members)
        history = History(self._api, identity, channels, messages)
        changes = Changes(identity, messages, inbox)
        status, subscription = (
            AgentStatus(self._api, identity.is_agent),
            Subscription(identity, self._is_only_worker),
        )
        listener = Listener(
            self._api, identity, translator, changes, inbox, self._command, status, subscription
        )
        sender = Sender(self._api, history, status, subscription)
        archive = Archive(self._api, messages)
        return Session(
            identity, members, messages, channels, archive, history, sender, listener, subscription
        )


async def identify(api: Api) -> Identity:
    _check_form("SLACK_BOT_TOKEN", api.token, _BOT_TOKEN_FIX)
    try:
        reply = await api.call("auth.test")
    except Refused as error:
        raise _rejection("SLACK_BOT_TOKEN", error, _BOT_TOKEN_FIX) from None
    if not reply["bot_id"]:
        raise InputError(f"SLACK_BOT_TOKEN is not a bot's token: {_BOT_TOKEN_FIX}.")
    granted = reply.headers.get("x-oauth-scopes")
    scopes = None if granted is None else frozenset(map(str.strip, granted.split(",")))
    url = reply["url"] or "https://slack.com/"
    return Identity(reply["user_id"], reply["bot_id"], reply["team_id"], reply["enterprise_id"], scopes, url)


async def socket_address(app_token: str, api_url: str) -> str:
    """A fresh address for one Socket Mode connection."""
    async with aclosing(Api(app_token, api_url)) as api:
        _check_form("SLACK_APP_TOKEN", api.token, _APP_TOKEN_FIX)
        try:
            return str((await api.call("apps.connections.open"))["url"])
        except Refused as error:
            raise _rejection("SLACK_APP_TOKEN", error, _APP_TOKEN_FIX) from None


async def diagnose(
    bot_token: str,
    app_token: str | None,
    api_url: str,
    groups: Sequence[str],
    history_channels: Collection[str],
) -> list[str]:
    faults = []
    try:
        async with aclosing(Api(bot_token, api_url)) as api:
            identity = await identify(api)
            faults += missing_essentials(identity) + missing_features(identity, groups)
            faults += await _home_faults(api, identity)
            faults += await Channels(api, identity, Members(api, identity, groups)).faults(history_channels)
            if not identity.lacks(GROUPS_SCOPE):
                faults += [fault for group in groups if (fault := await _group_fault(api, group))]
    except InputError as error:
        faults.append(str(error))
    except TryLater as error:
        return [f"{error} Check the network, and SLACK_API_URL if it is set."]
    if app_token:
        try:
            await socket_address(app_token, api_url)
        except (InputError, TryLater) as error:
            faults.append(str(error))
    return list(dict.fromkeys(faults))


def missing_essentials(identity: Identity) -> list[str]:
    return _missing(identity, REQUIRED_SCOPES)


def missing_features(identity: Identity, groups: Collection[str]) -> list[str]:
    for_groups = {GROUPS_SCOPE: "allowing people by user group"} if groups else {}
    return _missing(identity, OPTIONAL_SCOPES | for_groups)


def _missing(identity: Identity, purposes: dict[str, str]) -> list[str]:
    return [
        f"The Slack app lacks the scope {scope}, which it needs for {purpose}: {_SCOPE_FIX}."
        for scope, purpose in purposes.items()
        if identity.lacks(scope)
    ]


def _check_form(variable: str, token: str, fix: str) -> None:
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{variable} holds characters that no token has: {fix}.")


def _rejection(variable: str, error: Refused, fix: str) -> InputError:
    if error.code.startswith("HTTP"):
        return InputError(f"SLACK_API_URL does not lead to Slack's API ({error.code}): correct or unset it.")
    return InputError(f"Slack rejected {variable} ({error.code}): {fix}.")


async def _home_faults(api: Api, identity: Identity) -> list[str]:
    """A bot's token cannot read the manifest, so this publishes the bot's own Home tab, which nobody sees."""
    try:
        await api.call("views.publish", user_id=identity.user, view={"type": "home", "blocks": []})
    except Refused as error:
        if error.code == "not_enabled":
            return [
                "The Slack app has no Home tab: switch it on under App Home, "
                "and add app_home_opened under Event Subscriptions."
            ]
    return []


async def _group_fault(api: Api, group: str) -> str | None:
    try:
        await api.call("usergroups.users.list", usergroup=group)
    except Refused as error:
        return f"Slack knows no user group {group} ({error.code}): put its id (S…) in FOOTNOTE_ALLOW_ROLES."
    return None
