"""A report as its writer proposes it, and its Markdown as a tree of sentences and cells with passage ids.

The Markdown can bring no link, image or HTML.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise
from typing import Literal, TypeVar

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pydantic import BaseModel, Field

from agent.report.rulings import Quote
from agent.report.tree import Block, Code, Grid, Items, Quotation, Rule, Span, Text
from agent.text.sentences import sentences

T = TypeVar("T")


class Repair(BaseModel):
    statement: int = Field(description="The number that it was returned with.")
    markdown: str = Field(default="", description="What takes its place, with ids. Empty removes it.")


class WantedFile(BaseModel):
    kind: Literal["csv", "xlsx", "bar", "line"]
    of: str = Field(
        default="",
        description="The id of a result with `return_rows`, or, except for a chart, of a passage whose whole "
        "table is wanted. Or a table in `markdown`, by its number: 1 is the first.",
    )
    title: str = Field(description="What it holds, with no finding.")
    columns: list[str] = Field(
        default=[],
        description="Of a chart: that of the labels, then those of values. Every row is drawn, a total too.",
    )

    @property
    def id(self) -> str:
        return found[0] if (found := _ID.search(self.of.lower())) else ""

    @property
    def table_number(self) -> int | None:
        return int(found[0]) if not self.id and (found := re.search(r"[0-9]{1,4}", self.of)) else None

    def chosen(self, tables: list[T]) -> list[T]:
        """Of those in `markdown`. All, if it names none."""
        return tables if (number := self.table_number) is None else tables[number - 1 : number]


class Draft(BaseModel):
    markdown: str = Field(default="", description="The answer, with an id such as [p3] after each fact.")
    gaps: list[str] = Field(
        default=[],
        description="What the asker wanted that the sources do not give, each in one short sentence. They "
        "are shown in a note, so leave them out of `markdown`. Usually none.",
    )
    unanswered: bool = Field(
        default=False, description="True if the sources do not give the main thing asked for."
    )
    language: str = Field(
        default="en", description='The code of the language that you write in, such as "de".'
    )
    closed_gaps: list[int] = Field(
        default=[],
        description="Numbers of listed open gaps that are now filled, or do not bear on this answer.",
    )
    files: list[WantedFile] = Field(
        default=[], max_length=6, description="Only if data as a file, or a chart, is asked for."
    )
    repairs: list[Repair] = Field(default=[], description="Only when statements were returned to you.")
    clarifying_question: str = Field(
        default="", description="Alone, and only if the question cannot be researched as it is."
    )


class Excerpts(BaseModel):
    """What quote mode proposes. These are the sources' own words, so they need no judge."""

    answer: list[Quote] = []
    findings: list[Quote] = []
    gaps: list[str] = []
    message: str | None = None  # in place of quotes


CODE_SHOWN = 2000  # characters of a code block, to the judge

_OFF = ["link", "image", "reference", "autolink", "html_inline", "html_block"]
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable([*_OFF, "inline"])
_INLINE = MarkdownIt("commonmark", {"html": False}).enable("strikethrough").disable(_OFF)
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}
_ID = re.compile(r"[pc]\d+")
_TARGET = r"\((?:\w+:|[/\#]|www\.)(?:[^()\n]|\([^()\s]{0,99}\)){0,999}+\)"
_MARK = rf"""(?:\[\[|[\[【［])\^?[pc]\d+(?:\ ?[-–,;，、\ ]\ ?[pc]\d+)*+
    (?:[-–,;:][^\[\]\n]{{1,30}}?)?(?:\]\]|[\]】］])(?:{_TARGET})?"""
_MARKS = rf"{_MARK}(?:[,;，、]?\ ?{_MARK})*+"
_URL = r"(?<![a-z])(?:[a-z]{2,10}://|www\.)[^\s<>\[\u3000-\uffef]*[^\s<>\[\u3000-\uffef.,;:!?)]"
_NOT_TEXT = re.compile(
    rf"""\ ?(?P<ids>\({_MARKS}\)|(?:(?<=[.!?])|(?<=[.!?]\ )){_MARKS}\.(?!\S)|{_MARKS})
    | \ ?!\[[^\[\]\n]{{0,300}}\]\([^()\n]{{0,999}}\)
    | \[(?P<kept>[^\[\]\n]{{0,300}})\]{_TARGET}
    | (?:(?<!=)\ |(?<=[.,;])|^)(?:\[\^?\d\d?\])++(?!\()  # would pass for a source's number
    | \ ?(?P<open>[<(])?(?P<url>{_URL})(?(open)[>)])""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_STOP = re.compile(r"""[.!?]["”)]?(?=\s)|\n""")
_CAPTION = re.compile(r"(?:\w+ ?[:：]\.?)?")  # what is left of "Source: [p3]"
_BULLET = re.compile(r"^(?:[-*+]|\d{1,3}[.)]) +")

_Letter = tuple[str, frozenset[str]]  # a character and its styles


@dataclass
class Sentence:
    """Or the whole of a cell or heading."""

    spans: list[Span]
    ids: list[str]
    gap: str = " "  # before the next one

    @property
    def text(self) -> str:
        return " ".join("".join(span.text for span in self.spans).split())


@dataclass
class Part:
    """A paragraph, heading or cell. Its node stays empty until the sentences have been judged."""

    node: Text
    sentences: list[Sentence]
    section: str  # the heading that it stands under
    lead_in: str = ""  # the paragraph or code before it
    grid: Grid | None = None
    row: int = 0  # in the grid, whose header is row 0
    column: int = 0
    labels: tuple[str, str] = ("", "")  # of a cell's row and column

    @property
    def text(self) -> str:
        return _joined(self.sentences)


@dataclass
class Parsed:
    blocks: list[Block] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)

    def numbered(self) -> Iterator[tuple[int, Part, Sentence]]:
        placed = ((part, sentence) for part in self.parts for sentence in part.sentences)
        return ((number, part, sentence) for number, (part, sentence) in enumerate(placed, 1))


