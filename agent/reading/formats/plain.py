"""Plain text, whose only structure is blank lines and underlined headings."""

import re
from collections.abc import Iterator

from agent.reading.document import Document
from agent.reading.passages import Block, assemble

UNDERLINED = re.compile(r"(?:[=*#-]{3,}\n)?(.*\w.*)\n([=*~^-])\2{2,} *(?:\n|$)")


def read_plain(text: str) -> Document:
    blocks = list(_blocks(text))
    return assemble(blocks, next((block.text for block in blocks[:1] if block.kind == "heading"), ""))


def _blocks(text: str) -> Iterator[Block]:
    underlines: list[str] = []
    for paragraph in re.split(r"\n\s*\n", text.replace("\f", "\n\n")):
        if heading := UNDERLINED.match(paragraph[:300]):
            if heading[2] not in underlines:
                underlines.append(heading[2])
            yield Block(heading[1], "heading", level=underlines.index(heading[2]) + 1)
        yield Block(paragraph[heading.end() if heading else 0 :])
