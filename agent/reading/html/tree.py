"""Markup as a tree."""

import re
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element
# Sphinx wraps each token of code in a span. They are most of a page's elements, and so of its cost.
SPHINX_TOKEN = re.compile(rb'<span class="(?:pre|[a-z][a-z12]?)">([^<]*)</span>')


def parse_markup(markup: str) -> Element:
    # Browsers read on past these end tags, and libxml2 does not.
    content = re.sub(rb"</(?:body|html|BODY|HTML)\s*>", b"", markup.encode(errors="replace"))
    if b"documentation_options.js" in content[:5000]:
        content = b"".join(SPHINX_TOKEN.split(content))
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    root = etree.fromstring(content, parser) if content.strip() else None
    if root is None:
        return etree.Element("html")
    for head in root.findall("head"):
        if next(head.iter("body", "div", "p"), None) is not None:
            head.tag = "div"  # after an unknown tag in the head, libxml2 can leave the whole page in there
    return root


def text_of(element: Element) -> str:
    if len(element) == 0:
        return element.text or ""
    return str(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


def remove(root: Element, elements: list[Element]) -> None:
    """Takes elements out and leaves the text that follows them."""
    for element in elements:
        element.tag = "removed-element"
    etree.strip_elements(root, "removed-element", with_tail=False)
