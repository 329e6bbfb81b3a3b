"""The Slack stand-in's Web API: tokens, scopes, rates, limits and injected faults."""

import asyncio
import json
import math
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web

from tests.standins.slack_rules import SlackError, check_message, check_view
from tests.standins.slack_workspace import (
    APP_TOKEN,
    BOT,
    BOT_ID,
    BOT_TOKEN,
    HISTORY_SCOPES,
    READ_SCOPES,
    TEAM,
    WORKSPACE_URL,
)

# For each method, its scope and its calls a minute.
METHODS = {
    "agents.sessions.setStatus": ("chat:write", 100),
    "apps.connections.open": (None, 100),
    "auth.test": (None, 100),
    "chat.postEphemeral": ("chat:write", 100),
    "chat.postMessage": ("chat:write", 600),
    "chat.update": ("chat:write", 50),
    "conversations.history": (None, 50),
    "conversations.info": (None, 50),
    "conversations.join": ("channels:join", 50),
    "conversations.members": (None, 100),
    "conversations.open": ("im:write", 50),
    "conversations.replies": (None, 50),
    "files.completeUploadExternal": ("files:write", 100),
    "files.getUploadURLExternal": ("files:write", 100),
    "files.info": ("files:read", 100),
    "users.conversations": (None, 50),
    "users.info": ("users:read", 100),
    "usergroups.users.list": ("usergroups:read", 20),
    "users.list": ("users:read", 20),
    "views.open": (None, 100),
    "views.publish": (None, 100),
}
POST_BURST = 20  # a channel takes one message a second, and short bursts


@dataclass
class Fault:
    method: str
    error: str | None = None  # Slack's error code, sent with status 200
    status: int = 503
    retry_after: int = 1  # with status 429
    takes_effect: bool = False  # the call is carried out, and only its reply is spoiled
    hang_up: bool = False  # the connection breaks instead
    delay: float | None = None  # the reply is only late, by these seconds
    containing: str = ""
    needs: str | None = None  # an argument that the call must have, such as "blocks"
    times: float = 1

    def matches(self, method, arguments):
        said = json.dumps(arguments, ensure_ascii=False)
        has_argument = not self.needs or arguments.get(self.needs)
        return self.times > 0 and method == self.method and self.containing in said and has_argument


@dataclass
class Call:
    method: str
    arguments: dict
    at: float
    error: str | None = None


