"""What documents and passages are known by, and their scores for a query by words and position."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np

from agent.reading.document import Document, Passage
from agent.text.dates import Day, dates
from agent.text.keywords import MOST_WORDS, Keywords, saturated, terms_of

OPENING_CHARS = 1500


def name_of(document: Document) -> str:
    """People know a file by its name too, which its title may not repeat."""
    is_file = document.url.startswith("file:")
    return f"{document.title} {PurePosixPath(unquote(document.url)).stem if is_file else ''}".strip()


def cover_of(document: Document) -> tuple[list[str], list[str]]:
    """The distinct words of its name, and of its opening."""
    name, opening = terms_of(name_of(document)), terms_of(document.text[:OPENING_CHARS])
    return list(dict.fromkeys(name)), list(dict.fromkeys(opening))


def in_context(passage: Passage, title: str = "") -> str:
    """A passage as the models see it."""
    heading = "" if passage.text.startswith(passage.context) else passage.context[-200:]
    return "\n".join(filter(None, [title[:100], heading, passage.text]))


def is_message(passage: Passage) -> bool:
    """Of a channel's history or an export."""
    return bool(passage.posted and passage.posted.channel)


def is_conversation(document: Document) -> bool:
    return bool(document.passages) and is_message(document.passages[0])


def beside(passage: Passage) -> str:
    """Its context, without the figures of a message's time, which are no words that it says."""
    posted = passage.posted
    if not (posted and posted.channel):
        return passage.context
    return f"{posted.author} {posted.channel} {passage.context.removeprefix(posted.byline)}"


def day_terms(passage: Passage) -> list[str]:
    """A word for each way to name the time of a message."""
    if not (at := passage.posted and passage.posted.at):
        return []
    days = (Day(year, at.month, day) for year in (at.year, None) for day in (at.day, None))
    return [str(at.year), *map(_day_term, days)]


def date_terms(query: str) -> list[str]:
    """Those of `day_terms` that the query names. A day stands for its month too: people tell of it later."""
    days = [day for date in dates(query) for day in date.readings]
    return list(dict.fromkeys(_day_term(each) for day in days for each in (day, day._replace(day=None))))


def _day_term(day: Day) -> str:
    return f"y{day.year or 0}m{day.month or 0}d{day.day or 0}"


PART_PASSAGES = 8  # of a page or section; a longer one is several parts
PART_WEIGHT, HEADING_WEIGHT = 0.35, 0.25
TABLE_LIFT, PART_LIFT = 0.8, 0.3  # of the way to the best score in its part
NAMED_TERM_WEIGHT = 0.5  # a word of the document's name holds for all of it, and says less of a passage
OPENING_WEIGHT = 0.3
NAME_PULL = 0.5  # what a long document loses if the query names only another
ORDER_PULL = 0.12  # and for each place that it stands behind the first; a short one loses half of that
LONG_DOCUMENT = 40  # passages
# What a word counts for a message if only a neighbour has it, by how many places earlier that one stands.
NEIGHBOURS = {1: 0.6, 2: 0.45, 3: 0.25, -1: 0.4, -2: 0.3}
CONVERSATION_WEIGHT = 0.2  # and if any message of its document has it
AUTHOR_GAIN, DATE_GAIN = 0.4, 0.5  # where the query names them
ASKING = 0.8  # of its score is left to a message that ends in a question
MESSAGE_WORDS = 25  # a shorter one has less to tell


class Candidates:
    """Each array has one entry a passage. A part is a page, or a section where there are no pages."""

    def __init__(self, query: str, documents: Sequence[Document]) -> None:
        self.documents = documents
        self.passages = [(document, passage) for document in documents for passage in document.passages]
        sizes = [len(document.passages) for document in documents]
        owners = np.repeat(np.arange(len(documents)), sizes)
        self.parts, self._starts = _parts(self.passages)

        keywords = Keywords(query)
        counts, lengths = keywords.counts([passage.text for _, passage in self.passages])
        above, above_lengths = keywords.counts([beside(passage) for _, passage in self.passages])
        names, _ = keywords.counts(["" if is_conversation(each) else name_of(each) for each in documents])
        above[np.cumsum(sizes) - sizes] += names  # an opening speaks of the title without naming it
        discount = np.where(names, NAMED_TERM_WEIGHT, 1)[owners]
        worth = keywords.worth(counts + above) * discount
        own = saturated(counts + above, lengths + above_lengths) * worth
        in_parts = np.add.reduceat(counts, self._starts) + np.maximum.reduceat(above, self._starts)
        around = saturated(in_parts, np.add.reduceat(lengths, self._starts))[self.parts] * worth
        headings, heading_lengths = keywords.counts([_heading(passage) for _, passage in self.passages])
        headed = saturated(np.minimum(headings, 1), heading_lengths) * keywords.worth(headings) * discount
        signals = ((1 - PART_WEIGHT, own), (PART_WEIGHT, around), (HEADING_WEIGHT, headed))
        self.keywords = _scaled(
            np.sum([weight * _scaled(each.sum(axis=1)) for weight, each in signals], axis=0)
        )
        self.messages = np.array([is_message(passage) for _, passage in self.passages])
        if self.messages.any():
            passages = [passage for _, passage in self.passages]
            said = _as_messages(query, passages, owners, keywords, counts + above, lengths) * self.messages
            # The best message keeps its place among the other passages.
            best = own.sum(axis=1)[self.messages].max() / (own.sum(axis=1).max() or 1)
            self.keywords = _scaled(np.where(self.messages, best * _scaled(said), self.keywords))

        held = ((counts + above + names[owners]) > 0) * (keywords.weights == 1)
        # The largest share of the query's words that one passage holds.
        self.coverage = float(held.sum(axis=1).max() / max((keywords.weights == 1).sum(), 1))
        self.standing = _standing(query, documents)[owners]

    def best_of_parts(self, scores: np.ndarray) -> np.ndarray:
        """For each passage, the best score in its part."""
        best: np.ndarray = np.maximum.reduceat(scores, self._starts)[self.parts]
        return best

    def with_neighbours(self, scores: np.ndarray) -> np.ndarray:
        """Lifts passages towards the best of their part. A table's most, since it is evidence as a whole."""
        is_table = np.array([bool(passage.tables) for _, passage in self.passages])
        in_tables = scores + is_table * TABLE_LIFT * (self.best_of_parts(scores * is_table) - scores)
        lifted: np.ndarray = np.maximum(in_tables, scores + PART_LIFT * (self.best_of_parts(scores) - scores))
        return lifted

    def texts(self, indexes: np.ndarray) -> list[str]:
        return [self._text(index) for index in indexes]

    def _text(self, index: int) -> str:
        document, passage = self.passages[index]
        if not (passage.posted and self.messages[index]):
            return in_context(passage, document.title)
        owner, before = self.passages[index - 1]
        return in_conversation(passage, before.text if index and owner is document else "")


