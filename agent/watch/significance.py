"""Which edits of a cited sentence are worth a message."""

import re
from collections.abc import Sequence

from agent.reading.words import words
from agent.report.checks.terms import Term
from agent.watch.baseline import Finding
from agent.watch.values import is_loose
from agent.watch.wordings import Wording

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


def matters(term: Term, finding: Finding, topic: str) -> bool:
    """Whether the answer changes with this term of its quote."""
    return _is_relied_on(term, finding) and not is_ephemeral(term, finding.quote, topic)


def is_missed(finding: Finding, others: Sequence[Finding], topic: str) -> bool:
    """Whether its removal takes something from the answer. A quote also has sentences just for context."""
    figures = (term for term in Wording(finding.quote).figures if not is_loose(term))
    if any(matters(term, finding, topic) for term in figures):
        return True
    wanted = set(words(finding.said or topic))
    quote = [other for other in others if (other.passage, other.said) == (finding.passage, finding.said)]
    return finding is max(quote, key=lambda other: len(wanted.intersection(words(other.quote))))


def _is_relied_on(term: Term, finding: Finding) -> bool:
    """A model's statement rests only on those values of its quote that it repeats."""
    if not finding.said or finding.is_premise or term.kind == "word":
        return True
    said = Wording(finding.said)
    # One that repeats nothing, as when it is in another language, may rest on any.
    return said.covers(term) or not any(map(said.has, Wording(finding.quote).terms))


def is_ephemeral(term: Term, text: str, topic: str) -> bool:
    """Unless it is the very thing that was asked about."""
    if not term.is_figure:
        return False
    label = _COUNTED.match(text, term.end) or _DATED.search(text[: term.start])
    if not label or re.search(r"year|decade|centur", term.text):
        return False
    return set(words(topic)).isdisjoint(words(label[0]))
