"""What a question asks for, with what it leaves unsaid filled in from the thread."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from agent import cues
from agent.models.quotes.names import Name, names
from agent.models.quotes.vocabulary import Kind, fillers, kind_asked_for
from agent.reading.words import words
from agent.state import RunState

PLAIN_TERMS = 6

_LINK = re.compile(r"<?https?://\S+|(?<!\S)-?(?:site|since):\S+")
_WORD = re.compile(r"\w+(?:[.,'’-]\w+)*")
_PERSON = re.compile(r"\b(he|she|him|his|her)\b", re.I)
_POINTS_BACK = re.compile(
    r"\b(it|its|they|them|their|he|she|him|his|her|there|th(?:is|ese|ose)|that(?=\W*$| one)|(?<=\bis )that"
    r"|(?<=\bdoes )that|the (?:same|former|latter))\b|^\W*(and|but|also|so|then|und|et|y)\b|[它他她]|それ|その",
    re.I,
)
_CLAUSE = re.compile(
    r"\w{3,} \w+,? (?:(?:in|for|of) )?(?:that|who|whose|which|where) \w|\bof the \w+ of\b", re.I
)
_ELLIPSIS = re.compile(r"^\W*(?:(?:and )?(?:what|how) about|and|same for)\b", re.I)
_COMPARES = re.compile(
    r"\b(compar\w+|versus|vs|differ\w*|both|same|in common|respective\w*|or|than)\b|^(are|were|do|did)\b.* and ",
    re.I,
)
_BETWEEN_SIDES = re.compile(
    r"\W*(?:, |\b(?:and|or|vs|versus|than|compared? (?:with|to)|differs? from)\b)\W*(?:the )?", re.I
)


@dataclass(frozen=True)
class Need:
    text: str  # stands on its own, so it can be searched for

    @cached_property
    def terms(self) -> dict[str, str]:
        """Each word that an answer should have, and how the question wrote it."""
        written = {term: word for word in _WORD.findall(self.text) for term in words(word)}
        named = {term for name in self.names for term in name.terms}
        wanted = {term: word for term, word in written.items() if term in named or term not in fillers()}
        return wanted or written

    @cached_property
    def names(self) -> list[Name]:
        return [name for name in names(self.text) if not name.doubtful]

    @cached_property
    def is_plain(self) -> bool:
        """It is short, and describes nothing by a clause such as "the city where she was born"."""
        return len(self.terms) <= PLAIN_TERMS and not _CLAUSE.search(self.text)

    @cached_property
    def kind(self) -> Kind | None:
        return kind_asked_for(self.text)

    @cached_property
    def sides(self) -> list[Name]:
        """The things that are compared, if any are."""
        compares = _COMPARES.search(self.text)
        spans = [(self.text.find(name.text), name) for name in names(self.text)]
        sides: list[Name] = []
        for (start, first), (end, second) in pairwise(spans):
            between = self.text[start + len(first.text) : end]
            is_pair = between == " and " and min(len(first.terms), len(second.terms)) > 1
            if is_pair or (compares and _BETWEEN_SIDES.fullmatch(between)):
                sides += [side for side in (first, second) if side not in sides]
        sides = sides or [Name(side, tuple(words(side))) for side in cues.sides(self.text)]
        return [side for side in sides if side.terms][:4]

    def about(self, side: Name) -> str:
        """The question, for one side of the comparison alone."""
        compared = {term for other in self.sides for term in other.terms}
        return " ".join([side.text, *self.written([term for term in self.terms if term not in compared])])

    def written(self, terms: Sequence[str]) -> list[str]:
        """These terms in the question's own words and order."""
        return list(dict.fromkeys(word for term, word in self.terms.items() if term in terms))


def need_of(state: RunState) -> Need:
    earlier, answer = None, ""
    for report in state.earlier_reports:
        earlier = _completed(report.question, earlier, answer)
        answer = " ".join(statement.text for statement in report.statements[:1])
    if not earlier or _PERSON.search(state.topic):
        remarks = [Need(_LINK.sub("", remark.text)) for remark in state.question.remarks]
        named = [remark for remark in remarks if remark.names]
        earlier = earlier or next(reversed(named or remarks), None)
    need = _completed(state.topic, earlier, answer)
    for addition in state.steering:
        need = _steered(need, addition)
    return need


def _completed(question: str, earlier: Need | None, answer: str) -> Need:
    asked = Need(" ".join(_LINK.sub("", question).split()))
    if not earlier:
        return asked
    if _ELLIPSIS.match(asked.text) and (swapped := _with_new_subject(earlier, asked)):
        return swapped
    is_fragment = not asked.names and len(asked.terms) < 2
    if not is_fragment and (not _POINTS_BACK.search(asked.text) or _has_own_subject(asked)):
        return asked
    if not set(asked.terms) - fillers():  # "Tell me more"
        return earlier
    return Need(f"{asked.text} ({_subject(asked, earlier, answer)})")


def _with_new_subject(earlier: Need, asked: Need) -> Need | None:
    """After "Who founded Acme?", "And Globex?" means "Who founded Globex?"."""
    if len(asked.names) == 1 and earlier.names and set(asked.terms) <= set(asked.names[0].terms):
        return Need(earlier.text.replace(earlier.names[-1].text, asked.names[0].text))
    return None


def _has_own_subject(asked: Need) -> bool:
    """As in "When did Acme open its plant?", where the name comes before the pronoun."""
    pronouns = [match for match in _POINTS_BACK.finditer(asked.text) if not match[2]]
    if not asked.names:
        return len(asked.terms) > 5
    return (
        not pronouns
        or pronouns[0][0].lower() == "there"
        or asked.text.find(asked.names[0].text) < pronouns[0].start()
    )


def _subject(asked: Need, earlier: Need, answer: str) -> str:
    if _PERSON.search(asked.text) and earlier.text.lower().removeprefix("and ").startswith("who"):
        people = [
            name for name in names(answer) if len(name.terms) > 1 and not set(name.terms) & set(earlier.terms)
        ]
        if people:
            return people[0].text
    return ", ".join(name.text for name in earlier.names) or " ".join(earlier.written(list(earlier.terms)))


def _steered(need: Need, addition: str) -> Need:
    """What follows a "not" is taken out of the question, and the rest is added."""
    wanted, *unwanted = re.split(
        r"\b(?:not|instead of|rather than|ignore|skip)\b", _LINK.sub("", addition), flags=re.I
    )
    dropped = set(words(" ".join(unwanted))) - set(words(wanted))
    kept = _WORD.sub(lambda word: "" if dropped & set(words(word[0])) else word[0], need.text)
    added = Need(wanted)
    return Need(
        " ".join([*kept.split(), *added.written([term for term in added.terms if term not in fillers()])])
    )