class WebApi:
    def __init__(self, workspace, speed):
        self.workspace = workspace
        self.speed = speed
        self.calls, self.faults, self.violations = [], [], []
        self.tickets = set()  # each opens one socket
        self.triggers = {}
        self.on_post = lambda message: None
        self.mishap = lambda method: None  # may give a `Fault` for any call
        self._recent = defaultdict(list)
        self._uploads = {}
        self.max_file_bytes = 10**9
        self.share_seconds = 0  # until a completed upload shows in its conversation

    async def handle(self, request):
        method, arguments = request.match_info["method"], await _arguments(request)
        call = Call(method, arguments, time.monotonic())
        self.calls.append(call)
        fault = next((fault for fault in self.faults if fault.matches(method, arguments)), None)
        if not (fault := fault or self.mishap(method)):
            return self._answer(call, request)
        fault.times -= 1
        if fault.delay is not None:
            response = self._answer(call, request)
            await asyncio.sleep(fault.delay)
            return response
        if fault.takes_effect:
            self._answer(call, request)
        call.error = "injected"
        if fault.hang_up:
            request.transport.close()
        if fault.error:
            return web.json_response({"ok": False, "error": fault.error})
        if fault.status == 429:
            return _slow_down(fault.retry_after)
        return web.Response(status=fault.status, text="Not JSON")

    def _answer(self, call, request):
        try:
            self._authorise(call.method, request.headers.get("Authorization", "").removeprefix("Bearer "))
            if wait := self._wait(call):
                call.error = "ratelimited"
                return _slow_down(math.ceil(wait))
            body = {"ok": True} | getattr(self, call.method.replace(".", "_"))(**call.arguments)
        except SlackError as error:
            call.error = error.code
            body = {"ok": False, "error": error.code} | error.details
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(sorted(self.workspace.scopes))})

    def _authorise(self, method, token):
        if method not in METHODS:
            raise SlackError("unknown_method")
        if token not in (APP_TOKEN, BOT_TOKEN):
            raise SlackError("invalid_auth" if token else "not_authed")
        if (token == APP_TOKEN) != (method == "apps.connections.open"):
            raise SlackError("not_allowed_token_type")
        self._need(METHODS[method][0])

    def _need(self, scope):
        if scope and scope not in self.workspace.scopes:
            raise SlackError("missing_scope", needed=scope)

    def _wait(self, call):
        limits = [(call.method, METHODS[call.method][1], 60)]
        if self.workspace.is_unlisted and call.method in ("conversations.history", "conversations.replies"):
            limits = [(call.method, 1, 60)]
        if call.method == "chat.postMessage":
            limits.append((call.arguments.get("channel"), POST_BURST, POST_BURST))
        for bucket, most, seconds in limits:
            window = seconds / self.speed
            self._recent[bucket] = recent = [at for at in self._recent[bucket] if at > call.at - window]
            if len(recent) >= most:
                return recent[0] + window - call.at
        for bucket, _, _ in limits:
            self._recent[bucket].append(call.at)
        return 0

    def checked(self, text, blocks):
        """A message beyond the limits is the sender's fault, even if it then falls back on plain text."""
        try:
            check_message(text, blocks)
        except SlackError as error:
            self.violations.append(f"{error.code} {error.details}")
            raise
        return {"text": text, "blocks": list(blocks)}

    def _writable(self, method, channel, thread_ts):
        if code := self.workspace.channel(channel).refuses.get(method):
            raise SlackError(code)
        root = self.workspace.message(channel, thread_ts)
        if root and root.thread:
            self.violations.append("thread_ts is a reply's ts")
        return thread_ts if root else ""  # without its root, Slack posts in the channel

    def auth_test(self):
        return {"team_id": TEAM, "team": "Home", "user_id": BOT, "bot_id": BOT_ID, "url": WORKSPACE_URL}

    def apps_connections_open(self, **_):
        self.tickets.add(ticket := self.workspace.new_id("ticket"))
        return {"url": f"{self.workspace.url.replace('http', 'ws')}/socket/{ticket}"}

    def chat_postMessage(self, channel, text="", blocks=(), thread_ts="", **options):
        if channel in self.workspace.people:
            channel = self.workspace.dm(channel)
        if not re.fullmatch(r"[\w-]+", options.get("metadata", {}).get("event_type", "none")):
            raise SlackError("invalid_metadata_format")
        thread = self._writable("chat.postMessage", channel, thread_ts)
        message = self.workspace.add(
            channel, BOT, thread=thread, options=options, **self.checked(text, blocks)
        )
        self.on_post(message)
        return {"channel": channel, "ts": message.ts}

    def chat_postEphemeral(self, channel, user, text="", blocks=(), thread_ts="", **options):
        self._writable("chat.postEphemeral", channel, thread_ts)
        content = self.checked(text, blocks)
        if thread_ts and not self.workspace.replies(channel, thread_ts):
            self.violations.append("an ephemeral message in a thread without replies is never shown")
        else:
            self.workspace.add(channel, BOT, thread=thread_ts, only_for=user, options=options, **content)
        return {"message_ts": self.workspace.new_ts()}

    def chat_update(self, channel, ts, text="", blocks=(), parse="client"):
        self._writable("chat.update", channel, "")
        if not (message := self.workspace.message(channel, ts)):
            raise SlackError("message_not_found")
        if message.user != BOT:
            raise SlackError("cant_update_message")
        content = self.checked(text, blocks)
        message.earlier.append(message.view.text)
        message.edited_at.append(time.monotonic())
        vars(message).update(content, options=message.options | {"parse": parse})
        return {"channel": channel, "ts": ts}

    def conversations_history(self, channel, latest="inf", **paging):
        self._need(HISTORY_SCOPES[self.workspace.channel(channel).kind])
        shown = [
            message
            for message in self.workspace.public(channel)
            if not message.thread or message.extras.get("subtype") == "thread_broadcast"
        ]
        return self._page([], [m for m in reversed(shown) if float(m.ts) < float(latest)], **paging)

    def conversations_replies(self, channel, ts, oldest="0", **paging):
        self._need(HISTORY_SCOPES[self.workspace.channel(channel).kind])
        if not (root := self.workspace.message(channel, ts)):
            raise SlackError("thread_not_found")
        replies = [m for m in self.workspace.replies(channel, ts) if float(m.ts) > float(oldest)]
        return self._page([root], replies, **paging)  # the root comes whatever the range

    def _page(self, first, messages, include_all_metadata="0", limit=100, **paging):
        limit = min(int(limit), 15) if self.workspace.is_unlisted else limit
        page = _paged("messages", first + messages, limit, **paging)
        metadata = include_all_metadata in ("1", "true")
        return page | {
            "messages": [self.workspace.message_json(each, metadata) for each in page["messages"]],
            "has_more": bool(page["response_metadata"]["next_cursor"]),
        }

    def users_conversations(self, types="public_channel", limit=100, **paging):
        kinds = [{"public_channel": "channel", "private_channel": "group"}[each] for each in types.split(",")]
        for kind in kinds:
            self._need(READ_SCOPES[kind])
        if int(limit) > 999:
            raise SlackError("invalid_limit")
        joined = [key for key, each in self.workspace.channels.items() if each.joined and each.kind in kinds]
        return _paged("channels", list(map(self.workspace.channel_json, joined)), limit, **paging)

    def conversations_info(self, channel):
        if not self.workspace.scopes & set(READ_SCOPES.values()):
            raise SlackError("missing_scope", needed=",".join(READ_SCOPES.values()))
        found = self.workspace.channels.get(channel)
        if not found or not (found.joined or found.kind == "channel"):
            raise SlackError("channel_not_found")
        self._need(READ_SCOPES[found.kind])
        return {"channel": self.workspace.channel_json(channel)}

    def conversations_members(self, channel, **paging):
        self.conversations_info(channel)
        found = self.workspace.channels[channel]
        everyone = [
            user for user, about in self.workspace.people.items() if found.shared or about["team_id"] == TEAM
        ]
        return _paged("members", found.members or everyone, **paging)

    def users_list(self, **paging):
        people = [{"id": user} | about for user, about in self.workspace.people.items()]
        return _paged("members", [person for person in people if person["team_id"] == TEAM], **paging)

    def agents_sessions_setStatus(self, channel_id, thread_ts, status):
        if "assistant:write" not in self.workspace.scopes:
            raise SlackError("not_authorized")
        self.workspace.channel(channel_id)
        if status not in ("active", "processing", "suspended", "closed"):
            raise SlackError("invalid_arguments")
        self.workspace.statuses[channel_id, thread_ts] = status
        has_stop = "agent_session_stopped" in self.workspace.events
        return {} if has_stop else {"warning": "missing_agent_session_stopped_event_subscription"}

    def views_publish(self, user_id, view):
        if not self.workspace.has_home_tab:
            raise SlackError("not_enabled")
        self.workspace.homes[user_id] = self._checked_view(view, "home")
        return {"view": view}

    def views_open(self, trigger_id, view):
        if not (trigger := self.triggers.get(trigger_id)):
            raise SlackError("invalid_trigger_id")
        if trigger.is_exchanged or time.monotonic() - trigger.at > 3:
            raise SlackError("exchanged_trigger_id" if trigger.is_exchanged else "expired_trigger_id")
        trigger.is_exchanged = True
        self.workspace.forms[trigger.user] = self._checked_view(view, "modal")
        return {"view": view}

    def _checked_view(self, view, kind):
        try:
            check_view(view, kind)
        except SlackError as error:
            self.violations.append(f"{error.code} {error.details}")
            raise
        return view

    def conversations_join(self, channel):
        if self.workspace.channels[channel].kind != "channel":
            raise SlackError("channel_not_found")
        self.workspace.channels[channel].joined = True
        return {"channel": {"id": channel}}

    def conversations_open(self, users):
        return {"channel": {"id": self.workspace.dm(users)}}

    def users_info(self, user):
        if user not in self.workspace.people:
            raise SlackError("user_not_found")
        return {"user": {"id": user} | self.workspace.people[user]}

    def usergroups_users_list(self, usergroup):
        if usergroup not in self.workspace.groups:
            raise SlackError("no_such_subteam")
        return {"users": self.workspace.groups[usergroup]}

    def files_info(self, file):
        if file not in self.workspace.files:
            raise SlackError("file_not_found")
        return {"file": self.workspace.file_json(self.workspace.files[file])}

    def files_getUploadURLExternal(self, filename, length, alt_txt=""):
        if not (filename and int(length)):
            raise SlackError("missing_argument")
        if len(alt_txt) > 1000:
            raise SlackError("alt_txt_too_large")
        if int(length) > self.max_file_bytes:
            raise SlackError("file_upload_size_restricted")
        file = self.workspace.add_file(filename, alt_text=alt_txt)
        self._uploads[file.id] = int(length)
        return {"file_id": file.id, "upload_url": f"{self.workspace.url}/upload/{file.id}"}

    def files_completeUploadExternal(self, files, channel_id, thread_ts="", blocks="[]"):
        shared = [self.workspace.files[file["id"]] for file in json.loads(files)]
        if any(self._uploads.pop(file.id, None) != len(file.content) for file in shared):
            raise SlackError("file_not_found")
        thread = self._writable("files.completeUploadExternal", channel_id, thread_ts)
        content = self.checked("", json.loads(blocks)) if blocks != "[]" else {}

        def share():
            self.on_post(self.workspace.add(channel_id, BOT, thread=thread, files=shared, **content))

        if self.share_seconds:
            asyncio.get_running_loop().call_later(self.share_seconds, share)
        else:
            share()
        return {"files": [{"id": file.id, "title": file.name} for file in shared]}


def _paged(field, items, limit=100, cursor=0):
    start, end = int(cursor), int(cursor) + min(int(limit), 1000)
    return {
        field: items[start:end],
        "response_metadata": {"next_cursor": str(end) if end < len(items) else ""},
    }


async def _arguments(request):
    is_json = request.content_type == "application/json" and request.can_read_body
    return {**request.query, **(await request.json() if is_json else await request.post())}


def _slow_down(seconds):
    body = {"ok": False, "error": "ratelimited"}
    return web.json_response(body, status=429, headers={"Retry-After": str(seconds)})
