"""From a chain of passages to a draft: the sentences to quote, and what they leave open."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool
from agent.models.quotes.chain import Chain
from agent.models.quotes.judging import absences, bears_on_question, gaps
from agent.reading.ranking import term_counts
from agent.report.draft import Draft, DraftStatement

SHORT_PASSAGE = 400  # characters; quoted whole
LONGEST_QUOTE = 560
OPENING_PASSAGES = 3
LEADING = 0.35  # the chance from which a quote is part of the answer, and not a further finding


def draft_of(chain: Chain) -> Draft:
    if not chain.pool.need.terms:
        return _openings(chain.pool)
    if not bears_on_question(chain):
        return Draft(gaps=absences(chain))
    statements = [DraftStatement(text=_cut(chain, quote), passage_ids=[quote.id]) for quote in chain.quotes]
    leading = max(len(chain.pool.need.sides), 1 + any(chance >= LEADING for chance in chain.chances[1:2]))
    return Draft(answer=statements[:leading], findings=statements[leading:], gaps=gaps(chain))


def _openings(pool: Pool) -> Draft:
    """For "summarise this", or a link with no question."""
    supplied = [passage for passage in pool.passages if passage.url in pool.supplied][:OPENING_PASSAGES]
    if not supplied:
        return Draft(gaps=["The question has no word to look for: say what it is about."])
    return Draft(
        answer=[
            DraftStatement(text=quote.passage.text.strip(), passage_ids=[quote.id]) for quote in supplied
        ],
        gaps=["These are excerpts, since a summary needs a model. Ask a question to get the passage on it."],
    )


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
    leads_on = any(other.subject.share_in(terms) == 1 for other in others[:2])
    opens = quote.passage.text.lstrip().startswith(run)
    # Up to a point more is better: the answer often follows the sentence that echoes the question.
    length = -abs(len(run) - SHORT_PASSAGE) / LONGEST_QUOTE
    return (
        in_place + 0.3 * alone + 0.3 * pool.offers_answer(run) + 0.2 * leads_on + 0.1 * length + 0.05 * opens
    )
