"""Two sources that give different figures for the same thing."""

from agent.reading.words import words
from agent.report.checks.quantities import Quantity, quantities

_SAME_SUBJECT = 0.6


def conflict(first: str, second: str) -> tuple[str, str] | None:
    """The figures on which two sentences disagree, as each writes them."""
    ours, theirs = quantities(first), quantities(second)
    subjects = [{word for word in words(text) if word.isalpha()} for text in (first, second)]
    if len(subjects[0] & subjects[1]) < max(2, _SAME_SUBJECT * min(map(len, subjects))):
        return None
    years = [{figure.value for figure in found if figure.is_year} for found in (ours, theirs)]
    if all(years) and years[0] != years[1]:
        return None
    for one in _unmatched(ours, theirs):
        for other in _unmatched(theirs, ours):
            if one.unit == other.unit:
                return one.text, other.text
    return None


def _unmatched(ours: list[Quantity], theirs: list[Quantity]) -> list[Quantity]:
    return [one for one in ours if not one.is_label and not any(map(one.agrees_with, theirs))]
