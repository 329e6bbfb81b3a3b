"""Search providers in fallback order, with a pause for those that fail."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from agent.search.hits import distinct, is_web_address, passes
from agent.search.provider import Filters, Hit, Query, SearchError, SearchProvider, is_on_site

log = logging.getLogger(__name__)

RETRIES = 3
PATIENCE_SECONDS = 4  # how long a query waits for a provider when no other can take it
FIRST_BACKOFF_SECONDS = 2
LONGEST_PAUSE_SECONDS = 900
DEMOTION_SECONDS = 60


@dataclass(eq=False)
class _Link:
    """A provider, and how it has been doing."""

    provider: SearchProvider
    fault: SearchError | None = None
    paused_until: float = 0  # not asked at all: it told us to stay away
    demoted_until: float = 0  # asked last: it may be well again at any moment
    backoff: float = FIRST_BACKOFF_SECONDS

    async def ask(self, query: Query) -> list[Hit]:
        if self.fault and time.monotonic() < self.paused_until:
            raise self.fault.with_traceback(None)
        try:
            hits = await self.provider.search(query)
        except SearchError as fault:
            self._note(fault)
            raise
        except Exception as error:  # providers can be the user's own, and its text may hold a key
            crash = SearchError("unreachable", f"{self.provider.name} failed with {type(error).__name__}")
            self._note(crash)
            raise crash from error
        self.demoted_until, self.backoff = 0, FIRST_BACKOFF_SECONDS
        return hits

    def retry_at(self, fault: SearchError) -> float:
        """When the query that met this fault is worth sending again."""
        if fault.kind == "throttled" and fault.retry_after != 0:
            return self.paused_until
        return time.monotonic() + (fault.retry_after or math.inf)

    def _note(self, fault: SearchError) -> None:
        now = time.monotonic()
        if now < self.paused_until:
            return  # queries that were in flight together count as one
        if now >= self.demoted_until:
            log.warning("A search failed: %s.", fault)
        self.fault = fault
        if fault.kind == "out_of_credit":
            self.paused_until = now + LONGEST_PAUSE_SECONDS
        elif fault.kind == "throttled":
            pause = self.backoff if fault.retry_after is None else fault.retry_after
            self.paused_until = now + min(pause, LONGEST_PAUSE_SECONDS)
            self.backoff = min(2 * self.backoff, LONGEST_PAUSE_SECONDS)
        else:
            self.demoted_until = now + DEMOTION_SECONDS


class SearchChain:
    def __init__(self, providers: Sequence[SearchProvider], blocked_sites: tuple[str, ...] = ()) -> None:
        self._links = [_Link(provider) for provider in providers]
        self._blocked_sites = blocked_sites

    async def search(self, query: Query) -> list[Hit]:
        """The first provider's hits that pass the filters. Raises `SearchError` if none could search."""
        links = sorted(self._links, key=lambda link: link.demoted_until > time.monotonic())
        faults: dict[_Link, SearchError] = {}
        hits = await self._round(links, query, faults)
        deadline = time.monotonic() + PATIENCE_SECONDS
        for _ in range(RETRIES):
            if hits is not None or not (links := await _wait_for_any(faults, deadline)):
                break
            hits = await self._round(links, query, faults)
        if hits is None:
            raise _summary(list(faults.values()))
        return hits

    async def aclose(self) -> None:
        for link in self._links:
            if close := getattr(link.provider, "aclose", None):
                await close()

    async def _round(
        self, links: list[_Link], query: Query, faults: dict[_Link, SearchError]
    ) -> list[Hit] | None:
        usable = None
        for link in links:
            try:
                hits = await link.ask(query)
            except SearchError as fault:
                faults[link] = fault
                continue
            usable = distinct(hit for hit in hits if self._is_usable(hit, query.filters))
            # Finding nothing is an answer. But if it ignored the filters, the next one may do better.
            if usable or not hits:
                break
        return usable

    def _is_usable(self, hit: Hit, filters: Filters) -> bool:
        if not is_web_address(hit.url) or is_on_site(hit.url, self._blocked_sites):
            return False
        return passes(filters, hit.url, hit.published)


async def _wait_for_any(faults: dict[_Link, SearchError], deadline: float) -> list[_Link]:
    """The providers that are worth asking again before the deadline, once the first of them is."""
    due = {link: moment for link, fault in faults.items() if (moment := link.retry_at(fault)) < deadline}
    if due:
        await asyncio.sleep(min(due.values()) - time.monotonic())
    return list(due)


def _summary(faults: list[SearchError]) -> SearchError:
    headlines = {
        "unreachable": "could not be reached",
        "throttled": "was throttled",
        "out_of_credit": "is out of credit",
        "rejected": "was refused",
    }
    kind = min((fault.kind for fault in faults), key=list(headlines).index)
    return SearchError(kind, f"web search {headlines[kind]} ({'; '.join(map(str, faults))})")
