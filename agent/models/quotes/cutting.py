"""Cuts a passage down to the sentences that are worth quoting."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Matches, Pool
from agent.models.quotes.layout import units
from agent.models.quotes.names import names
from agent.models.quotes.vocabulary import QUALIFIES, REFERS_BACK, alike
from agent.reading.ranking import term_counts

LONGEST_CORE = 560  # characters, unless one sentence is longer
WITH_NEIGHBOURS = 420
WORTH_A_SECOND_CUT = 0.25  # what it adds, of the part of the question that the headings leave open

Run = range  # of neighbouring units in one paragraph


class Cutter:
    """Cuts one passage of a chain. Blocks."""

    def __init__(self, pool: Pool, quote: Candidate, chain: Sequence[Candidate]) -> None:
        self._pool, self._quote = pool, quote
        self._units = units(quote.passage.text)
        self._heading = pool.match(term_counts(quote.heading))
        self._wanted = [term for term, level in self._heading.items() if level < 1]
        others = [other for other in chain if other.url != quote.url]
        self._linked = [other.subject for other in others]
        self._leads = [name for other in others for name in other.names if not pool.is_asked(name)]
        self._cosines = pool.point_cosines(quote) if pool.need.is_plain else []

    def cuts(self) -> list[str]:
        """The best run of sentences, and a second if another paragraph has another part of the answer."""
        runs = sorted(self._runs(), key=self._worth, reverse=True)
        chosen = [self._with_context(runs[0])]
        met = self._pool.match(term_counts(self._quote.heading) + term_counts(self._text(chosen[0])))
        # One passage has to do with only one step of a longer question.
        gain = WORTH_A_SECOND_CUT if self._pool.need.is_plain else WORTH_A_SECOND_CUT / 2
        enough = self._pool.share(met) + gain * max(1 - self._pool.share(self._heading), 0.4)
        paragraph = self._units[runs[0].start].paragraph
        elsewhere = (run for run in runs if self._units[run.start].paragraph != paragraph)
        adding = [run for run in elsewhere if self._pool.share(met, self._match(run)) >= enough]
        chosen += map(self._with_context, adding[:1])
        return [self._text(run) for run in sorted(chosen, key=lambda run: run.start)]

    def _runs(self) -> list[Run]:
        count = len(self._units)
        return [
            run
            for start in range(count)
            for stop in range(start + 1, count + 1)
            if len(run := range(start, stop)) == 1 or self._fits(run, LONGEST_CORE)
        ]

    def _worth(self, run: Run) -> float:
        pool, text, match = self._pool, self._text(run), self._match(run)
        terms = term_counts(text)
        # "Led by its chief executive" says "runs" twice, where "the route ran" has it by chance.
        echoes = sum(other in terms for term in pool.need.point for other in alike(term))
        has_full_name = any(len(name.terms) > 1 and not pool.is_asked(name) for name in names(text))
        return (
            pool.share(match, self._heading)
            + 0.15 * pool.share(match | dict.fromkeys(self._quote.subject.terms, 0.0))
            + 0.3 * pool.offers_answer(text)
            + 0.05 * (pool.need.kind == "name" and has_full_name)
            + 0.03 * min(echoes, 3)
            + 0.2 * any(subject.share_in(terms) == 1 for subject in self._linked)
            + 0.05 * any(name.share_in(terms) == 1 for name in self._leads)
            + 0.3 * max(self._cosines[run.start : run.stop], default=0.0)
            - 0.04 * (len(run) - 1)
            - 0.005 * min(run.start, 5)
            - 0.4 * (self._units[run.start].is_label or text in self._quote.passage.context)
        )

    def _with_context(self, run: Run) -> Run:
        """With the sentences that it leans on, and those that go on from it."""
        longer = range(run.start - 1, run.stop)
        while self._fits(longer, WITH_NEIGHBOURS) and self._leans_back(run):
            run, longer = longer, range(longer.start - 1, longer.stop)
        longer = range(run.start, run.stop + 1)
        while self._goes_on(run, longer):
            run, longer = longer, range(longer.start, longer.stop + 1)
        longer = range(run.start - 1, run.stop)
        while self._fits(longer, WITH_NEIGHBOURS) and not self._answers(run):
            run, longer = longer, range(longer.start - 1, longer.stop)
        return run

    def _answers(self, run: Run) -> bool:
        """It answers a plain question by itself. In any other case the answer may well stand next to it."""
        need, match = self._pool.need, self._match(run)
        is_direct = need.is_plain and not need.sides and any(match[term] for term in self._wanted)
        return is_direct and self._pool.offers_answer(self._text(run))

    def _leans_back(self, run: Run) -> bool:
        first, before = self._units[run.start], self._units[run.start - 1]
        is_step = first.is_item and not self._pool.need.kind
        return is_step or before.introduces or bool(REFERS_BACK.match(first.text))

    def _goes_on(self, run: Run, longer: Run) -> bool:
        if self._units[run[-1]].introduces:
            return self._fits(longer, 2 * LONGEST_CORE)
        if not self._fits(longer, WITH_NEIGHBOURS):
            return False
        if not self._answers(run):
            return True
        if self._pool.need.kind:
            return False
        following = self._units[run.stop]
        shared = term_counts(following.text).keys() & term_counts(self._text(run)).keys()
        is_tied = REFERS_BACK.match(following.text) or QUALIFIES.search(following.text)
        return bool(following.is_item or is_tied or shared - self._quote.subject.parts)

    def _fits(self, run: Run, length: int) -> bool:
        if run.start < 0 or run.stop > len(self._units):
            return False
        first, last = self._units[run.start], self._units[run[-1]]
        return first.paragraph == last.paragraph and last.end - first.start <= length

    def _match(self, run: Run) -> Matches:
        return self._pool.match(term_counts(self._text(run)))

    def _text(self, run: Run) -> str:
        return self._quote.passage.text[self._units[run.start].start : self._units[run[-1]].end]
