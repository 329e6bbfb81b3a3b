"""Signs that a value which a sentence still mentions has given way to another."""

import re
from collections.abc import Sequence

_FORMERLY = re.compile(
    r"(?:\b(?:up|down|extended|moved|postponed|rescheduled|(?:put|pushed) back|brought forward|changed"
    r"|renamed|raised|lowered|cut|reduced|(?:in|de)creased|risen|rose|grown|grew|fallen|fell|dropped)\b"
    r"[^;,]{0,60}?\bfrom|\b(?:previously|formerly|originally|instead of|rather than|no longer)(?: \w+){0,2}"
    r"|\b(?:replac|succeed|supersed)(?:e?s|ed|ing)|\bover from|[(,;] ?(?:was|not)) (?:the )?\Z",
    re.IGNORECASE,
)
_SUCCEEDED = re.compile(r" (?:is|was|has been|will be) (?:succeeded|replaced|superseded)\b")
_FILLER = re.compile(r"\b(?:the|an?|now|currently|new|current|dr|mrs?|ms|prof)\b\.?", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_REACH = 100  # characters

Span = tuple[int, int]


def has_become_former(old: str, span: Span, new: str, mentions: Sequence[Span]) -> bool:
    """Whether the new text still has a value, but only as a former one, which the old text did not."""
    is_former = bool(mentions) and all(_is_called_former(new, *mention) for mention in mentions)
    return is_former and not _is_called_former(old, *span)


def _is_called_former(text: str, start: int, end: int) -> bool:
    """Of the value that stands here: "up from 40", "who succeeded Anna Berg"."""
    return bool(_FORMERLY.search(text, max(0, start - _REACH), start) or _SUCCEEDED.match(text, end))


def settings(text: str, start: int, end: int) -> set[tuple[str, ...]]:
    """The two words before a value and the two after it, which tell what it is the value of."""
    before, after = (_WORD.findall(_FILLER.sub("", part).lower()) for part in (text[:start], text[end:]))
    sides = {"before": before[-2:], "after": after[:2]}
    return {(side, *words) for side, words in sides.items() if words}
