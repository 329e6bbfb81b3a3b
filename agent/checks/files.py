"""Makes the datasets and charts that a draft asks for. The writer names evidence, and code copies it."""

import asyncio
from collections.abc import Sequence

from agent.checks.citations import Citations
from agent.checks.review import Review
from agent.reading.document import DocumentStore
from agent.reading.table_view import padded, whole_table
from agent.report.draft import WantedFile, plain
from agent.report.ledger import Evidence, Ledger
from agent.report.plotting import Kind, NoChart, chart_of
from agent.report.report import Report
from agent.report.rulings import Ruling
from agent.report.tables import JudgedTable
from agent.report.types import Chart, Dataset, SheetFormat, within_limits
from agent.report.wording import source_name
from agent.state import RunState
from agent.text.words import language_of

OFFERED_TABLES = 3

SourceTables = dict[str, Dataset]  # by the id of a passage in each; `origin` is that of its first passage


async def source_tables(ids: Sequence[str], ledger: Ledger, shelf: DocumentStore) -> SourceTables:
    """The whole table of each of these passages that is part of one."""
    found = {}
    for passage in [ledger.passages[key] for key in ids if key in ledger.passages]:
        source = ledger.sources[passage.url]
        document = await shelf.get(source.digest or "") if passage.verbatim else None
        if document and (table := await asyncio.to_thread(whole_table, document, passage)):
            width = max(map(len, [table.header, *table.rows]))
            found[passage.id] = Dataset(
                title=source.title or source_name(source.url),
                columns=padded(table.header, width),
                rows=within_limits([list(padded(row, width)) for row in table.rows]),
                total=len(table.rows),
                unit=table.unit,
                language=language_of(f"{table.start.context} {document.text[:3000]}"),
                origin=ledger.record_passage(source.url, table.start).id,
            )
    return found


async def offer_quoted_tables(report: Report, state: RunState, shelf: DocumentStore) -> None:
    """With no model to ask for one, a table whose row is quoted can be had whole."""
    ledger = state.ledger
    passages = {(each.cited_as(each.url), each.text): each for each in ledger.passages.values()}
    numbers = {
        passage.id: number
        for number, cited in enumerate(report.citations, 1)
        if (passage := passages.get((cited.url, cited.passage))) and _is_in_a_table(cited.quote, passage)
    }
    tables: dict[tuple[str, tuple[str, ...]], Dataset] = {}
    for key, table in (await source_tables(list(numbers)[:OFFERED_TABLES], ledger, shelf)).items():
        table.citations = [numbers[key]]
        tables.setdefault((table.origin, tuple(table.columns)), table)
    report.datasets = list(tables.values())


def _is_in_a_table(quote: str, passage: Evidence) -> bool:
    start = passage.text.find(quote)
    rows = (row for part in passage.tables for row in part.rows)
    return any(row.start < start + len(quote) and start < row.end for row in rows)


class _NotMade(Exception):
    """The message says why, to the writer and to the reader."""


class Files:
    def __init__(
        self,
        review: Review,
        copied: SourceTables,
        written: list[JudgedTable],
        ledger: Ledger,
        citations: Citations,
    ) -> None:
        self._copied, self._written, self._ledger, self._citations = copied, written, ledger, citations
        self.datasets: list[Dataset] = []
        self.charts: list[Chart] = []
        self.tables_asked_as: SheetFormat | None = None
        self.faults: list[str] = []
        for wanted, ruling in zip(review.draft.files, review.titles, strict=True):
            # Only what the judge has passed is shown, so a title can carry no claim of its own.
            title = plain(wanted.title) if ruling.verdict in ("supported", "inference", "no_fact") else ""
            try:
                if wanted.kind == "bar" or wanted.kind == "line":
                    self.charts.append(self._chart(wanted, ruling, title))
                elif wanted.id:
                    self._keep(self._dataset(wanted, ruling, title)).asked_as = wanted.kind
                else:
                    self._require_a_table()
                    self.tables_asked_as = wanted.kind
            except (_NotMade, NoChart) as fault:
                self.faults.append(str(fault))

    def _chart(self, wanted: WantedFile, ruling: Ruling, title: str) -> Chart:
        kind: Kind = "line" if wanted.kind == "line" else "bar"
        if wanted.id in self._ledger.passages:
            raise NoChart("a chart is drawn from a table in the answer or from a calculation's rows")
        if wanted.id:
            data = self._calculated(wanted.id, ruling, title)
            chart = chart_of(data, kind, wanted.columns, title)
            chart.citations = self._keep(data).citations
            return chart
        self._require_a_table()
        charts, faults = [], []
        for table in wanted.chosen(self._written):
            try:
                charts.append(chart_of(table, kind, wanted.columns, title))
            except NoChart as fault:
                faults.append(fault)
        if charts[1:]:  # the first might stand under the title of the second
            raise NoChart("several tables fit it, and it names none by its number")
        if not charts:
            raise faults[0] if faults else NoChart(f"the answer has no table {wanted.table_number}")
        return charts[0]

    def _require_a_table(self) -> None:
        if not self._written:
            raise _NotMade("the answer holds no table")

    def _dataset(self, wanted: WantedFile, ruling: Ruling, title: str) -> Dataset:
        if wanted.id not in self._ledger.passages:
            return self._calculated(wanted.id, ruling, title)
        if not (table := self._copied.get(wanted.id)):
            raise _NotMade("its passage is no part of a table with a header")
        return table.model_copy(update={"title": title or table.title})

    def _calculated(self, key: str, ruling: Ruling, title: str) -> Dataset:
        if not (done := self._ledger.computations.get(key)):
            raise _NotMade("the evidence that it names is not at hand")
        if not done.rows:
            raise _NotMade("its calculation has no rows at hand")
        if ruling.is_copy or ruling.verdict not in ("supported", "inference"):
            raise _NotMade("its calculation did not pass the check")
        return done.rows.model_copy(update={"title": title or ", ".join(done.rows.columns), "origin": key})

    def _keep(self, data: Dataset) -> Dataset:
        """Once, though it is both a file and a chart."""
        for known in self.datasets:
            if (known.origin, known.columns) == (data.origin, data.columns):
                return known
        behind = self._ledger.passages_behind([data.origin])
        data.citations = [self._citations.cite(each.id, each.text) for each in behind]
        self.datasets.append(data)
        return data
