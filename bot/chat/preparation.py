"""Gets a recorded question ready to run: opens its thread, fetches its context, and sets its reach."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from adapters.chat import MAX_EARLIER, Attachment, Chat, ChatError, EarlierMessage, Incoming, Place
from agent.audience import Reach
from agent.question import MAX_FILE_BYTES, MAX_FILES, File, Remark
from agent.report.wording import counted
from agent.syntax import links
from bot.jobs import endings
from bot.jobs.worker import WORK, Worker
from bot.messaging.calls import DAY, retry_chat, send_private, sentence
from bot.messaging.origin import ChatOrigin, deletion_key
from bot.settings import Settings
from bot.team import reach
from storage import jobs, receipts, runs, threads, watches
from storage.jobs import JobRecord
from storage.sql import Sql
from storage.threads import forgotten_until

log = logging.getLogger(__name__)

OPENING_SECONDS = 3600
MAX_EARLIER_BYTES = 50_000_000
MAX_NAMED_FILES = 20  # of those that are not read; any more are counted
MAX_CHARACTERS = 400_000  # of the thread, and again of what is linked
MAX_LINKS = 10
RECENT_MESSAGES = 10  # whose links are followed
LOOK_UP_SECONDS = 2
READING_SECONDS = 15
FETCHING_SECONDS = 60


@dataclass
class ChatSources:
    """What a question can draw on: the thread, what it forwards and links to, and their files."""

    remarks: list[Remark] = field(default_factory=list)
    files: list[File] = field(default_factory=list)  # also all that was not read, each with its `problem`


async def open_place(worker: Worker, chat: Chat, job: JobRecord) -> Place | None:
    """Where the job is answered. With nowhere to answer, it fails and its asker is told."""
    asked = ChatOrigin.of(job)
    if asked.place or job.over:
        return asked.place
    try:
        asked.place = await _open(chat, asked, job.question.text)
        asked.link = await _link(chat, asked.place)
    except ChatError as error:
        where = "send you a direct message" if asked.private else "answer there"
        await worker.persist(
            _fail, job.id, f"I cannot {where}, so I have not started. {sentence(error)}", worker.hooks
        )
        worker.signals.ring(WORK)
        return None
    return asked.place if await worker.persist(_move, job.id, asked, asked.place) else None


async def prepare(worker: Worker, chat: Chat, job_id: str) -> None:
    job = await worker.recall(jobs.get, job_id)  # afresh, since opening may have moved it to a DM
    if job is None or job.ready or job.over:
        return
    asked = ChatOrigin.of(job)
    found, allowed, is_public = await asyncio.gather(
        _gather(worker, chat, job), reach.of_readers(worker, chat, asked), _in_public_channel(chat, asked)
    )
    await worker.persist(_make_ready, worker.settings, job.id, found, allowed, is_public)
    worker.signals.ring(WORK)


async def _in_public_channel(chat: Chat, asked: ChatOrigin) -> bool:
    """Only the operator's page needs to know, so the question hardly waits for it."""
    with suppress(ChatError, TimeoutError):
        async with asyncio.timeout(LOOK_UP_SECONDS):
            return not asked.is_direct and bool(await chat.public_among([asked.incoming.place.channel]))
    return False


async def _open(chat: Chat, asked: ChatOrigin, title: str) -> Place:
    async def open_thread(private: bool) -> Place:
        return await retry_chat(lambda: chat.open_thread(asked.incoming, title, private), OPENING_SECONDS)

    try:
        return await open_thread(asked.private)
    except ChatError as error:
        if not asked.private:
            with suppress(ChatError):
                place = await open_thread(private=True)
                asked.private = True
                said = f"I cannot answer there, so I will answer by direct message. {sentence(error)}"
                await send_private(chat, asked.incoming, said)
                return place
        raise


async def _link(chat: Chat, place: Place) -> str:
    async def link() -> str:
        return chat.link(place)

    return await retry_chat(link, DAY)


def _move(sql: Sql, job_id: str, asked: ChatOrigin, place: Place) -> bool:
    job = jobs.get(sql, job_id)
    if job is None or job.over:
        return False
    asked.formats = ChatOrigin.of(job).formats  # one may have been wished for meanwhile
    return jobs.update(sql, job_id, thread=place.key, origin=asked.model_dump_json())


