"""Choosing quotes: each next one for what it adds to those before it."""

from collections.abc import Sequence
from functools import cached_property

from agent.models.quotes.candidates import Candidate, Pool
from agent.models.quotes.features import Features, coverage_features, fit_features, sequel_features
from agent.models.quotes.fitted import Fitted, chance
from agent.models.quotes.names import Name
from agent.reading.ranking import term_counts

MAX_QUOTES = 5
WORTH_QUOTING = 0.04  # the chance of being a source of the answer
WORTH_ADDING = 0.3  # the same, once the question is met
MET = 0.85  # of the question, by one passage
BEARS = 0.45  # of the question, by the first two
COPY = 0.8  # of a passage's terms, in one that is quoted already


class Chain:
    """The quotes that a pool gives, best first, and how far they can be trusted. Blocks."""

    def __init__(self, pool: Pool, fitted: Fitted) -> None:
        self.pool = pool
        self.weights = fitted.hybrid if pool.cosines else fitted.keywords
        self.quotes: list[Candidate] = []
        self.chances: list[float] = []
        self._fits = fit_features(pool, pool.passages)
        while len(self.quotes) < MAX_QUOTES and (best := self._next()):
            self.quotes.append(best[0])
            self.chances.append(best[1])

    def options(self, after: Sequence[Candidate]) -> dict[Candidate, Features]:
        return sequel_features(self.pool, self._fits, after) if after else self._fits

    def promising_hits(self) -> dict[str, float]:
        """The chance of each unread page, at its best place in the chain."""
        fits = fit_features(self.pool, self.pool.passages + self.pool.hits)
        fits = {hit: fits[hit] for hit in self.pool.hits}
        rated = self._rated(fits, [])
        for length in range(1, min(len(self.quotes), 3) + 1):
            after = self.quotes[:length]
            rated += self._rated(sequel_features(self.pool, fits, after), after)
        return {hit.url: hit_chance for hit, hit_chance in sorted(rated, key=lambda pair: pair[1])}

    @property
    def is_met(self) -> bool:
        """One passage has all that was asked for, or one for each side of a comparison has."""
        pool, sides = self.pool, self.pool.need.sides
        leading = self.quotes[: len(sides) or 1]
        return (
            pool.share(pool.met_by(leading)) >= MET
            and not self.sides_without_quote()
            and all(pool.offers_answer(quote.passage.text) for quote in leading)
        )

    @property
    def bears_on_question(self) -> bool:
        if not self.quotes:
            return False
        need, met = self.pool.need, self.pool.met_by(self.quotes)
        if need.names and len(self.missing_names()) == len(need.names):
            return False
        named = {term for name in need.names for term in name.terms}
        asked = [met[term] for term in met if term not in named]
        if asked and not any(asked) and not need.sides:
            return False
        return self.pool.share(self.pool.met_by(self.quotes[:2])) >= BEARS

    @cached_property
    def coverage(self) -> Features:
        return coverage_features(self.pool, self.quotes, self.chances)

    @property
    def confidence(self) -> float:
        return chance(self.weights.coverage, self.coverage)

    def missing_names(self) -> list[Name]:
        """The names of the question that no quote has even in part."""
        return [
            name for name in self.pool.need.names if all(quote.mentions(name) < 0.4 for quote in self.quotes)
        ]

    def sides_without_quote(self) -> list[Name]:
        return [
            side for side in self.pool.need.sides if all(quote.mentions(side) < 0.6 for quote in self.quotes)
        ]

    def _next(self) -> tuple[Candidate, float] | None:
        rated = [
            pair for pair in self._rated(self.options(self.quotes), self.quotes) if not self._is_copy(pair[0])
        ]
        lacking = self.sides_without_quote()
        for_a_side = [pair for pair in rated if any(pair[0].mentions(side) >= 0.6 for side in lacking)]
        best = max(for_a_side or rated, key=lambda pair: pair[1], default=None)
        if not best or for_a_side or not self.quotes:
            return best
        return best if best[1] >= (WORTH_ADDING if self.is_met else WORTH_QUOTING) else None

    def _rated(
        self, rows: dict[Candidate, Features], after: Sequence[Candidate]
    ) -> list[tuple[Candidate, float]]:
        weights = self.weights.sequel if after else self.weights.first
        return [(candidate, chance(weights, row)) for candidate, row in rows.items()]

    def _is_copy(self, candidate: Candidate) -> bool:
        own = term_counts(candidate.passage.text).keys()
        return any(
            len(own & term_counts(quote.passage.text).keys()) >= COPY * len(own) for quote in self.quotes
        )
