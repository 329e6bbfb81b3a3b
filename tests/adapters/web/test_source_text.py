import pytest

from adapters.web.source_text import SourceText, stored_passage
from agent.reading.document import Posting
from agent.reading.formats.detect import parse
from agent.reading.formats.prose import read_markdown
from agent.report.types import Citation, CitedCell
from agent.search.history.conversations import as_posted

FEE = "The fee is 40 euros."
MANUAL = f"""# Ports\n\n## Oslo\n\n{FEE}\n\n## Bergen\n\n{FEE}\n
```\ndef fee():\n    one = 1\n\n    return 40\n```\n
| Ship | Fee | Days |\n|---|---|---|\n| Anna | 7 | 7 |\n| Berit | 9 | |\n\nThat is all."""


def citing(document, quote, nth=0, **fields):
    passage = [each for each in document.passages if quote in each.text][nth]
    place = {"passage": passage.text, "context": passage.context, "page": passage.page}
    return Citation(url=document.url, title="", link="", quote=quote, **place | fields)


def shown(document, cited):
    text = SourceText(document, cited)
    return text.blocks(text.cited_part)


def cells(row):
    return [f"{before}[{marked}]{after}" if marked else before for before, marked, after in row.cells]


@pytest.mark.parametrize(("nth", "heading"), [(0, "Oslo"), (1, "Bergen")])
def test_the_occurrence_under_the_cited_heading_is_marked(nth, heading):
    document = read_markdown(f"## Oslo\n\n{FEE}\n\n## Bergen\n\n{FEE}")
    blocks = shown(document, citing(document, "40 euros", nth))
    (at,) = (at for at, block in enumerate(blocks) if block.words.marked)
    assert (blocks[at - 1].words.before, blocks[at].words) == (heading, ("The fee is ", "40 euros", "."))


def test_headings_code_and_tables_keep_their_shape():
    document = read_markdown(MANUAL)
    cited = citing(document, "Anna | 7 | 7", cells=[CitedCell(row="Anna", column="Days", value="7")])
    blocks = shown(document, cited)
    assert " ".join(each.kind for each in blocks) == (
        "heading heading paragraph heading paragraph code table paragraph"
    )
    assert [each.level for each in blocks[:2]] == [1, 2]
    assert blocks[5].words.before == "def fee():\n    one = 1\n\n    return 40"
    for laid_out in (blocks, shown(stored_passage(cited), cited)):
        (table,) = (each for each in laid_out if each.kind == "table")
        assert cells(table.header) == ["Ship", "Fee", "Days"]
        assert [(cells(row), row.is_cited) for row in table.rows] == [
            (["Anna", "7", "[7]"], True),
            (["Berit", "9", ""], False),
        ]


@pytest.mark.parametrize("cited_row", [0, 2500, 4999])
def test_the_parts_of_a_long_table_hold_each_row_once_under_the_header(cited_row):
    content = "Order,Customer\n" + "".join(f"A{n}B,The customer number {n}\n" for n in range(5000))
    document = parse(content.encode(), "orders.csv", "", "")
    text = SourceText(document, citing(document, f"A{cited_row}B"))
    tables = [table for part in range(1, text.parts + 1) for table in text.blocks(part)]
    assert len(tables) == text.parts >= 3
    assert all(cells(table.header) == ["Order", "Customer"] for table in tables)
    assert ["".join(row.cells[0]) for table in tables for row in table.rows] == [
        f"A{n}B" for n in range(5000)
    ]
    rows = tables[text.cited_part - 1].rows
    (at,) = (at for at, row in enumerate(rows) if row.is_cited)
    assert cells(rows[at])[0] == f"[A{cited_row}B]"
    assert cited_row != 2500 or 100 < at < len(rows) - 100


def test_a_quote_that_the_text_lacks_marks_nothing():
    document = read_markdown(MANUAL)
    text = SourceText(document, Citation(url="", title="", link="", quote="A rising line.", verbatim=False))
    assert not text.has_quote
    assert not any(each.words.marked for each in text.blocks(text.cited_part))


def test_of_two_like_messages_the_cited_one_is_marked():
    postings = [Posting(url=f"https://chat.example/{n}", author="ok", channel="ops") for n in range(2)]
    document = as_posted("file:ops", "#ops", [(each, "ok") for each in postings])
    cited = citing(document, "ok").model_copy(update={"url": postings[1].url})
    assert [(each.kind, *each.words) for each in shown(document, cited)] == [
        ("byline", "ok, #ops", "", ""),
        ("paragraph", "ok", "", ""),
        ("byline", "ok, #ops", "", ""),
        ("paragraph", "", "ok", ""),
    ]
