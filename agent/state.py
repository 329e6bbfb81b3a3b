"""A run as a value: versioned JSON that is saved after every step."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from agent import prompts, syntax
from agent.baseline import Baseline, RecheckState
from agent.budget import Budget
from agent.events import Event
from agent.models.protocol import Message, ToolCall
from agent.question import Memory, Question
from agent.reading.document import DocumentStore, MemoryDocumentStore
from agent.report.draft import Draft
from agent.report.erasure import without
from agent.report.ledger import Ledger, Source
from agent.report.report import Report
from agent.report.rulings import Ruling
from agent.report.types import EarlierResearch, Ending
from agent.report.wording import source_name
from agent.search.history.index import MessageIndex
from agent.search.provider import Filters, Hit
from agent.team_memory import Standing, TeamMemory

REMEMBERED_REPORTS = 8
REMEMBERED_PASSAGES = 300
REMEMBERED_CELLS = 1000  # of a calculation's rows; more are worked out again


class Branch(BaseModel):
    """One conversation with the model. A plain run has one; a deep run has another for each sub-question."""

    sub_question: str | None = None
    messages: list[Message] = []
    pending: list[ToolCall] = []  # asked for by the last message, and not run yet
    planned: bool = False
    misses: int = 0  # turns in a row in which nothing worked
    model: str | None = None  # that took the last turn
    passed_over: dict[str, str] = {}  # the models that it has given up on, and why
    done: bool = False
    last_turn: bool = False  # it has been told to conclude
    gaps: list[str] = []  # what a sub-question's branch could not establish
    failure: str | None = None


class ShownCorrection(BaseModel):
    standing: Standing
    bears: bool  # on the question for sure; else it is only near enough to be shown to the model


class RunState(BaseModel):
    version: Literal[2] = 2
    question: Question
    topic: str  # the question without its filters
    today: date
    named_sites: list[str] = []  # by the asker, so any page on them may be read
    filters: Filters = Filters()
    refresh: bool = False  # the question wants pages as they are now, not from a cache
    is_about_now: bool = False  # the model says so, and old sources are then worth a warning
    is_correction: bool = False  # the question rejects a source of the last report
    earlier_reports: list[Report] = []
    whole_reports: dict[int, Report] = {}  # by their place in those, where these readers get only a part
    changed_urls: list[str] = []  # remembered sources that have changed or gone since they were read
    closed_links: list[str] = []  # to chat messages that could not be had
    permissions: dict[str, str] = {}  # by all that the asker has said: what private things may be looked up
    withheld: list[str] = []  # from the web, since only private sources hold them
    not_sent: dict[str, list[str]] = {}  # the same, by the name of an MCP server
    server_faults: dict[str, str] = {}  # what went wrong with an MCP server, by its name
    server_errors: list[tuple[str, str]] = []  # a server's name and its words: no source, but private
    corrections: list[ShownCorrection] = []  # the team's, oldest first
    stands_alone: bool = False  # the question means the same in any thread
    researched: EarlierResearch | None = None
    lead_urls: list[str] = []  # what was cited then, and has been read afresh
    ledger: Ledger = Ledger()
    budget: Budget = Budget()

    main: Branch = Branch()
    branches: list[Branch] | None = None  # None until a deep question has been split
    steering: list[str] = []  # all that the asker has added during the run
    steering_heard: int = 0
    objections: set[str] = set()  # each is raised against a draft only once
    draft: Draft | None = None  # the latest, in case the run ends before it is repaired
    rulings: dict[str, Ruling] = {}  # by the claim's key, so that sending it again changes nothing
    phrases: dict[str, str] = {}  # code's own words, in the draft's language

    baseline: Baseline | None = None  # of a recheck: the last one, and the next once there is a report
    check: RecheckState | None = None  # while a recheck is under way

    quoting: str | None = None  # why quote mode has taken over, if it has
    model: str | None = None
    window_tokens: int | None = None  # how much input it takes, once that is known
    fallback_reason: str | None = None
    ending: Ending = "answered"
    limit: str | None = None  # which one cut the run short
    report: Report | None = None  # set when the run is over

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return (
            _state_of_version_2(stored) if isinstance(stored, dict) and stored.get("version") == 1 else stored
        )

    @property
    def asked(self) -> str:
        """All that the asker has said, the latest last."""
        return "\n".join(
            [*(report.question for report in self.earlier_reports), self.question.text, *self.steering]
        )

    @property
    def open_gaps(self) -> list[str]:
        """Of the branches or the last report. Code carries them on, unless the writer closes them."""
        if self.branches:
            return list(dict.fromkeys(gap for branch in self.branches for gap in branch.gaps))
        if not self.earlier_reports or self.question.task == "recheck":
            return []
        last = self.earlier_reports[-1].coverage
        return (last.note or "").splitlines() if last.gaps is None else last.gaps

    @property
    def source_urls(self) -> list[str]:
        """Of this run and of the thread's earlier reports."""
        earlier = (source.url for report in self.earlier_reports for source in report.sources)
        return list(dict.fromkeys([*self.ledger.sources, *earlier]))

    def without_file_names(self, text: str, instead: str = " ") -> str:
        """A file's name came with the file, and may be its secret."""
        for url in self.source_urls:
            text = text.replace(source_name(url), instead) if url.startswith("attachment:") else text
        return text

    def is_chat_link(self, url: str) -> bool:
        """The web has only a login page there."""
        known = [*self.closed_links, *(remark.url for remark in self.question.remarks if remark.url)]
        return _without_query(url) in map(_without_query, known)

    def hide_from_report(self, place: int, urls: set[str]) -> None:
        """For this run alone, since the next reader may have them. The store erases what is gone for all."""
        if urls:
            self.whole_reports.setdefault(place, self.earlier_reports[place])
            self.earlier_reports[place] = without(self.earlier_reports[place], urls)

    def stop(self) -> None:
        """Makes the next advance the last: it has what was found judged, and reports it."""
        self.ending = "stopped"

    def steer(self, text: str) -> None:
        """The next turn hears this. If the run ends first, it is among `unheard`."""
        self.steering.append(text)

    def hear(self) -> list[str]:
        """What the asker has added since the last turn."""
        unheard, self.steering_heard = self.unheard, len(self.steering)
        for text in unheard:
            self.admit(text)
        return unheard

    def admit(self, text: str) -> None:
        """Lets the run read the links and sites that the asker names."""
        self.ledger.seen_urls.update(syntax.links(text))
        self.named_sites += syntax.sites(text)

    def run_out(self, limit: str) -> None:
        self.ending, self.limit = "out_of_budget", limit

    @property
    def unheard(self) -> list[str]:
        return self.steering[self.steering_heard :]

    def memory(self) -> Memory:
        """What the thread keeps of a finished run: reports and evidence, never the model's transcript."""
        earlier = [self.whole_reports.get(place, each) for place, each in enumerate(self.earlier_reports)]
        reports = [*earlier, *filter(None, [self.report])][-REMEMBERED_REPORTS:]
        kept = self.ledger.model_copy(update={"sources": dict(self.ledger.sources)})
        for source in self.ledger.sources.values():
            if source.of_thread or source.audience == "channel" or source.url in kept.rejected_urls:
                kept.drop(source.url)
        cited = {citation.passage for report in reports for citation in report.citations}
        recent = set(list(kept.passages)[-REMEMBERED_PASSAGES:])
        hits = [hit for search in self.ledger.searches for hit in search.hits if not hit.is_transient]
        found: list[Hit | Source] = [*hits, *self.ledger.sources.values()]
        ledger = Ledger(
            sources={
                url: source.model_copy(update={"earlier": True})
                for url, source in kept.sources.items()
                if source.status == "read"
            },
            passages={
                key: passage
                for key, passage in kept.passages.items()
                if key in recent or passage.text in cited
            },
            computations={
                key: done.model_copy(update={"rows": None})
                if done.rows and done.rows.total * len(done.rows.columns) > REMEMBERED_CELLS
                else done
                for key, done in kept.computations.items()
            },
            seen_urls={hit.url for hit in hits},
            public_urls={each.url for each in found if each.audience == "everyone"},
            rejected_urls=self.ledger.rejected_urls,
            ids_used=self.ledger.ids_used,
        )
        return Memory(reports=list(map(_without_values, reports)), ledger=ledger)


