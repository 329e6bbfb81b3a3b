"""What a check holds against a claim."""

from dataclasses import dataclass
from typing import Literal

from agent.report.checks.alignment import Match

Doubt = Literal["contradicted", "not_found"]


@dataclass(frozen=True)
class Objection:
    verdict: Doubt
    reason: str
    is_final: bool = False  # no model may overrule it
    match: Match | None = None  # the line that shows it
