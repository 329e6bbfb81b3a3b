"""Whether a page bears on the question, and says something that the watch does not know."""

from collections.abc import Sequence

from agent import cues
from agent.models.quotes.vocabulary import kind_asked_for, without_framing
from agent.reading.words import words
from agent.report.checks.terms import Term
from agent.watch.baseline import Baseline
from agent.watch.lines import Line
from agent.watch.values import is_same, terms_of

NEW_WORDS = 5  # that a sentence with no new value needs
NEW_SHARE = 0.7


def news_in(quote: Sequence[Line], baseline: Baseline, known_lines: set[str]) -> list[Line]:
    """The lines of a quote that add to the answer. `known_lines` has the keys of all watched pages' lines."""
    wanted = set(words(without_framing(baseline.topic)))
    fits = {line: len(wanted.intersection(words(line.text))) for line in quote}
    best = max(fits.values(), default=0)
    known = [baseline.topic, *baseline.other_quotes]
    known += dict.fromkeys(finding.passage.text for finding in baseline.findings)
    known_terms = [term for text in known for term in terms_of(text)]
    telling = [line for line in quote if fits[line] == best and line.key not in known_lines]
    return [line for line in telling if _adds(line, known_terms, baseline)]


def _adds(line: Line, known: list[Term], baseline: Baseline) -> bool:
    terms = terms_of(line.text)
    unknown = [term for term in terms if not any(_repeats(term, other) for other in known)]
    if not baseline.is_answered and not baseline.findings:
        return bool(terms)
    if kinds := _kinds_wanted(baseline.topic):
        return any(term.kind in kinds for term in unknown)
    if any(term.is_figure for term in terms) and not any(term.is_figure for term in unknown):
        return False  # the known figures in other words
    has_value = any(term.kind != "word" for term in unknown)
    return has_value or len(unknown) >= max(NEW_WORDS, NEW_SHARE * len(terms))


def _repeats(term: Term, known: Term) -> bool:
    if term.days and known.days:  # a day is news where only its year was known
        return any(day.follows_from(other) for day in term.days for other in known.days)
    return is_same(term, known) or bool(
        term.quantity and known.quantity and term.quantity.follows_from(known.quantity)
    )


def _kinds_wanted(topic: str) -> set[str]:
    if kind := kind_asked_for(topic):
        return {kind}
    return {"number"} if cues.asks_for_a_figure(topic) and not cues.years(topic) else set()
