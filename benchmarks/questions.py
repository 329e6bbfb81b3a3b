"""The question sets that quote mode is fitted and measured on, and the scores of a run over one."""

import json
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from statistics import mean

from agent.loop import Loop
from agent.question import Memory, Question
from agent.reading.ranking import term_counts
from agent.state import RunState
from agent.surroundings import Surroundings
from bot.research import open_loop
from bot.settings import Settings

RARE = 0.02  # of the pages
PYTHON_MANUAL = Path("/usr/share/doc/python3.11/html")


@dataclass(frozen=True)
class Case:
    question: str
    answers: list[str]  # none, if the corpus does not hold the answer
    support_urls: list[str] = field(default_factory=list)
    bridges: frozenset[str] = frozenset()  # rare words that two supporting pages share
    origin: str = "manual"

    def is_answered_in(self, text: str) -> bool:
        text = " ".join(text.split()).casefold()
        return any(answer.casefold() in text for answer in self.answers)


Outcome = tuple[Case, RunState]


def json_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def multihop_folder(data: Path) -> Path:
    return data / "multihop" if (data / "multihop").is_dir() else data


def multihop_cases(folder: Path) -> list[Case]:
    pages = json_lines(folder / "corpus.jsonl")
    terms = {page["url"]: set(term_counts(f"{page['title']}\n{page['text']}")) for page in pages}
    holders = Counter(term for page in terms.values() for term in page)

    def bridges(urls: list[str]) -> frozenset[str]:
        shared = (term for one, other in combinations(urls, 2) for term in terms[one] & terms[other])
        return frozenset(term for term in shared if holders[term] <= RARE * len(pages))

    return [
        Case(
            row["question"], row["answers"], row["support_urls"], bridges(row["support_urls"]), row["origin"]
        )
        for row in json_lines(folder / "questions.jsonl")
    ]


def manual_cases() -> list[Case]:
    """Model-labelled questions, each with phrases of the Python manual that answer it."""
    return [Case(**row) for row in json_lines(Path(__file__).with_name("manual_questions.jsonl"))]


@asynccontextmanager
async def closed_world(corpus: Path, **settings: object) -> AsyncIterator[Loop]:
    async with open_loop(Settings(corpus=[corpus], search=[], **settings)) as loop:
        yield loop


async def ask(loop: Loop, case: Case, *, use_model: bool = True) -> Outcome:
    surroundings = Surroundings()
    state = await loop.start(Question(text=case.question, use_model=use_model), Memory(), surroundings)
    await loop.run(state, surroundings)
    return case, state


def recall(case: Case, urls: Sequence[str]) -> float:
    """The share of the supporting pages among the first five."""
    first = list(dict.fromkeys(urls))[:5]
    return mean(url in first for url in case.support_urls)


def balanced_accuracy(pairs: Sequence[tuple[bool, bool]]) -> float:
    """Of (truth, prediction) pairs."""
    return mean(mean(said == kind for truth, said in pairs if truth == kind) for kind in (True, False))


def scores(outcomes: Sequence[Outcome]) -> dict[str, float]:
    reports = [(case, state.report) for case, state in outcomes]
    answerable = [(case, report) for case, report in reports if case.answers]
    found = {}
    if with_pages := [(case, report) for case, report in answerable if case.support_urls]:
        recalls = [
            (case.origin, recall(case, [citation.url for citation in report.citations]))
            for case, report in with_pages
        ]
        found["supporting pages among the first 5 cited"] = mean(value for _, value in recalls)
        for origin in sorted({origin for origin, _ in recalls}):
            found[f"  {origin}"] = mean(value for its, value in recalls if its == origin)
    levels = [(bool(case.answers), report.coverage.level == "good") for case, report in reports]
    return found | {
        "good if answerable, else not: balanced accuracy": balanced_accuracy(levels),
        "  answerable and good": mean(good for can, good in levels if can),
        "  unanswerable and good": mean(good for can, good in levels if not can),
        "unanswerable and nothing cited": mean(
            not report.citations for case, report in reports if not case.answers
        ),
        "answer within the quotes": mean(
            any(case.is_answered_in(citation.quote) for citation in report.citations)
            for case, report in answerable
        ),
        "quotes an answerable question": mean(len(report.citations) for _, report in answerable),
        "searches a question": mean(len(state.ledger.searches) for _, state in outcomes),
        "pages a question": mean(len(state.ledger.sources) for _, state in outcomes),
    }


def show(heading: str, figures: dict[str, float]) -> None:
    print(f"\n{heading}")
    for name, value in figures.items():
        print(f"  {name:<52}{value:>7}" if isinstance(value, int) else f"  {name:<52}{value:>7.3f}")
