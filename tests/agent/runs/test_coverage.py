from datetime import date

import pytest

from agent.reading.document import Document
from agent.search.provider import SearchError
from tests.standins.model import call
from tests.standins.world import ACCOUNTS, BUDGET, DIRECTOR, QUESTION, answer, ids, page, plan, read

OTHER = "https://news.example/story"
STAFF = "How many astronomers does it employ?"


def blocked():
    return Document(url=OTHER, title="Halvorsen staff", status="blocked", reason="a bot challenge")


async def test_an_open_sub_question_is_searched_again_and_then_named(thread, model, web):
    web.add(blocked())
    model.script(plan(QUESTION, STAFF), read(ACCOUNTS, OTHER), answer(), answer())
    report = await thread.ask()
    assert f"Still open, and budget remains: {STAFF}" in model.requests[3].text
    assert report.coverage.level == "thin"
    assert report.coverage.note == f"Still open: “{STAFF}”\nCould not read news.example (a bot challenge)."
    assert (
        report.markdown.index(BUDGET)
        < report.markdown.index("Coverage note")
        < report.markdown.index("Sources")
    )


async def test_a_gap_cannot_be_planned_away(thread, model):
    model.script(plan(QUESTION, STAFF), plan(QUESTION), read(), answer())
    assert STAFF in (await thread.ask()).coverage.note


async def test_a_failed_page_that_nobody_needed_is_no_gap(thread, model, web):
    web.add(blocked())
    model.script(plan(), read(ACCOUNTS, OTHER), answer())
    report = await thread.ask()
    assert report.coverage.level == "good"
    assert [source.status for source in report.sources if source.url == OTHER] == ["blocked"]


async def test_conflicting_figures_stand_side_by_side(thread, model, web):
    older = "The annual budget of the Halvorsen Observatory is 3,200,000 euros."
    web.add(page(OTHER, "Halvorsen news", older, published=date(2025, 2, 3)))
    model.script(plan(), read(ACCOUNTS, OTHER), answer())
    note = (await thread.ask()).coverage.note
    assert note.startswith("Sources disagree: 4,731,902")
    assert all(
        part in note for part in ("halvorsen.example, 2026-06-01", "3,200,000", "news.example, 2025-02-03")
    )


async def test_copies_count_once(thread, model, web):
    wire = (
        "The Halvorsen Observatory will close its northern dome in March, the board announced after a long "
        "meeting in which members weighed repair costs, visitor numbers, staff wishes and winter storms."
    )
    copy = "https://paper.example/story"
    web.add(page(OTHER, "Halvorsen dome", wire), page(copy, "Halvorsen dome", f"(Wire) {wire}"))
    text = "The Halvorsen Observatory will close its northern dome in March."
    both = call("compile_report", answer=[{"text": text, "passage_ids": ["p1", "p2"]}])
    model.script(plan(), read(OTHER, copy, focus="dome"), both)
    assert "count as one source" in (await thread.ask("Will the Halvorsen dome close?")).coverage.note


async def test_hearsay_on_one_source_is_named(thread, model, web):
    rumour = "The Halvorsen Observatory is reportedly for sale."
    web.add(page(OTHER, "Halvorsen news", rumour))
    model.script(plan(), read(OTHER, focus="for sale"), answer(rumour, rumour))
    assert "rests on one source" in (await thread.ask("Is the Halvorsen Observatory for sale?")).coverage.note


async def test_old_sources_matter_only_for_a_question_about_the_present(thread, model, web):
    web.add(page(ACCOUNTS, "Halvorsen Observatory accounts", BUDGET, published=date(2019, 1, 1)))
    model.script(plan(), read(), answer(), answer())
    assert (await thread.ask()).coverage.level == "good"
    assert "dates from 2019-01-01" in (await thread.ask("Is that the current budget?")).coverage.note


async def test_sources_that_miss_the_asked_year_are_only_adjacent(thread, model):
    model.script(plan(), read(), answer())
    report = await thread.ask("What was the budget of the Halvorsen Observatory in 1987?")
    assert "do not mention 1987" in report.coverage.note


async def test_a_failed_search_is_named(thread, model, web):
    def then_throttled(request):
        web.search_fault = SearchError("throttled", "too many searches")
        return [*read(), call("search", query="Halvorsen audit")]

    model.script(plan(), then_throttled, answer())
    assert "The search for “Halvorsen audit” failed" in (await thread.ask()).coverage.note


async def test_a_short_list_is_called_incomplete(thread, model):
    model.script(plan(), read(focus="directed"), answer(DIRECTOR, DIRECTOR))
    report = await thread.ask("List five directors of the Halvorsen Observatory")
    assert "1 of the 5" in report.coverage.note


async def test_table_cells_are_checked_and_missing_ones_shown(thread, model):
    def table(request):
        backed = ids(request, BUDGET)
        cells = [
            {
                "row": "Halvorsen Observatory",
                "column": "Annual budget",
                "text": "4,731,902 euros",
                "passage_ids": backed,
            },
            {"row": "Halvorsen Observatory", "column": "Staff", "text": "40"},
        ]
        return call("compile_report", table=cells)

    model.script(plan(), read(), table, table)
    report = await thread.ask()
    assert "| Halvorsen Observatory | 4,731,902 euros [1] | not found |" in report.markdown
    assert "1 cell of the table" in report.coverage.note


async def test_the_note_has_four_lines_at_most_and_loses_no_gap(thread, model):
    gaps = [f"Nothing on topic {letter}: {'and so on ' * 12}end." for letter in "abcdefghijk"]
    model.script(plan(), read(), answer(gaps=gaps))
    report = await thread.ask()
    assert len(report.coverage.note.splitlines()) == 4
    assert all(gap in report.coverage.note + "".join(report.warnings) for gap in gaps)


@pytest.mark.parametrize(
    "wish", ["Shorter, and in German please", "Now as CSV", "Bitte als Tabelle und auf Deutsch"]
)
async def test_the_form_of_an_answer_is_not_missed_in_its_sources(thread, model, wish):
    model.script(plan(), read(), answer(), answer(), answer())
    await thread.ask()
    assert (await thread.ask(wish)).coverage.note is None
    assert "do not mention French Guiana" in (await thread.ask("And in French Guiana?")).coverage.note
