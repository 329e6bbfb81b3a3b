"""How likely it is that the evidence says what the claim says, from the words that they share."""

import math

from agent.reading.embedding import Embedder
from agent.report.checks.alignment import Alignment

# Both are printed by `python -m benchmarks.fit_support`.
WORD_WEIGHTS = {"bias": -2.0, "close": 2.2, "words": 1.6}
MEANING_WEIGHTS = {"bias": -3.0, "close": 2.0, "words": 1.4, "meaning": 1.8}
# Outside this band the meaning hardly ever changes the verdict, and is not worth its time.
_UNCERTAIN = (0.35, 0.65)


def support(alignment: Alignment, embedder: Embedder | None) -> float:
    """A probability."""
    shares = overlap(alignment)
    by_words = probability(shares, WORD_WEIGHTS)
    if embedder and is_uncertain(by_words) and (similarity := meaning(alignment, embedder)):
        return probability(shares | similarity, MEANING_WEIGHTS)
    return by_words


def overlap(alignment: Alignment) -> dict[str, float]:
    """The share of the claim that its two best lines repeat, and of its plain words that occur at all."""
    close = {term for match in alignment.chosen[:2] for term in match.covered}
    plain = [term in alignment.covered for term in alignment.terms if term.kind == "word"]
    return {"close": alignment.share(close), "words": sum(plain) / len(plain) if plain else 1.0}


def meaning(alignment: Alignment, embedder: Embedder) -> dict[str, float]:
    closest = alignment.ranked[0].line.text if alignment.ranked else ""
    vectors = embedder.embed([alignment.text, closest])
    return {} if vectors is None else {"meaning": float(vectors[0] @ vectors[1])}


def is_uncertain(chance: float) -> bool:
    return _UNCERTAIN[0] < chance < _UNCERTAIN[1]


def probability(features: dict[str, float], weights: dict[str, float]) -> float:
    odds = weights["bias"] + sum(weights[name] * value for name, value in features.items())
    return 1 / (1 + math.exp(-odds))
