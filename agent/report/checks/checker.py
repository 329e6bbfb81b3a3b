"""Checks statements against the passages that they cite."""

from collections.abc import Sequence

from pydantic import BaseModel

from agent.models.protocol import Model, Usage
from agent.reading.document import Passage
from agent.reading.embedding import Embedder
from agent.reading.words import sentences, words
from agent.report.checks.quantities import quantities
from agent.report.types import Verdict


class Claim(BaseModel):
    text: str
    evidence: list[Passage]
    question: str = ""
    inference: bool = False


class Judgement(BaseModel):
    verdict: Verdict
    reason: str
    quotes: dict[int, str] = {}


class Checker:
    def __init__(self, embedder: Embedder | None = None, model: Model | None = None) -> None:
        self._embedder = embedder
        self._model = model

    async def check(
        self, claims: Sequence[Claim], *, ask_model: bool = True
    ) -> tuple[list[Judgement], Usage]:
        return [_judge(claim) for claim in claims], Usage()


def _judge(claim: Claim) -> Judgement:
    wanted = set(words(claim.text))
    quotes = {
        index: max(sentences(passage.text) or [passage.text], key=lambda s: len(wanted & set(words(s))))
        for index, passage in enumerate(claim.evidence)
    }
    texts = [f"{passage.context}\n{passage.text}" for passage in claim.evidence]
    given = [figure for text in [*texts, claim.question * claim.inference] for figure in quantities(text)]
    for figure in quantities(claim.text):
        if not any(map(figure.follows_from, given)):
            return Judgement(
                verdict="not_found", reason=f"The source does not give {figure.text}.", quotes=quotes
            )
    if not claim.inference and len(wanted & set(words("\n".join(texts)))) < len(wanted) / 2:
        return Judgement(verdict="not_found", reason="The source does not say this.", quotes=quotes)
    return Judgement(verdict="supported", reason="The source says this.", quotes=quotes)
