"""Hears Slack's events, commands and clicks, and hands them to the bot in the contract's terms."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.web.async_client import AsyncWebClient

from adapters.chat import BUTTON_LABELS, ChatError, Click, Inbox, Incoming, Person, Place, Rating
from adapters.slack.api import Api, Identity, Json, sdk_logger
from adapters.slack.changes import Changes
from adapters.slack.manifest import CHANNEL_EVENTS, FACT_CHECK
from adapters.slack.members import Members
from adapters.slack.messages import Messages
from adapters.slack.outbound import AgentStatus, Subscription
from adapters.slack.render import REASON, THUMBS, home_view, reason_form, reason_in
from agent.reading.formats.slack_messages import (
    addresses_others,
    all_files,
    is_said,
    mentioned_users,
    own_files,
    own_text,
    whole_text,
)

Handle = Callable[[Json], Awaitable[None]]

# Slack wants its acknowledgement within 3 s, and never sends an acknowledged event again. Holding it back
# until the bot has recorded the question means that a crash in between loses nothing.
_HOLD_SECONDS = 1.5
_ANYTHING = re.compile("")

log = logging.getLogger(__name__)


class Translator:
    def __init__(self, identity: Identity, members: Members, messages: Messages) -> None:
        self._identity = identity
        self._members = members
        self._messages = messages

    async def message(self, body: Json) -> Incoming | None:
        """Gives equal values for the `message` and the `app_mention` event of one message."""
        event = self._new_message(body["event"])
        if not event or not (kind := self._kind(event)) or not await self._is_by_person(event):
            return None
        channel, thread = event["channel"], event.get("thread_ts")
        if thread == event["ts"]:
            thread = None
        if kind == "direct" and self._identity.is_agent:
            thread = thread or event["ts"]
        team = event.get("user_team") or event.get("team")
        shared = body.get("is_ext_shared_channel")
        person = await self._members.person(event["user"], team, bool(shared))
        return Incoming(
            id=f"{channel}:{event['ts']}",
            place=self._identity.place(channel, thread),
            person=person,
            shared=await self._is_shared(channel) if shared is None else shared,
            kind=kind,
            text=await self._messages.text(event | {"text": own_text(event)}),
            attachments=await self._messages.attachments(own_files(event)),
            addresses_others=addresses_others(event.get("text") or "", self._identity.user),
            quoted=await self._messages.quoted(channel, event, person.name),
            url=self._messages.permalink(channel, event),
        )

    async def native_stop(self, event: Json) -> Incoming:
        """Slack's own button names a thread and no job, just as the word does."""
        channel = event["channel"]
        return Incoming(
            id=f"{channel}::{event['event_ts']}",
            place=self._identity.place(channel, event.get("thread_ts")),
            person=await self._members.person(event["user"], None),
            shared=True,  # a Stop starts nothing, and must not wait
            kind="direct" if channel.startswith("D") else "mention",
            text="stop",
        )

    async def rating(self, body: Json, rated: Json, reason: str = "") -> Rating:
        """`rated` is what `thumb` gave."""
        return Rating(
            id=f"{rated['channel']}:{rated['message']}:{body['trigger_id']}",
            place=self._identity.place(rated["channel"], rated["thread"]),
            person=await self._actor(body),
            shared=await self._is_shared(rated["channel"]),
            reply_token=body.get("response_url", ""),
            job_id=rated["job_id"],
            is_good=rated["is_good"],
            reason=reason,
        )

    async def visitor(self, event: Json) -> tuple[Place, Person]:
        """Of the Home tab."""
        return self._identity.place(event.get("channel") or "", None), await self._members.person(
            event["user"], None
        )

    async def command(self, body: Json) -> Incoming:
        return Incoming(
            id=f"{body['channel_id']}::{body['trigger_id']}",
            place=self._identity.place(body["channel_id"], None),
            person=await self._members.person(body["user_id"], body.get("team_id")),
            shared=await self._is_shared(body["channel_id"]),
            reply_token=body["response_url"],
            kind="command",
            text=await self._messages.text(body),
        )

    async def shortcut(self, body: Json) -> Incoming:
        channel, message = body["channel"]["id"], body["message"]
        return Incoming(
            id=f"{channel}:{message['ts']}:{body['trigger_id']}",
            place=self._identity.place(channel, message.get("thread_ts")),
            person=await self._actor(body),
            shared=await self._is_shared(channel),
            reply_token=body["response_url"],
            kind="verify",
            text=await self._messages.text(message | {"text": whole_text(message)}),
            attachments=await self._messages.attachments(all_files(message)),
            url=self._messages.permalink(channel, message),
        )

    async def click(self, body: Json) -> Click | None:
        button, container = body["actions"][0], body["container"]
        if button["action_id"] not in BUTTON_LABELS:
            return None
        channel = container["channel_id"]
        job_id, _, choice = (button.get("selected_option") or button).get("value", "").partition(" ")
        return Click(
            id=f"{channel}:{container['message_ts']}:{body['trigger_id']}",
            place=self._identity.place(channel, _thread(body)),
            person=await self._actor(body),
            # A Stop starts nothing, and must not wait.
            shared=button["action_id"] == "stop" or await self._is_shared(channel),
            reply_token=body.get("response_url", ""),
            action=button["action_id"],
            job_id=job_id,
            choice=choice,
        )

    def _new_message(self, event: Json) -> Json | None:
        """An edit counts only if it adds the mention. Its `app_mention` cannot tell, so that is ignored."""
        if event.get("subtype") != "message_changed":
            return None if "edited" in event else event
        now, before = event.get("message") or {}, event.get("previous_message")
        if before and self._mentions_bot(now) and not self._mentions_bot(before):
            return now | {"type": "message"} | {key: event.get(key) for key in ("channel", "channel_type")}
        return None

    def _mentions_bot(self, message: Json) -> bool:
        return self._identity.user in mentioned_users(message.get("text") or "")

    async def _is_by_person(self, event: Json) -> bool:
        """A person who posts through an app has a `bot_id` too: only their profile tells them from a bot."""
        if not (is_said(event) and (user := event.get("user"))) or event.get("subtype") == "bot_message":
            return False
        if not event.get("bot_id"):
            return True
        return (await self._members.profiles([user])).get(user, {}).get("is_bot") is False

    def _kind(self, event: Json) -> Literal["direct", "mention", "thread"] | None:
        if event.get("channel_type") == "im":
            return "direct"
        if self._mentions_bot(event) or event["type"] == "app_mention":
            return "mention"
        return "thread" if event.get("thread_ts") else None

    async def _is_shared(self, channel: str) -> bool:
        with suppress(ChatError):
            return await self._members.is_shared(channel)
        return True

    async def _actor(self, body: Json) -> Person:
        return await self._members.person(body["user"]["id"], body["user"].get("team_id"))


