"""Questions that need several pages, asked end to end through the real loop, beside simple baselines.

    ./run python -m benchmarks.multihop PATH_TO_DATA

The data is a folder with corpus.jsonl and questions.jsonl, or one that has such a folder named `multihop`.
Without FOOTNOTE_MODELS this measures quote mode, and with it your models.
"""

import argparse
import asyncio
import os
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from benchmarks import questions
from benchmarks.multihop_baseline import baseline_scores
from benchmarks.questions import Outcome

AT_ONCE = 4


def not_verbatim(outcomes: Sequence[Outcome], pages: list[dict]) -> int:
    """Citations, and statements shown as quotes, that do not occur in the page as the data has it."""
    texts = {page["url"]: page["text"] for page in pages}
    count = 0
    for _, state in outcomes:
        citations = state.report.citations
        count += sum(citation.quote not in texts.get(citation.url, "") for citation in citations)
        count += sum(
            not any(statement.text in texts[citations[number - 1].url] for number in statement.citations)
            for statement in state.report.statements
            if statement.quoted
        )
    return count


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    arguments = parser.parse_args()
    folder = questions.multihop_folder(arguments.data)
    cases = questions.multihop_cases(folder)[:: arguments.every]
    pages = questions.json_lines(folder / "corpus.jsonl")
    models = os.environ.get("FOOTNOTE_MODELS")  # a provider's key alone spends no money here
    turns = asyncio.Semaphore(AT_ONCE)

    async with questions.closed_world(folder / "corpus.jsonl") as loop:

        async def ask(case: questions.Case) -> Outcome:
            async with turns:
                return await questions.ask(loop, case, use_model=bool(models))

        started = time.process_time()
        outcomes = await asyncio.gather(*map(ask, cases))
        figures = questions.scores(outcomes) | {
            "CPU seconds a question": (time.process_time() - started) / len(cases),
            "quotes that are not verbatim": not_verbatim(outcomes, pages),
        }
        if models:
            figures["share that fell back to quotes"] = mean(bool(state.quoting) for _, state in outcomes)
        ranking = loop.ranker.notice or (loop.ranker.embedder.name if loop.ranker.embedder else "BM25 alone")
        questions.show(f"Footnote on {len(cases)} questions: {models or 'quote mode'}; {ranking}", figures)
        questions.show("Simple baselines", baseline_scores(pages, cases, loop.ranker))


if __name__ == "__main__":
    asyncio.run(main())
