"""How well a passage answers a question, and which of its sentences or rows to quote."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from agent.reading.document import CHANNEL, Document, Passage
from agent.report.ledger import Evidence, Ledger, Source
from agent.report.wording import source_name, table_header
from agent.search.candidates import in_conversation, is_message
from agent.search.ranking import Ranked, Ranker
from agent.tasks.quotes.question_terms import QuestionTerms
from agent.text.keywords import bm25, terms_of
from agent.text.numerals import ORDINALS
from agent.text.sentences import sentence_spans
from agent.text.words import words, written_in

LONGEST_RUN = 640  # characters
ROWS = 3

# A table row, or else the lines up to the next row or blank line.
_BLOCK = re.compile(r"(?P<row>^.* \| .*)|^.*\S.*(?:\n(?!.* \| ).*\S.*)*", re.M)


class Quotable(NamedTuple):
    start: int
    end: int
    block: int
    meaning: str  # for a ranker: a row has each value under its column
    label: str = ""  # of a row


def pieces(passage: Passage) -> list[Quotable]:
    return list(_pieces(passage))


def with_neighbours(best: Quotable, every: list[Quotable], passage: Passage) -> Quotable:
    """With the sentences around it that fit, the following ones first.

    Paragraphs under one heading belong together. Elsewhere only what a colon announces is added.
    """
    start, end = best.start, best.end
    blocks = {best.block}
    blocks |= {each.block + 1 for each in every if each.block == best.block and each.meaning.endswith(":")}
    is_section = bool(passage.context) and not passage.page and not any(each.label for each in every)
    others = [piece for piece in every if is_section or (piece.block in blocks and not piece.label)]
    others.sort(
        key=lambda piece: (piece.block != best.block, abs(piece.start - best.start) * (1 + (piece < best)))
    )
    for piece in others:
        if max(end, piece.end) - min(start, piece.start) <= LONGEST_RUN:
            start, end = min(start, piece.start), max(end, piece.end)
    return best if best.label else best._replace(start=start, end=end)


def with_rows_asked_for(asked: QuestionTerms, documents: Sequence[Document]) -> list[Ranked]:
    """The passages with a row whose label the question spells out. A ranker misses one row among many.

    Of rows with one label, the one that a document repeats most is the whole, and the others are parts.
    """
    found = [
        (fit, (label, row.cells[1:2]), Ranked(document, passage, 0.0))
        for document in documents
        for passage in document.passages
        for part in passage.tables
        for row in part.rows
        if row.cells and (fit := asked.spells_out(label := row.cells[0]))
    ]
    repeats = Counter(key for _, key, _ in found)
    found.sort(key=lambda each: (-each[0], -repeats[each[1]]))
    firsts: dict[object, Ranked] = {}
    for _, key, ranked in found:
        firsts.setdefault(key, ranked)
    return list(firsts.values())[:ROWS]


def _pieces(passage: Passage) -> Iterator[Quotable]:
    text = passage.text
    rows = {row.start: (part, row) for part in passage.tables for row in part.rows}
    for number, block in enumerate(_BLOCK.finditer(text)):
        if not block["row"]:
            for start, end in sentence_spans(block[0]):
                yield Quotable(block.start() + start, block.start() + end, number, block[0][start:end])
        elif block.start() in rows:
            part, row = rows[block.start()]
            values = zip(part.columns[1:] or [""] * len(row.cells), row.cells[1:], strict=False)
            said = "; ".join(f"{column}: {value}".lstrip(": ") for column, value in values if value)
            label = row.cells[0] or row.group or said
            yield Quotable(*block.span(), number, f"{row.group} {row.cells[0]}: {said}".strip(), label)
        elif not any(part.start <= block.start() and part.rows for part in passage.tables):  # else a header
            meaning = f"{table_header(block[0], passage.context)}\n{block[0]}".strip()
            yield Quotable(*block.span(), number, meaning, block[0].partition(" | ")[0] or block[0])


RANKED_ROWS = 6
RANKED_SENTENCES = 5
LACKING = 3.0  # what a name or figure that the passage lacks takes from its score
MOST_MISSED = 3
MISSED = 2.0  # what leaving a word out must add
WHOLE_LABEL = 4.0  # what a row gains if the question spells out its label


@dataclass(eq=False)
class Match:
    asked: QuestionTerms
    passage: Evidence
    source: Source
    score: float = 0.0  # the log-odds that it answers
    row: Quotable | None = None
    is_only_on_the_subject: bool = False  # of the question before
    place: float = math.inf  # among what the search for this very question found

    @cached_property
    def heading(self) -> str:
        is_file = self.source.url.startswith(("file:", "attachment:"))
        return self.source.title or (source_name(self.source.url) if is_file else "")

    @cached_property
    def subject(self) -> frozenset[str]:
        return subject_of(self.heading)

    @cached_property
    def text(self) -> str:
        if is_message(self.passage):
            return in_conversation(self.passage)
        return "\n".join(filter(None, [self.heading, self.passage.context[-200:], self.passage.text]))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms_of(self._all_text))

    @cached_property
    def spellings(self) -> frozenset[str]:
        return spellings(self._all_text)

    @property
    def _all_text(self) -> str:
        return f"{source_name(self.source.url)} {self.passage.context} {self.text}"

    @cached_property
    def is_foreign(self) -> bool:
        """In another language than the question, so that only figures can be compared."""
        return self.asked.language != written_in(self.passage.text)

    @cached_property
    def lacks(self) -> list[str]:
        return [name for name in self.asked.names if not self.holds(name)]

    @cached_property
    def absent(self) -> list[str]:
        """The question's other words that it lacks. It may say the same in words of its own."""
        is_comparable = self.asked.language == "en" and not self.is_foreign
        return self.asked.written(self.asked.point - self.terms) if is_comparable else []

    @property
    def other_ordinals(self) -> list[str]:
        """Such as "second quarter". A reranker takes any quarter for it."""
        return [
            f"{word} {noun}"
            for word, noun in pairwise(re.findall(r"\w+", self.asked.text.lower()))
            if word in ORDINALS and word in self.absent and words(noun)
            if not re.search(rf"\b(?:Q{ORDINALS[word]}|{ORDINALS[word]}(?:st|nd|rd|th))\b", self.text)
        ]

    @property
    def merit(self) -> float:
        spelt_alike = share(spellings(self.asked.text), self.spellings) / 10  # only settles a tie
        return self.score + spelt_alike - LACKING * len(self.lacks) / math.sqrt(len(self.asked.names) or 1)

    def holds(self, name: str) -> bool:
        if self.is_foreign and not name.isdigit():
            return True
        # A file's name runs words together, and a year may stand in "FY2022".
        place = _squashed(f"{source_name(self.source.url)} {self.source.title}")
        if year := re.fullmatch(r"[A-Z]*(\d{4})", name):
            return year[1] in f"{place} {self.passage.context} {self.passage.text}"
        if name.isascii() and re.search(r"[a-z]\w*[._][A-Za-z]", name):  # of code, so to the letter
            return set(re.findall(r"\w+", self._all_text.lower())).issuperset(
                re.findall(r"\w+", name.lower())
            )
        if re.fullmatch("[A-Z]{3,6}", name):  # it may be written out, as "chief executive officer" is
            spelt_out = " ".join(rf"\b{letter}[a-z]{{3,}}" for letter in name)
            if re.search(spelt_out, self.text, re.I):
                return True
        if name.isalpha() and name.istitle():  # "Go" is not "go"
            capitalised = " ".join(word for word in re.findall(r"\w+", self._all_text) if not word.islower())
            return spellings(capitalised) >= spellings(name) or (len(name) > 3 and _squashed(name) in place)
        return self.spellings >= spellings(name) or (len(name) > 3 and _squashed(name) in place)


