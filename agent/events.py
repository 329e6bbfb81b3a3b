"""What a run tells the outside while it works. Their text comes from models and pages: show it as text."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Thought(BaseModel):
    kind: Literal["thought"] = "thought"
    text: str
    plan: list[str]  # all sub-questions so far


class Searching(BaseModel):
    kind: Literal["searching"] = "searching"
    query: str


class Searched(BaseModel):
    kind: Literal["searched"] = "searched"
    query: str
    hits: int
    failure: str | None = None


class Reading(BaseModel):
    kind: Literal["reading"] = "reading"
    url: str
    name: str  # a short name for people: the file's, or the site's
    pages: str | None = None


class Opened(BaseModel):
    kind: Literal["opened"] = "opened"
    url: str
    name: str
    title: str
    status: str
    reason: str | None = None
    page: int | None = None  # where the best passage lies


class Noted(BaseModel):
    kind: Literal["noted"] = "noted"
    finding: str
    sub_question: str | None = None  # the item of the plan that this settles


class Working(BaseModel):
    kind: Literal["working"] = "working"
    activity: Literal["planning", "weighing", "calculating", "checking"]


Event = Annotated[
    Thought | Searching | Searched | Reading | Opened | Noted | Working, Field(discriminator="kind")
]
