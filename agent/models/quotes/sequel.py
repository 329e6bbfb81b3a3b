"""The signs that a passage belongs after the quotes chosen so far: what it adds, and how it ties in."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool, mentioned
from agent.models.quotes.fit import subject_asked
from agent.models.quotes.fitted import Features
from agent.reading.ranking import term_counts

LATER_TIE = 0.75  # a tie to a later quote counts for less, since that quote is more often wrong


def sequel_features(
    pool: Pool, fits: dict[Candidate, Features], chain: Sequence[Candidate]
) -> dict[Candidate, Features]:
    met = pool.met_by(chain)
    rest = pool.need.written([term for term, level in pool.met_by(chain[:2]).items() if level < 1])
    cosines = pool.similarities(" ".join(rest) or pool.need.text)
    so_far = {
        "quotes": len(chain) / 4,
        "met": pool.share(met),
        "first_share": pool.share(pool.matches[chain[0]]),
        "plain": float(pool.need.is_plain),
    }
    rows = {
        candidate: fit | so_far | _addition(pool, candidate, chain) | _ties(pool, candidate, chain)
        for candidate, fit in fits.items()
        if candidate not in chain
    }
    for candidate, row in rows.items():
        row["rest_cosine"] = cosines.get(candidate, 0.0)
        row["tied_addition"] = max(row["named_by_quote"], row["shared_name"]) * row["added_to_first"]
        row["plain_bm25"] = row["plain"] * row["bm25"]
    return rows


def _addition(pool: Pool, candidate: Candidate, chain: Sequence[Candidate]) -> Features:
    def added_to(quotes: Sequence[Candidate]) -> float:
        before = pool.share(pool.met_by(quotes))
        return (pool.share(pool.met_by([*quotes, candidate])) - before) / (1.1 - before)

    new_names = [
        candidate.mentions(name) - max(quote.mentions(name) for quote in chain) for name in pool.need.names
    ]
    subject = set(candidate.subject.terms)
    namesake = max(len(subject & set(quote.subject.terms)) / (len(subject) or 1) for quote in chain)
    ranks = [
        1 / rank
        for search in pool.searches[1:]
        for rank, hit in enumerate(search.hits, 1)
        if hit.url == candidate.url
    ]
    return {
        "added": added_to(chain),
        "added_to_first": added_to(chain[:1]),
        "new_name": max([0.0, *new_names]),
        "new_subject": subject_asked(pool, candidate) * (1 - namesake),
        "namesake": namesake,
        "same_page": float(any(quote.url == candidate.url for quote in chain)),
        "hop_rank": max(ranks, default=0.0),
    }


def _ties(pool: Pool, candidate: Candidate, chain: Sequence[Candidate]) -> Features:
    ties = dict.fromkeys(["named_by_quote", "names_quote", "shared_name", "name_in_title"], 0.0)
    title = term_counts(candidate.title)
    for position, quote in enumerate(chain):
        if quote.url == candidate.url:
            continue
        leads = [name for name in quote.names if not pool.is_asked(name)]
        shared = [pool.rarity(name.terms) for name in leads if candidate.mentions(name) == 1]
        found = {
            "named_by_quote": _names_subject(pool, quote, candidate),
            "names_quote": _names_subject(pool, candidate, quote),
            "shared_name": max(shared, default=0.0),
            "name_in_title": float(any(mentioned(name, title) == 1 for name in leads)),
        }
        ties = {key: max(ties[key], found[key] * LATER_TIE**position) for key in ties}
    return ties


def _names_subject(pool: Pool, speaker: Candidate, other: Candidate) -> float:
    if pool.is_asked(other.subject) or set(other.subject.terms) <= set(speaker.subject.terms):
        return 0.0
    return mentioned(other.subject, term_counts(speaker.passage.text)) ** 2
