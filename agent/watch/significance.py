"""Which edits of a cited sentence are worth a message."""

import re
from collections.abc import Sequence

from agent.reading.words import words
from agent.report.checks.terms import Term
from agent.watch.baseline import Finding
from agent.watch.values import Difference, is_same, terms_of

# A page's own date and its counters, by the words before or after the value.
_DATED = re.compile(
    r"(?:\b(?:last (?:updated|modified|edited|reviewed|checked)|retrieved|accessed|generated|copyright)"
    r"|©|^\W*(?:page )?(?:updated|modified|published|posted|today is)|\b(?:views|visitors|likes|shares):)"
    r"(?:\W|\d|\b(?:on|at|\w+day|[ap]\.?m|[A-Z]\w+\.? \d+)\b)*\Z",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    r"\W*(?:(?:page ?)?views?|likes|comments?|replies|shares\W*$|upvotes|(?:min\w* )?read\b"
    r"|(?:(?:second|minute|hour|day|week|month)s? )?ago|(?:people|users) (?:online|are viewing))\b",
    re.IGNORECASE,
)


def matters(difference: Difference, finding: Finding, topic: str) -> bool:
    return _is_relied_on(difference.term, finding) and not _is_ephemeral(
        difference.term, finding.quote, topic
    )


def is_missed(finding: Finding, others: Sequence[Finding], topic: str) -> bool:
    """Whether its removal takes something from the answer. A quote also has sentences just for context."""
    if any(
        term.is_figure and _is_relied_on(term, finding) and not _is_ephemeral(term, finding.quote, topic)
        for term in terms_of(finding.quote)
        if not (term.quantity and term.quantity.is_spelled)
    ):
        return True
    wanted = set(words(finding.said or topic))
    quote = [other for other in others if (other.passage, other.said) == (finding.passage, finding.said)]
    return finding is max(quote, key=lambda other: len(wanted.intersection(words(other.quote))))


def _is_relied_on(term: Term, finding: Finding) -> bool:
    """A model's statement rests only on those values of its quote that it repeats."""
    if not finding.said or finding.is_premise or term.kind == "word":
        return True
    said = terms_of(finding.said)
    if any(is_same(term, own) or _is_rounding(own, term) for own in said):
        return True
    # One that repeats nothing, as when it is in another language, may rest on any.
    return not any(is_same(own, other) for own in said for other in terms_of(finding.quote))


def _is_rounding(own: Term, source: Term) -> bool:
    return bool(own.quantity and source.quantity and own.quantity.follows_from(source.quantity))


def _is_ephemeral(term: Term, text: str, topic: str) -> bool:
    """Unless it is the very thing that was asked about."""
    if not term.is_figure:
        return False
    label = _COUNTED.match(text, term.end) or _DATED.search(text[: term.start])
    if label and label[0].strip() == "ago" and re.search(r"year|decade|centur", term.text):
        return False
    return bool(label) and not set(words(topic)).intersection(words(label[0] if label else ""))
