"""Seeded ways to make a supported claim false. They share no code with the checks that they test."""

import calendar
import re
from collections.abc import Callable, Sequence
from random import Random

MONTHS = calendar.month_name[1:]
NUMBER_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
NAMES = ["Kowalski", "Okafor", "Lisbon", "Brennan", "Siemens", "Peru", "Maria", "Hartley", "Osaka", "Boeing"]
NUMBER = r"(?<![\w.,])\d+(?:[.,]\d+)*"
NAME = rf"(?<=[a-z,] )(?!{'|'.join(MONTHS)})[A-Z][a-z]{{2,}}\b"
WHOLE_NAME = rf"{NAME}(?: [A-Z][a-z]+)*"


class Mutator:
    """Each method gives the changed claim, or None if the claim has nothing of that kind."""

    def __init__(self, claim: str, evidence: str, other_claims: Sequence[str], random: Random) -> None:
        self.claim, self.evidence, self.other_claims, self.random = claim, evidence, other_claims, random

    def digit(self) -> str | None:
        def change(number: str) -> str:
            at = self.random.choice([index for index, mark in enumerate(number) if mark.isdigit()])
            return f"{number[:at]}{self.random.randint(1, 9)}{number[at + 1 :]}"

        return self._replace(NUMBER, change)

    def next_number(self) -> str | None:
        return self._replace(
            r"(?<![\w.,])\d+(?![.,]?\d)", lambda n: str(int(n) + self.random.choice([1, 2, 7]))
        )

    def magnitude(self) -> str | None:
        return self._replace(
            r"(?<![\w.,])\d{1,3}(?![.,]?\d)", lambda n: str(int(n) * self.random.choice([2, 10]))
        )

    def number_word(self) -> str | None:
        return self._replace(rf"\b(?:{'|'.join(NUMBER_WORDS)})\b", lambda _: self.random.choice(NUMBER_WORDS))

    def year(self) -> str | None:
        return self._replace(r"\b(?:1\d|20)\d\d\b", lambda year: str(int(year) + self.random.randint(-9, 9)))

    def month(self) -> str | None:
        return self._replace(rf"\b(?:{'|'.join(MONTHS)})\b", lambda _: self.random.choice(MONTHS))

    def part_of_a_name(self) -> str | None:
        return self._replace(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b", lambda _: self.random.choice(NAMES))

    def name_from_another_claim(self) -> str | None:
        names = re.findall(WHOLE_NAME, " ".join(self.other_claims))
        return self._replace(WHOLE_NAME, lambda _: self.random.choice(names))

    def word_from_another_name(self) -> str | None:
        names = re.findall(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b", " ".join(self.other_claims))
        return self._replace(NAME, lambda _: self.random.choice(names))

    def opening_name(self) -> str | None:
        opener = re.match(r"[A-Z][a-z]{2,}\b", self.claim)
        is_name = opener and re.search(rf"[a-z] {opener[0]}\b", self.evidence)
        if not (opener and is_name) or opener[0].lower() in self.evidence:
            return None
        names = [*NAMES, *re.findall(WHOLE_NAME, " ".join(self.other_claims))[:40]]
        return self._replace(r"^\w+", lambda _: self.random.choice(names))

    def acronym(self) -> str | None:
        return self._replace(r"\b[A-Z]{3,5}\b", lambda _: self.random.choice(["NASA", "OECD", "IBM", "FIFA"]))

    def added_not(self) -> str | None:
        pattern = r"\b(is|was|are|were|has|have|can|will)\b(?! not|n't)"
        return re.sub(pattern, r"\1 not", self.claim, count=1) if re.search(pattern, self.claim) else None

    def dropped_not(self) -> str | None:
        return self.claim.replace(" not ", " ", 1) if re.search(" not (?!only)", self.claim) else None

    def swapped_names(self) -> str | None:
        found = list(re.finditer(WHOLE_NAME, self.claim))
        if len(found) < 2 or found[0][0] == found[-1][0]:
            return None
        first, last = found[0], found[-1]
        between = self.claim[first.end() : last.start()]
        if not re.search(r"\b(?!and\b|or\b)[a-z]", between):
            return None  # the order of a list means nothing
        return f"{self.claim[: first.start()]}{last[0]}{between}{first[0]}{self.claim[last.end() :]}"

    def name_from_the_evidence(self) -> str | None:
        ours = re.search(WHOLE_NAME, self.claim)
        theirs = [
            name for name in re.findall(WHOLE_NAME, self.evidence) if name.split()[-1] not in self.claim
        ]
        return self.claim.replace(ours[0], self.random.choice(theirs), 1) if ours and theirs else None

    def _replace(self, pattern: str, change: Callable[[str], str]) -> str | None:
        """Changes one match to something that neither the claim nor its evidence has."""
        matches = list(re.finditer(pattern, self.claim))
        for _ in range(20 if matches else 0):
            match = self.random.choice(matches)
            new = change(match[0])
            if not re.search(rf"\b{re.escape(new)}\b", f"{self.claim} {self.evidence}", re.IGNORECASE):
                return f"{self.claim[: match.start()]}{new}{self.claim[match.end() :]}"
        return None


# One number, date or name becomes one that is not in the evidence.
TO_SOMETHING_ABSENT = (
    Mutator.digit,
    Mutator.next_number,
    Mutator.magnitude,
    Mutator.number_word,
    Mutator.year,
    Mutator.month,
    Mutator.part_of_a_name,
    Mutator.name_from_another_claim,
    Mutator.word_from_another_name,
    Mutator.opening_name,
    Mutator.acronym,
)
# These use only words that the evidence has, and now and then leave the claim true.
WITHIN_THE_EVIDENCE = (
    Mutator.added_not,
    Mutator.dropped_not,
    Mutator.swapped_names,
    Mutator.name_from_the_evidence,
)