def in_conversation(message: Passage, before: str = "") -> str:
    """A message as the models see it, after the end of the one that it may answer."""
    assert message.posted
    at = message.posted.at
    byline = f"{message.posted.author}{f', {at.day} {at:%B %Y}' if at else ''}"
    above = message.context.removeprefix(message.posted.byline).removeprefix(" > ")
    return "\n".join(filter(None, [above or before[-120:], f"{byline}: {message.text}"]))


def _as_messages(
    query: str,
    passages: Sequence[Passage],
    owners: np.ndarray,
    keywords: Keywords,
    counts: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    """A message is short, so the words of its neighbours count for it, and who wrote it when."""
    authors, _ = keywords.counts([each.posted.author if each.posted else "" for each in passages])
    own = saturated(counts, np.ones(len(counts)))
    is_name = authors.any(axis=0)  # people address each other by name, which says nothing of the subject
    own[:, is_name] = np.maximum(authors[:, is_name] > 0, 0.3 * own[:, is_name])
    whole = np.maximum.reduceat(own, np.flatnonzero(np.diff(owners, prepend=-1)))
    near = CONVERSATION_WEIGHT * whole[np.unique(owners, return_inverse=True)[1]]
    for places, weight in NEIGHBOURS.items():
        sources = np.clip(np.arange(len(own)) - places, 0, len(own) - 1)
        near = np.maximum(near, weight * own[sources] * (owners[sources] == owners)[:, None])
    scores = ((np.maximum(own, near) + 0.2 * np.minimum(own, near)) * keywords.worth(counts)).sum(axis=1)
    if asked := set(date_terms(query)):
        dated = np.array([len(asked.intersection(day_terms(each))) / len(asked) for each in passages])
        scores += DATE_GAIN * dated * (scores + 0.3 * (scores.max() or 1))
    asks = np.array([each.text.endswith(("?", "？")) for each in passages])
    substance = np.minimum((lengths + 1) / MESSAGE_WORDS, 1) ** 0.2
    return np.asarray(
        scores * (1 + AUTHOR_GAIN * authors.any(axis=1)) * np.where(asks, ASKING, 1) * substance
    )


def naming_terms(query: str) -> list[str]:
    """The query's words, and each two of them as one, since file names often leave spaces out."""
    said = terms_of(query)[:MOST_WORDS]
    return list(dict.fromkeys([*said, *map("".join, pairwise(said))]))


def _heading(passage: Passage) -> str:
    """The nearest one, which a table's header row is not."""
    return next((each for each in reversed(passage.context.split(" > ")) if "|" not in each), "")


def _standing(query: str, documents: Sequence[Document]) -> np.ndarray:
    """Up to 1 for each document. Long ones all hold the query's words somewhere, so their names decide."""
    terms = naming_terms(query)
    held = np.zeros((len(documents), len(terms)))
    for row, document in enumerate(documents):
        if is_conversation(document):
            continue
        name, opening = map(set, cover_of(document))
        held[row] = [1 if term in name else OPENING_WEIGHT * (term in opening) for term in terms]
    # An opening shares some words with any long query, so all of them count for less than one of a name.
    named = (held == 1).sum(axis=1) + OPENING_WEIGHT * _scaled(held.sum(axis=1, where=held < 1))
    length = np.minimum([len(document.passages) / LONG_DOCUMENT for document in documents], 1)
    behind = np.minimum(named.max() - named, 1) * NAME_PULL * length
    pull = ORDER_PULL * np.maximum(length, 0.5)
    is_page = np.array([not is_conversation(each) for each in documents])  # messages stand by themselves
    standing = np.where(is_page, (1 - behind) * (1 - pull) ** (np.cumsum(is_page) - is_page), 1)
    return np.asarray(standing / standing.max())


def _parts(passages: Sequence[tuple[Document, Passage]]) -> tuple[np.ndarray, np.ndarray]:
    """Each passage's part, and where each part starts."""
    parts, starts, last = [], [0], None
    for index, (document, passage) in enumerate(passages):
        place = (id(document), passage.page or passage.context)
        if index and (place != last or index - starts[-1] == PART_PASSAGES * (2 if passage.page else 1)):
            starts.append(index)
        parts.append(len(starts) - 1)
        last = place
    return np.array(parts), np.array(starts)


def _scaled(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores / (scores.max() or 1))
