"""What code can settle about a statement: whether words occur in a passage, and figures by value."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise, permutations
from typing import NamedTuple

from agent.text.dates import Day, dates
from agent.text.numerals import NumberValue, with_plain_digits
from agent.text.quantities import CURRENCIES, UNITS, Quantity, Unit, quantities
from agent.text.sentences import sentence_spans, sentences
from agent.text.words import words

LONGEST_SENTENCE = 600  # a quote is widened to its sentences, unless they are longer

_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff"  # scripts in which a line may break anywhere
_TOKEN = re.compile(rf"\d+|[^\W\d_{_UNSPACED}]+|[^\W_]")
_ELLIPSIS = re.compile(r"…|\.{3}")
_PLAIN_MARKS = str.maketrans("‘’“”–—‑−", "''\"\"----")
_HASH = re.compile(r"\b(?=\d*[a-f])[0-9a-f]{7,}\b")  # it may be cut short, and its digits are no figure
_BULLET = re.compile(r"^(?:[-*+•]|\d{1,3}[.)]) ")


class Figure(NamedTuple):
    """A number or a date, as a text writes it. A year is both."""

    text: str
    start: int
    end: int
    quantity: Quantity | None = None
    days: tuple[Day, ...] = ()

    def follows_from(self, source: "Figure") -> bool:
        if self.quantity and source.quantity:
            return self.quantity.follows_from(source.quantity)
        if self.quantity:  # a year or a decade, from a full date
            years = (year for day in source.days if day.year for year in figures(str(day.year)))
            return self.quantity.is_year and any(map(self.follows_from, years))
        found = [any(mine.follows_from(theirs) for theirs in source.days) for mine in self.days]
        is_range = len({day.month for day in self.days}) == 1  # "5–7 May" needs both, 01/02/2024 either
        return all(found) if is_range else any(found)

    def excludes(self, other: "Figure") -> bool:
        if self.quantity and other.quantity:
            return self.quantity.unit == other.quantity.unit and self.quantity.excludes(other.quantity)
        pairs = [(mine, theirs) for mine in self.days for theirs in other.days]
        return bool(pairs) and all(mine.differs_from(theirs) for mine, theirs in pairs)


@lru_cache(maxsize=512)
def figures(text: str, heading: str = "") -> tuple[Figure, ...]:
    """In order. A `heading` such as "in millions" lends bare numbers its scale."""
    plain = with_plain_digits(text)
    found = [Figure(text[start:end], start, end, days=days) for start, end, days in dates(plain)]
    in_a_date = {place for date in found for place in range(date.start, date.end)}
    for number in quantities(plain, heading=heading):
        if in_a_date.isdisjoint(range(number.start, number.end)):
            year = (Day(int(number.value)),) if number.is_year and number.text.isdigit() else ()
            found.append(Figure(text[number.start : number.end], number.start, number.end, number, year))
    return tuple(sorted(found, key=lambda figure: figure.start))


def lacking(statement: str, evidence: Sequence[tuple[str, str]], heading: str = "") -> list[Figure]:
    """The statement's figures that no evidence gives. Evidence is texts with what stands over each."""
    wanted = [figure for figure in figures(statement, heading) if not _is_a_common_word(figure)]
    days: list[Day] = []
    for text, above in evidence:
        given = (*figures(text, above), *figures(above)) if wanted else ()
        days += [day for figure in given for day in figure.days]
        given += (Figure("", 0, 0, days=tuple(days)),)  # each end of "5–7 May" may have its own source
        wanted = [figure for figure in wanted if not any(map(figure.follows_from, given))]
        for short in _HASH.finditer(statement) if wanted else ():
            if re.search(rf"\b{short[0]}", text):
                wanted = [figure for figure in wanted if not short.start() <= figure.start < short.end()]
    return wanted


def can_stand_for(figure: Figure, named: str) -> bool:
    """False only if the source's words that a judge names for a figure are plainly another one."""
    named = with_plain_digits(named)
    if figure.quantity:
        return may_be_the_number(figure.quantity, named)
    return any(may_be_the_day(day, named) for day in figure.days)


def find_words(quote: str, text: str) -> tuple[int, int] | None:
    """Where the text has these words in this order, whatever their case and the marks between them."""
    tokens = _TOKEN.findall(quote)
    if not tokens:
        return None
    pattern = r"[\W_]*".join(token + r"(?!\d)" * token.isdecimal() for token in tokens)
    # Neither end may lie inside a word or a number: "5" is not in "5.7", nor "safe" in "unsafe".
    before = r"(?<!\d)(?<!\d[.,])" if tokens[0].isdecimal() else "(?<![a-z])" * tokens[0].isascii()
    after = r"(?![.,]\d)" if tokens[-1].isdecimal() else "(?![a-z])" * tokens[-1].isascii()
    found = re.search(before + pattern + after, text, re.IGNORECASE)
    return found.span() if found else None


