"""Word and PDF files, read back."""

import ctypes
import io
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pypdfium2 as pdfium
import pytest
import typst
from hypothesis import HealthCheck, Phase, given, settings
from lxml import etree
from PIL import Image

from agent.export import charts, fonts
from agent.export.exporting import export
from agent.export.layout import web_link
from agent.report.report import Report
from agent.report.tree import Grid, Items, Quotation, Span, text
from agent.report.types import (
    Chart,
    CheckedClaim,
    Citation,
    Coverage,
    Dataset,
    Row,
    Section,
    Series,
    Statement,
    Table,
)
from tests.standins.reports import GUIDE, PROSE, letters, reports, written
from tests.upgrades.record import RECORDINGS

NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
# The schema's order, of the elements that we write.
ORDER = {
    "pPr": "pStyle keepNext keepLines widowControl numPr pBdr shd bidi spacing ind jc outlineLvl",
    "rPr": "rStyle rFonts b bCs i iCs strike noProof color sz szCs vertAlign rtl cs lang",
    "tblPr": "tblStyle bidiVisual tblW tblInd tblBorders tblLayout tblCellMar tblLook",
    "sectPr": "footerReference pgSz pgMar cols bidi docGrid",
    "numbering": "abstractNum num",
    "p": "pPr",
}


class Word:
    def __init__(self, report):
        with zipfile.ZipFile(io.BytesIO(export(report, "docx").content)) as file:
            names = [name for name in file.namelist() if name.endswith((".xml", ".rels"))]
            self.parts = {name.rpartition("/")[2]: etree.fromstring(file.read(name)) for name in names}
        self.paragraphs = self.texts("//w:p")
        self.notes = self.texts("//w:footnote[not(@w:type)]", "footnotes.xml")
        self.links = {each for part in self.parts.values() for each in part.xpath("*[@TargetMode]/@Target")}

    def find(self, path, part="document.xml"):
        return self.parts[part].xpath(path, namespaces=NAMESPACES)

    def texts(self, path, part="document.xml"):
        return ["".join(each.xpath(".//w:t/text()", namespaces=NAMESPACES)) for each in self.find(path, part)]

    def styled(self, style):
        return self.texts(f"//w:p[w:pPr/w:pStyle/@w:val='{style}']")

    def assert_valid(self):
        for element in (each for part in self.parts.values() for each in part.iter(etree.Element)):
            if order := ORDER.get(etree.QName(element).localname, "").split():
                names = [etree.QName(child).localname for child in element]
                places = [order.index(name) if order[1:] else name != order[0] for name in names]
                assert places == sorted(places), names
        used = {each for part in ("document.xml", "footnotes.xml") for each in self.find(STYLES_USED, part)}
        assert used <= set(self.find("//@w:styleId", "styles.xml"))
        separators = self.find("//w:footnotePr/w:footnote/@w:id", "settings.xml")
        referred = self.find("//w:footnoteReference/@w:id")
        assert self.find("//w:footnote/@w:id", "footnotes.xml") == separators + referred
        targets = {field.split()[1] for field in self.find("//w:instrText/text()")}
        assert targets <= set(self.find("//w:bookmarkStart/@w:name"))


STYLES_USED = "//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val"


class Pdf:
    def __init__(self, report):
        self.content = export(report, "pdf").content
        self.pages, self.boxes, self.links = [], [], set()
        with closing(pdfium.PdfDocument(self.content)) as file:
            for page in file:
                words = page.get_textpage()
                self.pages.append(words.get_text_range())
                self.boxes += [(said, words.get_charbox(n)) for n, said in enumerate(self.pages[-1][:3000])]
                self.links |= set(links_on(file, page))
        self.text = "\n".join(self.pages)

    def left_of(self, letter):
        return next(box[0] for said, box in self.boxes if said == letter)


def links_on(file, page):
    place, link, address = ctypes.c_int(), pdfium.raw.FPDF_LINK(), ctypes.create_string_buffer(4096)
    while pdfium.raw.FPDFLink_Enumerate(page, place, link):
        if pdfium.raw.FPDFAction_GetURIPath(file, pdfium.raw.FPDFLink_GetAction(link), address, 4096):
            yield address.value.decode()


@pytest.fixture(autouse=True)
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(fonts, "system_files", list)


def cited(title, quote, url=None):
    url = url or f"https://example.org/{title}"
    return Citation(url=url, link=url, title=title, quote=quote, read_at=datetime(2026, 3, 4, tzinfo=UTC))


def said(words, *citations, **fields):
    return Statement(text=words, citations=list(citations), **fields)


