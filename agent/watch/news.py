"""Whether a page bears on the question, and says something that the watch does not know."""

from collections.abc import Sequence

from agent import cues
from agent.models.quotes.vocabulary import kind_asked_for, without_framing
from agent.reading.words import words
from agent.report.checks.terms import Term
from agent.watch.baseline import Baseline
from agent.watch.lines import Line
from agent.watch.values import is_loose
from agent.watch.wordings import Wording

NEW_WORDS = 5  # that a sentence with no new value needs
NEW_SHARE = 0.7


def news_in(quote: Sequence[Line], baseline: Baseline, known_lines: set[str]) -> list[Line]:
    """The lines of a quote that add to the answer. `known_lines` has the keys of all watched pages' lines."""
    wanted = set(words(without_framing(baseline.topic)))
    fits = {line: len(wanted.intersection(words(line.text))) for line in quote}
    best = max(fits.values(), default=0)
    known = [baseline.topic, *baseline.other_quotes]
    known += dict.fromkeys(finding.passage.text for finding in baseline.findings)
    wordings = list(map(Wording, known))
    telling = [line for line in quote if fits[line] == best and line.key not in known_lines]
    return [line for line in telling if _adds(line, wordings, baseline)]


def _adds(line: Line, known: list[Wording], baseline: Baseline) -> bool:
    terms = [term for term in Wording(line.text).terms if not is_loose(term)]
    unknown = [term for term in terms if not any(_is_known(term, wording) for wording in known)]
    if not (baseline.is_answered or baseline.findings):
        return bool(terms)
    if kinds := _kinds_wanted(baseline.topic):
        return any(term.kind in kinds for term in unknown)
    if any(term.is_figure for term in terms):
        return any(term.is_figure for term in unknown)  # else it has the known figures in other words
    has_name = any(term.kind == "name" for term in unknown)
    return has_name or len(unknown) >= max(NEW_WORDS, NEW_SHARE * len(terms))


def _is_known(term: Term, known: Wording) -> bool:
    if term.days:  # a day is news where only its year was known
        return any(
            day.follows_from(other) for day in term.days for own in known.figures for other in own.days
        )
    return known.covers(term)


def _kinds_wanted(topic: str) -> set[str]:
    if kind := kind_asked_for(topic):
        return {kind}
    return {"number"} if cues.asks_for_a_figure(topic) and not cues.years(topic) else set()
