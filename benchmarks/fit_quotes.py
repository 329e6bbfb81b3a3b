"""Fits quote mode's weights, and measures them on questions that they were not fitted on.

    ./run python -m benchmarks.fit_quotes PATH_TO_DATA [--write]

The examples are what the real loop reads for each question, on `multihop` and on the Python manual. Each
fold is then asked again, end to end, with weights from the other folds. `--write` ships the fit on all.
"""

import argparse
import asyncio
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from agent.models.quotes.candidates import Candidate
from agent.models.quotes.chain import MAX_QUOTES, Chain
from agent.models.quotes.fitted import Fitted, Weights
from agent.models.quotes.itinerary import PAGES_BY_ROUND
from agent.models.quotes.judging import coverage_features
from agent.models.quotes.leads import lead_features
from agent.models.quotes.policy import QuoteMode
from agent.state import RunState
from benchmarks import logistic, questions
from benchmarks.logistic import Choice
from benchmarks.questions import Case, Outcome

FOLDS = 5
RIDGE = 0.3
VARIANTS = {"keywords": "off", "hybrid": "Xenova/all-MiniLM-L6-v2"}

Examples = dict[str, list[Choice]]


def is_wanted(case: Case, candidate: Candidate, after: Sequence[Candidate]) -> bool:
    """It is from a supporting page that is not quoted yet, or is the first to hold the answer."""
    if case.support_urls and candidate.url not in case.support_urls:
        return False
    if case.support_urls and all(quote.url != candidate.url for quote in after):
        return True
    answered = any(case.is_answered_in(quote.passage.text) for quote in after)
    return not answered and case.is_answered_in(candidate.passage.text)


def examples_of(case: Case, state: RunState, quotes: QuoteMode) -> Examples:
    chain = quotes.chain(state)

    def choice(after: Sequence[Candidate]) -> Choice:
        options = chain.options(after)
        return Choice(list(options.values()), [is_wanted(case, candidate, after) for candidate in options])

    if not chain.quotes:
        return {part: [] for part in Weights.model_fields}
    lengths = range(1, min(len(chain.quotes) + 1, MAX_QUOTES)) if case.answers else []
    return {
        "first": [choice([])],
        "sequel": [choice(chain.quotes[:length]) for length in lengths],
        "lead": [lead_choice(case, quotes.chain(before_first_hop(state)))] if case.support_urls else [],
        "coverage": [Choice([coverage_features(chain)], [bool(case.answers)])],
    }


def before_first_hop(state: RunState) -> RunState:
    sources = dict(list(state.ledger.sources.items())[: PAGES_BY_ROUND[0]])
    ledger = state.ledger.model_copy(update={"searches": state.ledger.searches[:1], "sources": sources})
    return state.model_copy(update={"ledger": ledger})


def lead_choice(case: Case, chain: Chain) -> Choice:
    leads = lead_features(chain)
    return Choice(list(leads.values()), [" ".join(name.terms[:2]) in case.bridges for name in leads])


def fit(examples: Sequence[Examples]) -> Weights:
    def fitted(part: str) -> dict[str, float]:
        pooled = [choice for of_case in examples for choice in of_case[part]]
        return logistic.fit(logistic.balanced(pooled) if part == "coverage" else pooled, RIDGE)

    return Weights(**{part: fitted(part) for part in Weights.model_fields})


async def run(
    corpus: Path, cases: list[Case], model: str, weights: Sequence[Weights]
) -> list[tuple[Outcome, Examples]]:
    """Asks each case with the weights of its fold."""
    results = []
    async with questions.closed_world(corpus, embedding_model=model) as loop:
        for index, case in enumerate(cases):
            own = weights[index % len(weights)]
            loop.quotes = QuoteMode(loop.ranker, fitted=Fitted(keywords=own, hybrid=own))
            outcome = await questions.ask(loop, case, use_model=False)
            results.append((outcome, examples_of(*outcome, loop.quotes)))
        if loop.ranker.notice:
            raise SystemExit(loop.ranker.notice)
    return results


async def cross_validate(sets: dict[Path, list[Case]], variant: str, start: Weights) -> Weights:
    examples = [
        (index % FOLDS, rows)
        for corpus, cases in sets.items()
        for index, (_, rows) in enumerate(await run(corpus, cases, VARIANTS[variant], [start]))
    ]
    by_fold = [fit([rows for its, rows in examples if its != fold]) for fold in range(FOLDS)]
    for corpus, cases in sets.items():
        outcomes = [outcome for outcome, _ in await run(corpus, cases, VARIANTS[variant], by_fold)]
        questions.show(f"{corpus}, {variant}, {FOLDS}-fold cross-validation", questions.scores(outcomes))
    return fit([rows for _, rows in examples])


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    folder = questions.multihop_folder(arguments.data)
    sets = {
        folder / "corpus.jsonl": questions.multihop_cases(folder),
        questions.PYTHON_MANUAL: questions.manual_cases(),
    }
    shipped = Fitted.shipped()
    fitted = Fitted(**{name: await cross_validate(sets, name, getattr(shipped, name)) for name in VARIANTS})
    if arguments.write:
        Path(str(files("agent.models.quotes")), "weights.json").write_text(
            fitted.model_dump_json(indent=2) + "\n"
        )


if __name__ == "__main__":
    asyncio.run(main())
