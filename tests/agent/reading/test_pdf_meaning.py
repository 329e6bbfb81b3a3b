"""What a PDF says beyond its plain letters, and what it admits to leaving out."""

import random
import string

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFStream, PDFString
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from agent.reading.pdf.characters import in_reading_order
from agent.reading.pdf.text import read_pdf
from tests.standins.documents import pdf, saved

PROSE = (
    "The northern channel was deepened over the winter so that the larger ferries could use it at any tide."
)


def flowed(*parts):
    story = [Paragraph(part) if isinstance(part, str) else part for part in parts]
    return read_pdf(saved(lambda file: SimpleDocTemplate(file).build(story)))


def placed(*items):
    """A page with each (x, y, text), and perhaps a style and size."""

    def draw(canvas):
        for x, y, text, *font in items:
            canvas.setFont(*(font or ("Helvetica", 10)))
            canvas.drawString(x, y, text)

    return draw


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("It holds 3 × 10<super>6</super> cells.", "It holds 3 × 10⁶ cells."),
        ("Under 10<super>-12</super>, or 10<super>3</super>/ml.", "Under 10⁻¹², or 10³/ml."),
        ("It cost 1,200<super>3</super> in 2021.<super>4,5</super> So.", "It cost 1,200³ in 2021.⁴,⁵ So."),
        ("<super>2</super>150 people were asked.", "² 150 people were asked."),
        ("A fee of 40<super>m</super> on the 1<super>st</super> day", "A fee of 40ᵐ on the 1st day"),
        ("It is 10<super>2.5</super> times as much.", "It is 10^(2.5) times as much."),
        ("Both H<sub>2</sub>O and CO<sub>2</sub> rose.", "Both H2O and CO2 rose."),
        ('Give <font face="Symbol">≥</font> 50 <font face="Symbol">μ</font>g.', "Give ≥ 50 µg."),
        ("Pay in <strike>thirty whole</strike> ten days.", "Pay in ~~thirty whole~~ ten days."),
        ("Pay in <strike>30</strike>45 <u>working</u> days.", "Pay in ~~30~~45 working days."),
    ],
)
def test_type_that_changes_the_meaning_is_kept(markup, text):
    assert flowed(markup).text == text


def test_a_symbol_with_a_private_code_is_spelled():
    def draw(canvas):
        placed((60, 700, "50"), (74, 700, "μ", "Symbol", 10), (79.8, 700, "g"))(canvas)
        mapping = PDFStream(content="1 beginbfchar <6D> <F06D> endbfchar")
        font = canvas._doc.idToObject[canvas._doc.getInternalFontName("Symbol")[1:]]
        entries = {"Type": PDFName("Font"), "Subtype": PDFName("Type1"), "BaseFont": PDFName("Symbol")}
        font.format = PDFDictionary(entries | {"ToUnicode": canvas._doc.Reference(mapping)}).format

    file = pdf(draw)
    assert "\uf06d" in pypdfium2.PdfDocument(file)[0].get_textpage().get_text_range()
    assert read_pdf(file).text == "50 µg"


def test_a_figure_with_a_footnote_is_still_a_row():
    rows = [["Port", "Cargo"], ["North", Paragraph("120<super>1</super>")], ["South", "75"]]
    [table] = flowed(Table(rows, colWidths=100)).passages[0].tables
    assert (table.columns, table.rows[0].cells) == (("Port", "Cargo"), ("North", "120¹"))


def test_a_rule_across_the_page_strikes_nothing_out():
    def draw(canvas):
        canvas.drawString(200, 700, "Target")
        canvas.line(50, 703, 500, 703)

    assert read_pdf(pdf(draw)).text == "Target"


