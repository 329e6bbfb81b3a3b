"""A web page as a document."""

import re

from agent.reading.charset import decode
from agent.reading.document import Document
from agent.reading.html.tree import parse_markup, remove_unseen
from agent.reading.html.walk import Walk
from agent.reading.passages import assemble


def read_html(content: bytes, url: str, charset: str | None = None) -> Document:
    declared = re.search(rb"charset=[\"']?([\w-]+)", content[:4000])
    root = parse_markup(decode(content, charset or (declared[1].decode() if declared else None)))
    title = root.findtext(".//title") or ""
    remove_unseen(root)
    main = next(iter(root.xpath("//main | //*[@role='main']")), root)
    return assemble((block for segment in Walk(main).segments for block in segment.blocks), title)
