"""Two sources that give different figures for the same thing."""

from agent.reading.document import Passage
from agent.report.checks.alignment import Alignment
from agent.report.checks.lines import read
from agent.report.checks.rivals import rival_figure
from agent.report.checks.terms import Term

_SAME_SUBJECT = 0.75


def conflict(first: str, second: str) -> tuple[str, str] | None:
    """The figures on which two sentences disagree, as each writes them."""
    if figures := _disagreement(first, second):
        return figures
    figures = _disagreement(second, first)
    return (figures[1], figures[0]) if figures else None


def _disagreement(text: str, other: str) -> tuple[str, str] | None:
    alignment = Alignment(text, [read(Passage(text=other))])
    for ours in alignment.terms:
        if not _is_measure(ours, alignment.terms) or ours in alignment.covered:
            continue
        if not ((rival := rival_figure(ours, alignment)) and _is_measure(rival.term, rival.match.line.terms)):
            continue
        own = [term for term in alignment.terms if term not in alignment.covered and term is not ours]
        theirs = [t for t in rival.match.line.terms if t not in rival.match.repeated and t is not rival.term]
        if rival.fit >= _SAME_SUBJECT and _is_same_thing(ours, rival.term, own, theirs, alignment):
            return ours.text, rival.term.text
    return None


def _is_measure(term: Term, terms: list[Term]) -> bool:
    """Whether a term is an amount or a date, and not part of a label such as "RFC 4122" or "bpo-33725"."""
    if term.days or not term.quantity:
        return bool(term.days)
    follows_name = any(other.kind == "name" and 0 <= term.start - other.end <= 1 for other in terms)
    is_label = term.quantity.is_label or follows_name or term.before in ("-", "#", ":", "issue", "version")
    return term.text.lower() != "one" and bool(term.quantity.unit or not is_label)


def _is_same_thing(
    ours: Term, rival: Term, own: list[Term], theirs: list[Term], alignment: Alignment
) -> bool:
    """`own` and `theirs` are what only one of the sentences says."""
    if ours.quantity and rival.quantity and ours.quantity.unit != rival.quantity.unit:
        return False
    # "Sales were 5 in 2021" and "sales were 5 in 2022" may both hold.
    if ours.days and any(term.kind == "number" for term in alignment.terms):
        return False
    if {term.kind for term in own} & {term.kind for term in theirs} - {"word"}:
        return False
    for figure, unshared in ((ours, own), (rival, theirs)):
        if any(term.kind == "name" and term.clause == figure.clause for term in unshared):
            return False
    replaced = any(
        mine.after == other.after or mine.before == other.before for mine in own for other in theirs
    )
    return len(alignment.covered) >= 2 - bool(ours.quantity and ours.quantity.unit) and not replaced
