"""One set of Bolt listeners, for Socket Mode and HTTP alike."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from adapters.chat import Click, Inbox, Incoming
from adapters.slack.api import Api, Json, sdk_logger
from adapters.slack.credentials import Identity
from adapters.slack.inbound import Translator
from adapters.slack.manifest import FACT_CHECK

Translate = Callable[[Json], Awaitable[Incoming | Click | None]]

# Slack wants its acknowledgement within 3 s, and never sends an acknowledged event again. Holding it back
# until the bot has recorded the question means that a crash in between loses nothing.
_HOLD_SECONDS = 1.5
_ANYTHING = re.compile("")

log = logging.getLogger(__name__)


class Listeners:
    def __init__(
        self, api: Api, identity: Identity, translator: Translator, inbox: Inbox, command: str
    ) -> None:
        self._api = api
        self._inbox = inbox
        self._at_work: set[asyncio.Task[bool]] = set()
        self.app = app = AsyncApp(
            name="footnote",
            logger=sdk_logger(),
            client=AsyncWebClient(base_url=api.url, logger=sdk_logger()),
            authorize=_authorizer(identity),  # or Bolt would turn to OAuth when it finds SLACK_CLIENT_ID
            process_before_response=True,
            request_verification_enabled=False,  # the route checks signatures before anything is parsed
        )
        app.event("app_mention")(self._listener(translator.message))
        app.event("message")(self._listener(translator.message))
        app.event("channel_id_changed")(self._follow_channel)  # if an admin has subscribed to it
        app.event(_ANYTHING)(_ignore)  # Slack would send an event without a listener three more times
        app.command(f"/{command}")(self._listener(translator.command))
        app.message_shortcut(FACT_CHECK)(self._listener(translator.shortcut))
        app.block_action(_ANYTHING)(self._listener(translator.click))

    async def finish(self, seconds: float) -> None:
        """Gives the bot this long for what has been acknowledged."""
        if self._at_work:
            _, unfinished = await asyncio.wait(self._at_work, timeout=seconds)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    def _listener(self, translate: Translate) -> Callable[[Json, AsyncAck], Awaitable[None]]:
        async def listen(body: Json, ack: AsyncAck) -> None:
            task = asyncio.create_task(self._hand_over(translate, body))
            self._at_work.add(task)
            task.add_done_callback(self._at_work.discard)
            await asyncio.wait([task], timeout=_HOLD_SECONDS)
            if task.done() and not task.result():
                raise RuntimeError("Left unacknowledged, so that Slack sends it again or tells the person")
            await ack()

        return listen

    async def _hand_over(self, translate: Translate, body: Json) -> bool:
        try:
            match await translate(body):
                case Incoming() as incoming:
                    await self._inbox.receive(incoming)
                case Click() as click:
                    await self._inbox.click(click)
        except Exception:
            log.exception("Could not take in something from Slack")
            return False
        return True

    async def _follow_channel(self, event: Json) -> None:
        old, new = event["old_channel_id"], event["new_channel_id"]
        self._api.moved_channels[old] = new
        log.warning("Slack's channel %s is now %s: change it in any setting that names it.", old, new)


def _authorizer(me: Identity) -> Callable[[], Awaitable[AuthorizeResult]]:
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult(
            enterprise_id=me.organisation, team_id=me.workspace, bot_user_id=me.user, bot_id=me.bot
        )

    return authorize


async def _ignore() -> None:
    pass
