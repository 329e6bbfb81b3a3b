"""Boosted decision trees, evaluated with numpy alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

DEPTH = 6
ROWS_AT_ONCE = 64  # so that the arrays stay in the processor's cache


@dataclass(frozen=True)
class Forest:
    """One complete binary tree in each row. Node n has the children 2n and 2n + 1, and node 0 is unused."""

    columns: NDArray[np.int16]
    values: NDArray[np.float32]  # thresholds for the inner nodes, then log-odds for the leaves

    def chances(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        starts = range(0, len(features), ROWS_AT_ONCE)
        odds = np.concatenate([self._log_odds(features[start : start + ROWS_AT_ONCE]) for start in starts])
        return np.asarray(1 / (1 + np.exp(-odds)))

    def _log_odds(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        trees = np.arange(0, self.values.size, self.values.shape[1])
        rows = np.arange(0, features.size, features.shape[1])[:, None]
        nodes = trees + 1
        for _ in range(DEPTH):
            goes_right = features.take(rows + self.columns.take(nodes)) > self.values.take(nodes)
            nodes = 2 * nodes - trees + goes_right
        return np.asarray(self.values.take(nodes).sum(axis=1), np.float64)
