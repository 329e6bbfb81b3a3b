"""The `list_documents` tool: the corpus's documents, as a list that can be cited."""

from datetime import date

from pydantic import BaseModel, Field

from agent.fencing import fenced, neutralised
from agent.report.wording import counted, is_web_link, shortened
from agent.search.provider import Hit
from agent.sources import Sources
from agent.tools.results import corpus_listing, name_of, part_of, present_result
from agent.tools.tool import Tool, ToolContext


class ListArguments(BaseModel):
    title: str = Field(default="", description='Only titles with this in them, such as "#support, 2024-05".')
    part: int = Field(default=1, description="Of a long list.")


class ListDocuments(Tool[ListArguments]):
    name = "list_documents"
    description = (
        "List the team's own documents with their titles and dates, newest first. The list can be cited."
    )
    arguments = ListArguments

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    async def call(self, arguments: ListArguments, context: ToolContext) -> str:
        wanted = arguments.title.strip().casefold()
        hits = sorted(
            (hit for hit in await corpus_listing(self._sources, context) if wanted in hit.title.casefold()),
            key=lambda hit: hit.published or date.min,
            reverse=True,
        )
        unread = await self._sources.unread_files()
        entries = [
            *((f"{name_of(file.url)} could not be read: {file.reason}", "") for file in unread),
            *((_line(hit), hit.url) for hit in hits),
        ]
        chosen, parts = part_of([(entry, len("".join(entry))) for entry in entries], arguments.part, context)
        chosen = [(line, url) for line, url in chosen if not await self._is_blocked(url)]
        count = f"The corpus has {counted(len(hits), 'document')}"
        count += f" with “{shortened(arguments.title, 80)}” in the title" if wanted else ""
        count += f", and {counted(len(unread), 'file')} that could not be read." if unread else "."
        if parts > 1:
            count += f" This is part {arguments.part} of {parts} of the list, with {len(chosen)} of them."
        lines = [count, *(line for line, _ in chosen)]
        shown = await present_result(self.name, "List of the corpus's documents", lines, None, context)
        urls = [url for _, url in chosen if url]
        context.state.ledger.seen_urls.update(urls)
        return (
            f"{shown}\nThe URLs of those that can be read:\n{fenced(map(neutralised, urls))}"
            if urls
            else shown
        )

    async def _is_blocked(self, url: str) -> bool:
        """A corpus may hold saved pages of a site that the operator blocks."""
        return is_web_link(url) and (await self._sources.open(url)).status == "refused"


def _line(hit: Hit) -> str:
    name, title = name_of(hit.url), shortened(hit.title, 150)
    titled = f"{name}, “{title}”" if title and title != name else name
    return f"{titled}, {f'dated {hit.published}' if hit.published else 'no date'}."