def _make_ready(
    sql: Sql, settings: Settings, job_id: str, found: ChatSources, allowed: Reach, is_public: bool
) -> None:
    job = jobs.get(sql, job_id)
    if job is None or job.over or job.ready:
        return
    asked = ChatOrigin.of(job)
    asked.in_public_channel = is_public
    said = {(each.url, each.author, each.text): each for each in job.question.remarks + found.remarks}
    keys = {key: deletion_key(asked.incoming.place, each.message_id) for key, each in said.items()}
    deletions = receipts.claimed(sql, list(keys.values()))  # some may have come since the messages were read
    deleted = [said.pop(key) for key in keys if keys[key] in deletions]
    deleted_urls = {each.url for each in deleted if each.url}
    asked.incoming.quoted = []  # they are remarks now, and one copy is easier to erase
    for watch in watches.in_thread(sql, job.thread):
        if watch.job_id == job_id and watch.origin:
            watcher = ChatOrigin.model_validate_json(watch.origin)
            watcher.incoming.quoted = []
            watches.update(sql, watch.id, origin=watcher.model_dump_json())
    job.question = reach.confined(sql, settings, asked, job.question, allowed)
    threads.save_remarks(sql, job, list(said.values()))
    runs.add_files(sql, job_id, [file for file in found.files if file.posted_in not in deleted_urls])
    jobs.update(sql, job_id, origin=asked.model_dump_json(), ready=True)


def _fail(sql: Sql, job_id: str, reason: str, hooks: endings.Hooks) -> None:
    if (job := jobs.get(sql, job_id)) and not job.over:
        endings.fail(sql, job, reason, hooks)


async def _gather(worker: Worker, chat: Chat, job: JobRecord) -> ChatSources:
    asked, question = ChatOrigin.of(job), job.question.text
    incoming, unread = asked.message, list[File]()
    earlier = await _earlier(chat, incoming, unread) if _has_thread(asked) else []
    earlier, forgotten = await worker.recall(_still_to_read, job, earlier)
    if forgotten:
        unread.append(File(name=counted(forgotten, "earlier message"), problem="I was asked to forget that"))
    earlier = _within_bound(earlier, "earlier", unread)
    texts = [question, *(each.text for each in [*incoming.quoted, *earlier[::-1][:RECENT_MESSAGES]])]
    linked = _within_bound(await _linked(chat, incoming, texts, unread), "linked", unread)
    messages = [*earlier, *linked, *incoming.quoted]  # the last matter most
    own, posted = await asyncio.gather(
        _own_files(chat, incoming.attachments), _posted_files(chat, messages, incoming.attachments)
    )
    remarks = [_remark(each) for each in messages if each.text or each.attachments]
    return ChatSources(remarks, [*own, *posted, *unread])


def _has_thread(asked: ChatOrigin) -> bool:
    incoming = asked.incoming
    # A DM holds only what the bot has heard. A thread in one starts with no memory of the message above it.
    is_known = incoming.kind == "direct" and not incoming.place.thread
    return not (is_known or incoming.kind in ("command", "verify"))


async def _earlier(chat: Chat, incoming: Incoming, unread: list[File]) -> list[EarlierMessage]:
    try:
        messages = await retry_chat(lambda: chat.earlier_messages(incoming), READING_SECONDS)
    except ChatError as error:
        log.warning("The earlier messages could not be read: %s", error)
        if incoming.place.thread:
            unread.append(File(name="The earlier messages of this thread", problem=_why(error)))
        return []
    if len(messages) >= MAX_EARLIER:
        unread.append(File(name="Any older messages", problem=f"only the last {MAX_EARLIER} are read"))
    return messages[-MAX_EARLIER:]


def _still_to_read(sql: Sql, job: JobRecord, said: list[EarlierMessage]) -> tuple[list[EarlierMessage], int]:
    """Without the questions that the thread's memory has, and the forgotten messages, which are counted."""
    taken = (each for each in jobs.in_thread(sql, job.thread) if each.status not in ("failed", "stopped"))
    known = {each.message_id for each in taken} - {""}
    said = [each for each in said if each.message_id not in known]
    thread = ChatOrigin.of(job).incoming.place.key
    until = forgotten_until(sql, job.namespace, thread, {each.author_id for each in said})
    kept = [
        each for each in said if (each.said_at.timestamp() if each.said_at else 0) >= until[each.author_id]
    ]
    return kept, len(said) - len(kept)


