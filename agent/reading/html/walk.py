"""Flattens a tree into blocks of text, each of which remembers the element that it came from."""

import re
from dataclasses import dataclass, field

from agent.reading.html.table import is_data_table, read_table
from agent.reading.html.tree import Element, text_of
from agent.reading.passages import Block, Kind

INLINE = frozenset(
    {"a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em", "font", "i", "img"}
    | {"ins", "label", "mark", "nobr", "picture", "q", "ruby", "s", "small", "source", "span", "strike"}
    | {"strong", "sub", "sup", "time", "u", "var", "wbr"}
)
LITERAL = frozenset({"code", "kbd", "samp", "tt", "math"})
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BREAK = "\0"  # stands for <br> while white space is collapsed
EMPHASIS = frozenset({"b", "strong", "em", "i"})


@dataclass(slots=True)
class Box:
    """An element that breaks the flow of text. It holds the segments from `start` up to `end`."""

    tag: str
    names: str  # its class, id and role
    parent: int
    start: int
    end: int = 0
    images: int = 0


@dataclass(slots=True)
class Segment:
    """A paragraph or a whole table: the unit that is kept or dropped."""

    blocks: list[Block]
    text: str
    box: int
    linked: int = 0  # characters inside links
    emphasised: int = 0
    names: str = ""  # the classes of its inline elements
    links: list[tuple[str, str]] = field(default_factory=list)
    is_literal: bool = False  # code or a table


class Walk:
    def __init__(self, root: Element) -> None:
        self.boxes: list[Box] = []
        self.segments: list[Segment] = []
        self._box = -1
        self._parts: list[str] = []
        self._links: list[tuple[str, str]] = []
        self._names: list[str] = []
        self._linked = self._emphasised = self._level = 0
        self._href: str | None = None
        self._kind: Kind = "paragraph"
        self._scope: tuple[str, ...] = ()
        self._enter_box(root, "html")

    def _children(self, element: Element) -> None:
        parts = self._parts
        if text := element.text:
            parts.append(text)
        touching = False
        for child in element:
            tag = child.tag
            if tag in LITERAL:
                parts.append(text_of(child))
            elif tag in INLINE:
                # Neighbours with no text between them are nearly always set apart by the style sheet.
                if touching and tag in ("a", "span", "time", "label") and _starts_word(parts, child):
                    parts.append(" ")
                self._inline(child, tag)
            elif tag == "br":
                self._line_break()
            else:
                self._enter_box(child, tag)
            if tail := child.tail:
                parts.append(tail)
            touching = not tail

    def _inline(self, element: Element, tag: str) -> None:
        if tag == "img":
            self.boxes[self._box].images += 1
        elif tag == "sup" and self._parts and self._parts[-1][-1:].isdigit() and _is_number(element):
            self._parts.append("^")
        elif tag in EMPHASIS:
            self._emphasised += len(element.text or "")
        if names := element.get("class"):
            self._names.append(names)
        if tag != "a" or not (href := element.get("href")):
            self._children(element)
            return
        outer, self._href = self._href, href
        start, count = len(self._parts), len(self.segments)
        self._children(element)
        if label := "".join(self._parts[start if count == len(self.segments) else 0 :]).strip():
            self._links.append((href, label))
            self._linked += len(label)
        self._href = outer

    def _line_break(self) -> None:
        """Two in a row end a paragraph."""
        if "".join(self._parts[-2:]).rstrip().endswith(BREAK):
            self._flush()
        else:
            self._parts.append(BREAK)

    def _enter_box(self, element: Element, tag: str) -> None:
        self._flush()
        get = element.get
        names = f"{get('class', '')} {get('id', '')} {get('role', '')} {get('itemprop', '')}"
        box = Box(tag, names, self._box, len(self.segments))
        outer = self._box, self._kind, self._level, self._scope
        self._box = len(self.boxes)
        self.boxes.append(box)
        self._fill_box(element, tag)
        self._flush()
        box.end = len(self.segments)
        self._box, self._kind, self._level, self._scope = outer

    def _fill_box(self, element: Element, tag: str) -> None:
        if tag == "pre":
            for line_break in element.iter("br"):
                line_break.text = "\n"
            self._add([Block(text_of(element), scope=self._scope)], is_literal=True)
        elif tag == "table" and is_data_table(element):
            self._links = [(link.get("href", ""), text_of(link)) for link in element.iter("a")]
            self._linked = sum(len(label.strip()) for _, label in self._links)
            self._add(read_table(element, self._scope), is_literal=True)
        elif tag == "dt":
            self._kind = "term"
            self._parts.append(text_of(element))  # in one go: a signature has a span for each token
        else:
            if tag in HEADINGS:
                self._kind, self._level = "heading", HEADINGS[tag]
            elif tag in ("li", "tr") and self._kind != "heading":
                self._kind = "line"
            elif tag == "dd":
                self._scope = self._scope_of_description(element)
            self._children(element)

    def _scope_of_description(self, element: Element) -> tuple[str, ...]:
        term = next(element.itersiblings("dt", preceding=True), None)
        return self._scope if term is None else (*self._scope, _term_name(text_of(term)))

    def _flush(self) -> None:
        if not self._parts:
            return
        text = " ".join("".join(self._parts).split())
        self._parts.clear()
        if not (text or self._links or self._names or self._emphasised):
            return  # the white space between two tags, most of the time
        if BREAK in text:
            text = re.sub(f" ?{BREAK}[ {BREAK}]*", " " if self._kind == "heading" else "\n", text).strip()
        if self._href and text:
            self._links.append((self._href, text))
            self._linked = len(text)
        scope = (*self._scope, _term_name(text)) if self._kind == "term" else self._scope
        self._add([Block(text, self._kind, self._level, scope)] if text else [])

    def _add(self, blocks: list[Block], is_literal: bool = False) -> None:
        if blocks and (text := "\n".join([block.text for block in blocks])).strip():
            names = " ".join(self._names[:3])
            self.segments.append(
                Segment(
                    blocks, text, self._box, self._linked, self._emphasised, names, self._links, is_literal
                )
            )
        self._links, self._names, self._linked, self._emphasised = [], [], 0, 0


def _starts_word(before: list[str], element: Element) -> bool:
    last, first = before[-1][-1:] if before else "", text_of(element)[:1]
    if not (last.isalnum() and first.isalnum() and len(before[-1]) > 1):
        return False
    return element.tag == "a" or first.isupper() or first.isdigit() != last.isdigit()


def _is_number(element: Element) -> bool:
    return text_of(element).lstrip("-−")[:1].isdigit()


def _term_name(term: str) -> str:
    """A long signature is known by the part before its arguments."""
    name = " ".join(term.split())
    return re.sub(r"(?<=\w)\(.*", "", name)[:150] if len(name) > 60 else name