class Matcher:
    """With no ranker, or none that has a model, the share of the question's words stands in for meaning."""

    def __init__(self, ranker: Ranker | None, ledger: Ledger) -> None:
        self._ranker, self._ledger = ranker, ledger
        self.has_model = False
        self.found: dict[QuestionTerms, list[Evidence]] = {}  # by a search, best first

    async def rated(self, asked: QuestionTerms, passages: Sequence[Evidence]) -> list[Match]:
        """The best first."""
        matches = [Match(asked, passage, self._ledger.sources[passage.url]) for passage in passages]
        scores = await self.scores(asked, [match.text for match in matches])
        for match, score in zip(matches, scores, strict=True):
            match.score = score
            # Chat history is ranked apart from the rest, so each has a first place.
            is_history = match.source.audience == "channel"
            found = [each for each in self.found.get(asked, []) if each.url.startswith(CHANNEL) == is_history]
            match.place = found.index(match.passage) if match.passage in found else math.inf
        await self._rate_rows(asked, matches)
        return sorted(matches, key=lambda match: -match.merit)

    async def scores(self, asked: QuestionTerms, texts: Sequence[str]) -> list[float]:
        chances = await self._ranker.relevance(asked.text, texts) if self._ranker and texts else None
        if chances is None:
            return [_by_keywords(asked, text) for text in texts]
        self.has_model = True
        return list(map(_log_odds, chances))

    async def quote(self, match: Match, *, is_ranked: bool = True) -> str:
        """The best row, a message as it is, or the best sentence with its neighbours."""
        asked, text, every = match.asked, match.passage.text, pieces(match.passage)
        if match.row or not every or is_message(match.passage):
            return text[match.row.start : match.row.end].strip() if match.row else text.strip()
        # What the headings say holds for every sentence, so the rest of the question chooses among them.
        above = f"{match.heading}\n{match.passage.context[-100:]}"
        rest = " ".join(asked.written(asked.terms.difference(terms_of(above))))
        fits = bm25(asked.own or rest or asked.text, [piece.meaning for piece in every])
        order = [every[at] for at in sorted(range(len(every)), key=lambda at: -fits[at])]
        order = order[: None if match.is_foreign else RANKED_SENTENCES]
        runs = [with_neighbours(piece, every, match.passage) for piece in order]
        best = runs[0]
        if is_ranked and len({(run.start, run.end) for run in runs}) > 1:
            scores = await self.scores(asked, [f"{above}\n{piece.meaning}" for piece in order])
            best = runs[scores.index(max(scores))]
        return text[best.start : best.end].strip()

    async def missed(self, match: Match) -> list[str]:
        """The question's words that the passage lacks and the reranker misses: it fits far better without."""
        asked, absent = match.asked, match.absent
        if not self._ranker or not 0 < len(absent) <= MOST_MISSED:
            return []
        questions = [asked.text, *(" ".join(asked.text.replace(word, "").split()) for word in absent)]
        chances = [await self._ranker.relevance(question, [match.text]) for question in questions]
        whole, *without = [_log_odds(chance[0]) if chance else 0.0 for chance in chances]
        return [word for word, score in zip(absent, without, strict=True) if score - whole >= MISSED]

    async def _rate_rows(self, asked: QuestionTerms, matches: list[Match]) -> None:
        """A reranker misses one row among many, so the likeliest rows are ranked by themselves."""
        rows = [
            (asked.spells_out(piece.label), match, piece)
            for match in matches
            for piece in pieces(match.passage)
            if piece.label and asked.point.intersection(words(piece.meaning))
        ]
        rows.sort(key=lambda row: (len(row[1].lacks), -row[0], -len(asked.terms & {*words(row[2].meaning)})))
        rows = rows[:RANKED_ROWS]
        texts = [f"{match.heading}\n{row.meaning}\n{match.passage.context[:120]}" for _, match, row in rows]
        for (fit, match, piece), score in zip(rows, await self.scores(asked, texts), strict=True):
            total = max(score, match.score) + WHOLE_LABEL * fit**0.5 if fit > 0.3 and not match.row else score
            if total > match.score:
                match.score, match.row = total, piece


def share(wanted: frozenset[str], held: frozenset[str]) -> float:
    return len(wanted & held) / len(wanted) if wanted else 0.0


def subject_of(title: str) -> frozenset[str]:
    """Without what tells namesakes apart, in brackets or after a comma."""
    return frozenset(words(re.split(r" \(|, ", title)[0]))


def spellings(text: str) -> frozenset[str]:
    """Not stems, which make one name of Clark and Clarke. Accents and a final s do not count."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()
    return frozenset(word.removesuffix("s") for word in re.findall(r"[^\W_]+(?:\.\d+)*", plain))


def _by_keywords(asked: QuestionTerms, text: str) -> float:
    """On the reranker's scale. The names only say what it is about, so the other words count for more."""
    held = frozenset(terms_of(text))
    met = share(asked.terms, held)
    if asked.point and (named := asked.terms - asked.point):
        met = 0.35 * share(named, held) + 0.65 * share(asked.point, held)
    return max(20 * (met - 0.6), -7.0 if met else -12.0)


def _log_odds(chance: float) -> float:
    return math.log((chance + 1e-6) / (1 - chance + 1e-6))


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
