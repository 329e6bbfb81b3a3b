"""What the judge takes and gives."""

from hashlib import sha256
from typing import Literal, NamedTuple

from pydantic import BaseModel

Verdict = Literal["supported", "inference", "no_fact", "contradicted", "not_found", "unjudged"]
NO_RULING = "No model ruled on this."


class Claim(BaseModel):
    text: str
    heading: str = ""  # its section, or a cell's row and column
    paragraph: str = ""  # the text around it
    cited: list[str] = []  # ids of passages and calculations
    nearby: list[str] = []  # others that may back it, or overturn it
    is_fact: bool = False  # the judge may not pass it as claiming nothing
    is_cell: bool = False
    is_of_rows: bool = False  # the title of a calculation's rows, which nothing but that calculation can back
    repeat: int = 0  # tells apart statements that are worded alike

    @property
    def in_full(self) -> str:
        return f"{self.text} ({self.heading})" if self.is_cell else self.text

    @property
    def key(self) -> str:
        """The same when a statement is sent again, so that only what has changed is judged twice."""
        identity = (self.text, self.heading, sorted(self.cited), self.is_fact, self.repeat)
        return sha256(repr(identity).encode()).hexdigest()[:24]


class Quote(NamedTuple):
    id: str
    text: str  # verbatim in that passage, or in that calculation's output


class Ruling(BaseModel):
    verdict: Verdict
    reason: str = ""
    quotes: list[Quote] = []  # what it rests on; if unjudged, only the closest sentences
    dispute: Quote | None = None  # from a source that says otherwise
    is_copy: bool = False  # no model has ruled, but it is a whole sentence of the source

    @property
    def as_fact_check(self) -> Literal["supported", "contradicted", "not_found", "unjudged"]:
        if self.verdict == "no_fact":
            return "not_found"
        return "supported" if self.verdict == "inference" else self.verdict
