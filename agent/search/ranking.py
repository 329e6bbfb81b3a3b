"""Which passages fit a question: keywords over all of them, then embeddings, then a reranker on the best."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import zip_longest
from math import inf
from typing import NamedTuple, TypeVar

import numpy as np

from agent.models import encoders, networks
from agent.models.encoders import Embedder, Reranker
from agent.models.networks import THREADS
from agent.reading.document import Document, Passage
from agent.reading.excerpt import within
from agent.reading.passages import LONG
from agent.search.candidates import Candidates, in_context
from agent.text.keywords import bm25
from agent.text.words import words, written_in

MEANING_WEIGHT = 1.0
STORED_MEANING_WEIGHT = 3.0  # where every passage was embedded beforehand, so that none has an edge
TRANSLATED_MEANING_WEIGHT = 4.0  # keywords match little but names across languages
UNRELATED_COSINE = 0.15
EMBEDDED_PASSAGES = 12  # for a question, where none were embedded beforehand
TRANSLATED_EMBEDDED_PASSAGES = 48
WEAK_COVERAGE = 0.5  # with fewer of the query's words in any passage, keywords need help
FEWEST_RERANKED, MOST_RERANKED, PASSAGES_A_RERANKED = 6, 20, 120
RERANKED_MESSAGES = 30  # they are short
LEAST_RERANKED_SHARE = 1 / 3  # of the passages that fit; fewer would all be shown in any order
RERANKER_WEIGHT = 0.4
UNRELATED_LOGIT, SURE_LOGIT = -11, 6
WEAKEST = 0.3  # of the best score
CALM, CROWDED = 3, 6  # rankings at once: past the first the models do half their work, past the second none
LIST_MARKS = re.compile(r",\s|[;\n，、；]")
MOST_TOPICS = 6
PASSAGES_A_TOPIC = 3

T = TypeVar("T")


class Ranked(NamedTuple):
    document: Document
    passage: Passage
    score: float  # compares only within one ranking
    relevance: float | None = None  # the reranker's probability, where it saw the passage


class _Models(NamedTuple):
    embedder: Embedder | None = None
    reranker: Reranker | None = None


class Ranker:
    """Without an embedder it uses no model. With one it uses a reranker too, and others past English."""

    def __init__(self, embedder: Embedder | None = None) -> None:
        self.embedder = embedder
        self._english, self._multilingual = _models_beside(embedder) if embedder else (_Models(), _Models())
        self._at_work = 0
        # Few threads, so that many jobs at once queue here and leave the event loop its turn.
        self._pool = ThreadPoolExecutor(THREADS, thread_name_prefix="ranking")
        self._fast_lane = ThreadPoolExecutor(1, thread_name_prefix="ranking-urgent")

    @property
    def notice(self) -> str | None:
        """Which model that was needed cannot be had, and why."""
        losses = (
            "Ranking by keywords (BM25) alone" if self._is_all_lost else "Ranking without embeddings",
            "Ranking without a reranker",
            "Ranking other languages without embeddings",
            "Ranking other languages without a reranker",
        )
        for loss, model in zip(losses, (*self._english, *self._multilingual), strict=True):
            if model and model.problem:
                return f"{loss}: the model {model.name} {model.problem}."
        return None

    @property
    def is_idle(self) -> bool:
        return not self._at_work

    def embedder_for(self, languages: Sequence[str]) -> Embedder | None:
        return self._models(languages).embedder

    async def best(
        self,
        query: str,
        documents: Sequence[Document],
        max_chars: int,
        *,
        cosines: Mapping[str, np.ndarray] | None = None,
        urgent: bool = False,
    ) -> list[Ranked]:
        """Best first, within `max_chars` of text and context. What is plainly unrelated is left out.

        Earlier documents are preferred a little. `cosines` has, by URL, those of passages embedded before.
        """
        if not (documents := [document for document in documents if document.passages]):
            return []
        asked, written = await self.off_loop(
            lambda: (written_in(query), _commonest([document.text for document in documents])), urgent=urgent
        )
        models = self._models([asked, written])

        def score() -> tuple[Candidates, np.ndarray, bool]:
            found = Candidates(query, documents)
            embedder = (
                models.embedder if not urgent or (models.embedder and models.embedder.is_ready) else None
            )
            meaning = _meaning(query, found, embedder, cosines or {}, self._effort, asked != written)
            scores = (found.keywords + meaning) * found.standing
            scores /= scores.max() or 1
            sizes = np.cumsum(list(map(_size, _chosen(found, scores, {}, inf))))
            fitting = int((sizes <= max_chars).sum())
            is_tight = fitting < len(sizes) and _reach(found) >= LEAST_RERANKED_SHARE * fitting
            return found, scores, is_tight or bool(found.messages.any())  # messages are quoted in this order

        found, scores, has_choice = await self.off_loop(score, urgent=urgent)
        reranker = await _usable(models.reranker, urgent) if has_choice and self._effort else None
        return await self.off_loop(
            lambda: _chosen(found, *_reranked(query, found, scores, reranker, self._effort), max_chars),
            urgent=urgent,
        )

    async def best_first(self, document: Document, focus: str, max_chars: int) -> list[Passage]:
        """Each topic of the focus gets its turn. What has nothing to do with any is left out."""

        async def best(query: str) -> list[Passage]:
            return [each.passage for each in await self.best(query, [document], max(max_chars, 2 * LONG))]

        listed = [topic for topic in LIST_MARKS.split(focus) if words(topic)]
        topics = [(await best(topic))[:PASSAGES_A_TOPIC] for topic in listed[:MOST_TOPICS] if listed[1:]]
        # The whole keeps every other turn, since a comma may as well stand within one topic.
        rankings = [await best(focus), in_turns(topics)]
        chosen = within(in_turns(rankings), max_chars // 2)
        # Topics joined by words show as words of the focus that the best passages lack.
        held = set(words(" ".join([document.title, *(f"{each.context} {each.text}" for each in chosen)])))
        if chosen and (lacking := [word for word in focus.split() if not held.issuperset(words(word))]):
            rankings[1] = in_turns([*topics, (await best(" ".join(lacking)))[:PASSAGES_A_TOPIC]])
        return within(in_turns(rankings), max_chars)

    async def relevance(
        self, query: str, texts: Sequence[str], *, urgent: bool = False
    ) -> list[float] | None:
        """The reranker's probability that each text answers the query, or None without a model."""
        if not self.embedder:
            return None
        models = await self.off_loop(lambda: self._models_for(query, texts), urgent=urgent)
        if not (reranker := await _usable(models.reranker, urgent)):
            return None
        logits = await self.off_loop(lambda: reranker.logits(query, texts), urgent=urgent)
        return None if logits is None else list(map(_probability, logits))

    async def scores(self, focus: str, passages: Sequence[Passage], title: str = "") -> list[float]:
        """One a passage, by keywords and embeddings. Higher is better; they compare only within one call."""
        return await self.off_loop(lambda: self._scores(focus, passages, title))

    def similarities(self, focus: str, texts: Sequence[str]) -> list[float] | None:
        """The cosine of each text with `focus`, or None without a model. Blocks."""
        embedder = self.embedder and self._models_for(focus, texts).embedder
        cosines = _cosines(embedder, focus, texts)
        return None if cosines is None else list(map(float, cosines))

    async def warm_up(self) -> None:
        await asyncio.gather(*(model.load() for model in self._english if model))

    async def off_loop(self, work: Callable[[], T], *, urgent: bool = False) -> T:
        """Urgent work does not queue behind that of other jobs."""
        self._at_work += 1
        try:
            pool = self._fast_lane if urgent else self._pool
            return await asyncio.get_running_loop().run_in_executor(pool, work)
        finally:
            self._at_work -= 1

    @property
    def _effort(self) -> float:
        return 1 if self._at_work <= CALM else 0.5 if self._at_work <= CROWDED else 0

    @property
    def _is_all_lost(self) -> bool:
        return not any(model and model.is_ready for model in self._english)

    def _models(self, languages: Sequence[str]) -> _Models:
        return self._english if set(languages) <= {"en"} else self._multilingual

    def _models_for(self, query: str, texts: Sequence[str]) -> _Models:
        return self._models([written_in(query), _commonest(texts)])

    def _scores(self, focus: str, passages: Sequence[Passage], title: str) -> list[float]:
        scores = bm25(focus, list(map(_searchable, passages)), title)
        top = max(scores, default=0.0) or 1.0
        scores = [score / top for score in scores]
        if len(passages) < 2 or not focus.strip() or not self._effort:
            return scores
        best = sorted(range(len(passages)), key=lambda index: -scores[index])[:EMBEDDED_PASSAGES]
        cosines = self.similarities(focus, [in_context(passages[index], title) for index in best])
        for index, cosine in zip(best, cosines or [], strict=False):
            scores[index] += MEANING_WEIGHT * max(cosine, 0.0)
        return scores


