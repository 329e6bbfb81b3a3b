"""simcord's Discord behind a loopback API and gateway, so that discord.py runs on its real transport.

simcord's own harness puts the bot on a virtual clock and waits until it is idle, which a job queue never is.
So only its world is used here: state, permissions, validation, events and actors. Its clock stands still
until a test moves it. This adds the rules that simcord lacks.
"""

import asyncio
import base64
import io
import json
import re
import time
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from unittest import mock

import discord
import simcord
import yarl
from aiohttp import web
from aiohttp.test_utils import TestServer
from discord.gateway import DiscordWebSocket
from simcord import intents
from simcord.backend import cdn, serializers
from simcord.backend.errors import BackendError
from simcord.http import router

from tests.standins import discord_rules

HEARTBEAT, IDENTIFY, RESUME, HELLO, HEARTBEAT_ACK = 1, 2, 6, 10, 11


class World(simcord.Env):
    async def _settle_internal(self, **options):
        await asyncio.sleep(0)


class DiscordServer:
    def __init__(self):
        self.world = World(discord.Client(intents=discord.Intents(guilds=True)))
        self.backend = self.world.backend
        self.backend.clock.advance(time.time() - datetime.fromisoformat(self.backend.now_iso()).timestamp())
        self.me = self.backend.bot_user.id
        self.token = base64.b64encode(str(self.backend.application_id).encode()).decode().rstrip("=") + ".a.b"
        self.content_intent = True  # the switch in the developer portal
        self.application = {}  # other settings there
        self.sessions_left = 1000
        self.age_restricted = set()  # channels, by id
        self.closed_dms = set()
        self.uploads_limited = False
        self.buckets = discord_rules.Buckets()
        self.nonces = {}
        self.spoilers = []  # each sees a request first, and may raise or answer in the server's place
        self.requests = []
        self.events = []
        self.gaps = []
        self.identified = []
        self.socket = None
        self.max_file_bytes = 10 * 2**20
        self._sessions = {}  # each one's intents and waiting events, by its id
        self.backend.subscribers.append(self._queue_event)

    async def handle(self, http):
        body, files = await _read(http)
        request = discord_rules.Request(
            http.method, "/" + http.match_info["path"], body, files, dict(http.query)
        )
        self.requests.append(request)
        is_keyed = request.path.startswith(("/interactions", "/webhooks"))
        headers = {} if is_keyed else self.buckets.take(request)
        if "Retry-After" in headers:
            wait = float(headers["X-RateLimit-Reset-After"])
            refusal = {"message": "You are being rate limited.", "retry_after": wait, "global": False}
            response = _response(429, refusal)
        else:
            response = self._answer(http, request, is_keyed)
        response.headers.update(headers)
        return response

    def _answer(self, http, request, is_keyed):
        try:
            if not is_keyed and http.headers.get("Authorization") != f"Bot {self.token}":
                raise BackendError(401, 0, "401: Unauthorized")
            answer = next(filter(None, (spoil(request) for spoil in list(self.spoilers))), None)
            return _response(200, answer or discord_rules.answer(self, request))
        except (router.RouteNotImplemented, router.UnsupportedField) as gap:
            self.gaps.append(gap)
            return _response(400, gap.to_json())
        except BackendError as error:
            return _response(error.status, error.to_json() | {"retry_after": getattr(error, "seconds", 0.05)})

    def dispatch(self, request):
        described = request.body.get("attachments", []) if request.files else []
        descriptions = {int(each["id"]): each.get("description") for each in described}
        return router.dispatch(
            self.backend,
            request.method,
            request.path,
            json=request.body,
            params=request.query,
            files=[
                discord.File(io.BytesIO(content), name, description=descriptions.get(number))
                for number, (name, content) in enumerate(request.files)
            ],
            message_content_access=self.content_intent,
        )

    async def download(self, http):
        content = self.backend.cdn.get(f"{self.url}{http.path}")
        return web.Response(status=404) if content is None else web.Response(body=content)

    async def gateway(self, http):
        socket = web.WebSocketResponse()
        await socket.prepare(http)
        await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41250}})
        pump = None
        async for frame in socket:
            message = frame.json()
            if message["op"] == HEARTBEAT:
                await socket.send_json({"op": HEARTBEAT_ACK})
            elif refusal := self._refusal(message["d"]):
                await socket.close(code=refusal)
            else:
                session = self._begin_session(message["op"], message["d"])
                self.socket, pump = socket, asyncio.create_task(self._pump(socket, *session))
        if pump:
            pump.cancel()
        return socket

    def _refusal(self, data):
        if data["token"] != self.token:
            return 4004
        wanted = discord.Intents._from_value(data.get("intents", 0))
        if wanted.members or wanted.presences or (wanted.message_content and not self.content_intent):
            return 4014
        return None

    def _begin_session(self, operation, data):
        """Every session of a bot hears every event."""
        if operation == RESUME:
            wanted, outgoing = self._sessions[data["session_id"]]
            outgoing.put_nowait(("RESUMED", {}))
            return wanted, outgoing
        assert operation == IDENTIFY
        wanted, outgoing = discord.Intents._from_value(data["intents"]), asyncio.Queue()
        self.identified.append(wanted)
        session_id = f"session{len(self.identified)}"
        self._sessions[session_id] = wanted, outgoing
        guilds = self.backend.guilds.values()
        ready = {
            "user": serializers.user_payload(self.backend.bot_user),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "session_id": session_id,
            "resume_gateway_url": f"{self.url}/gateway",
            "application": {"id": str(self.backend.application_id), "flags": 0},
        }
        outgoing.put_nowait(("READY", ready))
        for guild in guilds:
            outgoing.put_nowait(("GUILD_CREATE", _copy(discord_rules.guild_at_connect(self, guild))))
        return wanted, outgoing

    def _queue_event(self, name, payload):
        self.events.append((name, _copy(payload)))
        for _, outgoing in self._sessions.values():
            outgoing.put_nowait((name, _copy(payload)))

    async def _pump(self, socket, wanted, outgoing):
        with suppress(ConnectionError):
            while True:
                name, payload = await outgoing.get()
                needed = intents.required_intent(name, payload)
                if name.startswith("MESSAGE_") and not wanted.message_content:
                    intents.censor_message(payload, self.me, backend=self.backend)
                is_own = name == "GUILD_MEMBER_UPDATE" and payload["user"]["id"] == str(self.me)
                if needed is None or is_own or getattr(wanted, needed):
                    await socket.send_json({"op": 0, "t": name, "s": len(self.events), "d": payload})

    def sent(self, method, path):
        return [each for each in self.requests if each.method == method and re.fullmatch(path, each.path)]


