"""A claim that something rose or fell, against a table that has it for two years."""

from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.objection import Objection

_DIRECTIONS = {"rise": 1, "fall": -1}


def wrong_trend(alignment: Alignment) -> Objection | None:
    said = [term for term in alignment.terms if term.key in _DIRECTIONS]
    years = [day.year for term in alignment.terms for day in term.days if day.year]
    if len(said) != 1 or said[0].negated or not years:
        return None
    before, after = min(years) - (len(set(years)) == 1), max(years)
    rows = [m for m in alignment.ranked if m.line.row and m.repeated.issuperset(m.line.row)]
    agrees = {
        late: (new - old) * _DIRECTIONS[said[0].key] > 0
        for late in rows
        for early in rows
        if (early.page, early.line.span) == (late.page, late.line.span)
        and (old := _amount(early, before)) is not None
        and (new := _amount(late, after)) is not None
    }
    if not agrees or any(agrees.values()):
        return None
    reason = f"The source's figures for {before} and {after} do not bear out “{said[0].text}”."
    return Objection("contradicted", reason, match=next(iter(agrees)))


def _amount(cell: Match, year: int) -> float | None:
    """The cell's value, if it is an amount for that year and not itself a rate of change."""
    *labels, value = cell.line.terms
    if not value.quantity or value.quantity.is_label or value.quantity.unit == "%" or not value.quantity.sign:
        return None
    return value.quantity.value if [day.year for term in labels for day in term.days] == [year] else None
