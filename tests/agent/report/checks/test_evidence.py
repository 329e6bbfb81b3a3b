"""Tables, calculations, conclusions, the question, and the quotes that come back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.reading.document import Passage
from agent.report.checks.checker import Checker, Claim
from agent.report.checks.claim import COMPUTED
from agent.report.checks.conflicts import conflict
from agent.report.checks.local import MAX_QUOTE

ROWS = "Net sales | 32,765 | 31,657\nOperating income | 7,207 | 7,692\nEarnings per share | 8.89 | 7.93"
TITLE = "Norvik annual report | Investors"
TABLES = {
    "header in the context": Passage(text=ROWS, context=f"{TITLE}\nResults > (In millions) | 2018 | 2017"),
    "header in the text": Passage(text=f"Dollars in millions.\n | 2018 | 2017\n{ROWS}", context=TITLE),
    "markdown": Passage(
        text="| $m | 2018 | 2017 |\n|---|---|---|\n" + "\n".join(f"| {row} |" for row in ROWS.split("\n")),
        context=TITLE,
    ),
    "text of a PDF": Passage(text=f"(Millions) 2018 2017\n{ROWS.replace(' | ', ' $ ')}", context=TITLE),
}
SALES = [
    Passage(text="Norvik's sales were $32,765 million."),
    Passage(text="Brandt's sales were $900 million."),
]


async def judge(text, *evidence, **fields):
    [judgement], _ = await Checker().check([Claim(text=text, evidence=evidence, **fields)])
    return judgement


@pytest.mark.parametrize("layout", TABLES)
@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Net sales, 2018: $32,765 million", "supported"),
        ("Norvik, Operating income 2017: $7.7 billion", "supported"),
        ("Norvik's net sales were $32.8 billion in 2018.", "supported"),
        ("Net sales rose from $31,657 million in 2017 to $32,765 million in 2018.", "supported"),
        ("Earnings per share were $8.89 in 2018.", "supported"),
        ("Norvik's net sales rose in 2018.", "supported"),
        ("Norvik's operating income rose in 2018.", "contradicted"),
        ("Net sales, 2018: $31,657 million", "contradicted"),
        ("Net sales, 2018: $7,207 million", "contradicted"),
        ("Norvik's net sales were $32,765 billion in 2018.", "contradicted"),
        ("Norvik's net sales were $32,765 thousand in 2018.", "contradicted"),
        ("Norvik's operating income was $7,692 million in 2018.", "contradicted"),
    ],
)
async def test_a_figure_counts_only_in_its_own_row_and_column(layout, text, verdict):
    judgement = await judge(text, TABLES[layout])
    assert judgement.verdict == verdict, judgement.reason
    assert judgement.quotes[0] in TABLES[layout].text


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Norvik, City: Oslo", "supported"),
        ("Norvik, City: Bergen", "contradicted"),
        ("Brandt, Listed: No", "supported"),
        ("Norvik, Listed: Yes", "supported"),
        ("Brandt, Listed: Yes", "contradicted"),
        ("Norvik, Listed: No", "contradicted"),
    ],
)
async def test_cells_of_words(text, verdict):
    table = Passage(text="Norvik | Oslo | Yes\nBrandt | Bergen | No", context="Company | City | Listed")
    assert (await judge(text, table)).verdict == verdict


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("The Team plan includes 1 TB of storage.", True),
        ("The Starter plan includes 1 TB of storage.", False),
        ("The Starter plan includes SSO.", False),
    ],
)
async def test_the_first_column_says_what_a_row_is(text, passes):
    table = Passage(text="Plan | Storage | SSO\nStarter | 100 GB | No\nTeam | 1 TB | Yes")
    assert ((await judge(text, table)).verdict == "supported") == passes


async def test_a_row_that_the_claim_does_not_name_contradicts_nothing():
    table = Passage(
        text="Consumer | 1.5 | 1.4", context="3M Company\nSegment | 2018 net sales | 2017 net sales"
    )
    assert (await judge("3M's net sales were $32.8 billion in 2018.", table)).verdict == "not_found"


async def test_a_quote_takes_in_the_sentence_that_it_refers_back_to():
    passage = Passage(text="Dogs are welcome. The Fulmar is a ferry. It was built by Brae Marine in 2009.")
    judgement = await judge("The Fulmar was built by Brae Marine.", passage)
    assert judgement.quotes == {0: passage.text.removeprefix("Dogs are welcome. ")}
    assert (await judge("Brae Marine built it in 2009.", passage)).quotes == judgement.quotes


async def test_a_chinese_table_takes_its_unit_from_the_heading():
    table = Passage(text="营业收入 | 12,530 | 9,870", context="单位：万元 > 项目 | 2018 | 2017")
    assert (await judge("Revenue was 125.3 million yuan in 2018.", table)).verdict == "supported"
    assert (await judge("Revenue was 12.53 million yuan in 2018.", table)).verdict == "contradicted"


@pytest.mark.parametrize(
    ("text", "output", "verdict"),
    [
        ("That is 36.4 times as much.", "36.40555", "supported"),
        ("Norvik sold $31.9 billion more than Brandt.", "31865", "supported"),
        ("Brandt's sales are 2.7% of Norvik's.", "0.027468", "supported"),
        ("Brandt's sales are 3.7% of Norvik's.", "0.027468", "not_found"),
        ("Tanaka's sales are 2.7% of Norvik's.", "0.027468", "not_found"),
    ],
)
async def test_a_calculation_backs_its_result(text, output, verdict):
    calculation = Passage(text=output, context=COMPUTED)
    assert (await judge(text, *SALES, calculation)).verdict == verdict


async def test_a_conclusion_may_go_beyond_its_evidence_but_not_its_figures_and_names():
    conclusion = "Norvik is by far the bigger supplier, and so the safer choice for Tanaka."
    asked = {"question": "Which supplier should Tanaka choose?", "inference": True}
    assert (await judge(conclusion, *SALES, **asked)).verdict == "supported"
    assert (await judge(conclusion, *SALES, inference=True)).verdict == "not_found"
    assert (await judge("Norvik is 50 times bigger.", *SALES, **asked)).verdict == "not_found"
    assert (await judge("Brandt's sales were not $900 million.", *SALES, **asked)).verdict == "contradicted"


@pytest.mark.parametrize("text", ["Tanaka's sales were $900 million.", "Brandt's sales were $950 million."])
async def test_the_question_backs_no_fact(text):
    judgement = await judge(text, SALES[1], question="Is it true that Tanaka's sales were $950 million?")
    assert judgement.verdict == "contradicted"


async def test_the_question_may_complete_a_name():
    passage = Passage(text="Aasen founded the observatory.")
    judgement = await judge("Ingrid Aasen founded the observatory.", passage, question="Who is Ingrid Aasen?")
    assert judgement.verdict == "supported"


async def test_quotes_are_the_sentences_that_bear_on_the_claim_and_the_best_comes_first():
    passages = [
        Passage(text="Tours start at noon."),
        Passage(text="It rained. The dome is copper. Tickets are cheap."),
        Passage(
            text="Parking is free. The Halvorsen telescope opened in 1964 on Mount Ulla. Dogs are welcome."
        ),
    ]
    judgement = await judge("The Halvorsen telescope opened in 1964 and has a copper dome.", *passages)
    assert list(judgement.quotes.items()) == [
        (2, "The Halvorsen telescope opened in 1964 on Mount Ulla."),
        (1, "The dome is copper."),
    ]


async def test_the_quote_from_an_endless_line_is_short_and_holds_the_fact():
    page = Passage(text="menu item " * 2000 + "the dome weighs 40 tonnes " + "footer link " * 2000)
    quote = (await judge("The dome weighs 40 tonnes.", page)).quotes[0]
    assert "the dome weighs 40 tonnes" in quote and len(quote) <= MAX_QUOTE


PIECES = 'Norvik not no 5 1.187 2021 May 3/4/21 - – ( ) | \n \t . , : " $ % € million '
PIECES += "万 亿 年 İ ß by and a half ² ٣"
TEXTS = st.lists(st.sampled_from([*PIECES.split(" "), " ", " ", " "]) | st.text(max_size=3)).map("".join)


@given(TEXTS, TEXTS, TEXTS)
async def test_any_text_gets_a_verdict_and_only_verbatim_quotes(text, evidence, context):
    judgement = await judge(text, Passage(text=f"{evidence} {text}", context=context))
    assert all(quote in f"{evidence} {text}" for quote in judgement.quotes.values())


BUDGET = "The annual budget of the Halvorsen Observatory is 4,731,902 euros."


@pytest.mark.parametrize(
    ("other", "figures"),
    [
        (
            "The Halvorsen Observatory has an annual budget of €5.2 million.",
            ("4,731,902 euros", "€5.2 million"),
        ),
        ("The Halvorsen Observatory has an annual budget of €4.7 million.", None),
        ("The Halvorsen Observatory has an annual budget of over €4 million.", None),
        ("The annual budget of the Halvorsen Observatory is 5,100,000 dollars.", None),
        ("The annual budget of the Tanaka Telescope is 2,100,000 euros.", None),
        ("The annual deficit of the Halvorsen Observatory is 20,000 euros.", None),
        ("The Halvorsen Observatory has 40 employees.", None),
    ],
)
def test_a_conflict_is_two_figures_for_one_thing(other, figures):
    assert conflict(BUDGET, other) == figures
    assert conflict(other, BUDGET) == (figures and figures[::-1])


def test_other_years_are_no_conflict_but_two_years_for_one_event_are():
    assert conflict("Norvik's revenue was $5m in 2021.", "Norvik's revenue was $7m in 2022.") is None
    assert conflict("Norvik's revenue was $5m in 2021.", "Norvik's revenue was $5m in 2022.") is None
    assert conflict("Norvik was founded in 1987.", "Norvik was founded in 1989.") == ("1987", "1989")
