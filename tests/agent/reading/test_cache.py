import asyncio
import threading

from agent.reading.cache import MemoryCache
from agent.reading.document import CachedPage, Document
from tests.standins.site import Answer


def versioned(site):
    site.version = "1"

    def answer(request):
        if request.headers["If-None-Match"] == site.version:
            return Answer(status=304)
        return Answer(f"This is version {site.version}.", headers={"ETag": site.version})

    return site.add("/", answer)


async def test_concurrent_reads_fetch_once_and_each_keeps_its_address(reader, site):
    urls = [versioned(site) + fragment for fragment in ("", "#top", "#end")]
    documents = await asyncio.gather(*map(reader.open, urls))
    assert [document.url for document in documents] == urls
    assert site.paths == ["/"]


async def test_one_reader_giving_up_does_not_cost_the_others(reader, site):
    release = threading.Event()
    url = site.add("/", lambda _: release.wait(30) and "At last.")
    first, second = (asyncio.create_task(reader.open(url)) for _ in range(2))
    while not site.requests:
        await asyncio.sleep(0.01)
    first.cancel()
    release.set()
    assert (await second).text == "At last."


async def test_only_public_pages_that_were_read_are_shared(make_reader, site):
    cache, url = MemoryCache(), versioned(site)
    reader = make_reader(cache=cache)
    await reader.open(url)
    await reader.open(site.url("/gone"), public=True)
    assert (await cache.get(url), await cache.get(site.url("/gone"))) == (None, None)
    await reader.open(url, public=True)
    assert (await make_reader(cache=cache).open(url)).text == "This is version 1."
    assert site.paths == ["/", "/gone", "/"]


async def test_a_refresh_asks_the_server_whether_the_page_changed(reader, site):
    url = versioned(site)
    first = await reader.open(url, public=True)
    confirmed = await reader.open(url, refresh=True)
    assert site.requests[1].headers["If-None-Match"] == "1"
    assert confirmed.text == first.text and confirmed.read_at > first.read_at
    site.version = "2"
    assert (await reader.open(url)).text == "This is version 1."
    assert (await reader.open(url, refresh=True)).text == "This is version 2."
    assert (await reader.open(url)).text == "This is version 2."


async def test_an_old_copy_stands_in_while_the_site_is_down_but_not_once_the_page_is_gone(make_reader, site):
    reader, url = make_reader(cache_seconds=0), versioned(site)
    await reader.open(url, public=True)
    site.add("/", Answer(status=429))
    assert (await reader.open(url)).text == "This is version 1."
    assert (await reader.open(url, refresh=True)).status == "throttled"
    site.add("/", Answer(status=410))
    assert (await reader.open(url)).status == "not_found"


async def test_offline_answers_from_the_cache_alone_and_still_blocks_sites(make_reader, site):
    cache, url = MemoryCache(), site.url(host="news.test")
    await cache.put(url, CachedPage(document=Document(url=url, text="Kept.")))
    reader = make_reader(cache=cache, offline=True, cache_seconds=0)
    assert (await reader.open(url, refresh=True)).text == "Kept."
    assert "FOOTNOTE_OFFLINE" in (await reader.open(site.url("/new"))).reason
    assert (await make_reader(cache=cache, blocked_sites=["news.test"]).open(url)).status == "refused"
    assert site.connections == 0


async def test_a_broken_cache_does_not_cost_the_page(make_reader, site):
    class Broken:
        async def get(self, *_):
            raise OSError("disk full")

        put = get

    assert (await make_reader(cache=Broken()).open(versioned(site), public=True)).status == "read"


async def test_the_memory_cache_drops_the_page_that_was_used_longest_ago():
    cache, page = MemoryCache(size=1000), CachedPage(document=Document(url="", text="x" * 100))
    await cache.put("a", page)
    await cache.put("b", page)
    await cache.get("a")
    await cache.put("c", page)
    assert [await cache.get(url) for url in "abc"] == [page, None, page]
