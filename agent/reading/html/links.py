"""The links that a page offers for reading on."""

import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urljoin

from agent.reading.document import Link
from agent.reading.html.walk import Segment
from agent.reading.passages import one_line

MOST_LINKS = 300
COMPLETE = re.compile(r"https?://[a-z0-9.-]+/\S*")  # most links are, and resolving one is slow
FROM_ROOT = re.compile(r"(?:/[\w%-][\w%.-]*)+/?")  # and so are most others


def web_links(segments: Iterable[Segment], base: str) -> list[Link]:
    """One to each address, in order. Those of a local file lead to other local files too."""
    labels: dict[str, str] = {}
    for segment in segments:
        for href, label in segment.links:
            labels.setdefault(href.strip().partition("#")[0], label)
    schemes = ("http://", "https://", *(["file://"] if base.startswith("file:") else []))
    origin = re.match(r"https?://[^/?#\s]+", base)
    links = []
    for href, label in labels.items():
        with suppress(ValueError):
            if origin and FROM_ROOT.fullmatch(href):
                url = origin[0] + href
            else:
                url = href if COMPLETE.fullmatch(href) else urljoin(base, href)
            if href and url.startswith(schemes) and url != base:
                links.append(Link(url=url, text=one_line(label)[:150]))
        if len(links) == MOST_LINKS:
            break
    return links
