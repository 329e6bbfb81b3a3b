"""What a check holds against a claim."""

from dataclasses import dataclass
from typing import Literal

from agent.report.checks.alignment import Alignment, Match

Doubt = Literal["contradicted", "not_found"]
# Shares of the claim that a line repeats.
CLOSE = 0.75  # enough to contradict it
RELATED = 0.5  # enough to cast doubt on it


@dataclass(frozen=True)
class Objection:
    verdict: Doubt
    reason: str
    is_final: bool = False  # no model may overrule it
    match: Match | None = None  # the line that shows it


def verdict_of(match: Match, alignment: Alignment, but: int = 0) -> Doubt:
    """What a line that differs from the claim makes of it. `but` counts the terms in which they differ."""
    return "contradicted" if len(match.covered) >= CLOSE * (len(alignment.terms) - but) else "not_found"
