"""Which words are names, and which name has taken the place of which."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from agent.report.checks import vocabulary
from agent.report.checks.terms import Term
from agent.watch.wordings import Difference, Wording, fit

_OPENING = re.compile(r"(?:^[\W\d]*|[.:!?|\"“]\W*)\Z")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,] )[^\W\d_]+|\b[a-z]+\b")
_PEOPLE = re.compile(r"\w{4,}(?:[eo]rs|ists|ians|[ae]nts|ees|als|ics|men)")  # shoppers, officials
_WITHIN_A_NAME = re.compile(r"\.? ?|[-'’]")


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
        if not word.istitle() or vocabulary.place(word) or not (_opens(term, text) or _is_title(text)):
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
        return bool(_WITHIN_A_NAME.fullmatch(wording.text, terms[index].end, terms[index + 1].start))

    first = last = terms.index(term)
    while first and are_joined(first - 1):
        first -= 1
    while last + 1 < len(terms) and are_joined(last):
        last += 1
    return terms[first : last + 1]


def whole_name(term: Term, wording: Wording, spelling: Spelling) -> str:
    run = _run(term, wording)
    if run[0] is not term and _opens(run[0], wording.text) and not spelling.is_name(run[0], wording.text):
        run = run[1:] if len(run) > 2 else run  # "Yesterday Anna Berg", but "Peter Stone"
    return wording.text[run[0].start : run[-1].end]


def _abbreviates(short: str, long: str) -> bool:
    initials = "".join(word[0] for word in long.split())
    return len(initials) > 1 and short.isupper() and initials in short.replace(".", "")


def _opens(term: Term, text: str) -> bool:
    return bool(_OPENING.search(text, max(0, term.start - 8), term.start))


def _is_title(text: str) -> bool:
    long_words = re.findall(r"[^\W\d_]{4,}", text)
    return len(long_words) > 2 and not any(map(str.islower, long_words))
