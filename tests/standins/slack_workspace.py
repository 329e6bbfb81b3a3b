"""What the Slack stand-in remembers: people, conversations, messages and files."""

import itertools
import threading
import time
from dataclasses import dataclass, field

from adapters.slack.manifest import manifest
from tests.standins.slack_rules import SlackError, view

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-stand-in", "xapp-stand-in", "stand-in-secret"
TEAM, OTHER_TEAM, BOT, BOT_ID = "T0HOME", "T0PARTNER", "U0FOOTNOTE", "B0FOOTNOTE"
ANN, BOB, ROBOT, OUTSIDER = "U0ANN", "U0BOB", "U0ROBOT", "W0OLGA"
GROUP = "S0RESEARCHERS"
# The bot is in the first three. It can join UNJOINED by itself, and cannot even see SECRET.
GENERAL, RANDOM, SHARED, UNJOINED, SECRET = "C0GENERAL", "C0RANDOM", "C0SHARED", "C0UNJOINED", "C0SECRET"
PRIVATE = "C0PRIVATE"  # only Ann and the bot are in it
WORKSPACE_URL = "https://home.slack.example/"
HISTORY_SCOPES = {
    "channel": "channels:history",
    "group": "groups:history",
    "im": "im:history",
    "mpim": "mpim:history",
}
READ_SCOPES = {kind: scope.replace("history", "read") for kind, scope in HISTORY_SCOPES.items()}


@dataclass
class Channel:
    kind: str = "channel"
    joined: bool = True
    name: str = ""  # unless given, from its id
    shared: bool = False
    person: str | None = None  # whose DM with the bot it is
    members: list | None = None  # unless given, the whole workspace
    refuses: dict = field(default_factory=dict)  # error codes by method


@dataclass
class File:
    id: str
    name: str
    content: bytes = b""
    details: dict = field(default_factory=dict)  # overrides what files.info says
    alt_text: str = ""
    redirect: str | None = None
    withheld: bool = False  # its download gives the sign-in page


@dataclass
class Message:
    channel: str
    ts: str
    user: str
    text: str = ""
    thread: str = ""
    blocks: list = field(default_factory=list)
    files: list = field(default_factory=list)
    options: dict = field(default_factory=dict)  # the other arguments that it was posted with
    extras: dict = field(default_factory=dict)  # more fields for its JSON
    only_for: str | None = None
    earlier: list = field(default_factory=list)  # what it showed before each edit
    edited_at: list = field(default_factory=list)

    @property
    def view(self):
        return view(self.text, self.blocks, self.options.get("parse"), self.options.get("link_names"))

    @property
    def previews(self):
        is_off = self.options.get("unfurl_links") is False and self.options.get("unfurl_media") is False
        return bool(self.view.links) and not is_off and not self.only_for


class Workspace:
    def __init__(self):
        self.url = ""
        self.scopes = set(manifest("research")["oauth_config"]["scopes"]["bot"])
        self.events = set(manifest("research")["settings"]["event_subscriptions"]["bot_events"])
        self.has_home_tab = True
        self.is_unlisted = False  # distributed outside the Marketplace
        self.homes, self.forms = {}, {}  # by user
        self.statuses = {}  # by channel and thread
        self.people = {
            BOT: _person("Footnote", is_bot=True),
            ANN: _person("Ann", tz="Europe/Oslo"),
            BOB: _person("Bob", tz="America/Chicago"),
            ROBOT: _person("Robot", is_bot=True),
            OUTSIDER: _person("Olga", team_id=OTHER_TEAM),
        }
        self.groups = {GROUP: [ANN]}
        self.channels = {
            GENERAL: Channel(),
            RANDOM: Channel(),
            SHARED: Channel(shared=True),
            UNJOINED: Channel(joined=False),
            SECRET: Channel("group", joined=False),
            PRIVATE: Channel("group", members=[ANN, BOT]),
        }
        self.messages = []
        self.files = {}
        self._numbers = itertools.count(1)
        self._last_time = 0
        self._lock = threading.Lock()

    def declare_agent(self):
        declared = manifest("research", agent=True)
        self.scopes |= set(declared["oauth_config"]["scopes"]["bot"])
        self.events |= set(declared["settings"]["event_subscriptions"]["bot_events"])

    def add_person(self, name, **fields):
        self.people[user := self.new_id("U")] = _person(name, **fields)
        return user

    def permalink(self, message):
        url = f"{WORKSPACE_URL}archives/{message.channel}/p{message.ts.replace('.', '')}"
        return f"{url}?thread_ts={message.thread}&cid={message.channel}" if message.thread else url

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):07}"

    def new_ts(self):
        with self._lock:
            self._last_time = max(self._last_time + 1, time.time_ns() // 1000)
            return f"{self._last_time // 10**6}.{self._last_time % 10**6:06}"

    def add(self, channel, user, **fields):
        message = Message(channel, self.new_ts(), user, **fields)
        self.messages.append(message)
        return message

    def add_file(self, name, content=b"", **fields):
        file = File(self.new_id("F"), name, content, **fields)
        self.files[file.id] = file
        return file

    def dm(self, user):
        channel = f"D{user[1:]}"
        self.channels.setdefault(channel, Channel("im", person=user))
        return channel

    def channel(self, channel_id):
        """As the bot may use it."""
        channel = self.channels.get(channel_id)
        if not channel or not (channel.joined or channel.kind == "channel"):
            raise SlackError("channel_not_found")
        if not channel.joined:
            raise SlackError("not_in_channel")
        return channel

    def channel_json(self, channel_id):
        channel = self.channels[channel_id]
        return {
            "id": channel_id,
            "name": channel.name or channel_id[2:].lower(),
            "is_channel": channel.kind in ("channel", "group"),
            "is_private": channel.kind != "channel",
            "is_shared": channel.shared,
            "is_ext_shared": channel.shared,
            "is_pending_ext_shared": False,
        }

    def public(self, channel):
        return [message for message in self.messages if message.channel == channel and not message.only_for]

    def message(self, channel, ts):
        return next((message for message in self.public(channel) if message.ts == ts), None)

    def replies(self, channel, ts):
        return [message for message in self.public(channel) if message.thread == ts]

    def message_json(self, message, metadata=False):
        team = self.people.get(message.user, {}).get("team_id", TEAM)
        data = {"type": "message", "ts": message.ts, "user": message.user, "text": message.text, "team": team}
        if message.thread:
            data["thread_ts"] = message.thread
        elif replies := self.replies(message.channel, message.ts):
            data |= {"thread_ts": message.ts, "reply_count": len(replies), "latest_reply": replies[-1].ts}
        if message.user in (BOT, ROBOT):
            data["bot_id"] = f"B{message.user[1:]}"
            data["bot_profile"] = {"name": message.user[2:].title()}
        if message.blocks:
            data["blocks"] = message.blocks
        if message.files:
            data["files"] = list(map(self.file_json, message.files))
        if metadata and "metadata" in message.options:
            data["metadata"] = message.options["metadata"]
        return data | message.extras

    def file_json(self, file):
        address = f"{self.url}/files/{file.id}"
        data = {"id": file.id, "name": file.name, "size": len(file.content), "url_private_download": address}
        return data | file.details


def _person(name, **fields):
    return {
        "name": name.lower(),
        "team_id": TEAM,
        "deleted": False,
        "is_bot": False,
        "is_restricted": False,  # any guest
        "is_ultra_restricted": False,  # a single-channel guest
        "profile": {"display_name": "", "real_name": name},
    } | fields
