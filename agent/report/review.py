"""Holds each statement and table cell of a draft to the evidence that it cites."""

import re
from dataclasses import dataclass, field
from typing import Literal

from agent import cues
from agent.reading.document import Passage
from agent.report.checks.checker import Checker, Claim, Judgement
from agent.report.checks.claim import COMPUTED
from agent.report.draft import Draft, DraftCell, DraftStatement
from agent.report.ledger import Computation, Evidence, Ledger
from agent.report.wording import NOT_FOUND
from agent.state import RunState

_IMAGE = re.compile(r"!\[[^\]]*\]\([^)]*\)")
_LINK = re.compile(r"\[([^\]]*)\]\(\s*(?:\w+:|//|www\.)[^)]*\)")
_BARE_LINK = re.compile(r"\(?<?\b(?:[a-z]{2,10}://|www\.)[^\s<>]*[^\s<>.,;]>?", re.IGNORECASE)
_ID_MARKS = re.compile(r"\s*[\[(][pc]\d+(?:\s*,\s*[pc]\d+)*[\])]")
_NUMBER_MARKS = re.compile(r"(?:(?<=[\s.,;])|^)(?:\[\d+(?:,\s*\d+)*\])+")
_EMPHASIS = re.compile(r"(?<!\w)(\*\*|`)(?=\S)(.+?)(?<=\S)\1(?!\w)")


@dataclass
class Item:
    """A statement or a cell, and what the checks made of it."""

    source: DraftStatement | DraftCell
    part: Literal["answer", "findings", "table"]
    text: str
    claim: str  # the text, with what it needs to stand alone
    evidence: list[Evidence]
    computations: list[Computation]
    quotes: dict[str, str] = field(default_factory=dict)  # by passage id
    check: Literal["supported", "inference", "unverified", "removed"] = "supported"
    fault: str | None = None
    quoted: bool = False


@dataclass
class Review:
    draft: Draft
    items: list[Item]

    @property
    def kept(self) -> list[Item]:
        return [item for item in self.items if item.check != "removed"]

    @property
    def passed(self) -> list[Item]:
        return [item for item in self.items if item.fault is None]


async def review(draft: Draft, state: RunState, checker: Checker, *, ask_model: bool) -> Review:
    items = [_item(said, "answer", state) for said in draft.answer]
    items += [_item(said, "findings", state) for said in draft.findings]
    items += [_item(cell, "table", state) for cell in draft.table]
    items = [item for item in items if item.text and item.text.lower() != NOT_FOUND]

    unsettled = [item for item in items if not (item.fault or item.quoted)]
    claims = [_claim(item, state) for item in unsettled]
    digests = [claim.digest for claim in claims]
    if new := {key: claim for key, claim in zip(digests, claims, strict=True) if key not in state.judged}:
        judgements, usage = await checker.check(list(new.values()), ask_model=ask_model)
        state.budget.charge(usage)
        state.judged.update(zip(new, judgements, strict=True))
    for item, key in zip(unsettled, digests, strict=True):
        _apply(state.judged[key], item)
    return Review(draft, items)


def plain(text: str, allowed_links: str = "") -> str:
    """A model's text without links, citation marks or emphasis: those are for code to make."""
    text = _LINK.sub(r"\1", _IMAGE.sub("", text))
    text = _BARE_LINK.sub(lambda link: link[0] if link[0].strip("(<>)") in allowed_links else "", text)
    text = _EMPHASIS.sub(r"\2", _NUMBER_MARKS.sub("", _ID_MARKS.sub("", text)))
    return re.sub(r"\s+(?=[.,;](?:\s|$))", "", " ".join(text.split()))


def _item(
    source: DraftStatement | DraftCell, part: Literal["answer", "findings", "table"], state: RunState
) -> Item:
    ledger = state.ledger
    written = " ".join([*source.passage_ids, *_ID_MARKS.findall(source.text)])
    ids = [key for key in dict.fromkeys(re.findall(r"\b[pc]\d+\b", written.lower())) if ledger.knows(key)]
    evidence = ledger.passages_behind(ids)
    computations = [ledger.computations[key] for key in ids if key in ledger.computations]

    quoted_from = next((passage for passage in evidence if source.text.strip() in passage.text), None)
    if state.quoting and quoted_from:
        text = source.text.strip()
        return Item(source, part, text, text, evidence, [], {quoted_from.id: text}, quoted=True)

    text = plain(source.text, allowed_links=" ".join(passage.text for passage in evidence))
    claim = f"{plain(source.row)}, {plain(source.column)}: {text}" if isinstance(source, DraftCell) else text
    item = Item(source, part, text, claim, evidence, computations)
    if not (evidence or computations):
        item.check, item.fault = "removed", "It cites no passage that was read."
    return item


def _claim(item: Item, state: RunState) -> Claim:
    evidence = [_with_title(passage, state.ledger) for passage in item.evidence]
    evidence += [Passage(text=done.output, context=COMPUTED) for done in item.computations]
    question = cues.without_links(state.topic)
    return Claim(text=item.claim, evidence=evidence, question=question, inference=item.source.inference)


def _with_title(passage: Evidence, ledger: Ledger) -> Passage:
    source = ledger.sources[passage.url]
    dated = f"Published {source.published}" if source.published else ""
    context = "\n".join(filter(None, [source.title, dated, passage.context]))
    return Passage(text=passage.text, context=context, page=passage.page)


def _apply(judgement: Judgement, item: Item) -> None:
    for index, passage in enumerate(item.evidence):
        quote = judgement.quotes.get(index)
        if quote and quote in passage.text:
            item.quotes[passage.id] = quote
    # A conclusion rests on all its passages; a plain statement only on those that bear on it.
    if item.source.inference or item.computations or not item.quotes:
        item.quotes = {passage.id: item.quotes.get(passage.id, passage.text) for passage in item.evidence}

    if judgement.verdict == "supported":
        from_a_figure = any(passage.id in item.quotes and not passage.verbatim for passage in item.evidence)
        item.check = "inference" if item.source.inference or from_a_figure else "supported"
    else:
        item.check = "removed" if judgement.verdict == "contradicted" else "unverified"
        item.fault = judgement.reason
