"""Which cells of a table are numbers, by the table's own notation. What is in doubt stays text."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from agent.text.dates import dates
from agent.text.numerals import numerals, with_plain_digits
from agent.text.quantities import UNITS, Unit, any_of, quantities
from agent.text.words import DECIMAL_COMMA

Cell = str | int | float  # a number only where code has worked it out

LONGEST = 60
_ONE_FIGURE = re.compile(r"(?P<before>\D*?)(?P<digits>\.?\d(?:[\d.,'’ \xa0\u202f\u2009]*\d)?)(?P<after>\D*)")
_DECADE = re.compile(r"[12]\d\d0s")
# A leading zero, a long run of digits, a telephone number, a version such as 3.11.7, or an IP address.
_IDENTIFIER = re.compile(r"0\d+|\d{11,}|\+\d[\d ]{6,}|\d+\.\d\d?\.[\d.]+|[12]\d\d(?:\.[12]\d\d){3}")
_EXCEL_DIGITS = 15


class Amount(NamedTuple):
    value: float  # with its sign, and with a scale that the cell itself names
    decimals: int = 0
    marks: str = ""  # those between its digits, in order
    measure: Unit = Unit("")
    symbol: str = ""  # the unit as written
    leads: bool = False  # the symbol stands before the digits
    is_scaled: bool = False
    rest: str = ""  # words after it that code does not know, such as "per seat"

    @property
    def point(self) -> str:
        """The decimal mark that it shows to be in use, if any."""
        if not (marks := re.sub("[^.,]", "", self.marks)) or self.is_scaled:
            return ""
        return marks[-1] if self.decimals else ".,".replace(marks[-1], "")


_Readings = dict[str, Amount]  # by the decimal mark that is assumed


def amounts(rows: Sequence[Sequence[Cell]], language: str) -> list[list[Amount | None]]:
    """By column. "1.187" is read as the rest of its column says, or else the table, or else the language."""
    read = cache(_readings)
    columns = [
        [{} if has_identifiers and isinstance(cell, str) else read(cell) for cell in column]
        for column in zip(*rows, strict=True)
        for has_identifiers in [any(map(_is_identifier, column))]
    ]
    shown = list(map(_points, columns))
    usual = set[str]().union(*shown) or ({"," if language in DECIMAL_COMMA else "."} if language else set())
    return [
        [_chosen(readings, points or usual) for readings in column]
        for column, points in zip(columns, shown, strict=True)
    ]


def unit_named(text: str) -> str:
    """The first unit that these words name, as they write it."""
    return found[0] if (found := _units().search(text)) else ""


def _is_identifier(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_IDENTIFIER.fullmatch(with_plain_digits(cell.strip())))


def _points(column: list[_Readings]) -> set[str]:
    return {each["."].point for each in column if each and each["."].value == each[","].value} - {""}


def _chosen(readings: _Readings, points: set[str]) -> Amount | None:
    if len(points) == 1:
        return readings.get(min(points))
    return readings["."] if readings and readings["."].value == readings[","].value else None


def _readings(cell: Cell) -> _Readings:
    if not isinstance(cell, str):
        decimals = len(f"{cell:.10f}".rstrip("0").partition(".")[2])
        return dict.fromkeys(".,", Amount(cell, decimals))
    found = _ONE_FIGURE.fullmatch(with_plain_digits(cell.strip())) if len(cell) <= LONGEST else None
    if not found or _DECADE.fullmatch(found[0]) or not (one := _one(found["before"], found["after"])):
        return {}
    digits, readings = found["digits"], {}
    marks = re.sub(r"\d", "", digits)
    for point, language in {".": "en", ",": "de"}.items():
        numeral = next(numerals(digits, language), None)
        if not (numeral and numeral.readings and digits[numeral.start : numeral.end] == digits):
            return {}
        value, step = (part * one.value for part in numeral.readings[0])
        decimals = max(-round(math.log10(abs(step))), 0)
        readings[point] = one._replace(value=float(f"{value:.15g}") + 0, decimals=decimals, marks=marks)
    return readings if len(digits) - len(marks) <= _EXCEL_DIGITS else {}


@lru_cache(maxsize=1024)
def _one(before: str, after: str) -> Amount | None:
    """What a 1 is worth between these signs and words. A column repeats them, and they are slow to read."""
    text = f"{before}1{after}"
    is_bracketed = "(" in before and ")" in after  # an accountant's minus
    text = re.sub("[()]", "", text) if is_bracketed else text.removeprefix("+")
    found = [each for each in quantities(text, language="en") if not each.is_spelled]
    if len(found) != 1 or (own := found[0]).start or own.is_label or dates(text):
        return None
    scale, rest = own.readings[0].value, text[own.end :]
    if rest[:1] not in ("", " ", "/") or not math.log10(scale).is_integer():  # "1A", "1½"
        return None
    named = (each for each in _units().finditer(own.text) if _measure(each[0]) == own.measure)
    symbol = next(named, None)
    return Amount(
        value=-scale if is_bracketed or own.sign < 1 else scale,
        measure=own.measure,
        symbol=symbol[0] if symbol else own.unit,
        leads=symbol is not None and symbol.start() < own.text.index("1"),
        is_scaled=scale > 1,
        rest=rest.strip(),
    )


def _measure(symbol: str) -> Unit | None:
    return UNITS.get(symbol) or UNITS.get(symbol.lower())


@cache
def _units() -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z]){any_of(UNITS)}", re.IGNORECASE)
