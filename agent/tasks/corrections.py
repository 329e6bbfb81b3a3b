"""Gives a run the team's corrections that may bear on it, and names in its report those that did."""

from collections.abc import Sequence

from agent.reading.document import CORRECTION, Passage, Posting
from agent.report.ledger import Source
from agent.report.report import Report
from agent.search.ranking import Ranker
from agent.state import RunState, ShownCorrection
from agent.tasks.quotes.question_terms import readings
from agent.team_memory import Standing, TeamMemory
from agent.text.words import words

# Cosines. A model can pass over one that is beside the point, while a reader is told only of the close ones.
MAY_BEAR, BEARS = 0.15, 0.45
MOST_SHOWN = 5
ANSWER_CHARS = 600


async def give_corrections(state: RunState, team: TeamMemory, ranker: Ranker) -> None:
    """Earlier reports lose those that it is not given, or the model would repeat them with no citation."""
    cited = [
        {each.url for each in report.citations if each.url.startswith(CORRECTION)}
        for report in state.earlier_reports
    ]
    await _give(state, team, ranker, set[str]().union(*cited))
    given = {each.standing.correction.address for each in state.corrections}
    for place, addresses in enumerate(cited):
        state.hide_from_report(place, addresses - given)


async def _give(state: RunState, team: TeamMemory, ranker: Ranker, cited: set[str]) -> None:
    standing = [
        each for each in await team.corrections() if each.correction.address not in state.ledger.rejected_urls
    ]
    if not standing:
        return
    texts, options = [each.in_context for each in standing], readings(state)
    alone = await _closeness(options[0].text, texts, ranker)
    as_follow_up = await _closeness(options[-1].text, texts, ranker)
    fits = [
        (
            1.0 if each.is_new or each.correction.address in cited else max(own, joined),
            each.is_new or own >= BEARS,
            each,
        )
        for each, own, joined in zip(standing, alone, as_follow_up, strict=True)
    ]
    best = sorted((fit for fit in fits if fit[0] >= MAY_BEAR), key=lambda fit: -fit[0])[:MOST_SHOWN]
    in_force = await team.use([each.correction for *_, each in best]) if best else []
    for _, bears, each in sorted(best, key=lambda fit: fit[2].correction.said_at):
        if each.correction in in_force:
            state.corrections.append(ShownCorrection(standing=each, bears=bears))
            _record(each, state)


async def name_corrections(report: Report, state: RunState, ranker: Ranker) -> None:
    """Those that it cites, and those close to its question or to what it says."""
    texts = [*(each.text for each in report.statements), *(each.claim for each in report.claims)]
    if not (state.corrections and (said := " ".join(texts)[:ANSWER_CHARS])):
        return
    titles = " ".join(dict.fromkeys(each.title for each in report.citations))
    texts = [each.standing.in_context for each in state.corrections]
    cited = {each.url for each in report.citations}
    report.corrections = [
        each.standing.correction
        for each, fit in zip(
            state.corrections, await _closeness(f"{titles} {said}", texts, ranker), strict=True
        )
        if each.bears or fit >= BEARS or each.standing.correction.address in cited
    ]


async def _closeness(text: str, others: Sequence[str], ranker: Ranker) -> list[float]:
    """Without a ranking model, the share of its words that each has. One shared word is never close."""
    if cosines := await ranker.off_loop(lambda: ranker.similarities(text, others), urgent=True):
        return cosines
    terms = set(words(text))
    return [len(terms.intersection(words(other))) / max(len(terms), 3) for other in others]


def _record(standing: Standing, state: RunState) -> None:
    """As a source that no shelf and no thread's memory keeps."""
    said = standing.correction
    about = [f"the question “{standing.question}”"] if standing.question else []
    about += [f"an answer that cited: {'; '.join(standing.sources)}"] if standing.sources else []
    state.ledger.sources[said.address] = Source(
        url=said.address,
        title=said.author,
        audience="thread",
        published=said.said_at.date(),
        of_thread=True,
        about=", and ".join(about),
    )
    posted = Posting(url=said.url, author=said.author, at=said.said_at)
    state.ledger.record_passage(said.address, Passage(text=said.text, posted=posted))
    state.admit(said.text)
