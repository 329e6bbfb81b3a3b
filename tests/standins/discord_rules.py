"""Discord's rules that simcord does not enforce, and the routes that it lacks."""

import math
import re
import time
import zlib
from datetime import datetime
from typing import Any, NamedTuple

from simcord.backend import serializers
from simcord.backend.errors import BackendError

MESSAGE_CONTENT_LIMITED = 1 << 19
READ_MESSAGE_HISTORY = 1 << 16
VOICE_TYPES, FORUM_TYPES = (2, 13), (15, 16)
NEW_THREAD = "POST /channels/ID/messages/ID/threads"


class Request(NamedTuple):
    method: str
    path: str
    body: Any
    files: list[tuple[str, bytes]]
    query: dict[str, str]

    @property
    def is_new_message(self):
        return self.method == "POST" and bool(re.fullmatch(r"/channels/\d+/messages", self.path))


class Buckets:
    """Rate limits, by route and by channel or server. Discord publishes no figures: the one for threads is
    as reported, and the others only keep to its global limit."""

    def __init__(self):
        self.limits = {NEW_THREAD: (50, 300.0)}  # requests, and seconds
        self.refused = 0
        self._windows = {}

    def take(self, request):
        """The reply's headers, which have Retry-After if the request is refused."""
        route = request.method + " " + re.sub(r"/\d+", "/ID", request.path)
        major = re.match(r"/(channels|guilds)/\d+|", request.path)[0]
        (limit, seconds), now = self.limits.get(route, (50, 1.0)), time.time()
        end, used = self._windows.get((route, major), (0, 0))
        if end <= now:
            end, used = now + seconds, 0
        self._windows[route, major] = end, used + 1
        headers = {
            "X-RateLimit-Bucket": f"{zlib.crc32(route.encode()):x}",
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": str(max(limit - used - 1, 0)),
            "X-RateLimit-Reset": f"{end:.3f}",
            "X-RateLimit-Reset-After": f"{math.ceil((end - now) * 1000) / 1000:.3f}",
        }
        if used >= limit:
            self.refused += 1
            headers |= {"Retry-After": str(math.ceil(end - now)), "X-RateLimit-Scope": "user"}
        return headers


def answer(server, request):
    if isinstance(request.body, dict) and _units(request.body.get("content") or "") > 2000:
        raise BackendError(400, 50035, "Invalid Form Body: content must be 2000 or fewer in length")
    for method, path, handle in _ROUTES:
        if request.method == method and (found := re.fullmatch(path, request.path)):
            return handle(server, request, *map(int, found.groups()))
    return server.dispatch(request)


def guild_at_connect(server, guild):
    payload = dict(serializers.guild_create_payload(server.backend, guild))
    return payload | {
        "members": [member for member in payload["members"] if member["user"]["id"] == str(server.me)],
        "threads": [thread for thread in payload["threads"] if not thread["thread_metadata"]["archived"]],
        "roles": _tagged(server, payload["roles"]),
        "channels": [_rated(server, channel) for channel in payload["channels"]],
    }


def _rated(server, channel):
    return channel | {"nsfw": True} if channel["id"] in server.age_restricted else channel


def _tagged(server, roles):
    return [role | {"tags": {"bot_id": server.me}} if role["managed"] else role for role in roles]


def _guild(server, request):
    """Only the gateway sends a server's channels and members along."""
    payload = server.dispatch(request)
    kept = {key: value for key, value in payload.items() if key not in ("channels", "members", "threads")}
    return kept | {"roles": _tagged(server, payload["roles"])}


def _archived_threads(server, request, channel_id):
    """The last to be archived comes first."""
    limit, listed = int(request.query.get("limit", 50)), server.dispatch(request)
    if not 2 <= limit <= 100:
        raise BackendError(400, 50035, "Invalid Form Body: limit must be between 2 and 100")
    if server.backend.get_channel(channel_id).type in VOICE_TYPES:
        raise BackendError(400, 50024, "Cannot execute action on this channel type")
    threads = sorted(listed["threads"], key=_archived_at, reverse=True)
    if before := request.query.get("before"):
        threads = [each for each in threads if _archived_at(each) < datetime.fromisoformat(before)]
    return listed | {"threads": threads[:limit], "has_more": len(threads) > limit}


def _archived_at(thread):
    return datetime.fromisoformat(thread["thread_metadata"]["archive_timestamp"])


def set_archived(server, thread_id, archived):
    """The timestamp is that of the last change either way."""
    server.backend.clock.advance(0.001)
    metadata = {"archived": archived, "archive_timestamp": server.backend.now_iso()}
    server.backend.edit_channel(thread_id, {}, thread_metadata=metadata)


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def _application(server, request):
    flags = MESSAGE_CONTENT_LIMITED if server.content_intent else 0
    return server.dispatch(request) | {"flags": flags} | server.application


def _gateway(server, request):
    limit = {
        "total": 1000,
        "remaining": server.sessions_left,
        "reset_after": 43_200_000,
        "max_concurrency": 1,
    }
    return {"url": f"{server.url}/gateway", "shards": 1, "session_start_limit": limit}


