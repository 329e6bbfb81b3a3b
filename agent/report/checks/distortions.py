"""Claims that use the evidence's own words, but overstate them or swap their roles."""

import re
from collections.abc import Iterator
from itertools import combinations

from agent.report.checks import vocabulary
from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.objection import CLOSE, RELATED, Objection, verdict_of
from agent.report.checks.rivals import likeness, run_of, written
from agent.report.checks.terms import Term


def overstatement(alignment: Alignment) -> Objection | None:
    """The source's words without their limit: "may cause", "some of", "the fourth largest"."""
    if not alignment.ranked or alignment.share(alignment.ranked[0].covered) < CLOSE:
        return None
    limits = [next(_dropped_limits(match, alignment), None) for match in alignment.peers]
    reason = f"The statement leaves out the source's “{limits[0]}”."
    return Objection("not_found", reason, match=alignment.ranked[0]) if all(limits) else None


def swapped_roles(alignment: Alignment) -> Objection | None:
    """Two names or figures, each of which stands where the source has the other."""
    if not alignment.ranked:
        return None
    best = alignment.ranked[0]
    if best.line.is_cell or alignment.share(best.covered) < RELATED:
        return None
    # A source may say both "from RGB to HSV" and "from HSV to RGB".
    alike = [match for match in alignment.peers if match.covered == best.covered]
    if not (swap := _swap(best, alignment)) or not all(_swap(match, alignment) for match in alike):
        return None
    one, other = (written(term, alignment.terms, alignment.text) for term in swap)
    reason = f"The source has {one} and {other} the other way round."
    # With another verb it may be true: "A lost to B" for "B beat A".
    is_plain = all(
        term in best.covered for term in alignment.terms if swap[0].end <= term.start < swap[1].start
    )
    return Objection(verdict_of(best, alignment) if is_plain else "not_found", reason, match=best)


def _swap(match: Match, alignment: Alignment) -> tuple[Term, Term] | None:
    placed = {
        tuple(run_of(ours, alignment.terms)): run_of(found[0], match.line.terms)
        for ours, found in match.found.items()
        if len(found) == 1
    }
    for first, second in combinations(sorted(placed, key=lambda run: run[0].start), 2):
        if _are_swapped(list(first), list(second), placed[first], placed[second], alignment, match):
            return first[-1], second[0]
    return None


def _dropped_limits(match: Match, alignment: Alignment) -> Iterator[str]:
    is_hedged = not vocabulary.RESERVATIONS.isdisjoint(re.findall(r"\w+", alignment.text.lower()))
    for ours, (theirs, *others) in match.found.items():
        if others or match.line.is_cell:
            continue
        clause = [term for term in match.line.terms if term.clause == theirs.clause]
        earlier = [term for term in clause[: clause.index(theirs)][-2:] if term not in match.repeated]
        if not is_hedged:
            said = [theirs.before, *(term.text for term in earlier)]
            yield from filter(vocabulary.RESERVATIONS.__contains__, said)
        if ours.before in vocabulary.EVERY:
            yield from filter(vocabulary.SOME.__contains__, [theirs.before])
            yield from (term.text for term in earlier if term.kind == "number" and term.after == "of")
        if ours.before == "most" or (ours.kind == "word" and ours.text.endswith("est")):
            yield from (term.text for term in earlier[-1:] if term.kind == "number" and _is_low_rank(term))


def _is_low_rank(term: Term) -> bool:
    return bool(term.quantity and term.quantity.is_label and term.quantity.value > 1)


def _are_swapped(
    first: list[Term],
    second: list[Term],
    own: list[Term],
    other: list[Term],
    alignment: Alignment,
    match: Match,
) -> bool:
    if first[0].kind != second[0].kind or own == other:
        return False
    between = re.findall(r"\w+", alignment.text[first[-1].end : second[0].start].lower())
    linking = [term for term in alignment.terms if first[-1].end <= term.start < second[0].start]
    is_list = all(term.kind == first[0].kind for term in linking) and first[0].clause != second[0].clause
    if (
        not between
        or is_list
        or (len(linking) < 2 and vocabulary.is_mutual(between[0]) and vocabulary.is_mutual(between[-1]))
    ):
        return False
    ours, theirs = alignment.terms, match.line.terms
    if first[0].kind == "name" and _differ_in_voice(first, second, own, other, linking, match):
        return True
    links = {second[0].before, own[0].before}
    if other[0].start < own[0].start and len(links) > 1 and links & {"by", "of"}:
        return False  # the passive, or "X of Y" for "Y's X"
    straight = likeness(first, ours, own, theirs) + likeness(second, ours, other, theirs)
    crossed = likeness(first, ours, other, theirs), likeness(second, ours, own, theirs)
    needed = 6 if first[0].kind == "word" else 3
    return min(crossed) >= 1 and sum(crossed) >= max(straight + needed, 2 * straight)


def _differ_in_voice(
    first: list[Term],
    second: list[Term],
    own: list[Term],
    other: list[Term],
    linking: list[Term],
    match: Match,
) -> bool:
    """ "A bought B" against "A was bought by B"."""
    if len(linking) != 1 or own[0].start > other[0].start:
        return False
    verbs = [term for term in match.found.get(linking[0], []) if own[0].start < term.start < other[0].start]
    links = {second[0].before, other[0].before}
    return any(
        links == {"by", verb.key} and verb.after == other[0].before.replace(verb.key, other[0].key)
        for verb in verbs
    )