def parse(markdown: str, repairs: Sequence[Repair] = (), known_links: str = "") -> Parsed:
    """An address stays, as plain text, only if `known_links` holds it."""
    parser = _Parser(repairs, known_links)
    return Parsed(parser.blocks(_nodes(markdown)), parser.parts)


def plain(text: str) -> str:
    """A model's words on one line, without links, ids or emphasis."""
    return _joined(_sentences(text, "", whole=True))


class _Parser:
    def __init__(self, repairs: Sequence[Repair], known_links: str) -> None:
        self.parts: list[Part] = []
        self._repairs = {repair.statement: _BULLET.sub("", repair.markdown.strip()) for repair in repairs}
        self._known_links = known_links
        self._numbers = count(1)
        self._section = ""

    def blocks(self, nodes: Sequence[SyntaxTreeNode], lead_in: str = "") -> list[Block]:
        found: list[Block] = []
        for place, node in enumerate(nodes):
            if node.type == "fence" and node.info in ("markdown", "md") and " [p" in node.content:
                found += self.blocks(_nodes(node.content), lead_in)  # prose, which has to be judged
            elif ids := _ids_of_a_caption(nodes, place):
                self._add(Text(), [Sentence([], ids)])
            else:
                found.append(self._block(node, lead_in))
                if isinstance(last := found[-1], Code):  # what follows may describe it
                    lead_in = f"The writer's code:\n{last.text[:CODE_SHOWN]}"
                elif node.type == "paragraph":
                    lead_in = self.parts[-1].text
        return found

    def _block(self, node: SyntaxTreeNode, lead_in: str) -> Block:
        match node.type:
            case "paragraph":
                return self._add(Text(), self._read(node, whole=False), lead_in).node
            case "heading":
                part = self._add(Text(kind="heading", level=int(node.tag[1])), self._read(node, whole=True))
                self._section = part.text
                return part.node
            case "bullet_list" | "ordered_list":
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                return Items(
                    start=start, items=[self.blocks(item.children, lead_in) for item in node.children]
                )
            case "blockquote":
                return Quotation(blocks=self.blocks(node.children, lead_in))
            case "table":
                return self._grid([row.children for half in node.children for row in half.children], lead_in)
            case "fence" | "code_block":
                language = re.match(r"[\w+#.-]*", node.info.strip())
                return Code(text=node.content.rstrip("\n"), language=language[0][:20] if language else "")
        return Rule()

    def _grid(self, rows: list[list[SyntaxTreeNode]], lead_in: str) -> Grid:
        cells = [[self._read(cell, whole=True) for cell in row] for row in rows]
        # Ids on the line under a table are parsed as its last row.
        last = [sentence for cell in cells[-1] for sentence in cell]
        under = [key for each in last for key in each.ids] if cells[1:] and _is_a_caption(last) else []
        cells = cells[:-1] if under else cells
        _fold_columns_of_ids(cells)
        cells = [[self._repaired(cell, whole=True) for cell in row] for row in cells]
        grid = Grid(header=[Text() for _ in cells[0]], rows=[[Text() for _ in row] for row in cells[1:]])
        for r, nodes in enumerate([grid.header, *grid.rows]):
            for c, node in enumerate(nodes):
                labels = (_joined(cells[r][0]), _joined(cells[0][c]))
                self.parts.append(Part(node, cells[r][c], self._section, lead_in, grid, r, c, labels))
        if under:
            self._add(Text(), [Sentence([], under)])
        return grid

    def _read(self, node: SyntaxTreeNode, *, whole: bool) -> list[Sentence]:
        return _sentences(node.children[0].content, self._known_links, whole=whole)

    def _add(self, node: Text, written: list[Sentence], lead_in: str = "") -> Part:
        repaired = self._repaired(written, whole=node.kind == "heading")
        self.parts.append(Part(node, repaired, self._section, lead_in))
        return self.parts[-1]

    def _repaired(self, written: list[Sentence], *, whole: bool) -> list[Sentence]:
        """Counts as `Parsed.numbered` did when the statements were returned."""
        found: list[Sentence] = []
        for sentence in written:
            repair = self._repairs.get(next(self._numbers))
            found += [sentence] if repair is None else _sentences(repair, self._known_links, whole=whole)
            if found and (repair != "" or "\n" in sentence.gap):
                found[-1].gap = sentence.gap
        return found


