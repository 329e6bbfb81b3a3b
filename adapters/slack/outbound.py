"""Posts, edits and private replies, each with its way round a refusal, and the status that they set."""

import asyncio
import logging
import time
from contextlib import suppress

from adapters.chat import ChatError, Notice, Origin, Part, Place, TryLater
from adapters.slack.api import Api, BadLayout, Identity, Json, Refused, upload_file
from adapters.slack.history import History, marker
from adapters.slack.manifest import HISTORY_SCOPES
from adapters.slack.messages import message_of
from adapters.slack.render import render

_UNHEARD_POSTS = 3
_ECHO_SECONDS = 120
_EVENTS_FIX = "see that Enable Events is on, on the Slack app's Event Subscriptions page."

_STATUS_TIMEOUT = 3
_NO_STOP = "missing_agent_session_stopped_event_subscription"

_AS_WRITTEN = {"parse": "none", "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}

log = logging.getLogger(__name__)


class Subscription:
    """Whether Slack still sends events. It switches them off after an hour of failures, and no call says so.

    Each of the bot's own posts comes back as an event, so silence after several means that none come.
    """

    def __init__(self, identity: Identity, is_only_worker: bool) -> None:
        # Slack gives each event to any one worker, so one of several may hear nothing by chance.
        self._hears_itself = is_only_worker and set(HISTORY_SCOPES) <= (identity.scopes or set())
        self._unheard: list[float] = []
        self._is_limited = False

    def posting(self) -> None:
        """Called before the post, since its event may overtake the reply."""
        if self._hears_itself and len(self._unheard) < _UNHEARD_POSTS:
            self._unheard.append(time.monotonic())

    def not_posted(self) -> None:
        del self._unheard[-1:]

    def heard(self, body: Json) -> None:
        if body.get("type") == "app_rate_limited":
            self._is_limited = True
        elif body.get("type") == "event_callback":
            self._is_limited = False
            self._unheard.clear()

    def problem(self) -> str | None:
        if self._is_limited:
            return (
                f"Slack has limited or switched off the app's events, so questions are missed: {_EVENTS_FIX}"
            )
        if len(self._unheard) == _UNHEARD_POSTS and time.monotonic() - self._unheard[-1] >= _ECHO_SECONDS:
            return f"Slack sends no events, so mentions and messages are not heard: {_EVENTS_FIX}"
        return None


class AgentStatus:
    """The status that Slack shows in a thread, with its own Stop button, for an app declared an agent.

    It follows the progress messages: a thread is `processing` while one of them offers Stop.
    """

    def __init__(self, api: Api, is_agent: bool) -> None:
        self._api = api
        self._is_agent = is_agent
        self._running: dict[Place, set[str]] = {}
        self._warnings: set[str] = set()

    async def follow(self, place: Place, part: Part) -> None:
        """Raises `TryLater` only at a job's end, since the status would otherwise stay for an hour."""
        if not (self._is_agent and place.thread and "job_id" in part):
            return
        jobs = self._running.setdefault(place, set())
        if not part["is_running"]:
            jobs.discard(part["job_id"])
            await self.clear_if_idle(place)
        elif part["job_id"] not in jobs:
            jobs.add(part["job_id"])
            try:
                await self._set(place, "processing")
            except TryLater:
                jobs.discard(part["job_id"])  # the next edit tries again

    async def clear_if_idle(self, place: Place) -> None:
        if not self._running.get(place):
            self._running.pop(place, None)
            await self._set(place, "active")

    async def _set(self, place: Place, status: str) -> None:
        thread = {"channel_id": place.channel, "thread_ts": place.thread}
        try:
            async with asyncio.timeout(_STATUS_TIMEOUT):
                reply = await self._api.call("agents.sessions.setStatus", **thread, status=status)
        except TimeoutError:
            raise TryLater("Slack did not answer in time.") from None
        except Refused as refusal:
            self._warn_once(f"Slack shows no status in a thread ({refusal.code}): progress is still posted.")
        else:
            if _NO_STOP in (reply["warning"] or ""):
                self._warn_once("Slack's own Stop button is off: subscribe the app to agent_session_stopped.")

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            log.warning("%s", warning)


class Sender:
    def __init__(self, api: Api, history: History, status: AgentStatus, subscription: Subscription) -> None:
        self._api = api
        self._history = history
        self._status = status
        self._subscription = subscription

    async def post(self, place: Place, part: Part, key: str) -> str:
        posted = await self._post_part(place, part, key)
        with suppress(ChatError):
            await self._status.follow(place, part)
        return posted

    async def _post_part(self, place: Place, part: Part, key: str) -> str:
        if "file" in part:
            return await self._attach(place, part, key)
        with suppress(BadLayout):
            return await self._post(place, _laid_out(part), marker(key, part["kind"]))
        # The key goes on the last message, so that the part counts as posted only when all of it is.
        *earlier, last = part["plain"]
        for number, text in enumerate(earlier, 1):
            if not await self._history.find(place, f"{key}/{number}"):
                await self._post(place, {"text": text}, marker(f"{key}/{number}", part["kind"]))
        return await self._post(place, {"text": last}, marker(key, part["kind"]))

    async def _attach(self, place: Place, part: Part, key: str) -> str:
        """A refused file is named instead, since its report has arrived whole."""
        content = part["content"].encode(errors="replace")
        try:
            return await upload_file(self._api, place, part["file"], content, part["caption"], key)
        except Refused as refusal:
            if isinstance(refusal, TryLater):
                raise
            [note] = render(Notice(text=f"I could not attach {part['file']}. {refusal}"))
        return await self._post_part(place, note, key)

    async def open_with(self, place: Place, part: Part, key: str) -> str:
        """Posts once, however often it is called, and joins the channel if it has to."""
        if posted := await self._history.find(place, key):
            return posted
        try:
            return await self.post(place, part, key)
        except Refused as refusal:
            if refusal.code != "not_in_channel" or not await self._join(place):
                raise
        return await self.post(place, part, key)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        try:
            await self._edit(place, message_id, part)
        finally:  # also if somebody has deleted the message
            await self._status.follow(place, part)

    async def _edit(self, place: Place, message_id: str, part: Part) -> None:
        target = {"channel": place.channel, "ts": message_id, "parse": "none"}
        with suppress(BadLayout):
            await self._api.call("chat.update", **target, **_laid_out(part))
            return
        await self._api.call("chat.update", **target, text=part["text"], blocks=[])

    async def send_private(self, origin: Origin, part: Part) -> None:
        with suppress(ChatError):
            await self._send_private(origin, _laid_out(part))
            return
        for text in part["plain"]:
            await self._send_private(origin, {"text": text})

    async def direct_place(self, origin: Origin) -> Place:
        reply = await self._api.call("conversations.open", users=origin.person.id)
        return origin.place.model_copy(update={"channel": reply["channel"]["id"], "thread": ""})

    async def _post(self, place: Place, body: Json, metadata: Json | None = None) -> str:
        target = {"channel": place.channel, "thread_ts": place.thread}
        self._subscription.posting()
        try:
            reply = await self._api.call(
                "chat.postMessage", **target, metadata=metadata, **body, **_AS_WRITTEN
            )
        except ChatError:
            self._subscription.not_posted()
            raise
        return str(reply["ts"])

    async def _send_private(self, origin: Origin, body: Json) -> None:
        """An ephemeral message needs membership, and a `response_url` works five times in half an hour."""
        place, user = origin.place, origin.person.id
        if place.channel.startswith("D") and place.thread and place.thread == message_of(origin):
            await self._post(place, body)  # a thread without replies shows no ephemeral message
            return
        with suppress(ChatError):
            await self._api.call(
                "chat.postEphemeral",
                channel=place.channel,
                thread_ts=place.thread,
                user=user,
                parse="none",
                **body,
            )
            return
        if origin.reply_token:
            thread = {"thread_ts": place.thread} if place.thread else {}
            with suppress(ChatError):
                await self._api.respond(origin.reply_token, body | thread | _AS_WRITTEN)
                return
        await self._post(place.model_copy(update={"channel": user, "thread": ""}), body)

    async def _join(self, place: Place) -> bool:
        with suppress(Refused):
            await self._api.call("conversations.join", channel=place.channel)
            return True
        return False


def _laid_out(part: Part) -> Json:
    return {"text": part["text"], "blocks": part["blocks"]}
