"""A page or file as the agent sees it, and the stores that keep it."""

import hashlib
import re
import zlib
from datetime import UTC, date, datetime
from typing import Any, Literal, NamedTuple, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agent.audience import Audience

THREAD = "thread:messages"  # the address of the conversation itself
CORRECTION = "correction:"  # opens the address of a standing correction
CHANNEL = "chat:"  # opens the address of a channel's history
ABSTRACT_ONLY = "Only its abstract could be read."

Status = Literal[
    "read",
    "not_found",
    "blocked",  # 403, or a bot challenge
    "login",
    "paywall",
    "throttled",
    "empty",  # no text, as in a script shell
    "refused",  # by the address guard or a blocked domain
    "unreachable",
    "timeout",
    "too_large",
    "locked",
    "unreadable",  # broken, or of a type that is not supported
]


class TableRow(NamedTuple):
    start: int  # in its passage's text
    end: int  # past the end of that, if the row is too long for one passage
    cells: tuple[str, ...]
    group: str = ""  # the label over it, such as "Earnings per share"


class TablePart(BaseModel):
    """The rows of one table that a passage holds."""

    model_config = ConfigDict(frozen=True)

    number: int  # the same in all parts of a table
    start: int  # in the passage's text, with the header if that is there
    columns: tuple[str, ...] = ()
    unit: str = ""  # as the table states it: "in millions, except per share amounts"
    rows: tuple[TableRow, ...] = ()


class Posting(BaseModel):
    """The chat message that a text or a file came in."""

    model_config = ConfigDict(frozen=True)

    url: str = ""  # its permalink
    author: str = ""
    at: datetime | None = None
    channel: str = ""  # the name, if the message is from history or an export and not from the thread
    thread: str = ""  # the same in all messages of one thread of that channel

    @property
    def byline(self) -> str:
        when, where = f"{self.at:%Y-%m-%d %H:%M}" if self.at else "", self.channel and f"#{self.channel}"
        return ", ".join(filter(None, [self.author, when, where]))


PassageKey = tuple[str, int | None, Posting | None]


class Passage(BaseModel):
    """A stretch of a document that is short enough to cite."""

    model_config = ConfigDict(frozen=True)

    text: str  # verbatim: occurs in the document's text
    context: str = ""  # what it needs to stand alone: headings, table headers, units
    page: int | None = None
    verbatim: bool = True  # false only for a model's description of a figure
    tables: tuple[TablePart, ...] = ()
    posted: Posting | None = None

    @property
    def key(self) -> PassageKey:
        """Tells it from the others of its document."""
        return self.text, self.page, self.posted

    @property
    def said_at(self) -> float:
        """When its message was posted, to sort by."""
        return self.posted.at.timestamp() if self.posted and self.posted.at else 0

    def cited_as(self, url: str) -> str:
        """The address in its citation, given its document's: each message has its own."""
        is_message = self.posted and (self.posted.channel or url == THREAD)  # else it is of a posted file
        return self.posted.url if self.posted and self.posted.url and is_message else url


class Link(BaseModel):
    url: str
    text: str


class Paper(BaseModel):
    authors: list[str] = []
    year: int | None = None
    venue: str = ""
    doi: str = ""
    retracted: bool = False

    @property
    def byline(self) -> str:
        authors = f"{self.authors[0]} et al." if self.authors[3:] else ", ".join(self.authors)
        return ", ".join(filter(None, [authors[:120], str(self.year or ""), self.venue[:120]]))


class Document(BaseModel):
    """The outcome of opening a source. Unless `status` is "read", `reason` says why not.

    If it is, `reason` names what was left out, such as pictures.
    """

    url: str
    title: str = ""
    status: Status = "read"
    reason: str | None = None
    cut: bool = False  # some of its text was left out, and not only pictures or embedded files
    audience: Audience = "thread"  # the library widens it, by how the document was reached
    text: str = ""
    passages: list[Passage] = []
    published: date | None = None
    read_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    expired: bool = False  # a cached copy past its time, as of `read_at`, which its site could not confirm
    outage: str = ""  # why it could not
    doi: str = ""  # as a publisher's page gives it
    paper: Paper | None = None
    copy_url: str = ""  # where the text was read, if that is an open or an archived copy
    archived: date | None = None  # the link is dead, and the Wayback Machine took this copy then
    outline: list[str] = []
    links: list[Link] = []
    page_count: int | None = None
    margins: str = ""  # a web page's other text: a watch looks there before it calls a quote withdrawn
    # A PDF keeps its bytes, since its tables and figures are extracted only from the pages that get chosen.
    original: bytes = Field(default=b"", exclude=True, repr=False)
    original_hash: str = ""  # of an attached PDF: another thread's may have the same name and text

    @model_validator(mode="before")
    @classmethod
    def _from_older_store(cls, stored: Any) -> Any:
        return _with_rows(stored) if isinstance(stored, dict) and stored.get("tables") else stored

    @property
    def digest(self) -> str:
        identity = f"{self.url}\0{self.text}{self.original_hash}"
        return hashlib.sha256(identity.encode(errors="replace")).hexdigest()

    def pack(self) -> bytes:
        described = zlib.compress(self.model_dump_json().encode(), 1)
        return len(described).to_bytes(8) + described + self.original

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        end = 8 + int.from_bytes(packed[:8])
        document = cls.model_validate_json(zlib.decompress(packed[8:end]))
        document.original = packed[end:]
        return document


class DocumentStore(Protocol):
    """The whole documents that one thread has read, by digest."""

    async def put(self, document: Document) -> None: ...

    async def get(self, digest: str) -> Document | None: ...


class MemoryDocumentStore:
    def __init__(self) -> None:
        self._documents: dict[str, Document] = {}

    async def put(self, document: Document) -> None:
        self._documents[document.digest] = document

    async def get(self, digest: str) -> Document | None:
        return self._documents.get(digest)


class CachedPage(BaseModel):
    document: Document  # its `read_at` is when the server last confirmed it
    etag: str | None = None
    last_modified: str | None = None
    location: str = ""  # the address that can confirm it; without one it is fetched anew each time
    headers: dict[str, str] = {}  # those that bear on caching
    redirects: list[dict[str, str]] = []  # the same, of the responses that led there


class PageCache(Protocol):
    """Public pages, shared by all threads. The reader decides what is fresh; the cache keeps to its size."""

    async def get(self, url: str) -> CachedPage | None: ...

    async def put(self, url: str, page: CachedPage) -> None: ...

    async def drop(self, url: str) -> None: ...


def _with_rows(stored: dict[str, Any]) -> dict[str, Any]:
    """Gives rows to a stored document that only says where in its text the tables lie."""
    text, tables = stored["text"], stored["tables"]
    lines = [
        (first + line.start(), number, line[0])
        for number, table in enumerate(tables)
        for first, last in table["spans"]
        for line in re.finditer(".+", text[first:last])
    ]
    lines.sort(reverse=True)
    passages, end = [], 0
    for passage in stored["passages"]:
        start = text.find(passage["text"], end)
        end = start + len(passage["text"])
        parts: dict[int, dict[str, Any]] = {}
        while lines and lines[-1][0] < end:
            at, number, line = lines.pop()
            table = tables[number]
            begins = (table["start"] if table["start"] >= start else at) - start
            part = {"number": number, "start": begins, "columns": _cells(table["header"]), "rows": []}
            parts.setdefault(number, part)["rows"].append((at - start, at - start + len(line), _cells(line)))
        passages.append(passage | {"tables": list(parts.values())})
    return stored | {"passages": passages}


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\S)\|(?!\S)", line)]
