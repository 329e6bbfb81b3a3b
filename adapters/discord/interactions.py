"""Commands and clicks that can still be answered to their sender alone."""

import asyncio
import logging
import time
from contextlib import suppress

import discord

from adapters.chat import ChatError, Origin
from adapters.discord import buttons
from adapters.discord.errors import chat_errors
from adapters.discord.render import Post

TOKEN_SECONDS = 15 * 60

log = logging.getLogger(__name__)


class Exchange:
    def __init__(self, interaction: discord.Interaction) -> None:
        self.interaction = interaction
        self.began = time.monotonic()
        self._is_thinking = False  # Discord shows a placeholder, which the first reply fills
        self._turn = asyncio.Lock()  # or `finish` could delete a reply that is under way

    async def acknowledge(self) -> None:
        """Due within three seconds. If it comes too late the request still counts, and replies go by DM."""
        is_command = self.interaction.type is discord.InteractionType.application_command
        try:
            async with chat_errors():
                await self.interaction.response.defer(ephemeral=True, thinking=is_command)
            self._is_thinking = is_command
        except ChatError as error:
            log.warning("An interaction could not be acknowledged: %s", error)

    async def reply(self, post: Post) -> bool:
        """False if its token no longer works."""
        view, followup = buttons.view(post.actions, post.job_id), self.interaction.followup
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


class Exchanges:
    """Kept in memory only, so that no interaction's token is ever stored."""

    def __init__(self) -> None:
        self._open: dict[str, Exchange] = {}

    def begin(self, interaction: discord.Interaction) -> Exchange:
        oldest = time.monotonic() - TOKEN_SECONDS
        self._open = {key: exchange for key, exchange in self._open.items() if exchange.began > oldest}
        exchange = self._open[str(interaction.id)] = Exchange(interaction)
        return exchange

    def get(self, origin: Origin) -> Exchange | None:
        return self._open.get(origin.id)
