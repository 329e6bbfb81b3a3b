"""Commands and clicks that can still be answered to their sender alone."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field

import discord

from adapters.chat import ChatError
from adapters.discord import buttons
from adapters.discord.errors import chat_errors
from adapters.discord.render import Post

TOKEN_SECONDS = 15 * 60

log = logging.getLogger(__name__)


@dataclass
class Exchange:
    interaction: discord.Interaction
    target: discord.Message | None = None  # of a message command
    is_thinking: bool = False  # Discord shows a placeholder, which the first reply fills
    began: float = field(default_factory=time.monotonic)

    async def acknowledge(self) -> None:
        """Due within three seconds. If it comes too late the request still counts, and replies go by DM."""
        is_command = self.interaction.type is discord.InteractionType.application_command
        try:
            async with chat_errors():
                await self.interaction.response.defer(ephemeral=True, thinking=is_command)
            self.is_thinking = is_command
        except ChatError as error:
            log.warning("An interaction could not be acknowledged: %s", error)

    async def reply(self, post: Post) -> bool:
        """False if its token no longer works."""
        view = buttons.view(post.actions, post.job_id)
        try:
            await self.interaction.followup.send(
                post.content, view=view, ephemeral=True, suppress_embeds=True
            )
        except discord.HTTPException as error:
            if error.status not in (401, 404):
                raise
            return False
        self.is_thinking = False
        return True

    async def finish(self) -> None:
        """Takes away a placeholder that nothing filled."""
        if self.is_thinking:
            with suppress(ChatError):
                async with chat_errors():
                    await self.interaction.delete_original_response()


class Exchanges:
    """Kept in memory only, so that no interaction's token is ever stored."""

    def __init__(self) -> None:
        self._open: dict[str, Exchange] = {}

    def begin(self, interaction: discord.Interaction, target: discord.Message | None = None) -> Exchange:
        oldest = time.monotonic() - TOKEN_SECONDS
        self._open = {key: exchange for key, exchange in self._open.items() if exchange.began > oldest}
        exchange = self._open[str(interaction.id)] = Exchange(interaction, target)
        return exchange

    def get(self, reply_token: str) -> Exchange | None:
        return self._open.get(reply_token)
