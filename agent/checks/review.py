"""Has each sentence and cell of a draft judged against the evidence, and the labels put in its language."""

import asyncio
import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import RootModel

from agent.budget import Budget
from agent.checks.judge import Judge
from agent.models import protocol
from agent.models.protocol import Model
from agent.reading.document import CORRECTION
from agent.report.draft import Draft, Parsed, Part, Sentence, WantedFile, parse, plain
from agent.report.ledger import Ledger
from agent.report.rulings import Claim, Ruling
from agent.report.wording import SLOT, Phrase
from agent.state import RunState
from agent.text.keywords import bm25

NEARBY_PASSAGES = 10  # of those that the draft cites, for a sentence that cites none
UNCITED_PASSAGES = 6  # in case one of them disagrees with the draft, or is newer
SECONDS_AFTER_STOP = 10
LEAD_IN_CHARS = 1_000
SENTENCES_AROUND = 12  # the judge sees a longer paragraph in stretches
_LANGUAGE = re.compile(r"[a-z]{2,12}(?:[-_][a-z]{2,4})?")
_OF_ROWS = "the title of all rows that the calculation returns"
_OF_A_TABLE = "the title of a copy of the passage's whole table, unfiltered (this is a heading)"
_OF_A_CHART = "the title (this is a heading) of a file or chart made from the writer's table"
_TRANSLATE = """\
Translate the values of this JSON object into the language "{language}". They are the labels and notes of a \
research report, in which a date is written 2026-03-02 and "removed" counts statements. \
Keep the keys, and keep each {{slot}} as it is. Reply with only the JSON object."""


@dataclass
class Judged:
    number: int
    part: Part
    sentence: Sentence
    claim: Claim
    ruling: Ruling

    @property
    def has_failed(self) -> bool:
        return self.ruling.verdict in ("contradicted", "not_found")


@dataclass
class Review:
    draft: Draft
    parsed: Parsed
    judged: list[Judged]
    titles: list[Ruling] = field(default_factory=list)  # one for each of the draft's files

    @property
    def is_unjudged(self) -> bool:
        """No model ruled on what is left. The Coverage note then says so once, in place of many labels."""
        rulings = [each.ruling for each in self.judged if not each.ruling.is_copy]
        return {ruling.verdict for ruling in rulings} - {"contradicted"} == {"unjudged"}


class PhraseTranslator:
    """Asks once for each language. The call sees no source and no question, so all runs can share it."""

    def __init__(self, model: Model | None) -> None:
        self._model = model
        self._known: dict[str, dict[str, str]] = {}

    async def phrases_in(self, language: str, budget: Budget) -> dict[str, str]:
        language = language.strip().lower()
        if self._model is None or not _LANGUAGE.fullmatch(language) or re.match(r"en(?:g|\b|_)", language):
            return {}
        if not (self._known.get(language) or budget.is_spent):
            english = json.dumps({phrase.name: phrase.value for phrase in Phrase}, indent=0)
            instructions = _TRANSLATE.format(language=language)
            replies, usage = await protocol.ask(self._model, instructions, english, RootModel[dict[str, str]])
            budget.charge(usage)
            given = replies[0].root if replies else {}
            self._known[language] = {
                phrase.name: " ".join(given[phrase.name].split())
                for phrase in Phrase
                if phrase.name in given and {*SLOT.findall(given[phrase.name])} == {*SLOT.findall(phrase)}
            }
        return self._known.get(language, {})


class Reviewer:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._translator = PhraseTranslator(judge.model)

    async def review(self, draft: Draft, state: RunState) -> Review:
        ledger = state.ledger
        known_text = " ".join([state.asked, *(passage.text for passage in ledger.passages.values())])
        parsed = await asyncio.to_thread(parse, draft.markdown, draft.repairs, known_text)
        placed = [each for each in parsed.numbered() if _says_something(*each[1:])]
        claims = _claims(parsed, placed, ledger, await self._uncited(parsed, state))
        titles = [_title_claim(wanted, parsed, claims, ledger) for wanted in draft.files]
        seconds = SECONDS_AFTER_STOP if state.ending == "stopped" else None
        rulings, _ = await asyncio.gather(
            self._judge.rule(
                [*claims, *titles],
                ledger,
                state.budget,
                question=state.asked,
                use_model=state.question.use_model,
                known=state.rulings,
                seconds=seconds,
            ),
            self._translate(draft.language, state, seconds),
        )
        judged = [
            Judged(*place, claim, ruling)
            for place, claim, ruling in zip(placed, claims, rulings, strict=False)
        ]
        return Review(draft, parsed, judged, rulings[len(claims) :])

    async def _translate(self, language: str, state: RunState, seconds: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds or state.budget.seconds_left):
                state.phrases = await self._translator.phrases_in(language, state.budget)

    async def _uncited(self, parsed: Parsed, state: RunState) -> list[str]:
        """The team's corrections. Then those that fit the answer best, and first one from each source."""
        ledger = state.ledger
        cited = {key for _, _, sentence in parsed.numbered() for key in sentence.ids}
        others = [passage for passage in ledger.passages.values() if passage.id not in cited]
        corrections = [passage for passage in ledger.passages.values() if passage.url.startswith(CORRECTION)]
        others = [passage for passage in others if passage not in corrections]
        if len(others) > UNCITED_PASSAGES:
            about = " ".join([state.topic, *(part.text for part in parsed.parts)])[:1000]
            # By keywords alone, since the asker is waiting. Ties keep the order in which they were ranked.
            texts = [f"{passage.context}\n{passage.text}" for passage in others]
            scores = dict(zip(others, await asyncio.to_thread(bm25, about, texts), strict=True))
            others.sort(key=lambda passage: -scores[passage])
            firsts = list({passage.url: passage for passage in reversed(others)}.values())
            firsts.sort(key=lambda passage: -scores[passage])
            others = list(dict.fromkeys([*firsts[: UNCITED_PASSAGES - 2], *others]))
        return [passage.id for passage in [*corrections, *others[:UNCITED_PASSAGES]]]


