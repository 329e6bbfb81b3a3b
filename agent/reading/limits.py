"""How much the reader takes on, and how it declines."""

from agent.reading.document import Document, Status

MAX_BYTES = 50_000_000  # of a download after decompression, or of a file
MAX_UNPACKED_BYTES = 200_000_000  # of an office file, which is an archive
MAX_CHARACTERS = 15_000_000
MAX_PAGES = 2_000
MAX_SCANNED_PAGES = 30
MAX_REDIRECTS = 8
FETCH_SECONDS = 30.0
RENDER_SECONDS = 20.0
PARSE_SECONDS = 120.0
WORKER_BYTES = 2_000_000_000


class NotRead(Exception):
    """Why a source cannot be read. The reason is one sentence."""

    def __init__(self, status: Status, reason: str, teaser: str = "") -> None:
        super().__init__(status, reason)
        self.status = status
        self.reason = reason
        self.teaser = teaser  # shown, but never split into passages, so it cannot be cited

    def as_document(self, url: str, title: str = "") -> Document:
        return Document(url=url, title=title, status=self.status, reason=self.reason, text=self.teaser)


class Forwarded(NotRead):
    """A page that only sends its reader on."""

    def __init__(self, url: str) -> None:
        super().__init__("empty", "It only forwards to another page.")
        self.args = (url,)  # what pickling rebuilds it from
        self.url = url


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise NotRead("too_large", f"It is larger than the limit of {limit / 1e6:g} MB.")


def check_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise NotRead("too_large", f"Its text is longer than the limit of {MAX_CHARACTERS:,} characters.")
