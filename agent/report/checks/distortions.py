"""Claims that use the evidence's own words to say something else."""

import re
from itertools import combinations, groupby

from agent.report.checks import vocabulary
from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.objection import Doubt, Objection
from agent.report.checks.rivals import run_of, surroundings
from agent.report.checks.terms import Term

_CLOSE = 0.75  # the share of the claim that a line must repeat to contradict it
_RELATED = 0.5
_WITNESSES = 3  # lines
_NEGATIVE_PREFIX = re.compile(r"(?:un|non|in|im|dis)-?(\w{4,})")


def flipped_negation(alignment: Alignment) -> Objection | None:
    if not alignment.ranked:
        return None
    best = alignment.ranked[0]
    peers = [match for match in alignment.ranked if len(match.covered) >= len(best.covered)]
    for ours in _denied(alignment.terms):
        witnesses = peers if ours[0] in best.found else [*peers, *alignment.chosen]
        is_reworded = not any(term in match.found for term in ours for match in witnesses)
        if is_reworded and any(_has_spare_denial(match) for match in alignment.ranked[:_WITNESSES]):
            continue
        if not any(_denies(match, ours, alignment) for match in witnesses):
            is_plain = alignment.share(best.covered) >= _CLOSE and ours[0] in best.found
            is_plain = is_plain and not _has_spare_denial(best)
            reason = f"The statement denies “{ours[0].text}”, and the source does not."
            return Objection("contradicted" if is_plain else "not_found", reason, match=best)
    dropped = [_dropped_denial(match, alignment) for match in peers]
    if (term := dropped[0]) and all(dropped) and alignment.share(best.covered) >= _RELATED:
        reason = f"The source denies “{term.text}”, and the statement does not."
        return Objection(_verdict(best, alignment), reason, match=best)
    return None


def opposite_word(alignment: Alignment) -> Objection | None:
    for match in alignment.ranked[:1]:
        for ours in alignment.terms:
            if ours.kind != "word" or any(
                ours in m.found and len(m.covered) >= len(match.covered) for m in alignment.ranked
            ):
                continue
            for theirs in match.line.terms:
                if (
                    theirs in match.repeated
                    or ours.negated != theirs.negated
                    or not _are_opposed(ours, theirs)
                ):
                    continue
                if (
                    _fit([ours], alignment.terms, [theirs], match.line.terms) >= 1
                    or alignment.share(match.covered) >= 0.6
                ):
                    reason = f"The source says “{theirs.text}”, not “{ours.text}”."
                    return Objection(_verdict(match, alignment, but=1), reason, match=match)
    return None


def swapped_roles(alignment: Alignment) -> Objection | None:
    """Two names or figures, each of which stands where the source has the other."""
    for match in alignment.ranked[:1]:
        if match.line.is_cell or alignment.share(match.covered) < _RELATED:
            break
        placed = {
            tuple(run_of(ours, alignment.terms)): run_of(found[0], match.line.terms)
            for ours, found in match.found.items()
            if len(found) == 1
        }
        for first, second in combinations(sorted(placed, key=lambda run: run[0].start), 2):
            if _are_swapped(list(first), list(second), placed[first], placed[second], alignment, match):
                one, other = (alignment.text[run[0].start : run[-1].end] for run in (first, second))
                reason = f"The source has {one} and {other} the other way round."
                return Objection(_verdict(match, alignment), reason, match=match)
    return None


def _verdict(match: Match, alignment: Alignment, but: int = 0) -> Doubt:
    return "contradicted" if len(match.covered) >= _CLOSE * (len(alignment.terms) - but) else "not_found"


def _has_denial(text: str) -> bool:
    return not vocabulary.DENIALS.isdisjoint(re.findall(r"\w+", text.lower()))


def _has_spare_denial(match: Match) -> bool:
    return any((t.negated or _has_denial(t.text)) and t not in match.repeated for t in match.line.terms)


def _denied(terms: list[Term]) -> list[list[Term]]:
    """What each negation reaches."""
    return [list(run) for (negated, _), run in groupby(terms, lambda t: (t.negated, t.clause)) if negated]


def _denies(match: Match, ours: list[Term], alignment: Alignment) -> bool:
    """Whether the line has a denial that may be the claim's."""
    line = match.line.terms
    places = [line.index(theirs) for denied in ours for theirs in match.found.get(denied, [])]
    if any(line[at].negated for at in places):
        return True
    if places:  # "no study shows that it works"
        near = [t for at in places for t in line[max(0, at - 5) : at + 3] if t.clause == line[at].clause]
    else:
        clauses = {
            t.clause for term, found in match.found.items() for t in found if term.clause == ours[0].clause
        }
        near = [term for term in line if term.clause in clauses]
    elsewhere = {t for term, found in match.found.items() for t in found if term.negated}
    if any(run[0] in near and elsewhere.isdisjoint(run) for run in _denied(line)):
        return True
    spare = [term for term in near if term not in match.repeated]
    return any(_has_denial(term.text) or any(_are_opposed(denied, term) for denied in ours) for term in spare)


def _dropped_denial(match: Match, alignment: Alignment) -> Term | None:
    for ours, found in match.found.items():
        if not all(theirs.negated for theirs in found):
            continue
        index = match.line.terms.index(found[0])
        head = match.line.terms[index - 1]
        if index and head.negated and head not in match.repeated and ours.kind != "word":
            continue  # "did not stop Acme" denies nothing of Acme
        clause = [term for term in alignment.terms if term.clause == ours.clause]
        if not any(term.negated or (term not in match.found and _has_denial(term.text)) for term in clause):
            return ours
    return None


def _are_opposed(ours: Term, theirs: Term) -> bool:
    if theirs.key in vocabulary.opposites(ours.key):
        return True
    shorter, longer = sorted((ours.text.lower(), theirs.text.lower()), key=len)
    return longer.endswith(shorter) and bool(
        (bare := _NEGATIVE_PREFIX.fullmatch(longer)) and bare[1] == shorter
    )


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
    straight = _fit(first, ours, own, theirs) + _fit(second, ours, other, theirs)
    crossed = _fit(first, ours, other, theirs), _fit(second, ours, own, theirs)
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


def _fit(ours: list[Term], claim: list[Term], theirs: list[Term], line: list[Term]) -> float:
    """How alike the surroundings of two runs of terms are, from 0 to 4."""
    pairs = zip(surroundings(ours, claim), surroundings(theirs, line), strict=True)
    return sum((1 if mine.isalnum() or len(mine) > 1 else 0.5) for mine, other in pairs if mine == other)