def mark(number):
    return Span(text=f"[{number}]", citation=number)


def report_of(**fields):
    return Report(**{"question": "When did it open?", "mode": "model"} | fields)


BRIDGE = report_of(
    answer=[said("It opened in spring.", 1, 2), said("It is old.", 1, check="inference")],
    coverage=Coverage(level="thin", note="One site was down."),
    sections=[
        Section(
            heading="Tolls",
            table=Table(columns=["Car", "Toll"], rows=[Row(label="Van", cells=[said("12", 2, 3)])] * 45),
        )
    ],
    citations=[
        cited("History", "Opened in March."),
        cited("Prices", "Vans pay 12."),
        cited("Handbook", "We pay tolls.", "file:///srv/secret/handbook.md"),
    ],
)
BRIDGE_NOTES = [
    "History (example.org): “Opened in March.”",
    "Prices (example.org): “Vans pay 12.”",
    "Handbook (handbook.md): “We pay tolls.”",
]
BRIDGE_LINKS = {"https://example.org/History", "https://example.org/Prices"}


def test_word_has_one_real_footnote_for_each_citation():
    word = Word(BRIDGE)
    word.assert_valid()
    assert word.paragraphs[:2] == ["When did it open?", "4 March 2026"]
    assert word.styled("Heading1") == ["Tolls", "Sources"]
    assert word.styled("CoverageNote") == ["Coverage note: One site was down."]
    assert "It is old. (inference)1" in word.paragraphs
    assert [note.strip() for note in word.notes] == BRIDGE_NOTES
    assert word.links == BRIDGE_LINKS
    assert word.find("//w:tc//w:footnoteReference/@w:id") == ["3"]
    assert word.texts("//w:tr[w:trPr/w:tblHeader]") == ["CarToll"]
    assert word.texts("//w:tr[3]/w:tc[2]") == ["12[2,3]"]  # not twelve squared
    assert word.find("//w:instrText/text()", "footer1.xml") == [" PAGE ", " NUMPAGES "]


def test_pdf_has_one_footnote_for_each_citation_on_the_page_that_first_cites_it():
    pdf = Pdf(BRIDGE)
    first, second = map(letters, pdf.pages)
    assert first.startswith(letters("When did it open? 4 March 2026 It opened in spring.1,2"))
    for number, note in enumerate(BRIDGE_NOTES, 1):
        assert letters(f"{number} {note}") in first
        assert letters(note) not in second
    assert second.startswith(letters("Car Toll Van 12[2,3]"))
    assert "2 / 2" in pdf.pages[1]
    assert pdf.links == BRIDGE_LINKS
    assert "secret" not in pdf.text


def test_numbers_are_the_reports_even_out_of_turn_or_in_a_repeated_header():
    table = Grid(header=[text("Year", mark(2))], rows=[[text("Late", mark(3))]])
    report = report_of(body=[text("First", mark(1)), table], citations=BRIDGE.citations)
    word = Word(report)
    word.assert_valid()
    assert not word.find("//w:tr[w:trPr/w:tblHeader]//w:footnoteReference")
    assert word.texts("//w:r[w:footnoteReference/@w:customMarkFollows]") == ["3"]
    assert [note.split(" (")[0] for note in word.notes] == [" History", "[3] Handbook", " Prices"]
    assert re.findall(r"(\d) (\w+) \(", Pdf(report).text) == [
        ("1", "History"),
        ("3", "Handbook"),
        ("2", "Prices"),
    ]


def test_lists_quotations_and_code_keep_their_structure():
    word = Word(written(GUIDE))
    word.assert_valid()
    assert word.texts("//w:p[w:pPr/w:numPr/w:ilvl/@w:val=0]") == ["Run this:", "Check:", "Done."]
    assert word.texts("//w:p[w:pPr/w:numPr/w:ilvl/@w:val=1]") == ["the log", "the port"]
    assert word.find("//w:abstractNum[1]/w:lvl[1]/w:start/@w:val", "numbering.xml") == ["3"]
    assert word.styled("Quote")[0] == "Dear [name],"
    assert "    -d '<!DOCTYPE x> [a](<b>)'" in word.styled("Code")[0]
    assert re.findall(r"^(\d\. \w+|• the \w+)", Pdf(written(GUIDE)).text, re.MULTILINE) == [
        *["3. Run", "4. Check", "• the log", "• the port", "5. Done"]
    ]


