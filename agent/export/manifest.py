"""What an evidence bundle says of itself. Bundles outlive releases, so a change here needs a new version."""

import hashlib
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

MANIFEST, REPORT_JSON, REPORT_MARKDOWN = "manifest.json", "report.json", "report.md"
FORMAT = "footnote-evidence-bundle"
VERSION = 1
MAX_BYTES = 200_000_000  # of all files, unpacked
MAX_FILES = 10_000

Basis = Literal[
    "document",  # the source's whole text
    "passage",  # only the cited passage
    "picture",  # what a model read from a picture
    "erased",  # a chat message that is gone
]


class Origin(BaseModel):
    """The fields of a citation that the manifest repeats."""

    url: str
    link: str
    title: str
    page: int | None = None
    published: date | None = None
    read_at: datetime | None = None


class Entry(Origin):
    number: int
    quote_sha256: str
    basis: Basis
    quoted_from: str | None = None  # the file that holds the quote
    whole_text: str | None = None  # the file of the whole source


class Manifest(BaseModel):
    format: str
    version: int
    footnote_version: str
    report_schema_version: int
    citations: list[Entry]
    sha256: dict[str, str]  # of each other file


def sha256(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()
