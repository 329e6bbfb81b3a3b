"""Claims that add or drop a "not", or put a word's opposite in its place."""

import re
from itertools import groupby, product

from agent.report.checks import vocabulary
from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.objection import CLOSE, RELATED, Objection, verdict_of
from agent.report.checks.rivals import likeness
from agent.report.checks.terms import Term

_SAME_STATEMENT = 0.6  # the share of the claim that a line repeats
_WITNESSES = 3  # lines
_NEGATIVE_PREFIX = re.compile(r"(?:un|non|in|im|dis)-?(\w{4,})")


def flipped_negation(alignment: Alignment) -> Objection | None:
    if not alignment.ranked:
        return None
    best, peers = alignment.ranked[0], alignment.peers
    for ours in _denied(alignment.terms):
        witnesses = peers if ours[0] in best.found else [*peers, *alignment.chosen]
        is_reworded = not any(term in match.found for term in ours for match in witnesses)
        if is_reworded and any(_has_spare_denial(match) for match in alignment.ranked[:_WITNESSES]):
            continue
        if not any(_denies(match, ours, alignment) for match in witnesses):
            is_plain = alignment.share(best.covered) >= CLOSE and ours[0] in best.found
            # "Japan has not approved it" may be the source's "approved, but not in Japan".
            is_plain = is_plain and not (_has_spare_denial(best) or _denied(best.line.terms))
            reason = f"The statement denies “{ours[0].text}”, and the source does not."
            return Objection("contradicted" if is_plain else "not_found", reason, match=best)
    return _ignored_denial(alignment) if alignment.share(best.covered) >= RELATED else None


def _ignored_denial(alignment: Alignment) -> Objection | None:
    """A line that denies the claim is not outvoted by one that says the same of something else."""
    peers = alignment.peers
    denials = {match: term for match in peers if (term := _dropped_denial(match, alignment))}
    if not denials:
        return None
    match, term = next(iter(denials.items()))
    reason = f"The source denies “{term.text}”, and the statement does not."
    affirming = [peer for peer in peers if peer not in denials and len(peer.found) >= len(match.found)]
    if any(peer.is_on_subject for peer in affirming):
        return None if _is_exception(match, term) else Objection("not_found", reason, match=match)
    return Objection(verdict_of(match, alignment), reason, match=match)


def _is_exception(match: Match, denied: Term) -> bool:
    """Whether a denial is narrower than the claim, as in "discounted tickets are not refundable"."""
    added = (term for term in match.line.terms if term not in match.repeated)
    return any(not term.negated or term.start > match.found[denied][0].start for term in added)


def opposite_word(alignment: Alignment) -> Objection | None:
    for match in alignment.chosen:
        found = {term for other in (match, *alignment.peers) for term in other.found}
        added = [term for term in alignment.terms if term.kind == "word" and term not in found]
        for ours, theirs in product(added, match.line.terms):
            if theirs in match.repeated or ours.negated != theirs.negated or not _are_opposed(ours, theirs):
                continue
            if _are_said_of_one_thing(ours, theirs, match, alignment):
                reason = f"The source says “{theirs.text}”, not “{ours.text}”."
                return Objection(verdict_of(match, alignment, but=1), reason, match=match)
    return None


def _are_said_of_one_thing(ours: Term, theirs: Term, match: Match, alignment: Alignment) -> bool:
    # "Fell 7%" against "a 7% increase", however little else the sentences share.
    amounts = [
        found for term, found in match.found.items() if term.kind == "number" and term.clause == ours.clause
    ]
    if any(amount.clause == theirs.clause for found in amounts for amount in found):
        return True
    is_in_place = likeness([ours], alignment.terms, [theirs], match.line.terms) >= 1
    return match is alignment.ranked[0] and (is_in_place or alignment.share(match.covered) >= _SAME_STATEMENT)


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
        if not all(theirs.negated or theirs.before == "without" != ours.before for theirs in found):
            continue
        index = match.line.terms.index(found[0])
        head = match.line.terms[index - 1]
        is_object = index and head.negated and head not in match.repeated and ours.kind != "word"
        if is_object and found[0].before not in ("or", "nor"):
            continue  # "did not stop Acme" denies nothing of Acme
        clause = [term for term in alignment.terms if term.clause == ours.clause]
        if not any(term.negated or _is_own_denial(term, match) for term in clause):
            return ours
    return None


def _is_own_denial(ours: Term, match: Match) -> bool:
    return _has_denial(ours.text) and not any(_has_denial(term.text) for term in match.found.get(ours, []))


def _are_opposed(ours: Term, theirs: Term) -> bool:
    if theirs.key in vocabulary.opposites(ours.key):
        return True
    shorter, longer = sorted((ours.text.lower(), theirs.text.lower()), key=len)
    return longer.endswith(shorter) and bool(
        (bare := _NEGATIVE_PREFIX.fullmatch(longer)) and bare[1] == shorter
    )