def thumb(body: Json) -> Json:
    """Which thumb was pressed, and where."""
    verdict, _, job_id = body["actions"][0]["value"].partition(":")
    container = body["container"]
    where = {"channel": container["channel_id"], "message": container["message_ts"], "thread": _thread(body)}
    return where | {"job_id": job_id, "is_good": verdict == "good"}


def _thread(click: Json) -> str | None:
    thread: str | None = click["container"].get("thread_ts") or click.get("message", {}).get("thread_ts")
    return thread


class Listener:
    """One set of Bolt listeners, for Socket Mode and HTTP alike."""

    def __init__(
        self,
        api: Api,
        identity: Identity,
        translator: Translator,
        changes: Changes,
        inbox: Inbox,
        command: str,
        status: AgentStatus,
        subscription: Subscription,
    ) -> None:
        self._api = api
        self._inbox = inbox
        self._translator = translator
        self._changes = changes
        self._status = status
        self._subscription = subscription
        self._handling: set[asyncio.Task[bool]] = set()
        self.app = app = AsyncApp(
            name="footnote",
            logger=sdk_logger(),
            client=AsyncWebClient(base_url=api.url, logger=sdk_logger()),
            authorize=_authorizer(identity),  # or Bolt would turn to OAuth when it finds SLACK_CLIENT_ID
            before_authorize=self._note,  # before Bolt drops the events of the bot's own posts
            process_before_response=True,
            request_verification_enabled=False,  # the route checks signatures before anything is parsed
        )
        app.event("app_mention")(self._listener(self._message))
        app.event("message")(self._listener(self._message))
        app.event("agent_session_stopped")(self._listener(self._native_stop))
        app.event("app_home_opened")(self._listener(self._home))
        app.event("channel_id_changed")(self._follow_channel)  # if an admin has subscribed to it
        for name in CHANNEL_EVENTS:
            app.event(name)(self._listener(changes.of_channel))
        app.event(_ANYTHING)(_ignore)  # Slack would send an event without a listener three more times
        app.command(f"/{command}")(self._listener(self._command))
        app.message_shortcut(FACT_CHECK)(self._listener(self._shortcut))
        app.block_action(THUMBS)(self._listener(self._thumb))
        app.view_submission(REASON)(self._listener(self._reason))
        app.block_action(_ANYTHING)(self._listener(self._click))

    async def finish(self, seconds: float) -> None:
        """Gives the bot this long for what has been acknowledged."""
        if self._handling:
            _, unfinished = await asyncio.wait(self._handling, timeout=seconds)
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)

    def _listener(self, handle: Handle) -> Callable[[Json, AsyncAck], Awaitable[None]]:
        async def listen(body: Json, ack: AsyncAck) -> None:
            task = asyncio.create_task(self._hand_over(handle, body))
            self._handling.add(task)
            task.add_done_callback(self._handling.discard)
            await asyncio.wait([task], timeout=_HOLD_SECONDS)
            if task.done() and not task.result():
                raise RuntimeError("Left unacknowledged, so that Slack sends it again or tells the person")
            await ack()

        return listen

    async def _hand_over(self, handle: Handle, body: Json) -> bool:
        try:
            await handle(body)
        except Exception:
            log.exception("Could not take in something from Slack")
            return False
        return True

    async def _note(self, body: Json, next_: Callable[[], Awaitable[BoltResponse]]) -> BoltResponse:
        self._subscription.heard(body)
        return BoltResponse(status=200) if body.get("type") == "app_rate_limited" else await next_()

    async def _message(self, body: Json) -> None:
        if body["event"]["type"] == "message":
            await self._changes.of_message(body["event"])
        if incoming := await self._translator.message(body):
            await self._inbox.receive(incoming)

    async def _command(self, body: Json) -> None:
        await self._inbox.receive(await self._translator.command(body))

    async def _shortcut(self, body: Json) -> None:
        await self._inbox.receive(await self._translator.shortcut(body))

    async def _click(self, body: Json) -> None:
        if click := await self._translator.click(body):
            await self._inbox.click(click)

    async def _native_stop(self, body: Json) -> None:
        stop = await self._translator.native_stop(body["event"])
        await self._inbox.receive(stop)
        with suppress(ChatError):
            await self._status.clear_if_idle(stop.place)

    async def _thumb(self, body: Json) -> None:
        async def record() -> None:
            await self._inbox.rate(await self._translator.rating(body, rated))

        rated = thumb(body)
        # A form must open within 3 s of the press, so it does not wait for the store.
        form = [] if rated["is_good"] else [self._ask_for_reason(body["trigger_id"], rated)]
        await asyncio.gather(record(), *form)

    async def _ask_for_reason(self, trigger: str, rated: Json) -> None:
        try:
            await self._api.call("views.open", trigger_id=trigger, view=reason_form(rated))
        except ChatError as error:
            log.info("Could not ask for the reason for a thumb: %s", error)

    async def _reason(self, body: Json) -> None:
        rated, reason = reason_in(body["view"])
        if reason:
            await self._inbox.rate(await self._translator.rating(body, rated, reason))

    async def _home(self, body: Json) -> None:
        if body["event"].get("tab") != "home":
            return
        place, person = await self._translator.visitor(body["event"])
        try:
            view = home_view(await self._inbox.home(place, person))
            await self._api.call("views.publish", user_id=person.id, view=view)
        except ChatError as error:
            log.info("Could not show the Home tab: %s", error)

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
