"""What quote mode knows of the way questions are put in English. Other languages go by their words alone."""

import re
from functools import cache
from typing import Literal

from agent.reading.words import words

Kind = Literal["date", "number", "name"]

# They shape a question, and an answer need not repeat them.
_FILLERS = """
    tell explain describe give show list find know want need like say says said mean happen name named called
    kind type sort many long year date now today currently current still exactly actually really anyway thing one
    get got use used compare comparison difference differ different versus vs same common respective summarise
    summarize summary overview according attached attachment linked instead focus only ok okay thanks hi hey
"""
_ALIKE = """
    runs leads led heads headed manages charge ceo chief director president chairman boss leader governor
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


@cache
def fillers() -> frozenset[str]:
    return frozenset(words(_FILLERS))


@cache
def _groups() -> list[frozenset[str]]:
    return [frozenset(words(line)) for line in _ALIKE.splitlines()]


def alike(term: str) -> frozenset[str]:
    """The terms that an answer may use in place of this one."""
    return frozenset().union(*(group for group in _groups() if term in group))