async def _linked(
    chat: Chat, incoming: Incoming, texts: list[str], unread: list[File]
) -> list[EarlierMessage]:
    messages: list[EarlierMessage] = []
    followed = 0
    for url in dict.fromkeys(url for text in texts for url in links(text)):
        if followed == MAX_LINKS:
            unread.append(File(name="Any further linked messages", problem=f"only {MAX_LINKS} are followed"))
            break
        try:
            found = await retry_chat(partial(chat.linked_messages, incoming, url), READING_SECONDS)
        except ChatError as error:
            unread.append(File(name=url, problem=_why(error)))
            found = []
        if found is not None:
            followed += 1
            messages[:0] = found
    return messages


def _within_bound(messages: list[EarlierMessage], kind: str, unread: list[File]) -> list[EarlierMessage]:
    """The last ones, each of them whole."""
    start, room = len(messages), MAX_CHARACTERS
    while start and (room := room - len(messages[start - 1].text)) >= 0:
        start -= 1
    if start:
        why = f"only the last {MAX_CHARACTERS:,} characters are read"
        unread.append(File(name=counted(start, f"{kind} message"), problem=why))
    return messages[start:]


def _remark(message: EarlierMessage) -> Remark:
    fields = message.model_dump(include=set(Remark.model_fields))
    fields["text"] = message.text or ", ".join(each.name for each in message.attachments)
    for name in ("author", "text"):  # JSON can carry half a surrogate pair, which no database takes
        fields[name] = fields[name].replace("\0", "").encode(errors="replace").decode()
    return Remark(**fields)


async def _own_files(chat: Chat, attachments: list[Attachment]) -> list[File]:
    files = await asyncio.gather(*(_file(chat, each) for each in attachments[:MAX_FILES]))
    too_many = f"only the first {MAX_FILES} files of a message are read"
    return files + [File(name=each.name, problem=too_many) for each in attachments[MAX_FILES:]]


async def _posted_files(chat: Chat, messages: list[EarlierMessage], own: list[Attachment]) -> list[File]:
    """The latest first. One that was posted in two messages is read once."""
    posted = {each.reference: (each, message.url) for message in messages for each in message.attachments}
    for attachment in own:
        posted.pop(attachment.reference, None)
    chosen: list[Awaitable[File]] = []
    unread, room = [], MAX_EARLIER_BYTES
    why = f"only the last {MAX_FILES} files of other messages are read, up to {MAX_EARLIER_BYTES // 10**6} MB"
    for attachment, url in reversed(posted.values()):
        size = MAX_FILE_BYTES if attachment.size is None else attachment.size
        if size > MAX_FILE_BYTES:
            unread.append(await _file(chat, attachment, url))
        elif len(chosen) < MAX_FILES and size <= room:
            chosen.append(_file(chat, attachment, url))
            room -= size
        else:
            unread.append(File(name=attachment.name, problem=why, posted_in=url))
    if rest := unread[MAX_NAMED_FILES:]:
        unread[MAX_NAMED_FILES:] = [File(name=counted(len(rest), "older file"), problem=why)]
    return [*await asyncio.gather(*chosen), *unread]


async def _file(chat: Chat, attachment: Attachment, posted_in: str = "") -> File:
    file = File(name=attachment.name, posted_in=posted_in)
    if (attachment.size or 0) > MAX_FILE_BYTES:
        file.problem = f"it is larger than {MAX_FILE_BYTES // 10**6} MB"
        return file
    try:
        async with asyncio.timeout(FETCHING_SECONDS):
            file.content = await retry_chat(lambda: chat.download(attachment, MAX_FILE_BYTES), 15)
    except ChatError as error:
        file.problem = _why(error)
    except TimeoutError:
        file.problem = f"it did not download within {FETCHING_SECONDS} s"
    return file


def _why(error: ChatError) -> str:
    return str(error).rstrip(".")
