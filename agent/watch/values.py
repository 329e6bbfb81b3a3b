"""The numbers, dates and names in which two wordings of one sentence differ."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from agent.report.checks import vocabulary
from agent.report.checks.languages import language_of
from agent.report.checks.terms import Term, parse
from agent.watch.lines import folded

SAME_BUT_FOR_A_WORD = 0.8
_IN_A_LIST = frozenset({"and", "or", ",", "&"})
_SENTENCE_OPENING = re.compile(r"(?:^[\W\d]*|[.:!?|\"“]\W*)\Z")
_WITHIN_A_NAME = re.compile(r"\.? ?|[-'’]")


class Difference(NamedTuple):
    old: str
    new: str  # empty if the value was dropped
    term: Term  # of the old sentence


@lru_cache(maxsize=4096)
def terms_of(text: str, language: str | None = None) -> tuple[Term, ...]:
    return tuple(parse(text, language_of(text) if language is None else language))


def is_same(ours: Term, theirs: Term) -> bool:
    """Whether two terms mean the same, however each is written."""
    if ours.days and theirs.days:
        return any(not mine.differs_from(other) for mine in ours.days for other in theirs.days)
    if ours.quantity and theirs.quantity:
        mine, other = ours.quantity, theirs.quantity
        if {mine.hedge, other.hedge} == {"over", "under"}:
            return False
        # "About 4.7 million" restates 4,731,902, but 1,207 does not restate 1,200.
        is_restated = bool(mine.hedge) != bool(other.hedge) or _letters(mine.text) != _letters(other.text)
        return mine.equals(other) or (is_restated and mine.agrees_with(other))
    if ours.is_figure or theirs.is_figure:
        return False
    return (
        _is_same_name(ours.text, theirs.text)
        if ours.kind == theirs.kind == "name"
        else ours.key == theirs.key
    )


def differences(old: str, new: str, language: str, is_plain_word: Callable[[str], bool]) -> list[Difference]:
    """`is_plain_word` says whether the page also writes a word in lower case."""
    ours, theirs = terms_of(old, language), terms_of(new, language)
    lost, gained = _without_match(ours, theirs), _without_match(theirs, ours)
    found = [*_figures(old, new, ours, theirs, lost, gained)]
    names = [
        [term for term in unmatched if _is_name(term, text, is_plain_word)]
        for text, unmatched in ((old, lost), (new, gained))
    ]
    found += _names(old, new, ours, theirs, names[0], names[1], gained)
    found = found or list(_reversals(old, new, ours, theirs, lost, gained))
    return list({(each.old, each.new): each for each in sorted(found, key=lambda d: d.term.start)}.values())


def _without_match(ours: Sequence[Term], theirs: Sequence[Term]) -> list[Term]:
    """Each term matches once, and first in its own place: of two fives, the one that went is missed."""
    left, free = list(ours), list(theirs)
    for least_fit in (2, 1, 0):
        for term in list(left):
            fitting = (other for other in free if _fit(term, other) >= least_fit and is_same(term, other))
            if match := next(fitting, None):
                left.remove(term)
                free.remove(match)
    return left


def _fit(ours: Term, theirs: Term) -> int:
    return (ours.before == theirs.before) + (ours.after == theirs.after)


def _figures(
    old: str, new: str, ours: Sequence[Term], theirs: Sequence[Term], lost: list[Term], gained: list[Term]
) -> Iterator[Difference]:
    free = [term for term in gained if term.is_figure]
    for term in (term for term in ours if term.is_figure):
        if term in lost:
            rivals = [other for other in free if _fit(term, other) or _may_replace(term, other, theirs)]
        else:
            rivals = _usurpers(term, theirs, free if lost or gained else theirs)
        if rivals:
            rival = max(rivals, key=lambda other: (_fit(term, other), other.kind == term.kind))
            free = [other for other in free if other is not rival]
            yield Difference(_as_written(term, old), _as_written(rival, new), term)
        elif term in lost and not _is_loose(term) and not any(is_same(term, other) for other in theirs):
            yield Difference(_as_written(term, old), _stand_in(term, new, gained), term)


def _may_replace(ours: Term, rival: Term, theirs: Sequence[Term]) -> bool:
    """In a sentence that was rebuilt, so that neighbours tell nothing."""
    is_kept = any(is_same(ours, other) for other in theirs)
    return ours.kind == rival.kind and not (is_kept or _is_loose(ours) or _is_loose(rival))


def _usurpers(ours: Term, theirs: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    """Figures in the place of one that is still there: "is 5" has become "is 7, up from 5"."""
    if not ours.before or _is_loose(ours) or {ours.before, ours.after} & _IN_A_LIST - {",", "and"}:
        return []
    if any(is_same(ours, other) and _fit(ours, other) > (other.before != ours.before) for other in theirs):
        return []
    is_swap = others is theirs
    if is_swap and {ours.before, ours.after} & _IN_A_LIST:
        return []
    return [
        other
        for other in others
        if (other.kind, other.before, _unit(other)) == (ours.kind, ours.before, _unit(ours))
        and (other.after == ours.after or not is_swap)
        and not (is_same(ours, other) or _is_loose(other))
    ]


def _stand_in(ours: Term, new: str, gained: list[Term]) -> str:
    """The word where a figure stood, such as "free" or "unknown"."""
    return next((new[other.start : other.end] for other in gained if _fit(ours, other) == 2), "")


def _names(
    old: str,
    new: str,
    ours: Sequence[Term],
    theirs: Sequence[Term],
    lost: list[Term],
    gained: list[Term],
    gained_words: list[Term],
) -> Iterator[Difference]:
    """A name that gives way to a pronoun or a description has not changed: another must take its place."""
    for term in lost:
        is_kept = any(is_same(term, other) for other in theirs)
        rivals = [other for other in gained if _fit(term, other) or not is_kept]
        # A new name may be an everyday word too, as Baker and Stone are.
        rivals += [other for other in gained_words if other.text[0].isupper() and _fit(term, other) == 2]
        if rivals:
            rival = max(rivals, key=lambda other: _fit(term, other))
            before, after = _whole_name(term, ours, old), _whole_name(rival, theirs, new)
            if not (_abbreviates(before, after) or _abbreviates(after, before)):
                yield Difference(before, after, term)


def _reversals(
    old: str, new: str, ours: Sequence[Term], theirs: Sequence[Term], lost: list[Term], gained: list[Term]
) -> Iterator[Difference]:
    """ "Is not open" or "is closed" for "is open", in a sentence that is otherwise the same."""
    if SequenceMatcher(None, old, new, autojunk=False).ratio() < SAME_BUT_FOR_A_WORD:
        return
    denies = [any(term.negated for term in terms) for terms in (ours, theirs)]
    if denies[0] == denies[1]:
        for term in lost:
            opposed = (other for other in gained if other.key in vocabulary.opposites(term.key))
            yield from (
                Difference(term.text, other.text, term) for other in opposed if _fit(term, other) == 2
            )
    elif not any(term.text.lower() in vocabulary.DENIALS for term in lost + gained) and not (lost and gained):
        denied = next(term for term in (*ours, *theirs) if term.negated)
        if term := next((term for term in ours if is_same(term, denied)), None):
            wordings = (f"not {term.text}", term.text)
            yield Difference(*(wordings if denies[0] else wordings[::-1]), term)


def _is_loose(term: Term) -> bool:
    """ "One of the first" comes and goes with the wording."""
    return bool(
        term.quantity and term.quantity.is_spelled and (term.quantity.value <= 2 or term.quantity.is_label)
    )


def _is_name(term: Term, text: str, is_plain_word: Callable[[str], bool]) -> bool:
    if term.kind != "name":
        return False
    opens = _SENTENCE_OPENING.search(text, max(0, term.start - 8), term.start)
    return not (opens and term.text.istitle() and is_plain_word(term.text))


def _is_same_name(ours: str, theirs: str) -> bool:
    places = vocabulary.place(ours), vocabulary.place(theirs)
    if any(places):
        return places[0] == places[1]
    short, long = sorted((folded(name).replace(".", "") for name in (ours, theirs)), key=len)
    return short == long or (len(short) >= 3 and long.isalpha() and long.startswith(short))


def _abbreviates(short: str, long: str) -> bool:
    initials = "".join(word[0] for word in long.split())
    return len(initials) > 1 and short.isupper() and initials in short.replace(".", "")


def _whole_name(term: Term, terms: Sequence[Term], text: str) -> str:
    def are_joined(index: int) -> bool:
        first, second = terms[index : index + 2]
        is_capital = first.text[0].isupper() and second.text[0].isupper()
        return is_capital and bool(_WITHIN_A_NAME.fullmatch(text, first.end, second.start))

    first = last = terms.index(term)
    while first and are_joined(first - 1) and terms[first - 1].kind == "name":
        first -= 1
    while last + 1 < len(terms) and are_joined(last) and terms[last + 1].kind == "name":
        last += 1
    return text[terms[first].start : terms[last].end]


def _as_written(term: Term, text: str) -> str:
    """With what clings to it: all of "10:30" or "3-2"."""
    before = re.search(r"(?:\d+[:/–-])*\Z", text[: term.start])
    after = re.match(r"(?:[:/–-]\d+)*", text[term.end :])
    assert before and after  # both match nothing too
    return f"{before[0]}{text[term.start : term.end]}{after[0]}".strip()


def _unit(term: Term) -> str:
    return term.quantity.unit if term.quantity else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()
