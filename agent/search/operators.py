"""A query in the syntax that web search engines share."""

from agent.search.provider import Query

# Brave's and Tavily's limits. Google ignores what comes after 32 words anyway.
MAX_CHARS = 400
MAX_WORDS = 50
MAX_OPERATOR_CHARS = 200


def with_operators(query: Query) -> str:
    """The query with as many site filters as fit. All of them are enforced on the results."""
    operators = " OR ".join(f"site:{site}" for site in query.filters.sites)
    if len(operators) > MAX_OPERATOR_CHARS:
        operators = ""
    # With sites named, little is left to exclude.
    for site in () if operators else query.filters.excluded_sites:
        if len(operators) + len(site) < MAX_OPERATOR_CHARS:
            operators += f" -site:{site}"
    return clipped(query.text, operators.strip())


def clipped(text: str, suffix: str = "") -> str:
    kept = " ".join(text.split()[: MAX_WORDS - len(suffix.split())])
    return f"{kept[: MAX_CHARS - len(suffix) - 1]} {suffix}".strip()
