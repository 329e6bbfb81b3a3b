"""Values that are neither figures nor names: a period, a status, an address."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent.report.checks.terms import Term
from agent.watch.succession import settings
from agent.watch.wordings import Difference, Wording, fit

_PER = r"(?:(?:per|an?|each|every) |(?<=/))"
# The groups of one pattern exclude one another, and the words of one group mean the same.
_PERIODS = re.compile(
    rf"""\b(?:({_PER}(?:hour|hr)|hourly)|({_PER}(?:day|night)|daily|nightly)|({_PER}week|weekly)"""
    rf"""|({_PER}(?:month|mo)|monthly)|({_PER}quarter|quarterly)"""
    rf"""|({_PER}(?:year|yr|annum)|yearly|annual(?:ly)?))\b""",
    re.IGNORECASE,
)
_STATES = re.compile(
    r"""\b(?:(approved|accepted|confirmed|granted|going\ ahead)
    | (cancell?ed|called\ off|scrapped|abandoned|withdrawn|discontinued|rejected|refused|denied|revoked)
    | (postponed|delayed|suspended|paused|on\ hold)
    | (pending|proposed|under\ review)
    | (under\ ?way|in\ progress|under\ construction|ongoing)
    | (completed|finished)
    | (available|in\ stock)
    | (unavailable|sold\ out|out\ of\ stock|fully\ booked))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ADDRESS = re.compile(
    r"(?<![\w.+-])([\w.+-]+@[\w-]+(?:\.[\w-]+)+)|(?:https?://(?:www\.)?|www\.)([^\s?#<>()]*\w)", re.IGNORECASE
)


class _Label(NamedTuple):
    text: str
    term: Term  # its last
    settings: set[tuple[str, ...]]


def replaced_labels(old: Wording, new: Wording) -> Iterator[Difference]:
    """One that merely comes or goes is a matter of wording: another of its kind must take its place."""
    for pattern in (_PERIODS, _STATES, _ADDRESS):
        ours, theirs = _by_meaning(pattern, old), _by_meaning(pattern, new)
        lost = [label for meaning, label in ours.items() if meaning not in theirs]
        gained = [label for meaning, label in theirs.items() if meaning not in ours]
        for was, now in zip(lost, gained, strict=False):
            if was.settings & now.settings or fit(was.term, now.term):
                yield Difference(was.text, now.text, was.term)


def _by_meaning(pattern: re.Pattern[str], wording: Wording) -> dict[str, _Label]:
    found: dict[str, _Label] = {}
    for match in pattern.finditer(wording.text):
        terms = [term for term in wording.terms if match.start() <= term.start < match.end()]
        if terms and not terms[0].negated:  # "not approved" may well be "rejected"
            meaning = (match[1] or match[2]).lower() if pattern is _ADDRESS else str(match.lastindex)
            found.setdefault(meaning, _Label(match[0], terms[-1], settings(wording.text, *match.span())))
    return found
