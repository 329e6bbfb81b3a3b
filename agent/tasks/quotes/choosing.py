"""From rated passages to the quotes of an answer, and what they leave open."""

import re
from collections.abc import Sequence

from agent.report.draft import Excerpts
from agent.report.rulings import Quote
from agent.search.candidates import is_message
from agent.tasks.quotes.matching import Match, Matcher, share
from agent.tasks.quotes.question_terms import names
from agent.text.words import words

# Scores are log-odds.
SURE = 0.0
SURE_IN_OTHER_WORDS = 2.0  # for a passage that lacks some of the question's words
SURE_OF_A_STEP = -2.0  # for the first of several passages that answer together
UNRELATED = -4.5
BESIDE_THE_POINT = -9.0  # a message that the search found only by its neighbours or its date
AS_GOOD = 3.5  # how far behind the best another passage may be, and still answer too
FOLLOW_UP = 6.0  # the most that the earlier subject may add
QUOTES = 3
MESSAGES = 5  # each says less than a passage
PLAIN_QUESTION, LONG_QUESTION = 5, 7  # words; no one passage is expected to have all of a long one's names
STEPS = 5  # pages for a question of several steps
NEAR = "The sources do not seem to answer this. The closest passages follow."


async def excerpts(matches: Sequence[Match], matcher: Matcher) -> Excerpts:
    """`matches` has the best first."""
    if not matches:
        return Excerpts()
    if is_message(matches[0].passage):
        return await _of_messages(matches, matcher)
    steps = chain(matches) if has_steps(matches[0]) else []
    tied = [match for at, match in enumerate(steps) if at and _is_tied(match, steps[:at])]
    if matches[0].score < UNRELATED and not tied:
        return await excerpts([match for match in matches if match.score >= UNRELATED], matcher)
    best = matches[0]
    gaps = await _gaps(best, tied, steps, matcher)
    floor = max(best.merit - AS_GOOD, UNRELATED if gaps else SURE)
    rivals = [best, *(match for match in matches[1:QUOTES] if match.merit >= floor)]
    leading = [best, *tied[:1]] if tied else _latest_first(rivals) or [best]
    others = [match for match in rivals if not tied or match.source is best.source]
    quoted = dict.fromkeys([*leading, *others, *steps])
    found = {await matcher.quote(match, is_ranked=match in rivals): match for match in quoted}
    quotes = [Quote(match.passage.id, text) for text, match in found.items() if text]
    return Excerpts(answer=quotes[: len(leading)], findings=quotes[len(leading) :], gaps=gaps)


async def _of_messages(matches: Sequence[Match], matcher: Matcher) -> Excerpts:
    """In the order of the search, which saw each among its neighbours. A page that answers too comes last."""
    if max(match.score for match in matches) < UNRELATED - 3:
        return Excerpts()
    messages = sorted((each for each in matches if is_message(each.passage)), key=lambda each: each.place)
    messages = messages[:MESSAGES]
    best = max(messages, key=lambda match: match.merit)
    rivals = [best, *(each for each in messages if each is not best and each.merit >= best.merit - AS_GOOD)]
    leading = _latest_first(rivals)[:QUOTES] or [best]
    pages = [match for match in matches if is_answer(match) and not is_message(match.passage)]
    related = [match for match in messages if match.score >= BESIDE_THE_POINT]
    quoted = dict.fromkeys([*leading, *related, *pages[:1]])
    quotes = [Quote(match.passage.id, await matcher.quote(match)) for match in quoted]
    gaps = await _gaps(best, [], [], matcher)
    return Excerpts(answer=quotes[: len(leading)], findings=quotes[len(leading) :], gaps=gaps)


def is_answer(match: Match) -> bool:
    """By itself. A follow-up's passage needs more than the earlier subject."""
    return match.score >= SURE and not match.lacks and not match.is_only_on_the_subject


