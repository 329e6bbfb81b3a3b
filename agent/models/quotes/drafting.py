"""From a chain of passages to a draft: the sentences to quote, and what they leave open."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool, mentioned
from agent.models.quotes.chain import Chain
from agent.reading.ranking import term_counts
from agent.report.draft import Draft, DraftStatement

CONFIDENT = 0.5
SHORT_PASSAGE = 320  # characters; quoted whole
LONGEST_QUOTE = 520
LEADING = 0.35  # the chance from which a quote is part of the answer, and not a further finding


def draft_of(chain: Chain) -> Draft:
    if not chain.bears_on_question:
        return Draft(gaps=_absences(chain) if chain.quotes else [])
    statements = [DraftStatement(text=_cut(chain, quote), passage_ids=[quote.id]) for quote in chain.quotes]
    leading = max(len(chain.pool.need.sides), 1 + any(chance >= LEADING for chance in chain.chances[1:2]))
    return Draft(answer=statements[:leading], findings=statements[leading:], gaps=_gaps(chain))


def _gaps(chain: Chain) -> list[str]:
    if sides := chain.sides_without_quote():
        return [f"No source was found for {_listed([side.text for side in sides])}."]
    if chain.is_met or chain.confidence >= CONFIDENT:
        return []
    return ["These are the closest passages found, and they may not answer the question.", *_absences(chain)]


def _absences(chain: Chain) -> list[str]:
    pool = chain.pool
    met = pool.met_by(pool.passages)
    absent = [
        name.text for name in pool.need.names if all(other.mentions(name) < 0.4 for other in pool.passages)
    ]
    absent = absent or pool.need.written([term for term in met if not met[term]])
    return [f"No passage that was read mentions {_listed(absent[:3])}."] if absent else []


def _listed(phrases: Sequence[str]) -> str:
    *others, last = [f"“{phrase}”" for phrase in phrases]
    return f"{', '.join(others)} or {last}" if others else last


def _cut(chain: Chain, quote: Candidate) -> str:
    """The run of whole sentences that says the most for its length."""
    text = quote.passage.text.strip()
    if len(text) <= SHORT_PASSAGE:
        return text
    spans, position = [], 0
    for sentence in quote.sentences:
        start = text.index(sentence, position)
        position = start + len(sentence)
        spans.append((start, position))
    runs = [
        text[start:end]
        for first, (start, first_end) in enumerate(spans)
        for _, end in spans[first:]
        if end == first_end or end - start <= LONGEST_QUOTE
    ]
    others = [other for other in chain.quotes if other.url != quote.url]
    return max(runs, key=lambda run: _worth(chain.pool, run, quote, others))


def _worth(pool: Pool, run: str, quote: Candidate, others: Sequence[Candidate]) -> float:
    terms = term_counts(run)
    alone = pool.share(pool.match(terms))
    in_place = pool.share(pool.match(terms + term_counts(quote.heading)))
    leads_on = any(mentioned(other.subject, terms) == 1 for other in others[:2])
    # Up to a point more is better: the answer is often in the sentence after the one that echoes the question.
    length = -abs(len(run) - SHORT_PASSAGE) / LONGEST_QUOTE
    return in_place + 0.3 * alone + 0.3 * pool.offers_answer(run) + 0.2 * leads_on + 0.1 * length
