"""What the checks take and give."""

from pydantic import BaseModel

from agent.reading.document import Passage
from agent.report.types import Verdict

COMPUTED = "Computed"  # the context of a passage that is a program's output


class Claim(BaseModel):
    text: str  # a table cell is "Row, column: value"
    evidence: list[Passage]
    question: str = ""
    inference: bool = False  # a conclusion from the evidence, not something that it says


class Judgement(BaseModel):
    verdict: Verdict
    reason: str
    quotes: dict[int, str] = {}  # by index into the evidence, the best first; always verbatim
