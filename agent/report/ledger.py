"""Everything a run has searched, opened and noted. Citations and coverage are computed from it alone."""

from collections.abc import Callable
from datetime import date, datetime

from pydantic import BaseModel

from agent.audience import UNKNOWN, Audience
from agent.reading.document import Document, Paper, Passage, Status
from agent.report.types import Dataset
from agent.search.provider import SearchResult


class Source(BaseModel):
    url: str
    title: str = ""
    status: Status = "read"
    reason: str | None = None
    cut: bool = False  # some of its text was not read
    audience: Audience = UNKNOWN
    published: date | None = None
    paper: Paper | None = None
    copy_url: str = ""
    archived: date | None = None
    read_at: datetime | None = None
    expired: bool = False  # its site could not confirm the copy of `read_at`
    digest: str | None = None  # finds the whole document on the thread's shelf, where chat history never goes
    file_hash: str = ""  # of an attachment, which the thread brings again with each later question
    supplied: bool = False  # the asker attached or linked it
    of_thread: bool = False  # its messages, or a file among them: listed if cited, and never remembered
    about: str = ""  # what a correction was said about
    earlier: bool = False  # read for an earlier question of the thread, and not since

    @property
    def is_newly_supplied(self) -> bool:
        return self.supplied and self.status == "read" and not self.earlier


class Evidence(Passage):
    """A passage that the run has been shown, and so may cite."""

    id: str
    url: str


class Note(BaseModel):
    finding: str
    sub_question: str | None = None
    passage_ids: list[str]


class Computation(BaseModel):
    """A `run_python` result whose inputs trace to passages or the question."""

    id: str
    code: str
    output: str
    passage_ids: list[str]
    rows: Dataset | None = None  # if it returned any; `output` has only their head and count


class Ledger(BaseModel):
    plan: list[str] = []  # sub-questions; it only grows, so that a gap cannot be planned away
    searches: list[SearchResult] = []
    sources: dict[str, Source] = {}
    passages: dict[str, Evidence] = {}
    notes: list[Note] = []
    computations: dict[str, Computation] = {}
    seen_urls: set[str] = set()  # the only ones that `read` opens
    public_urls: set[str] = set()  # of those, what a public search or page gave
    rejected_urls: set[str] = set()  # the asker said that these are wrong
    ids_used: int = 0  # never reset, so that an id means one thing in the whole thread

    def record_search(self, result: SearchResult) -> None:
        self.searches.append(result)
        # A permalink is read from chat history or not at all.
        self.seen_urls.update(hit.url for hit in result.hits if hit.audience != "channel")
        self.public_urls.update(hit.url for hit in result.hits if hit.audience == "everyone")

    def record_document(self, document: Document) -> Source:
        known = self.sources.get(document.url)
        source = Source(
            url=document.url,
            title=document.title,
            status=document.status,
            reason=document.reason,
            cut=document.cut,
            audience=document.audience,
            expired=document.expired,
            published=document.published,
            paper=document.paper,
            copy_url=document.copy_url,
            archived=document.archived,
            read_at=document.read_at,
            digest=document.digest if document.status == "read" and document.audience != "channel" else None,
            supplied=bool(known and known.supplied),
            of_thread=bool(known and known.of_thread),
            file_hash=known.file_hash if known and known.digest == document.digest else "",
        )
        self.sources[source.url] = source
        self.seen_urls.add(source.url)
        self.seen_urls.update(link.url for link in document.links)
        if source.audience == "everyone":
            self.public_urls.update([source.url, *(link.url for link in document.links)])
        if known and known.digest != source.digest:
            self._drop_passages(source.url, unless_in=document.text)
        return source

    def record_passage(self, url: str, passage: Passage) -> Evidence:
        for known in self.passages.values():
            if known.url == url and known.key == passage.key:
                return known
        evidence = Evidence(id=self.next_id("p"), url=url, **passage.model_dump())
        self.passages[evidence.id] = evidence
        return evidence

    def knows(self, evidence_id: str) -> bool:
        return evidence_id in self.passages or evidence_id in self.computations

    def passages_behind(self, evidence_ids: list[str]) -> list[Evidence]:
        """The passages with these ids, and those that the computations among them start from."""
        found: dict[str, Evidence] = {}
        for evidence_id in evidence_ids:
            if computation := self.computations.get(evidence_id):
                found |= {passage.id: passage for passage in self.passages_behind(computation.passage_ids)}
            elif passage := self.passages.get(evidence_id):
                found[passage.id] = passage
        return list(found.values())

    def around(self, passage: Evidence) -> list[Evidence]:
        """A channel's message among its neighbours, without which "yes, do that" means nothing."""
        if not (posted := passage.posted) or not posted.channel:
            return [passage]
        talk = [
            each
            for each in self.passages.values()
            if each.url == passage.url and each.posted and posted.thread in ("", each.posted.thread)
        ]
        talk.sort(key=lambda each: each.said_at)
        place = talk.index(passage)
        return talk[max(place - 2, 0) : place + 2]

    def source_behind(self, cited_url: str) -> str:
        """A message of an export is cited by its permalink, and its source is the day that it was read in."""
        own = (each for each in self.passages.values() if each.cited_as(each.url) == cited_url)
        return next((each.url for each in own if each.url.startswith("file:")), cited_url)

    def sub_question(self, number: int) -> str | None:
        return self.plan[number - 1] if 1 <= number <= len(self.plan) else None

    def reject(self, url: str) -> None:
        """`url` is as a citation has it."""
        self.rejected_urls.add(url)
        self.keep_passages(lambda passage: passage.cited_as(passage.url) != url)
        if url in self.sources:  # it stays on record, since its words may be private
            self.sources[url].supplied = False

    def drop(self, url: str) -> None:
        self.sources.pop(url, None)
        self._drop_passages(url)

    def next_id(self, prefix: str) -> str:
        self.ids_used += 1
        return f"{prefix}{self.ids_used}"

    def _drop_passages(self, url: str, unless_in: str = "") -> None:
        self.keep_passages(lambda passage: passage.url != url or passage.text in unless_in)

    def keep_passages(self, wanted: Callable[[Evidence], bool]) -> None:
        """The others can no longer be cited, nor can what was computed from them."""
        self.passages = {key: passage for key, passage in self.passages.items() if wanted(passage)}
        self.computations = {
            key: done
            for key, done in self.computations.items()
            if self.passages.keys() >= {*done.passage_ids}
        }
