"""The parts of a report as data. Their text is plain and untrusted: a renderer escapes it for its medium."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

from agent.audience import UNKNOWN, Audience
from agent.reading.document import CORRECTION, Paper
from agent.text.cells import Cell

Ending = Literal["answered", "needs_input", "stopped", "out_of_budget", "no_model_left"]
ClaimVerdict = Literal["supported", "contradicted", "not_found", "unjudged"]
SheetFormat = Literal["csv", "xlsx"]

MOST_CELLS, MOST_CHARS = 120_000, 4_000_000  # of a dataset


class Statement(BaseModel):
    text: str
    citations: list[int] = []  # numbers, from 1
    check: Literal["supported", "inference", "unverified"] = "supported"
    quoted: bool = False  # the text is the source's own words
    header: str = ""  # of the table, if the text is a quoted row
    calculated: bool = False  # it cites a calculation, and through that its inputs


class Row(BaseModel):
    label: str
    cells: list[Statement | None]  # None: it holds no fact


class Table(BaseModel):
    columns: list[str]  # the first one heads the row labels
    rows: list[Row]


class Section(BaseModel):
    heading: str = ""
    statements: list[Statement] = []
    table: Table | None = None


class CitedCell(BaseModel):
    row: str
    column: str
    value: str
    unit: str = ""  # the table's unit line


class Citation(BaseModel):
    url: str
    title: str
    quote: str
    link: str  # opens at the quote; only an http(s) link is worth showing in chat
    page: int | None = None
    context: str = ""  # headings and table headers above the quote
    passage: str = ""  # the text around the quote
    cells: list[CitedCell] = []  # those of the quoted rows whose values are cited
    author: str = ""  # of the chat message that it is in
    channel: str = ""  # its name, if that message is from chat history
    verbatim: bool = True  # false: `quote` is what a model read from a picture
    published: date | None = None
    read_at: datetime | None = None
    paper: Paper | None = None
    archived: date | None = None  # `url` is dead, and `link` opens the Wayback Machine's copy of that day
    digest: str = ""  # of the document that it was cut from, which stays stored while a report names it


class Change(BaseModel):
    """One difference that the check of a watch has found."""

    kind: Literal["changed", "new", "withdrawn", "gone"]
    old: str = ""  # the values, as the source writes them
    new: str = ""
    said: str = ""  # what a model had written from the old quote
    before: Citation | None = None
    after: Citation | None = None
    note: str = ""  # since when a source is gone, and why


class Calculation(BaseModel):
    code: str
    output: str
    citations: list[int] = []  # where its inputs come from


class Dataset(BaseModel):
    """Rows that code has copied from a source's table or from a calculation's result."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]  # each as long as `columns`, and as the source writes it
    total: int  # more than there are rows, if the limit cut them
    citations: list[int] = []
    unit: str = ""  # the table's unit line
    calculated: bool = False
    asked_as: SheetFormat | None = None  # None: nobody asked for it, and it is only offered
    language: str = ""  # by which its numbers are read, where the table does not show its notation
    origin: str = ""  # the id of its passage or calculation, for a follow-up


def within_limits(rows: list[list[Cell]]) -> list[list[Cell]]:
    """The first rows, as many as a dataset may hold."""
    cells = chars = 0
    for count, row in enumerate(rows):
        cells, chars = cells + len(row), chars + sum(len(str(cell)) for cell in row)
        if cells > MOST_CELLS or chars > MOST_CHARS:
            return rows[:count]
    return rows


class Series(BaseModel):
    name: str
    values: list[float | None]  # one for each label; None is not drawn


class Chart(BaseModel):
    """Values that code has read from judged cells or from a dataset."""

    kind: Literal["bar", "line"]
    title: str
    axis: str = ""  # what the labels are
    labels: list[str]
    positions: list[float] = []  # of the labels, rising, if they are times or numbers
    series: list[Series]
    unit: str = ""  # of every value
    citations: list[int] = []
    calculated: bool = False
    inferred: bool = False
    left_out: list[str] = []  # the cells that have no checked value, by their labels
    origin: str = ""  # as a dataset's; empty for a table in the text


class CheckedClaim(BaseModel):
    """One claim of a text that somebody asked to have fact-checked."""

    claim: str
    verdict: ClaimVerdict
    citation: int | None = None  # if it is unjudged, only the closest passage
    reason: str = ""


class SourceSummary(BaseModel):
    url: str
    title: str
    status: str
    reason: str | None = None
    audience: Audience = UNKNOWN


class Correction(BaseModel):
    """A person's own words, which they asked to have kept for later answers."""

    number: int
    author: str
    said_at: datetime
    text: str
    url: str = ""  # its permalink; a slash command has none

    @property
    def address(self) -> str:
        """As a source."""
        return f"{CORRECTION}{self.number}"


class EarlierResearch(BaseModel):
    at: datetime
    url: str = ""  # of its thread


class Coverage(BaseModel):
    level: Literal["good", "thin", "none"] = "good"
    note: str | None = None  # at most four lines, without the label "Coverage note"
    unanswered: bool = False  # what is cited only comes near the question
    gaps: list[str] | None = None  # the lines that hold for a rewording too; None: all
