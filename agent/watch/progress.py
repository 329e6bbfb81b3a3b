"""A check between two steps."""

from typing import Literal

from pydantic import BaseModel

from agent.report.types import Change
from agent.watch.baseline import Baseline


class Progress(BaseModel):
    """Each step replaces it whole, so a change is never in the baseline without being in `changes`."""

    step: Literal["pages", "searches", "research"] = "pages"
    baseline: Baseline  # the next one, as far as the check has come
    changes: list[Change] = []
    unchecked: list[str] = []  # the sources and searches that failed, in words
    updated: dict[str, str | None] = {}  # pages to look through for news, with their former digests
