"""How often the claim checks are right, beside a simple baseline. Takes FOOTNOTE_MODELS.

./run python -m benchmarks.support PATH_TO_DATA [SEED]
"""

import asyncio
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import median

from agent.models.protocol import Usage
from agent.reading.document import Passage
from agent.reading.embedding import Embedder
from agent.reading.passages import split_text
from agent.reading.words import sentences, words
from agent.report.checks.checker import Checker, Claim, Judgement
from agent.report.checks.lines import read
from agent.report.checks.local import examine
from benchmarks.fit_support import (
    Pair,
    accuracies,
    as_claim,
    baseline_case,
    checker_case,
    cross_validated,
    load,
    show,
)
from benchmarks.mutations import TO_SOMETHING_ABSENT, WITHIN_THE_EVIDENCE, Mutator
from bot.environment import load_environment
from bot.research import embedder, model_chain, model_names
from bot.settings import load_settings

REPORT_LENGTH = 20
Mutation = Callable[[Mutator], str | None]


class Tally:
    """Runs claims through a checker, and keeps count of their quotes and cost."""

    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self.quotes = self.not_verbatim = 0
        self.usage = Usage()

    async def judge(self, pairs: Sequence[Pair]) -> list[Judgement]:
        judgements: list[Judgement] = []
        for start in range(0, len(pairs), REPORT_LENGTH):
            chunk = pairs[start : start + REPORT_LENGTH]
            found, usage = await self.checker.check([as_claim(pair) for pair in chunk])
            judgements += found
            self.usage += usage
        for pair, judgement in zip(pairs, judgements, strict=True):
            self.quotes += len(judgement.quotes)
            self.not_verbatim += sum(quote not in pair.evidence for quote in judgement.quotes.values())
        return judgements


def passes(judgements: Sequence[Judgement]) -> list[bool]:
    return [judgement.verdict == "supported" for judgement in judgements]


def rate(name: str, outcomes: Sequence[bool]) -> None:
    print(f"  {name:<44}{sum(outcomes) / max(1, len(outcomes)):.1%} ({sum(outcomes)} of {len(outcomes)})")


async def caught(
    tally: Tally, pairs: Sequence[Pair], mutations: Sequence[Mutation], random: Random
) -> dict[str, list[tuple[Pair, bool]]]:
    """For each kind of mutation, each pair that it applies to and whether the changed claim failed."""
    claims = [pair.claim for pair in pairs]
    changed = []
    for pair in pairs:
        mutator = Mutator(pair.claim, pair.evidence, random.sample(claims, min(60, len(claims))), random)
        changed += [(mutation.__name__, pair, text) for mutation in mutations if (text := mutation(mutator))]
    judgements = await tally.judge([pair._replace(claim=text) for _, pair, text in changed])
    outcomes = defaultdict(list)
    for (kind, pair, _), passed in zip(changed, passes(judgements), strict=True):
        outcomes[kind.replace("_", " ")].append((pair, not passed))
    return outcomes


def copied_sentences(pairs: Sequence[Pair], random: Random) -> list[Pair]:
    """One sentence of each source as a claim about its own passage: the closest that a statement can be."""
    copies = []
    for pair in pairs:
        found = [
            (text, passage.text) for passage in split_text(pair.evidence) for text in sentences(passage.text)
        ]
        prose = [(text, passage) for text, passage in found if 60 < len(text) < 250 and "\n" not in text]
        copies += [Pair(*random.choice(prose), True, pair.origin)] if prose else []
    return copies


async def report_seconds(pairs: Sequence[Pair]) -> list[float]:
    """The CPU time of each run of 20 statements, each of which cites its two closest passages."""
    seconds = []
    for start in range(0, len(pairs) - REPORT_LENGTH + 1, REPORT_LENGTH):
        claims = []
        for pair in pairs[start : start + REPORT_LENGTH]:
            wanted = set(words(pair.claim))
            shared = {
                passage: len(wanted.intersection(words(passage.text)))
                for passage in split_text(pair.evidence)
            }
            claims.append(Claim(text=pair.claim, evidence=sorted(shared, key=shared.__getitem__)[-2:]))
        began = time.process_time()
        await Checker().check(claims)
        seconds.append(time.process_time() - began)
    return seconds


async def show_accuracy(tally: Tally, pairs: list[Pair], for_baseline: Embedder | None) -> list[Pair]:
    """Gives the supported pairs that passed."""
    print(f"Balanced accuracy on {len(pairs)} pairs")
    show(
        "simple baseline, cross-validated",
        cross_validated([baseline_case(p, for_baseline) for p in pairs], pairs),
    )
    show("local checks, cross-validated", cross_validated([checker_case(p) for p in pairs], pairs))
    judged = list(zip(pairs, await tally.judge(pairs), strict=True))
    show("as configured", accuracies(passes([judgement for _, judgement in judged]), pairs))
    print("Errors, as configured")
    true = [(pair, judgement.verdict) for pair, judgement in judged if pair.supported]
    rate("supported, called contradicted", [verdict == "contradicted" for _, verdict in true])
    rate("supported, called not found", [verdict == "not_found" for _, verdict in true])
    rate(
        "unsupported, called supported",
        passes([judgement for pair, judgement in judged if not pair.supported]),
    )
    print("Called supported by a fact-check, which leaves out loose support")
    for name, label in (("supported", True), ("unsupported", False)):
        own = [judgement for pair, judgement in judged if pair.supported == label]
        rate(name, [one.verdict == "supported" and one.strength != "loose" for one in own])
    return [pair for pair, verdict in true if verdict == "supported"]


async def show_mutations(tally: Tally, pairs: list[Pair], passed: list[Pair], random: Random) -> None:
    print("Caught: a supported claim with a number, date or name changed to one not in the evidence")
    outcomes = await caught(tally, [pair for pair in pairs if pair.supported], TO_SOMETHING_ABSENT, random)
    for kind, results in outcomes.items():
        rate(kind, [failed for _, failed in results])
    every = [result for results in outcomes.values() for result in results]
    rate("all", [failed for _, failed in every])
    rate("all whose unchanged claim had passed", [failed for pair, failed in every if pair in passed])

    copies = copied_sentences(pairs, random)
    findings = [examine(as_claim(pair), [read(Passage(text=pair.evidence))]) for pair in copies]
    print("Sentences copied from their passage")
    rate(
        "supported with no model call",
        [f.judgement.verdict == "supported" and not f.is_doubtful for f in findings],
    )
    for name, originals in (("a copied sentence", copies), ("a supported claim that had passed", passed)):
        print(f"Caught: {name}, distorted with the evidence's own words")
        for kind, results in (await caught(tally, originals, WITHIN_THE_EVIDENCE, random)).items():
            rate(kind, [failed for _, failed in results])


async def main() -> None:
    pairs, random = load(Path(sys.argv[1])), Random(int(sys.argv[2]) if sys.argv[2:] else 1)
    load_environment()
    settings = load_settings()
    models = model_names(settings)
    print(f"Models: {', '.join(models) or 'none'}.")

    seconds = await report_seconds(pairs)  # first, while nothing is remembered
    print(f"CPU for {REPORT_LENGTH} statements: median {median(seconds):.3f} s, slowest {max(seconds):.3f} s")
    tally = Tally(Checker(model=model_chain(settings) if models else None))
    await show_mutations(tally, pairs, await show_accuracy(tally, pairs, embedder(settings)), random)
    print(f"Quotes that are not verbatim: {tally.not_verbatim} of {tally.quotes}")
    print(f"Model calls: {tally.usage.model_calls}")


if __name__ == "__main__":
    asyncio.run(main())
