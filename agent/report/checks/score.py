"""How much of a claim its evidence repeats, and whether that leaves any doubt."""

from itertools import pairwise

from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.claim import Strength
from agent.report.checks.terms import Term

ENOUGH_OVERLAP = 0.42  # printed by `python -m benchmarks.fit_support`
_SHORT_CLAIM = 8  # terms
_MANY_TERMS = 6  # more than it takes to name a subject


def overlap(alignment: Alignment) -> float:
    """The share of the claim that its two best sentences or rows repeat."""
    spans = list(dict.fromkeys((match.page, match.line.span) for match in alignment.chosen))[:2]
    return alignment.share(
        {term for m in alignment.chosen if (m.page, m.line.span) in spans for term in m.covered}
    )


def strength(alignment: Alignment) -> Strength:
    """How far shared words show that the evidence says the same. In a short claim each word decides."""
    length = len(alignment.terms)
    repeated = round(overlap(alignment) * length)
    is_long_and_alike = length > _SHORT_CLAIM and repeated >= _MANY_TERMS
    if with_figure := [match for match in alignment.ranked if any(term.is_figure for term in match.found)]:
        # The rules have tested the figure against its neighbours, so one word may differ if it has any.
        best = with_figure[0]
        is_alike = best.is_on_subject and repeated >= length - (len(best.found) > 1)
        return "firm" if is_long_and_alike or is_alike else "loose"
    is_close = is_long_and_alike or any(_repeats_all(match, alignment) for match in alignment.ranked)
    return "close" if is_close else "loose"


def _repeats_all(match: Match, alignment: Alignment) -> bool:
    """The claim's first words may stand elsewhere, since a page names its subject only now and then."""
    if match.has_other_subject:
        return alignment.is_all_in(match)
    missing, subject = set(alignment.terms) - match.covered, set(alignment.terms[:2])
    goes_without_saying = len(match.found.keys() - subject) >= 2
    return not missing or (goes_without_saying and missing <= subject & alignment.covered)


def shares_plain_words(alignment: Alignment) -> bool:
    """Names and figures alone show that a passage is on the subject, not that it says the same."""
    plain = [term for term in alignment.terms if term.kind == "word"]
    return not plain or not alignment.covered.isdisjoint(plain)


def is_restatement(alignment: Alignment) -> bool:
    """Whether the claim adds no word to the source, and joins none that the source keeps apart."""
    chosen = alignment.chosen
    if alignment.is_translated or not all(any(term in m.covered for m in chosen) for term in alignment.terms):
        return False
    if any(_adds_unit(term, alignment) for term in alignment.terms):
        return False
    neighbours = [pair for pair in pairwise(alignment.terms) if pair[0].clause == pair[1].clause]
    return all(any(_has_together(match, *pair) for match in alignment.ranked) for pair in neighbours)


def _adds_unit(ours: Term, alignment: Alignment) -> bool:
    """No rule can tell whether a column of bare figures is in tonnes."""
    theirs = (term.quantity for match in alignment.ranked for term in match.found.get(ours, []))
    return bool(ours.quantity and ours.quantity.unit) and not any(each and each.unit for each in theirs)


def _has_together(match: Match, first: Term, second: Term) -> bool:
    leans_on_title = {first, second} <= match.covered and not match.given.isdisjoint((first, second))
    if leans_on_title and not match.has_other_subject:
        return True
    own, other = (match.found.get(term, []) for term in (first, second))
    return any(one.clause == two.clause for one in own for two in other)
