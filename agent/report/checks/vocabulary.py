"""What the checks know about words: which mean the same, which the opposite, and which are no names."""

import re
from functools import cache
from importlib.resources import files

from agent.reading.words import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATORS = _set(
    "not no never none neither nor cannot nobody nothing nicht kein keine keinen keiner keinem nie niemals "
    "pas jamais aucun aucune nunca ningún não non niet geen не нет"
)
# These deny something too, so they excuse a "not" in the other text, but are too vague to contradict one.
DENIALS = _set(
    "without fail fails failed failing failure lack lacks lacked lacking refuse refused refuses deny denied "
    "denies unable impossible unlikely unknown unclear unavailable absent absence rarely hardly little few "
    "free except instead rather stop stopped ban banned prohibited prevent prevents avoid declined rejected "
    "excluded excludes excluding exempt removed disabled false zero yet against ended ceased discontinued "
    "non ohne sans sin"
)
# What follows these is not asserted.
RESERVATIONS = _set(
    "may might could would if whether allegedly alleged rumored rumoured plans planned planning propose "
    "proposed proposes aims hopes expects expected intends considering myth falsely denied denies"
)
EVERY = _set("all every each")
SOME = _set("some most many several few certain")
CLAUSE_BREAKS = _set(
    ", ; ( ) — ， ； 、 and but while whereas although though versus vs compared und et aber"
)
_MUTUAL = _set(
    "and or with between is are was were as vs versus v married marry marries met meets played plays faced "
    "borders joined equals said says called named known alias und et"
)
# Parts of a name that a source may leave out.
TITLES = _set(
    "mr mrs ms dr prof professor sir st jr sr inc corp corporation co ltd llc plc gmbh ag president ceo "
    "ad bc ce am pm tv"
)
# The endings of verbs, adjectives and abstract nouns.
_DERIVED = re.compile(
    r"\w{4,}(?:ly|ing|ed|tions?|sions?|ments?|ness|ity|ies|ous|ive|ful|able|ical|ists?|ism)"
)


def sense(stem: str) -> str:
    """One key for all the words that mean the same."""
    return _senses().get(stem, stem)


def opposites(key: str) -> frozenset[str]:
    return _opposites().get(key, frozenset())


def is_mutual(key: str) -> bool:
    """ "A married B" is as true as "B married A"."""
    return key in _mutual()


def is_common(word: str) -> bool:
    """Whether a word that opens a sentence is an ordinary one rather than a name."""
    return is_listed(word) or bool(_DERIVED.fullmatch(word))


def is_listed(word: str) -> bool:
    return all(stem in _common() for stem in words(word))


def has_many_synonyms(word: str) -> bool:
    """A writer who rewords a sentence changes "reduced" or "largely", but hardly "beryllium"."""
    return bool(_DERIVED.fullmatch(word)) or any(stem in _senses() for stem in words(word))


def place(name: str) -> str | None:
    """One key for a country's names and adjectives in several languages."""
    return _places().get(name.lower().replace(".", ""))


def long_place_names() -> list[str]:
    return [name for name in _places() if " " in name]


def _lines(name: str) -> list[str]:
    text = (files(__package__) / "wordlists" / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@cache
def _senses() -> dict[str, str]:
    groups = [words(side) for line in _lines("senses") for side in line.split("|")]
    return {stem: group[0] for group in groups for stem in group}


@cache
def _opposites() -> dict[str, frozenset[str]]:
    lines = [{words(side)[0] for side in line.split("|")} for line in _lines("senses")]
    return {key: frozenset(keys - {key}) for keys in lines for key in keys}


@cache
def _mutual() -> frozenset[str]:
    return _MUTUAL | {sense(stem) for stem in words(" ".join(_MUTUAL))}


@cache
def _common() -> frozenset[str]:
    return frozenset(words(" ".join([*_lines("common"), *_senses(), *DENIALS, *TITLES])))


@cache
def _places() -> dict[str, str]:
    lines = [line.split(", ") for line in _lines("places")]
    return {name: names[0] for names in lines for name in names}
