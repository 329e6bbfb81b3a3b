"""A fact-check, from the text to the report."""

import pytest

from agent.question import File
from agent.search.provider import SearchError
from agent.verify import claims_in
from tests.standins.world import ACCOUNTS, BUDGET, DIRECTOR, Thread, Web, page

FERRIES = page(
    "https://ferries.example/fleet",
    "The Petrel and the Fulmar",
    "The Petrel carries 380 passengers.",
    "The Fulmar was built by Brae Marine. The Fulmar carries 620 passengers.",
)


@pytest.fixture
def web():
    return Web()


async def fact_check(web, text, **fields):
    return await Thread(web, with_model=False).ask(text, task="verify", **fields)


def verdicts(report):
    return [claim.verdict for claim in report.claims]


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Norvik grew. Is that so? Brandt shrank. Norvik grew.", ["Norvik grew.", "Brandt shrank."]),
        ("Key facts:\n- **Norvik** grew [1]\n2. Brandt shrank", ["Norvik grew", "Brandt shrank"]),
        ("Norvik bought\nthe Brandt yard.", ["Norvik bought the Brandt yard."]),
        ("Did Norvik grow?", ["Did Norvik grow?"]),
        ("Wow!", []),
    ],
)
def test_the_claims_of_a_text(text, claims):
    assert list(claims_in(text)) == claims


async def test_each_claim_gets_its_verdict_and_quote_and_no_page_is_opened_twice(web):
    wrong = DIRECTOR.replace("2019", "2017")
    report = await fact_check(web, f"{BUDGET} {wrong} The Halvorsen Observatory found a comet.")
    assert verdicts(report) == ["supported", "contradicted", "not_found"]
    first, second, third = (claim.citation for claim in report.claims)
    assert BUDGET in report.citations[first - 1].quote
    assert DIRECTOR in report.citations[second - 1].quote
    assert third is None
    assert "No source settles 1 claim" in report.coverage.note
    assert web.opened.count(ACCOUNTS) == 1


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("The Fulmar was built by Brae Marine. It carries 620 passengers.", "supported"),
        ("The Fulmar was built by Brae Marine. It carries 380 passengers.", "contradicted"),
        ("Brae Marine built the Fulmar. It carries 620 passengers.", "supported"),
    ],
)
async def test_a_pronoun_stands_for_a_name_of_the_sentence_before(web, text, verdict):
    web.add(FERRIES)
    report = await fact_check(web, text)
    assert verdicts(report) == ["supported", verdict]
    assert report.claims[1].claim.startswith("It carries")


async def test_pieces_of_two_sources_do_not_add_up(web):
    web.add(
        page("https://a.example/", "Norvik", "Norvik opened a plant in Oslo."),
        page("https://b.example/", "Norvik news", "Norvik was founded in 1987."),
    )
    assert verdicts(await fact_check(web, "Norvik opened a plant in Oslo in 1987.")) == ["not_found"]


async def test_a_table_is_found_behind_prose_that_ranks_higher(web):
    prose = [f"Norvik's net sales in 2018 were the subject of talk {n}. " * 12 for n in range(9)]
    web.add(page("https://a.example/", "Norvik", *prose, "$m | 2018 | 2017\nNet sales | 32,765 | 31,657"))
    assert verdicts(await fact_check(web, "Norvik's net sales were $32.8 billion in 2018.")) == ["supported"]


async def test_an_attached_file_is_a_source(web):
    notes = File(name="notes.txt", content=b"The Petrel carries 380 passengers.")
    report = await fact_check(web, "The Petrel carries 380 passengers.", files=[notes])
    assert verdicts(report) == ["supported"]
    assert "notes.txt" in report.citations[0].url


async def test_a_failed_search_is_not_taken_for_a_lack_of_sources(web):
    web.search_fault = SearchError("unreachable", "it is down")
    report = await fact_check(web, BUDGET)
    assert (verdicts(report), report.coverage.level) == (["not_found"], "none")
    assert "it is down" in report.coverage.note


READER = page(
    "https://docs.example/tablib",
    "The tablib module: read CSV files",
    "This module parses CSV. This module does not support writing CSV.",
    "The Penman package is a CSV writer with a write API.",
)


@pytest.mark.parametrize(
    "before", ["The tablib module parses CSV.", "tablib parses CSV.", "Tablib parses CSV."]
)
async def test_a_denied_claim_is_not_supported_by_what_is_said_of_something_else(web, before):
    web.add(page("https://docs.example/", "CSV", "See the tablib module for CSV."), READER)
    report = await fact_check(web, f"{before} It can also write CSV.")
    assert verdicts(report) == ["supported", "contradicted"]
    assert "does not support writing CSV" in report.citations[report.claims[1].citation - 1].quote


async def test_a_pronoun_stands_for_a_subject_that_is_no_name(web):
    web.add(page("https://a.example/", "Varnay", "The harbour of Varnay is old. The harbour has 14 berths."))
    await fact_check(web, "The harbour of Varnay is old. It has 14 berths.")
    assert web.queries[1] == "The harbour of Varnay It has 14 berths."


async def test_claims_that_rest_on_one_passage_each_show_their_own_quote(web):
    said = ["The Petrel carries 380 passengers.", "The Fulmar carries 620 passengers."]
    web.add(FERRIES)
    report = await fact_check(web, " ".join(said))
    assert [report.citations[claim.citation - 1].quote for claim in report.claims] == said


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("The Penman package creates temporary files.", "supported"),
        ("Penman removes the files at midnight.", "supported"),
        ("The Penman package uploads temporary files.", "not_found"),
        ("The Penman package encrypts files.", "not_found"),
        ("The Penman package was written in 2019.", "not_found"),
        ("The Penman package is secure.", "contradicted"),
    ],
)
async def test_a_page_on_the_subject_does_not_support_whatever_is_said_of_it(web, claim, verdict):
    said = "This package creates temporary files and folders. At midnight it removes the files."
    warning = "The Penman package is not secure. Mind the security of your folders. New in 2019: logs."
    web.add(page("https://docs.example/", "The Penman package", said, warning))
    assert verdicts(await fact_check(web, claim)) == [verdict]


async def test_a_figure_for_a_part_does_not_support_a_claim_about_the_whole(web):
    web.add(page("https://a.example/", "Kelmoor Abbey", "The gatehouse was destroyed by fire in 1644."))
    assert verdicts(await fact_check(web, "Kelmoor Abbey was destroyed by fire in 1644.")) == ["not_found"]


async def test_she_is_a_name_of_the_sentence_before(web):
    await fact_check(web, "The museum hired Ann Reeve. She was born in 1970.")
    assert web.queries[1] == "Ann Reeve She was born in 1970."


async def test_a_plain_denial_is_not_outvoted_by_a_line_with_the_same_words(web):
    said = "Tablib does not support writing CSV. Tablib users can write CSV with another package."
    web.add(page("https://docs.example/", "Tablib", said))
    assert verdicts(await fact_check(web, "Tablib can write CSV.")) == ["not_found"]
