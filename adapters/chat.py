"""The contract between a chat platform and the bot: what comes in, and a few ways to reply.

All text here is plain and untrusted. An adapter escapes it, so that it pings nobody and forms no markup.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from agent.export.download import LABELS, Download, Offer
from agent.export.exporting import offers
from agent.question import Remark
from agent.report.report import Report
from agent.report.tree import one_line

Action = Literal["stop", "evidence", "deeper", "retry", "watch", "export"]
BUTTON_LABELS: dict[Action, str] = {
    "stop": "Stop",
    "evidence": "Show evidence",
    "deeper": "Go deeper",
    "retry": "Retry",
    "watch": "Watch",
    "export": "Export…",  # a menu
}

MAX_EARLIER = 500
MAX_CHOICES = 25  # in a menu: Discord takes no more

# One message or file, ready to send. It is JSON that only its adapter understands, and waits in the outbox.
Part = dict[str, Any]


class Place(BaseModel):
    """A thread: the unit of memory, order and privacy."""

    model_config = ConfigDict(frozen=True)

    platform: str
    workspace: str
    channel: str  # for a thread in a channel, the parent: allow-lists name that
    thread: str = ""  # empty: the channel itself

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.workspace}:{self.channel}:{self.thread}"


class Person(BaseModel):
    id: str
    name: str = ""
    roles: list[str] = []
    outsider: bool = False  # from another organisation, in a shared channel
    guest: bool = False  # also if the platform would not say
    stranger: bool = False  # in no workspace that is served: they never were, have left or are deactivated
    admin: bool = False  # of the workspace, by the platform's word

    @property
    def is_full_member(self) -> bool:
        return not (self.outsider or self.guest or self.stranger)


class Attachment(BaseModel):
    name: str
    size: int | None = None
    reference: str  # whatever the adapter needs to download it


class EarlierMessage(Remark):
    """With its cards, tables and forwards as text. A table is in Markdown."""

    attachments: list[Attachment] = Field(default_factory=list)
    by_app: bool = False

    def model_post_init(self, _context: object) -> None:
        self.has_files = bool(self.attachments)


class Channel(BaseModel):
    """One whose history the bot can read."""

    id: str
    workspace: str
    name: str
    is_public: bool  # every full member can read it. False also if the platform would not say.


class ChannelMessage(EarlierMessage):
    """It has an id, a permalink and a time, and is never the bot's own or a question to it."""

    thread: str = ""  # as `Place.thread`, for a thread's first message too once that is known
    edited_at: datetime | None = None


class HistoryPage(BaseModel):
    messages: list[ChannelMessage]
    cursor: str = ""  # for the next page, even after a restart. Empty: this is the last.


class Origin(BaseModel):
    """Something a person did. Apps' own messages and unfurls never get this far."""

    id: str  # the same however often, and as whichever event, the platform delivers it
    place: Place
    person: Person
    shared: bool = False  # another organisation can read the place, or the platform would not say
    in_private_thread: bool = False  # which not all who read its channel can read
    reply_token: str = ""  # whatever the adapter needs to answer this person alone


class Incoming(Origin):
    # "thread": any other message in a thread. "verify": the fact-check shortcut, with the target's text.
    kind: Literal["command", "mention", "direct", "thread", "verify"]
    text: str  # without the bot's own mention, and with links as bare URLs
    attachments: list[Attachment] = []
    addresses_others: bool = False  # it mentions, or replies to, another person
    quoted: list[EarlierMessage] = []  # what it forwards or replies to, and tables pasted into it
    title: str = ""  # of the forum post that it opens
    url: str = ""  # its permalink


class Click(Origin):
    action: Action
    job_id: str
    choice: str = ""  # a key of `Answer.menu`


class Rating(Origin):
    """A thumb on a report. It comes again, with another id, if the person adds a reason."""

    job_id: str
    is_good: bool
    reason: str = ""


class Home(BaseModel):
    """One person's own page: headings, each with its lines."""

    sections: dict[str, list[str]]


class Step(BaseModel):
    text: str
    done: bool = False

    @property
    def mark(self) -> str:
        return "✓" if self.done else "○"


class Progress(BaseModel):
    """The state of the one progress message."""

    job_id: str
    phrase: str
    plan: list[Step] = []
    details: str = ""  # such as "3 sources · 12 s"
    actions: list[Action] = []


class Notice(BaseModel):
    """Words of the bot's own: help, a refusal, a failure."""

    text: str  # may have several lines
    job_id: str = ""
    actions: list[Action] = []


class Answer(BaseModel):
    """It is rendered with its menu, and thumbs up and down."""

    report: Report
    job_id: str
    actions: list[Action] = []
    reply_to: Incoming | None = None  # the question, where others have spoken since: show whose answer it is

    @property
    def menu(self) -> dict[str, str]:
        """The label of each choice of file. Where there are too many, the last tables and charts go."""
        offered = files_of(self.report)
        kept = sorted(offered, key=lambda each: each.number)[:MAX_CHOICES]
        return {f"{each.format} {each.number}": file_label(each) for each in offered if each in kept}


def files_of(report: Report) -> list[Offer]:
    """None of one that only asks back, or says why it has nothing."""
    return offers(report) if report.statements or report.citations else []


def file_label(offer: Offer) -> str:
    name = LABELS[offer.format] + (f" {offer.number}" if offer.number > 1 else "")
    return f"{name}: {one_line(offer.title)}" if offer.title.strip() else name


