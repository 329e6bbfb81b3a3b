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
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from agent.models.encoders import EMBEDDER
from agent.reading.reader import Reader
from agent.researcher import Researcher
from agent.search.corpus.corpus import Corpus
from agent.search.provider import Query
from agent.sources import Sources
from benchmarks.filings import MOST_CHARS, SearchThenRead, word_pairs

CITATIONS = 5
SHOWN_PAIRS = 0.8  # of a message's pairs of neighbouring words
SIZES = (20_000, 200_000)
CHANNELS, MESSAGES_A_DAY = 20, 25
TIMED_QUESTIONS = 30


def recall(case, text):
    shown, wanted = word_pairs(text), [word_pairs(message["text"]) for message in case["evidence"]]
    return mean(len(pairs & shown) >= SHOWN_PAIRS * len(pairs) for pairs in wanted)


@asynccontextmanager
async def as_corpus(export, scratch, model, embedder):
    async with Researcher(
        models=model or (), corpus=export, index_dir=scratch, embedding_model=embedder
    ) as it:
        yield it.run


async def measure(options, cases, scratch):
    world, script = as_corpus, SearchThenRead()
    export, embedder = options.folder / "export", None if options.keywords else EMBEDDER
    shown, cited = [], []
    async with world(export, scratch, script, embedder) as ask:
        for case in cases:
            script.question, script.results = case["question"], None
            await ask(case["question"])
            shown.append(recall(case, script.results[0][:MOST_CHARS]))
    async with world(export, scratch, None, embedder) as ask:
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
    reader = Reader()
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
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--misses", action="store_true", help="list the questions that lack a quote")
    parser.add_argument("--scale", action="store_true", help="compare the costs of two sizes of export")
    options = parser.parse_args()
    cases = list(map(json.loads, (options.folder / "questions.jsonl").read_text().splitlines()))
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run((scale if options.scale else measure)(options, cases[:: options.every], Path(scratch)))


if __name__ == "__main__":
    main()
