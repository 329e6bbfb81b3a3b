"""A real page that can be edited, in its markup."""

import re
from collections.abc import Callable, Iterator

import lxml.html
from lxml.html import HtmlElement

from agent.reading.charset import decode

INLINE = {"a", "b", "i", "em", "strong", "span", "u", "sup", "sub", "code", "small", "abbr", "time", "mark"}
UNSEEN = {"script", "style", "noscript", "template", "title"}


class NotApplicable(Exception):
    """This page has nothing for the edit to work on."""


def tidy(text: str) -> str:
    return " ".join(text.split())


class Markup:
    def __init__(self, content: bytes) -> None:
        self.root = lxml.html.document_fromstring(re.sub(r"^\s*<\?xml.*?>", "", decode(content)))

    def __bytes__(self) -> bytes:
        return lxml.html.tostring(self.root, doctype="<!DOCTYPE html>")

    def blocks(self) -> Iterator[HtmlElement]:
        """The elements that hold text and no other block."""
        for element in self.root.body.iter("*"):
            is_leaf = all(child.tag in INLINE for child in element.iterdescendants("*"))
            if is_leaf and element.tag not in INLINE | UNSEEN and element.text_content().strip():
                yield element

    def holders(self, sentence: str) -> list[HtmlElement]:
        return [block for block in self.blocks() if tidy(sentence) in tidy(block.text_content())]

    def rewrite(self, sentence: str, new: str) -> None:
        holders = self.holders(sentence)
        if not holders or tidy(sentence) == tidy(new):
            raise NotApplicable
        pattern = re.compile(r"\s+".join(map(re.escape, sentence.split())))
        for block in holders:
            if not change_text(block, lambda text: pattern.sub(lambda _: new, text)):
                block.text, block[:] = pattern.sub(lambda _: new, block.text_content()), []


def change_text(block: HtmlElement, change: Callable[[str], str]) -> bool:
    """Applies `change` to each run of text, and says whether it made a difference."""
    before = block.text_content()
    for element in block.iter("*"):
        element.text = element.text and change(element.text)
        if element is not block:
            element.tail = element.tail and change(element.tail)
    return block.text_content() != before
