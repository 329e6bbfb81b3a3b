"""Which words are names, and which name has taken the place of which."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from agent.report.checks import vocabulary
from agent.report.checks.terms import Term, opens_sentence
from agent.watch.succession import Span, has_become_former, settings
from agent.watch.wordings import Difference, Wording, fit, is_same

_INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,] )[^\W\d_]+|\b[a-z]+\b")
_PEOPLE = re.compile(r"\w{4,}(?:[eo]rs|ists|ians|[ae]nts|ees|als|ics|men)")  # shoppers, officials
_WITHIN_A_NAME = re.compile(r"\.? ?|[-'’]")
_NEW_CLAUSE = re.compile(r"[,;.(–—]")
_SIDE_BY_SIDE = re.compile(r"[,( ]*(?:[A-Z]\w*\W+|(?:and|or|in|at|near|of|the)\W+)*")  # a list or an address

Name = tuple[Term, ...]


class Spelling:
    """A capital says nothing at the start of a sentence or in a title, but the rest of the page does."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._counts = Counter(
            w for text in texts if not _is_title(text) for w in _INSIDE_A_SENTENCE.findall(text)
        )

    def is_name(self, term: Term, text: str) -> bool:
        word = term.text
        if term.is_figure or word.islower():
            return False
        if (
            not word.istitle()
            or vocabulary.place(word)
            or not (opens_sentence(text, term.start) or _is_title(text))
        ):
            return term.kind == "name"
        if self._counts[word] or self._counts[word.lower()]:
            return self._counts[word] > self._counts[word.lower()]
        return term.kind == "name" and not (vocabulary.is_common(word) or _PEOPLE.fullmatch(word))


def replaced_names(old: Wording, new: Wording, spelling: Spelling) -> Iterator[Difference]:
    """A name that gives way to a pronoun or a description has not changed: another must take its place."""
    lost, gained = _capitalised(old.without(new)), _capitalised(new.without(old))
    for term in lost:
        rivals = [other for other in gained if _replaces(other, new, term, old, spelling)]
        if rivals:
            rival = max(rivals, key=lambda other: fit(term, other))
            before, after = whole_name(term, old, spelling), whole_name(rival, new, spelling)
            if not (_abbreviates(before, after) or _abbreviates(after, before)):
                yield Difference(before, after, term)


def superseded_names(old: Wording, new: Wording, spelling: Spelling) -> Iterator[Difference]:
    """ "Is Anna Berg" has become "is Jonas Holt, who succeeded Anna Berg"."""
    ours, theirs = _names(old, spelling), _names(new, spelling)
    newcomers = [name for name in theirs if not all(map(old.has, name))]
    for name in ours:
        mentions = [other for other in theirs if _is_one_name(name, other)]
        rivals = [other for other in newcomers if other not in mentions]
        if mentions and (rival := _usurper(name, old, mentions, rivals, new)):
            newcomers.remove(rival)
            yield Difference(
                whole_name(name[-1], old, spelling), whole_name(rival[-1], new, spelling), name[-1]
            )


def _usurper(name: Name, old: Wording, mentions: list[Name], rivals: list[Name], new: Wording) -> Name | None:
    place = _settings(name, old)
    in_place = [rival for rival in rivals if place & _settings(rival, new)]
    if has_become_former(old.text, _span(name), new.text, list(map(_span, mentions))):
        return min(in_place or rivals, key=lambda rival: len(_between(rival, mentions[0], new)), default=None)
    if any(place & _settings(mention, new) for mention in mentions):
        return None
    return next((rival for rival in in_place if all(_are_apart(rival, m, new) for m in mentions)), None)


def _names(wording: Wording, spelling: Spelling) -> list[Name]:
    terms = (term for term in _capitalised(list(wording.terms)) if spelling.is_name(term, wording.text))
    return list(dict.fromkeys(tuple(_run(term, wording)) for term in terms))


def _is_one_name(ours: Name, theirs: Name) -> bool:
    """Anna Berg is also Dr. Berg, but not Peter Berg."""
    short, long = sorted((ours, theirs), key=len)
    proper = [term for term in short if term.text.lower() not in vocabulary.TITLES]
    return all(any(is_same(term, other) for other in long) for term in proper)


def _settings(name: Name, wording: Wording) -> set[tuple[str, ...]]:
    return settings(wording.text, *_span(name))


def _span(name: Name) -> Span:
    return name[0].start, name[-1].end


def _between(one: Name, other: Name, wording: Wording) -> str:
    return wording.text[min(one[-1].end, other[-1].end) : max(one[0].start, other[0].start)]


def _are_apart(one: Name, other: Name, wording: Wording) -> bool:
    """Unlike "Labour politician Anna Berg" or "Portugal, in Lisbon"."""
    gap = _between(one, other, wording)
    return bool(_NEW_CLAUSE.search(gap)) and not _SIDE_BY_SIDE.fullmatch(gap)


def _replaces(rival: Term, new: Wording, term: Term, old: Wording, spelling: Spelling) -> bool:
    are_names = spelling.is_name(term, old.text), spelling.is_name(rival, new.text)
    if all(are_names):
        return bool(fit(term, rival)) or not new.has(term)
    # One of the two may be an everyday word as well, as Baker and Apple are.
    is_title = any(each.text.lower() in vocabulary.TITLES for each in (term, rival))
    is_pair = len(_run(term, old)) > 1 and len(_run(rival, new)) > 1 and not _is_title(old.text)
    in_one_place = (
        fit(_run(term, old)[0], _run(rival, new)[0], _run(term, old)[-1], _run(rival, new)[-1]) == 2
    )
    return in_one_place and not is_title and (any(are_names) or is_pair)


def _capitalised(terms: list[Term]) -> list[Term]:
    return [term for term in terms if not (term.is_figure or term.text.islower() or term.text == term.key)]


def _run(term: Term, wording: Wording) -> list[Term]:
    """The capitalised words that it stands among."""
    terms = _capitalised(list(wording.terms))

    def are_joined(index: int) -> bool:
        word, gap = terms[index].text, wording.text[terms[index].end : terms[index + 1].start]
        ends_sentence = gap == ". " and len(word) > 3 and word.lower() not in vocabulary.TITLES
        return bool(_WITHIN_A_NAME.fullmatch(gap)) and not ends_sentence

    first = last = terms.index(term)
    while first and are_joined(first - 1):
        first -= 1
    while last + 1 < len(terms) and are_joined(last):
        last += 1
    return terms[first : last + 1]


def whole_name(term: Term, wording: Wording, spelling: Spelling) -> str:
    run = _run(term, wording)
    if (
        run[0] is not term
        and opens_sentence(wording.text, run[0].start)
        and not spelling.is_name(run[0], wording.text)
    ):
        run = run[1:] if len(run) > 2 else run  # "Yesterday Anna Berg", but "Peter Stone"
    return wording.text[run[0].start : run[-1].end]


def _abbreviates(short: str, long: str) -> bool:
    initials = "".join(word[0] for word in long.split())
    return len(initials) > 1 and short.isupper() and initials in short.replace(".", "")


def _is_title(text: str) -> bool:
    long_words = re.findall(r"[^\W\d_]{4,}", text)
    return len(long_words) > 2 and not any(map(str.islower, long_words))