def _without_values(report: Report) -> Report:
    """A follow-up needs only to know which files there were, and what they were made from."""
    datasets = [each.model_copy(update={"rows": []}) for each in report.datasets]
    charts = [each.model_copy(deep=True, update={"labels": [], "positions": []}) for each in report.charts]
    for series in (series for chart in charts for series in chart.series):
        series.values = []
    return report.model_copy(update={"datasets": datasets, "charts": charts})


def _without_query(url: str) -> str:
    """Slack adds the thread to the permalink of a reply."""
    return url.partition("#")[0].partition("?")[0]


async def _keep_in_memory(state: RunState) -> None:
    pass


@dataclass(frozen=True)
class RunHooks:
    """What a run is given by whoever runs it."""

    shelf: DocumentStore = field(default_factory=MemoryDocumentStore)
    emit: Callable[[Event], None] = lambda event: None
    # Called after every step. Branches of a deep run call it concurrently: the last call must win.
    save: Callable[[RunState], Awaitable[None]] = _keep_in_memory
    history: MessageIndex | None = None
    team: TeamMemory | None = None


Json = dict[str, Any]


def _state_of_version_2(state: Json) -> Json:
    """Version 1's drafts were lists of statements and cells, and its verdicts came from rules."""
    for branch in [state.get("main") or {}, *(state.get("branches") or [])]:
        messages = branch.get("messages", [])
        if messages and messages[0]["role"] == "system":
            messages[0]["content"] = prompts.system(date.fromisoformat(state["today"]))
        for call in branch.get("pending", []):
            if call["name"] == "compile_report":
                with suppress(ValueError, TypeError, KeyError, AttributeError):  # the model is told, as ever
                    call["arguments"] = json.dumps(_draft(json.loads(call["arguments"], strict=False)))
    draft = state.get("draft") and _draft(state["draft"])
    # The writer gets its repair again, since the last one was asked for in the old form.
    return state | {"version": 2, "draft": draft, "objections": []}


def _draft(old: Json) -> Json:
    def cited(said: Json) -> str:
        return " ".join(said.get("text", "").split()) + "".join(
            f"[{key}]" for key in said.get("passage_ids", [])
        )

    def row(cells: list[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    blocks = [" ".join(map(cited, old.get("answer", [])))]
    cells: dict[str, dict[str, list[str]]] = {}
    for cell in old.get("table", []):
        cells.setdefault(cell["row"], {}).setdefault(cell["column"], []).append(cited(cell))
    if columns := list(dict.fromkeys(column for own in cells.values() for column in own)):
        rows = [
            [label, *("; ".join(own.get(column, [])) for column in columns)] for label, own in cells.items()
        ]
        blocks.append("\n".join(map(row, [["", *columns], ["---"] * (len(columns) + 1), *rows])))
    sections: dict[str, list[str]] = {}
    for said in old.get("findings", []):
        sections.setdefault(said.get("section", ""), []).append(f"- {cited(said)}")
    blocks += ["\n".join([f"### {heading}"] * bool(heading) + lines) for heading, lines in sections.items()]
    kept = {name: old[name] for name in ("gaps", "clarifying_question") if name in old}
    return kept | {"markdown": "\n\n".join(filter(None, blocks))}
