"""Numbers citations, and cuts their quotes and cells from the stored text."""

import re
from collections.abc import Iterator, Sequence

from agent.checks.exact import Figure, figures
from agent.reading.document import THREAD
from agent.report.cited import stands_alone
from agent.report.ledger import Evidence, Ledger
from agent.report.types import Citation, CitedCell
from agent.report.wording import link_to

_Key = tuple[str, str]  # a passage's id, and the quote if that has a number to itself


class Citations:
    """One number per passage, in the order of first use."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._spans: dict[_Key, tuple[int, int]] = {}
        self._cells: dict[_Key, list[CitedCell]] = {}

    def cite(self, passage_id: str, text: str, statement: str = "") -> int:
        """A second quote from the same passage widens the first."""
        return self._cite((passage_id, ""), text, statement)

    def cite_alone(self, passage_id: str, text: str) -> int:
        """For a quote that is shown beside its claim, where other sentences would mislead.

        All figures of a row are named, since the claim may have taken one from the wrong column.
        """
        return self._cite((passage_id, text), text, statement=text)

    def number(self, passage_id: str) -> int:
        return list(self._spans).index((passage_id, "")) + 1

    @property
    def urls(self) -> set[str]:
        """Of the cited sources."""
        return {self._ledger.passages[passage_id].url for passage_id, _ in self._spans}

    def listed(self) -> list[Citation]:
        return [self._citation(key, *span) for key, span in self._spans.items()]

    def _cite(self, key: _Key, text: str, statement: str) -> int:
        passage = self._ledger.passages[key[0]]
        start = passage.text.index(text)
        end = start + len(text)
        cells = self._cells.setdefault(key, [])
        cells += [cell for cell in _cells_given(statement, passage, start, end) if cell not in cells]
        known_start, known_end = self._spans.get(key, (start, end))
        self._spans[key] = (min(start, known_start), max(end, known_end))
        return list(self._spans).index(key) + 1

    def _citation(self, key: _Key, start: int, end: int) -> Citation:
        passage = self._ledger.passages[key[0]]
        source, text = self._ledger.sources[passage.url], passage.text[start:end]
        cited = Citation(
            url=passage.cited_as(source.url),
            title=source.title,
            quote=text,
            link=link_to(source.copy_url or source.url, text, passage.page),
            page=passage.page,
            context=passage.context,
            passage=passage.text,
            cells=self._cells[key],
            published=source.published,
            read_at=source.read_at,
            paper=source.paper,
            archived=source.archived,
            verbatim=passage.verbatim,
        )
        if source.digest and stands_alone(source.url, [passage]):
            cited.digest = source.digest
        if posted := passage.posted:
            cited.author, cited.link = posted.author, posted.url or source.url
            cited.published = posted.at.date() if posted.at else cited.published
            cited.title = posted.author if source.url == THREAD else cited.title
            cited.title = f"#{posted.channel}" if posted.channel else cited.title
            cited.channel = posted.channel if source.audience == "channel" else ""
        return cited


def _cells_given(statement: str, passage: Evidence, start: int, end: int) -> Iterator[CitedCell]:
    """The cells of the rows from `start` to `end` whose value the statement gives."""
    for part in passage.tables if statement else ():
        for row in part.rows:
            if row.end <= start or end <= row.start:
                continue
            label = ": ".join(filter(None, [row.group.rstrip(":"), row.cells[0]]))
            for column, value in list(zip(part.columns, row.cells, strict=False))[1:]:
                if column and is_value_of(value, f"{part.unit}\n{column}", figures(statement)):
                    yield CitedCell(row=label, column=column, value=value, unit=part.unit)


def is_value_of(cell: str, unit: str, said: Sequence[Figure]) -> bool:
    """Whether one of these figures may have been read off the cell."""
    digits = re.sub(r"\D", "", cell).lstrip("0")
    # Reading a figure is slow, and rounding moves its first two digits by one at most.
    near = [
        figure
        for figure in said
        if _may_round_to(digits, re.sub(r"\D", "", figure.text).strip("0")) or figure.days
    ]
    return any(figure.follows_from(own) for figure in near for own in figures(cell, unit))


def _may_round_to(exact: str, rounded: str) -> bool:
    if len(exact) < 2 or len(rounded) < 2:
        return True
    return abs(int(exact[:2]) - int(rounded[:2])) <= 1
