"""A chat platform in memory, for the policy that all platforms share.

`chat.fail("post", TryLater("busy"))` makes the next call of that name raise. With `after=True` the call takes
effect first, as when a reply is lost on its way back.
"""

import asyncio
import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from adapters.chat import (
    Answer,
    Channel,
    ChannelMessage,
    ChatError,
    Click,
    Gone,
    HistoryPage,
    Incoming,
    Notice,
    Person,
    Place,
    Progress,
    Rating,
)

CONTENTS = {kind.__name__: kind for kind in (Answer, Notice, Progress)}
_ids = itertools.count(1)


async def until(condition, seconds=30):
    """The condition's first true value. It may be a coroutine function."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if asyncio.iscoroutine(value) else value:
                return value
            await asyncio.sleep(0.01)


async def settled(bot):
    """Waits until every job has ended, its report is posted and its progress message is closed."""
    open_work = "SELECT 1 FROM inbox UNION SELECT 1 FROM outbox UNION SELECT 1 FROM progress"
    await until(lambda: bot.worker.store.read(lambda sql: not sql.value(open_work)))


def place(channel="general", thread="", workspace="acme"):
    return Place(platform="memory", workspace=workspace, channel=channel, thread=thread)


@dataclass
class Message:
    id: str
    place: Place
    key: str
    versions: list = field(default_factory=list)  # what it said at first, and after each edit

    @property
    def content(self):
        return self.versions[-1]


class MemoryChat:
    platform = "memory"
    seconds_between_edits = 0.0
    edits_per_minute = 6000
    seconds_until_file_shows = 0.0

    def __init__(self):
        self.messages = []
        self.private_replies = []  # (person's id, content)
        self.calls = Counter()
        self.remarks = []
        self.links = {}  # by URL, the messages or a `ChatError`
        self.files = {}
        self.closed_channels = set()
        self.people = {}  # by id, those who have changed since they spoke
        self.shared_channels = set()
        self.known_channels = {}
        self.members = defaultdict(set)  # by channel
        self.posts = defaultdict(dict)  # by channel and id
        self.page_size = 3
        self.inbox = None
        self.parts_per_answer = 1
        self.trouble = None
        self._faults = defaultdict(list)

    # What people do

    async def say(self, text, where=None, *, by="ada", kind=None, **fields):
        """A mention in the channel, or a plain message if it is in a thread."""
        where = where or place()
        incoming = Incoming(
            id=fields.pop("id", None) or f"m{next(_ids)}",
            place=where,
            person=by if isinstance(by, Person) else Person(id=by, name=by.title()),
            kind=kind or ("thread" if where.thread else "mention"),
            text=text,
            shared=where.channel in self.shared_channels,
            **fields,
        )
        await self.inbox.receive(incoming)
        return incoming

    def add_channel(self, name, *members, is_public=True):
        self.known_channels[name] = Channel(id=name, workspace="acme", name=name, is_public=is_public)
        self.members[name].update(members)

    async def write(self, text, channel="general", *, by="bob", thread="", at=None, heard=True):
        """A message among colleagues. The bot hears it if it is running."""
        message_id = f"m{next(_ids):08}"
        message = ChannelMessage(
            author=by.title(),
            author_id=by,
            text=text,
            url=f"https://chat.example/{channel}/{message_id}",
            message_id=message_id,
            said_at=at or datetime.now(UTC),
            thread=thread,
        )
        self.posts[channel][message_id] = message
        if heard and self.inbox and channel in self.inbox.history_channels:
            await self.inbox.posted(place(channel, thread), message)
        return message

    async def press(self, action, message, *, by="ada", where=None):
        click = Click(
            id=f"c{next(_ids)}",
            place=where or message.place,
            person=by if isinstance(by, Person) else Person(id=by),
            shared=(where or message.place).channel in self.shared_channels,
            action=action,
            job_id=message.content.job_id,
        )
        await self.inbox.click(click)
        return click

    async def rate(self, message, is_good, reason="", *, by="ada", where=None):
        person = by if isinstance(by, Person) else Person(id=by)
        origin = {"id": f"r{next(_ids)}", "place": where or message.place, "person": person}
        await self.inbox.rate(Rating(**origin, job_id=message.content.job_id, is_good=is_good, reason=reason))

    # What they see

    def shown(self, kind, where=None):
        return [m for m in self.messages if isinstance(m.content, kind) and where in (None, m.place)]

    async def nth(self, kind, number=1):
        return (await until(lambda: self.shown(kind)[number - 1 :]))[0]

    def told(self, person="ada"):
        return [
            content.text
            for to, content in self.private_replies
            if to == person and isinstance(content, Notice)
        ]

    def fail(self, call, *errors, after=False):
        self._faults[call, after] += errors

    # The contract

    async def connect(self, inbox):
        self._maybe_fail("connect")
        self.inbox = inbox
        return []

    async def close(self):
        pass

    def problem(self):
        return self.trouble

    async def diagnose(self):
        return []

    async def open_thread(self, incoming, title, private):
        self._maybe_fail("open_thread")
        asked_in = incoming.place
        if incoming.kind == "direct":
            return asked_in
        if private:
            return self._open(place(f"dm-{incoming.person.id}", workspace=asked_in.workspace))
        return self._open(asked_in.model_copy(update={"thread": asked_in.thread or incoming.id}))

    async def earlier_messages(self, incoming):
        self._maybe_fail("earlier_messages")
        return self.remarks

    async def linked_messages(self, incoming, url):
        if isinstance(found := self.links.get(url), ChatError):
            raise found
        return found

    async def channels(self, ids):
        self._maybe_fail("channels")
        return [channel for channel in self.known_channels.values() if channel.id in ids]

    async def history(self, channel, cursor=""):
        self._maybe_fail("history")
        older = [each for each in self.posts[channel.id].values() if not cursor or each.message_id < cursor]
        page = sorted(older, key=lambda each: each.message_id, reverse=True)[: self.page_size]
        return HistoryPage(messages=page, cursor=page[-1].message_id if older[len(page) :] else "")

    async def showable(self, channels, asker, place):
        self._maybe_fail("showable")
        readers = {asker.id, *(self.members[place.channel] if place else ())}

        def reads(person, channel):
            is_member = self.people.get(person, Person(id=person)).is_full_member
            return person in self.members[channel.id] or (channel.is_public and is_member)

        return [channel for channel in channels if all(reads(person, channel) for person in readers)]

    async def has_only_members(self, place, asker):
        people = (self.people.get(each, Person(id=each)) for each in self.members[place.channel])
        return all(person.is_full_member for person in (asker, *people))

    async def public_among(self, channels):
        self._maybe_fail("public_among")
        return {name for name, each in self.known_channels.items() if each.is_public and name in channels}

    def link(self, place):
        self._maybe_fail("link")
        return f"https://chat.example/{place.channel}/{place.thread}"

    async def download(self, attachment, max_bytes):
        if attachment.reference not in self.files:
            raise ChatError("It has been deleted.")
        return self.files[attachment.reference]

    async def time_zone(self, person):
        return None

    async def person_now(self, place, person):
        self._maybe_fail("person_now")
        return self.people.get(person.id, person)

    async def is_shared(self, place):
        return place.channel in self.shared_channels

    def render(self, content):
        self._maybe_fail("render")
        count = self.parts_per_answer if isinstance(content, Answer) else 1
        return [{"kind": type(content).__name__, "content": content.model_dump(mode="json")}] * count

    async def post(self, place, part, key):
        self._maybe_fail("post")
        message = Message(f"b{next(_ids)}", self._open(place), key, [_content(part)])
        self.messages.append(message)
        self._maybe_fail("post", after=True)
        return message.id

    async def upload(self, place, file, caption, key):
        self._maybe_fail("upload")
        self.messages.append(Message(f"b{next(_ids)}", self._open(place), key, [file]))
        self._maybe_fail("upload", after=True)

    async def find(self, place, key):
        self._maybe_fail("find")
        return next((m.id for m in self.messages if (m.place, m.key) == (place, key)), None)

    async def edit(self, place, message_id, part):
        self._maybe_fail("edit")
        message = next((m for m in self.messages if (m.place, m.id) == (place, message_id)), None)
        if message is None:
            raise Gone("The message has been deleted.")
        message.versions.append(_content(part))

    async def send_private(self, origin, content):
        self._maybe_fail("send_private")
        self.private_replies.append((origin.person.id, content))

    def _open(self, place):
        if place.channel in self.closed_channels:
            raise ChatError("I am not allowed to post there.")
        return place

    def _maybe_fail(self, call, after=False):
        self.calls[call] += not after
        if self._faults[call, after] and (error := self._faults[call, after].pop(0)):
            raise error


def _content(part):
    return CONTENTS[part["kind"]].model_validate(part["content"])