@lru_cache(maxsize=4)
def _models_beside(embedder: Embedder) -> tuple[_Models, _Models]:
    """For English and for the rest. Whoever names an embedder gets it for every language."""
    may_download = not networks.is_folder(embedder.name)  # a folder means that the hub is not to be asked
    multilingual = (
        Embedder(encoders.MULTILINGUAL_EMBEDDER) if embedder.name == encoders.EMBEDDER else embedder
    )
    return (
        _Models(embedder, Reranker(encoders.RERANKER, may_download=may_download)),
        _Models(multilingual, Reranker(encoders.MULTILINGUAL_RERANKER, may_download=may_download)),
    )


async def _usable(reranker: Reranker | None, urgent: bool) -> Reranker | None:
    """Urgent work does not wait for a model to load."""
    return reranker if reranker and (reranker.is_ready or (not urgent and await reranker.load())) else None


def _commonest(texts: Sequence[str]) -> str:
    """The language of the first few. One foreign page among them is not worth a large download."""
    votes = Counter(map(written_in, texts[:7]))
    return max(votes, key=lambda language: (votes[language], language != "en"), default="en")


def _cosines(embedder: Embedder | None, query: str, texts: Sequence[str]) -> np.ndarray | None:
    vectors = embedder.embed([query, *texts]) if embedder else None
    return None if vectors is None else (vectors[1:] * vectors[0]).sum(axis=1)


