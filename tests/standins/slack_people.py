"""What people do in the Slack stand-in, and the payloads that Slack makes of it."""

import html
import random
import re
import time
from dataclasses import dataclass, field

from adapters.slack.manifest import FACT_CHECK
from tests.standins.slack_workspace import ANN, BOT, GENERAL, HISTORY_SCOPES, TEAM


@dataclass
class Trigger:
    """What a `response_url` stands for."""

    channel: str
    user: str
    is_click: bool
    at: float = field(default_factory=time.monotonic)
    uses: int = 0


def typed(text):
    """Text as Slack passes it on."""
    return re.sub(r"https?://[^\s]*[^\s.,?!)]", r"<\g<0>>", html.escape(text, quote=False))


class People:
    """Text is Slack's markup in `say`, and as typed everywhere else. A subclass says how to `send`."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.triggers = {}
        self._events = {}
        self._order = random.Random(0)

    def say(self, markup, *, channel=GENERAL, thread="", user=ANN, files=None, **extras):
        """`files` maps names to contents. `extras` are more fields for the event."""
        attached = [self.workspace.add_file(name, content) for name, content in (files or {}).items()]
        message = self.workspace.add(channel, user, text=markup, thread=thread, files=attached, extras=extras)
        self.announce(message)
        return message

    def mention(self, text, **where):
        return self.say(f"<@{BOT}> {typed(text)}", **where)

    def announce(self, message):
        """Sends the events of a new message. Those of a mention come in either order."""
        subtype = {"subtype": "file_share"} if message.files else {}
        data = self.workspace.message_json(message)
        events = [*self._message_event(message, subtype | data), *self._mention_event(message, data)]
        self._order.shuffle(events)
        self._events[message.ts] = [self.event(event, message.channel).payload for event in events]
        if root := self.workspace.message(message.channel, message.thread):
            self._changed(root, self.workspace.message_json(root))

    def deliver_again(self, message):
        for payload in self._events[message.ts]:
            self.send("events_api", payload, first_retry=1)

    def edit(self, message, markup):
        before = self.workspace.message_json(message)
        message.text = markup
        message.extras["edited"] = {"user": message.user, "ts": self.workspace.new_ts()}
        self._changed(message, before)
        for event in self._mention_event(message, self.workspace.message_json(message)):
            self.event(event, message.channel)

    def unfurl(self, message):
        before = self.workspace.message_json(message)
        message.extras["attachments"] = [{"from_url": "https://example.org/", "title": "A preview"}]
        self._changed(message, before)

    def delete(self, message):
        before = self.workspace.message_json(message)
        self.workspace.messages.remove(message)
        self._notify(message, subtype="message_deleted", deleted_ts=message.ts, previous_message=before)

    def command(self, text, *, channel=GENERAL, user=ANN, name="/research"):
        assert self.workspace.people[user]["team_id"] == TEAM, "outsiders cannot run commands"
        payload = {"team_id": TEAM, "channel_id": channel, "user_id": user, "command": name}
        return self.send("slash_commands", payload | {"text": typed(text)} | self._trigger(channel, user))

    def click(self, message, label, *, user=ANN):
        container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
        container |= {"thread_ts": message.thread} if message.thread else {}
        payload = self._interaction("block_actions", message, user) | {
            "container": container | {"is_ephemeral": bool(message.only_for)},
            "actions": [message.view.buttons[label] | {"block_id": "row", "action_ts": f"{time.time()}"}],
        }
        return self.send("interactive", payload)

    def fact_check(self, message, *, user=ANN):
        payload = self._interaction("message_action", message, user)
        return self.send("interactive", payload | {"callback_id": FACT_CHECK, "message_ts": message.ts})

    def event(self, event, channel=None):
        is_shared = bool(channel and self.workspace.channels[channel].shared)
        payload = {
            "type": "event_callback",
            "team_id": TEAM,
            "event_id": self.workspace.new_id("Ev"),
            "event": event | ({"channel": channel} if channel else {}),
            "is_ext_shared_channel": is_shared,
            "authorizations": [{"team_id": TEAM, "user_id": BOT, "is_bot": True}],
        }
        if is_shared and "team" in event:
            payload["event"]["user_team"] = event["team"]
        return self.send("events_api", payload)

    def _message_event(self, message, data):
        channel = self.workspace.channels[message.channel]
        is_heard = channel.joined and HISTORY_SCOPES[channel.kind] in self.workspace.scopes
        return [data | {"type": "message", "channel_type": channel.kind}] if is_heard else []

    def _mention_event(self, message, data):
        channel = self.workspace.channels[message.channel]
        is_heard = channel.joined and channel.kind != "im" and f"<@{BOT}>" in message.text
        return [data | {"type": "app_mention"}] if is_heard else []

    def _changed(self, message, before):
        now = self.workspace.message_json(message)
        self._notify(message, subtype="message_changed", message=now, previous_message=before)

    def _notify(self, about, **fields):
        for event in self._message_event(about, fields | {"hidden": True, "ts": self.workspace.new_ts()}):
            self.event(event, about.channel)

    def _interaction(self, kind, message, user):
        payload = {
            "type": kind,
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": self.workspace.people[user]["team_id"]},
            "channel": {"id": message.channel},
        }
        if not message.only_for:
            payload["message"] = self.workspace.message_json(message)
        return payload | self._trigger(message.channel, user, is_click=kind == "block_actions")

    def _trigger(self, channel, user, is_click=False):
        trigger = self.workspace.new_id("trigger.")
        self.triggers[trigger] = Trigger(channel, user, is_click)
        return {"trigger_id": trigger, "response_url": f"{self.workspace.url}/respond/{trigger}"}
