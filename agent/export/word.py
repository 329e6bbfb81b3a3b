"""A report as a Word file. Word refuses elements out of the schema's order, so they are built in it."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from importlib.resources import files
from itertools import groupby
from typing import Any, NamedTuple

import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part, XmlPart
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn
from docx.shared import Cm, Twips

from agent.export.layout import (
    EAST_ASIAN,
    PAGE_WIDTH,
    Inset,
    Layout,
    List,
    Mark,
    Paragraph,
    Picture,
    Piece,
    Table,
    lay_out,
)
from agent.report.report import Report
from agent.report.tree import Span

Element = Any  # python-docx gives each tag a class of its own

# In twentieths of a point.
PAGE = (11906, 16838)  # A4
MARGIN = 1250
TEXT_WIDTH = PAGE[0] - 2 * MARGIN
INDENT = 400
TALLEST_PICTURE = Cm(18)
STYLES = {"title": "Title", "date": "Subtitle", "small": "Small", "caption": "Caption", "code": "Code"}
LOCALES = {"ja": "ja-JP", "ko": "ko-KR", "zh": "zh-CN"}
# Word shapes these scripts, and breaks their lines, only in runs that say so.
SHAPED = {
    "ar-SA": "[\u0600-\u08ff]",
    "he-IL": "[\u0590-\u05ff]",
    "hi-IN": "[\u0900-\u097f]",
    "th-TH": "[ก-๛]",
}
_COMPLEX = re.compile("[\u0900-\u109f\u1780-\u17ff]")


class Place(NamedTuple):
    """What a paragraph takes from the lists and quotations around it."""

    style: str = "Normal"
    indent: int = 0
    depth: int = 0  # in lists


def word(report: Report) -> bytes:
    return _Writer(lay_out(report)).file()


def w(tag: str, *children: Element, **attributes: object) -> Element:
    """An element, without the children that are False or None."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    element.extend(child for child in children if child is not None and child is not False)
    return element


