"""A page's tables, with their columns and headers, told from where the cells lie."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.reading.passages import Block, Table
from agent.reading.pdf.lines import SOFT_HYPHEN, Cell, Line, by_height
from agent.reading.tables import (
    CURRENCY_SIGNS,
    LONGEST_HEADER,
    YEAR,
    is_header,
    merge_headers,
    row_text,
    unit_in,
)

LONGEST_LABEL = 200  # a longer one is a column of prose that runs beside the table
_AMOUNT = re.compile(r"[$€£¥] ?[1-9]|\d ?%.*\d")
_NOTE_MARK = re.compile(r"(?:\(\w\),? ?)+")


def has_figures(line: Line) -> bool:
    texts = [cell.text for cell in _with_marks_joined(line)]
    years = sum(YEAR.fullmatch(text) is not None for text in texts)  # a header may hold "21/20" beside them
    return not is_header(texts) and years <= max(2, len(texts) / 2)


class Grid:
    def __init__(self, lines: Sequence[Line]) -> None:
        lines = [_with_signs_moved(_with_marks_joined(line)) for line in lines]
        first_data = next((index for index, line in enumerate(lines) if has_figures(line)), 0)
        while first_data and _is_row_of_amounts(lines[first_data - 1], lines[first_data]):
            first_data -= 1
        depth = len(by_height([cell for line in lines[:first_data] for cell in line]))
        top = first_data if depth <= 20 and any(map(has_figures, lines)) else _first_row(lines)
        while top > 1 and _is_label(lines[top - 1], lines[first_data]):
            top -= 1
        self._head = by_height([cell for line in lines[:top] for cell in line])
        self._body = _with_labels_joined(lines[top:])
        self._edges = _column_edges(self._body)
        self.width = len(self._edges)
        self.corner = [cell.text for row in self._head for cell in row]  # a unit may stand anywhere in it
        self.columns = self._names()

    def is_aligned_with(self, other: "Grid") -> bool:
        pairs = zip(self._edges[1:], other._edges[1:], strict=False)
        return self.width == other.width and all(abs(mine[1] - theirs[1]) < 5 for mine, theirs in pairs)

    def blocks(self, scope: tuple[str, ...], table: Table) -> Iterator[Block]:
        if header := row_text(table.columns)[:LONGEST_HEADER]:
            scope = (*scope, header)
        if self._head:
            text = "\n".join(row_text(self._place(row) or [cell.text for cell in row]) for row in self._head)
            yield Block(text, "term", scope=scope, table=table)
        labels: list[Cell] = []  # those that the row is indented under
        for line in self._body:
            first, cells = line[0], self._place(line)
            if self._column_of(first) == 0:
                labels = [label for label in labels if label.left < first.left - 1]
            text = row_text(cells or [cell.text for cell in line])
            # What does not fit the columns is put under none of them.
            cells = cells or [text, *[""] * (self.width - 1)]
            group = labels[-1].text if labels else ""
            yield Block(text, "line", scope=scope, table=table, cells=cells, group=group)
            if len(line) == 1 and self._column_of(first) == 0:
                labels.append(first)

    def _names(self) -> list[str]:
        stack: list[list[str]] = []
        below: list[tuple[Cell, range]] = []
        for row in reversed(self._head):
            below = list(zip(row, self._spans(row, below), strict=True))
            texts = [""] * self.width
            for cell, span in sorted(below, key=lambda pair: -round(pair[0].bottom / 2)):
                for column in span:
                    texts[column] = f"{texts[column]} {cell.text}".strip()
            stack.insert(0, texts)
        names = [name if len(name) <= LONGEST_LABEL else "" for name in merge_headers(stack)]
        return [name.replace(f"{SOFT_HYPHEN} ", "") for name in names] if any(names) else []

    def _spans(self, row: Line, below: Sequence[tuple[Cell, range]]) -> list[range]:
        """The columns that each heading stands over: as many as can be, each centred under its own."""
        homes = [self._column_of(cell) for cell in row]
        if len(row) == self.width and not below:
            homes = list(range(self.width))
        alone = [range(home, home + 1) for home in homes]
        if len(set(homes)) < len(homes) or self.width < 3:
            return alone
        best: dict[int, tuple[float, list[range]]] = {0: (0, [])}  # by the first column that is still free
        for cell, own in zip(row, alone, strict=True):
            wrapped = [span for under, span in below if self._runs_on(cell, under, span)]
            left, right = self._edges[own.start]
            if own.start == 0 or (not below and left < (cell.left + cell.right) / 2 < right):
                wrapped = [own]
            options = [(0.0, wrapped[0])] if wrapped else [(0.0, own), *self._centred(cell, own.start)]
            reached: dict[int, tuple[float, list[range]]] = {}
            for free, (score, spans) in best.items():
                for gain, span in options:
                    if span.start >= free and score + gain > reached.get(span.stop, (-1, []))[0]:
                        reached[span.stop] = score + gain, [*spans, span]
            best = reached
        return max(best.values(), key=lambda found: found[0], default=(0, alone))[1]

    def _centred(self, cell: Cell, home: int) -> Iterator[tuple[float, range]]:
        edges = self._edges
        beside = (
            each for row in self._head for each in row if abs(each.bottom - cell.bottom) < 0.8 * cell.height
        )
        taken = {self._column_of(each) for each in beside} - {home}
        for first in range(max(1, home - 8), home + 1):
            for last in range(max(home, first + 1), min(self.width, home + 9)):
                right = edges[last][1]
                pitch = (right - edges[first][1]) / (last - first)
                # Figures are set flush right, so a column may begin well before them.
                start = min(edges[first][0], max(edges[first - 1][1], edges[first][1] - pitch))
                mirrored = cell.left + cell.right - right
                miss = max(start - mirrored, mirrored - edges[first][0], 0) / 2
                if miss < min(pitch / 5, 1.5 * cell.height) and taken.isdisjoint(range(first, last + 1)):
                    # The root favours even shares over one wide span.
                    yield (last - first) ** 0.5 - miss / pitch, range(first, last + 1)

    def _runs_on(self, cell: Cell, under: Cell, span: range) -> bool:
        """Whether these are two lines of one heading."""
        room = self._edges[span[-1]][1] - self._edges[max(span.start - 1, 0)][1]
        if span.start == 1 and span.stop < self.width:  # the labels' column ends anywhere
            room = min(room, len(span) * (self._edges[span.stop][1] - self._edges[span[-1]][1]))
        is_aligned = (
            min(abs(cell.left + cell.right - under.left - under.right), abs(cell.right - under.right)) < 3
        )
        is_close = cell.bottom - under.bottom < 1.2 * cell.height
        return is_aligned and is_close and cell.right - cell.left < 0.85 * room and not under.text.isdigit()

    def _place(self, line: Line) -> list[str]:
        """With blanks where cells are missing. Empty if two figures would share a column."""
        if len(line) == self.width == len({self._column_of(cell) for cell in line}):
            return [cell.text for cell in line]
        texts = [""] * self.width
        for cell in line:
            column = self._column_of(cell) if len(line) > 1 or has_figures(line) else 0
            if texts[column] and has_figures([cell]):
                return []
            texts[column] = f"{texts[column]} {cell.text}".strip()
        return texts

    def _column_of(self, cell: Cell) -> int:
        overlaps = [min(right, cell.right) - max(left, cell.left) for left, right in self._edges]
        return overlaps.index(max(overlaps))


def _first_row(lines: Sequence[Line]) -> int:
    """Of a table of words: the one after the first line of several cells."""
    return min(next((at for at, line in enumerate(lines) if len(line) > 1), 0) + 1, len(lines) - 1)


def _is_row_of_amounts(line: Line, below: Line) -> bool:
    """Such as "$4 to $5 billion": no figures, and yet no headings."""
    is_alike = len(line) == len(below) > 1 and line[0].left == below[0].left and not line[-1].bold
    return is_alike and all(_AMOUNT.search(cell.text) for cell in line[1:])


def _is_label(line: Line, row: Line) -> bool:
    """Over the first rows, and so no part of the header."""
    cell = line[0]
    is_left = cell.right < row[-1].left and cell.left < row[min(1, len(row) - 1)].left - 4 * cell.height
    return len(line) == 1 and is_left and not unit_in([cell.text])


def _column_edges(body: Sequence[Line]) -> list[tuple[float, float]]:
    """Those of the usual rows, and of any cells that lie clear of them."""
    counts = Counter(map(len, body))
    width = max(
        (width for width in counts if width > 1 and counts[width] * 5 >= len(body)), default=max(counts)
    )
    edges: list[tuple[float, float]] = []
    for line in sorted(body, key=lambda line: (len(line) != width, -len(line))):
        for cell in line if len(line) > 1 or not edges else ():
            met = [edge for edge in edges if edge[0] < cell.right and cell.left < edge[1]]
            if not met:
                edges.append((cell.left, cell.right))
            elif (
                len(met) == 1
                and sum(met[0][0] < other.right and other.left < met[0][1] for other in line) == 1
            ):
                edges[edges.index(met[0])] = min(met[0][0], cell.left), max(met[0][1], cell.right)
    edges.sort()
    # Labels that are indented differently are one column.
    values = [cell for line in body for cell in (line if has_figures(line[:1]) else line[1:])]
    while len(edges) > width and not any(edges[1][0] <= cell.left < edges[1][1] for cell in values):
        edges[:2] = [(edges[0][0], edges[1][1])]
    return edges


def _with_marks_joined(line: Line) -> Line:
    """A raised "(1)" belongs to the words before it, and is no negative figure."""
    joined = line[:1]
    for cell in line[1:]:
        last = joined[-1]
        if _NOTE_MARK.fullmatch(cell.text) and cell.left - last.right < last.height / 2:
            joined[-1] = replace(last, text=f"{last.text} {cell.text}")
        else:
            joined.append(cell)
    return joined


def _with_signs_moved(line: Line) -> Line:
    """A currency sign can lie nearer to the figure before it than to its own."""
    line = list(line)
    for at in range(len(line) - 1):
        text, _, sign = line[at].text.rpartition(" ")
        if (
            text
            and sign in CURRENCY_SIGNS
            and not line[-1].text.endswith(sign)
            and has_figures([replace(line[at], text=text)])
        ):
            line[at : at + 2] = (
                replace(line[at], text=text),
                replace(line[at + 1], text=f"{sign} {line[at + 1].text}"),
            )
    return line


def _with_labels_joined(lines: Sequence[Line]) -> list[Line]:
    """A label that wraps is one cell, in the row of its figures."""
    rows: list[Line] = []
    for line in lines:
        first = line[0]
        labels: list[Cell] = []
        if has_figures(line[:1]) and len(line) > 1:  # the figures may be drawn after all lines of their label
            while (
                (above := _lone_cell(rows))
                and above.right < first.left
                and above.bottom - first.bottom < 0.8 * first.height
            ):
                labels.insert(0, rows.pop()[0])
        elif (
            first.text[0].islower()
            and (above := _lone_cell(rows))
            and abs(above.left - first.left) < 4 * first.height
            and not above.text.endswith(":")
        ):
            labels, line = [rows.pop()[0], first], line[1:]
        if labels:
            text, right = " ".join(cell.text for cell in labels), max(cell.right for cell in labels)
            line = [replace(labels[0], text=text, right=right, bottom=labels[-1].bottom), *line]
        rows.append(line)
    return rows


def _lone_cell(rows: Sequence[Line]) -> Cell | None:
    return rows[-1][0] if rows and len(rows[-1]) == 1 else None


CAPTION = re.compile(r"(?i)(table|tabelle|tableau|tabla|exhibit|表)\s*[A-Z]?[\d.-]*\d[.:]?(\s|$)")
_NUMBERING = re.compile(r"(?:\w+ )?\w{1,3}\.")


def regions(lines: list[Line]) -> Iterator[tuple[bool, list[Line]]]:
    """The lines in runs, each with whether it is a table."""
    tables: list[tuple[int, int]] = []
    for start, end in _tables(lines):
        floor = max((last for first, last in tables if any(map(has_figures, lines[first:last]))), default=0)
        start = _header_start(lines, floor, start, end)
        while tables and tables[-1][1] > start:  # a part of this table's header
            start = min(start, tables.pop()[0])
        tables.append((start, end))
    done = 0
    for start, end in tables:
        if start > done:
            yield False, lines[done:start]
        yield True, lines[start:end]
        done = end
    if lines[done:]:
        yield False, lines[done:]


def _tables(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Lines of several cells that come in company, with the labels and wrapped cells between them."""
    split = [at for at, line in enumerate(lines) if len(line) > 1 and not _is_text(line, at < 3)]
    run: list[int] = []
    for at in split:
        if run and (_are_apart(lines, run[-1], at) or _has_new_header(lines, run, at)):
            if run[1:]:
                yield run[0], run[-1] + 1
            run = []
        run.append(at)
    if run[1:]:
        yield run[0], run[-1] + 1


