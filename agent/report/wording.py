"""The words around a report's findings, as plain text, so that every renderer says the same."""

from urllib.parse import unquote, urlsplit

from agent.report.types import Citation, Report, Statement, Verdict

COVERAGE_LABEL = "Coverage note"
NOT_FOUND = "not found"
VERDICTS: dict[Verdict, str] = {
    "supported": "Supported",
    "contradicted": "Contradicted",
    "not_found": "Not found",
}
_CHECK_LABELS = {"supported": "", "inference": " (inference)", "unverified": " (unverified)"}


def statement_text(statement: Statement) -> str:
    """A statement on one line, with its quotation marks and label but without its citation numbers."""
    text = (
        _quotation(statement.text, statement.header) if statement.quoted else " ".join(statement.text.split())
    )
    return text + (_CHECK_LABELS[statement.check] or (" (calculated)" if statement.calculated else ""))


def quote_text(citation: Citation) -> str:
    return _quotation(citation.quote, table_header(citation.quote, citation.context))


def table_header(quote: str, context: str) -> str:
    """The names of the columns, if the quote is rows of a table without them."""
    above = context.rpartition(" > ")[2]
    return above if " | " in above and " | " in quote and above not in quote else ""


def _quotation(text: str, header: str) -> str:
    line = " ".join((text.replace("\n", " / ") if " | " in text else text).split())
    return f"“{line}” ({' '.join(header.split())})" if header else f"“{line}”"


def is_web_link(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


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


def citation_label(citation: Citation) -> str:
    title = " ".join(citation.title.split()) or source_name(citation.url)
    if citation.page:
        return f"{title}, page {citation.page}"
    headings = [part for part in citation.context.split(" > ") if " | " not in part and part not in title]
    return f"{title} › {shortened(headings[-1], 40)}" if headings else title


def citation_origin(citation: Citation) -> str:
    """Where and when. It stands outside the link, so that a page's title cannot pose as another site."""
    where = source_name(citation.url)
    if is_web_link(citation.url):
        where = (urlsplit(citation.url).hostname or where).removeprefix("www.")
    return f"{where}, {citation.published}" if citation.published else where


def summary_line(report: Report) -> str:
    parts = [f"{counted(sum(source.status == 'read' for source in report.sources), 'source')} read"]
    if statements := report.statements:
        passed = sum(statement.check != "unverified" for statement in statements)
        parts.append(f"{passed} of {counted(len(statements), 'statement')} checked")
    if removed := sum(warning.startswith("Removed") for warning in report.warnings):
        parts.append(f"{removed} removed")
    seconds = report.usage.seconds
    parts.append(f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s")
    if report.usage.model_calls:
        parts.append(price(report.usage.cost_usd))
    if report.model:
        parts.append(report.model)
    return " · ".join(parts)


def price(cost_usd: float | None) -> str:
    if cost_usd is None:
        return "cost unknown"
    return f"${cost_usd:.4f}" if 0 < cost_usd < 0.01 else f"${cost_usd:.2f}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
