"""The words and links that code puts around an answer, in its language, alike for every renderer."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from urllib.parse import quote, unquote, urlsplit

from agent.reading.document import CORRECTION, THREAD
from agent.report.tree import Span
from agent.report.types import Citation, ClaimVerdict, Statement


class Phrase(StrEnum):
    SOURCES = "Sources"
    COVERAGE = "Coverage note"
    PAGE = "page {number}"
    PAGES = "pages {number}"
    INFERENCE = "inference"
    CALCULATED = "calculated"
    UNVERIFIED = "unverified"
    OWN_CODE = "Code with no source number is the model's own, and has not been run."
    READ_ON = "read {date}"
    CALCULATION = "Calculation"
    RESULT = "Result: {output}"
    ONE_ROW = "1 row, as a file."
    ROWS = "{count} rows, as a file."
    ROWS_SHOWN = "The first {count} of {total} rows."
    ROWS_CUT = "Only the first {count} of {total} rows, which is all that a file may hold."
    BAR_CHART = "Bar chart"
    LINE_CHART = "Line chart"
    NOT_DRAWN = "Not drawn, for want of a checked number: {labels}."
    NOT_MADE = "A file or chart that was asked for could not be made: {reason}."
    CHECKS_FOUND = "What the checks found"
    CITES_NOTHING = "This report cites nothing."
    ONE_SOURCE_READ = "1 source read"
    SOURCES_READ = "{count} sources read"
    ONE_CHECKED = "{passed} of 1 statement checked"
    CHECKED = "{passed} of {count} statements checked"
    REMOVED = "{count} removed"
    COST_UNKNOWN = "cost unknown"
    WRITTEN_BY = "Written by {model}. {reason}."
    WITHHELD = "Not looked up on the web, since only private sources hold this: {names}."
    NOT_SENT = "Not sent to {server}, since only other private sources hold this: {names}."
    RESEARCHED = "This was researched on {date}"
    FOLLOWING = "Following {author}'s correction of {date}"
    MIND = "Mind {author}'s correction of {date}"
    STOPPED = "The research was stopped before it had finished."
    STOPPED_NOTICE = "Stopped."
    NOTHING_YET = "No answer had turned up by then."
    STEP_LIMIT = "The research reached its step limit and may be incomplete."
    TIME_LIMIT = "The research reached its time limit and may be incomplete."
    COST_LIMIT = "The research reached its cost limit and may be incomplete."
    NOTHING_FOUND = "Nothing was found that answers this."
    SEARCHED_FOR = "Searched for {queries}."
    SEARCH_FAILED = "The search for {query} failed."
    BRANCH_FAILED = "The research on {topic} failed: {reason}."
    UNREAD = "Could not read {sources}."
    PARTLY_READ = "Read only in part: {sources}."
    EXPIRED = "{source} could not be reached, so this rests on a copy from {date} that may be out of date."
    RETRACTED = "Retracted"
    RETRACTED_PAPER = "The paper {title} has been retracted, so its findings cannot be relied on."
    ARCHIVED = "A link to {source} is dead, so this rests on the Wayback Machine's copy from {date}."
    NO_CORPUS = "The team's documents were left out, since they may not be used here."
    SERVER_FAULT = "The MCP server {name} {fault}."
    NO_HISTORY = (
        "Some chat history was left out: it is not for everyone here, or that could not be checked. "
        "Asking with “private” may reach more."
    )
    STILL_FETCHING = "Older messages of {channels} were still being fetched."
    DISPUTE = "Another source disagrees: {quote} ({source})."
    COPIES = "The pages on {sites} are copies of one text, so they count as one source."
    OLD = "The newest source for this dates from {date}, so things may have changed."
    ALSO_NOT_COVERED = "Also not covered: {gap}"
    PART_REMOVED = "Part of the answer was removed, because the sources contradict it."
    NOT_BACKED = "What is marked unverified was not found in the sources."
    SOME_UNJUDGED = "What is marked unverified could not be checked."
    ALL_UNJUDGED = "This answer is unverified: it could not be checked against its sources."


Translations = Mapping[str, str]  # by the phrase's name; empty for English

NOT_FOUND = "not found"
EXACT_RESULT = "tool:exact/"  # opens the address of what `find`, `compare` or `list_documents` worked out
VERDICTS: dict[ClaimVerdict, str] = {
    "supported": "Supported",
    "contradicted": "Contradicted",
    "not_found": "Not found",
    "unjudged": "Not judged",
}
ANCHOR_WORDS = 5
ANCHOR_CHARS = 60
SLOT = re.compile(r"\{(\w+)\}")


def say(translations: Translations, phrase: Phrase, **values: object) -> str:
    template = translations.get(phrase.name, phrase.value)
    return SLOT.sub(lambda slot: str(values[slot[1]]), template)


def is_said(translations: Translations, phrase: Phrase, text: str) -> bool:
    """Whether `say` made the text of this phrase."""
    fixed = SLOT.split(translations.get(phrase.name, phrase.value))[::2]
    return bool(re.fullmatch(".*".join(map(re.escape, fixed)), text, re.DOTALL))


def day(moment: datetime, translations: Translations) -> str:
    """The month is named only in English."""
    return str(moment.date()) if translations else f"{moment.day} {moment:%B %Y}"


def statement_words(statement: Statement) -> str:
    """On one line, and in quotation marks if they are the source's."""
    return (
        _quotation(statement.text, statement.header) if statement.quoted else " ".join(statement.text.split())
    )


