"""What backs a finding: its line, its citation, and the version of the page that it is from."""

from agent.reading.document import Document, Passage, Shelf
from agent.report.citations import link_to
from agent.report.types import Citation
from agent.watch.baseline import Finding, WatchedPage
from agent.watch.lines import Line


def finding_at(line: Line, document: Document, restates: Finding | None = None) -> Finding:
    finding = Finding(quote=line.text, passage=line.passage, read_at=document.read_at)
    if restates:
        finding.said, finding.is_premise = restates.said, restates.is_premise
    return finding


async def known_passages(page: WatchedPage, digest: str | None, shelf: Shelf) -> list[Passage]:
    """That version of the page, or else what the baseline itself has of it."""
    shelved = await shelf.get(digest) if digest else None
    return shelved.passages if shelved else list(dict.fromkeys(finding.passage for finding in page.standing))


def citation(finding: Finding, page: WatchedPage | Document) -> Citation:
    passage = finding.passage
    return Citation(
        url=page.url,
        title=page.title,
        quote=finding.quote,
        link=link_to(page.url, finding.quote, passage.page),
        page=passage.page,
        context=passage.context,
        passage=passage.text,
        published=page.published,
        read_at=finding.read_at,
    )
