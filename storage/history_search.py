"""Reads the indexed messages that one run may see. Nothing else is read, not even for a statistic.

A search takes candidates from a bounded number of postings, and ranks them by BM25 with their neighbours.
"""

from collections.abc import Collection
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
_PRESENT = "state = 'present' AND number + 0 >= ? AND message_id <> ?"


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
        self._present = (self._first, asking_id)

    def search(self, text: str, limit: int) -> list[list[Message]]:
        terms = list(dict.fromkeys(history.terms(text)))[:MOST_TERMS]
        worth, numbers = self._candidates(terms, max(CANDIDATES, 2 * limit))
        stretches = self._stretches(numbers, NEIGHBOURS)
        if not stretches:
            return []
        read = set[int]().union(*stretches.values())
        query = f"SELECT number, terms FROM history_messages WHERE number IN ({marks(read)})"
        held = {row["number"]: f" {row['terms']} " for row in self._sql.rows(query, *read)}
        counts = [
            _counts(terms, held[own], "".join(map(held.__getitem__, near))) for own, near in stretches.items()
        ]
        lengths = [held[own].count(" ") - 1 for own in stretches]
        scores = (saturated(np.array(counts), np.array(lengths)) * worth).sum(axis=1).round(6)
        best = _merged([stretches[own] for _, own in nlargest(limit, zip(scores, stretches, strict=True))])
        found = self.numbered(set[int]().union(*best))
        return [[each for each in found if each.number in stretch] for stretch in best]

    def around(self, url: str) -> list[Message]:
        found = [each.number for each in self._where("address = ?", permalink(url))]
        return self.numbered(set[int]().union(*self._stretches(found, NEIGHBOURS_WHEN_OPENED).values()))

    def between(self, channel: str, since: float, until: float, limit: int) -> list[Message]:
        condition = "channel = ? AND number BETWEEN ? AND ? ORDER BY number DESC LIMIT ?"
        return self._where(condition, channel, number_at(since), number_at(until), max(limit, 0))[::-1]

    def numbered(self, numbers: Collection[int]) -> list[Message]:
        """Oldest first."""
        return self._where(f"number IN ({marks(numbers)}) ORDER BY number", *numbers)

    def _where(self, condition: str, *values: object) -> list[Message]:
        # `|| ''` and `+ 0` keep the planner on the index that the condition is meant for.
        allowed = f"channel || '' IN ({marks(self.channels)}) AND {_PRESENT}"
        return history.where(self._sql, f"{allowed} AND {condition}", *self.channels, *self._present, *values)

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

    def _stretches(self, numbers: list[int], each_side: int) -> dict[int, set[int]]:
        """Each with its neighbours: in its thread, with the first message, or else in the channel."""
        sides = ["< own.number ORDER BY number DESC", "> own.number ORDER BY number"]
        places = [f"{side} LIMIT 1 OFFSET {step}" for side in sides for step in range(each_side)]
        places.append("< own.number AND own.thread <> '' ORDER BY number LIMIT 1")
        beside = f"FROM history_messages WHERE channel = own.channel AND thread = own.thread AND {_PRESENT}"
        columns = ", ".join(
            f"(SELECT number {beside} AND number {place}) AS n{at}" for at, place in enumerate(places)
        )
        query = f"""SELECT number, {columns} FROM history_messages AS own
            WHERE {_PRESENT} AND number IN ({marks(numbers)})"""
        rows = self._sql.rows(query, *self._present * (len(places) + 1), *numbers)
        return {row["number"]: set(filter(None, row.values())) for row in rows}


def _counts(terms: list[str], own: str, nearby: str) -> list[float]:
    """A neighbour counts only for a term that the message lacks, or all would gain by a shared date."""
    return [own.count(f" {term} ") or NEIGHBOUR_WEIGHT * (f" {term} " in nearby) for term in terms]


def _merged(stretches: list[set[int]]) -> list[set[int]]:
    """Those that overlap become one, in the place of the better."""
    merged: list[set[int]] = []
    for stretch in stretches:
        overlapping = [known for known in merged if known & stretch]
        at = merged.index(overlapping[0]) if overlapping else len(merged)
        merged = [known for known in merged if known not in overlapping]
        merged.insert(at, stretch.union(*overlapping))
    return merged
