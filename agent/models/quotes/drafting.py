"""From a chain of passages to a draft: the sentences to quote, and what they leave open."""

from agent.models.quotes.candidates import Pool
from agent.models.quotes.chain import Chain
from agent.models.quotes.cutting import Cutter
from agent.models.quotes.judging import absences, bears_on_question, gaps
from agent.report.draft import Draft, DraftStatement

OPENING_PASSAGES = 3
LEADING = 0.35  # the chance from which a quote is part of the answer, and not a further finding


def draft_of(chain: Chain) -> Draft:
    if not chain.pool.need.terms:
        return _openings(chain.pool)
    if not bears_on_question(chain):
        return Draft(gaps=absences(chain))
    statements = [
        [
            DraftStatement(text=cut, passage_ids=[quote.id])
            for cut in Cutter(chain.pool, quote, chain.quotes[:3]).cuts()
        ]
        for quote in chain.quotes
    ]
    leading = max(len(chain.pool.need.sides), 1 + any(chance >= LEADING for chance in chain.chances[1:2]))
    return Draft(
        answer=[statement for cuts in statements[:leading] for statement in cuts],
        findings=[statement for cuts in statements[leading:] for statement in cuts],
        gaps=gaps(chain),
    )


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
