"""Tells what a file is from its content, and hands it to its parser."""

import re

from agent.reading.charset import decode
from agent.reading.document import Document
from agent.reading.passages import Block, assemble


def parse(content: bytes, name: str, url: str, content_type: str = "") -> Document:
    if b"%PDF-" in content[:1024]:
        from agent.reading.formats.pdf import read_pdf

        return read_pdf(content)
    if re.search(rb"(?i)<(!doctype html|html|body)", content[:1024]) or "html" in content_type:
        from agent.reading.html.page import read_html

        return read_html(content, url)
    if name.endswith(".md"):
        from agent.reading.formats.markdown import read_markdown

        return read_markdown(decode(content))
    return assemble(Block(text) for text in re.split(r"\n\s*\n", decode(content)))
