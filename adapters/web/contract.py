"""What the web page needs beyond `Jobs`: conversations by the page, ratings, and browsers' sessions."""

from datetime import datetime
from typing import NamedTuple, Protocol

from adapters.jobs import Job, Jobs
from agent.events import Event
from agent.reading.document import Document

PAGE_SIZE = 20


class Listed(NamedTuple):
    """A conversation by its latest question, or a question that a search found."""

    thread: str
    title: str  # the conversation's first question
    length: int
    job_id: str
    question: str
    asked_at: datetime
    is_over: bool


class Rating(NamedTuple):
    is_good: bool
    reason: str


class Turn(NamedTuple):
    job: Job
    events: list[Event]
    place: int | None  # in the queue, from 1; 0 if it need not wait, None behind its own conversation
    is_stopping: bool
    files: list[str]  # their names, until the job is over
    rating: Rating | None


class Conversations(Jobs, Protocol):
    """Pages are numbered from 1, which is the newest."""

    has_model: bool

    async def listed(self, matching: str = "", page: int = 1) -> tuple[list[Listed], bool]:
        """Newest first, and whether there is another page."""

    async def job_ids(self, thread: str) -> list[str]:
        """Newest first."""

    async def turns(self, job_ids: list[str]) -> list[Turn]:
        """Of those that exist."""

    async def source(self, job_id: str, number: int) -> Document | None:
        """As `cited_document`, but with an export's conversation and an exact tool's result in full."""

    async def rate(self, job_id: str, rating: Rating) -> None:
        """An answer has one rating, since all who open the page share its history."""


class Sessions(Protocol):
    async def begin(self, digest: str, seconds: float) -> None: ...

    async def is_open(self, digest: str) -> bool:
        """Raises `Busy` if that cannot be looked up."""

    async def end(self, digest: str) -> None: ...