def has_steps(best: Match) -> bool:
    """The passage bears on the question, and leaves a part of it open that another page may have."""
    if best.score < UNRELATED - 3 or best.is_foreign or best.row or is_message(best.passage):
        return False
    left = [term for term in best.asked.terms - best.terms if not term.isdigit()]
    is_anchored = any(name[0].isupper() and name not in best.lacks for name in best.asked.names)
    if not is_answer(best):
        is_long = len(best.asked.terms) >= LONG_QUESTION
        return bool(left) and (is_anchored or (is_long and best.score >= UNRELATED))
    # A short question's few missing words are most often only another way to say it.
    is_plain = len(best.asked.terms) < PLAIN_QUESTION or best.passage.page is not None
    return is_anchored and len(left) > (2 if is_plain else 0)


def leads(match: Match) -> list[str]:
    """The names in a passage that the question does not have."""
    found = names(match.passage.text)
    return [name for name in found if name[0].isupper() and not match.asked.terms.issuperset(words(name))]


def chain(matches: Sequence[Match]) -> list[Match]:
    """One passage of each page, each for what it adds to those before it and how it ties in."""
    quoted = list(matches[:1])
    while len(quoted) < STEPS:
        rest = [match for match in matches if all(match.source is not each.source for each in quoted)]
        rest = [match for match in rest if _worth(match, quoted) > UNRELATED / 10]
        if not rest:
            break
        quoted.append(max(rest, key=lambda match: _worth(match, quoted)))
    return quoted


async def _gaps(best: Match, tied: Sequence[Match], steps: Sequence[Match], matcher: Matcher) -> list[str]:
    """Nothing if the best passage answers, alone or with those that are tied to it."""
    others = steps if len(best.asked.terms) >= LONG_QUESTION else tied
    lacking = [name for name in best.lacks if not any(match.holds(name) for match in others)]
    if not (lacking or tied):
        lacking = best.other_ordinals or await matcher.missed(best)
    least = SURE_OF_A_STEP if tied else SURE_IN_OTHER_WORDS if best.absent and matcher.has_model else SURE
    if lacking:
        return [NEAR, f"They do not mention {', '.join(f'“{word}”' for word in lacking)}."]
    if tied and not best.asked.terms.difference(best.terms, *(match.terms for match in tied)):
        return []
    return [NEAR] if best.score < least or best.is_only_on_the_subject else []


def _is_tied(match: Match, quoted: Sequence[Match]) -> bool:
    """It takes up what the first passage leaves open, on a page that the question or a quote leads to."""
    adds = match.terms & match.asked.terms - quoted[0].terms
    if _is_asked_about(match) and adds & match.subject:
        return True
    return bool(adds or match.score >= SURE_OF_A_STEP) and any(_is_about(match, other) for other in quoted)


def _is_asked_about(match: Match) -> bool:
    return bool(match.subject) and match.subject <= match.asked.terms


def _is_about(match: Match, other: Match) -> bool:
    """Its page is on something new that the other passage names."""
    subject = match.subject
    return subject <= other.terms and bool(subject - match.asked.terms - other.subject)


def _tie(match: Match, quoted: Sequence[Match]) -> float:
    """One names the other's subject, or both name the same thing. A later quote is more often wrong."""
    ties = (1.0 if _is_about(match, other) else 0.5 * any(map(match.holds, leads(other))) for other in quoted)
    return max(tie * 0.7**at for at, tie in enumerate(ties))


def _worth(match: Match, quoted: Sequence[Match]) -> float:
    added = share(match.asked.terms - quoted[0].terms, match.terms)
    return match.score / 10 + added + 1.5 * _tie(match, quoted) + 0.5 * _is_asked_about(match)


def _latest_first(rivals: Sequence[Match]) -> list[Match]:
    """Those that answer, if their dates differ and the question names no year."""
    answers = [match for match in rivals if (is_answer(match) or _may_overturn(match)) and _dated(match)]
    is_of_a_year = any(re.search(r"\d{4}", name) for name in rivals[0].asked.names)
    if is_of_a_year or rivals[0] not in answers or len({*map(_dated, answers)}) < 2:
        return []
    return sorted(answers, key=_dated, reverse=True)


def _may_overturn(match: Match) -> bool:
    """A message that changes a plan seldom repeats the question as fully as the plan did."""
    return is_message(match.passage) and match.score >= SURE_OF_A_STEP and not match.lacks


def _dated(match: Match) -> str:
    """As text that sorts. A message has its own time."""
    posted = match.passage.posted
    return str((posted and posted.channel and posted.at) or match.source.published or "")