def _says_something(part: Part, sentence: Sentence) -> bool:
    """In a table, even a tick does."""
    return any(map(str.isalnum, sentence.text)) or bool(part.grid and sentence.text.strip("-–— "))


def _claims(
    parsed: Parsed, placed: list[tuple[int, Part, Sentence]], ledger: Ledger, uncited: list[str]
) -> list[Claim]:
    marks = [(number, key) for number, _, each in parsed.numbered() for key in each.ids if ledger.knows(key)]
    around = {key: text for part in parsed.parts for key, text in _surroundings(part)}
    seen: Counter[tuple[str, str]] = Counter()
    claims = []
    for number, part, sentence in placed:
        cited = [key for key in sentence.ids if ledger.knows(key)]
        nearby = [] if cited else _nearest(marks, number)
        heading = _heading(part)
        claims.append(
            Claim(
                text=sentence.text,
                heading=heading,
                paragraph=around[id(sentence)],
                cited=cited,
                nearby=[*nearby, *uncited],
                is_fact=bool(sentence.ids),
                is_cell=part.grid is not None,
                repeat=seen[sentence.text, heading],
            )
        )
        seen[sentence.text, heading] += 1
    return claims


def _title_claim(wanted: WantedFile, parsed: Parsed, claims: list[Claim], ledger: Ledger) -> Claim:
    """With the title of a calculation's rows, the judge rules on the code that made them."""
    title = plain(wanted.title)
    drawn = f". Only “{' | '.join(wanted.columns)}” are drawn" * bool(wanted.columns)
    if done := ledger.computations.get(wanted.id):
        text = title or ", ".join(done.rows.columns if done.rows else [])
        return Claim(text=text, heading=_OF_ROWS + drawn, cited=[done.id], is_fact=True, is_of_rows=True)
    if wanted.id in ledger.passages:
        return Claim(text=title, heading=_OF_A_TABLE, cited=[wanted.id])
    cells = [key for claim in claims if claim.is_cell for key in claim.cited or claim.nearby]
    nearby = list(dict.fromkeys(cells))[:NEARBY_PASSAGES]
    return Claim(text=title, heading=f"{_OF_A_CHART} {_outline(wanted, parsed)}{drawn}", nearby=nearby)


def _outline(wanted: WantedFile, parsed: Parsed) -> str:
    """Of the writer's table that it is made from, or of all if it names none: what says what they hold."""
    tables: dict[int, list[Part]] = {}
    for part in (each for each in parsed.parts if each.grid):
        tables.setdefault(id(part.grid), []).append(part)
    said = []
    for cells in wanted.chosen(list(tables.values())):
        header = " | ".join(cell.text for cell in cells if cell.row == 0)
        rows = "; ".join(cell.text for cell in cells if cell.row and not cell.column)
        above = f"{cells[0].section} {cells[0].lead_in[-LEAD_IN_CHARS:]}".strip()
        said.append(f"below “{above}”, with columns “{header}” and rows “{rows[:LEAD_IN_CHARS]}”")
    return ", or ".join(said)


def _nearest(marks: list[tuple[int, str]], number: int) -> list[str]:
    """A writer often cites once, after a few sentences or at the end of a row, so later ids come first."""
    place, reach = bisect_left(marks, (number, "")), 5 * NEARBY_PASSAGES
    near = sorted(marks[max(place - reach, 0) : place + reach], key=lambda mark: abs(mark[0] - number - 0.4))
    return list(dict.fromkeys(key for _, key in near))[:NEARBY_PASSAGES]


def _surroundings(part: Part) -> Iterator[tuple[int, str]]:
    """The text around each sentence, by the sentence's identity."""
    for start in range(0, len(part.sentences), SENTENCES_AROUND):
        end = start + SENTENCES_AROUND
        stretch = [] if part.grid else part.sentences[max(start - SENTENCES_AROUND, 0) : end]
        text = f"{part.lead_in[-LEAD_IN_CHARS:]}\n{' '.join(each.text for each in stretch)}".strip()
        yield from ((id(sentence), text) for sentence in part.sentences[start:end])


def _heading(part: Part) -> str:
    row, column = part.labels
    if part.grid is None:
        place = "(this is a heading)" if part.node.kind == "heading" else ""
    elif part.row == 0:
        place = "a table's header"
    else:
        place = f"a table's row “{row}”, column “{column}”" if part.column else f"a table's column “{column}”"
    return " > ".join(filter(None, [part.section, place]))