def _is_text(line: Line, is_at_top: bool) -> bool:
    """An item of a list, a numbered heading, or a page's title with its owner's name beside it."""
    if len(line) != 2:
        return False
    first, second = line
    if len(first.text) < 5 and second.is_prose:
        return True
    if not (first.bold and second.bold) or has_figures(line[1:]):
        return False
    gap = (second.left - first.right) / first.height
    if _NUMBERING.fullmatch(first.text) and gap < 4:
        return True
    is_title = is_at_top and gap > 15 and first.text[0] != "(" and " " in first.text
    return is_title and second.is_prose and not any(map(str.isdigit, second.text))


def _are_apart(lines: Sequence[Line], first: int, second: int) -> bool:
    between, above = [line[0] for line in lines[first + 1 : second]], lines[first]
    is_data = has_figures(above)
    most = 5 if has_figures(lines[second]) else 3
    is_header = all(_is_right_of(cell, lines[second:]) for cell in between)
    if not is_header and len(between) >= (most if any(len(cell.text) >= 20 for cell in between) else 8):
        return True
    prose = [cell for cell in between if cell.is_prose and not _is_right_of(cell, lines[second:])]
    return (
        any(CAPTION.match(cell.text) for cell in between)
        or any(len(line) > 1 and line[0].bold for line in lines[first + 1 : second])
        or any(cell.text.endswith(".") or (is_data and cell.right > above[-1].left) for cell in prose)
        or (bool(prose) and not (is_data or has_figures(lines[second])))
    )


