"""From a line of a page to a finding, and from a finding to a citation."""

from agent.reading.document import Document
from agent.report.citations import link_to
from agent.report.types import Citation
from agent.watch.baseline import Finding, WatchedPage
from agent.watch.lines import Line


def finding_at(line: Line, document: Document) -> Finding:
    return Finding(quote=line.text, passage=line.passage, read_at=document.read_at)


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
