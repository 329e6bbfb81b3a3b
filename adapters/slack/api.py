"""Calls to Slack and file transfers, with every failure as a `ChatError` that a person can read."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from adapters.chat import ChatError, Gone, Place, TryLater
from adapters.proxy import Connector
from adapters.responses import check_size, read_at_most
from adapters.slack.manifest import AGENT_SCOPE
from agent.report.wording import shortened
from agent.retries import retry_after

Json = dict[str, Any]

_TIMEOUT_SECONDS = 30
_GARBLED = "Slack's reply could not be understood."
_TAKES_JSON = {"chat.postMessage", "chat.postEphemeral", "chat.update", "views.open", "views.publish"}
_TEMPORARY = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org"}
_BAD_TOKEN = {"account_inactive", "invalid_auth", "token_expired", "token_revoked"}
_BAD_LAYOUT = {
    "invalid_attachments",
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_too_long",
    "only_one_table_allowed",
}
_GONE = {
    "cannot_reply_to_message": "Slack allows no replies to that message.",
    "cant_update_message": "The message can no longer be changed.",
    "channel_not_found": "I cannot see that conversation: invite me to it, or ask me in a direct message.",
    "edit_window_closed": "The message can no longer be changed.",
    "is_archived": "The channel is archived.",
    "message_not_found": "The message has been deleted.",
    "streaming_state_conflict": "The message can no longer be changed.",
    "thread_not_found": "The thread has been deleted.",
}
_OTHER_FORMAT = "choose another format, or ask an admin."
_REFUSED = {
    "file_deleted": "The file has been deleted.",
    "file_not_found": "The file has been deleted, or is not shared with me.",
    "file_type_not_allowed": f"This workspace allows no files of that type: {_OTHER_FORMAT}",
    "file_upload_size_restricted": f"It is too large for this workspace: {_OTHER_FORMAT}",
    "file_uploads_disabled": "This workspace allows no uploads: an admin can switch them on.",
    "file_uploads_except_images_disabled": "This workspace allows only images: an admin can change that.",
    "slack_connect_file_upload_sharing_blocked": "Uploads are off in Slack Connect: ask in another channel.",
    "storage_limit_reached": "This workspace's storage is full: an admin can make room.",
    "not_in_channel": "I am not in that channel: invite me to it, or ask me in a direct message.",
    "restricted_action": "A setting of this workspace keeps me from posting there.",
    "restricted_action_read_only_channel": "The channel is read-only.",
    "restricted_action_thread_locked": "The thread is locked.",
}

_SLACK_DOMAINS = ("slack.com", "slack-edge.com", "slack-files.com", "slack-gov.com")
_CANVAS_MARK = b"quip-canvas-content"
_MAX_REDIRECTS = 5
_MAX_ALT_TEXT = 1000
_DOWNLOAD_TIMEOUT = aiohttp.ClientTimeout(total=120)

log = logging.getLogger(__name__)


class Refused(ChatError):
    """Slack said no, with this error code."""

    def __init__(self, reason: str, code: str) -> None:
        super().__init__(reason)
        self.code = code


class TargetGone(Refused, Gone):
    """What the call was aimed at is no more."""


class BadLayout(Refused):
    """The same words would pass as plain text."""


class BadToken(Refused, TryLater):
    """Worth waiting out: after a restart with a new token, the reports that were kept still go out."""


class Api:
    def __init__(self, token: str, url: str) -> None:
        self.token = token.strip()
        self.url = url
        self.problem: str | None = None  # why the token failed, until a call succeeds
        self.moved_channels: dict[str, str] = {}  # sharing a private channel changes its id

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
        return aiohttp.ClientSession(
            connector=Connector(), timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()
        )

    @cached_property
    def client(self) -> AsyncWebClient:
        # The SDK's own retry after a broken connection could post twice.
        client = AsyncWebClient(
            self.token, self.url, session=self.session, retry_handlers=[], logger=sdk_logger()
        )
        client.proxy = None  # the connector decides
        return client

    async def aclose(self) -> None:
        """A later call opens a new session."""
        vars(self).pop("client", None)
        if session := vars(self).pop("session", None):
            await session.close()

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        arguments = {name: value for name, value in arguments.items() if value not in (None, "")}
        if arguments.get("channel") in self.moved_channels:
            arguments["channel"] = self.moved_channels[arguments["channel"]]
        try:
            with chat_errors():
                reply = await self._send(method, arguments)
        except BadToken as error:
            self.problem = str(error)
            raise
        self.problem = None
        return reply

    async def _send(self, method: str, arguments: Json) -> AsyncSlackResponse:
        try:
            if method in _TAKES_JSON:
                return await self.client.api_call(method, json=arguments)
            return await self.client.api_call(method, params=arguments)
        except AttributeError:  # how the SDK meets a 200 in plain text, such as a proxy's
            raise TryLater(_GARBLED) from None

    async def pages(self, method: str, field: str, **arguments: Any) -> AsyncIterator[list[Any]]:
        """The list under `field`, a page at a time."""
        cursor = None
        while True:
            page = await self.call(method, cursor=cursor, **arguments)
            yield page[field]
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return

    async def respond(self, response_url: str, message: Json) -> None:
        """Answers a command or a click, to that person alone, even where the bot is no member."""
        body = message | {"response_type": "ephemeral", "replace_original": False}
        with chat_errors():
            async with self.session.post(response_url, json=body) as response:
                if not response.ok:
                    raise failure(response.status, response.headers, {"error": await response.text()})


def sdk_logger() -> logging.Logger:
    """Below the level of errors, the SDKs log whole payloads: questions, reports and signed addresses."""
    logger = log.getChild("sdk")
    logger.setLevel(logging.ERROR)
    return logger


@contextmanager
def chat_errors() -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        response = error.response
        if not isinstance(response, AsyncSlackResponse):
            raise TryLater(_GARBLED) from None
        body = response.data if isinstance(response.data, dict) else {}
        raise failure(response.status_code, response.headers, body) from None
    except (aiohttp.ClientError, OSError, SlackRequestError) as error:
        raise TryLater(f"Slack could not be reached ({type(error).__name__}).") from None


def failure(status: int, headers: Mapping[str, str], body: Json) -> ChatError:
    code = body.get("error") or f"HTTP {status}"
    if status == 429 or code in ("ratelimited", "rate_limited"):
        return TryLater("Slack asked me to slow down.", retry_after(headers.get("Retry-After")))
    if status >= 500 or code in _TEMPORARY:
        return TryLater(f"Slack has a fault of its own ({code}).")
    if code in _BAD_TOKEN:
        return BadToken(f"Slack no longer accepts SLACK_BOT_TOKEN ({code}): set a new one and restart.", code)
    if code in _GONE:
        return TargetGone(_GONE[code], code)
    if code in _BAD_LAYOUT:
        return BadLayout(f"Slack rejected the message's layout ({code}).", code)
    if code == "missing_scope":
        return Refused(f"The Slack app lacks the scope {body.get('needed')}: an admin can add it.", code)
    return Refused(_REFUSED.get(code, f"Slack refused ({code})."), code)


@dataclass(frozen=True)
class Identity:
    """Who the bot is."""

    user: str
    bot: str
    workspace: str
    organisation: str | None  # on Enterprise Grid
    scopes: frozenset[str] | None  # a proxy may not pass them on
    url: str  # the workspace's, which permalinks begin with

    @property
    def is_agent(self) -> bool:
        return AGENT_SCOPE in (self.scopes or ())

    def lacks(self, scope: str) -> bool:
        return self.scopes is not None and scope not in self.scopes

    def wrote(self, message: Json) -> bool:
        return self.bot == message.get("bot_id") or self.user == message.get("user")

    def place(self, channel: str, thread: str | None = None) -> Place:
        return Place(platform="slack", workspace=self.workspace, channel=channel, thread=thread or "")


async def upload_file(
    api: Api, place: Place, name: str, content: bytes, caption: Json, key: str, alt_text: str = ""
) -> str:
    """A shared file can carry no metadata, so its caption's block id holds the key."""
    with chat_errors():
        reply = await api.client.files_upload_v2(
            channel=api.moved_channels.get(place.channel, place.channel),
            thread_ts=place.thread or None,
            filename=name,
            content=content,
            alt_txt=shortened(alt_text, _MAX_ALT_TEXT) or None,
            blocks=[caption | {"block_id": key}],
        )
    return str(reply["files"][0]["id"])


