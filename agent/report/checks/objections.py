"""Everything that the rules hold against a claim."""

from collections.abc import Iterator

from agent.reading.document import Passage
from agent.report.checks import absences, distortions, negations, splices, trends
from agent.report.checks.alignment import Alignment
from agent.report.checks.claim import Claim
from agent.report.checks.lines import read
from agent.report.checks.objection import Doubt, Objection
from agent.report.checks.rivals import Rival, comparable, rival_figure, rival_name, written
from agent.report.checks.terms import Term


def objections(claim: Claim, alignment: Alignment) -> list[Objection]:
    """The gravest first."""
    asked = alignment.found_in(read(Passage(text=claim.question)))
    distorted = [
        negations.flipped_negation(alignment),
        negations.opposite_word(alignment),
        distortions.swapped_roles(alignment),
        trends.wrong_trend(alignment),
        distortions.overstatement(alignment),
        splices.spliced_term(alignment),
    ]
    # A conclusion may go beyond its evidence, but not against it.
    concludes = claim.inference or alignment.is_computed
    found = [
        *(one for one in distorted if one and (one.verdict == "contradicted" or not concludes)),
        *_against_figures(alignment, asked if concludes else set(), concludes),
        *_against_names(alignment, asked, concludes),
        *filter(None, [absences.invented_quotation(alignment, claim.question if concludes else "")]),
    ]
    return sorted(found, key=lambda one: (one.verdict != "contradicted", not one.is_final))


def _against_figures(alignment: Alignment, asked: set[Term], concludes: bool) -> Iterator[Objection]:
    missing = list(absences.missing_figures(alignment, asked))
    for term in alignment.terms:
        if not term.is_figure or (concludes and term not in missing):
            continue
        is_final = term in missing and not absences.could_be_derived(term, alignment)
        rival = None if concludes else rival_figure(term, alignment)
        if rival and (term in missing or term in alignment.covered or rival.fit == 1):
            reason = f"The source gives {rival.term.text} for this, not {term.text}."
            is_plain = _leaves_no_room(term, rival, alignment)
            is_final = is_final or (rival.match.line.is_cell and rival.fit == 1)
            yield Objection("contradicted" if is_plain else "not_found", reason, is_final, rival.match)
        elif term in missing:
            yield Objection("not_found", f"The source does not give {term.text}.", is_final)


def _leaves_no_room(ours: Term, rival: Rival, alignment: Alignment) -> bool:
    """Whether the rival is surely what the claim's figure stands for."""
    theirs = rival.term
    if ours.days and absences.could_be_derived(ours, alignment):
        return False
    if ours in alignment.covered:
        return rival.fit == 1
    shares_a_neighbour = ours.before == theirs.before or ours.after == theirs.after
    is_only_one = sum(comparable(ours, term) for term in rival.match.line.terms) == 1
    return shares_a_neighbour or is_only_one


def _against_names(alignment: Alignment, asked: set[Term], concludes: bool) -> Iterator[Objection]:
    missing = list(absences.missing_names(alignment, asked, inference=concludes))
    if not concludes and (opener := absences.missing_opener(alignment)) and opener.kind == "word":
        missing.append(opener)
    for term in alignment.terms:
        if term not in missing and (concludes or term.kind != "name"):
            continue
        name = written(term, alignment.terms, alignment.text)
        if not concludes and (rival := rival_name(term, alignment)):
            other = written(rival.term, rival.match.line.terms, rival.match.line.text)
            verdict: Doubt = "contradicted" if rival.fit == 1 else "not_found"
            yield Objection(verdict, f"The source names {other} here, not {name}.", match=rival.match)
        elif term in missing:
            yield Objection("not_found", f"The source does not mention {name}.")
