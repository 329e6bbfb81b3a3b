"""All that a Discord message holds, as plain text and files, with its author, date and place."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import discord

from adapters.chat import Attachment, ChannelMessage, ChatError, EarlierMessage, Incoming, Origin, Place
from adapters.discord.api import download_file
from agent.question import MAX_QUESTION_LENGTH

PLATFORM = "discord"
OVERFLOW_FILE = "message.txt"  # what Discord's client makes of a message that is too long
MAX_OVERFLOW_BYTES = 200_000

_REFERENCE = re.compile(r"<(@[!&]?|#)(\d+)>")
_MASKED_LINK = re.compile(r"\[([^\[\]\n]*)\]\(<?(https?://(?:[^\s<>()]|\([^\s<>()]*\))+)>?\)")
_WRAPPED = re.compile(r"<(https?://[^\s<>]+)>|<a?(:\w+:)\d+>")


def place_in_server(guild_id: int, channel: discord.abc.Snowflake) -> Place:
    parent, thread = (
        (channel.parent_id, channel.id) if isinstance(channel, discord.Thread) else (channel.id, "")
    )
    return Place(platform=PLATFORM, workspace=str(guild_id), channel=str(parent), thread=str(thread))


def direct_place(channel_id: int, workspace: str) -> Place:
    return Place(platform=PLATFORM, workspace=workspace, channel=str(channel_id))


def has_content_intent(flags: discord.ApplicationFlags) -> bool:
    return flags.gateway_message_content or flags.gateway_message_content_limited


def is_from_person(message: discord.Message) -> bool:
    is_written = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return is_written and not (message.author.bot or message.author.system or message.webhook_id)


def replied_to(message: discord.Message) -> discord.Message | None:
    target = message.reference and message.reference.resolved
    return target if isinstance(target, discord.Message) else None


def calls(message: discord.Message, me: int) -> bool:
    """Whether it mentions the bot or replies to it. `mentioned_in` would also count @everyone."""
    target = replied_to(message)
    named = {each.id for each in (*message.mentions, *message.role_mentions)}
    return bool(named & own_ids(message.guild, me)) or (target is not None and target.author.id == me)


def to_incoming(message: discord.Message, origin: Origin, me: int) -> Incoming:
    target = replied_to(message)
    others = {each.id for each in (*message.mentions, *message.role_mentions)}
    quoted = []
    if target and target.author.id != me:
        others.add(target.author.id)
        quoted += to_earlier_messages([target], me)
    text, files = forwarded_text(message, me), forwarded_files(message)
    if text or files:
        forwarder = f"a message forwarded by {message.author.display_name}"
        quoted.append(
            _earlier_message(message, text).model_copy(update={"author": forwarder, "attachments": files})
        )
    return Incoming(
        **dict(origin),
        kind="direct" if message.guild is None else "mention" if calls(message, me) else "thread",
        text=own_text(message, me),
        attachments=attachments(message.attachments),
        addresses_others=bool(others - own_ids(message.guild, me) - {message.author.id})
        or message.mention_everyone,
        quoted=quoted,
        title=_post_title(message),
        url=message.jump_url,
    )


async def with_overflow(asked: Incoming, guild: discord.Guild | None, me: int) -> Incoming:
    """Makes words again of a message that became a file. If that fails, the file is still a source."""
    file = discord.utils.get(asked.attachments, name=OVERFLOW_FILE)
    if asked.text or file is None:
        return asked
    with suppress(ChatError, UnicodeDecodeError):
        text = plain_text((await download_file(file, MAX_OVERFLOW_BYTES)).decode(), guild, me)
        if len(text) <= MAX_QUESTION_LENGTH:
            others = [each for each in asked.attachments if each is not file]
            return asked.model_copy(update={"text": text, "attachments": others})
        half = MAX_QUESTION_LENGTH // 2 - 50  # people ask before or after what they paste
        ends = f"{text[:half]}\n[…the whole text is in {OVERFLOW_FILE}…]\n{text[-half:]}"
        return asked.model_copy(update={"text": ends})
    return asked


def to_earlier_messages(messages: Iterable[discord.Message], me: int) -> list[EarlierMessage]:
    """Leaves out Discord's own notices, and messages with nothing to read."""
    return list(filter(None, (_readable(each, _post_title(each), me) for each in messages)))


def to_channel_message(message: discord.Message, place: Place, title: str, me: int) -> ChannelMessage | None:
    """None also for the bot's own, and questions to it. `title` is that of the thread that holds it."""
    if message.author.id == me or (is_from_person(message) and calls(message, me)):
        return None
    said = _readable(message, title if str(message.id) == place.thread else "", me)
    thread = place.thread or (str(message.id) if message.flags.has_thread else "")
    return ChannelMessage(**dict(said), thread=thread, edited_at=message.edited_at) if said else None