class Quotes(BaseModel):
    """For "Show evidence": each citation's quote and dates, calculations, and what the checks removed."""

    report: Report


class ChatError(Exception):
    """The platform would not do it, and asking again will not help. The message says why, to a person."""


class Gone(ChatError):
    """The message, thread or channel no longer exists, or can no longer be changed."""


class TryLater(ChatError):
    """A rate limit or an outage. After a timeout or a 5xx, the call may have taken effect all the same."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Inbox(Protocol):
    """The bot, as an adapter sees it. A call records what was done, and does not wait for the research."""

    history_channels: Collection[str]  # the ids that the operator has listed

    async def receive(self, incoming: Incoming) -> None:
        """Also for an edit that adds a mention of the bot, under the message's own id."""

    async def click(self, click: Click) -> None: ...

    async def rate(self, rating: Rating) -> None: ...

    async def deleted(self, place: Place, message_id: str) -> None:
        """`message_id` is what `Origin.id` was. The place's thread may be unknown."""

    async def thread_deleted(self, place: Place) -> None:
        """With all its messages, where the platform does not name them. The one that it hung from stays."""

    async def edited(self, place: Place, message_id: str) -> None:
        """The words of a message have changed, in any channel. An unfurl or a new reply is no edit."""

    async def posted(self, place: Place, message: ChannelMessage) -> None:
        """A new or edited message in one of `history_channels`, or in a public thread of one."""

    async def channel_changed(self, place: Place) -> None:
        """One of `history_channels` may have been joined, left, deleted, renamed or made private."""

    async def home(self, place: Place, person: Person) -> Home: ...

    async def adopt(self, workspaces: Sequence[str]) -> list[str]:
        """Gives those that are served: the allow-list's, or else the first that it was ever told of.

        A platform on which anybody can add the bot to a workspace calls it before it hands anything over.
        """


class Chat(Protocol):
    """A platform, as the bot sees it. Operations raise only `ChatError`, and leave waiting to the bot."""

    platform: str
    seconds_between_edits: float  # of one message
    edits_per_minute: int  # in one workspace
    seconds_until_file_shows: float  # after its upload, and so until `find` can miss it

    async def connect(self, inbox: Inbox) -> list[str]:
        """Starts listening, and says which features are off and why. A wrong token raises `InputError`.

        After an outage it keeps trying in the background, and `problem` says so meanwhile.
        """

    async def close(self) -> None: ...

    def problem(self) -> str | None:
        """Why the connection hears nothing just now, if that is so."""

    async def diagnose(self) -> list[str]:
        """Each fault of the set-up, with its fix. Needs no `connect`."""

    async def open_thread(self, incoming: Incoming, title: str, private: bool) -> Place:
        """Where to answer: the thread it was asked in, else a new one, or a DM if `private`.

        It is called after `Inbox.receive` has returned, and again after a crash: it must not open two.
        """

    async def earlier_messages(self, incoming: Incoming) -> list[EarlierMessage]:
        """Oldest first, without the bot's own: a thread's last `MAX_EARLIER`, or a channel's latest talk."""

    async def linked_messages(self, incoming: Incoming, url: str) -> list[EarlierMessage] | None:
        """The message behind a permalink, with its replies. None if the URL is not this platform's.

        Raises `ChatError`, with why, unless the asker and all who can read `incoming.place` may see it.
        """

    async def channels(self, ids: Collection[str]) -> list[Channel]:
        """Those that are this platform's and that the bot can read, asked for afresh.

        What is left out gets erased, so where the platform does not answer, this raises `TryLater`.
        """

    async def history(self, channel: Channel, cursor: str = "") -> HistoryPage:
        """One request's worth. The pages hold every message and public reply, roughly newest first.

        It keeps within the platform's rate limit, and leaves questions their share of it.
        """

    async def showable(
        self, channels: Sequence[Channel], asker: Person, place: Place | None
    ) -> list[Channel]:
        """Those that the asker and all who can read the place can read now. No place: the asker alone."""

    async def has_only_members(self, place: Place, asker: Person) -> bool:
        """Whether they, and all who can read the place, are known to be full members."""

    async def public_among(self, channels: Collection[str]) -> set[str]:
        """The ids of those that every full member is known to be able to read, as of the last minute."""

    def link(self, place: Place) -> str:
        """The address of a thread, or else of its channel. Raises `TryLater` until the bot has signed in."""

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes: ...

    async def time_zone(self, person: Person) -> str | None: ...

    async def person_now(self, place: Place, person: Person) -> Person:
        """Their roles and standing in the place's workspace, asked for afresh."""

    async def is_shared(self, place: Place) -> bool:
        """`Origin.shared`, asked for afresh."""

    def render(self, content: Answer | Notice | Progress) -> list[Part]:
        """Pure. Splits, and never cuts off. Progress is always one part."""

    async def post(self, place: Place, part: Part, key: str) -> str:
        """Sends a part marked with `key`, and gives its id. A rejected layout is sent as plain text."""

    async def upload(self, place: Place, file: Download, caption: str, key: str) -> None:
        """Shares it in a message marked with `key`. A refusal says what would lift it."""

    async def find(self, place: Place, key: str) -> str | None:
        """The id of the part that was posted with this key, if one was. `Gone` if the place is no more."""

    async def edit(self, place: Place, message_id: str, part: Part) -> None: ...

    async def send_private(self, origin: Origin, content: Notice | Quotes) -> None:
        """Answers that person alone, by DM where the platform has no other way."""
