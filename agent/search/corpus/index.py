"""A corpus's parsed documents and their words, in SQLite. Blocking, and for one thread."""

import hashlib
import os
import re
import sqlite3
import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, reduce
from importlib.metadata import version
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from agent.reading.document import Document, Passage
from agent.search.candidates import beside, cover_of, day_terms, is_conversation
from agent.search.corpus.files import CorpusFile
from agent.search.corpus.loading import Loaded
from agent.search.corpus.vectors import Version, digest_of
from agent.search.provider import Hit
from agent.text.keywords import terms_of
from agent.text.words import written_in

PASSAGE_BITS = 24  # a passage's row id is its page's id, then its number in this many bits
# "Mercury (planet)" and "sqlite3 — DB-API 2.0 interface — Python documentation" are known by their start.
QUALIFIER = re.compile(r"\s+(?:\([^()]*\)$|[—–|·-]\s.*)")
NAME_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
PROSE = re.compile(r"[.!:;。]$|\w\w\. \w| \| |\t")


def name_of(title: str) -> str:
    return " ".join(name_words(QUALIFIER.sub("", title[:300])))


def prose_share(document: Document) -> float:
    """How much of a web page is sentences and tables. A list of contents matches much and answers nothing."""
    if not document.url.endswith((".html", ".htm")):
        return 1
    lines = document.text.splitlines()
    return sum(len(line) for line in lines if len(line) > 120 or PROSE.search(line)) / (
        len(document.text) + 1
    )


def name_words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return NAME_WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter)))


def quoted(term: str) -> str:
    """In quotes, nothing is FTS5 syntax. A lone Chinese character also finds the pairs that it begins."""
    is_ideograph = len(term) == 1 and "\u3400" <= term <= "\u9fff"
    return '"' + term.replace('"', '""') + '"' + "*" * is_ideograph


# The words come folded and stemmed from `terms_of`, so FTS5 only has to part them at spaces.
SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (
    url TEXT PRIMARY KEY, path BLOB, stamp TEXT, notice TEXT, unread TEXT, retry_at REAL
);
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, file TEXT, url TEXT, address TEXT,
    title TEXT, name TEXT, published TEXT, prose REAL, language TEXT, digest TEXT, passages INTEGER,
    is_chat INTEGER
);
CREATE INDEX IF NOT EXISTS pages_by_file ON pages (file);
CREATE INDEX IF NOT EXISTS pages_by_address ON pages (address);
CREATE INDEX IF NOT EXISTS pages_by_name ON pages (name);
CREATE INDEX IF NOT EXISTS pages_by_language ON pages (language);
CREATE INDEX IF NOT EXISTS pages_by_kind ON pages (is_chat);
CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, packed BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS cover_words USING fts5(name, opening, tokenize="ascii tokenchars '.,'");
CREATE VIRTUAL TABLE IF NOT EXISTS page_words USING fts5(title, body, tokenize="ascii tokenchars '.,'");
CREATE VIRTUAL TABLE IF NOT EXISTS passage_words
    USING fts5(title, context, body, text UNINDEXED, tokenize="ascii tokenchars '.,'");
CREATE VIRTUAL TABLE IF NOT EXISTS message_words
    USING fts5(byline, body, neighbours, text UNINDEXED, tokenize="ascii tokenchars '.,'");
