"""Opens a document for a tool, if this run may."""

from urllib.parse import unquote, urldefrag, urlsplit

from agent import syntax
from agent.reading.document import CHANNEL, CORRECTION, THREAD, Document
from agent.report.ledger import Source
from agent.report.wording import is_web_link
from agent.search.provider import is_on_site
from agent.sources import Sources
from agent.state import RunState
from agent.tools.disclosure import Disclosure
from agent.tools.tool import Refusal, ToolContext


class Opener:
    def __init__(self, sources: Sources, disclosure: Disclosure) -> None:
        self._sources, self._disclosure = sources, disclosure

    async def open(self, url: str, context: ToolContext) -> Document:
        """`url` has passed `permitted`. Raises `Refusal`."""
        document = await self._open(url, context)
        if is_too_old(document, context.state):
            since = context.state.filters.since
            raise Refusal(f"It dates from {document.published}, and the asker wants sources since {since}.")
        return document

    async def _open(self, url: str, context: ToolContext) -> Document:
        state = context.state
        known = state.ledger.sources.get(url)
        if known and known.status != "read" and not is_web_link(url):
            return Document(url=url, title=known.title, status=known.status, reason=known.reason)
        if known and (kept := await context.hooks.shelf.get(known.digest or "")):
            return as_known(kept, state)
        public = url in state.ledger.public_urls
        if await self._would_disclose(url, context):
            raise Refusal(
                "Not opened: that address holds names or codes from a private source, and the asker has not "
                "asked to have them looked up."
            )
        return await self._sources.open(
            url,
            public=public,
            refresh=state.refresh or url in _pasted(state),
            or_archived=url not in _pasted(state),
        )

    async def _would_disclose(self, url: str, context: ToolContext) -> bool:
        """An address tells its site what it says, unless it came from the public, the asker or that site."""
        state = context.state
        if url in state.ledger.public_urls or url in _pasted(state) or not is_web_link(url):
            return False
        if not self._sources.reaches_the_web or await self._sources.holds(url):
            return False
        for source in list(state.ledger.sources.values()):
            if is_web_link(source.url) and is_on_site(url, (urlsplit(source.url).hostname or "",)):
                page = await context.hooks.shelf.get(source.digest or "")
                if page and any(link.url == url for link in page.links):
                    return False
        return bool(await self._disclosure.withheld(url, context))


def as_known(kept: Document, state: RunState) -> Document:
    """A stored document, with what the run has learnt of its source since."""
    known = state.ledger.sources[kept.url]
    learnt = known.model_dump(include={"audience", "expired", "read_at"})
    if kept.url == THREAD:
        rejected = state.ledger.rejected_urls
        learnt["passages"] = [each for each in kept.passages if each.cited_as(THREAD) not in rejected]
    return kept.model_copy(update=learnt)


def is_too_old(document: Document | Source, state: RunState) -> bool:
    since, published = state.filters.since, document.published
    return bool(since and published and published < since and not is_supplied(document.url, state))


def permitted(url: str, state: RunState) -> str:
    """The URL as the run knows it. One that the model made up could carry the conversation to a stranger."""
    ledger = state.ledger
    if url.startswith(CORRECTION):
        raise Refusal("You have been shown all of that correction.")
    if state.is_chat_link(url):
        if url in state.closed_links or THREAD not in ledger.sources:
            raise Refusal("That chat message could not be read, and the web does not have it.")
        return THREAD
    if url.startswith(CHANNEL):
        raise Refusal(
            "That is a whole channel. Use `search`, `read_channel`, or `read` with a message's link."
        )
    try:
        address = unquote(urldefrag(url).url)
        on_named_site = is_on_site(url, tuple(state.named_sites)) and not urlsplit(url).query
    except ValueError:
        address, on_named_site = url, False
    known = ledger.seen_urls | ledger.sources.keys()
    if url not in known:
        spellings = sorted(seen for seen in known if unquote(seen.partition("#")[0]) == address)
        if not spellings and not on_named_site:
            raise Refusal(
                "That URL was not found among those this run has seen, so it is not opened. "
                "Copy one exactly from a result or a page, or search for it."
            )
        url = spellings[0] if spellings else url
    if url in ledger.rejected_urls:
        raise Refusal("The asker rejected this source. Use another.")
    if is_web_link(url) and not is_supplied(url, state) and not state.filters.allows(url):
        raise Refusal("The asker's site filter excludes this source. Use another.")
    return url


def _pasted(state: RunState) -> list[str]:
    question = state.question
    said = [question.text, *state.steering, *(remark.text for remark in question.remarks)]
    said += [each.standing.correction.text for each in state.corrections]
    return syntax.links(" ".join([*said, *(report.question for report in state.earlier_reports)]))


def is_supplied(url: str, state: RunState) -> bool:
    source = state.ledger.sources.get(url)
    return source is not None and (source.supplied or source.of_thread)
