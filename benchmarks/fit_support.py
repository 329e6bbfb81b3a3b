"""Fits the share of a claim that its evidence must repeat, and cross-validates it.

./run python -m benchmarks.fit_support PATH_TO_DATA
"""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

from agent.reading.document import Passage
from agent.reading.embedding import Embedder
from agent.reading.words import sentences, words
from agent.report.checks.claim import Claim
from agent.report.checks.lines import read
from agent.report.checks.local import examine
from agent.report.checks.objections import objections
from agent.report.checks.score import overlap, shares_plain_words
from benchmarks.logistic import Choice, fit

FOLDS, REPEATS, RIDGE = 5, 4, 0.3
Features = dict[str, float]


class Pair(NamedTuple):
    claim: str
    evidence: str
    supported: bool
    origin: str


class Case(NamedTuple):
    features: Features
    ruled: bool | None = None  # the verdict, where the rules leave the score nothing to decide


def load(path: Path) -> list[Pair]:
    """From the pairs' own file, or a folder above it."""
    places = (path / "support/pairs.jsonl", path / "pairs.jsonl", path)
    if not (file := next(filter(Path.is_file, places), None)):
        sys.exit(f"{path} has no pairs.jsonl: docs/checks.md describes the data.")
    rows = map(json.loads, filter(str.strip, file.read_text(encoding="utf-8").split("\n")))
    return [Pair(row["claim"], row["evidence"], row["label"] == "supported", row["origin"]) for row in rows]


def as_claim(pair: Pair) -> Claim:
    return Claim(text=pair.claim, evidence=[Passage(text=pair.evidence)])


def checker_case(pair: Pair) -> Case:
    claim = as_claim(pair)
    finding = examine(claim, [read(claim.evidence[0])])
    alignment, passed = finding.alignment, finding.judgement.verdict == "supported"
    if not alignment.ranked or objections(claim, alignment) or not shares_plain_words(alignment):
        return Case({}, passed)
    return Case({"overlap": overlap(alignment)}, True if passed and not finding.is_doubtful else None)


def baseline_case(pair: Pair, embedder: Embedder | None) -> Case:
    """Word overlap, numbers and names found, and the best cosine of the three closest sentences."""

    def found(pattern: str) -> float:
        return float(all(item in pair.evidence for item in re.findall(pattern, pair.claim)))

    wanted = set(words(pair.claim))
    features = {
        "overlap": len(wanted.intersection(words(pair.evidence))) / max(1, len(wanted)),
        "numbers": found(r"\d+(?:[.,]\d+)*"),
        "names": found(r"(?<= )[A-Z]\w+"),
    }
    closest = sorted(sentences(pair.evidence), key=lambda text: -len(wanted.intersection(words(text))))[:3]
    if embedder and (vectors := embedder.embed([pair.claim, *closest])) is not None:
        features["cosine"] = float(max(vectors[1:] @ vectors[0], default=0))
    return Case(features)


def weights(cases: Sequence[Case], pairs: Sequence[Pair]) -> Features:
    labelled = zip(cases, pairs, strict=True)
    return fit([Choice([case.features], [pair.supported]) for case, pair in labelled if case.features], RIDGE)


def log_odds(features: Features, fitted: Features) -> float:
    return fitted["bias"] + sum(fitted[name] * value for name, value in features.items())


def cross_validated(cases: Sequence[Case], pairs: Sequence[Pair]) -> dict[str, float]:
    runs = []
    for seed in range(REPEATS):
        order = Random(seed).sample(range(len(pairs)), len(pairs))
        passed = [bool(case.ruled) for case in cases]
        for fold in range(FOLDS):
            held_out = set(order[fold::FOLDS])
            rest = [index for index in order if index not in held_out]
            fitted = weights([cases[index] for index in rest], [pairs[index] for index in rest])
            for index in held_out:
                if cases[index].ruled is None:
                    passed[index] = log_odds(cases[index].features, fitted) >= 0
        runs.append(accuracies(passed, pairs))
    return {origin: mean(run[origin] for run in runs) for origin in runs[0]}


def accuracies(passed: Sequence[bool], pairs: Sequence[Pair]) -> dict[str, float]:
    """Balanced accuracy, overall and for each origin."""

    def balanced(origin: str) -> float:
        results = [
            (ok, pair.supported)
            for ok, pair in zip(passed, pairs, strict=True)
            if origin in ("all", pair.origin)
        ]
        return mean(mean(ok == label for ok, truth in results if truth == label) for label in (True, False))

    return {origin: balanced(origin) for origin in ["all", *sorted({pair.origin for pair in pairs})]}


def show(name: str, figures: dict[str, float]) -> None:
    print(f"  {name:<44}" + "  ".join(f"{origin} {figure:.3f}" for origin, figure in figures.items()))


def main() -> None:
    pairs = load(Path(sys.argv[1]))
    cases = [checker_case(pair) for pair in pairs]
    fitted = weights(cases, pairs)
    print(f"ENOUGH_OVERLAP = {-fitted['bias'] / fitted['overlap']:.2f}")
    show("cross-validated", cross_validated(cases, pairs))


if __name__ == "__main__":
    main()
