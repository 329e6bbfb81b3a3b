"""Reads the listed channels in the background, and again after each start and daily to catch up."""

import asyncio
import logging
import time
from functools import partial

from adapters.chat import Channel, Chat, ChatError, TryLater
from bot.jobs.history import kept_since
from bot.jobs.worker import HISTORY, HOUR, Worker
from bot.messaging.calls import DAY, retry_chat
from bot.team import channels, erasure, indexing
from bot.team.erasure import Transaction
from storage import history, history_channels
from storage.history_channels import Pass
from storage.sql import Sql

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0  # for what another process has left to do
CHECK_SECONDS = 600.0  # a platform does not tell of every change to a channel
UNATTENDED_SECONDS = 7 * DAY


class Backfill:
    def __init__(self, worker: Worker, chats: dict[str, Chat]) -> None:
        self._worker = worker
        self._chats = chats
        self._checked_at: dict[str, float] = {}
        self._readable: dict[str, list[Channel]] = {}
        self._unreadable: set[str] = set()

    def start(self) -> None:
        """Call it once events arrive, so that nothing falls between them and the passes."""
        self._worker.repeat(self._expire, HOUR)
        self._worker.repeat(self._purge, HOUR, on=HISTORY)
        for chat in self._chats.values():
            seconds = POLL_SECONDS if self._worker.settings.history_channels else DAY
            self._worker.repeat(partial(self._read, chat), seconds, on=HISTORY)

    async def _read(self, chat: Chat) -> None:
        worker = self._worker
        await self._check_if_due(chat)
        while worker.settings.history_channels and (
            run := await worker.persist(history_channels.next_pass, chat.platform, worker.id)
        ):
            await self._read_page(chat, run)
            await self._check_if_due(chat)

    async def _check_if_due(self, chat: Chat) -> None:
        checked_at = self._checked_at.get(chat.platform)
        if checked_at is not None and time.monotonic() - checked_at < CHECK_SECONDS:
            return
        self._checked_at[chat.platform] = time.monotonic()
        if checked_at is None:
            await self._worker.persist(_make_all_due, chat.platform)
        try:
            readable = await retry_chat(lambda: channels.current(self._worker, chat), CHECK_SECONDS)
        except ChatError as error:
            log.warning("The channels of FOOTNOTE_HISTORY_CHANNELS could not be looked up: %s", error)
            return
        self._readable[chat.platform] = readable
        if self._readable.keys() == self._chats.keys():  # an id does not say whose it is
            self._name_unreadable()

    def _name_unreadable(self) -> None:
        readable = {channel.id for found in self._readable.values() for channel in found}
        known, self._unreadable = self._unreadable, set(self._worker.settings.history_channels) - readable
        if self._unreadable - known:
            log.warning(
                "Footnote cannot read these of FOOTNOTE_HISTORY_CHANNELS: %s. Check each id, "
                "and add the bot to the channel with the right to read its history.",
                ", ".join(sorted(self._unreadable)),
            )

    async def _read_page(self, chat: Chat, run: Pass) -> None:
        worker = self._worker
        channel, asked_at = await worker.recall(
            lambda sql: (history_channels.get(sql, run.channel), sql.now())
        )
        if channel is None:
            return
        try:
            page = await chat.history(Channel(**channel.model_dump()), run.cursor)
        except TryLater as error:
            await worker.persist(history_channels.advance, run, run.cursor, run.reached)  # others go first
            await asyncio.sleep(POLL_SECONDS if error.seconds is None else max(error.seconds, 0.05))
        except ChatError as error:
            log.warning("The history of the channel %s could not be read: %s", channel.id, error)
            # A cursor may have expired, and then a new pass works at once.
            await worker.persist(history_channels.give_up, run, 60 if run.cursor else HOUR)
            self._checked_at[chat.platform] = -CHECK_SECONDS
        else:
            await erasure.transact(worker, indexing.take_page, worker.settings, run, page, asked_at)

    async def _expire(self) -> None:
        await erasure.transact(self._worker, self._erase_expired)

    def _erase_expired(self, transaction: Transaction) -> None:
        sql, settings = transaction.sql, self._worker.settings
        history.expire_changes(sql)
        if oldest := kept_since(sql, settings):
            erasure.erase_older(transaction, oldest)
        for channel in history_channels.unattended(sql, UNATTENDED_SECONDS):
            if channel.id not in settings.history_channels:  # and its platform is connected no more
                erasure.erase_channel(transaction, channel)

    async def _purge(self) -> None:
        worker = self._worker
        oldest = await worker.recall(kept_since, worker.settings)
        if await worker.recall(history.purgeable, oldest):
            while await worker.persist(history.purge, oldest):
                pass
            await worker.scrub()


def _make_all_due(sql: Sql, platform: str) -> None:
    for channel in history_channels.of_platform(sql, platform):
        history_channels.make_due(sql, channel.id)
