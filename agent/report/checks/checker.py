"""Checks statements against the passages that they cite: by rules first, and by a model where in doubt."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from agent.models.protocol import Model, Usage
from agent.report.checks.claim import Claim, Judgement
from agent.report.checks.lines import read
from agent.report.checks.local import Finding, examine
from agent.report.checks.referee import MAX_CLAIMS, second_opinion

__all__ = ["Checker", "Claim", "Judgement"]


class Checker:
    def __init__(self, *, model: Model | None = None) -> None:
        self._model = model
        self._pool = ThreadPoolExecutor(2, thread_name_prefix="checks")

    async def check(
        self, claims: Sequence[Claim], *, ask_model: bool = True
    ) -> tuple[list[Judgement], Usage]:
        """One judgement a claim. Makes one model call at most, and does without if the model fails."""
        findings = await asyncio.get_running_loop().run_in_executor(self._pool, self._examine, claims)
        judgements = [finding.judgement for finding in findings]
        doubtful = [index for index, finding in enumerate(findings) if finding.is_doubtful]
        if not (doubtful and ask_model and self._model):
            return judgements, Usage()
        # Where there are too many, a wrong pass does more harm than a wrong doubt.
        urgent = sorted(doubtful, key=lambda index: judgements[index].verdict != "supported")
        doubtful = sorted(urgent[:MAX_CLAIMS])
        opinions, usage = await second_opinion(self._model, [findings[index] for index in doubtful])
        for index, opinion in zip(doubtful, opinions, strict=True):
            judgements[index] = opinion
        return judgements, usage

    def _examine(self, claims: Sequence[Claim]) -> list[Finding]:
        read_once = cache(read)  # the statements of a report share their passages
        return [examine(claim, list(map(read_once, claim.evidence))) for claim in claims]
