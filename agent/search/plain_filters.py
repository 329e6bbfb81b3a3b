"""Filters in plain English.

"How has it changed since 2019?" and "Is it sold only on amazon.com?" name their topic, and a filter that
nobody meant hides the answer. So a phrase counts only when it is an instruction about sources: it is a
clause of its own, or it says "using" or "sources".
"""

import re
from datetime import date
from typing import NamedTuple

from agent.search.dates import COUNT, UNIT, parse_date

NAMED_SITES = {
    "arxiv": "arxiv.org",
    "github": "github.com",
    "quora": "quora.com",
    "reddit": "reddit.com",
    "stack overflow": "stackoverflow.com",
    "wikipedia": "wikipedia.org",
    "youtube": "youtube.com",
}
# Node.js, setup.py and ASP.NET have the shape of a domain, and are not meant as one.
ENDING = (
    r"(?:com|org|net|gov|edu|int|mil|info|dev|app|news|wiki|blog|example"
    r"|(?!js|ts|py|md|sh|rs|rb|cs|go|so|db|gz|cc)[a-z]{2})"
)
DOMAIN = (
    rf"(?!(?:asp|vb|ado)\.net|socket\.io)(?:https?://)?(?:[\w-]{{1,63}}\.){{1,6}}{ENDING}/?(?![\w/-]|\.\w)"
    r"|\.(?:gov|edu|org|mil|int)(?:\.[a-z]{2})?\b"
)
SITE = rf"(?:{DOMAIN}|(?:{'|'.join(NAMED_SITES)})\b)"
SOURCES = r"(?:sources?|results|pages|articles|links|sites|websites|papers|documents|posts|news|anything)"
SITES = rf"(?P<value>{SITE}(?:(?:,? (?:and|or|nor)|,) {SITE}){{0,20}})(?: {SOURCES})?"
WHEN = (
    rf"(?:(?:since|newer than|(?P<after>after)|(?:from|in|within|of)(?= the (?:last|past)))(?: the)? "
    rf"(?P<value>(?:last|past) (?:(?:{COUNT}) )?{UNIT}|yesterday|\d{{4}}(?:-\d\d){{0,2}}"
    r"|(?:\d\d?\w{0,2} )?[a-z]{3,9}\.? (?:\d\d?\w{0,2},? )?\d{4}))"
)

OPENS = r"(?:^|(?<=[(\n])|(?<=[,;:.?!–—-] )|(?<= )(?=but |please ))(?:(?:but|and|please) ){0,2}"
CLOSES = r"(?:,? please)?(?= ?(?:$|[,;:)\n–—]|[.?!](?!\w)|- |and |but ))"
USE = r"(?:use|using|search|cite|citing|check|consult|consider|include|look (?:at|on|in)|rely on|based on)"
ONLY = rf"(?:(?:only|just) {USE}|{USE} (?:only|just))"
NEVER = rf"(?:(?:do not|don['’]?t|never|not|without) {USE})"
DROP = r"(?:exclud(?:e|ing)|ignor(?:e|ing)|avoid|skip|without|except|leave out|no|not|nothing)"
FROM = rf"(?:{SOURCES} )?(?:from|on|at|in) "
# After these, "only from" goes on with the sentence: "is it available only from apple.com?"
MID_SENTENCE = r"(?<= )(?<!able )(?<!ed )(?<!sold )(?<! is )(?<! are )(?<! it )(?<!come )(?<!comes )"

PHRASES = [
    ("-site", rf"{OPENS}(?:{NEVER} (?:{FROM})?|{DROP} {FROM}){SITES}{CLOSES}"),
    ("-site", rf"{OPENS}{DROP} (?={DOMAIN}){SITES}{CLOSES}"),
    ("-site", rf"{OPENS}(?:exclude|ignore|avoid|skip|no) {SITES}{CLOSES}"),
    ("-site", rf"\b{DROP} {SOURCES} (?:from|on) {SITES}{CLOSES}"),
    ("-site", rf"{MID_SENTENCE}(?:excluding|not from) (?={DOMAIN}){SITES}{CLOSES}"),
    ("site", rf"{OPENS}(?:{ONLY}|only|(?:limit|restrict)(?:ed)?(?: \w+)? to) (?:{FROM})?{SITES}{CLOSES}"),
    ("site", rf"{OPENS}(?:{USE} |according to )?(?:{FROM})?{SITES} only{CLOSES}"),
    ("site", rf"{OPENS}(?:{USE} )?{SOURCES} (?:only )?from {SITES}{CLOSES}"),
    ("site", rf"{OPENS}(?:{ONLY}|search) {SITES} (?:for|to)\b"),
    ("site", rf"\b(?:{ONLY}|only|using) {SOURCES} (?:from|on) {SITES}{CLOSES}"),
    ("site", rf"{MID_SENTENCE}(?:using only|only using|only from) (?={DOMAIN}){SITES}{CLOSES}"),
    ("since", rf"{OPENS}(?:(?:{ONLY}|{USE}|only) )?{SOURCES} (?:published |dated )?{WHEN}(?: only)?{CLOSES}"),
    ("since", rf"{OPENS}(?:only (?:published )?|published ){WHEN}(?: only)?{CLOSES}"),
    ("since", rf"{OPENS}{WHEN} only{CLOSES}"),
    ("since", rf"\b(?:{ONLY}|using|based on) {SOURCES} (?:published |dated )?{WHEN}{CLOSES}"),
    ("since", rf"(?<=news )(?=from|in|of){WHEN}"),
]


class Mention(NamedTuple):
    """Where a text names a filter."""

    span: tuple[int, int]
    name: str  # site, -site or since
    values: list[str]


def plain_mentions(text: str, today: date) -> list[Mention]:
    if not re.search(rf"\w\.\w| \.\w|since|after|newer|last|past|{'|'.join(NAMED_SITES)}", text, re.I):
        return []  # most questions; this spares compiling the phrases
    found: list[Mention] = []
    for name, phrase in PHRASES:
        for match in re.finditer(phrase, text, re.IGNORECASE):
            values = _dates(match, today) if name == "since" else _sites(match)
            if values and all(end <= match.start() or match.end() <= start for (start, end), _, _ in found):
                found.append(Mention(match.span(), name, values))
    return sorted(found)


def _sites(match: re.Match[str]) -> list[str]:
    return [NAMED_SITES.get(site, site) for site in re.findall(SITE, match["value"].lower())]


def _dates(match: re.Match[str], today: date) -> list[str]:
    value = match["value"]
    if match["after"] and value.isdigit():
        value = str(int(value) + 1)
    return [value] if parse_date(value, today) else []
