"""Hears Discord's events, commands and clicks, and hands them to the bot in the contract's terms."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import discord
from discord import app_commands

from adapters.chat import BUTTON_LABELS, ChatError, Click, Inbox, Incoming, Origin, Place, Rating
from adapters.discord import outbound
from adapters.discord.api import chat_errors, raise_long_waits
from adapters.discord.changes import ChangeListener, may_be_private_thread
from adapters.discord.members import NO_SERVER, to_person
from adapters.discord.messages import (
    all_files,
    attachments,
    calls,
    direct_place,
    is_from_person,
    place_in_server,
    plain_text,
    to_incoming,
    whole_text,
    with_overflow,
)
from adapters.discord.outbound import OpenInteractions
from adapters.discord.render import (
    BAD,
    GOOD,
    REASON,
    Post,
    choice_in,
    parse_custom_id,
    reason_form,
    reason_in,
)

FACT_CHECK = "Fact-check"
UNSEEN_EDIT_AGE = timedelta(days=1)  # an older question may have been answered and forgotten
NOT_TAKEN = Post(content="Something went wrong on my side before I could start: please try again.")
MENTION_ME = Post(
    content="-# I can only read messages that mention me (the app, not the role of the same name), because "
    "my Message Content intent is off."
)


class Listener(ChangeListener):
    def __init__(self, inbox: Inbox, command: str, *, reads_content: bool) -> None:
        super().__init__(inbox, reads_content=reads_content)
        raise_long_waits(self.http)
        self.interactions = OpenInteractions()
        self.connected = asyncio.Event()
        self.tree = app_commands.CommandTree(
            self,
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True),
            allowed_installs=app_commands.AppInstallationType(guild=True),
        )
        description = "Research a question and answer with checked sources"
        self.tree.add_command(app_commands.Command(name=command, description=description, callback=self._ask))
        self.tree.add_command(app_commands.ContextMenu(name=FACT_CHECK, callback=self._fact_check))

    def knows_server(self, place: Place) -> bool:
        """Channels and permissions arrive shortly after connecting, when a resumed job may need them."""
        is_pending = any(guild.unavailable and str(guild.id) == place.workspace for guild in self.guilds)
        return self.connected.is_set() and not is_pending

    async def on_connect(self) -> None:
        try:
            await self.members.note_connection()
        finally:
            self.connected.set()

    async def on_resumed(self) -> None:
        self.connected.set()

    async def on_disconnect(self) -> None:
        self.connected.clear()

    async def on_message(self, message: discord.Message) -> None:
        self.dispatch("said", message)  # in a task of its own, so that no question waits for the index
        await super().on_message(message)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        """Previews and pins come as edits too. The bot knows a question that it has had by its id."""
        await super().on_raw_message_edit(event)
        message, before = event.message, event.cached_message
        if not (message.guild and message.edited_at and calls(message, self.me)):
            return
        is_recent = discord.utils.utcnow() - message.created_at < UNSEEN_EDIT_AGE
        is_new = not calls(before, self.me) if before else is_recent
        if is_new:
            await self.on_said(message)

    async def on_said(self, message: discord.Message) -> None:
        if not is_from_person(message):
            return
        try:
            origin = await self._origin(message.id, message.guild, message.channel, message.author)
        except Exception:
            if message.guild is None or calls(message, self.me):
                here = direct_place(message.channel.id, NO_SERVER)
                await self.remark(here, NOT_TAKEN, str(message.id))
            raise
        incoming, place = to_incoming(message, origin, self.me), origin.place
        is_readable = bool(message.content or incoming.text or incoming.attachments or incoming.quoted)
        if incoming.kind == "mention" and not is_readable and not self.intents.message_content:
            await self.remark(place, MENTION_ME, incoming.id)
        elif is_readable and (incoming.kind != "thread" or place.thread):
            try:
                await self._inbox.receive(await with_overflow(incoming, message.guild, self.me))
            except Exception:
                if incoming.kind != "thread":  # Discord never delivers it again
                    await self.remark(place, NOT_TAKEN, incoming.id)
                raise

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        name, job_id = parse_custom_id(interaction.data or {})
        if name in BUTTON_LABELS:
            choice = choice_in(interaction.data or {})
            async with self._answering(interaction) as origin:
                await self._inbox.click(Click(**dict(origin), action=name, job_id=job_id, choice=choice))
        elif name in (GOOD, BAD, REASON):
            form = reason_form(job_id) if name == BAD else None
            is_good, reason = name == GOOD, reason_in(interaction.data or {})
            async with self._answering(interaction, form) as origin:
                await self._inbox.rate(Rating(**dict(origin), job_id=job_id, is_good=is_good, reason=reason))

    async def remark(self, place: Place, post: Post, occasion: str) -> None:
        """Says something that is not worth a second try."""
        with suppress(ChatError):
            async with chat_errors():
                await outbound.send(outbound.channel_at(self, place), post, f"remark:{occasion}")

    @app_commands.describe(
        question="Your question, or help, history, usage or forget",
        deep="Take longer and read more",
        private="Answer me by direct message",
        file="A document to use as a source",
    )
    async def _ask(
        self,
        interaction: discord.Interaction,
        question: str,
        deep: bool = False,
        private: bool = False,
        file: discord.Attachment | None = None,
    ) -> None:
        options = ["private:"] * private + ["deep:"] * deep
        text = " ".join([*options, plain_text(question, interaction.guild, self.me)])
        async with self._answering(interaction) as origin:
            files = attachments([file] if file else [])
            await self._inbox.receive(Incoming(**dict(origin), kind="command", text=text, attachments=files))

    async def _fact_check(self, interaction: discord.Interaction, message: discord.Message) -> None:
        text, files = whole_text(message, self.me), all_files(message)
        async with self._answering(interaction) as origin:
            origin.reply_token = str(message.id)  # its thread hangs from that message
            await self._inbox.receive(Incoming(**dict(origin), kind="verify", text=text, attachments=files))

    @asynccontextmanager
    async def _answering(
        self, interaction: discord.Interaction, form: discord.ui.Modal | None = None
    ) -> AsyncIterator[Origin]:
        opened = self.interactions.begin(interaction)
        await opened.acknowledge(form)
        try:
            yield await self._origin(interaction.id, interaction.guild, interaction.channel, interaction.user)
        except Exception:
            await opened.reply(NOT_TAKEN)
            raise
        finally:
            await opened.finish()

    async def _origin(
        self,
        event_id: int,
        guild: discord.Guild | None,
        channel: discord.abc.Snowflake | None,
        user: discord.User | discord.Member,
    ) -> Origin:
        assert channel is not None
        if guild is None:
            workspace, person = await self.members.in_direct(user)
            return Origin(id=str(event_id), place=direct_place(channel.id, workspace), person=person)
        person = to_person(user)
        # A server can install the commands without the bot, even while the bot is in none.
        person.stranger = not await self.members.served()
        channel = await self._described(channel)
        return Origin(
            id=str(event_id),
            place=place_in_server(guild.id, channel),
            person=person,
            in_private_thread=may_be_private_thread(channel),
        )
