"""How the Slack stand-in reaches the app: over a socket or by signed HTTP, with deadlines and retries."""

import asyncio
import hashlib
import hmac
import json
import random
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.standins.slack_workspace import SIGNING_SECRET

ACK_SECONDS = 3
RETRY_PAUSES = (0, 60, 300)


@dataclass
class Delivery:
    kind: str  # "events_api", "slash_commands" or "interactive"
    payload: dict
    attempts: int = 0
    acknowledged: bool = False
    given_up: bool = False
    sent_at: float = field(default_factory=time.monotonic)
    seconds_to_acknowledge: float = float("inf")


@dataclass(eq=False)
class Connection:
    socket: web.WebSocketResponse
    request: web.Request = field(repr=False)
    half_open: bool = False


def signed_headers(body, timestamp=None, secret=SIGNING_SECRET):
    timestamp = str(timestamp or int(time.time()))
    digest = hmac.new(secret.encode(), f"v0:{timestamp}:".encode() + body, hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest}"}


class Courier:
    def __init__(self, tickets, speed):
        self.request_url = None
        self.retry_pauses = [pause / speed for pause in RETRY_PAUSES]
        self.connections = []
        self.refused_sockets = 0  # this many handshakes fail, and use up their address
        self._tickets = tickets
        self._waiting = {}

    async def accept(self, request):
        if request.match_info["ticket"] not in self._tickets:
            raise web.HTTPForbidden
        self._tickets.remove(request.match_info["ticket"])
        if self.refused_sockets:
            self.refused_sockets -= 1
            raise web.HTTPServiceUnavailable
        connection = Connection(web.WebSocketResponse(autoping=False, autoclose=False), request)
        self.connections.append(connection)
        try:
            await connection.socket.prepare(request)
            await connection.socket.send_json({"type": "hello", "num_connections": len(self.connections)})
            async for frame in connection.socket:
                if not connection.half_open:
                    await self._hear(connection.socket, frame)
        except ConnectionError:
            pass  # the app was killed
        finally:
            self.connections.remove(connection)
        return connection.socket

    async def _hear(self, socket, frame):
        if frame.type == aiohttp.WSMsgType.PING:
            await socket.pong(frame.data)
        elif frame.type == aiohttp.WSMsgType.TEXT and (ack := self._waiting.get(frame.json()["envelope_id"])):
            ack.set()

    async def deliver(self, delivery, first_retry=0):
        """Only events are tried again."""
        pauses = [0, *self.retry_pauses][first_retry:] if delivery.kind == "events_api" else [0]
        send = self._by_http if self.request_url else self._by_socket
        for retry, pause in enumerate(pauses, first_retry):
            await asyncio.sleep(pause)
            delivery.attempts += 1
            try:
                async with asyncio.timeout(ACK_SECONDS):
                    delivery.acknowledged = await send(delivery, retry)
            except (aiohttp.ClientError, OSError):
                continue
            if delivery.acknowledged:
                delivery.seconds_to_acknowledge = time.monotonic() - delivery.sent_at
                return
        delivery.given_up = True

    async def _by_socket(self, delivery, retry):
        if not self.connections:
            return False
        connection, envelope = random.choice(self.connections), str(uuid.uuid4())
        self._waiting[envelope] = ack = asyncio.Event()
        frame = {"envelope_id": envelope, "type": delivery.kind, "payload": delivery.payload}
        while not connection.socket.prepared:
            await asyncio.sleep(0)
        if not connection.half_open:
            await connection.socket.send_json(frame | {"retry_attempt": retry, "retry_reason": ""})
        return await ack.wait()

    async def _by_http(self, delivery, retry):
        if delivery.kind == "events_api":
            body, content_type = json.dumps(delivery.payload).encode(), "application/json"
        else:
            is_command = delivery.kind == "slash_commands"
            form = delivery.payload if is_command else {"payload": json.dumps(delivery.payload)}
            body, content_type = urlencode(form).encode(), "application/x-www-form-urlencoded"
        headers = signed_headers(body) | {"Content-Type": content_type}
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        async with aiohttp.request("POST", self.request_url, data=body, headers=headers) as response:
            return response.status == 200

    async def ask_to_reconnect(self):
        for connection in list(self.connections):
            await connection.socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def break_connections(self):
        for connection in list(self.connections):
            if transport := connection.request.transport:
                transport.abort()
