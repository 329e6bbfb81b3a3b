"""The signs that a passage belongs after the quotes chosen so far: what it adds, and how it ties in."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool
from agent.models.quotes.fitted import Features
from agent.reading.ranking import term_counts

LATER_TIE = 0.75  # a tie to a later quote counts for less, since that quote is more often wrong
TIES = ("named_by_quote", "names_quote", "shared_name", "shared_names", "name_in_title")


class Sequel:
    """The place after these quotes."""

    def __init__(self, pool: Pool, quotes: Sequence[Candidate]) -> None:
        self._pool, self._quotes = pool, quotes
        self._met, self._met_first = pool.met_by(quotes), pool.matches[quotes[0]]
        self._names_found = {name: max(quote.mentions(name) for quote in quotes) for name in pool.need.names}
        self._leads = {
            quote: [name for name in quote.names if not pool.is_asked(name) and not name.is_nationality]
            for quote in quotes
        }
        rest = pool.need.written([term for term, level in self._met_first.items() if level < 1])
        self._cosines = pool.similarities(" ".join(rest) or pool.need.text)
        self._so_far = {
            "quotes": len(quotes) / 4,
            "met": pool.share(self._met),
            "first_share": pool.share(self._met_first),
            "plain": float(pool.need.is_plain),
        }

    def options(self, fits: dict[Candidate, Features]) -> dict[Candidate, Features]:
        return {each: self._features(each, fit) for each, fit in fits.items() if each not in self._quotes}

    def _features(self, candidate: Candidate, fit: Features) -> Features:
        row = fit | self._so_far | self._addition(candidate) | self._ties(candidate)
        return row | {
            "new_subject": row["subject_asked"] * (1 - row["namesake"]),
            "tied_addition": max(row["named_by_quote"], row["shared_name"]) * row["added_to_first"],
            "anchored": max(row["named_by_quote"], row["names_quote"], row["shared_name"], row["rare_name"]),
            "plain_bm25": row["plain"] * row["bm25"],
        }

    def _addition(self, candidate: Candidate) -> Features:
        pool, match, subject = self._pool, self._pool.matches[candidate], set(candidate.subject.terms)
        met, first = self._so_far["met"], self._so_far["first_share"]
        new_names = [candidate.mentions(name) - found for name, found in self._names_found.items()]
        return {
            "added": (pool.share(self._met, match) - met) / (1.1 - met),
            "added_to_first": (pool.share(self._met_first, match) - first) / (1.1 - first),
            # The first words of a question most often say what its last step has to find.
            "added_point": sum(max(match[term] - self._met[term], 0.0) for term in pool.need.point[:3]) / 3,
            "new_name": max([0.0, *new_names]),
            "rest_cosine": self._cosines.get(candidate, 0.0),
            "namesake": max(len(subject.intersection(quote.subject.terms)) for quote in self._quotes)
            / (len(subject) or 1),
            "same_page": float(any(quote.url == candidate.url for quote in self._quotes)),
            "hop_rank": max(pool.search_ranks(candidate.url)[1:], default=0.0),
        }

    def _ties(self, candidate: Candidate) -> Features:
        ties = dict.fromkeys(TIES, 0.0)
        title = term_counts(candidate.title)
        for position, quote in enumerate(self._quotes):
            if quote.url == candidate.url:
                continue
            shared = [name for name in self._leads[quote] if candidate.mentions(name) == 1]
            rarities = [self._pool.rarity(name.terms) for name in shared]
            found = {
                "named_by_quote": self._names_subject(quote, candidate),
                "names_quote": self._names_subject(candidate, quote),
                "shared_name": max(rarities, default=0.0),
                "shared_names": min(sum(rarities) / 3, 1.0),
                "name_in_title": float(any(name.share_in(title) == 1 for name in shared)),
            }
            ties = {key: max(ties[key], found[key] * LATER_TIE**position) for key in TIES}
        return ties

    def _names_subject(self, speaker: Candidate, other: Candidate) -> float:
        if self._pool.is_asked(other.subject) or other.subject.parts <= speaker.subject.parts:
            return 0.0
        return other.subject.share_in(term_counts(speaker.passage.text)) ** 2