def _new_message(server, request, channel_id):
    channel = server.backend.get_channel(channel_id)
    nonce = request.body["nonce"]
    if len(nonce) > 25 or len(request.files) > 10:
        raise BackendError(400, 50035, "Invalid Form Body")
    if any(_units(each.get("description") or "") > 1024 for each in request.body.get("attachments", [])):
        raise BackendError(400, 50035, "Invalid Form Body: description must be 1024 or fewer in length")
    if any(len(content) > server.max_file_bytes for _, content in request.files):
        raise BackendError(413, 40005, "Request entity too large")
    for row in request.body.get("components") or []:
        labels = [option["label"] for each in row["components"] for option in each.get("options", [])]
        if len(labels) > 25 or not all(0 < _units(label) <= 100 for label in labels):
            raise BackendError(400, 50035, "Invalid Form Body: options")
    if request.body["enforce_nonce"] and nonce in server.nonces:
        return server.nonces[nonce]
    if server.closed_dms.intersection(channel.recipient_ids):
        raise BackendError(403, 50007, "Cannot send messages to this user")
    if request.files and channel.guild_id:
        server.backend.require_permissions(channel.guild_id, server.me, channel_id, "attach_files")
    if request.files and channel.guild_id and server.uploads_limited:
        raise BackendError(403, 400001, "Access to file uploads has been limited for this guild")
    if "message_reference" in request.body:
        _check_reply(server, channel, request.body)
    if channel.is_thread and channel.thread_metadata.archived:
        _unarchive(server, channel)
    server.nonces[nonce] = server.dispatch(request)
    return server.nonces[nonce]


def _check_reply(server, channel, body):
    if channel.guild_id:
        granted = server.backend.compute_permissions(channel.guild_id, server.me, channel.id)
        if not granted & READ_MESSAGE_HISTORY:
            raise BackendError(403, 160002, "Cannot reply without permission to read message history")
    reference = body["message_reference"]
    if int(reference["message_id"]) not in server.backend.messages[channel.id]:
        if reference.get("fail_if_not_exists", True):
            raise BackendError(400, 50035, "Invalid Form Body: message_reference: Unknown message")
        del body["message_reference"]


def _history(server, request, channel_id):
    if server.backend.get_channel(channel_id).type in FORUM_TYPES:
        raise BackendError(400, 50024, "Cannot execute action on this channel type")
    if not 1 <= int(request.query.get("limit", 50)) <= 100:
        raise BackendError(400, 50035, "Invalid Form Body: limit must be between 1 and 100")
    return [_as_fetched(message) for message in server.dispatch(request)]


def _as_fetched(message):
    """Only the gateway says which server a message is in."""
    return {key: value for key, value in message.items() if key not in ("guild_id", "member")}


def _needs_members_intent(server, request):
    raise BackendError(403, 50001, "Missing Access")


def _edit_message(server, request, channel_id):
    channel = server.backend.get_channel(channel_id)
    if channel.is_thread and channel.thread_metadata.archived:
        raise BackendError(400, 50083, "Thread is archived")
    return server.dispatch(request)


def _new_thread(server, request, message_id):
    if not request.body["name"].strip() or _units(request.body["name"]) > 100:
        raise BackendError(400, 50035, "Invalid Form Body: name must be between 1 and 100 in length")
    if message_id in server.backend.channels:
        raise BackendError(400, 160004, "A thread has already been created for this message")
    thread = server.dispatch(request)
    server.backend.get_message(int(thread["parent_id"]), message_id).flags |= 1 << 5
    return thread


def _edit_thread(server, request, thread_id):
    """Whoever may write in a thread may unarchive it, and do nothing else."""
    if request.body != {"archived": False}:
        raise BackendError(403, 50013, "Missing Permissions")
    thread = server.backend.get_channel(thread_id)
    _unarchive(server, thread)
    return serializers.thread_payload(server.backend, thread)


def _delete_placeholder(server, request):
    """Follow-ups still work afterwards."""
    server.dispatch(request)
    server.backend.interaction_by_token(request.path.split("/")[3]).complete_deferred()


def _unarchive(server, thread):
    if thread.thread_metadata.locked:
        raise BackendError(403, 160005, "Thread is locked")
    set_archived(server, thread.id, False)


_ROUTES = [
    ("GET", "/oauth2/applications/@me", _application),
    ("GET", "/gateway/bot", _gateway),
    ("POST", r"/channels/(\d+)/messages", _new_message),
    ("GET", r"/guilds/\d+", _guild),
    ("GET", r"/channels/\d+", lambda server, request: _rated(server, server.dispatch(request))),
    ("GET", r"/channels/(\d+)/threads/archived/public", _archived_threads),
    ("GET", r"/channels/(\d+)/messages", _history),
    ("GET", r"/channels/\d+/messages/\d+", lambda server, request: _as_fetched(server.dispatch(request))),
    ("GET", r"/channels/\d+/thread-members|/guilds/\d+/members", _needs_members_intent),
    ("PATCH", r"/channels/(\d+)/messages/\d+", _edit_message),
    ("POST", r"/channels/\d+/messages/(\d+)/threads", _new_thread),
    ("PATCH", r"/channels/(\d+)", _edit_thread),
    ("DELETE", r"/webhooks/.*/messages/@original", _delete_placeholder),
]
