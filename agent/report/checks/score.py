"""How much of a claim its evidence repeats, and whether that leaves any doubt."""

from itertools import pairwise

from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.terms import Term

ENOUGH_OVERLAP = 0.42  # printed by `python -m benchmarks.fit_support`


def overlap(alignment: Alignment) -> float:
    """The share of the claim that its two best sentences or rows repeat."""
    spans = list(dict.fromkeys((match.page, match.line.span) for match in alignment.chosen))[:2]
    return alignment.share(
        {term for m in alignment.chosen if (m.page, m.line.span) in spans for term in m.covered}
    )


def shares_plain_words(alignment: Alignment) -> bool:
    """Names and figures alone show that a passage is on the subject, not that it says the same."""
    plain = [term for term in alignment.terms if term.kind == "word"]
    return not plain or not alignment.covered.isdisjoint(plain)


def is_restatement(alignment: Alignment) -> bool:
    """Whether the claim adds no word to the source, and joins none that the source keeps apart."""
    chosen = alignment.chosen
    if alignment.is_translated or not all(any(term in m.covered for m in chosen) for term in alignment.terms):
        return False
    neighbours = [pair for pair in pairwise(alignment.terms) if pair[0].clause == pair[1].clause]
    return all(any(_has_together(match, *pair) for match in alignment.ranked) for pair in neighbours)


def _has_together(match: Match, first: Term, second: Term) -> bool:
    if {first, second} <= match.covered and not match.given.isdisjoint((first, second)):
        return True
    own, other = (match.found.get(term, []) for term in (first, second))
    return any(one.clause == two.clause for one in own for two in other)
