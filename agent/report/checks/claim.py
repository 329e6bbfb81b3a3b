"""What the checks take and give."""

from hashlib import sha256
from typing import Literal

from pydantic import BaseModel

from agent.reading.document import Passage
from agent.report.types import Verdict

COMPUTED = "Computed"  # the context of a passage that is a program's output
Strength = Literal["firm", "close", "loose"]


class Claim(BaseModel):
    text: str  # a table cell is "Row, column: value"
    evidence: list[Passage]
    question: str = ""
    inference: bool = False  # a conclusion from the evidence, not something that it says
    fact_check: bool = False  # so "contradicted" and "not_found" have to be told apart

    @property
    def digest(self) -> str:
        return sha256(repr(self).encode()).hexdigest()


class Judgement(BaseModel):
    verdict: Verdict
    reason: str
    quotes: dict[int, str] = {}  # by index into the evidence, the best first; always verbatim
    strength: Strength = "firm"  # of its support
