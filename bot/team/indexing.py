"""Decides what enters the index. Events come twice and out of order, and a page may be out of date."""

from collections.abc import Sequence

from adapters.chat import ChannelMessage, HistoryPage, Place
from agent.question import CONTROLS
from bot.jobs.history import kept_since
from bot.settings import Settings
from bot.team import erasure
from bot.team.erasure import Transaction
from storage import history, history_channels, threads
from storage.history import DELETED, Change, Message
from storage.history_channels import Pass, StoredChannel
from storage.sql import Sql


def take_post(transaction: Transaction, settings: Settings, place: Place, message: ChannelMessage) -> None:
    """A channel that is not stored yet gets it from its first pass."""
    channel = history_channels.get(transaction.sql, place.channel)
    if channel and channel.id in settings.history_channels:
        _take(transaction, settings, channel, [message], asked_at=None)


def take_edit(transaction: Transaction, settings: Settings, place: Place, message_id: str) -> None:
    """The new words come with a post of their own, if they are to be indexed."""
    if settings.history_channels:
        known = history.with_ids(transaction.sql, [message_id]).get(message_id)
        history.note_change(transaction.sql, message_id, known.edited_at if known else 0)
    erasure.erase_message(transaction, place.platform, message_id)


def take_deletion(transaction: Transaction, settings: Settings, place: Place, message_id: str) -> None:
    if settings.history_channels:
        history.note_change(transaction.sql, message_id, DELETED)
    erasure.erase_message(transaction, place.platform, message_id)


def take_page(
    transaction: Transaction, settings: Settings, run: Pass, page: HistoryPage, asked_at: float
) -> None:
    """With its cursor, so that a crash neither skips nor repeats it."""
    sql = transaction.sql
    times = [each.said_at.timestamp() for each in page.messages if each.said_at and not each.thread]
    reached = min([run.reached, *times])
    channel = history_channels.get(sql, run.channel)
    if channel is None or not history_channels.advance(sql, run, page.cursor, reached):
        return
    _take(transaction, settings, channel, page.messages, asked_at)
    if page.cursor:  # the order is only rough, so nothing is erased before the end
        history.hide_missing(sql, channel.id, reached, run.reached, unseen_since=run.began_at)
    else:
        erasure.erase_unseen(transaction, channel, run.began_at)
        history_channels.finish(sql, run)


def _take(
    transaction: Transaction,
    settings: Settings,
    channel: StoredChannel,
    messages: Sequence[ChannelMessage],
    asked_at: float | None,
) -> None:
    """`asked_at` is when their page was asked for. An event has no such time."""
    sql = transaction.sql
    seen_at, oldest = asked_at or sql.now(), kept_since(sql, settings)
    offered = {each.message_id: _stored(each, channel, seen_at) for each in messages}
    known, changes = history.with_ids(sql, offered), history.changes(sql, offered)
    same, replaced, added = [], [], []
    for message_id, message in offered.items():
        old, change = known.get(message_id), changes.get(message_id)
        if message.said_at <= oldest or not _is_current(message, old, change, asked_at):
            if change and not old and 0 < message.edited_at < change.edited_at < DELETED:
                history_channels.make_due(sql, channel.id)  # its own edit has removed the later version
            continue
        if old is None:
            added.append(message)
            continue
        message.thread = message.thread or old.thread
        message.edited_at = max(message.edited_at, old.edited_at)  # only its event dates an app's edit
        if old.text != message.text or old.edited_at != message.edited_at:
            erasure.erase_message(transaction, channel.platform, message_id)
            added.append(message)
        elif (old.terms, old.thread, old.author) != (message.terms, message.thread, message.author):
            replaced.append(old)
            added.append(message)
        elif asked_at:
            same.append(old)
    history.confirm(sql, same, seen_at)
    history.remove(sql, replaced)
    history.add(sql, _unforgotten(sql, channel, [each for each in added if each.text.strip()]))
    history.join_threads(sql, channel.id, {each.thread for each in added} - {""})


def _is_current(message: Message, old: Message | None, change: Change | None, asked_at: float | None) -> bool:
    if change and change.edited_at == DELETED:
        return False
    last_edit = max(old.edited_at if old else 0, change.edited_at if change else 0)
    if asked_at:
        last_heard = max(old.seen_at if old else 0, change.noted_at if change else 0)
        return asked_at > last_heard or (message.edited_at > last_edit and not change)
    if message.edited_at:
        return message.edited_at >= last_edit
    return not change and (old is None or old.text == message.text)  # it may have got a thread


def _unforgotten(sql: Sql, channel: StoredChannel, messages: list[Message]) -> list[Message]:
    kept = []
    for thread in {each.thread for each in messages}:
        there = [each for each in messages if each.thread == thread]
        place = Place(
            platform=channel.platform, workspace=channel.workspace, channel=channel.id, thread=thread
        )
        until = threads.forgotten_until(sql, channel.platform, place.key, {each.author_id for each in there})
        kept += [each for each in there if each.said_at > until[each.author_id]]
    return kept


def _stored(message: ChannelMessage, channel: StoredChannel, seen_at: float) -> Message:
    stored = Message(
        **message.model_dump(include={"message_id", "thread", "url", "author_id"}),
        channel=channel.id,
        author=_storable(message.author),
        text=_storable(message.text),
        said_at=message.said_at.timestamp() if message.said_at else 0,
        edited_at=message.edited_at.timestamp() if message.edited_at else 0,
        seen_at=seen_at,
    )
    stored.terms = history.terms_for(stored, channel.name)
    return stored


def _storable(text: str) -> str:
    """PostgreSQL drops a NUL, which would look like an edit, and JSON can carry half a surrogate pair."""
    return CONTROLS.sub("", text).encode(errors="replace").decode()
