"""Ridge logistic regression for a choice: among some options, or none of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Choice(NamedTuple):
    options: list[dict[str, float]]
    right: list[bool]  # all false if none is
    importance: float = 1.0


def balanced(choices: Sequence[Choice]) -> list[Choice]:
    """With the same total importance for those that have a right option and those that have none."""
    share = sum(any(choice.right) for choice in choices) / len(choices)
    return [
        choice._replace(importance=0.5 / (share if any(choice.right) else 1 - share)) for choice in choices
    ]


def fit(choices: Sequence[Choice], ridge: float) -> dict[str, float]:
    """The weights for `agent.models.quotes.fitted.chances`, by Newton's method."""
    choices = [choice for choice in choices if choice.options]
    keys = sorted(choices[0].options[0])
    inputs = [np.array([[1.0, *(row[key] for key in keys)] for row in choice.options]) for choice in choices]
    penalty = np.diag([1e-3] + [ridge] * len(keys))
    weights = np.zeros(len(keys) + 1)
    for _ in range(20):
        gradient, curvature = penalty @ weights, penalty.copy()
        for choice, rows in zip(choices, inputs, strict=True):
            odds = np.exp(rows @ weights)
            predicted = odds / (1 + odds.sum())
            expected = predicted @ rows
            # Any right option will do, so the likeliest of them counts the most.
            wanted = predicted * choice.right
            gradient += choice.importance * (expected - wanted @ rows / (wanted.sum() or 1))
            curvature += choice.importance * ((rows.T * predicted) @ rows - np.outer(expected, expected))
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(1.0, np.abs(step).max() / 2)  # a long step overshoots
    return {key: round(float(weight), 2) for key, weight in zip(["bias", *keys], weights, strict=True)}
