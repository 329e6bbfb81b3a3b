"""The outbox. A message is sent only if its transaction commits, and each part once, whatever fails."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from pydantic import BaseModel

from adapters.chat import Answer, Chat, ChatError, Gone, Incoming, Notice, Part, Place
from agent.errors import InputError
from bot import logs
from bot.jobs.worker import WORK, Worker
from bot.messaging import uploads
from bot.messaging.calls import DAY, look_up, retry_chat, send_private, sentence, uninterrupted
from bot.messaging.origin import ChatOrigin
from bot.messaging.uploads import Upload
from storage import chat_state, jobs, receipts, watches
from storage.chat_state import Outgoing
from storage.jobs import JobRecord
from storage.sql import Sql

if TYPE_CHECKING:  # the terminal queues messages too, and needs no Prometheus
    from bot.metrics import Metrics

log = logging.getLogger(__name__)

UPLOAD_SECONDS = 600  # the thread's later messages wait behind a file
REPEAT_SECONDS = 60  # within which a second wish for one file is a double click


class OutboxMessage(BaseModel):
    place: Place | None  # None: no thread could be opened for it, or it is a file, which follows its report
    content: Answer | Notice | Upload
    asker: Incoming | None = None  # who gets it by DM if the thread will not take it
    diverted: bool = False  # to that DM
    parts: list[Part] | None = None  # rendered once, so that an upgrade cannot shift the breaks

    def stored(self) -> str:
        return self.model_dump_json(exclude_computed_fields=True)


def queue_message(sql: Sql, place: Place, content: Answer | Notice) -> None:
    """Ring `WORK` afterwards, or it waits for up to a second."""
    message = OutboxMessage(place=place, content=content)
    chat_state.add_outgoing(sql, secrets.token_hex(8), place.platform, place.key, message.stored())


def queue_upload(sql: Sql, job: JobRecord, upload: Upload) -> bool:
    """False if that file is on its way, or has only just been asked for."""
    receipts.release(sql, upload.receipt, older_than=REPEAT_SECONDS)
    is_waiting = any(
        each.key.startswith(f"{upload.receipt}.") for each in chat_state.outgoing_in_thread(sql, job.thread)
    )
    if is_waiting or not receipts.claim(sql, upload.receipt):
        return False
    key, letter = f"{upload.receipt}.{secrets.token_hex(4)}", OutboxMessage(place=None, content=upload)
    chat_state.add_outgoing(sql, key, job.namespace, job.thread, letter.stored())
    return True


class OutboxSender:
    def __init__(self, worker: Worker, chats: dict[str, Chat], metrics: "Metrics") -> None:
        self._worker = worker
        self._chats = chats
        self._metrics = metrics
        self._making = asyncio.Lock()  # one file at a time, which bounds the memory that they take

    async def collect(self) -> None:
        for key in await self._worker.store.write(
            chat_state.claim_outgoing, self._worker.id, list(self._chats)
        ):
            self._worker.spawn(f"outbox {key}", partial(self._deliver, key))

    async def _deliver(self, key: str) -> None:
        if outgoing := await self._worker.store.read(chat_state.get_outgoing, key, self._worker.id):
            delivery = _Delivery(self._worker, self._chats[outgoing.platform], outgoing, self._making)
            outcome = await delivery.run()
            self._metrics.letters.labels(outcome).inc()
            self._worker.signals.ring(WORK, key)


class _Delivery:
    def __init__(self, worker: Worker, chat: Chat, outgoing: Outgoing, making: asyncio.Lock) -> None:
        self._worker = worker
        self._chat = chat
        self._outgoing = outgoing
        self._making = making
        self._message = OutboxMessage.model_validate_json(outgoing.letter)
        self._is_own = True  # until the thread is forgotten, or another worker takes over

    async def run(self) -> str:
        content = self._message.content
        logs.JOB.set(content.job_id or None)
        outcome = await (self._upload(content) if isinstance(content, Upload) else self._say(content))
        if not self._is_own:
            return "dropped"
        await self._worker.persist(chat_state.remove_outgoing, self._outgoing.key)
        return outcome

    async def _say(self, content: Answer | Notice) -> str:
        try:
            await self._send_somewhere(content)
        except ChatError as error:
            log.error("A message could not be delivered: %s", error)
            await self._apologise(content, error)
            return "undeliverable"
        return "diverted" if self._message.diverted else "posted"

    async def _upload(self, upload: Upload) -> str:
        """A file is never diverted: it goes where its report is, or its asker is told why not."""
        if self._outgoing.sent:
            return "posted"
        try:
            async with self._making:
                made = await uploads.make(self._worker, self._chat, upload)
            if made is None:
                return "dropped"

            async def attempt() -> None:
                if self._outgoing.posting:
                    await asyncio.sleep(self._chat.seconds_until_file_shows)
                await uninterrupted(self._once(made.place, partial(self._chat.upload, *made)))

            await retry_chat(attempt, UPLOAD_SECONDS)
        except (ChatError, InputError) as error:
            log.warning("A file could not be sent (%s).", type(error).__name__)
            await self._worker.persist(receipts.release, upload.receipt)
            await send_private(self._chat, upload.asker, upload.apology(error))
            return "undeliverable"
        return "posted"

    async def _send_somewhere(self, content: Answer | Notice) -> None:
        """In its thread, or else by DM."""
        message = self._message
        if message.place is None:
            raise ChatError("I have nowhere to post it.")
        message.parts = message.parts or self._render(content)
        try:
            await self._send(message.place, message.parts)
        except ChatError as error:
            ended = isinstance(error, Gone) and await self._worker.persist(_end_watches, message.place)
            if message.diverted or not (direct := await self._direct_place()):
                raise
            if isinstance(content, Answer) and not self._outgoing.sent:
                await self._worker.persist(_note_diversion, content.job_id, direct)
            said = f"I could not post this where you asked, so it comes here. {sentence(error)}"
            note = Notice(text=f"{said} The watch there has ended." if ended else said)
            message.parts[self._outgoing.sent : self._outgoing.sent] = self._render(note)
            message.place, message.diverted, self._outgoing.posting = direct, True, False
            await self._send(direct, message.parts)

    async def _direct_place(self) -> Place | None:
        asker, content = self._message.asker, self._message.content
        if asker is None:
            return None
        title = content.report.question if isinstance(content, Answer) else asker.text
        try:
            place = await retry_chat(lambda: self._chat.open_thread(asker, title, True), 600)
        except ChatError:
            return None
        return place if place != self._message.place else None

    async def _send(self, place: Place, parts: list[Part]) -> None:
        def post(key: str) -> Awaitable[str]:
            return self._chat.post(place, parts[self._outgoing.sent], key)

        while self._is_own and self._outgoing.sent < len(parts):
            await retry_chat(lambda: uninterrupted(self._once(place, post)), DAY)

    async def _once(self, place: Place, send: Callable[[str], Awaitable[object]]) -> None:
        """Sends the next part under its key, unless an earlier try has."""
        outgoing = self._outgoing
        key = f"{outgoing.key}-{outgoing.sent}"
        if not (outgoing.posting and await look_up(self._chat, place, key)):
            outgoing.posting = True
            if not await self._save():
                return
            await send(key)
        outgoing.sent, outgoing.posting = outgoing.sent + 1, False
        await self._save()

    async def _save(self) -> bool:
        self._outgoing.letter = self._message.stored()
        self._is_own = await self._worker.persist(chat_state.save_outgoing, self._outgoing, self._worker.id)
        return self._is_own

    def _render(self, content: Answer | Notice) -> list[Part]:
        try:
            return self._chat.render(content)
        except Exception as error:
            log.exception("A message could not be laid out.")
            if isinstance(content, Answer):
                return self._render(Notice(text=content.report.markdown, job_id=content.job_id))
            raise ChatError("It could not be laid out.") from error

    async def _apologise(self, content: Answer | Notice, error: ChatError) -> None:
        asker = self._message.asker
        if asker is None:
            return
        if isinstance(content, Answer) and self._message.place is None:  # stopped before it had a thread
            content = Notice(text=content.report.message or "Stopped.")
        elif isinstance(content, Answer):
            what = "all of the answer" if self._outgoing.sent else "the answer"
            content = Notice(text=f"I could not post {what} to your question. {sentence(error)}")
        await send_private(self._chat, asker, content)


def _note_diversion(sql: Sql, job_id: str, direct: Place) -> None:
    if (job := jobs.get(sql, job_id)) and job.origin:
        asked = ChatOrigin.of(job).model_copy(update={"diverted_to": direct})
        jobs.update(sql, job_id, origin=asked.model_dump_json())


def _end_watches(sql: Sql, place: Place) -> bool:
    ended = watches.in_thread(sql, place.key)
    for watch in ended:
        watches.remove(sql, watch.id)
    return bool(ended)
