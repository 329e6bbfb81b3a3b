"""Whether a page bears on the question, and says something that the watch does not know."""

from collections.abc import Iterable, Sequence

from agent import cues
from agent.models.quotes.vocabulary import kind_asked_for, without_framing
from agent.reading.document import Passage
from agent.reading.words import words
from agent.report.checks.terms import Term
from agent.watch.baseline import Baseline
from agent.watch.lines import Line, lines_of
from agent.watch.significance import is_ephemeral
from agent.watch.values import is_loose
from agent.watch.wordings import Wording

NEW_WORDS = 5  # that a sentence with no new value needs
NEW_SHARE = 0.7


class Knowledge:
    """What a watch knows apart from the page at `url`, which is being judged. Blocks."""

    def __init__(self, baseline: Baseline, url: str, read: Iterable[Passage]) -> None:
        self._topic = baseline.topic
        self._lines = {line.key for line in lines_of(read)}
        standing = [(page, found) for page in baseline.pages if not page.is_gone for found in page.standing]
        texts = [found.quote if page.url == url else found.passage.text for page, found in standing]
        self._is_blank = not (texts or baseline.other_quotes)
        self._wordings = list(map(Wording, {baseline.topic, *baseline.other_quotes, *texts}))

    def news_in(self, quote: Sequence[Line]) -> list[Line]:
        """Of the lines of a quote that come closest to the question, those that add to its answer."""
        wanted = set(words(without_framing(self._topic)))
        fits = {line: len(wanted.intersection(words(line.text))) for line in quote}
        closest = [line for line in quote if fits[line] == max(fits.values())]
        return [line for line in closest if line.key not in self._lines and self._adds(line)]

    def _adds(self, line: Line) -> bool:
        terms = [term for term in Wording(line.text).terms if not is_loose(term)]
        terms = [term for term in terms if not is_ephemeral(term, line.text, self._topic)]
        unknown = [term for term in terms if not self._knows(term)]
        if kinds := _kinds_wanted(self._topic):
            # With an amount at hand, a date beside it is only the date of the report.
            has_amount = "number" in kinds and any(term.kind == "number" for term in terms)
            return any(term.kind in ({"number"} if has_amount else kinds) for term in unknown)
        if self._is_blank:
            return True
        if any(term.is_figure for term in terms):
            return any(term.is_figure for term in unknown)  # else it has the known figures in other words
        has_name = any(term.kind == "name" for term in unknown)
        return has_name or len(unknown) >= max(NEW_WORDS, NEW_SHARE * len(terms))

    def _knows(self, term: Term) -> bool:
        if term.days:  # a day is news where only its year was known
            known = [day for wording in self._wordings for own in wording.figures for day in own.days]
            return any(day.follows_from(other) for day in term.days for other in known)
        return any(wording.covers(term) for wording in self._wordings)


def _kinds_wanted(topic: str) -> set[str]:
    if kind := kind_asked_for(topic):
        return {kind}
    return {"number", "date"} if cues.asks_for_a_figure(topic) else set()
