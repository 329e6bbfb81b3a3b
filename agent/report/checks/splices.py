"""Claims that follow one sentence of the source, but for a piece that comes from elsewhere."""

from agent.report.checks import vocabulary
from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.objection import Objection
from agent.report.checks.rivals import comparable, run_of, written
from agent.report.checks.terms import Term

_FOLLOWS = 0.6  # the share of the claim that the sentence must repeat


def spliced_term(alignment: Alignment) -> Objection | None:
    """ "Born in Paris" from "born in Warsaw, she moved to Paris". Only a doubt: it may be a synonym."""
    if not alignment.ranked or alignment.is_translated:
        return None
    best = alignment.ranked[0]
    if best.line.is_cell or alignment.share(best.covered) < _FOLLOWS:
        return None
    lacking = [term for term in alignment.terms if term not in best.covered]
    for ours in alignment.terms:
        # Among several new words, any one is likelier to be a rewording.
        if ours.kind == "word" and lacking != [ours]:
            continue
        for side in (-1, 1):
            if theirs := _holder_of_place(ours, side, best, alignment):
                own = written(ours, alignment.terms, alignment.text)
                other = written(theirs, best.line.terms, best.line.text)
                return Objection("not_found", f"The source has “{other}” here, not “{own}”.", match=best)
    return None


def _holder_of_place(ours: Term, side: int, best: Match, alignment: Alignment) -> Term | None:
    """What the source puts beside the claim's word on one side of `ours`, if it never puts `ours` there."""
    anchor = _neighbour(ours, side, alignment.terms)
    if not anchor or anchor in best.given:
        return None
    neighbours = [term for term in (anchor, _neighbour(ours, -side, alignment.terms)) if term]
    for match in alignment.ranked:
        clauses = {theirs.clause for term in neighbours for theirs in match.found.get(term, [])}
        for part in run_of(ours, alignment.terms):
            if part in match.given or any(
                own.clause in clauses or not _neighbour(own, side, match.line.terms)
                for own in match.found.get(part, [])
            ):
                return None
    beside = (_neighbour(term, -side, best.line.terms) for term in best.found.get(anchor, []))
    return next((t for t in beside if t and t not in best.repeated and _could_replace(ours, t, side)), None)


def _neighbour(term: Term, side: int, terms: list[Term]) -> Term | None:
    """The term before (-1) or after (1) a term or its whole name, within its clause."""
    at = terms.index(run_of(term, terms)[0 if side < 0 else -1]) + side
    return terms[at] if 0 <= at < len(terms) and terms[at].clause == term.clause else None


def _could_replace(ours: Term, theirs: Term, side: int) -> bool:
    if ours.is_figure or theirs.is_figure:
        return comparable(ours, theirs)
    if ours.kind == "name":
        return theirs.kind == "name" and (ours.before == theirs.before or side > 0)
    in_same_place = ours.before == theirs.before and ours.after in (theirs.after, ".", "")
    return in_same_place and not any(vocabulary.has_many_synonyms(term.text) for term in (ours, theirs))
