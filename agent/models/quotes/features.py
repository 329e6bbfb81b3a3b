"""The signs that a candidate belongs in an answer, and that an answer is complete. `fitted` weighs them."""

from collections.abc import Sequence

from agent.models.quotes.candidates import Candidate, Pool, mentioned
from agent.reading.ranking import term_counts

Features = dict[str, float]


def fit_features(pool: Pool, candidates: Sequence[Candidate]) -> dict[Candidate, Features]:
    """How each candidate fits the question, whatever else is quoted."""
    rows = {candidate: _fit(pool, candidate) for candidate in candidates}
    _add_shortfalls(rows, ["share", "sentence_share", "pairs", "cosine"])
    return rows


def sequel_features(
    pool: Pool, fits: dict[Candidate, Features], chain: Sequence[Candidate]
) -> dict[Candidate, Features]:
    """What each candidate would add to the quotes chosen so far, and how it ties in with them."""
    met = pool.met_by(chain)
    left = pool.need.written([term for term in met if met[term] < 1])
    cosines = pool.similarities(" ".join(left) or pool.need.text)
    rows = {
        candidate: fit
        | _addition(pool, candidate, chain)
        | _ties(pool, candidate, chain)
        | {"rest_cosine": cosines.get(candidate, 0.0), "quotes": len(chain) / 4, "met": pool.share(met)}
        | {"first_share": pool.share(pool.matches[chain[0]]), "length": min(len(met), 16) / 16}
        for candidate, fit in fits.items()
        if candidate not in chain
    }
    for row in rows.values():
        row["tied_addition"] = max(row["named_by_quote"], row["shared_name"]) * row["share_of_rest"]
    _add_shortfalls(rows, ["added", "rest_cosine"])
    return rows


def coverage_features(pool: Pool, chain: Sequence[Candidate], chances: Sequence[float]) -> Features:
    found = [max(quote.mentions(name) for quote in chain) for name in pool.need.names]
    return {
        "first_chance": chances[0],
        "second_chance": max(chances[1:], default=chances[0]),
        "first_share": pool.share(pool.matches[chain[0]]),
        "two_share": pool.share(pool.met_by(chain[:2])),
        "least_found_name": min(found, default=0.8),
        "subject_asked": max(_subject_asked(pool, quote) for quote in chain[:2]),
        "cosine": max(pool.cosines.get(quote, 0.0) for quote in chain),
        "length": min(len(pool.weights), 16) / 16,
    }


def _fit(pool: Pool, candidate: Candidate) -> Features:
    pairs = [term for term in term_counts(pool.need.text) if " " in term]
    heading, title = term_counts(candidate.heading), term_counts(candidate.title)
    single = [term for term in title if " " not in term]
    ranks = [
        next((1 / rank for rank, hit in enumerate(search.hits, 1) if hit.url == candidate.url), 0.0)
        for search in pool.searches
    ]
    return {
        "share": pool.share(pool.matches[candidate]),
        "sentence_share": max(
            (pool.share(pool.match(heading + term_counts(sentence))) for sentence in candidate.sentences),
            default=0.0,
        ),
        "heading_share": pool.share(pool.match(heading)),
        "pairs": sum(pair in candidate.terms for pair in pairs) / (len(pairs) + 1),
        "rare_name": max(
            (candidate.mentions(name) ** 2 * pool.rarity(name.terms) for name in pool.need.names), default=0.0
        ),
        "subject_asked": _subject_asked(pool, candidate),
        "title_asked": sum(term in pool.weights for term in single) / (len(single) or 1),
        "offers_answer": float(pool.offers_answer(candidate.passage.text)),
        "first_search_rank": ranks[0] if ranks else 0.0,
        "later_search_rank": max(ranks[1:], default=0.0),
        "cosine": pool.cosines.get(candidate, 0.0),
    }


def _subject_asked(pool: Pool, candidate: Candidate) -> float:
    """Whether the page is about something that the question names."""
    subject = set(candidate.subject.terms)
    overlaps = [len(subject & set(name.terms)) / len(subject | set(name.terms)) for name in pool.need.names]
    as_phrase = mentioned(candidate.subject, term_counts(pool.need.text)) == 1 and len(subject) > 1
    return float(max([as_phrase, *overlaps])) ** 2


def _addition(pool: Pool, candidate: Candidate, chain: Sequence[Candidate]) -> Features:
    met = pool.met_by(chain)
    added = pool.share(pool.met_by([*chain, candidate])) - pool.share(met)
    new_names = [
        (candidate.mentions(name) - max(quote.mentions(name) for quote in chain)) for name in pool.need.names
    ]
    subject = set(candidate.subject.terms)
    namesake = max(len(subject & set(quote.subject.terms)) / (len(subject) or 1) for quote in chain)
    return {
        "added": added,
        "share_of_rest": added / (1.1 - pool.share(met)),
        "new_name": max([0.0, *new_names]),
        "new_subject": _subject_asked(pool, candidate) * (1 - namesake),
        "namesake": namesake,
        "same_page": float(any(quote.url == candidate.url for quote in chain)),
    }


def _ties(pool: Pool, candidate: Candidate, chain: Sequence[Candidate]) -> Features:
    """A tie to an early quote counts for more, since a later quote is more often wrong."""
    ties = dict.fromkeys(["named_by_quote", "names_quote", "shared_name", "name_in_title"], 0.0)
    title = term_counts(candidate.title)
    for position, quote in enumerate(chain):
        if quote.url == candidate.url:
            continue
        leads = [name for name in quote.names if not pool.is_asked(name)]
        found = {
            "named_by_quote": _names_subject(pool, quote, candidate),
            "names_quote": _names_subject(pool, candidate, quote),
            "shared_name": max(
                (pool.rarity(name.terms) for name in leads if candidate.mentions(name) == 1), default=0.0
            ),
            "name_in_title": float(any(mentioned(name, title) == 1 for name in leads)),
        }
        ties = {key: max(ties[key], found[key] * 0.75**position) for key in ties}
    return ties


def _names_subject(pool: Pool, speaker: Candidate, other: Candidate) -> float:
    if pool.is_asked(other.subject) or set(other.subject.terms) <= set(speaker.subject.terms):
        return 0.0
    return mentioned(other.subject, term_counts(speaker.passage.text)) ** 2


def _add_shortfalls(rows: dict[Candidate, Features], keys: Sequence[str]) -> None:
    """How far each candidate falls short of the best one."""
    for key in keys:
        best = max((row[key] for row in rows.values()), default=0.0)
        for row in rows.values():
            row[f"{key}_shortfall"] = best - row[key]
