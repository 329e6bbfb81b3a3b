"""Names in running text: capitalised phrases, quoted titles and identifiers."""

import re
from dataclasses import dataclass
from functools import lru_cache

from agent.reading.words import sentences, words

_CAPITALISED = r"(?:[A-ZÀ-ÖØ-ÞĀ-ŽΑ-ΩА-Я](?:\.(?= ?[A-Z])|[\w&]*(?:[-'’](?!s\b)\w+)*))"
_JOINER = r"(?:['’]s)? (?:(?:of|the|de|del|la|von|van|der|da|du|&) ){0,2}"
_NAME = re.compile(
    r"""["“«`]([^"“”«»`\n]{2,80})["”»`]"""
    r"|(?<![\w.])([A-Za-z]\w+(?:[._]\w{2,})+|[a-z]+[A-Z\d]\w*|--[a-z][\w-]+)"
    rf"|(?<![\w'’])({_CAPITALISED}(?:(?:{_JOINER}|(?<=\.)){_CAPITALISED})*(?: \d\d?(?:\.\d+)*(?![\w,%]| [A-Z]))?)"
    r"|([\u30a1-\u30fa\u30fc]{3,})"
)
_CALENDAR = frozenset(
    words(
        "January February March April May June July August September October November December "
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
    )
)


@dataclass(frozen=True)
class Name:
    text: str
    terms: tuple[str, ...]
    doubtful: bool = False  # one word, which may be capitalised only because it opens a sentence


@lru_cache(maxsize=2048)
def names(text: str) -> tuple[Name, ...]:
    """Each once, in order of appearance."""
    found: dict[tuple[str, ...], Name] = {}
    for sentence in sentences(text):
        for match in _NAME.finditer(" ".join(sentence.split())):
            written = _without_opening_words(match[match.lastindex or 0].strip(" ,.?"))
            terms = tuple(words(written))
            doubtful = match.start() == 0 and match[3] == written and written.isalpha() and written.istitle()
            if terms and not _is_date(terms) and (terms not in found or found[terms].doubtful):
                found[terms] = Name(written, terms, doubtful)
    return tuple(found.values())


def _without_opening_words(phrase: str) -> str:
    """The name in "Did the Acme Group"."""
    first, _, rest = phrase.partition(" ")
    return _without_opening_words(rest) if rest and not words(first) and "." not in first else phrase


def _is_date(terms: tuple[str, ...]) -> bool:
    return all(term in _CALENDAR or term.isdigit() for term in terms)
