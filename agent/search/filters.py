"""Takes the filters out of a question: `site:`, `-site:`, `since:`, and the same in plain words."""

import re
from contextlib import suppress
from datetime import date
from urllib.parse import urlsplit

from agent.errors import InputError
from agent.search.dates import parse_date
from agent.search.plain_filters import Mention, plain_mentions
from agent.search.provider import Filters, is_on_site

OPERATOR = re.compile(
    r"(?:\b(?-i:OR|AND) )?(?<![^\s(])(?P<name>-?site|since):"
    r"""(?P<value>["“][^"”]+["”]|\S*?[^\s.,;:!?)](?=[.,;:!?)]*(?:\s|$)))""",
    re.IGNORECASE,
)
CUT = "\0"


def split_filters(text: str, today: date) -> tuple[str, Filters]:
    """The question without its filters, and those. Raises `InputError` for one that makes no sense."""
    operators = _operators(text)
    rest = _without(text, operators)
    phrases = plain_mentions(rest, today)
    rest = _without(rest, phrases)
    mentions = operators + phrases
    if mentions and not any(character.isalnum() for character in rest):
        raise InputError("There are only filters here: add what you would like to have researched.")

    def values(name: str) -> list[str]:
        return [value for mention in mentions if mention.name == name for value in mention.values]

    filters = Filters(
        sites=tuple(dict.fromkeys(map(_domain, values("site")))),
        excluded_sites=tuple(dict.fromkeys(map(_domain, values("-site")))),
        since=max((_first_day(value, today) for value in values("since")), default=None),
    )
    for site in filters.sites:
        if is_on_site(f"//{site}", filters.excluded_sites):
            raise InputError(f"{site} is both asked for and excluded: drop one of the two filters.")
    return rest, filters


def _operators(text: str) -> list[Mention]:
    found = []
    for match in OPERATOR.finditer(text):
        name, value = match["name"].lower(), match["value"].strip('"“”')
        values = [value] if name == "since" else [site for site in value.split(",") if site]
        found.append(Mention(match.span(), name, values))
    return found


def _without(text: str, mentions: list[Mention]) -> str:
    """Cuts the mentions out, with the brackets and punctuation that only they needed."""
    if not mentions:
        return text
    for start, end in (mention.span for mention in mentions):
        text = text[:start] + CUT * (end - start) + text[end:]
    text = re.sub(rf"{CUT}(?:[ ,;]*{CUT})*", CUT, text)
    text = re.sub(rf"\( ?{CUT}[ .]?\)", CUT, text)
    text = re.sub(rf"(^|[.?!\n])\s*{CUT}[.,;:!]*", r"\1", text)
    return re.sub(rf"[ ,;–—-]{{0,9}}{CUT}", "", text).strip()


def _domain(value: str) -> str:
    address = value.strip("<>").partition("|")[0]
    with suppress(ValueError):
        host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        host = host.strip("*.").removeprefix("www.").encode("idna").decode()
        # One label alone is a top-level domain, such as gov; site:reddit would match nothing.
        if re.fullmatch(r"[\w-]+(\.[\w-]+)+|[a-z]{2,3}|info|localhost", host):
            return host
    raise InputError(f'"{value[:80]}" is not a domain: write the filter like site:example.com.')


def _first_day(value: str, today: date) -> date:
    day = parse_date(value, today)
    if day is None:
        raise InputError(
            f'"{value[:80]}" is not a clear date: write the filter like since:2024, since:2024-03-15 '
            "or since:30d."
        )
    if day > today:
        raise InputError(f"The date filter {day} lies in the future: give an earlier date.")
    return day
