"""The verdict that needs no model, and whether it needs a second opinion."""

import re
from dataclasses import dataclass

from agent.report.checks.alignment import Alignment, Match
from agent.report.checks.claim import Claim, Judgement
from agent.report.checks.lines import Page
from agent.report.checks.objections import objections
from agent.report.checks.score import ENOUGH_OVERLAP, is_restatement, overlap, shares_plain_words, strength
from agent.report.checks.terms import column_of

MAX_QUOTE = 600
_UNRELATED = 0.15
_REFERS_BACK = re.compile(r"(?:Its?|He|His|She|Her|They|Their|This|These) ")
_SAID = "The source says this."
_NOT_SAID = "The source does not say this."


@dataclass(frozen=True)
class Finding:
    judgement: Judgement
    alignment: Alignment
    claim: Claim
    is_doubtful: bool = False
    is_refuted: bool = False  # no model may call it supported


def examine(claim: Claim, pages: list[Page]) -> Finding:
    alignment = Alignment(claim.text, pages)
    if not (alignment.terms and alignment.matches):
        return _wordless(claim, alignment)
    is_related = alignment.is_translated or alignment.share(alignment.covered) >= _UNRELATED
    is_copy = any(match.line.text.split() == alignment.text.split() for match in alignment.ranked)
    if not is_copy and (against := objections(claim, alignment)):
        quotes = _quotes(alignment, against[0].match)
        judgement = Judgement(verdict=against[0].verdict, reason=against[0].reason, quotes=quotes)
        is_refuted = any(objection.is_final for objection in against)
        is_open = not is_refuted or (claim.fact_check and judgement.verdict == "not_found")
        return Finding(judgement, alignment, claim, is_related and is_open, is_refuted)

    concludes = claim.inference or alignment.is_computed
    if concludes:
        passes = bool(alignment.covered) or alignment.is_translated
        is_settled = is_copy  # no rule can tell whether it follows
    else:
        is_settled = is_copy or is_restatement(alignment)
        passes = is_settled or _passes(alignment)
        if claim.fact_check and not any(map(alignment.is_all_in, alignment.ranked)):
            is_settled = is_copy  # nobody has chosen this evidence, so its headings may be of anything
    reason = "It follows from the source." if concludes else _SAID
    judgement = Judgement(
        verdict="supported" if passes else "not_found",
        reason=reason if passes else _what_is_unsaid(alignment),
        quotes=_quotes(alignment),
        strength="firm" if is_settled else strength(alignment),
    )
    return Finding(judgement, alignment, claim, is_doubtful=(is_related or concludes) and not is_settled)


def _wordless(claim: Claim, alignment: Alignment) -> Finding:
    """A claim such as "It is." can only be found as it stands."""
    text = claim.text.strip()
    quotes = {index: text for index, passage in enumerate(claim.evidence) if text and text in passage.text}
    verdict = Judgement(verdict="supported", reason=_SAID, quotes=quotes)
    judgement = verdict if quotes else Judgement(verdict="not_found", reason=_NOT_SAID)
    return Finding(judgement, alignment, claim, is_doubtful=bool(text and alignment.matches and not quotes))


def _passes(alignment: Alignment) -> bool:
    has_figure = any(term.kind == "number" for term in alignment.covered)
    if alignment.is_translated:
        # Few words survive a translation, so a figure or a date has to show that it is the same statement.
        if has_figure or any(day.month for term in alignment.covered for day in term.days):
            return True
    elif column := column_of(alignment.text):
        # The column's name is the writer's own, but the row and the value are the source's.
        rest = [term in alignment.covered for term in alignment.terms if term.start not in column]
        if rest and all(rest) and not has_figure:
            return True
    return shares_plain_words(alignment) and overlap(alignment) >= ENOUGH_OVERLAP


def _what_is_unsaid(alignment: Alignment) -> str:
    added = list(dict.fromkeys(f"“{term.text}”" for term in alignment.terms if term not in alignment.covered))
    if not added or alignment.is_translated or alignment.share(alignment.covered) < _UNRELATED:
        return _NOT_SAID
    return f"The source does not say this, and has nothing on {', '.join(added[:4])}."


def _quotes(alignment: Alignment, first: Match | None = None) -> dict[int, str]:
    """For each passage that bears on the claim its best line, widened to take in its other useful ones."""
    spans: dict[int, tuple[int, int]] = {}
    useful = [first] if first else alignment.chosen
    as_good = [match for match in alignment.ranked if not first and alignment.share(match.covered) >= 0.5]
    for match in [*useful, *as_good]:
        index, (start, end) = alignment.pages.index(match.page), window(match)
        known = spans.setdefault(index, (start, end))
        widened = min(start, known[0]), max(end, known[1])
        if match in useful and widened[1] - widened[0] <= MAX_QUOTE:
            spans[index] = widened
    return {index: alignment.pages[index].passage.text[start:end] for index, (start, end) in spans.items()}


def window(match: Match) -> tuple[int, int]:
    """A line with the one that it refers back to, or of a very long one the stretch that repeats most."""
    start, end = match.line.span
    if _REFERS_BACK.match(match.line.text) and (at := match.page.lines.index(match.line)):
        earlier = match.page.lines[at - 1].span[0]
        start = earlier if end - earlier <= MAX_QUOTE else start
    if end - start <= MAX_QUOTE or match.line.is_cell or not match.found:
        return start, end
    places = [found[:20] for found in match.found.values()]
    first = max(
        (term.start for found in places for term in found),
        key=lambda at: sum(
            any(at <= term.start < at + MAX_QUOTE - 100 for term in found) for found in places
        ),
    )
    left = match.line.text.rfind(" ", 0, max(0, first - 60)) + 1
    left = left if first - left < 100 else first
    right = match.line.text.rfind(" ", left + MAX_QUOTE - 40, left + MAX_QUOTE)
    return start + left, min(end, start + (right if right > 0 else left + MAX_QUOTE))