class _Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._document = docx.Document()
        self._part = part = self._document.part
        self._numbering = part.numbering_part.element
        self._numbering[:] = []
        self._counted = 0  # the footnotes that Word numbers itself
        self._notes = w("footnotes", _separator("separator", -1), _separator("continuationSeparator", 0))
        name = PackURI("/word/footnotes.xml")
        self._notes_part = XmlPart(name, CONTENT_TYPE.WML_FOOTNOTES, self._notes, part.package)
        part.relate_to(self._notes_part, RELATIONSHIP_TYPE.FOOTNOTES)

    def file(self) -> bytes:
        self._set_up()
        end = self._document.element.body.sectPr
        for element in self._pieces(self._layout.pieces, Place()):
            end.addprevious(element)
        self._document.save(saved := io.BytesIO())
        return saved.getvalue()

    def _set_up(self) -> None:
        document, layout = self._document, self._layout
        styles = parse_xml(files("agent.export").joinpath("word_styles.xml").read_bytes())
        if layout.language not in EAST_ASIAN:  # it is that of Latin words, which would break at any letter
            next(styles.iter(qn("w:lang"))).set(qn("w:val"), layout.language)
        document.styles.element[:] = list(styles)
        for owner in (self._part, self._part.package):  # what else python-docx's template brings
            for key, relation in list(owner.rels.items()):
                if relation.reltype.endswith(("/stylesWithEffects", "/thumbnail", "/customXml")):
                    del owner.rels[key]
        mode = w(
            "compatSetting", name="compatibilityMode", uri="http://schemas.microsoft.com/office/word", val=15
        )
        separators = w("footnotePr", w("footnote", id=-1), w("footnote", id=0))
        document.settings.element[:] = [separators, w("compat", mode)]
        about = document.core_properties
        about.title, about.language, about.comments = layout.title, layout.language, ""
        about.author = about.last_modified_by = "Footnote"
        about.created = about.modified = datetime.now(UTC)
        section = document.sections[0]
        section.page_width, section.page_height = map(Twips, PAGE)
        section.left_margin = section.right_margin = Twips(MARGIN)
        if layout.rtl:  # puts the line above the footnotes on the right
            section._sectPr.find(qn("w:docGrid")).addprevious(w("bidi"))
        page = [*_field("PAGE", "1"), _run(" / "), *_field("NUMPAGES", "1")]
        section.footer.paragraphs[0]._p.extend(page)

    def _pieces(self, pieces: Sequence[Piece], place: Place) -> Iterator[Element]:
        for piece in pieces:
            match piece:
                case Paragraph():
                    yield self._paragraph(piece, place)
                case List():
                    yield from self._list(piece, place)
                case Inset(kind="coverage"):
                    yield from self._pieces(piece.pieces, place._replace(style="CoverageNote"))
                case Inset():
                    yield from self._pieces(piece.pieces, Place("Quote", place.indent + INDENT, place.depth))
                case Table():
                    yield self._table(piece, place)
                    yield w("p", w("pPr", w("pStyle", val="AfterTable")))  # or two tables would join
                case Picture():
                    yield self._picture(piece)
                case _:
                    yield w("p", w("pPr", w("pStyle", val="Rule")))

    def _paragraph(
        self, said: Paragraph, place: Place, number: Element = None, align: str = "", part: Part | None = None
    ) -> Element:
        style = f"Heading{said.level}" if said.kind == "heading" else STYLES.get(said.kind, place.style)
        hanging = {} if number is None else {"hanging": INDENT}
        looks = w(
            "pPr",
            w("pStyle", val=style),
            number,
            said.rtl and w("bidi"),
            place.indent > 0 and w("ind", left=place.indent, **hanging),
            bool(align) and w("jc", val=align),
        )
        return w("p", looks, *self._runs(said, part or self._part))

    def _runs(self, said: Paragraph, part: Part) -> Iterator[Element]:
        directions = iter(
            _directions("".join(run.text for run in said.runs if isinstance(run, Span)), said.rtl)
        )
        for run in said.runs:
            if isinstance(run, Mark):
                before, after = ([_run(t, *_raised(said.rtl))] if t else [] for t in (run.before, run.after))
                yield from [*before, *self._mark(run, said.rtl), *after]
                continue
            letters = groupby([(next(directions), letter) for letter in run.text], lambda each: each[0])
            made = [
                _styled("".join(each[1] for each in group), run, rtl, said.language) for rtl, group in letters
            ]
            if run.url:
                link = w("hyperlink", *made)
                link.set(qn("r:id"), part.relate_to(run.url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
                made = [link]
            yield from made

    def _mark(self, mark: Mark, rtl: bool) -> Iterator[Element]:
        number, bookmark = mark.number, f"_RefNote{mark.number}"
        if not mark.is_first:
            yield from _field(f"NOTEREF {bookmark} \\f \\h", str(number), rtl)
            return
        # Word counts footnotes in order. One that comes out of turn has its number as a mark of its own.
        is_in_turn = number == self._counted + 1
        self._counted += is_in_turn
        key = len(self._notes) - 1  # LibreOffice takes these to be in order
        yield w("bookmarkStart", id=number, name=bookmark)
        if is_in_turn:
            yield w("r", w("rPr", *_raised(rtl)), w("footnoteReference", id=key))
        else:
            reference = w("footnoteReference", customMarkFollows=1, id=key)
            yield w("r", w("rPr", *_raised(rtl)), reference, _text("t", str(number)))
        yield w("bookmarkEnd", id=number)
        parts = self._layout.footnotes[number - 1]
        note = [self._paragraph(each, Place("FootnoteText"), part=self._notes_part) for each in parts]
        # LibreOffice shows a mark of its own too, and a bare 4 would become 44.
        own = w("footnoteRef") if is_in_turn else _text("t", f"[{number}]")
        space = _run(" ", parts[0].rtl and w("rtl"))
        note[0][1:1] = [w("r", w("rPr", *_raised(parts[0].rtl)), own), space]
        self._notes.append(w("footnote", *note, id=key))

    def _list(self, listed: List, place: Place) -> Iterator[Element]:
        inside = Place("ListParagraph", place.indent + INDENT, place.depth + 1)
        key = self._new_numbering(listed.start, place.depth, inside.indent)
        for item in listed.items:
            number = w("numPr", w("ilvl", val=place.depth), w("numId", val=key))
            match item:
                case [Paragraph(kind="paragraph") as lead, *rest]:
                    yield self._paragraph(lead, inside, number)
                case rest:
                    yield self._paragraph(Paragraph("paragraph", [], listed.rtl, ""), inside, number)
            yield from self._pieces(rest, inside)

    def _new_numbering(self, start: int | None, depth: int, indent: int) -> int:
        key = len(self._numbering) // 2 + 1
        levels = (
            w(
                "lvl",
                w("start", val=start if start is not None and level == depth else 1),
                w("numFmt", val="bullet" if start is None else "decimal"),
                w("lvlText", val="•–"[level % 2] if start is None else f"%{level + 1}."),
                w("pPr", w("ind", left=indent + (level - depth) * INDENT, hanging=INDENT)),
                ilvl=level,
            )
            for level in range(9)
        )
        self._numbering.insert(key - 1, w("abstractNum", *levels, abstractNumId=key))
        self._numbering.append(w("num", w("abstractNumId", val=key), numId=key))
        return key

    def _table(self, table: Table, place: Place) -> Element:
        widths = [int(column.width / PAGE_WIDTH * (TEXT_WIDTH - place.indent)) for column in table.columns]
        looks = w(
            "tblPr",
            w("tblStyle", val="ReportTable"),
            table.rtl and w("bidiVisual"),
            w("tblW", w=sum(widths), type="dxa"),
            w("tblInd", w=place.indent, type="dxa"),
            w("tblLayout", type="fixed"),
            w("tblLook", val="0620", firstRow=1, noHBand=1, noVBand=1),
        )
        made = w("tbl", looks, w("tblGrid", *(w("gridCol", w=width) for width in widths)))
        for row in table.rows:
            is_header = row is table.rows[0]
            cells = []
            for cell, column, width in zip(row.cells, table.columns, widths, strict=True):
                # In a right-to-left paragraph, Word's "right" is the left of the page.
                align = "right" if (column.is_numeric or table.rtl) != cell.rtl else ""
                said = self._paragraph(cell, Place("TableHeading" if is_header else "TableText"), align=align)
                cells.append(w("tc", w("tcPr", w("tcW", w=width, type="dxa")), said))
            kept = [] if row.is_tall else [w("cantSplit"), is_header and w("tblHeader")]
            made.append(w("tr", w("trPr", *kept), *cells))
        return made

    def _picture(self, picture: Picture) -> Element:
        inline = self._part.new_pic_inline(io.BytesIO(picture.png), width=Twips(TEXT_WIDTH))
        if inline.extent.cy > TALLEST_PICTURE:
            inline = self._part.new_pic_inline(io.BytesIO(picture.png), height=TALLEST_PICTURE)
        inline.docPr.set("descr", picture.alt_text)
        inline.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice moves it into the margin
        return w("p", w("pPr", w("pStyle", val="Figure")), w("r", w("drawing", inline)))


def _separator(kind: str, key: int) -> Element:
    tight = w("pPr", w("spacing", after=0, line=240, lineRule="auto"))
    return w("footnote", w("p", tight, w("r", w(kind))), type=kind, id=key)


def _text(tag: str, said: str) -> Element:
    element = w(tag)
    element.text = said
    element.set(qn("xml:space"), "preserve")
    return element


def _run(said: str, *looks: Element) -> Element:
    parts = [w("br") if part == "\n" else _text("t", part) for part in re.split("(\n)", said) if part]
    return w("r", w("rPr", *looks), *parts)


def _raised(rtl: bool) -> list[Element]:
    return [w("rStyle", val="FootnoteReference"), rtl and w("rtl")]


def _field(instruction: str, shown: str, rtl: bool = False) -> Iterator[Element]:
    begin, separate, end = (w("fldChar", fldCharType=kind) for kind in ("begin", "separate", "end"))
    for part in (begin, _text("instrText", f" {instruction} "), separate, _text("t", shown), end):
        yield w("r", w("rPr", *_raised(rtl) if instruction.startswith("NOTEREF") else []), part)


def _styled(said: str, span: Span, rtl: bool, language: str) -> Element:
    label = span.label and ("Unverified" if span.label == "unverified" else "Label")
    style = "Hyperlink" if span.url else "InlineCode" if span.code else label
    shaped = next((locale for locale, script in SHAPED.items() if re.search(script, said)), None)
    locales = {"bidi": shaped} if shaped else {}
    locales |= {"eastAsia": LOCALES[language]} if language in EAST_ASIAN else {}
    return _run(
        said,
        w("rStyle", val=style) if style else None,
        *([w("b"), w("bCs")] if span.bold else []),
        *([w("i"), w("iCs")] if span.italic else []),
        span.struck and w("strike"),
        rtl and w("rtl"),
        bool(_COMPLEX.search(said)) and w("cs"),
        bool(locales) and w("lang", **locales),
    )


def _directions(said: str, base: bool) -> list[bool]:
    """Whether each character runs right to left, which Word does not work out by itself.

    Unicode's rules in short: a digit follows the letter before it, a closing bracket its opening one, and
    anything else its neighbours if they agree, or else the paragraph.
    """
    known: list[bool | None] = []
    last = base
    for kind in map(unicodedata.bidirectional, said):
        last = kind != "L" if kind in ("L", "R", "AL") else last
        known.append(last if kind in ("L", "R", "AL", "EN", "AN", "NSM") else None)
    runs = [(rtl, len(list(run))) for rtl, run in groupby(known)]
    around = [base, *(rtl for rtl, _ in runs), base]
    found: list[bool] = []
    for n, (rtl, length) in enumerate(runs):
        agreed = around[n] if around[n] == around[n + 2] else base
        found += [bool(agreed if rtl is None else rtl)] * length
    opened = []
    for n, category in enumerate(map(unicodedata.category, said)):
        if category == "Ps":
            opened.append(found[n])
        elif category == "Pe" and opened:
            found[n] = opened.pop()
    return found
