"""What a team has corrected and has researched before, as whoever keeps that hands it to one run."""

from collections.abc import Sequence
from typing import Protocol

from pydantic import BaseModel

from agent.audience import Audience
from agent.report.types import Correction, EarlierResearch


class Standing(BaseModel):
    """A correction that is in force, with as much of what it was said about as this run's readers may see."""

    correction: Correction
    question: str = ""
    sources: list[str] = []  # the titles of what that question's answer cited
    is_new: bool = False  # the run answers that question afresh because of it

    @property
    def in_context(self) -> str:
        return " ".join(filter(None, [self.question, self.correction.text, *self.sources]))


class Lead(BaseModel):
    """A question that was researched before. Nothing of its report is here but the addresses it cited."""

    question: str
    research: EarlierResearch
    sources: dict[str, Audience]


class TeamMemory(Protocol):
    """Holds only what one run's readers may see."""

    async def corrections(self) -> list[Standing]:
        """Newest first."""

    async def use(self, corrections: Sequence[Correction]) -> list[Correction]:
        """Notes that the run has copies, so that they can be erased. Gives those that are still in force."""

    async def leads(self, question: str) -> list[Lead]:
        """A few whose questions have words of this one, newest first."""
