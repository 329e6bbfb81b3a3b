"""Keeps the stored channels in line with the operator's list and with what the platform says."""

from weakref import WeakKeyDictionary

from adapters.chat import Channel, Chat
from bot.jobs.worker import HISTORY, Worker
from bot.team import erasure
from bot.team.erasure import Transaction
from storage import history_channels
from storage.history_channels import StoredChannel

# An answer that changes nothing is not stored, and must still win over an older one that arrives later.
_latest: WeakKeyDictionary[Chat, tuple[float, list[Channel]]] = WeakKeyDictionary()


async def current(worker: Worker, chat: Chat) -> list[Channel]:
    """The listed channels that the bot can read now. Raises `ChatError`, and then changes nothing."""
    listed = worker.settings.history_channels
    asked_at = await worker.recall(lambda sql: sql.now())
    channels = [each for each in await chat.channels(listed) if each.id in listed] if listed else []
    stored = await worker.recall(history_channels.of_platform, chat.platform)
    answers = [(asked_at, channels), _latest.get(chat, (0.0, []))]
    asked_at, channels = _latest[chat] = max(answers, key=lambda answer: answer[0])
    found = {each.id: StoredChannel(**each.model_dump(), platform=chat.platform) for each in channels}
    if found != {each.id: each for each in stored}:
        stored = await erasure.transact(worker, _bring_in_line, chat.platform, found, asked_at)
        worker.signals.ring(HISTORY)
        return [Channel(**each.model_dump()) for each in stored]
    return channels


def _bring_in_line(
    transaction: Transaction, platform: str, found: dict[str, StoredChannel], asked_at: float
) -> list[StoredChannel]:
    sql = transaction.sql
    if history_channels.note_check(sql, platform, asked_at):
        stored = history_channels.of_platform(sql, platform)
        for before in stored:
            if before.id not in found:
                erasure.erase_channel(transaction, before)
            elif before.is_public and not found[before.id].is_public:
                erasure.erase_outside(transaction, before)
        for channel in found.values():
            if channel not in stored:
                history_channels.save(sql, channel)
    return history_channels.of_platform(sql, platform)
