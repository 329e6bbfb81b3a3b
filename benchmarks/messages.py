"""Are chat messages rightly read: by the models in FOOTNOTE_MODELS, by the encoder, and by signs alone?

./run python -m benchmarks.messages [MORE.tsv ...]

The columns are `where` (thread, crowd, running, dm, mention or command), `message` and `should`.
The 124 cases of messages.tsv, in six languages, are model-labelled, and always included.
"""

import argparse
import asyncio
import csv
import re
from collections.abc import Awaitable, Callable
from datetime import date
from pathlib import Path
from typing import NamedTuple

from agent.errors import InputError
from agent.search.filters import split_filters
from agent.search.ranking import Ranker
from bot import research
from bot.chat import commands, syntax
from bot.chat.intent import Intent, Situation, ask_model, by_likeness, by_signs
from bot.settings import load_settings
from bot.watches.schedule import split_schedule

KINDS = {"thread": "thread", "crowd": "thread", "running": "thread", "dm": "direct"}
QUESTION = "How much did Germany spend on rail in 2023?"
ANSWER = "Germany spent 9.6 billion dollars on its railways in 2023."
# The first pattern that `should` matches names the outcome.
OUTCOMES = {
    "^nothing": "nothing",
    "^stop": "stop",
    "^send a file": "file",
    "^steer": "steer",
    "^keep for the workspace": "correction everywhere",
    "^keep": "correction",
    "^offer a watch": "offer",
    "^start a watch": "watch",
    "^show usage": "usage",
    "by DM|nothing in the channel": "private",
    "new topic|earlier topic": "new topic",
    "^(ask|answer)": "question",
}
JOBS = ("question", "private", "new topic", "watch", "correction", "correction everywhere")

Read = Callable[[Situation], Awaitable[Intent]]


class Case(NamedTuple):
    where: str
    message: str
    should: str

    @property
    def expected(self) -> str:
        for pattern, outcome in OUTCOMES.items():
            if re.search(pattern, self.should):
                return outcome + "".join(re.findall(r"file:( \w+)", self.should))
        raise SystemExit(f"“{self.should}” names no outcome: write one like those of {list(OUTCOMES)}.")

    @property
    def situation(self) -> Situation:
        follows = self.where in KINDS
        return Situation(
            text=self.message,
            kind=KINDS.get(self.where, self.where),
            earlier_question=QUESTION if follows else "",
            earlier_answer=ANSWER if follows and self.where != "running" else "",
            is_running=self.where == "running",
            among_colleagues=self.where == "crowd",
        )


async def outcome_of(case: Case, read: Read) -> tuple[str, str]:
    """What would follow, and the text of the question."""
    request = syntax.parse(case.message)
    if command := commands.named(case.message):
        return command.__name__, ""
    if syntax.is_exact(case.message) or syntax.is_bare(case.message):
        return "private" if request.private else "question", request.text
    intent = await read(case.situation)
    outcome: str = intent.wants
    if intent.wants == "watch":
        outcome = "watch" if split_schedule(intent.schedule or "")[0] else "offer"
    elif intent.wants == "correction" and intent.everywhere:
        outcome = "correction everywhere"
    elif intent.wants == "question":
        outcome = "private" if intent.private else "new topic" if intent.new_topic else "question"
    return " ".join([outcome, *(intent.formats or [])]), intent.question or request.text


def is_right(case: Case, outcome: str, text: str) -> bool:
    if kept := re.search(r'the word "(\w+)" kept', case.should):
        return outcome in JOBS and kept[1] in text
    if "no filter" in case.should:
        try:
            return outcome in JOBS and split_filters(text, date.today())[0] == text
        except InputError:
            return False
    is_first = case.where not in KINDS  # where there is no earlier topic, every one is new
    return outcome == case.expected or (is_first and (outcome, case.expected) == ("new topic", "question"))


async def measure(name: str, files: dict[Path, list[Case]], read: Read, *, verbose: bool) -> None:
    async def one(path: Path, cases: list[Case]) -> None:
        outcomes = await asyncio.gather(*(outcome_of(case, read) for case in cases))
        results = list(zip(cases, outcomes, strict=True))
        wrong = [(case, outcome) for case, (outcome, text) in results if not is_right(case, outcome, text)]
        talk = [outcome in JOBS for case, (outcome, _) in results if case.expected == "nothing"]
        right = len(cases) - len(wrong)
        print(
            f"{name}, {path}: {right} of {len(cases)} rightly read ({right / len(cases):.0%}); "
            f"{sum(talk)} of {len(talk)} small talk starts a job ({sum(talk) / max(len(talk), 1):.0%})"
        )
        for case, outcome in wrong if verbose else []:
            print(f"    {case.where}: {case.message} -> {outcome}, not {case.expected}")

    await asyncio.gather(*(one(path, cases) for path, cases in files.items() if cases))


def cases_in(path: Path) -> list[Case]:
    with path.open(encoding="utf-8", newline="") as file:
        return [Case(**row) for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("more", nargs="*", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list the cases that are read wrongly")
    arguments = parser.parse_args()
    files = {path: cases_in(path) for path in [Path(__file__).with_suffix(".tsv"), *arguments.more]}
    settings = load_settings()
    ranker = Ranker(research.embedder(settings))
    model = research.model_chain(settings).with_models(settings.check_models or settings.models)
    unread: list[Situation] = []

    async def with_signs(situation: Situation) -> Intent:
        return by_signs(situation)

    async def with_encoder(situation: Situation) -> Intent:
        return await by_likeness(ranker, situation)

    async def with_model(situation: Situation) -> Intent:
        intent, _ = await ask_model(model, situation, settings.model_timeout_seconds)
        if intent is None:
            unread.append(situation)
        return intent or await with_encoder(situation)

    if model.names:
        await measure("Model", files, with_model, verbose=arguments.verbose)
        print(f"{len(unread)} calls failed or were unusable, and those messages were guessed.")
    if ranker.embedder:
        await measure("No model, encoder", files, with_encoder, verbose=arguments.verbose and not model.names)
    await measure("No model, no encoder", files, with_signs, verbose=False)


if __name__ == "__main__":
    asyncio.run(main())
