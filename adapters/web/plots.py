"""Figures as plots, in per cent of their frame, so that a template draws them at any width."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

BAR_SHARE = 0.72  # of its step's width


class Bar(NamedTuple):
    series: int
    x: float
    y: float
    width: float
    height: float


class Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class Plot:
    name: str  # for the stylesheet
    title: str
    series: Mapping[str, Sequence[float | None]]  # one value for each step; None: there is none
    written: Callable[[float], str]
    is_stacked: bool = True  # bars, or else lines
    least_top: float = 2

    @property
    def steps(self) -> list[tuple[float | None, ...]]:
        return list(zip(*self.series.values(), strict=True))

    @property
    def is_empty(self) -> bool:
        return not any(map(any, self.steps))

    @property
    def top(self) -> float:
        """A round number, whose half is round too."""
        values = [[value or 0 for value in step] for step in self.steps]
        highest = max(self.least_top, *map(sum if self.is_stacked else max, values))
        power = 10.0 ** math.floor(math.log10(highest))
        return next(top for times in (1, 2, 4, 6, 8, 10) if (top := times * power) >= highest)

    def bars(self) -> Iterator[Bar]:
        width, top = 100 / len(self.steps), self.top
        for at, values in enumerate(self.steps):
            y = 100.0
            for series, value in enumerate(values):
                if value:
                    y -= (height := 100 * value / top)
                    yield Bar(series, (at + (1 - BAR_SHARE) / 2) * width, y, width * BAR_SHARE, height)

    def points(self, name: str) -> list[Point | None]:
        values, top = self.series[name], self.top
        return [
            None if value is None else Point((at + 0.5) * 100 / len(values), 100 - 100 * value / top)
            for at, value in enumerate(values)
        ]

    def lines(self, name: str) -> list[tuple[Point, Point]]:
        """They break where a step has no value."""
        return [(left, right) for left, right in pairwise(self.points(name)) if left and right]
