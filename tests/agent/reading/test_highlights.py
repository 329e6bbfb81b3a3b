import io

import pypdfium2
import pytest

from agent.reading.pdf.highlights import locate
from tests.standins.documents import pdf

WIDTH, HEIGHT = 600, 800


def printed(*lines):
    def draw(canvas):
        for x, y, text in lines:
            canvas.drawString(x, HEIGHT - y, text)

    return pdf(draw, pagesize=(WIDTH, HEIGHT))


def corners(content, before, quote, after=""):
    """The left end of each box's foot, to ten points."""
    _, boxes = locate(content, 1, before, quote, after)
    return [(round(x * WIDTH / 100, -1), round((y + tall) * HEIGHT / 100, -1)) for x, y, _, tall in boxes]


def test_the_text_around_a_quote_tells_its_occurrences_apart():
    fee = "The fee is 40 euros."
    content = printed((60, 80, "Oslo"), (60, 100, fee), (60, 380, "Bergen"), (60, 400, fee))
    assert corners(content, "Oslo\n\n", fee) == [(60, 100)]
    assert corners(content, "Bergen\n\n", fee) == [(60, 400)]
    assert corners(content, "", "The fee is 50 euros.") == corners(content, "", "") == []


def test_a_broken_word_and_cells_in_another_order_are_found():
    content = printed(
        (60, 100, "The har-"), (60, 120, "bour shuts."), (300, 300, "4,731"), (60, 400, "Revenue")
    )
    assert corners(content, "", "The harbour shuts.") == [(60, 100), (60, 120)]
    assert corners(content, "", "Revenue | 4,731") == [(60, 400), (300, 300)]


def test_a_cell_that_recurs_is_marked_in_its_own_row():
    dates = [(60, y, "12/02/2015") for y in (100, 120, 140)]
    names = [(200, y, name) for y, name in ((100, "Skarvik"), (120, "Bodo"), (140, "Rost"))]
    content = printed(*dates, *names, (300, 120, "12/02/2015"))
    assert sorted(corners(content, "", "12/02/2015 | Bodo | 12/02/2015")) == [
        (60, 120),
        (200, 120),
        (300, 120),
    ]


def test_boxes_follow_a_page_that_is_cropped_and_turned():
    document, saved = pypdfium2.PdfDocument(printed((300, 200, "Revenue"))), io.BytesIO()
    document[0].set_cropbox(200, 400, 600, 800)
    document[0].set_rotation(90)
    document.save(saved)
    _, [(x, y, width, height)] = locate(saved.getvalue(), 1, "", "Revenue", "")
    assert (x, y) == pytest.approx((50, 25), abs=1) and height > width
