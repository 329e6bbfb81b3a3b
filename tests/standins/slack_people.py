"""What people do in the Slack stand-in, and the payloads that Slack makes of it."""

import html
import random
import re
import time
from dataclasses import dataclass, field

from adapters.slack.manifest import CHANNEL_EVENTS, FACT_CHECK
from tests.standins.slack_workspace import ANN, BOT, GENERAL, HISTORY_SCOPES, TEAM

_MESSAGE_EVENTS = {
    "channel": "message.channels",
    "group": "message.groups",
    "im": "message.im",
    "mpim": "message.mpim",
}
_KNOWN_EVENTS = {
    "agent_session_stopped",
    "app_home_opened",
    "app_mention",
    *_MESSAGE_EVENTS.values(),
    *CHANNEL_EVENTS,
}


@dataclass
class Trigger:
    """What a `response_url` stands for."""

    channel: str
    user: str
    is_click: bool
    at: float = field(default_factory=time.monotonic)
    uses: int = 0
    is_exchanged: bool = False  # for a form


def typed(text):
    """Text as Slack passes it on."""
    return re.sub(r"https?://[^\s]*[^\s.,?!)]", r"<\g<0>>", html.escape(text, quote=False))


def _subscription(event):
    return _MESSAGE_EVENTS.get(event.get("channel_type")) if event["type"] == "message" else event["type"]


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

    def change_channel(self, channel_id, **change):
        """Sets one of `joined`, `name`, `kind` and `shared`."""
        channel = self.workspace.channels[channel_id]
        vars(channel).update(change)
        match change:
            case {"joined": True}:
                self.event({"type": "member_joined_channel", "user": BOT}, channel_id)
            case {"joined": False}:
                self.event({"type": f"{channel.kind}_left", "actor_id": ANN}, channel_id)
            case {"name": name}:
                self.event({"type": f"{channel.kind}_rename", "channel": {"id": channel_id, "name": name}})
            case {"shared": shared}:
                self.event({"type": "channel_shared" if shared else "channel_unshared"}, channel_id)
            case {"kind": kind}:
                subtype = f"channel_convert_to_{'private' if kind == 'group' else 'public'}"
                self.say("changed who can see this channel", channel=channel_id, subtype=subtype)

    def delete_channel(self, channel_id):
        self.event({"type": f"{self.workspace.channels.pop(channel_id).kind}_deleted", "channel": channel_id})

    def mention(self, text, **where):
        return self.say(f"<@{BOT}> {typed(text)}", **where)

    def announce(self, message):
        """Sends the events of a new message. Those of a mention come in either order."""
        subtype = {"subtype": "file_share"} if message.files else {}
        data = self.workspace.message_json(message)
        events = [*self._message_event(message, subtype | data), *self._mention_event(message, data)]
        self._order.shuffle(events)
        sent = [self.event(event, message.channel) for event in events]
        self._events[message.ts] = [delivery.payload for delivery in sent if delivery]
        if root := self.workspace.message(message.channel, message.thread):
            before = self.workspace.message_json(root)
            if before.get("reply_count") == 1:
                before = {
                    k: v for k, v in before.items() if k not in ("thread_ts", "reply_count", "latest_reply")
                }
            self._changed(root, before)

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
        if self.workspace.replies(message.channel, message.ts):
            tombstone = {"user": "USLACKBOT", "text": "This message was deleted.", "blocks": [], "files": []}
            vars(message).update(tombstone, options={}, extras={"subtype": "tombstone", "hidden": True})
            self._changed(message, before)
            return
        self.workspace.messages.remove(message)
        self._notify(message, subtype="message_deleted", deleted_ts=message.ts, previous_message=before)

    def shared(self, message):
        """The attachment that forwards it."""
        data = self.workspace.message_json(message)
        original = {"channel": message.channel, "ts": message.ts, "message": {"blocks": message.blocks}}
        return {name: data[name] for name in ("ts", "text", "files", "attachments") if name in data} | {
            "is_share": True,
            "is_msg_unfurl": True,
            "author_id": message.user,
            "author_name": self.workspace.people[message.user]["profile"]["real_name"],
            "channel_id": message.channel,
            "from_url": self.workspace.permalink(message),
            "message_blocks": [original],
        }

    def open_home(self, user=ANN, tab="home"):
        self.event({"type": "app_home_opened", "user": user, "tab": tab}, self.workspace.dm(user))

    def press_native_stop(self, channel, thread, user=ANN):
        assert self.workspace.statuses[channel, thread] == "processing", "there is no button"
        event = {
            "type": "agent_session_stopped",
            "user": user,
            "thread_ts": thread,
            "streaming_message_ts": [],
        }
        self.event(event | {"event_ts": self.workspace.new_ts()}, channel)

    def rate(self, message, is_good, *, user=ANN):
        thumbs = message.view.thumbs
        pressed = thumbs["positive_button" if is_good else "negative_button"]
        return self._press(
            message, {"type": thumbs["type"], "action_id": thumbs["action_id"]} | pressed, user
        )

    def submit_form(self, text, *, user=ANN):
        form = self.workspace.forms.pop(user)
        [field] = form["blocks"]
        entered = {field["element"]["action_id"]: {"type": "plain_text_input", "value": text or None}}
        payload = {
            "type": "view_submission",
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": self.workspace.people[user]["team_id"]},
            "trigger_id": self.workspace.new_id("trigger."),
            "view": form
            | {"id": self.workspace.new_id("V"), "state": {"values": {field["block_id"]: entered}}},
        }
        return self.send("interactive", payload)

    def command(self, text, *, channel=GENERAL, user=ANN, name="/research"):
        assert self.workspace.people[user]["team_id"] == TEAM, "outsiders cannot run commands"
        payload = {"team_id": TEAM, "channel_id": channel, "user_id": user, "command": name}
        return self.send("slash_commands", payload | {"text": typed(text)} | self._trigger(channel, user))

    def click(self, message, label, *, user=ANN):
        return self._press(message, (message.view.buttons | message.view.menu)[label], user)

    def _press(self, message, action, user):
        container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
        container |= {"thread_ts": message.thread} if message.thread else {}
        payload = self._interaction("block_actions", message, user) | {
            "container": container | {"is_ephemeral": bool(message.only_for)},
            "actions": [action | {"block_id": "row", "action_ts": f"{time.time()}"}],
        }
        return self.send("interactive", payload)

    def fact_check(self, message, *, user=ANN):
        payload = self._interaction("message_action", message, user)
        return self.send("interactive", payload | {"callback_id": FACT_CHECK, "message_ts": message.ts})

    def event(self, event, channel=None):
        """Sends nothing if the app is not subscribed to it."""
        if _subscription(event) in _KNOWN_EVENTS - self.workspace.events:
            return None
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