def _meaning(
    query: str,
    found: Candidates,
    embedder: Embedder | None,
    known: Mapping[str, np.ndarray],
    effort: float,
    is_translated: bool,
) -> np.ndarray:
    """What each passage gains for being close to the query in meaning."""
    cosines = np.concatenate(
        [known.get(each.url, np.full(len(each.passages), np.nan)) for each in found.documents]
    )
    missing = np.flatnonzero(np.isnan(cosines))
    if is_translated or found.coverage <= WEAK_COVERAGE:
        count = int(effort * (TRANSLATED_EMBEDDED_PASSAGES if is_translated else EMBEDDED_PASSAGES))
        fresh = missing[np.argsort(-(found.keywords * found.standing)[missing], kind="stable")][:count]
        if len(fresh) and (computed := _cosines(embedder, query, found.texts(fresh))) is not None:
            cosines[fresh] = computed
    elif len(missing):
        return np.zeros(len(cosines))  # or the documents that happen to be embedded would win
    gain: np.ndarray = np.maximum(np.nan_to_num(cosines) - UNRELATED_COSINE, 0)
    weight = MEANING_WEIGHT if len(missing) else STORED_MEANING_WEIGHT
    return np.asarray(gain * (TRANSLATED_MEANING_WEIGHT if is_translated else weight))


def _reach(found: Candidates) -> int:
    """How many passages the reranker may read."""
    if found.messages.any():
        return RERANKED_MESSAGES
    return min(max(len(found.passages) // PASSAGES_A_RERANKED, FEWEST_RERANKED), MOST_RERANKED)


def _reranked(
    query: str, found: Candidates, scores: np.ndarray, reranker: Reranker | None, effort: float
) -> tuple[np.ndarray, dict[int, float]]:
    """The scores with the reranker's say, and its probability for the passages that it saw."""
    count = int(effort * _reach(found))
    # The best of each part go first, since the rest of a part follows its best.
    leading = np.where(scores == found.best_of_parts(scores), 1, 0.8)
    seen = np.argsort(-leading * scores, kind="stable")[:count]
    if not (count and reranker) or (logits := reranker.logits(query, found.texts(seen))) is None:
        return scores, {}
    say = np.clip((logits - UNRELATED_LOGIT) / (SURE_LOGIT - UNRELATED_LOGIT), 0, 1)
    # Those that it did not see are taken to be like the poorer ones that it did.
    says = np.quantile(say, 0.25) * np.minimum(scores / (scores[seen].min() or 1), 1)
    says[seen] = say
    fused = (1 - RERANKER_WEIGHT) * scores + RERANKER_WEIGHT * says * found.standing
    return fused, {int(index): _probability(logit) for index, logit in zip(seen, logits, strict=True)}


def _chosen(found: Candidates, scores: np.ndarray, relevance: dict[int, float], room: float) -> list[Ranked]:
    scores = found.with_neighbours(scores)
    floor, chosen, texts = max(WEAKEST * scores.max(), 0.02), [], set()
    for index in map(int, np.argsort(-scores, kind="stable")):
        if scores[index] < floor:
            break
        document, passage = found.passages[index]
        ranked = Ranked(document, passage, float(scores[index]), relevance.get(index))
        if _size(ranked) <= room and (document.url, passage.context, passage.text) not in texts:
            chosen.append(ranked)
            texts.add((document.url, passage.context, passage.text))
            room -= _size(ranked)
    return chosen


def in_turns(rankings: Iterable[Sequence[T]]) -> list[T]:
    """The best of each, then the second best of each, and so on."""
    return [each for rank in zip_longest(*rankings) for each in rank if each is not None]


def _size(ranked: Ranked) -> int:
    return len(ranked.passage.text) + len(ranked.passage.context)


def _probability(logit: float) -> float:
    return float(1 / (1 + np.exp(-logit)))


def _searchable(passage: Passage) -> str:
    return f"{passage.context}\n{passage.text}"