def label_of(statement: Statement) -> str | None:
    if statement.calculated and statement.check != "unverified":
        return "calculated"
    return None if statement.check == "supported" else statement.check


def marks(statement: Statement, phrases: Translations, *, labelled: bool = True) -> list[Span]:
    """What follows a statement: how far it is checked, unless fully, and its numbers."""
    label = label_of(statement) if labelled else None
    said = [Span(text=f" ({say(phrases, Phrase[label.upper()])})", label=label)] if label else []
    return said + numbers(statement.citations)


def numbers(citations: Iterable[int]) -> list[Span]:
    spans = [Span(text=f"[{number}]", citation=number) for number in citations]
    return [Span(text=" "), *spans] if spans else []


def quote_text(citation: Citation) -> str:
    if not citation.verbatim:
        return f"{citation.context}: {' '.join(citation.quote.split())}"
    if not citation.cells:
        return _quotation(citation.quote, table_header(citation.quote, citation.context))
    rows = []
    for (row, unit), cells in groupby(citation.cells, lambda cell: (cell.row, cell.unit)):
        values = "; ".join(f"{cell.column}: {cell.value}" for cell in cells)
        rows.append(" · ".join(filter(None, [row, values])) + (f" ({unit})" if unit else ""))
    return f"{_quotation(citation.quote, '')} — {' / '.join(rows)}"


def short_quote(citation: Citation, length: int) -> str:
    """For a footnote, which a table that is cited for many cells would make longer than its page."""
    if len(whole := quote_text(citation)) <= length:
        return whole
    start = citation.quote[:length].rstrip() + "…" * (len(citation.quote) > length)  # with its rows apart
    return quote_text(citation.model_copy(update={"cells": [], "quote": start}))


def table_header(quote: str, context: str) -> str:
    """The names of the columns, if the quote is rows of a table without them."""
    above = context.rpartition(" > ")[2]
    return above if " | " in above and " | " in quote and above not in quote else ""


def _quotation(text: str, header: str) -> str:
    line = " ".join((text.replace("\n", " / ") if " | " in text else text).split())
    return f"“{line}” ({' '.join(header.split())})" if header else f"“{line}”"


def is_web_link(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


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


def source_name(url: str) -> str:
    """A site by its host, and a file by its name."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    file_name = unquote(parts.path.rstrip("/").rpartition("/")[2])
    if is_web_link(url) and not file_name.lower().endswith((".pdf", ".docx", ".xlsx", ".pptx", ".csv")):
        return (parts.hostname or url).removeprefix("www.")
    return file_name or url


def source_label(citations: list[Citation], phrases: Translations) -> str:
    """The title of one source, and where in it these quotes are."""
    first = citations[0]
    title = shortened(first.title, 150) or source_name(first.url)
    if first.paper and first.paper.retracted:
        title = f"{say(phrases, Phrase.RETRACTED)}: {title}"
    if pages := sorted({cited.page for cited in citations if cited.page}):
        listed = ", ".join(map(str, pages))
        return f"{title}, {say(phrases, Phrase.PAGES if pages[1:] else Phrase.PAGE, number=listed)}"
    if first.channel or (first.author and (first.author == first.title or title[0] == "#")):  # a message
        return title
    headings = [part for part in first.context.split(" > ") if " | " not in part and part not in title]
    is_one_place = all(cited.context == first.context for cited in citations)
    return f"{title} › {shortened(headings[-1], 40)}" if headings and is_one_place else title


def citation_origin(citation: Citation) -> str:
    """Where and when. It stands outside the link, so that a page's title cannot pose as another site."""
    where = source_name(citation.url)
    if is_web_link(citation.url):
        where = (urlsplit(citation.url).hostname or where).removeprefix("www.")
    author = "" if citation.author == citation.title else citation.author
    when = (citation.paper and citation.paper.byline) or str(citation.published or "")
    archived = f"Wayback Machine {citation.archived}" if citation.archived else ""
    is_message = citation.channel or citation.url.startswith((THREAD, CORRECTION))
    parts = ["" if is_message else where, author, when, archived]
    return ", ".join(filter(None, parts))


def price(cost_usd: float | None) -> str:
    if cost_usd is None:
        return Phrase.COST_UNKNOWN.value
    return f"${cost_usd:.4f}" if 0 < cost_usd < 0.01 else f"${cost_usd:.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
