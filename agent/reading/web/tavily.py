"""Tavily's page extraction: the last resort for a page that needs its scripts."""

import logging

import anyio.to_thread
import httpx

from agent.reading.limits import FETCH_SECONDS

TAVILY_URL = "https://api.tavily.com"

log = logging.getLogger(__name__)


async def extract(url: str, key: str, base_url: str = TAVILY_URL) -> str | None:
    """The page as Markdown, if Tavily can get it."""
    client = await anyio.to_thread.run_sync(lambda: httpx.AsyncClient(timeout=FETCH_SECONDS))
    try:
        async with client:
            response = await client.post(
                f"{base_url}/extract",
                headers={"Authorization": f"Bearer {key}"},
                json={"urls": [url], "extract_depth": "advanced", "format": "markdown"},
            )
        results = response.raise_for_status().json()["results"]
        return next((str(result["raw_content"]) for result in results if result["raw_content"]), None)
    except httpx.HTTPStatusError as error:
        log.warning("Tavily refused an extraction (HTTP %s).", error.response.status_code)
    except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
        log.warning("Tavily's extraction failed (%s).", type(error).__name__)
    return None
