"""How many of the messages that answer a question about a chat reach a model, and how many are quoted.

A scripted model searches once for the question as typed. Quote mode's first five citations count.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
import tracemalloc
from contextlib import aclosing, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from agent.audience import Reach
from agent.checks.judge import Judge
from agent.models.encoders import EMBEDDER, Embedder
from agent.question import Memory, Question
from agent.reading.formats.slack_messages import name_in, permalink
from agent.reading.reader import Reader
from agent.researcher import Researcher, standard_tools
from agent.search.corpus.corpus import Corpus
from agent.search.history.index import ChatMessage, IndexedChannel
from agent.search.provider import Query
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunHooks
from agent.tasks.dispatcher import Dispatcher
from benchmarks.filings import MOST_CHARS, SearchThenRead, word_pairs
from storage import history, history_channels
from storage.history_channels import StoredChannel
from storage.history_search import Visible
from storage.store import open_store

CITATIONS = 5
SHOWN_PAIRS = 0.8  # of a message's pairs of neighbouring words
SIZES = (20_000, 200_000)
CHANNELS, MESSAGES_A_DAY = 20, 25
TIMED_QUESTIONS = 30


def recall(case, text):
    shown, wanted = word_pairs(text), [word_pairs(message["text"]) for message in case["evidence"]]
    return mean(len(pairs & shown) >= SHOWN_PAIRS * len(pairs) for pairs in wanted)


class StoredHistory:
    """The search that a job has, over all channels."""

    def __init__(self, store, ids):
        self._store, self._ids = store, ids

    async def channels(self):
        return [IndexedChannel(id=each, name=each, is_complete=True) for each in self._ids]

    async def search(self, query):
        since = query.filters.since
        first = datetime(*since.timetuple()[:3], tzinfo=UTC).timestamp() if since else 0

        def find(sql):
            visible = Visible(sql, Reach(channels=self._ids), self._ids, first, "")
            return visible.search(query.text, query.limit)

        return [list(map(self._given, stretch)) for stretch in await self._store.read(find)]

    def _given(self, message):
        return ChatMessage(**message.model_dump(), at=datetime.fromtimestamp(message.said_at, UTC))


def fill(sql, export):
    names = {user["id"]: name_in(user) for user in json.loads((export / "users.json").read_text())}
    for name in (folder.name for folder in export.iterdir() if folder.is_dir()):
        channel = StoredChannel(id=name, name=name, platform="slack", workspace="T1", is_public=True)
        history_channels.save(sql, channel)
        for day in sorted((export / name).glob("*.json")):
            messages = [
                history.Message(
                    channel=name,
                    message_id=f"{name}:{each['ts']}",
                    url=permalink("https://team.slack.com", name, each),
                    author=names[each["user"]],
                    said_at=float(each["ts"]),
                    text=each["text"],
                )
                for each in json.loads(day.read_text())
            ]
            for message in messages:
                message.terms = history.terms_for(message, name)
            history.add(sql, messages)


@asynccontextmanager
async def as_history(export, model, embedder):
    ranker = Ranker(Embedder(embedder) if embedder else None)
    sources = Sources(reader=Reader(ranker=ranker), ranker=ranker)
    dispatcher = Dispatcher(
        sources=sources, ranker=ranker, judge=Judge(model), tools=standard_tools, model=model
    )

    async def ask(question):
        hooks = RunHooks(history=index)
        return await dispatcher.run(await dispatcher.start(Question(text=question), Memory(), hooks), hooks)

    with tempfile.TemporaryDirectory() as folder:
        async with open_store(Path(folder)) as store, aclosing(dispatcher):
            await store.write(fill, export)
            index = StoredHistory(
                store, [each.id for each in await store.read(history_channels.of_platform, "slack")]
            )
            yield ask


@asynccontextmanager
async def as_corpus(export, model, embedder):
    async with Researcher(models=model or (), corpus=export, embedding_model=embedder) as researcher:
        yield researcher.run


async def measure(options, cases):
    world, script = as_history if options.history else as_corpus, SearchThenRead()
    export, embedder = options.folder / "export", None if options.keywords else EMBEDDER
    shown, cited = [], []
    async with world(export, script, embedder) as ask:
        for case in cases:
            script.question, script.results = case["question"], None
            await ask(case["question"])
            shown.append(recall(case, script.results[0][:MOST_CHARS]))
    async with world(export, None, embedder) as ask:
        for case in cases:
            citations = (await ask(case["question"])).citations[:CITATIONS]
            cited.append(recall(case, "\n".join(citation.quote for citation in citations)))
            if options.misses and cited[-1] < 1:
                print(f"{cited[-1]:.2f} of {len(citations)} {case['question']}")
    print(f"{len(cases)} questions. Shown to the model: {mean(shown):.2f}. Quoted: {mean(cited):.2f}")


def write_export(export, size, folder):
    """The export's messages over and over, in short runs from random places."""
    said = [each for day in sorted(export.glob("*/*.json")) for each in json.loads(day.read_text())]
    chance, names = random.Random(0), [f"room-{number}" for number in range(CHANNELS)]
    for number in range(size // MESSAGES_A_DAY):
        start = 1_672_563_600 + number // CHANNELS * 86_400
        runs = (chance.randrange(len(said) - 5) for _ in range(MESSAGES_A_DAY // 5))
        day = [each for first in runs for each in said[first : first + 5]]
        path = folder / names[number % CHANNELS] / f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([each | {"ts": f"{start + at}.000000"} for at, each in enumerate(day)]))
    (folder / "channels.json").write_text(json.dumps([{"id": name, "name": name} for name in names]))
    (folder / "users.json").write_bytes((export / "users.json").read_bytes())


async def costs(folder, index, questions):
    """Seconds of CPU to index, the same for one search, and the bytes that searching holds at most."""
    reader = Reader(ranker=Ranker())
    corpus = Corpus([folder], index, reader)
    sources, started = Sources(reader=reader, corpus=corpus), time.process_time()
    await corpus.refresh()
    indexed = time.process_time()
    for question in questions:
        await sources.retrieve(Query(text=question), MOST_CHARS)
    searched = time.process_time()
    tracemalloc.start()
    await corpus.refresh()
    for question in questions[:5]:
        await sources.retrieve(Query(text=question), MOST_CHARS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    await sources.aclose()
    return indexed - started, (searched - indexed) / len(questions), peak


async def scale(options, cases, scratch):
    rows = []
    for size in SIZES:
        write_export(options.folder / "export", size, folder := scratch / str(size))
        rows.append(
            await costs(folder, scratch / "index", [each["question"] for each in cases[:TIMED_QUESTIONS]])
        )
        indexing, search, peak = rows[-1]
        print(f"{size:,} messages: indexing {indexing:.1f} s, a search {search:.3f} s, {peak / 1e6:.1f} MB")
    ratios = (large / small for small, large in zip(*rows, strict=True))
    print("Ratios: indexing {:.1f}, a search {:.1f}, memory {:.1f}".format(*ratios))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with export/ and questions.jsonl")
    parser.add_argument("--keywords", action="store_true", help="use no ranking model")
    parser.add_argument("--history", action="store_true", help="index it as live history, not as a corpus")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--misses", action="store_true", help="list the questions that lack a quote")
    parser.add_argument("--scale", action="store_true", help="compare the costs of two sizes of export")
    options = parser.parse_args()
    cases = list(map(json.loads, (options.folder / "questions.jsonl").read_text().splitlines()))
    if options.scale:
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(scale(options, cases, Path(scratch)))
    else:
        asyncio.run(measure(options, cases[:: options.every]))


if __name__ == "__main__":
    main()
