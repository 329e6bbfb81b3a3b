"""Cuts a passage down to the sentences that are worth quoting."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool
from agent.reading.ranking import term_counts

LONGEST_CORE = 560  # characters, unless one sentence is longer
WITH_NEIGHBOURS = 420

Span = tuple[int, int]


def cut(pool: Pool, quote: Candidate, others: Sequence[Candidate]) -> str:
    """The shortest run of sentences that meets the question, with its neighbours in the same paragraph.

    The answer often stands next to the sentence that echoes the question.
    """
    text, spans = quote.passage.text, _spans(quote)
    if not spans:
        return text

    def run(first: int, last: int) -> str:
        return text[spans[first][0] : spans[last][1]]

    def are_joined(before: int) -> bool:
        gap = text[spans[before][1] : spans[before + 1][0]]
        return "\n" not in gap or _is_wrapped(text, gap) or text[spans[before][1] - 1] == ":"

    runs = [
        (first, last)
        for first in range(len(spans))
        for last in range(first, len(spans))
        if first == last or len(run(first, last)) <= LONGEST_CORE
    ]
    first, last = max(runs, key=lambda ends: _worth(pool, run(*ends), quote, others))
    # Under a heading that is all the question, the whole passage is the answer.
    whole = pool.share(pool.match(term_counts(run(first, last)))) == 0
    while (
        last + 1 < len(spans) and (whole or are_joined(last)) and len(run(first, last + 1)) <= WITH_NEIGHBOURS
    ):
        last += 1
    while first and (whole or are_joined(first - 1)) and len(run(first - 1, last)) <= WITH_NEIGHBOURS:
        first -= 1
    return run(first, last)


def _spans(quote: Candidate) -> list[Span]:
    spans, end = [], 0
    for sentence in quote.sentences:
        start = quote.passage.text.index(sentence, end)
        end = start + len(sentence)
        spans.append((start, end))
    return spans


def _is_wrapped(text: str, gap: str) -> bool:
    """Whether this single line break is one of many that a PDF or an editor put inside a paragraph."""
    return gap.count("\n") == 1 and " | " not in text and max(map(len, text.splitlines())) <= 130


def _worth(pool: Pool, run: str, quote: Candidate, others: Sequence[Candidate]) -> float:
    terms = term_counts(run)
    match = pool.match(terms)
    leads_on = any(other.subject.share_in(terms) == 1 for other in others if other.url != quote.url)
    return (
        pool.share(match, pool.match(term_counts(quote.heading)))
        + 0.3 * pool.share(match)
        + 0.3 * pool.offers_answer(run)
        + 0.2 * leads_on
        + 0.05 * quote.passage.text.lstrip().startswith(run)
        - 0.15 * len(run) / LONGEST_CORE
    )