def test_a_wide_table_goes_on_below_with_its_first_column():
    header = ["Name", *(f"Quarter{n}" for n in range(20))]
    word = Word(report_of(body=[Grid(header=list(map(text, header)), rows=[[text("x")] * 21])]))
    assert word.texts("//w:tr[1]/w:tc[1]") == ["Name"] * 4
    assert word.texts("//w:tr[1]/w:tc[position() > 1]") == header[1:]


def test_a_chart_has_alt_text_and_a_long_dataset_says_that_it_is_cut(monkeypatch):
    Image.new("RGB", (16, 90)).save(picture := io.BytesIO(), "png")
    monkeypatch.setattr(charts, "png", lambda *_: picture.getvalue())
    chart = Chart(kind="bar", title="Tolls", labels=["Van"], series=[Series(name="Toll", values=[12])])
    rows = [[f"order{n}"] for n in range(300)]
    data = Dataset(title="Orders", columns=["id"], rows=rows, total=300, asked_as="csv")
    report = report_of(charts=[chart], datasets=[data])
    word, pdf = Word(report), Pdf(report)
    assert word.find("//@descr") == [charts.alt_text(chart, report)]
    assert b"/Figure" in pdf.content or b"/Image" in pdf.content
    for shown in ("\n".join(word.paragraphs), pdf.text):
        assert re.findall(r"order\d+", shown) == [name for (name,) in rows[:50]]
        assert "The first 50 of 300 rows." in shown


def test_every_script_is_drawn_without_the_systems_fonts():
    scripts = [*PROSE, "Η γέφυρα", "橋は開通した", "다리는", "הגשר", "😀 ≥ →"]
    assert fonts.fonts_for(" ".join(scripts)).missing == []
    pdf = Pdf(report_of(question="橋の歴史", answer=list(map(said, scripts))))
    assert "U+" not in pdf.text
    for words in ["橋の歴史", "Мост открыли", "大桥于一九三二年通车", "Η γέφυρα", "다리는", "😀"]:
        assert pdf.text.count(words) == 1
    for family in ["Arabic", "Hebrew", "Devanagari", "Thai", "CJK"]:
        assert f"NotoSans{family}".encode() in pdf.content


def test_latin_names_among_chinese_are_not_marked_as_chinese():
    word = Word(report_of(question="Virgin 的体育内容包括什么？"))
    assert word.find("//w:lang/@w:eastAsia")[0] == "zh-CN"
    assert word.find("//w:lang/@w:val", "styles.xml")[0].startswith("en")


def test_a_character_that_no_font_has_is_named():
    report = report_of(answer=[said("Tibetan: ཀ")])
    shown = Pdf(report).text
    assert "Tibetan: [U+0F40]" in shown
    assert "No font on the machine" in shown
    assert "Tibetan: ཀ" in Word(report).paragraphs


def test_a_system_font_draws_what_the_installed_ones_lack(monkeypatch, tmp_path):
    (broken := tmp_path / "broken.ttf").write_text("not a font")
    latin, thai = (font.path for font in fonts.fonts_for("ก").fonts)
    monkeypatch.setattr(fonts, "_installed", lambda: [latin])
    monkeypatch.setattr(fonts, "system_files", lambda: [broken, thai])
    assert fonts.fonts_for("ก") == ([("Noto Sans", latin), ("Noto Sans Thai", thai)], [])


def test_hebrew_runs_from_the_right_in_paragraphs_lists_tables_and_footnotes():
    report = report_of(
        question="מתי?",
        body=[
            text("הנשר של Sydney 2 (NSW) נפתח.", mark(1)),
            Items(items=[[text("ק")]]),
            Grid(header=[text("א"), text("ב")], rows=[]),
            text("An English paragraph."),
        ],
        citations=[cited("ויקי", "זה נפתח.")],
    )
    word = Word(report)
    word.assert_valid()
    assert word.texts("//w:p[3][w:pPr/w:bidi]/w:r[w:t][not(w:rPr/w:rtl)]") == ["Sydney 2 (NSW)"]
    assert "ק" in word.texts("//w:p[w:pPr[w:bidi and w:numPr]]")
    assert "An English paragraph." in word.texts("//w:p[not(w:pPr/w:bidi)]")
    assert word.find("//w:tblPr/w:bidiVisual")
    assert word.find("//w:footnote/w:p/w:pPr/w:bidi", "footnotes.xml")
    pdf = Pdf(report)
    assert pdf.left_of("A") < 100 < pdf.left_of("ב") < pdf.left_of("א")
    assert min(pdf.left_of("מ"), pdf.left_of("ק"), pdf.left_of("ז")) > 350


