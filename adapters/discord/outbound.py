"""Posts, edits and private replies, each with its way round a refusal.

A job uses ordinary messages, which unlike an interaction's replies work for as long as it may take.
"""

import asyncio
import hashlib
import io
import logging
import time
from contextlib import suppress
from typing import Any

import discord

from adapters.chat import ChatError, Origin, Place
from adapters.discord import api
from adapters.discord.api import ALREADY_ACKNOWLEDGED, chat_errors
from adapters.discord.render import MARK_LENGTH, Post, button_view, caption_text, without_links
from adapters.splitting import brief
from agent.export.download import Download

SEARCH_DEPTH = 200
MAX_DESCRIPTION = 1024

_NO_FILES = {
    api.MISSING_PERMISSIONS: "I lack the Attach Files permission here",
    api.TOO_LARGE: "it is too large",
    api.UPLOADS_LIMITED: "Discord has limited uploads in this server",
}
_FILE_FIXES = {
    api.MISSING_PERMISSIONS: "ask an admin to give it to me",
    api.TOO_LARGE: "choose another format, since Discord takes about 10 MB unless the server is boosted",
    api.UPLOADS_LIMITED: "ask me by direct message",
}

_INVISIBLE_DIGITS = "\u2061\u2062\u2063\u2064"

TOKEN_SECONDS = 15 * 60
PLACEHOLDER_CHECKS = 10
CHECK_SECONDS = 0.5

_ORIGINAL: Any = "@original"  # stands for a message's id

log = logging.getLogger(__name__)


def channel_at(client: discord.Client, place: Place) -> discord.PartialMessageable:
    """Needs no cache, which holds no archived threads."""
    return client.get_partial_messageable(int(place.thread or place.channel))


async def send(channel: discord.PartialMessageable, post: Post, key: str) -> discord.Message:
    """Leaves out whatever Discord objects to, as long as the words get through."""
    try:
        return await _send(channel, post, key)
    except discord.HTTPException as error:
        if post.files and error.code in _NO_FILES:
            return await _send_without_files(channel, post, key, error.code)
        plainer = _plainer(post, error.code)
        if plainer == post:
            raise
    return await send(channel, plainer, key)


async def upload(channel: discord.PartialMessageable, file: Download, caption: str, key: str) -> None:
    description = brief(file.alt_text, MAX_DESCRIPTION) or None
    try:
        await channel.send(
            caption_text(caption) + key_mark(key),
            file=discord.File(io.BytesIO(file.content), file.name, description=description),
            nonce=key_nonce(channel.id, key),
            suppress_embeds=True,
        )
    except discord.HTTPException as error:
        code = api.TOO_LARGE if error.status == 413 else error.code  # a proxy's refusal has no code
        if code not in _NO_FILES:
            raise
        raise ChatError(f"{_NO_FILES[code]}: {_FILE_FIXES[code]}.") from error


async def find(channel: discord.PartialMessageable, me: int, key: str) -> discord.Message | None:
    mark = key_mark(key)
    async for message in channel.history(limit=SEARCH_DEPTH):
        if message.author.id == me and message.content.endswith(mark):
            return message
    return None


async def edit(client: discord.Client, place: Place, message_id: int, post: Post) -> None:
    # A partial message's edit leaves the flag that hides previews alone. A full message's would clear it.
    message = channel_at(client, place).get_partial_message(message_id)
    view = button_view(post)
    try:
        await message.edit(content=post.content, view=view)
    except discord.HTTPException as error:
        if error.code != api.THREAD_ARCHIVED or not await _unarchive(client, message.channel.id):
            raise
        await message.edit(content=post.content, view=view)


async def _send(channel: discord.PartialMessageable, post: Post, key: str) -> discord.Message:
    reply: dict[str, Any] = {}
    if post.reply_to and post.reply_to[0] == channel.id:
        reply["reference"] = discord.MessageReference(
            channel_id=channel.id, message_id=post.reply_to[1], fail_if_not_exists=False
        )
    return await channel.send(
        post.content + key_mark(key),
        files=[discord.File(io.BytesIO(text.encode(errors="replace")), name) for name, text in post.files],
        view=button_view(post),
        nonce=key_nonce(channel.id, key),
        suppress_embeds=True,
        **reply,
    )


async def _send_without_files(
    channel: discord.PartialMessageable, post: Post, key: str, code: int
) -> discord.Message:
    message = await send(channel, post.model_copy(update={"files": []}), key)
    names = ", ".join(file.name for file in post.files)
    with suppress(discord.HTTPException):
        await _send(
            channel, Post(content=f"-# I could not attach {names}: {_NO_FILES[code]}."), f"{key}:files"
        )
    return message


