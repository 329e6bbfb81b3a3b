"""Formatted text as a tree, which every surface renders. Its text is plain and untrusted: escape it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Annotated, Literal

from pydantic import BaseModel, Field

_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Span(BaseModel):
    text: str  # a line break in it is meant
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    # Only code sets these.
    url: str | None = None
    citation: int | None = None  # the text is this number in brackets
    label: str | None = None  # the text says that a statement is an "inference", "calculated" or "unverified"


class Text(BaseModel):
    kind: Literal["paragraph", "heading", "small"] = "paragraph"
    spans: list[Span] = []
    level: int = 3  # of a heading
    chart: int | None = None  # it is the caption of this one of the report's charts, from 1

    @property
    def plain(self) -> str:
        return "".join(span.text for span in self.spans)


class Items(BaseModel):
    kind: Literal["list"] = "list"
    start: int | None = None  # None: bullets
    items: list[list["Block"]] = []


class Quotation(BaseModel):
    kind: Literal["quote"] = "quote"
    blocks: list["Block"] = []


class Code(BaseModel):
    kind: Literal["code"] = "code"
    text: str
    language: str = ""


class Grid(BaseModel):
    kind: Literal["table"] = "table"
    header: list[Text]
    rows: list[list[Text]]  # each as long as the header


class Rule(BaseModel):
    kind: Literal["rule"] = "rule"


Block = Annotated[Text | Items | Quotation | Code | Grid | Rule, Field(discriminator="kind")]


def text(*spans: Span | str, kind: Literal["paragraph", "heading", "small"] = "paragraph") -> Text:
    made = [Span(text=span) if isinstance(span, str) else span for span in spans]
    return Text(kind=kind, spans=[span for span in made if span.text])


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    """Every block at any depth, in reading order. A table is followed by its cells."""
    for block in blocks:
        yield block
        match block:
            case Items():
                yield from walk([inner for item in block.items for inner in item])
            case Quotation():
                yield from walk(block.blocks)
            case Grid():
                yield from (cell for row in [block.header, *block.rows] for cell in row)


def visible(text: str) -> str:
    """Without control characters, or the marks that reorder what a reader sees."""
    return _INVISIBLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(visible(" ".join(text.split())).split())


def merged(spans: Iterable[Span]) -> list[Span]:
    """Neighbours that look alike as one, to be escaped together, or their ends could join up to markup."""

    def look(span: Span) -> tuple[object, ...]:
        return span.bold, span.italic, span.struck, span.code, span.url

    runs = (list(run) for _, run in groupby((span for span in spans if span.text), look))
    return [run[0].model_copy(update={"text": "".join(span.text for span in run)}) for run in runs]


def lines(spans: Iterable[Span]) -> list[list[Span]]:
    found: list[list[Span]] = [[]]
    for span in spans:
        for number, line in enumerate(span.text.split("\n")):
            found += [[]] if number else []
            found[-1] += [span.model_copy(update={"text": line})] if line else []
    return found


def tidy(spans: Iterable[Span]) -> list[Span]:
    """With only visible characters, single spaces and line breaks. Code keeps its spaces."""

    def cleaned(span: Span) -> str:
        if span.code:
            return visible(span.text).replace("\n", " ")
        return re.sub(" +", " ", visible(re.sub(r"[^\S\n\xa0\u202f]", " ", span.text)))

    return [span.model_copy(update={"text": text}) for span in spans if (text := cleaned(span))]
