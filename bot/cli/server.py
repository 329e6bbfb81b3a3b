"""`footnote serve`: the chats that have tokens, the web server and the workers, until a signal ends them."""

import asyncio
import gc
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from adapters.chat import Chat
from adapters.web.app import create_app
from adapters.web.auth import ApiAuth, is_loopback
from agent.errors import InputError
from bot import logs
from bot.app import Bot, open_bot
from bot.cli.platforms import configured_chats
from bot.settings import Settings, revealed
from bot.web.conversations import ConversationService
from bot.web.sessions import StoredSessions


def run_server(settings: Settings, host: str, port: int) -> None:
    chats, left_out = configured_chats(settings)
    with _listen(settings, host, port) as listener:
        logs.configure(settings)
        asyncio.run(_serve_until_signalled(settings, chats, left_out, listener))


async def _serve_until_signalled(
    settings: Settings, chats: list[Chat], left_out: dict[str, str], listener: socket.socket
) -> None:
    serving = asyncio.create_task(_serve(settings, chats, left_out, listener))
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # on Windows, where Ctrl-C cancels by itself
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
    with suppress(asyncio.CancelledError):
        await serving


async def _serve(
    settings: Settings, chats: list[Chat], left_out: dict[str, str], listener: socket.socket
) -> None:
    async with open_bot(settings, chats) as bot:
        routers = [router for chat in bot.chats.values() if (router := getattr(chat, "router", None))]
        sessions = await StoredSessions.open(bot.worker.store, settings)
        auth = ApiAuth(revealed(settings.api_token), settings.api_requests_per_minute, sessions)
        app = create_app(
            jobs=bot.job_service,
            overviews=bot.overviews,
            conversations=ConversationService(bot.worker, has_model=bot.dispatcher.model is not None),
            auth=auth,
            problems=bot.problems,
            metrics=bot.metrics,
            routers=routers,
        )
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
        web = _WebServer(config)
        listening = asyncio.create_task(web.serve([listener]))
        _keep_the_loop_responsive()
        bot.worker.spawn("stalls", bot.counters.time_stalls)
        _announce(bot, left_out, listener)
        try:
            await asyncio.shield(listening)
        finally:
            web.should_exit = True
            await listening


def _keep_the_loop_responsive() -> None:
    gc.freeze()  # all that is loaded by now stays, and a full collection would walk it each time
    # The loop gives up the GIL at each socket call, and by default waits 5 ms to get it from a busy thread.
    sys.setswitchinterval(0.001)


class _WebServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Not uvicorn's business here: it would end the process before the jobs are handed over."""
        yield


def _listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Bound before anything else starts, so that a port in use is the first thing to be said."""
    if not is_loopback(host) and settings.api_token is None:
        raise InputError(f"Other machines can reach {host}: set FOOTNOTE_API_TOKEN, or serve on 127.0.0.1.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(
            f"Cannot listen on {host}:{port} ({reason}): choose another --host or --port."
        ) from None


def _announce(bot: Bot, left_out: dict[str, str], listener: socket.socket) -> None:
    for platform, features_off in bot.features_off.items():
        problem = bot.chats[platform].problem()
        _say(f"{platform.title()}: {f'not connected yet. {problem}' if problem else 'connected.'}")
        for feature in features_off:
            _say(f"{platform.title()}: {feature}")
    for platform, reason in (left_out | bot.refused).items():
        _say(f"{platform.title()}: not started. {reason}")
    if bot.dispatcher.model is None:
        _say("No model is configured, so answers are quotes from the sources.")
    host, port = listener.getsockname()[:2]
    _say(f"Footnote is ready at http://{f'[{host}]' if ':' in host else host}:{port}")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