def _plainer(post: Post, code: int) -> Post:
    if post.reply_to and code in (api.REPLY_NEEDS_HISTORY, api.INVALID_BODY):
        return post.model_copy(update={"reply_to": None})
    if code == api.INVALID_BODY:
        bare = post.model_copy(update={"actions": [], "has_thumbs": False, "menu": {}})
        return bare if bare != post else post.model_copy(update={"files": []})
    if code in (api.BLOCKED_BY_AUTOMOD, api.BLOCKED_LINK):
        return post.model_copy(update={"content": without_links(post.content)})
    return post


async def _unarchive(client: discord.Client, thread_id: int) -> bool:
    with suppress(discord.Forbidden):
        thread = await client.fetch_channel(thread_id)
        if isinstance(thread, discord.Thread) and not thread.locked:
            await thread.edit(archived=False)
            return True
    return False


def key_nonce(channel_id: int, key: str) -> str:
    """Discord drops a second message with the same nonce, but only for a few minutes."""
    return hashlib.blake2s(f"{channel_id}:{key}".encode(), digest_size=12).hexdigest()


def key_mark(key: str) -> str:
    """Invisible characters that end a message, by which it is found at any time: history shows no nonces."""
    digest = hashlib.blake2s(key.encode(), digest_size=MARK_LENGTH).digest()
    return "".join(_INVISIBLE_DIGITS[byte % len(_INVISIBLE_DIGITS)] for byte in digest)


class OpenInteraction:
    """A command or click that can still be answered to its sender alone."""

    def __init__(self, interaction: discord.Interaction) -> None:
        self.interaction = interaction
        self.began = time.monotonic()
        self._is_thinking = False  # Discord shows a placeholder, which the first reply fills
        self._turn = asyncio.Lock()  # or `finish` could delete a reply that is under way

    async def acknowledge(self, form: discord.ui.Modal | None = None) -> None:
        """Due within three seconds. If it comes too late the request still counts, and replies go by DM."""
        is_command = self.interaction.type is discord.InteractionType.application_command
        async with self._turn:
            try:
                async with chat_errors():
                    if form:
                        await self.interaction.response.send_modal(form)
                    else:
                        await self.interaction.response.defer(ephemeral=True, thinking=is_command)
                self._is_thinking = is_command
            except ChatError as error:
                if getattr(error.__cause__, "code", None) != ALREADY_ACKNOWLEDGED:
                    log.warning("An interaction could not be acknowledged: %s", error)
                self._is_thinking = is_command and await self._is_abandoned()

    async def _is_abandoned(self) -> bool:
        """Waits for the worker that came first to fill or delete its placeholder.

        Every worker hears an interaction and can reply to it. But a reply from here would fill that
        placeholder, and the other worker would then delete it.
        """
        with suppress(ChatError):
            async with chat_errors():
                for _ in range(PLACEHOLDER_CHECKS):
                    await asyncio.sleep(CHECK_SECONDS)
                    # `original_response` would give its first answer each time.
                    if not (await self.interaction.followup.fetch_message(_ORIGINAL)).flags.loading:
                        return False
                return True
        return False

    async def reply(self, post: Post) -> bool:
        """False if its token no longer works."""
        view, followup = button_view(post), self.interaction.followup
        async with self._turn:
            try:
                await followup.send(post.content, view=view, ephemeral=True, suppress_embeds=True)
            except discord.HTTPException as error:
                if error.status not in (401, 404):
                    raise
                return False
            self._is_thinking = False
        return True

    async def finish(self) -> None:
        """Takes away a placeholder that nothing filled."""
        with suppress(ChatError):
            async with self._turn, chat_errors():
                if self._is_thinking:
                    await self.interaction.delete_original_response()


class OpenInteractions:
    """Kept in memory only, so that no interaction's token is ever stored."""

    def __init__(self) -> None:
        self._open: dict[str, OpenInteraction] = {}

    def begin(self, interaction: discord.Interaction) -> OpenInteraction:
        oldest = time.monotonic() - TOKEN_SECONDS
        self._open = {key: opened for key, opened in self._open.items() if opened.began > oldest}
        opened = self._open[str(interaction.id)] = OpenInteraction(interaction)
        return opened

    def get(self, origin: Origin) -> OpenInteraction | None:
        return self._open.get(origin.id)