def _readable(message: discord.Message, title: str, me: int) -> EarlierMessage | None:
    forwarded = forwarded_text(message, me)
    parts = [title, own_text(message, me), forwarded and f"Forwarded: {forwarded}"]
    remark = _earlier_message(message, "\n".join(filter(None, parts)))
    return remark if (remark.text or remark.attachments) and not message.is_system() else None


def _earlier_message(message: discord.Message, text: str) -> EarlierMessage:
    return EarlierMessage(
        author=message.author.display_name,
        author_id=str(message.author.id),
        text=text,
        url=message.jump_url,
        message_id=str(message.id),
        said_at=message.created_at,
        attachments=all_files(message),
        by_app=message.author.bot or message.webhook_id is not None,
    )


def _post_title(message: discord.Message) -> str:
    """Only a forum's post holds the message that has its own id."""
    thread = message.channel
    return thread.name if isinstance(thread, discord.Thread) and thread.id == message.id else ""


def own_text(message: discord.Message, me: int) -> str:
    """Its words, an app's cards and a poll, but not link previews."""
    parts = _parts(message, message.embeds if message.author.bot or message.webhook_id else [])
    if poll := message.poll:
        parts += [f"Poll: {poll.question}", *(_poll_answer(poll, answer) for answer in poll.answers)]
    return plain_text("\n".join(parts), message.guild, me, message.mentions)


def forwarded_text(message: discord.Message, me: int) -> str:
    """A forward does not say who wrote it, so a preview is known by its link being among the words."""
    parts = []
    for snapshot in message.message_snapshots:
        parts += _parts(snapshot, [e for e in snapshot.embeds if not (e.url and e.url in snapshot.content)])
    return plain_text("\n".join(parts), message.guild, me)


def whole_text(message: discord.Message, me: int) -> str:
    return "\n".join(filter(None, [own_text(message, me), forwarded_text(message, me)]))


def plain_text(
    text: str, guild: discord.Guild | None, me: int, people: Iterable[discord.User | discord.Member] = ()
) -> str:
    names = {user.id: user.display_name for user in people}

    def spelled_out(found: re.Match[str]) -> str:
        sign, number = found[1][0], int(found[2])
        if number in own_ids(guild, me):
            return ""
        named = guild and (guild.get_role(number) or guild.get_channel_or_thread(number))
        return sign + (named.name if named else names.get(number, "unknown"))

    text = _MASKED_LINK.sub(r"\1 \2", _REFERENCE.sub(spelled_out, text))
    return _WRAPPED.sub(lambda found: found[1] or found[2], text).strip()


def own_ids(guild: discord.Guild | None, me: int) -> set[int]:
    """The mention picker often inserts the bot's role, which has the same name."""
    return {me, guild.self_role.id} if guild and guild.self_role else {me}


def attachments(files: Iterable[discord.Attachment]) -> list[Attachment]:
    return [Attachment(name=file.filename, size=file.size, reference=file.url) for file in files]


def forwarded_files(message: discord.Message) -> list[Attachment]:
    return attachments(file for snapshot in message.message_snapshots for file in snapshot.attachments)


def all_files(message: discord.Message) -> list[Attachment]:
    return attachments(message.attachments) + forwarded_files(message)


def _parts(message: discord.Message | discord.MessageSnapshot, embeds: list[discord.Embed]) -> list[str]:
    cards = (text for embed in embeds if embed.type == "rich" for text in _card(embed))
    return list(filter(None, [message.content, *cards, *_displayed(message.components)]))


def _card(embed: discord.Embed) -> list[str | None]:
    # Apps give a field a zero-width name or value to leave it blank.
    pairs = ([(text or "").strip("\u200b ") for text in (each.name, each.value)] for each in embed.fields)
    fields = (": ".join(filter(None, [name.removesuffix(":"), value])) for name, value in pairs)
    return [embed.author.name, embed.title, embed.url, embed.description, *fields, embed.footer.text]


def _displayed(components: Iterable[discord.Component]) -> Iterator[str]:
    """The text of a Components V2 layout. Buttons and menus say nothing."""
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        elif isinstance(component, discord.Container | discord.SectionComponent):
            yield from _displayed(component.children)


def _poll_answer(poll: discord.Poll, answer: discord.PollAnswer) -> str:
    """Discord may leave the counts out, which discord.py gives as zeros."""
    return f"- {answer.text}" + (f" (votes: {answer.vote_count})" if poll.total_votes else "")
