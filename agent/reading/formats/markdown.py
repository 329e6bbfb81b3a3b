"""Markdown, read as the plain text that it renders to."""

import re

from markdown_it import MarkdownIt

from agent.reading.document import Document
from agent.reading.html.tree import parse_markup, remove_unseen
from agent.reading.html.walk import Walk
from agent.reading.passages import assemble

FRONT_MATTER = re.compile(r"---\n(\w[\w-]*:.*?)\n---\n", re.DOTALL)


def read_markdown(text: str) -> Document:
    title = ""
    if front := FRONT_MATTER.match(text):
        text = text[front.end() :]
        title = "".join(re.findall(r"(?m)^title:(.*)", front[1])[:1]).strip("\"' ")
    root = parse_markup(MarkdownIt("commonmark").enable("table").render(text))
    remove_unseen(root)
    blocks = [block for segment in Walk(root).segments for block in segment.blocks]
    return assemble(blocks, title or next((block.text for block in blocks if block.level == 1), ""))
