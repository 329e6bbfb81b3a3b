"""How much of its source goes with a citation: the whole document, or only the passage."""

from collections.abc import Awaitable, Callable, Iterable

from agent.audience import UNKNOWN, Audience
from agent.reading.document import CHANNEL, CORRECTION, THREAD, Document, Passage
from agent.report.erasure import ERASED
from agent.report.report import Report
from agent.report.types import Citation
from agent.report.wording import EXACT_RESULT

PASSAGE_ONLY = "This is only the cited passage, not the whole source."


async def documents_behind(
    report: Report,
    versions_of: Callable[[Citation], Awaitable[list[Document]]],
    *,
    only: int | None = None,
) -> dict[int, Document]:
    """By citation number. An erased message is left out.

    A chat message, and a source that is no longer stored, has only its cited passage.
    """
    found: dict[int, Document] = {}
    versions: dict[tuple[str, str], list[Document]] = {}
    for number, cited in enumerate(report.citations, 1):
        if is_erased(cited) or only not in (None, number):
            continue
        key = (cited.digest, cited.url)
        if key not in versions:
            versions[key] = await versions_of(cited)
        found[number] = _cut_from(cited, versions[key]) or _passage_only(cited, report)
    return found


def stands_alone(url: str, passages: Iterable[Passage]) -> bool:
    """A conversation holds others' messages, and the result of an exact tool lines of other sources."""
    if url.startswith((THREAD, CHANNEL, CORRECTION, EXACT_RESULT)):
        return False
    return not any(each.posted and each.posted.channel for each in passages)


def is_erased(cited: Citation) -> bool:
    return cited.quote == ERASED and not cited.passage


def _audience(cited: Citation, report: Report) -> Audience:
    return next((each.audience for each in report.sources if each.url == cited.url), UNKNOWN)


def _cut_from(cited: Citation, versions: list[Document]) -> Document | None:
    """A report of an earlier release has no digests. A version that was read after it is not its source."""
    if not cited.digest:
        versions = [
            each
            for each in versions
            if cited.quote in each.text and cited.read_at and each.read_at <= cited.read_at
        ]
    whole = (each for each in versions if stands_alone(each.url, each.passages))
    return max(whole, key=lambda each: each.read_at, default=None)


def _passage_only(cited: Citation, report: Report) -> Document:
    text = cited.passage or cited.quote
    document = Document(
        url=cited.url,
        title=cited.title,
        reason=PASSAGE_ONLY,
        cut=True,
        audience=_audience(cited, report),
        text=text,
        passages=[Passage(text=text, context=cited.context, page=cited.page, verbatim=cited.verbatim)],
        published=cited.published,
        paper=cited.paper,
        archived=cited.archived,
    )
    document.read_at = cited.read_at or document.read_at
    return document
