"""Reads the indexed messages that one run may see. Nothing else is read, not even for a statistic.

A search takes candidates from a bounded number of postings, and ranks them by BM25 with their neighbours.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from heapq import nlargest

import numpy as np

from agent.audience import Reach
from agent.report.erasure import permalink
from agent.text.keywords import rarity, saturated
from storage import history
from storage.history import Message, number_at
from storage.sql import Row, Sql, marks

MOST_TERMS = 32
MOST_POSTINGS = 1000  # of one term, the latest
PROBED = 400  # candidates in which a common term is looked up, since its postings were cut off
CANDIDATES = 60
NEIGHBOURS = 2  # on each side
NEIGHBOURS_WHEN_OPENED = 10
NEIGHBOUR_WEIGHT = 0.4


class Visible:
    """Lives for one transaction, so the channels are as they are now, and not as when the run was asked."""

    def __init__(self, sql: Sql, reach: Reach, listed: Collection[str], since: float, asking_id: str) -> None:
        wanted, private = [each for each in reach.channels if each in listed], reach.private_channels
        query = f"""SELECT *, (SELECT MIN(number) FROM history_messages WHERE channel = id) AS oldest
            FROM history_channels WHERE id IN ({marks(wanted)}) AND is_readable = 1
            AND (is_public = 1 OR id IN ({marks(private)})) ORDER BY name"""
        self.channels: dict[str, Row] = {row["id"]: row for row in sql.rows(query, *wanted, *private)}
        self._sql = sql
        self._first = number_at(since)
        self._asking_id = asking_id

    def search(self, text: str, limit: int) -> list[list[Message]]:
        terms = list(dict.fromkeys(history.terms(text)))[:MOST_TERMS]
        worth, numbers = self._candidates(terms, max(CANDIDATES, 2 * limit))
        candidates = self.numbered(numbers)
        if not candidates:
            return []
        stretches = [self._stretch(each, NEIGHBOURS) for each in candidates]
        counts = np.array([_counts(terms, *pair) for pair in zip(candidates, stretches, strict=True)])
        lengths = np.array([each.terms.count(" ") + 1 for each in candidates])
        scores = (saturated(counts, lengths) * worth).sum(axis=1).round(6)
        best = nlargest(limit, range(len(candidates)), key=lambda at: (scores[at], candidates[at].number))
        return _merged([stretches[at] for at in best])

    def around(self, url: str) -> list[Message]:
        found = self._where("address = ?", permalink(url))
        return self._stretch(found[0], NEIGHBOURS_WHEN_OPENED) if found else []

    def between(self, channel: str, since: float, until: float, limit: int) -> list[Message]:
        condition = "channel = ? AND number BETWEEN ? AND ? ORDER BY number DESC LIMIT ?"
        return self._where(condition, channel, number_at(since), number_at(until), max(limit, 0))[::-1]

    def numbered(self, numbers: Collection[int]) -> list[Message]:
        return self._where(f"number IN ({marks(numbers)})", *numbers)

    def _where(self, condition: str, *values: object) -> list[Message]:
        # `|| ''` and `+ 0` keep the planner on the index that the condition is meant for.
        allowed = f"""channel || '' IN ({marks(self.channels)}) AND state = 'present'
            AND number + 0 >= ? AND message_id <> ?"""
        return history.where(
            self._sql, f"{allowed} AND {condition}", *self.channels, self._first, self._asking_id, *values
        )

    def _candidates(self, terms: list[str], count: int) -> tuple[list[float], list[int]]:
        """Each term's rarity, and the messages that hold the most of it."""
        latest = "AND number >= ? ORDER BY number DESC LIMIT ?"
        postings = {term: self._holders(term, latest, self._first, MOST_POSTINGS) for term in terms}
        worth = {term: self._rarity(numbers) for term, numbers in postings.items()}
        scores: dict[int, float] = {}
        for term, numbers in postings.items():
            for number in numbers:
                scores[number] = scores.get(number, 0) + worth[term]

        def best(how_many: int) -> list[int]:
            return nlargest(how_many, scores, key=lambda number: (scores[number], number))

        probed = best(PROBED)
        for term, numbers in postings.items():
            if len(numbers) == MOST_POSTINGS and (older := [each for each in probed if each < numbers[-1]]):
                for number in self._holders(term, f"AND number IN ({marks(older)})", *older):
                    scores[number] += worth[term]
        return list(worth.values()), best(count)

    def _holders(self, term: str, condition: str, *values: object) -> list[int]:
        query = f"SELECT number FROM history_postings WHERE term = ? AND channel IN ({marks(self.channels)})"
        return self._sql.column(f"{query} {condition}", term, *self.channels, *values)

    def _rarity(self, numbers: list[int]) -> float:
        """Where the postings were cut off, the term is taken to have been as common before."""
        total, holders = sum(row["size"] for row in self.channels.values()), len(numbers)
        if holders == MOST_POSTINGS:
            oldest = max(self._first, min(row["oldest"] for row in self.channels.values() if row["size"]))
            holders = holders * (numbers[0] - oldest) // (numbers[0] - numbers[-1])
        return rarity(min(holders, total), total)

    def _stretch(self, message: Message, each_side: int) -> list[Message]:
        """In its thread, with the first message of that, or else in the channel."""

        def beside(order: str, limit: int) -> list[Message]:
            condition = f"channel = ? AND thread = ? AND number {order} LIMIT ?"
            return self._where(condition, message.channel, message.thread, message.number, limit)

        before = beside("< ? ORDER BY number DESC", each_side)
        if message.thread and len(before) == each_side:
            before += beside("< ? ORDER BY number", 1)
        return _in_order([*before, message, *beside("> ? ORDER BY number", each_side)])


def _counts(terms: list[str], message: Message, stretch: list[Message]) -> list[float]:
    """A neighbour counts only for a term that the message lacks, or all would gain by a shared date."""
    own = Counter(message.terms.split())
    nearby = {term for each in stretch for term in each.terms.split()}
    return [own[term] or NEIGHBOUR_WEIGHT * (term in nearby) for term in terms]


def _merged(stretches: list[list[Message]]) -> list[list[Message]]:
    """Those that overlap become one, in the place of the better."""
    merged: list[list[Message]] = []
    for stretch in stretches:
        numbers = {each.number for each in stretch}
        overlapping = [known for known in merged if any(each.number in numbers for each in known)]
        at = merged.index(overlapping[0]) if overlapping else len(merged)
        merged = [known for known in merged if known not in overlapping]
        merged.insert(at, _in_order([*stretch, *(each for known in overlapping for each in known)]))
    return merged


def _in_order(messages: Sequence[Message]) -> list[Message]:
    return sorted({each.number: each for each in messages}.values(), key=lambda each: each.number)
