"""What a run starts from: its first state, and the question's files, links and thread as sources."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from urllib.parse import quote

from agent import syntax
from agent.budget import Budget, Limits
from agent.events import Reading
from agent.models.chain import ModelChain
from agent.models.protocol import Model
from agent.question import File, Memory, Question, Remark, checked_question
from agent.reading.document import THREAD, Document, DocumentStore, Posting
from agent.reading.figures import IMAGE
from agent.reading.passages import one_line
from agent.report.ledger import Ledger
from agent.report.wording import is_web_link, source_name
from agent.search.filters import split_filters
from agent.search.history.conversations import as_posted
from agent.sources import Sources
from agent.state import RunState
from agent.tools.showing import present
from agent.tools.tool import ToolContext


def first_state(question: Question, memory: Memory, limits: Limits) -> RunState:
    today = date.today()
    if question.is_new_topic:
        memory = Memory(ledger=Ledger(ids_used=memory.ledger.ids_used))
    again = _last_question(question, memory) if syntax.is_refresh(question.text) else None
    question = again or question
    text = checked_question(question.text)
    topic, filters = split_filters(text, today)
    state = RunState(
        question=question,
        topic=topic.strip() or text,
        today=today,
        filters=filters,
        named_sites=list(filters.sites),
        refresh=bool(again) or question.task == "verify",
        earlier_reports=memory.reports,
        ledger=memory.ledger.model_copy(deep=True),
        budget=Budget(limits=limits.deepened() if question.task == "deep" else limits),
    )
    if again:
        state.ledger.passages, state.ledger.computations = {}, {}
    for remark in question.remarks:
        state.ledger.seen_urls.update(syntax.links(remark.text))
    state.admit(state.topic)
    return state


def _last_question(refresh: Question, memory: Memory) -> Question | None:
    last = next((each for each in reversed(memory.reports) if each.asks_anew), None)
    if last is None:
        return None
    return refresh.model_copy(
        update={"text": last.question, "task": "verify" if last.claims else refresh.task}
    )


OPENED_LINKS = 8  # any more are left for the run to open
EARLIER_IMAGES = 3  # each costs every question a model call


async def open_supplied(
    files: Sequence[File], sources: Sources, model: Model | None, context: ToolContext
) -> None:
    """Each becomes a source, or is on record as unread. Earlier files come latest first."""
    state = context.state
    state.closed_links = [file.name for file in files if file.problem and is_web_link(file.name)]
    own: dict[str, File] = {}
    for file in files:
        if not file.posted_in:
            url = _address(file)
            own[_address(file, str(len(own) + 1)) if url in own else url] = file

    async def opened(url: str) -> Document:
        context.emit(Reading(url=url, name=source_name(url)))
        if url in own:
            return await _read(own[url], url, sources, model, state)
        document = await fetched(url)
        for reading in syntax.other_readings(url, state.topic) if document.status == "not_found" else ():
            if (other := await fetched(reading)).status == "read":
                state.topic = state.topic.replace(reading, f"<{reading}>")  # so that later steps agree
                state.admit(state.topic)
                return other
        return document

    async def fetched(url: str) -> Document:
        public = url in state.ledger.public_urls
        return await sources.open(url, public=public, refresh=True)

    links = [url for url in syntax.links(state.topic) if not state.is_chat_link(url)]
    documents = await asyncio.gather(*map(opened, [*own, *links[:OPENED_LINKS]]))
    for source in state.ledger.sources.values() if documents else []:
        source.supplied = False  # "this file" is now the new one
    for document in documents:
        await present(document, [], context)
        state.ledger.sources[document.url].supplied = True
    for url, file in own.items():
        state.ledger.sources[url].file_hash = _hash(file)
    remembered = {source.file_hash for source in state.ledger.sources.values()}
    earlier = [file for file in files if file.posted_in and (file.problem or _hash(file) not in remembered)]
    await _open_thread(earlier, sources, model, context)


async def _open_thread(
    files: Sequence[File], sources: Sources, model: Model | None, context: ToolContext
) -> None:
    state, ledger = context.state, context.state.ledger
    passed_over = [file for file in files if re.match(IMAGE, file.content)][EARLIER_IMAGES:]
    too_old = {"problem": f"only the thread's last {EARLIER_IMAGES} images are read"}
    files = [file.model_copy(update=too_old) if file in passed_over else file for file in files]
    documents = await asyncio.gather(*(_earlier_file(file, sources, model, state) for file in files))
    if (messages := await asyncio.to_thread(_thread, state.question.remarks)).passages:
        documents.append(messages)
    cited = {(each.url, each.passage) for report in state.earlier_reports for each in report.citations}
    for document in documents:
        ledger.record_document(document).of_thread = True
        if document.status == "read":
            await context.hooks.shelf.put(document)
        for passage in document.passages:
            if (passage.cited_as(document.url), passage.text) in cited:
                ledger.record_passage(document.url, passage)


async def _earlier_file(file: File, sources: Sources, model: Model | None, state: RunState) -> Document:
    folder = hashlib.sha256(file.posted_in.encode() + file.content).hexdigest()[:6]
    document = await _read(file, _address(file, folder), sources, model, state)
    postings = (posting(remark) for remark in state.question.remarks if remark.url == file.posted_in)
    posted = next(postings, Posting(url=file.posted_in))
    document.passages = [passage.model_copy(update={"posted": posted}) for passage in document.passages]
    return document


async def _read(file: File, url: str, sources: Sources, model: Model | None, state: RunState) -> Document:
    if file.problem:
        return Document(url=url, title=file.name, status="unreadable", reason=file.problem)
    reader = sources.reader
    if not re.match(IMAGE, file.content):
        document = await reader.open_file(file.name, file.content, url)
        document.original_hash = _hash(file) if document.original else ""
        return document
    seeing = None
    if state.question.use_model and not state.budget.is_spent:
        seeing = reader.vision or (await model.seeing() if isinstance(model, ModelChain) else None)
    document, usage = await reader.open_image(file.name, file.content, url, seeing, state.topic)
    state.budget.charge(usage)
    return document


def _hash(file: File) -> str:
    return hashlib.sha256(file.content).hexdigest()


def _address(file: File, folder: str = "") -> str:
    name = quote(file.name, safe="" if is_web_link(file.name) else "/")
    return f"attachment:{folder}/{name}" if folder else f"attachment:{name}"


class ShelfWithThread:
    """Gives the question's messages like any stored document, and never stores them."""

    def __init__(self, shelf: DocumentStore, question: Question) -> None:
        self._shelf, self._remarks = shelf, question.remarks

    @cached_property
    def _messages(self) -> dict[str, Document]:
        document = _thread(self._remarks)
        return {document.digest: document}

    async def put(self, document: Document) -> None:
        if document.url != THREAD:
            await self._shelf.put(document)

    async def get(self, digest: str) -> Document | None:
        return self._messages.get(digest) or await self._shelf.get(digest)


def _thread(remarks: Sequence[Remark]) -> Document:
    """Every question brings the thread afresh."""
    return as_posted(THREAD, "Messages in this thread", [(posting(each), each.text) for each in remarks])


def posting(remark: Remark) -> Posting:
    return Posting(url=remark.url, author=one_line(remark.author), at=remark.said_at)
