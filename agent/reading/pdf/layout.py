"""Turns the lines of a PDF's pages into headings, paragraphs and tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from agent.reading.passages import Block
from agent.reading.pdf.grid import Grid, has_figures
from agent.reading.pdf.lines import SOFT_HYPHEN, Line

CAPTION = re.compile(r"(?i)(table|tabelle|tableau|tabla|exhibit|表)\s*[A-Z]?[\d.-]*\d[.:]?(\s|$)")
UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
BULLETS = tuple("•●▪■□◦")


class Layout:
    """Goes through the pages in order, since a section or a table can run on from one to the next."""

    def __init__(self) -> None:
        self.headings: list[tuple[float, str, int]] = []  # height, text, page
        self._section: tuple[str, ...] = ()
        self._table: tuple[int, tuple[str, ...]] = (0, ())  # the last one's width and scope
        self._margins: list[Line] = []

    def blocks(self, lines: list[Line], page: int) -> list[Block]:
        heights: Counter[int] = Counter()
        for line in lines:
            heights[round(line[0].height)] += len(line[0].text)
        body = max(heights, key=heights.__getitem__, default=0)
        margins = [*lines[:2], *lines[-2:]]
        running = {_shape(line) for line in margins} & {_shape(line) for line in self._margins}
        # A running header is kept the first time.
        repeated = {_text(line) for line in self._margins[:1] if len(line) == 1}
        if len(lines) > 5 and _text(lines[0]) in repeated:
            lines = lines[1:]
        self._margins = margins
        blocks: list[Block] = []
        for in_table, group in groupby(zip(_table_marks(lines), lines, strict=True), lambda pair: pair[0]):
            run = [line for _, line in group]
            blocks += self._rows(run, blocks) if in_table else self._prose(run, body, running, page)
        for block in blocks:
            block.page, block.text = page, block.text.translate(LIGATURES).replace(SOFT_HYPHEN, "-")
        return blocks

    def _prose(self, lines: list[Line], body: int, running: set[str], page: int) -> Iterator[Block]:
        follows_title = False
        for paragraph in _paragraphs(lines):
            text = join_lines([_text(line) for line in paragraph])
            first = paragraph[0][0]
            stands_out = first.bold or first.height > 1.2 * body
            is_title = len(text) < 120 and text[0].isalnum() and re.search(r"[^\W\d]{2}", text)
            if stands_out and is_title and not text[0].islower() and _shape(paragraph[0]) not in running:
                # As a term it stays in the passage's text, where a bold sentence belongs too.
                self._section = (*self._section[-1:], text) if follows_title else (text,)
                self.headings.append((first.height, text, page))
                follows_title = True
                yield Block(text, "term", scope=self._section)
            else:
                follows_title = False
                yield Block(text, scope=self._section)

    def _rows(self, lines: list[Line], before: Sequence[Block]) -> list[Block]:
        grid = Grid(lines)
        captions = [block.text for block in before[-4:] if CAPTION.match(block.text)][-1:]
        units = [block.text for block in before[-2:] if re.match(r"[(\[]|单位|單位|単位", block.text)]
        scope = tuple(dict.fromkeys((*self._section, *(text[:200] for text in captions + units))))
        width, earlier = self._table
        if width == grid.width and len(before) < 3 and not captions and not grid.header:
            scope = earlier
        blocks = list(grid.blocks(scope))
        self._table = grid.width, (*scope, grid.header) if grid.header else scope
        return blocks


def join_lines(lines: Sequence[str]) -> str:
    parts = [lines[0]]
    for line in lines[1:]:
        last = parts[-1]
        if last.endswith(SOFT_HYPHEN):
            is_compound = not line[0].islower() or "-" in last.rpartition(" ")[2] + line.partition(" ")[0]
            parts[-1] = last[:-1] + "-" * is_compound
        elif not (UNSPACED.match(last[-1]) and UNSPACED.match(line[0])) and not re.search(
            r"\w[-–]$", last[-2:]
        ):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def _text(line: Line) -> str:
    return " ".join(cell.text for cell in line)


def _shape(line: Line) -> str:
    return re.sub(r"\d+", "", _text(line))


def _table_marks(lines: Sequence[Line]) -> list[bool]:
    """Lines of several cells that come in company, with the labels and wrapped cells between them."""
    split = [
        index
        for index, line in enumerate(lines)
        if len(line) > 1 and not (len(line) == 2 and len(line[0].text) < 5 and line[1].is_prose)
    ]
    marks = [False] * len(lines)
    for first, second in pairwise(split):
        between = [line[0] for line in lines[first + 1 : second]]
        wrapped = len(between) < 3 or (len(between) < 8 and all(len(cell.text) < 20 for cell in between))
        ends = any(
            CAPTION.match(cell.text) or (cell.is_prose and cell.text.endswith(".")) for cell in between
        )
        is_loose_prose = len(between) > 0 and not (has_figures(lines[first]) or has_figures(lines[second]))
        if wrapped and not ends and not (is_loose_prose and any(cell.is_prose for cell in between)):
            marks[first : second + 1] = [True] * (second + 1 - first)
    return marks


def _paragraphs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    steps = sorted(above[0].bottom - below[0].bottom for above, below in pairwise(lines))
    usual = next((step for step in steps[len(steps) // 3 :] if step > 0), 0)
    paragraph = [lines[0]]
    for line in lines[1:]:
        if _breaks(paragraph, line, usual):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _breaks(paragraph: Sequence[Line], line: Line, usual_step: float) -> bool:
    above, first = paragraph[-1], line[0]
    height = above[0].height
    if abs(first.height - height) > height / 5 or first.text.startswith(BULLETS) or CAPTION.match(first.text):
        return True
    if first.text[0].islower() or above[-1].text.endswith(SOFT_HYPHEN):
        return False
    step = above[0].bottom - first.bottom
    if first.bold != above[0].bold or not 0 < step < min(1.3 * max(usual_step, height), 2.6 * height):
        return True
    right = max(other[-1].right for other in (line, *paragraph[-3:]))
    return right - above[-1].right > height * (3 if above[-1].text.endswith((".", "。", ":")) else 12)
