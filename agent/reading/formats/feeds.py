"""News feeds, and the text of any other XML."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag

from agent.reading.document import Document, Link
from agent.reading.formats.markdown import fragment_blocks
from agent.reading.passages import Block, assemble


def read_xml(text: str) -> Document:
    soup = BeautifulSoup(re.sub(r"^\s*<\?xml[^>]*>", "", text), "xml")
    entries = soup.select("rss item, feed entry, RDF item")
    blocks = (block for entry in entries for block in _entry(entry)) if entries else _leaves(soup)
    document = assemble(blocks, _field(soup, "title"))
    links = ((_address(entry), _field(entry, "title")) for entry in entries)
    document.links = [Link(url=url, text=title) for url, title in links if url.startswith("http")]
    return document


def _entry(entry: Tag) -> Iterator[Block]:
    yield Block(_field(entry, "title"), "heading", level=1)
    yield Block(_field(entry, "pubDate", "published", "updated", "date"))
    yield from fragment_blocks(_field(entry, "encoded", "content", "description", "summary"))


def _leaves(soup: BeautifulSoup) -> Iterator[Block]:
    """Each element that has text of its own, or only attributes, as a line under its name."""
    waiting = soup.find_all(recursive=False)
    while waiting:
        tag = waiting.pop()
        has_text = any(text.strip() for text in tag.find_all(string=True, recursive=False))
        facts = [f"{name}={value}" for name, value in tag.attrs.items() if not name.startswith("xml")]
        if content := " ".join([*facts, *(tag.get_text().split() if has_text else ())]):
            yield Block(f"{tag.name}: {content}", "line")
        if not has_text:
            waiting += reversed(tag.find_all(recursive=False))


def _field(parent: Tag, *names: str) -> str:
    texts = (tag.get_text().strip() for name in names if (tag := parent.find(name)))
    return next(filter(None, texts), "")


def _address(entry: Tag) -> str:
    link = entry.find("link")
    return str(link.get("href") or link.get_text().strip()) if link else ""
