"""Markdown, read as the plain text that it renders to."""

import re

from lxml.html import defs
from markdown_it import MarkdownIt

from agent.reading.document import Document
from agent.reading.html.hidden import remove_unseen
from agent.reading.html.links import web_links
from agent.reading.html.metadata import parse_date
from agent.reading.html.tree import parse_markup
from agent.reading.html.walk import Segment, Walk
from agent.reading.passages import Block, assemble

# Anything else in angle brackets is a placeholder, such as <name>, and belongs to the text.
TAGS = (defs.tags | {"details", "summary", "picture", "svg"}) - {
    "title",
    "object",
    "select",
    "textarea",
    "dir",
}
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*\n", re.DOTALL)


def read_markdown(text: str, url: str = "") -> Document:
    fields: dict[str, str] = {}
    if front := FRONT_MATTER.match(text):
        text = text[front.end() :]
        fields = {name: value.strip("\"' \t") for name, value in re.findall(r"(?m)^(\w+):(.*)", front[1])}
    segments = _segments(MarkdownIt("commonmark").enable("table").render(text))
    blocks = [block for segment in segments for block in segment.blocks]
    document = assemble(blocks, fields.get("title") or next((b.text for b in blocks if b.level == 1), ""))
    document.published, document.links = parse_date(fields.get("date", "")), web_links(segments, url)
    return document


def fragment_blocks(markup: str) -> list[Block]:
    """All the visible text of a piece of HTML."""
    return [block for segment in _segments(markup) for block in segment.blocks]


def _segments(markup: str) -> list[Segment]:
    escaped = re.sub(
        r"<(/?([A-Za-z][\w-]*))", lambda tag: tag[0] if tag[2].lower() in TAGS else f"&lt;{tag[1]}", markup
    )
    root = parse_markup(f"<body>{escaped}")
    remove_unseen(root)
    return Walk(root).segments
