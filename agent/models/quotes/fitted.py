"""Logistic weights for the features. `benchmarks/fit_quotes.py` writes them to weights.json."""

import math
from importlib.resources import files
from typing import Self

from pydantic import BaseModel

from agent.models.quotes.features import Features


class Weights(BaseModel):
    first: Features  # a candidate is a source of the answer
    sequel: Features  # it is a further source, given the quotes before it
    coverage: Features  # the sources hold the answer


class Fitted(BaseModel):
    keywords: Weights
    hybrid: Weights  # with an embedding model

    @classmethod
    def shipped(cls) -> Self:
        return cls.model_validate_json(files(__package__).joinpath("weights.json").read_bytes())


def chance(weights: Features, features: Features) -> float:
    score = weights["bias"] + sum(weights.get(key, 0.0) * value for key, value in features.items())
    return 1 / (1 + math.exp(-score))