async def download_file(api: Api, file_id: str, max_bytes: int) -> bytes:
    file = (await api.call("files.info", file=file_id))["file"]
    address = file.get("url_private_download") or file.get("url_private")
    if is_canvas(file):
        address = file.get("url_private") or address
    if file.get("is_external"):
        raise ChatError("The file is kept outside Slack: upload a copy, or paste a public link.")
    if not address:
        raise ChatError("Slack no longer offers the file.")
    check_size(file.get("size"), max_bytes)
    with chat_errors():
        return await _fetch(api, URL(address), file, max_bytes)


async def _fetch(api: Api, url: URL, file: Json, max_bytes: int) -> bytes:
    """Follows redirects by hand: every Slack host wants the token, and no other host may see it."""
    for _ in range(_MAX_REDIRECTS):
        if not is_slack(url, URL(api.url)):
            raise ChatError("The download leads away from Slack.")
        async with api.session.get(
            url,
            headers={"Authorization": f"Bearer {api.token}"},
            allow_redirects=False,
            timeout=_DOWNLOAD_TIMEOUT,
        ) as response:
            if not (300 <= response.status < 400 and "Location" in response.headers):
                return await _content(response, file, max_bytes)
            url = url.join(URL(response.headers["Location"]))
    raise ChatError("The download is redirected too often.")


def is_slack(url: URL, api_url: URL) -> bool:
    if (url.scheme, url.host, url.port) == (api_url.scheme, api_url.host, api_url.port):
        return True
    return url.scheme == "https" and is_slack_host(url.host or "")


def is_slack_host(host: str) -> bool:
    return any(f".{host}".endswith(f".{name}") for name in _SLACK_DOMAINS)


def is_canvas(file: Json) -> bool:
    return file.get("filetype") in ("quip", "canvas") or file.get("mimetype") == "application/vnd.slack-docs"


async def _content(response: aiohttp.ClientResponse, file: Json, max_bytes: int) -> bytes:
    if response.status != 200:
        raise failure(response.status, response.headers, {})
    content = await read_at_most(response.content.iter_any(), max_bytes)
    if is_canvas(file):
        if _CANVAS_MARK not in content:
            raise ChatError("It is a canvas that Slack would not let me read: paste its text instead.")
    elif response.content_type == "text/html" and len(content) != file.get("size"):
        raise ChatError("Slack sent its sign-in page instead of the file: the app may not read it.")
    return content
