"""Choosing quotes, each for what it adds to those before it, and judging how far they answer."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool
from agent.models.quotes.fit import fit_features
from agent.models.quotes.fitted import Features, Fitted, chances
from agent.models.quotes.names import Name
from agent.models.quotes.sequel import Sequel
from agent.reading.ranking import term_counts

MAX_QUOTES = 5
WORTH_QUOTING = 0.01  # the chance of being the next source of the answer
WORTH_QUOTING_IF_PLAIN = 0.1
WORTH_QUOTING_IF_SETTLED = 0.2
MET = 0.85  # the share of the question
RIVAL = 0.45  # of the chance of the first quote
MAX_RIVALS = 3
COPY = 0.8  # the share of a passage's terms that one already quoted has too
NAMED = 0.6  # the share of a name


class Chain:
    """The quotes that a pool gives, best first. Blocks."""

    def __init__(self, pool: Pool, fitted: Fitted) -> None:
        self.pool = pool
        self.weights = fitted.hybrid if pool.cosines else fitted.keywords
        self.fits = fit_features(pool, pool.passages)
        self.first_chances = chances(self.weights.first, self.fits)
        self.quotes: list[Candidate] = []
        self.chances: list[float] = []
        while len(self.quotes) < MAX_QUOTES and (best := self._next()):
            self.quotes.append(best[0])
            self.chances.append(best[1])

    def options(self, after: Sequence[Candidate]) -> dict[Candidate, Features]:
        return Sequel(self.pool, after).options(self.fits) if after else self.fits

    def promising_hits(self) -> list[str]:
        """The unread pages, by their chance at their best place in the chain."""
        fits = fit_features(self.pool, self.pool.passages + self.pool.hits)
        rated = list(chances(self.weights.first, fits).items())
        for length in range(1, min(len(self.quotes), 3) + 1):
            rated += chances(
                self.weights.sequel, Sequel(self.pool, self.quotes[:length]).options(fits)
            ).items()
        rated.sort(key=lambda pair: -pair[1])
        return list(dict.fromkeys(candidate.url for candidate, _ in rated if not candidate.id))

    @property
    def is_met(self) -> bool:
        """One passage has all that was asked for, or one for each side of a comparison has."""
        pool = self.pool
        leading = self.quotes[: len(pool.need.sides) or 1]
        return (
            pool.share(pool.met_by(leading)) >= MET
            and self.has_point(leading)
            and not self.sides_without_quote()
            and all(pool.offers_answer(quote.passage.text) for quote in leading)
        )

    @property
    def is_settled(self) -> bool:
        """A question with a clause in it may need another source, even if one passage echoes all of it."""
        return self.is_met and self.pool.need.is_plain

    def has_point(self, quotes: Sequence[Candidate]) -> bool:
        """They touch on what is asked, and do not just name the subject."""
        subject = {term for quote in quotes[:1] for term in quote.subject.terms}
        point = [term for term in self.pool.point if term not in subject]
        met = self.pool.met_by(quotes)
        return not point or any(met[term] for term in point)

    def sides_without_quote(self) -> list[Name]:
        sides = self.pool.need.sides
        return [side for side in sides if all(quote.mentions(side) < NAMED for quote in self.quotes)]

    def _next(self) -> tuple[Candidate, float] | None:
        if not self.quotes:
            return next(iter(self.first_chances.items()), None)
        sequels = chances(self.weights.sequel, self.options(self.quotes)).items()
        if lacking := self.sides_without_quote():
            options = [pair for pair in sequels if any(pair[0].mentions(side) >= NAMED for side in lacking)]
            if options:
                return options[0]
        options = [pair for pair in sequels if pair[1] >= self._worth_quoting()]
        if self.is_met and len(self.quotes) < MAX_RIVALS:
            # Where several passages fit about equally well, the reader gets the choice.
            options += [pair for pair in self.first_chances.items() if pair[1] >= RIVAL * self.chances[0]]
        return next((pair for pair in options if not self._is_copy(pair[0])), None)

    def _worth_quoting(self) -> float:
        if self.is_settled:
            return WORTH_QUOTING_IF_SETTLED
        return WORTH_QUOTING_IF_PLAIN if self.pool.need.is_plain else WORTH_QUOTING

    def _is_copy(self, candidate: Candidate) -> bool:
        own = term_counts(candidate.passage.text).keys()
        return any(
            len(own & term_counts(quote.passage.text).keys()) >= COPY * len(own) for quote in self.quotes
        )