def _is_right_of(cell: Cell, following: Sequence[Line]) -> bool:
    """Of the labels of the next rows."""
    row = next((line for line in following[:12] if len(line) > 1 and has_figures(line)), None)
    return row is not None and cell.left > max(row[0].right, row[1].left - 6 * cell.height)


def _has_new_header(lines: Sequence[Line], run: list[int], at: int) -> bool:
    """In that line, or before it, since each heading may be drawn as a line of its own."""
    earlier = [lines[each] for each in run]
    lone = [line[0] for line in lines[run[-1] + 1 : at] if _is_right_of(line[0], lines[at:])]
    return any(_is_new_header(row, earlier) for row in [lines[at], *by_height(lone)] if row[1:])


def _is_new_header(line: Line, earlier: Sequence[Line]) -> bool:
    """Names of columns after rows of figures, set apart from a row of words by their type or place."""
    if has_figures(line) or not has_figures(earlier[-1]):
        return False
    if not all(any(map(str.isalnum, cell.text)) and len(cell.text) > 2 for cell in line[1:]):
        return False
    data = [row for row in earlier if has_figures(row)]
    values = min(row[1].left for row in data) - 6 * line[0].height
    has_no_label = line[0].left > max(values, min(row[0].right for row in data))
    is_bolder = all(cell.bold for cell in line[1:]) and not all(row[-1].bold for row in data)
    is_over_figures = 2 * sum(has_figures(row[-1:]) for row in data) > len(data)
    return is_over_figures and (
        has_no_label or is_bolder or line[0].text[0] == "(" or len(line) > max(map(len, earlier))
    )


def _header_start(lines: Sequence[Line], floor: int, start: int, end: int) -> int:
    """Takes in the headings over the columns of figures, which may each be drawn as a line of their own."""
    table = lines[start:end]
    cells = [cell for row in table for cell in row]
    middle = (min(cell.left for cell in cells) + max(cell.right for cell in cells)) / 2
    top, is_headless = max(cell.bottom for cell in cells), has_figures(table[0])
    reach = top  # with the labels that lie between the headings and the first figures
    for at in reversed(range(floor, start)):
        line = lines[at]
        cell, height = line[-1], line[-1].height
        is_far = not table[-1][0].bottom < cell.bottom < reach + (4 if is_headless else 3) * height
        if (
            is_far
            or start - at > 4
            or has_figures(line)
            or CAPTION.match(cell.text)
            or _is_text(line, at < 3)
        ):
            break
        is_title = abs((cell.left + cell.right) / 2 - middle) < 2 * height
        if not is_title and _is_right_of(cell, table):
            start, top, is_headless = at, max(top, cell.bottom), False
            reach = max(reach, top)
        elif len(cell.text) > 80 or not (is_headless or cell.bottom < top + 1.2 * height):
            break
        elif is_headless:
            reach = max(reach, cell.bottom)
    return start
