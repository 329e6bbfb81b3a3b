"""Chat history at scale, and under crashes.

python -m benchmarks.history search    # 200,000 messages against 20,000, on SQLite and PostgreSQL
python -m benchmarks.history kills     # a real `footnote serve`, killed while it reads Slack's stand-in
"""

import argparse
import asyncio
import random
import sqlite3
import statistics
import time
import tracemalloc
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.audience import Reach
from benchmarks.reliability.world import CHANNELS, PEOPLE, open_world
from storage import history, history_channels
from storage.history import Message
from storage.history_channels import StoredChannel
from storage.history_search import Visible
from storage.sql import Sql
from storage.store import DATABASE_FILE, connector, migrate
from tests.standins.postgres import PostgresServer

WORDS = [f"w{rank}x" for rank in range(1, 30_001)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PAGE = 200
# The ranks that a query's three words are drawn from, and the channels in reach.
QUERIES = {
    "common words": ([range(10)] * 3, CHANNELS),
    "mixed words": ([range(10), range(100, 1000), range(1000, 10_000)], CHANNELS),
    "rare words": ([range(3000, 30_000)] * 3, CHANNELS),
    "common words, 1 channel of 20": ([range(10)] * 3, CHANNELS[:1]),
}


def pages(count: int) -> Iterator[list[Message]]:
    """Newest first, five minutes apart, and a third of them in threads."""
    luck = random.Random(count)
    for start in range(0, count, PAGE):
        page = [
            Message(
                channel=luck.choice(CHANNELS),
                message_id=str(number),
                thread=f"t{number // 100}" if luck.random() < 1 / 3 else "",
                url=f"https://chat.example/{number}",
                author=luck.choice(PEOPLE),
                said_at=1.8e9 - 300 * number,
                text=" ".join(luck.choices(WORDS, cum_weights=ZIPF, k=luck.randint(3, 15))),
            )
            for number in range(start, start + PAGE)
        ]
        for message in page:
            message.terms = history.terms_for(message, message.channel)
        yield page


def fill(sql: Sql, count: int) -> float:
    """Gives the median seconds for which a page held the writer."""
    seconds = []
    for page in pages(count):
        began = time.perf_counter()
        with sql.transaction(writing=True):
            history.add(sql, page)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def searched(sql: Sql, query: str, channels: list[str]) -> float:
    began = time.perf_counter()
    with sql.transaction(writing=False):
        Visible(sql, Reach(channels=channels), CHANNELS, 0, "").search(query, 8)
    return time.perf_counter() - began


def peak_bytes(sql: Sql, query: str, channels: list[str]) -> int:
    tracemalloc.start()
    searched(sql, query, channels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(name: str, small: Sql, large: Sql, size: int) -> None:
    for sql, count in ((small, size // 10), (large, size)):
        with sql.transaction(writing=True):
            migrate(sql)
            for each in CHANNELS:
                channel = StoredChannel(id=each, platform="slack", workspace="T", name=each, is_public=True)
                history_channels.save(sql, channel)
        print(
            f"{name}, {count:,} messages: a page is written in {fill(sql, count) * 1000:.0f} ms", flush=True
        )
        if name == "PostgreSQL":
            sql.run("VACUUM ANALYZE")  # as its server soon does by itself
    luck = random.Random(0)
    for kind, (ranks, channels) in QUERIES.items():
        queries = [" ".join(WORDS[luck.choice(each)] for each in ranks) for _ in range(21)]
        # In turns, so that other load on the machine falls on both.
        times = [[searched(sql, query, channels) for sql in (small, large)] for query in queries]
        before, after = map(statistics.median, zip(*times, strict=True))
        less, more = (max(peak_bytes(sql, each, channels) for each in queries[:3]) for sql in (small, large))
        print(
            f"  {kind}: time x{after / before:.2f} ({after * 1000:.0f} ms), "
            f"memory x{more / less:.2f} ({more / 1e6:.1f} MB)",
            flush=True,
        )


def search(size: int, databases: list[str]) -> None:
    with TemporaryDirectory() as folder:
        if "sqlite" in databases:
            small, large = (connector(Path(folder, name))() for name in ("small", "large"))
            with closing(small), closing(large):
                compare("SQLite", small, large, size)
        if "postgres" in databases:
            with PostgresServer() as server:
                small, large = (connector(Path(folder), server.new_database())() for _ in range(2))
                with closing(small), closing(large):
                    compare("PostgreSQL", small, large, size)


async def kills(count: int) -> None:
    """Each kill comes within a second of a page. Messages are posted, edited and deleted meanwhile."""
    luck, listed = random.Random(0), CHANNELS[:2]
    with open_world(speed=10) as world:
        workspace = world.slack.workspace

        def post(text: str) -> None:
            channel = luck.choice(listed)
            roots = [each for each in workspace.messages[-20:] if each.channel == channel and not each.thread]
            thread = roots[0].ts if roots and luck.random() < 0.05 else ""
            workspace.add(channel, luck.choice(PEOPLE), text=text, thread=thread)

        def stored(query: str) -> list[str]:
            with suppress(sqlite3.OperationalError):  # it has not been made yet
                uri = f"file:{world.folder / 'server/data' / DATABASE_FILE}?mode=ro"
                with closing(sqlite3.connect(uri, uri=True)) as database:
                    return [row[0] for row in database.execute(query)]
            return []

        for number in range(2000):
            post(f"message {number}")
        interrupted = 0
        for kill in range(count + 1):
            with world.serve(FOOTNOTE_HISTORY_CHANNELS=",".join(listed)) as server:
                calls = len(world.slack.calls("conversations.history"))
                await server.ready()
                await world.slack.until(lambda n=calls: world.slack.calls("conversations.history")[n:], 120)
                await asyncio.sleep(luck.random())
                while kill == count and stored("SELECT channel FROM history_passes"):
                    await asyncio.sleep(0.5)
            if kill < count:
                interrupted += bool(stored("SELECT channel FROM history_passes"))
                edited, deleted = luck.sample([each for each in workspace.messages if each.thread], 2)
                edited.text = f"edited {kill}"
                workspace.messages.remove(deleted)
                post(f"meanwhile {kill}")
        wanted = Counter(each.text for each in workspace.messages)
        found = Counter(stored("SELECT text FROM history_messages"))
        print(
            f"{wanted.total():,} messages, {count} kills, {interrupted} of them in a pass: "
            f"{(wanted - found).total()} lost, {(found - wanted).total()} doubled or out of date"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["search", "kills"])
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument(
        "--databases", nargs="+", default=["sqlite", "postgres"], choices=["sqlite", "postgres"]
    )
    parser.add_argument("--kills", type=int, default=6)
    options = parser.parse_args()
    if options.what == "search":
        search(options.messages, options.databases)
    else:
        asyncio.run(kills(options.kills))
