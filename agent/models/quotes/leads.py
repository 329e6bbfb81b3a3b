"""What to search for next: the names that the quotes bring up, with what the question still lacks."""

from agent.models.quotes.candidates import mentioned
from agent.models.quotes.chain import Chain
from agent.models.quotes.names import Name
from agent.reading.ranking import term_counts


def further_queries(chain: Chain) -> list[str]:
    """Best first."""
    pool = chain.pool
    met = pool.met_by(chain.quotes[:1])
    rest = pool.need.written([term for term in met if met[term] < 1])
    unexplored = [
        name.text
        for name in sorted(pool.need.names, key=lambda name: -pool.rarity(name.terms))
        if all(mentioned(name, term_counts(quote.title)) < 1 for quote in pool.passages)
    ]
    hops = [" ".join([lead.text, *rest[:8]]) for lead in _leads(chain)]
    return [*hops[:1], *unexplored[:1], *hops[1:]]


def _leads(chain: Chain) -> list[Name]:
    pool = chain.pool
    promise: dict[Name, float] = {}
    for quote, chance in zip(chain.quotes[:3], chain.chances, strict=False):
        for sentence in quote.sentences:
            share = pool.share(pool.match(term_counts(sentence)))
            for name in (quote.subject, *quote.names):
                if name.text in sentence and not pool.is_asked(name):
                    value = chance * (0.2 + share) * pool.rarity(name.terms)
                    promise[name] = max(value, promise.get(name, 0.0))
    return sorted(promise, key=lambda name: -promise[name])
