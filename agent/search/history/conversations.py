"""Chat messages as a document: those of the thread, of a channel's history, or of an export."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from markdown_it import MarkdownIt

from agent.reading.document import Document, Passage, Posting
from agent.reading.passages import Block, assemble, one_line
from agent.search.history.index import ChatMessage


def conversation(url: str, title: str, messages: Sequence[ChatMessage]) -> Document:
    """Of one channel, dated by its last message. Blocks."""
    document = as_posted(url, title, [(_posting(message), message.text) for message in messages])
    document.published = max((message.at.date() for message in messages), default=None)
    return document


def as_posted(url: str, title: str, messages: Sequence[tuple[Posting, str]]) -> Document:
    """No passage spans two messages, and each has its byline. Blocks."""
    texts: list[str] = []
    passages: list[Passage] = []
    tables = 0
    for posted, text in messages:
        said = _parsed(text)
        texts += [f"{posted.byline}\n{said.text}"] if said.passages else []
        for passage in said.passages:
            parts = tuple(part.model_copy(update={"number": tables + part.number}) for part in passage.tables)
            context = " > ".join(filter(None, [posted.byline, passage.context]))
            passages.append(Passage(text=passage.text, context=context, tables=parts, posted=posted))
        tables += len({part.number for passage in said.passages for part in passage.tables})
    return Document(url=url, title=title, text="\n\n".join(texts), passages=passages)


def _posting(message: ChatMessage) -> Posting:
    author, channel = one_line(message.author), one_line(message.channel) or "chat"
    return Posting(url=message.url, author=author, at=message.at, channel=channel)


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
