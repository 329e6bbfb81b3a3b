"""How much of its source goes with a citation: the whole document, or only the passage."""

from agent.audience import UNKNOWN, Audience
from agent.reading.document import Document, Passage
from agent.report.erasure import ERASED
from agent.report.report import Report
from agent.report.types import Citation

PASSAGE_ONLY = "This is only the cited passage, not the whole source."


def is_erased(cited: Citation) -> bool:
    return cited.quote == ERASED and not cited.passage


def audience_of(cited: Citation, report: Report) -> Audience:
    return next((each.audience for each in report.sources if each.url == cited.url), UNKNOWN)


def passage_only(cited: Citation, report: Report) -> Document:
    """It holds nothing that the report does not. Its `reason` is `PASSAGE_ONLY`."""
    text = cited.passage or cited.quote
    document = Document(
        url=cited.url,
        title=cited.title,
        reason=PASSAGE_ONLY,
        cut=True,
        audience=audience_of(cited, report),
        text=text,
        passages=[Passage(text=text, context=cited.context, page=cited.page, verbatim=cited.verbatim)],
        published=cited.published,
        paper=cited.paper,
        archived=cited.archived,
    )
    document.read_at = cited.read_at or document.read_at
    return document
