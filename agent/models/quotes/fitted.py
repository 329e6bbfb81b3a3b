"""The weights of quote mode's features. `benchmarks/fit_quotes.py` writes them to weights.json."""

import math
from collections.abc import Mapping
from importlib.resources import files
from typing import Self, TypeVar

from pydantic import BaseModel

Features = dict[str, float]
T = TypeVar("T")


class Weights(BaseModel):
    first: Features  # which passage to quote first
    sequel: Features  # which one next
    lead: Features  # which name to search for
    coverage: Features  # whether the sources hold the answer


class Fitted(BaseModel):
    keywords: Weights
    hybrid: Weights  # with an embedding model

    @classmethod
    def shipped(cls) -> Self:
        return cls.model_validate_json(files(__package__).joinpath("weights.json").read_bytes())


def chances(weights: Features, options: Mapping[T, Features]) -> dict[T, float]:
    """Each option's chance of being the right one, best first. The rest is the chance that none is."""
    odds = {
        option: math.exp(
            weights["bias"] + sum(weights.get(key, 0.0) * value for key, value in features.items())
        )
        for option, features in options.items()
    }
    total = 1 + sum(odds.values())
    return {option: odds[option] / total for option in sorted(odds, key=lambda option: -odds[option])}
