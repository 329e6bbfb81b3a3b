"""What quote mode knows of the way questions are put in English. Other languages go by their words alone."""

import re
from functools import cache
from typing import Literal

from agent.reading.words import words

Kind = Literal["date", "number", "name"]

REQUESTS = "tell|explain|describe|give|show|list|name|find|compare|summari[sz]e|research|read|check|look"
# It shapes a question, and an answer need not repeat it.
_FRAMING = re.compile(
    rf"(?:^\W*|[.,?] |\b(?:please|you|also) )(?:{REQUESTS}|hi|hey|ok|okay|thanks)\b(?: up)?"
    r"|\b(?:kind|type|sort|name) of\b|\bhow (?:many|long)\b|\b(?:what|which) (?:year|date)\b"
    r"|\b(?:want|need|like) to know\b|\bdifferences? between\b|\bin common\b|\bfocus on\b|\baccording to\b"
    r"|\b(?:this|that|the|my|attached) (?:attached )?(?:attachment|document|article|pdf|link)\b"
    r"|\b(?:this|attached) (?:file|page|report|paper)\b|\b(?:called|named)\W*$"
    r"|\b(?:now|today|currently|still|exactly|actually|really|instead|only|shorter|summary|says?|mean[st]?"
    r"|happens?|use[sd]?|gets?|compared?|versus|vs|same|share|respective(?:ly)?)\b",
    re.I,
)
_ALIKE = """
    runs ran leads led heads manages charge ceo chief directs director president chairman boss leader governor
    founded founder cofounder established formed created creator started began launched
    born birth birthplace native
    died die death dead killed
    spouse wife husband married marry
    child children son daughter father mother parent
    sibling brother sister
    located location based headquarters headquartered situated lies
    wrote written writer author
    performer performed singer sang sung recorded band
    actor actress starred starring cast played
    owns owner owned acquired bought subsidiary
    cost price priced fee charge pay
    employees employs staff workforce headcount
    population inhabitants residents people
    won win winner awarded champion
    tall height high
    big large size
    largest biggest
    film movie
    city town capital
    company firm corporation
    maker made manufacturer built producer developed
    revenue sales turnover
    maximum max limit
    delete remove
"""
_ASKS_FOR: dict[Kind, re.Pattern[str]] = {
    "date": re.compile(
        r"^\W*(and )?when\b|\bwhen (was|did|is|does|will)\b|\b(what|which) (year|date|day)\b", re.I
    ),
    "number": re.compile(
        r"\bhow (many|much|long|old|tall|high|far|big|large)\b|\b(population|price)\b", re.I
    ),
    "name": re.compile(r"^\W*(and )?(who|where)\b|\b(what|which) (city|country|state|company)\b", re.I),
}
DATE = re.compile(
    r"\b(1\d|20)\d\d\b|\b(Jan|Febr)uary|\b(March|April|May|June|July|August|\w+[eo][m]?ber|\w+day)\b"
)
NUMBER = re.compile(
    r"\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|fifty"
    r"|hundred|thousand|million|billion|dozen)\b",
    re.I,
)


def kind_asked_for(question: str) -> Kind | None:
    return next((kind for kind, pattern in _ASKS_FOR.items() if pattern.search(question)), None)


def without_framing(question: str) -> str:
    return _FRAMING.sub(" ", question)


@cache
def _groups() -> list[dict[str, str]]:
    return [{words(word)[0]: word for word in line.split()} for line in _ALIKE.splitlines()]


def alike(term: str) -> dict[str, str]:
    """The terms that an answer may use in place of this one, each with a word that has it."""
    return {
        other: word for group in _groups() if term in group for other, word in group.items() if other != term
    }