def test_a_form_gives_each_value_with_its_label():
    def draw(canvas):
        labels = [(60, 700, "Vessel:"), (300, 700, "Berth"), (60, 660, "Owner"), (80, 600, "Insured")]
        placed(*labels, (80, 570, "For sale"), (60, 540, "Flag"), (60, 510, "PIN"))(canvas)
        form = canvas.acroForm
        for name, value, x, y in [
            ("a", "Marta", 110, 695),
            ("b", "14", 340, 695),
            ("c", "Ines Roa", 60, 638),
        ]:
            form.textfield(name=name, value=value, x=x, y=y, height=16)
        form.checkbox(name="d", checked=True, x=60, y=597, size=12)
        form.checkbox(name="e", x=60, y=567, size=12)
        form.choice(name="f", value="NO", options=[("Norway", "NO"), ("Peru", "PE")], x=110, y=535, height=16)
        form.textfield(name="g", value="1234", fieldFlags="password", x=110, y=505, height=16)
        form.textfield(name="h", tooltip="Tonnage", value="900", x=300, y=300, height=16)

    expected = (
        "Vessel: Marta|Berth: 14|Owner: Ines Roa|[x] Insured|[ ] For sale|Flag: Norway|PIN|Tonnage: 900"
    )
    assert read_pdf(pdf(draw)).text.split("\n\n") == expected.split("|")


def test_comments_and_marked_deletions_are_read():
    def draw(canvas):
        placed((60, 700, "The fee is"), (110, 700, "40"), (125, 700, "euros."))(canvas)
        note = {
            "Rect": PDFArray([109, 698, 122, 709]),
            "T": PDFString("Ines"),
            "Contents": PDFString("Now 45"),
        }
        canvas._addAnnotation(PDFDictionary({"Subtype": PDFName("StrikeOut"), **note}))

    assert read_pdf(pdf(draw)).text == "The fee is ~~40~~ euros.\n\n[Comment by Ines on “40”: Now 45]"


@pytest.mark.parametrize(
    ("seen", "text"),
    [
        (".םוי 1,200 ריחמה", "המחיר 1,200 יום."),
        ("הלוע Red Ferry 2 לש 50% קר", "רק 50% של Red Ferry 2 עולה"),
        ("The sign says םלוע םולש at pier 12.", "The sign says שלום עולם at pier 12."),
    ],
)
def test_right_to_left_text_is_put_in_reading_order(seen, text):
    assert in_reading_order(seen[::-1], leftward=not seen.startswith("The")) == text


def test_a_right_to_left_page_is_read_from_the_right():
    try:
        registerFont(TTFont("DejaVu", "DejaVuSans.ttf"))
    except TTFError:
        pytest.skip("DejaVu Sans is not installed")
    rows = [("נמל", "מטען", "עומק"), ("חיפה", "021", "9"), ("אילת", "57", "21")]
    items = [(400 - 100 * x, 650 - 14 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row)]
    items.insert(0, (350, 750, "\ufeb3\ufefc\ufee1 54 \ufedb\ufe98\ufe90"))
    document = read_pdf(pdf(placed(*((x, y, text[::-1], "DejaVu", 10) for x, y, text in items))))
    assert document.text == "سلام 45 كتب\n\nנמל | מטען | עומק\nחיפה | 120 | 9\nאילת | 75 | 12"


def test_pictures_and_embedded_files_are_counted_but_no_logo():
    def with_picture(side):
        def draw(canvas):
            canvas.drawString(40, 780, PROSE)
            canvas.drawImage(ImageReader(Image.new("RGB", (9, 9))), 60, 300, side, side)

        return draw

    assert read_pdf(pdf(with_picture(60))).reason is None
    file = pypdfium2.PdfDocument(pdf(with_picture(60), with_picture(300)))
    file.new_attachment("fares.csv").set_data(b"1,2")
    document = read_pdf(saved(file.save))
    assert document.reason == "1 picture on page 2 was not read. 1 embedded file was not read."
    assert not document.cut


def test_page_numbers_are_dropped_and_a_last_figure_is_not():
    pages = [placed((40, 700, PROSE), (300, 40, last)) for last in ("1", "Page 2 of 3", "740")]
    assert read_pdf(pdf(*pages)).text.split("\n\n") == [PROSE, PROSE, PROSE, "740"]