def test_figures_and_the_date_keep_their_order_among_hebrew():
    table = Grid(header=[text("א"), text("ב")], rows=[[text("ג"), text("~7")]])
    report = report_of(question="מתי?", body=[table], citations=[cited("ויקי", "זה נפתח.")])
    word, pdf = Word(report), Pdf(report)
    assert "~7" in word.texts("//w:tc/w:p[not(w:pPr/w:bidi)]") and not word.find("//w:p[2]//w:rtl")
    assert pdf.left_of("~") < pdf.left_of("7") and 400 < pdf.left_of("4") < pdf.left_of("M")


def test_text_stays_text_and_on_the_page():
    markup = '#panic("x") $a$ @b <c> *d* </w:t>'
    deep = text("Deep")
    for _ in range(40):
        deep = Quotation(blocks=[Items(items=[[deep]])])
    table = Grid(header=[text("M" * 200)] * 6, rows=[])
    ugly = "a\x00\x1b\ud800\uffff\u202eb"
    report = report_of(
        question=ugly + " long" * 60,
        body=[text(markup), text("W" * 300), table, deep, text(ugly, mark(1))],
        citations=[cited(ugly, ugly, "javascript:alert(1)")],
    )
    word, pdf = Word(report), Pdf(report)
    assert {markup, "Deep", "ab", "ab" + " long" * 60} <= set(word.paragraphs)
    assert markup in pdf.text
    assert (pdf.text.count("W"), pdf.text.count("M")) == (300, 7 * 200 + 1)  # a column repeats; "March"
    assert [said for said, box in pdf.boxes if box[2] > 534 and said.strip()] == []  # the margin
    assert word.links == pdf.links == set()


def test_rows_of_more_than_a_page_are_written_once_and_tagged():
    long = "word " * 500
    table = Grid(header=[text(long), text(mark(1))], rows=[[text(long, mark(1))] * 2])
    pdf = Pdf(report_of(body=[Quotation(blocks=[Quotation(blocks=[table])])], citations=BRIDGE.citations))
    assert pdf.text.count("word") == 1500
    assert b"/StructTreeRoot" in pdf.content


def test_a_pdf_that_typst_cannot_tag_is_written_without_tags(monkeypatch):
    def refusing_tags(*given, pdf_tags=True, compile=typst.compile, **options):
        if pdf_tags:
            raise typst.TypstError("tags weren't properly closed", "")
        return compile(*given, pdf_tags=False, **options)

    monkeypatch.setattr(typst, "compile", refusing_tags)
    assert "When did it open?" in Pdf(report_of()).text


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("https://example.org/a?b=1#:~:text=c%20d,e", "https://example.org/a?b=1#:~:text=c%20d,e"),
        ("HTTP://例え.example/橋 [1]%#a#b", "http://xn--r8jz45g.example/%E6%A9%8B%20%5B1%5D%25#a%23b"),
        ("https://name:secret@example.org:8/#" + "a" * 3000, "https://example.org:8/"),
        *[(url, None) for url in ["file:///srv/a", "mailto:a@b.c", "https:///a", "https://[x/", None]],
    ],
    ids=lambda value: str(value)[:20],
)
def test_links_are_well_formed_web_addresses(url, link):
    assert web_link(url) == link


def stored_reports():
    for recording in RECORDINGS.iterdir():
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript((recording / "store.sql").read_text())
            (stored,) = database.execute("SELECT report FROM reports").fetchone()
        yield Report.model_validate_json(stored)


def test_every_kind_of_report_is_written():
    claims = [CheckedClaim(claim="It opened in May.", verdict="contradicted", citation=1)]
    quotes = [said("Opened in March.", 1, quoted=True)]
    for report, expected in [
        (report_of(question=""), "0 sources read"),
        (report_of(ending="stopped", message="Stopped."), "Stopped."),
        (report_of(claims=claims, citations=BRIDGE.citations), "Contradicted: It opened in May."),
        (report_of(mode="quotes", answer=quotes, citations=BRIDGE.citations), "“Opened in March.”"),
        *((stored, stored.answer[0].text) for stored in stored_reports()),
    ]:
        assert letters(expected) in letters("".join(Word(report).paragraphs))
        assert letters(expected) in letters(Pdf(report).text)


@settings(
    max_examples=2,
    deadline=None,
    derandomize=True,
    phases=[Phase.generate],
    suppress_health_check=HealthCheck,
)
@given(reports())
def test_any_report_makes_valid_files(report):
    word = Word(report)
    word.assert_valid()
    assert len(word.notes) == len(report.citations)
    assert {link.split("/")[2] for link in word.links | Pdf(report).links} <= {
        "example.org",
        "xn--r8jz45g.example",
    }