def whole_sentences(quote: str, text: str) -> str | None:
    """The sentences or rows of the text in which a quote lies, since a part may say the opposite of all."""
    parts = [part for part in _ELLIPSIS.split(quote) if _TOKEN.search(part)]
    spans = [span for part in parts if (span := find_words(part, text))]
    if not parts or len(spans) < len(parts):
        return None
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    touched = [(left, right) for left, right in sentence_spans(text) if left < end and start < right]
    left, right = touched[0][0], touched[-1][1]
    return text[left:right] if right - left <= end - start + LONGEST_SENTENCE else text[start:end]


def same_sentence(statement: str, text: str) -> str | None:
    """The whole sentence or row of the text that the statement repeats word for word."""
    wanted = _plain(statement)
    return next((sentence for sentence, plain in _wordings(text) if plain == wanted), None)


def same_but_for_a_figure(statement: str, text: str) -> tuple[str, str, str] | None:
    """A whole sentence that differs in one figure alone, with that figure as each of them has it."""
    statement = _plain(statement)
    rest = _between_figures(statement)
    for sentence, plain in _wordings(text):
        if all(part in plain for part in rest) and _between_figures(plain) == rest:
            pairs = zip(figures(statement), figures(plain), strict=True)
            match [(mine, theirs) for mine, theirs in pairs if mine.text != theirs.text]:
                case [(mine, theirs)] if mine.excludes(theirs) and _TOKEN.search("".join(rest)):
                    return sentence, mine.text, theirs.text
    return None


def closest_sentence(statement: str, text: str) -> tuple[float, str]:
    """The share of the statement's words and word pairs that it has, and the sentence. That is no verdict."""

    def terms(sentence: str) -> set[object]:
        return {*(found := words(sentence)), *pairwise(found)}

    wanted = terms(statement)
    shares = ((len(wanted & terms(each)) / (len(wanted) or 1), each) for each in sentences(text))
    return max(shares, key=lambda pair: pair[0], default=(0.0, ""))


def _is_a_common_word(figure: Figure) -> bool:
    """As in "one of them" or "at first"."""
    number = figure.quantity
    if number is None or not number.is_spelled or number.unit:
        return False
    return number.value <= (2 if number.is_label else 1)


def _wordings(text: str) -> Iterator[tuple[str, str]]:
    """Each sentence as it stands, and as a copy may have it: with or without its list marker."""
    for sentence in sentences(text):
        plain = _plain(sentence)
        yield from ((sentence, each) for each in dict.fromkeys([plain, _BULLET.sub("", plain)]) if each)


def _plain(sentence: str) -> str:
    """Without what copying changes: line breaks, the style of quotes and dashes, and the full stop."""
    return " ".join(sentence.translate(_PLAIN_MARKS).split()).lstrip('"').rstrip('".。 ')


