"""Finds what has become of a sentence in a later version of its page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from agent.reading.document import Document, Passage
from agent.reading.words import words
from agent.report.checks.languages import language_of
from agent.watch.lines import Line, folded, lines_of
from agent.watch.values import Difference, differences, is_same, terms_of

# How much of a sentence's wording its successor must keep.
ALIKE_ANYWHERE = 0.55
ALIKE_IN_PLACE = 0.25
IN_PLACE_BONUS = 0.3
TELLING_TERMS = 3  # a shorter line can only be known by its place
LONGEST_SPLIT = 3  # lines that one may have been split into
CANDIDATES = 8


class Successor(NamedTuple):
    line: Line
    differences: list[Difference]


class Revision:
    """Two versions of a page. Blocks."""

    def __init__(self, old: Sequence[Passage], new: Document) -> None:
        self._document = new
        self._old, self._new = lines_of(old), lines_of(new.passages)
        self._language = language_of(new.text[:5000])
        self._old_counts = Counter(line.placed_key for line in self._old)
        self._new_counts = Counter(line.placed_key for line in self._new)

    def successor(self, line: Line) -> Successor | None:
        """The line as the page has it now, or None if the page has dropped it."""
        kept = [other for other in self._new if other.key == line.key]
        kept.sort(key=lambda other: (other.placed_key != line.placed_key, other.passage != line.passage))
        if self._new_counts[line.placed_key] >= max(1, self._old_counts[line.placed_key]):
            return Successor(kept[0], [])
        # A copy elsewhere, as in a summary, does not make up for an edit of the cited line itself.
        if heir := self._heir(line):
            return Successor(heir, self._differences(line, heir))
        return Successor(kept[0], []) if kept else self._outside_passages(line)

    def added(self) -> list[Line]:
        """The lines that are neither old nor a rewording of an old one."""
        dropped = [line for line in self._old if line.placed_key not in self._new_counts]
        reworded = [heir.line.text for heir in map(self.successor, dropped) if heir and not heir.differences]
        known = {line.key for line in self._old}
        fresh = [line for line in self._new if line.key not in known]
        return [line for line in fresh if not any(line.text in text for text in reworded)]

    def _heir(self, line: Line) -> Line | None:
        place = self._place_of(line)
        wanted = set(words(line.text))
        by_overlap = sorted(self._fresh, key=lambda at: -len(wanted.intersection(words(self._new[at].text))))
        rated = []
        for at in dict.fromkeys(
            [*(at for at in place[: 2 * CANDIDATES] if at in self._fresh), *by_overlap[:CANDIDATES]]
        ):
            for candidate in self._runs_around(at):
                likeness = self._likeness(line, candidate)
                if self._is_heir(line, candidate, likeness, place if at in place else None):
                    same_heading = candidate.placed_key[1] == line.placed_key[1]
                    rated.append((likeness + IN_PLACE_BONUS * (at in place) + 0.1 * same_heading, candidate))
        return max(rated, key=lambda pair: pair[0])[1] if rated else None

    def _is_heir(self, line: Line, candidate: Line, likeness: float, place: range | None) -> bool:
        ours, theirs = terms_of(line.text, self._language), terms_of(candidate.text, self._language)
        if candidate.key == line.key:
            return True
        if place is None:
            return likeness >= ALIKE_ANYWHERE and len(ours) >= TELLING_TERMS
        is_value_for_value = len(ours) < TELLING_TERMS and [t.kind for t in ours] == [t.kind for t in theirs]
        return likeness >= ALIKE_IN_PLACE or is_value_for_value

    def _likeness(self, line: Line, candidate: Line) -> float:
        """From 0 to 1. What is kept counts for more than what is added, since sentences also get merged."""
        ours, theirs = terms_of(line.text, self._language), terms_of(candidate.text, self._language)
        kept = sum(any(is_same(term, other) for other in theirs) for term in ours)
        # A figure in the place of another shows the same sentence, too.
        kept += 0.5 * min(
            sum(t.is_figure and not any(is_same(t, other) for other in others) for t in terms)
            for terms, others in ((ours, theirs), (theirs, ours))
        )
        return kept / max(1.0, 0.8 * len(ours) + 0.2 * max(len(theirs), kept))

    def _differences(self, line: Line, heir: Line) -> list[Difference]:
        found = differences(line.text, heir.text, self._language, self._is_plain_word)
        nearby = [self._new[at].text for at in self._place_of(line)[: 2 * CANDIDATES] if at in self._fresh]
        moved = [term for text in nearby if text not in heir.text for term in terms_of(text, self._language)]
        return [each for each in found if each.new or not any(is_same(each.term, other) for other in moved)]

    def _runs_around(self, at: int) -> Iterator[Line]:
        """The line alone, and joined to its fresh neighbours."""
        yield self._new[at]
        for length in range(2, LONGEST_SPLIT + 1):
            for first in range(at - length + 1, at + 1):
                if all(index in self._fresh for index in range(first, first + length)):
                    yield from self._joined(self._new[first : first + length])

    def _joined(self, run: list[Line]) -> Iterator[Line]:
        home = run[0].passage
        if match := re.search(r"\W*".join(re.escape(line.text) for line in run), self._document.text):
            is_inside = match[0] in home.text
            yield Line(match[0], home if is_inside else home.model_copy(update={"text": match[0]}))

    def _place_of(self, line: Line) -> range:
        """The lines that now stand between its former neighbours."""
        places = [at for at, other in enumerate(self._old) if other.key == line.key]
        places.sort(key=lambda at: self._old[at].passage.text != line.passage.text)
        blocks = (range(c, d) for _, a, b, c, d in self._edits if places and a <= places[0] < b)
        return next(blocks, range(0))

    def _outside_passages(self, line: Line) -> Successor | None:
        """It may have become a heading, or part of a longer line."""
        is_there = re.search(rf"(?<!\w){re.escape(line.key)}(?![.,]?\w)", folded(self._document.text))
        return Successor(line, []) if is_there else None

    def _is_plain_word(self, word: str) -> bool:
        return word.lower() in self._written_words

    @cached_property
    def _written_words(self) -> set[str]:
        return {word for line in self._old + self._new for word in re.findall(r"\w+", line.text)}

    @cached_property
    def _fresh(self) -> dict[int, None]:
        """Where the page has a line that it did not have. Its unchanged look-alikes are nobody's heirs."""
        surplus = self._new_counts - self._old_counts
        return dict.fromkeys(at for at, line in enumerate(self._new) if line.placed_key in surplus)

    @cached_property
    def _edits(self) -> Sequence[tuple[str, int, int, int, int]]:
        old, new = ([line.key for line in lines] for lines in (self._old, self._new))
        return SequenceMatcher(None, old, new).get_opcodes()
