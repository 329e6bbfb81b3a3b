"""How likely it is that the evidence says what the claim says, from the words that they share."""

import math

from agent.reading.embedding import Embedder
from agent.report.checks.alignment import Alignment

# Both are printed by `python -m benchmarks.fit_support`.
WORD_WEIGHTS = {"bias": -1.42, "close": 3.34, "anywhere": 0.0}
MEANING_WEIGHTS = {"bias": -2.36, "close": 3.19, "meaning": 2.11, "anywhere": 0.0}
# Outside this band the meaning hardly ever changes the verdict, and is not worth its time.
_UNCERTAIN = (0.4, 0.6)


def support(alignment: Alignment, embedder: Embedder | None) -> float:
    """A probability."""
    shares = overlap(alignment)
    by_words = probability(shares, WORD_WEIGHTS)
    if embedder and is_uncertain(by_words) and (similarity := meaning(alignment, embedder)):
        return probability(shares | similarity, MEANING_WEIGHTS)
    return by_words


def overlap(alignment: Alignment) -> dict[str, float]:
    """The share of the claim that its two best sentences or rows repeat, and the share that occurs at all."""
    spans = list(dict.fromkeys((match.page, match.line.span) for match in alignment.chosen))[:2]
    close = {term for m in alignment.chosen if (m.page, m.line.span) in spans for term in m.covered}
    return {"close": alignment.share(close), "anywhere": alignment.share(alignment.covered)}


def plain_words_found(alignment: Alignment) -> float:
    """Names and figures alone show that a passage is on the subject, not that it says the same."""
    plain = [term in alignment.covered for term in alignment.terms if term.kind == "word"]
    return sum(plain) / len(plain) if plain else 1.0


def meaning(alignment: Alignment, embedder: Embedder) -> dict[str, float]:
    closest = alignment.ranked[0].line.text if alignment.ranked else ""
    vectors = embedder.embed([alignment.text, closest])
    return {} if vectors is None else {"meaning": float(vectors[0] @ vectors[1])}


def is_uncertain(chance: float) -> bool:
    return _UNCERTAIN[0] < chance < _UNCERTAIN[1]


def probability(features: dict[str, float], weights: dict[str, float]) -> float:
    odds = weights["bias"] + sum(weights[name] * value for name, value in features.items())
    return 1 / (1 + math.exp(-odds))
