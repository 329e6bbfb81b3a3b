"""Numbers citations, cuts their quotes from the stored text, and links to them."""

import re
from urllib.parse import quote, urlsplit

from agent.report.ledger import Evidence, Ledger
from agent.report.types import Citation
from agent.report.wording import is_web_link

ANCHOR_WORDS = 5
ANCHOR_CHARS = 60
_Key = tuple[str, str]  # a passage's id, and the quote if that has a number to itself


class Citations:
    """One number per passage, in the order of first use."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._spans: dict[_Key, tuple[int, int]] = {}

    def cite(self, passage_id: str, text: str) -> int:
        """A second quote from the same passage widens the first."""
        return self._cite((passage_id, ""), text)

    def cite_alone(self, passage_id: str, text: str) -> int:
        """For a quote that is shown beside its claim, where other sentences would mislead."""
        return self._cite((passage_id, text), text)

    def number(self, passage_id: str) -> int:
        return list(self._spans).index((passage_id, "")) + 1

    def listed(self) -> list[Citation]:
        return [self._citation(self._ledger.passages[key], *span) for (key, _), span in self._spans.items()]

    def _cite(self, key: _Key, text: str) -> int:
        start = self._ledger.passages[key[0]].text.index(text)
        end = start + len(text)
        known_start, known_end = self._spans.get(key, (start, end))
        self._spans[key] = (min(start, known_start), max(end, known_end))
        return list(self._spans).index(key) + 1

    def _citation(self, passage: Evidence, start: int, end: int) -> Citation:
        source, text = self._ledger.sources[passage.url], passage.text[start:end]
        return Citation(
            url=source.url,
            title=source.title,
            quote=text,
            link=link_to(source.url, text, passage.page),
            page=passage.page,
            context=passage.context,
            passage=passage.text,
            published=source.published,
            read_at=source.read_at,
        )


def link_to(url: str, text: str, page: int | None) -> str:
    address = url.partition("#")[0]
    if page:
        return f"{address}#page={page}"
    opens_in_browser = is_web_link(url) or urlsplit(url).path.endswith((".html", ".htm"))
    # A browser matches each term within one block, so no term may span lines or cells.
    blocks = [block.split() for block in re.split(r"[\n\t|]", text) if any(map(str.isalnum, block))]
    if not opens_in_browser or not blocks:
        return url
    if blocks[0][0] in ("-", "*", "•") or re.fullmatch(r"#+|\d+\.", blocks[0][0]):
        blocks[0] = blocks[0][1:] or blocks[0]
    whole = " ".join(blocks[0])
    if len(blocks) == 1 and len(whole) <= 2 * ANCHOR_CHARS and len(blocks[0]) <= 2 * ANCHOR_WORDS:
        terms = [whole]
    else:
        terms = [_anchor(blocks[0][:ANCHOR_WORDS], 0), _anchor(blocks[-1][-ANCHOR_WORDS:], -1)]
    return f"{address}#:~:text=" + ",".join(quote(term, safe="").replace("-", "%2D") for term in terms)


def _anchor(words: list[str], outer: int) -> str:
    """A few words from one end of the quote, or a few characters in a script without spaces."""
    while len(words) > 1 and len(" ".join(words)) > ANCHOR_CHARS:
        words.pop(-1 - outer)
    anchor = " ".join(words)
    if len(anchor) <= ANCHOR_CHARS:
        return anchor
    return anchor[-20:] if outer else anchor[:20]
