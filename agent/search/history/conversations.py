"""Chat messages as a document: those of the thread, of a channel's history, or of an export."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from markdown_it import MarkdownIt

from agent.question import Remark
from agent.reading.document import Document, Passage, Posting
from agent.reading.passages import Block, assemble, one_line
from agent.search.history.index import ChatMessage


def conversation(url: str, title: str, messages: Sequence[Remark | ChatMessage]) -> Document:
    """No passage spans two messages, and each has its byline. Blocks."""
    texts: list[str] = []
    passages: list[Passage] = []
    tables = 0
    for message in messages:
        said, posted = _parsed(message.text), posting(message)
        texts += [f"{posted.byline}\n{said.text}"] if said.passages else []
        for passage in said.passages:
            parts = tuple(part.model_copy(update={"number": tables + part.number}) for part in passage.tables)
            context = " > ".join(filter(None, [posted.byline, passage.context]))
            passages.append(Passage(text=passage.text, context=context, tables=parts, posted=posted))
        tables += len({part.number for passage in said.passages for part in passage.tables})
    days = [message.at.date() for message in messages if isinstance(message, ChatMessage)]
    text = "\n\n".join(texts)
    return Document(url=url, title=title, text=text, passages=passages, published=max(days, default=None))


def posting(message: Remark | ChatMessage) -> Posting:
    author = one_line(message.author)
    if isinstance(message, Remark):
        return Posting(url=message.url, author=author, at=message.said_at)
    channel = one_line(message.channel) or "chat"
    return Posting(url=message.url, author=author, at=message.at, channel=channel, thread=message.thread)


@lru_cache(maxsize=2048)
def _parsed(text: str) -> Document:
    return assemble(_blocks(text.encode(errors="replace").decode()))


def _blocks(text: str) -> Iterator[Block]:
    """Tables become tables. The rest stays as it was typed."""
    lines, end = text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 0
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table") if "|" in text else None
    for token in markdown.parse(text) if markdown else []:
        if markdown and token.type == "table_open" and token.map:
            from agent.reading.formats.prose import fragment_blocks  # slow to load

            yield Block("\n".join(lines[end : token.map[0]]))
            yield from fragment_blocks(
                markdown.render("\n".join(lines[token.map[0] : (end := token.map[1])]))
            )
    yield Block("\n".join(lines[end:]))