COMMIT;
"""
BUSY_SECONDS = 120  # another process may be storing a large file
RETRY_UNREAD_SECONDS = 3600  # by then the machine may be less busy, or have Tesseract
SHARED_DOCUMENTS = 32  # so that jobs at once do not each hold their own copy of a long one
RARE_LANGUAGE = 0.02  # of the documents; with fewer it is not among the corpus's
AGENT = Path(__file__).parents[2]
# The code and data that have a say in what is stored, but for the parts that only fetch or rank.
SOURCES = ("reading/**/*.py", "reading/**/*.npz", "search/corpus/*.py", "search/candidates.py",
           "search/filters.py", "search/history/conversations.py", "text/**/*.py")  # fmt: skip
NO_SAY = (
    "reading/web/*",
    "reading/excerpt.py",
    "corpus/corpus.py",
    "corpus/*scoring.py",
    "text/differences.py",
)
PARSERS = (
    "chardet",
    "firecrawl-anydoc",
    "lxml",
    "markdown-it-py",
    "olefile",
    "pdfplumber",
    "pypdfium2",
    "pystemmer" if sys.version_info < (3, 15) else "snowballstemmer",
)
UNSAVED = "The corpus index could not be saved: check that FOOTNOTE_DATA_DIR is writable and has room."


class Index:
    """It can always be rebuilt from the files, so one that is damaged or outdated is thrown away."""

    def __init__(self, folder: Path | None, roots: Sequence[Path]) -> None:
        self._folder = folder
        self._corpus_id = _digest(map(os.fsencode, sorted(roots)))
        self._connection: sqlite3.Connection | None = None
        self._file: tuple[Path, int] | None = None  # with its inode
        self._is_unsaved = False
        self._unpack = lru_cache(SHARED_DOCUMENTS)(Document.unpack)
        self.vectors_path = folder and folder / f"vectors-{self._corpus_id}.db"

    @property
    def db(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(self._locate(), timeout=BUSY_SECONDS, isolation_level=None)
            _use_wal(self._connection)
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._connection.executescript(SCHEMA)
        return self._connection

    def stamps(self) -> dict[str, str | None]:
        """Each file's stamp when it was indexed, or None if it is due for another try."""
        rows = self.db.execute("SELECT url, iif(retry_at < ?, NULL, stamp) FROM files", [time.time()])
        return dict(rows)

    def notices(self) -> list[str]:
        rows = self.db.execute("SELECT notice FROM files WHERE notice IS NOT NULL ORDER BY url")
        return [UNSAVED] * self._is_unsaved + [notice for (notice,) in rows]

    def is_empty(self) -> bool:
        return self.db.execute("SELECT 1 FROM pages").fetchone() is None

    def unread(self) -> list[Document]:
        rows = self.db.execute("SELECT unread FROM files WHERE unread IS NOT NULL ORDER BY url")
        return [Document.model_validate_json(unread) for (unread,) in rows]

    def listing(self) -> list[Hit]:
        rows = self.db.execute("SELECT url, title, published FROM pages GROUP BY url ORDER BY url")
        return [Hit(url=url, title=title, published=day, audience="team") for url, title, day in rows]

    def languages(self) -> list[str]:
        rows = self.db.execute(
            "SELECT language, count(*) FROM pages GROUP BY 1 ORDER BY 2 DESC, 1"
        ).fetchall()
        least = RARE_LANGUAGE * sum(pages for _, pages in rows)
        return [language for language, pages in rows if pages >= least]

    def versions(self) -> dict[str, Version]:
        """Of what is embedded. Messages are not: they are too many, and each says little alone."""
        query = "SELECT url, group_concat(digest), sum(passages) FROM pages WHERE is_chat = 0 GROUP BY url"
        rows = self.db.execute(query)
        return {url: Version(digest, passages) for url, digest, passages in rows}

    def files_behind(self, url: str) -> dict[Path, str]:
        """The files that hold this page, with their stamps when they were indexed.

        Not an export, which takes as long to look at as the whole corpus.
        """
        query = """SELECT path, stamp FROM files
            WHERE url IN (SELECT file FROM pages WHERE address = ? AND NOT is_chat)"""
        return {Path(os.fsdecode(path)): stamp for path, stamp in self.db.execute(query, [_address(url)])}

    def store(self, file: CorpusFile, loaded: Loaded) -> None:
        retry_at = None if loaded.documents else time.time() + RETRY_UNREAD_SECONDS
        unread = loaded.unread and loaded.unread.model_dump_json()
        row = [file.url, os.fsencode(file.path), file.stamp, loaded.notice, unread, retry_at]
        with self.transaction("IMMEDIATE"):
            self._delete(file.url)
            self.db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
            for document in loaded.documents:
                self._insert(file.url, document)

    def forget(self, file_url: str) -> None:
        with self.transaction("IMMEDIATE"):
            self._delete(file_url)

    def document(self, url: str) -> Document | None:
        rows = self.db.execute(
            "SELECT packed FROM pages JOIN documents USING (id) "
            "WHERE address = :address AND (url = :url OR instr(url, '#') = 0) ORDER BY url != :url, file",
            {"address": _address(url), "url": url},
        ).fetchall()
        try:
            copies = [self._unpack(packed) for (packed,) in rows]
        except Exception as error:
            raise sqlite3.DatabaseError("a stored document is damaged") from error
        return reduce(_merged, copies) if copies else None

    @contextmanager
    def transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self.db as db:
            db.execute(f"BEGIN {mode}")
            yield db

    def discard(self) -> None:
        self.close()
        with suppress(OSError):
            # Another process may have put a sound index in its place already.
            if self._file and self._file[0].stat().st_ino == self._file[1]:
                for part in self._file[0].parent.glob(f"{self._file[0].name}*"):
                    part.unlink()

    def move_to_memory(self) -> None:
        self.close()
        self._is_unsaved = self._folder is not None
        self._folder = self._file = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _locate(self) -> Path | str:
        if self._folder is None:
            return ":memory:"
        ending = f"-{_code_version()}.db"
        path = self._folder / f"{self._corpus_id}{ending}"
        self._folder.mkdir(parents=True, exist_ok=True)
        # Of any corpus: an index by other code is of no use, and may hold files that this code leaves out.
        for other in self._folder.glob(f"{'[0-9a-f]' * len(self._corpus_id)}-*.db*"):
            if ending not in other.name:
                with suppress(OSError):
                    other.unlink()
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)  # it holds the documents' text
        self._file = (path, path.stat().st_ino)
        return path

    def _insert(self, file_url: str, document: Document) -> None:
        url, title = document.url, document.title
        published = document.published and document.published.isoformat()
        row = [
            file_url,
            url,
            _address(url),
            title,
            "" if is_conversation(document) else name_of(title),
            published,
            prose_share(document),
        ]
        row += [
            written_in(document.text),
            digest_of(document),
            len(document.passages),
            is_conversation(document),
        ]
        (page,) = self.db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", row
        ).fetchone()
        self.db.execute("INSERT INTO documents VALUES (?, ?)", [page, document.pack()])
        if is_conversation(document):
            self._insert_messages(page, document.passages)
            return
        name, opening = (" ".join(terms) for terms in cover_of(document))
        self.db.execute(
            "INSERT INTO cover_words (rowid, name, opening) VALUES (?, ?, ?)", [page, name, opening]
        )
        self._insert_words(page, name, document.passages)

    def _insert_words(self, page: int, title: str, passages: Sequence[Passage]) -> None:
        contexts = {text: " ".join(terms_of(text)) for text in dict.fromkeys(p.context for p in passages)}
        bodies = [" ".join(terms_of(passage.text)) for passage in passages]
        self.db.executemany(
            "INSERT INTO passage_words (rowid, title, context, body, text) VALUES (?, ?, ?, ?, ?)",
            (
                (row, title, contexts[passage.context], body, passage.text)
                for row, passage, body in zip(count(page << PASSAGE_BITS), passages, bodies)
            ),
        )
        self.db.execute(
            "INSERT INTO page_words (rowid, title, body) VALUES (?, ?, ?)",
            [page, title, " ".join([*contexts.values(), *bodies])],
        )

    def _insert_messages(self, page: int, passages: Sequence[Passage]) -> None:
        bylines = [" ".join([*terms_of(beside(each)), *day_terms(each)]) for each in passages]
        bodies = [" ".join(terms_of(passage.text)) for passage in passages]
        around = (" ".join(bodies[max(at - 2, 0) : at] + bodies[at + 1 : at + 2]) for at in count())
        self.db.executemany(
            "INSERT INTO message_words (rowid, byline, body, neighbours, text) VALUES (?, ?, ?, ?, ?)",
            zip(count(page << PASSAGE_BITS), bylines, bodies, around, (each.text for each in passages)),
        )

    def _delete(self, file_url: str) -> None:
        for (page,) in self.db.execute("SELECT id FROM pages WHERE file = ?", [file_url]).fetchall():
            span = [page << PASSAGE_BITS, (page + 1) << PASSAGE_BITS]
            self.db.execute("DELETE FROM passage_words WHERE rowid >= ? AND rowid < ?", span)
            self.db.execute("DELETE FROM message_words WHERE rowid >= ? AND rowid < ?", span)
            self.db.execute("DELETE FROM page_words WHERE rowid = ?", [page])
            self.db.execute("DELETE FROM cover_words WHERE rowid = ?", [page])
            self.db.execute("DELETE FROM documents WHERE id = ?", [page])
        self.db.execute("DELETE FROM pages WHERE file = ?", [file_url])
        self.db.execute("DELETE FROM files WHERE url = ?", [file_url])


def _merged(page: Document, other: Document) -> Document:
    """Two files of records may each hold a part of one page."""
    if other.url == page.url and other.text not in page.text:
        both = {"text": f"{page.text}\n\n{other.text}", "passages": page.passages + other.passages}
        return page.model_copy(update=both)
    return page


def _use_wal(connection: sqlite3.Connection) -> None:
    """Changing the journal mode does not wait for a lock, so processes that start together must retry."""
    for tries_left in reversed(range(100)):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not tries_left:
                raise
            time.sleep(0.05)


def _address(url: str) -> str:
    """What two spellings of one URL have in common."""
    return unquote(url.partition("#")[0]).rstrip("/")


def _code_version() -> str:
    """Changes with any code that has a say in what is stored, so that nobody has to remember to bump it."""
    files = sorted(file for pattern in SOURCES for file in AGENT.glob(pattern))
    code = [file.read_bytes() for file in files if not any(map(file.match, NO_SAY))]
    return _digest([*code, *(version(parser).encode() for parser in PARSERS)])


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]
