"""A news story or blog post is one run of prose, so more can be said of what is no part of it."""

import re
from collections.abc import Sequence

from agent.reading.html.metadata import Metadata
from agent.reading.html.walk import Segment

OTHER_KINDS = re.compile(r"discussion|qapage|product|collection")
FORUM_PATH = re.compile(r"thread|topic|forum|question|/t/")
POINTER = re.compile(r"(?i)\W*(read|see|related|also|more|watch|don.t miss|recommended|follow|subscribe)\b")


def is_story(about: Metadata) -> bool:
    says_so = about.published or "article" in about.kinds or "blogposting" in about.kinds
    return bool(says_so) and not (OTHER_KINDS.search(about.kinds) or FORUM_PATH.search(about.path))


def trim_story(segments: Sequence[Segment], title: str) -> list[Segment]:
    """Without the headline, which the title has, and without pointers to other stories."""
    if not _is_prose(segments):  # lists of links are often marked up as articles too
        return list(segments)
    first = segments[0]
    has_headline = first.blocks[0].level and title and (first.text in title or title in first.text)
    return [segment for segment in segments[bool(has_headline) :] if not _is_pointer(segment)]


def _is_prose(segments: Sequence[Segment]) -> bool:
    length = sum(len(segment.text) for segment in segments)
    running = sum(max(len(segment.text) - segment.linked - 40, 0) for segment in segments)
    return 2 * running > length > 4 * sum(segment.linked for segment in segments)


def _is_pointer(segment: Segment) -> bool:
    """Such as "Read more: …". A sentence that merely has a link stays."""
    if segment.is_literal or segment.blocks[0].kind != "paragraph":
        return False
    share = segment.linked / len(segment.text)
    return share > 0.9 or (share > 0.4 and POINTER.match(segment.text) is not None)