def test_italic_headings_and_exhibit_numbers_open_their_own_section():
    long = f"{PROSE} " * 4
    document = flowed("<b>Dredging</b>", long, "<i>Claims</i>", long, "Exhibit 4", "<b>Fares</b>", long)
    openings = [(passage.context, passage.text.split("\n")[0]) for passage in document.passages]
    assert openings == [("Dredging", "Dredging"), ("Claims", "Claims"), ("Fares", "Exhibit 4")]


def test_a_date_that_wraps_is_one_heading():
    head = [
        (x, 700 - 11 * y, text)
        for x, day in ((200, "28,"), (300, "29,"))
        for y, text in enumerate(("May", day))
    ]
    rows = [("Port", "2023", "2022"), ("North", "12", "14"), ("South", "7", "9")]
    body = [
        (x, 678 - 12 * y, text)
        for y, row in enumerate(rows)
        for x, text in zip((60, 200, 300), row, strict=True)
    ]
    [table] = read_pdf(pdf(placed(*head, *body))).passages[0].tables
    assert table.columns == ("Port", "May 28, 2023", "May 29, 2022")


def test_a_table_below_another_has_its_own_headings_though_each_is_drawn_alone():
    def table(top, year, *rows):
        head = [
            (x, top - 9 * y, text)
            for x, half in ((200, "First"), (300, "Second"))
            for y, text in enumerate((half, year))
        ]
        cells = [zip((60, 200, 300), row, strict=True) for row in rows]
        return head + [(x, top - 22 - 12 * y, text) for y, row in enumerate(cells) for x, text in row]

    upper = table(700, "2018", ("North", "12", "14"), ("South", "7", "9"))
    lower = table(645, "2019", ("North", "21", "23"), ("South", "16", "18"))
    tables = [each for passage in read_pdf(pdf(placed(*upper, *lower))).passages for each in passage.tables]
    assert [(each.columns[1], each.rows[0].cells[1]) for each in tables] == [
        ("First 2018", "12"),
        ("First 2019", "21"),
    ]


def test_ranges_are_rows_and_no_headings():
    rows = [
        ["Item", "Outlook"],
        ["Sales", "$10 million to $11 million"],
        ["Growth", "4% to 5%"],
        ["Piers", "2-3"],
    ]
    [table] = flowed(Table(rows, colWidths=150)).passages[0].tables
    assert [list(table.columns), *(list(row.cells) for row in table.rows)] == rows


def test_a_title_that_a_template_left_gives_way_to_the_cover():
    cover = placed(
        (60, 760, "FORM 12", "Helvetica-Bold", 18),
        (40, 730, PROSE),
        (60, 700, "HARBOUR LINES INC.", "Helvetica-Bold", 22),
    )
    file = pdf(lambda canvas: (canvas.setTitle("Slide 1"), cover(canvas)))
    assert read_pdf(file, "0007.pdf").title == "HARBOUR LINES INC. – FORM 12"


@pytest.mark.parametrize("seed", range(8))
def test_every_word_comes_out_in_order(seed):
    chance, words = random.Random(seed), []

    def some(count):
        new = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(count)]
        words.extend([new[0].title(), *new[1:]])
        return " ".join(words[-count:])

    def figure():
        words.append(f"{chance.randint(100, 99_999):,}")
        return words[-1]

    def table():
        rows = [
            [some(1) for _ in range(3)],
            *([some(2), figure(), figure()] for _ in range(chance.randint(2, 9))),
        ]
        return Table(rows, colWidths=140)

    kinds = [
        table,
        lambda: f"<b>{some(3)}</b>",
        lambda: f"<i>{some(3)}</i>",
        lambda: Paragraph(some(chance.randint(5, 150)), ParagraphStyle("", spaceAfter=chance.randint(0, 12))),
    ]
    assert flowed(*(chance.choice(kinds)() for _ in range(40))).text.replace("|", " ").split() == words
