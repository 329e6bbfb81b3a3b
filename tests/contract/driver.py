"""How the contract suite acts as people on a platform, and sees what they see.

A platform's module offers `open_driver(...)`, an async context manager that gives a `Driver`. Its workspace
has two channels that the bot is in, the people "ann" and "bob", and "robot", which is somebody else's bot.
Only Ann has the role. Actions return once the platform has sent the event, without waiting for an answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from adapters.chat import Chat

Who = Literal["ann", "bob", "robot"]
Fault = Literal[
    "rate_limit",  # a 429 that asks for a wait of a second at most
    "outage",  # a 503, and nothing is posted
    "lost_reply",  # a 503, though the message was posted
    "rejected_layout",  # the platform refuses the blocks or components; plain text would pass
]
Permission = Literal["post", "attach"]


@dataclass(frozen=True)
class Spot:
    """Somewhere to write: a channel or DM, or a thread in one."""

    channel: str
    thread: str = ""


@dataclass(frozen=True)
class Said:
    """A person's message."""

    id: str
    spot: Spot


@dataclass
class Seen:
    """A message of the bot's, as it looks now."""

    id: str
    spot: Spot
    text: str  # as read on screen: no markup, escapes or zero-width spaces, and links as their labels
    links: list[str] = field(default_factory=list)  # where its live links lead
    buttons: list[str] = field(default_factory=list)  # their labels
    menu: list[str] = field(default_factory=list)  # the labels of its choices
    files: dict[str, bytes] = field(default_factory=dict)
    alt_text: str = ""  # of its files
    earlier_texts: list[str] = field(default_factory=list)  # before each edit, oldest first
    only_for: Who | None = None  # it is ephemeral, or in that person's DM
    pings: bool = False  # it would notify somebody by a mention
    previews: bool = False  # its links would unfurl
    has_thumbs: bool = False  # they are not among its `buttons`
    reply_to: str = ""  # the `Said.id` of the message that it replies to, or links to as its question


class Driver(Protocol):
    workspace: str
    channel: Spot
    other_channel: Spot
    private_channel: Spot  # a third, which only Ann and the bot can see
    role: str  # the id of a Discord role or a Slack user group

    def user_id(self, who: Who) -> str: ...

    def new_chat(self, roles: Sequence[str] = ()) -> Chat:
        """The real adapter, aimed at this platform. Called again for a restart, after the last one closed."""

    async def dm(self, who: Who) -> Spot:
        """That person's DM with the bot."""

    async def thread_under(self, said: Said) -> Spot:
        """A thread that people start on a message."""

    async def say(
        self,
        spot: Spot,
        text: str,
        *,
        by: Who = "ann",
        mention: bool = False,  # of the bot, before the text
        to: Who | None = None,  # a mention of that person, before the text
        files: dict[str, bytes] | None = None,
    ) -> Said:
        """Sends every event that the platform would, such as both `message` and `app_mention`."""

    async def fill(self, spot: Spot, texts: Sequence[str], *, by: Who = "bob") -> list[Said]:
        """Puts messages in the history, as if said while the bot was away: it is sent no events."""

    async def post_card(self, spot: Spot, title: str, fields: dict[str, str]) -> Said:
        """The robot posts an embed, or an attachment with fields, and no text."""

    async def forward(self, said: Said, spot: Spot, *, by: Who = "bob") -> Said:
        """Shares it there with its cards and files, and with no words of their own."""

    def link_to(self, said: Said) -> str:
        """Its permalink, as "Copy link" gives it and as the adapter writes it."""

    async def command(self, spot: Spot, text: str, *, by: Who = "ann") -> None:
        """Runs `/research TEXT` in a channel or DM."""

    async def click(self, message: Seen, label: str, *, by: Who = "ann") -> None:
        """Presses that button, or chooses that from the menu."""

    async def rate(self, message: Seen, is_good: bool, reason: str = "", *, by: Who = "ann") -> None:
        """Presses a thumb. With a reason, goes on to fill in the form that thumbs down offers."""

    async def fact_check(self, said: Said, *, by: Who = "ann") -> None:
        """Runs the message shortcut or message command on it."""

    async def edit(self, said: Said, text: str, *, mention: bool = False) -> None:
        """Its author changes the text. A mention of the bot stays, and `mention` adds one."""

    async def deliver_again(self, said: Said) -> None:
        """The platform repeats the message's events, as after a late acknowledgement or a resume."""

    async def delete(self, message: Seen | Said) -> None:
        """A moderator removes it. The bot is sent the event, and a thread under it stays."""

    def fail_once(self, fault: Fault, containing: str) -> None:
        """Spoils the bot's next new message that has this word in it."""

    def lose_reply_to_upload(self) -> None:
        """The next upload takes effect, as late as the platform may show it, and the bot gets a 503."""

    def limit_files(self, most_bytes: int) -> None: ...

    def set_role(self, who: Who, has_it: bool) -> None:
        """An admin gives or takes it. The bot is sent no event."""

    async def remove_bot(self, spot: Spot) -> None:
        """An admin shuts the bot out of that channel. It is sent the event."""

    def remove(self, who: Who) -> None:
        """They leave the server, or their account is deactivated."""

    async def forbid(self, permission: Permission) -> None:
        """Takes it from the bot in `channel` and its threads. DMs and ephemeral replies still work."""

    def seen(self) -> list[Seen]:
        """The bot's messages that still exist, anywhere, oldest first. A file may be its own message."""
