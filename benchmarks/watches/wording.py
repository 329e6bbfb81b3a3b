"""Rewrites a sentence: to say the same, or to change one value. It shares no code with what it measures."""

import calendar
import re
from collections.abc import Callable
from random import Random

from benchmarks.watches.page import NotApplicable

MONTHS = list(calendar.month_name)[1:]
MONTH = "|".join(MONTHS)
WEEKDAY = "|".join(calendar.day_name)
VALUES = {
    "number": re.compile(r"(?<![\w.,/:-])(?!(?:19|20)\d\d\b)\d+(?:,\d{3})*(?:\.\d+)?(?![\w/:]|[.,]\d)"),
    "date": re.compile(rf"\b(?:(?:{MONTH})(?= \d)|(?<=\d )(?:{MONTH})|(?:19|20)\d\d|(?:{WEEKDAY}))\b"),
    "name": re.compile(
        rf"(?<=[a-z,] )(?!{MONTH}|{WEEKDAY})[A-Z][a-z]{{2,}}(?: [A-Z][a-z]{{2,}})?\b"
        r"|^[A-Z][a-z]{3,} [A-Z][a-z]{3,}"
    ),
}
NAMES = ["Lindgren", "Okafor", "Baker", "Denver", "Portugal", "Maria Santos", "Peter Stone", "Li Wei"]
SMALL_NUMBERS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_SYNONYMS = """
    said:stated says:notes told:informed also:additionally but:yet about:roughly big:large help:assist
    use:employ used:utilised make:create made:produced new:fresh many:numerous show:reveal get:obtain
    need:require because:since before:prior_to after:following more_than:over people:individuals company:firm
    buy:purchase will:is_going_to can:is_able_to including:such_as important:vital start:begin best:finest
    provides:supplies offers:gives however:nevertheless very:highly often:frequently only:just
    found:discovered while:whereas with:together_with during:throughout each:every like:such_as good:solid
    called:named which:that
"""
SYNONYMS = dict(pair.replace("_", " ").split(":") for pair in _SYNONYMS.split())


def with_other_value(sentence: str, kind: str, random: Random) -> tuple[str, str, str]:
    """The new sentence, the old value and the new one."""
    if not (matches := list(VALUES[kind].finditer(sentence))):
        raise NotApplicable
    match = random.choice(matches)
    old = new = match[0]
    while new == old:
        new = _other(old, kind, random)
    return sentence[: match.start()] + new + sentence[match.end() :], old, new


def _other(value: str, kind: str, random: Random) -> str:
    if kind == "name":
        return random.choice(NAMES)
    for series in (MONTHS, list(calendar.day_name)):
        if value in series:
            return random.choice(series)
    if kind == "date":
        return str(int(value) + random.choice([-3, -1, 1, 2]))
    at = random.choice([index for index, character in enumerate(value) if character.isdigit()])
    return f"{value[:at]}{random.randint(1, 9)}{value[at + 1 :]}"


def synonyms(sentence: str, random: Random) -> str:
    return re.sub(rf"\b(?:{'|'.join(SYNONYMS)})\b", lambda word: SYNONYMS[word[0]], sentence)


def typography(sentence: str, random: Random) -> str:
    if re.search("[‘’“”–—]", sentence):
        return sentence.translate(str.maketrans("‘’“”–—", "''\"\"--"))
    return re.sub(r'"(.*?)"', r"“\1”", sentence).replace("'", "’").replace(" - ", " – ")


def number_format(sentence: str, random: Random) -> str:
    forms: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
        (r"(?<=\d),(?=\d{3}\b)", ""),
        (r"(?<=\d) ?%", " percent"),
        (r"(?<=\d) per ?cent\b", "%"),
        (r"\$(\d[\d,]*(?:\.\d+)?(?: [mb]illion)?)(?![\w.,]?\w)", r"\1 dollars"),
        (r"(?<![\d.,])(\d+(?:\.\d)?) million", lambda match: f"{float(match[1]) * 1e6:,.0f}"),
        (rf"({MONTH}) (\d\d?), (\d{{4}})", r"\2 \1 \3"),
        (rf"\b(\d\d?) ({MONTH}) (\d{{4}})", r"\2 \1, \3"),
        (rf"({MONTH})(?= \d\d?\b)", lambda match: f"{match[1][:3]}." if match[1] != "May" else "May"),
        (rf"(?<= )(?:{'|'.join(SMALL_NUMBERS)})(?= )", lambda match: str(SMALL_NUMBERS.index(match[0]) + 2)),
        (r"(?<=[a-z] )[2-9](?= [a-z])", lambda match: SMALL_NUMBERS[int(match[0]) - 2]),
    ]
    rewritten = [new for pattern, form in forms if (new := re.sub(pattern, form, sentence)) != sentence]
    return random.choice(rewritten or [sentence])


def restructured(sentence: str, random: Random) -> str:
    forms = [
        (r"^([^,]{8,80}), (.{20,})\.$", lambda match: f"{_upper(match[2])}, {_lower(match[1])}."),
        (r"^(.{25,}),? (?:and|but) (.{25,})$", lambda match: f"{match[1].rstrip(',')}. Besides, {match[2]}"),
        (r"^(.{25,}), which (.{15,})$", lambda match: f"{match[1]}. This {match[2]}"),
        (
            r"^(.{25,}) ((?:in|on|at|for) [^,]{4,40})\.$",
            lambda match: f"{_upper(match[2])}, {_lower(match[1])}.",
        ),
        (r"^(.+)\.$", lambda match: f"As things stand, it is worth noting that {_lower(match[1])}."),
    ]
    rewritten = [new for pattern, form in forms if (new := re.sub(pattern, form, sentence)) != sentence]
    return random.choice(rewritten or [sentence])


def paraphrased(sentence: str, random: Random) -> str:
    return restructured(number_format(synonyms(sentence, random), random), random)


def _upper(text: str) -> str:
    return text[0].upper() + text[1:]


def _lower(text: str) -> str:
    return re.sub(
        r"^(?:The|An?|In|On|At|It|This|If|When|For|We|You|They|But|With)\b", lambda m: m[0].lower(), text
    )


REWORDINGS = [synonyms, typography, number_format, restructured, paraphrased]
REFORMATTING = [number_format, paraphrased]  # these may respell the very value that is looked for