@asynccontextmanager
async def open_discord():
    discord_server = DiscordServer()
    app = web.Application(client_max_size=25 * 2**20)
    app.router.add_route("*", "/api/v10/{path:.*}", discord_server.handle)
    app.router.add_get("/attachments/{path:.*}", discord_server.download)
    app.router.add_get("/gateway", discord_server.gateway)
    async with TestServer(app, host="127.0.0.1") as server:
        url = discord_server.url = f"http://127.0.0.1:{server.port}"
        with (
            mock.patch.object(discord.http.Route, "BASE", f"{url}/api/v10"),
            mock.patch.object(discord.webhook.async_.Route, "BASE", f"{url}/api/v10"),
            mock.patch.object(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(f"{url}/gateway")),
            mock.patch.object(cdn, "CDN_BASE", url),
        ):
            yield discord_server
    assert not discord_server.gaps


def _copy(payload):
    return json.loads(json.dumps(payload))


async def _read(http):
    if http.content_type != "multipart/form-data":
        return (await http.json() if http.can_read_body else None), []
    form = await http.post()
    files = [
        (field.filename, field.file.read()) for field in form.values() if isinstance(field, web.FileField)
    ]
    for field in form.values():
        if isinstance(field, web.FileField):
            field.file.close()
    return json.loads(form["payload_json"]), files


def _response(status, payload):
    if payload is None:
        return web.Response(status=204)
    # discord.py compares the content type exactly, and takes a 429 without Via for a ban.
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(status=status, body=json.dumps(payload).encode(), headers=headers)