def _nodes(markdown: str) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(_BLOCKS.parse(markdown)).children


def _ids_of_a_caption(nodes: Sequence[SyntaxTreeNode], place: int) -> list[str]:
    """Of a line such as "Source: [p3]" under a table or code block. Code writes that line itself."""
    is_under = place > 0 and nodes[place - 1].type in ("table", "fence")
    leads_on = any(node.type not in ("paragraph", "heading", "hr") for node in nodes[place + 1 : place + 2])
    if nodes[place].type != "paragraph" or not is_under or leads_on:
        return []
    said = _sentences(nodes[place].children[0].content, "", whole=True)
    return said[0].ids if said and _is_a_caption(said) else []


def _is_a_caption(said: list[Sentence]) -> bool:
    return bool(_CAPTION.fullmatch(_joined(said).strip()))


def _fold_columns_of_ids(cells: list[list[list[Sentence]]]) -> None:
    """A column of nothing but ids is the sources of its rows."""
    columns = list(zip(*cells[1:], strict=True))
    places = [n for n, column in enumerate(columns) if any(column) and not any(map(_joined, column))]
    for row in cells if len(places) < len(columns) else []:
        ids = [key for n in reversed(places) for sentence in row.pop(n) for key in sentence.ids]
        for sentence in [sentence for cell in row[1:] or row for sentence in cell]:
            sentence.ids = sentence.ids or ids


def _joined(said: list[Sentence]) -> str:
    return " ".join(sentence.text for sentence in said)


def _sentences(markdown: str, known_links: str, *, whole: bool) -> list[Sentence]:
    """Each takes the ids that stand in it, or between it and the next."""
    letters, marks = _without_marks(list(_letters(markdown)), known_links)
    text = _masked(letters)
    bounds = list(_bounds(text, [] if whole else _cuts(text, {place for place, _ in marks}), whole=whole))
    if not bounds:
        return [Sentence([], [key for _, key in marks])] if marks else []
    found, waiting = [], deque(marks)
    for (start, end), (following, _) in pairwise([*bounds, (len(text), 0)]):
        ids = []
        while waiting and waiting[0][0] <= following:
            ids.append(waiting.popleft()[1])
        gap = text[end:following] if following < len(text) else " "
        found.append(Sentence(_spans(letters[start:end]), list(dict.fromkeys(ids)), gap))
    return found


def _cuts(text: str, marked: set[int]) -> list[int]:
    """Ends that the words alone do not show: a stop with an id, as in "the U.S. [p3] It", and a new line."""
    return [
        stop.end()
        for stop in _STOP.finditer(text)
        if (stop[0] == "\n" and not text[stop.end() : stop.end() + 1].islower())
        or stop.start() in marked
        or (stop.end() in marked and not text[stop.end() + 1 : stop.end() + 2].islower())
    ]


def _bounds(text: str, cuts: list[int], *, whole: bool) -> Iterator[tuple[int, int]]:
    end = 0
    for left, right in pairwise([0, *cuts, len(text)]):
        for piece in filter(None, [text.strip()] if whole else sentences(text[left:right])):
            start = text.index(piece, end)
            end = start + len(piece)
            yield start, end


def _without_marks(letters: list[_Letter], known_links: str) -> tuple[list[_Letter], list[tuple[int, str]]]:
    """And each id, with the place in what is left at which it stood."""
    kept: list[_Letter] = []
    marks: list[tuple[int, str]] = []
    end = 0
    for found in _NOT_TEXT.finditer(_masked(letters)):
        kept += letters[end : found.start()]
        end = found.end()
        if found["ids"]:
            marks += [(len(kept), key) for key in _ID.findall(re.sub(_TARGET, "", found["ids"].lower()))]
        elif found["kept"]:
            kept += _without_marks(letters[slice(*found.span("kept"))], known_links)[0]
        elif found["url"] and found["url"] in known_links:
            kept += letters[found.start() : end]
    return kept + letters[end:], marks


def _letters(markdown: str) -> Iterator[_Letter]:
    depths: Counter[str] = Counter()
    for token in _INLINE.parseInline(markdown)[0].children or []:
        if token.tag in _STYLES:
            depths[_STYLES[token.tag]] += token.nesting
            continue
        styles = frozenset(+depths)
        if token.type == "code_inline":
            text, styles = token.content, styles | {"code"}
        else:
            text = "\n" if token.type.endswith("break") else re.sub(r"<br ?/?>", "\n", token.content)
        yield from ((letter, styles) for letter in text)


def _masked(letters: list[_Letter]) -> str:
    """Nothing in code is an id, a link or the end of a sentence."""
    text = "".join("X" if "code" in styles else letter for letter, styles in letters)
    return re.sub(r"[.!?…](?=[.!?…]{4})", "X", text)  # an endless row of stops is slow to split


def _spans(letters: list[_Letter]) -> list[Span]:
    return [
        Span.model_validate({"text": "".join(letter for letter, _ in run), **dict.fromkeys(styles, True)})
        for styles, run in groupby(letters, key=lambda letter: letter[1])
    ]
