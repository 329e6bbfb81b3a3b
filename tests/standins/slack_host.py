"""The real Slack adapter in this process, aimed at the stand-in."""

import asyncio
import socket
from contextlib import asynccontextmanager, nullcontext

import uvicorn
from fastapi import FastAPI

from adapters.slack.chat import SlackChat
from tests.standins.slack_workspace import APP_TOKEN, BOT_TOKEN, SIGNING_SECRET


def speed_up(chat, speed):
    chat.seconds_between_edits /= speed
    chat.edits_per_minute *= speed
    chat.seconds_between_pages /= speed
    chat.seconds_until_file_shows /= speed


class Host:
    def __init__(self, slack, mode):
        self.slack = slack
        self._receiving = {"app_token": APP_TOKEN} if mode == "socket" else {"signing_secret": SIGNING_SECRET}
        self._app = FastAPI()

    def new_chat(self, **options):
        """Over HTTP, deliveries go to the newest. Its pace of edits follows the stand-in's clock."""
        chat = SlackChat(
            **{"bot_token": BOT_TOKEN, "api_url": self.slack.api_url} | self._receiving | options
        )
        speed_up(chat, self.slack.api.speed)
        if chat.router:
            self._app = FastAPI()
            self._app.include_router(chat.router)
        return chat

    async def __call__(self, scope, receive, send):
        await self._app(scope, receive, send)


@asynccontextmanager
async def open_host(slack, mode="socket"):
    host = Host(slack, mode)
    if mode == "socket":
        yield host
        return
    server = uvicorn.Server(uvicorn.Config(host, lifespan="off", log_config=None, ws="none"))
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listener:
        slack.http_environment(listener.getsockname()[1])
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield host
        finally:
            server.should_exit = server.force_exit = True
            await serving