def _between_figures(text: str) -> list[str]:
    edges = [0, *(edge for figure in figures(text) for edge in (figure.start, figure.end)), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


_THOUSANDS = (1e3, 1e6, 1e9, 1e12)
_ASIAN_SCALES = (1e4, 1e5, 1e7, 1e8)
_LAST_LATIN_LETTER = "\u024f"
_ERAS = (543, -621, -622, -1911, -1925, -1988, -2018)  # Buddhist, Persian, Taiwanese and Japanese years
_MONEY = {unit.name for unit in CURRENCIES.values()}
_NO_MEASURE = {"", "%", "pp", *_MONEY}
_NEAREST_UNITS = 1.5  # two units that code does not know are taken to differ by this factor at least


# A model has said that a figure restates a source's words, in another language, scale, unit, rounding or
# calendar. Code cannot read every word, so what follows objects only where digits leave no doubt.
def may_be_the_number(mine: Quantity, named: str) -> bool:
    days = [day for date in dates(named) for day in date.readings]
    others = _numbers(named)
    if mine.is_year and (years := [other for other in others if other.is_year]):
        others = years
    if not others or any(mine.value in day for day in days):
        return True
    # The statement's own language may have been guessed wrong too.
    again = (reading for each in _numbers(mine.text) if each.text == mine.text for reading in each.readings)
    mine = replace(mine, readings=(*mine.readings, *again))
    shares = _shares(others) if mine.unit == "%" else ()
    return any(_may_be(mine, other) for other in others) or any(map(mine.follows_from, shares))


def may_be_the_day(mine: Day, named: str) -> bool:
    numbers = [number for number in _numbers(named) if not number.unit]
    years = [number.value for number in numbers if number.value > 31]
    if mine.year and years and not _names_of(mine.year).intersection(years):
        return False
    if days := [day for date in dates(named) for day in date.readings]:
        return any(not mine.differs_from(day._replace(year=None)) for day in days)
    # The month is in a language that code does not read, or is not named.
    small = {number.value for number in numbers if number.value <= 31}
    return not (mine.day and small) or mine.day in small


def _numbers(named: str) -> list[Quantity]:
    """With a decimal point and with a decimal comma, since a few words do not show their language."""
    with_point = [each for each in quantities(named, language="en") if not each.is_spelled or each.value > 1]
    with_comma = [each for each in quantities(named, language="de") if not each.is_spelled]
    return [*with_point, *(each for each in with_comma if ",000" not in each.text)]


def _shares(numbers: list[Quantity]) -> Iterator[Quantity]:
    """What "3 of 12" and "0.25" are in per cent."""
    bare = [number for number in numbers[:8] if not number.unit and number.value > 0]
    ratios = [part.value / whole.value for part, whole in permutations(bare, 2) if part.end < whole.start]
    for ratio in (*ratios, *(number.value for number in bare)):
        if ratio < 1:
            yield Quantity("", 0, 0, (NumberValue(100 * ratio),), UNITS["%"])


def _may_be(mine: Quantity, theirs: Quantity) -> bool:
    if mine.text.casefold() == theirs.text.casefold() or mine.follows_from(theirs):
        return True
    if not (mine.readings and theirs.readings):
        return False
    for year, other in ((mine, theirs), (theirs, mine)):
        if year.is_year and other.value in _names_of(int(year.value)):
            return True
    if mine.is_year and theirs.is_year:
        return False
    if mine.hedge in ("over", "under") and not theirs.hedge and mine.unit == theirs.unit:
        return not mine.excludes(theirs)
    # Words that code does not read may say "about", or carry the sign, as "fell" does.
    rounded = replace(mine, is_label=False, hedge=mine.hedge or "about", sign=0)
    return any(map(rounded.follows_from, _meanings(theirs, mine))) or _may_be_converted(mine, theirs)


def _meanings(theirs: Quantity, mine: Quantity) -> Iterator[Quantity]:
    """The source's figure with each scale and unit that an unread word or a column heading may give it."""
    theirs = replace(theirs, is_label=False, is_ordinal=False, hedge=None)
    if mine.unit != theirs.unit and not {mine.unit, theirs.unit} <= _MONEY:
        yield replace(theirs, measure=mine.measure)  # "5m" and "5 pounds" have several meanings
    yield theirs
    if mine.next_word and mine.next_word == theirs.next_word and not (mine.unit or theirs.unit):
        return
    if not (mine.is_scaled and theirs.is_scaled):
        is_latin = max(mine.next_word + theirs.next_word, default="") <= _LAST_LATIN_LETTER
        for scale in _THOUSANDS if is_latin else _THOUSANDS + _ASIAN_SCALES:
            yield from (_times(theirs, scale), _times(theirs, 1 / scale))
    if not theirs.unit:
        yield from (replace(theirs, measure=unit) for unit in _units_like(mine.measure))
    if not mine.unit:
        yield from (
            _times(theirs, theirs.measure.factor / unit.factor) for unit in _units_like(theirs.measure)
        )


def _may_be_converted(mine: Quantity, theirs: Quantity) -> bool:
    """As "2 bar" is from "29 psi": each has a word of its own, and code does not know both."""
    both = (mine, theirs)
    if any(each.is_label or each.is_scaled or (each.unit and each.unit in _NO_MEASURE) for each in both):
        return False
    if (mine.unit and theirs.unit) or not all(each.unit or each.next_word for each in both):
        return False
    low, high = sorted(abs(each.value) for each in both)
    return mine.next_word != theirs.next_word and high >= low * _NEAREST_UNITS


def _times(number: Quantity, factor: float) -> Quantity:
    return replace(number, readings=tuple(NumberValue(value * factor) for value, _ in number.readings))


def _units_like(known: Unit) -> set[Unit]:
    """Of the same kind. Not those ten times as large, since a slipped zero is likelier than a decade."""
    alike = {unit for unit in UNITS.values() if unit.name == known.name and unit.name not in _NO_MEASURE}
    return {unit for unit in alike if not math.isclose(unit.factor, 10 * known.factor)}


def _names_of(year: int) -> set[int]:
    """The year itself, its last two digits, its century, and its number in other calendars."""
    islamic = (year - 622) * 33 // 32
    return {year, year % 100, year // 100 + 1, islamic, islamic + 1, *(year + era for era in _ERAS)}
