"""The contract of the operator's page: figures over all surfaces, and the words that may be shown there."""

from datetime import date, datetime
from typing import Protocol

from pydantic import BaseModel


class Figures(BaseModel):
    """Of the questions that ended on a day, in a week or in the whole period."""

    first_day: date  # in UTC
    questions: dict[str, int] = {}  # by surface
    failures: dict[str, int] = {}  # by reason
    unanswered: int = 0  # the corpus was searched, and had no answer
    median_seconds: float | None = None
    slow_seconds: float | None = None  # the 95th percentile
    usd: float = 0
    unpriced: int = 0  # questions that a model without a known price worked on
    good: int = 0
    bad: int = 0


class ShownQuestion(BaseModel):
    """One that was asked in public."""

    text: str
    surface: str
    asked_at: datetime
    link: str = ""  # to its thread
    remark: str = ""  # the Coverage note, the error, or the reason for a thumb down
    times: int = 1


class Overview(BaseModel):
    total: Figures
    step: int  # days in each of `steps`
    steps: list[Figures]  # oldest first
    unanswered: list[ShownQuestion] = []  # the most often asked first
    complaints: list[ShownQuestion] = []  # newest first
    failed: list[ShownQuestion] = []
    is_complete: bool = True  # not while the jobs of an earlier release are still being counted


class Overviews(Protocol):
    async def overview(self, days: int, step: int) -> Overview:
        """Up to today, in steps of that many days."""
