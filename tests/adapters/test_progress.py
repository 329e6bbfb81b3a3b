import pytest

from adapters.progress import MAX_STEPS_SHOWN, checklist, details, phrase
from agent.events import Opened, Reading, Searching, Thought, Working


def opened(url="u", status="read", page=None):
    return Opened(url=url, name="annual-report.pdf", title="", status=status, page=page)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([], "Starting…"),
        ([Searching(query="a\nb")], "Searching for “a b”…"),
        ([Reading(url="u", name="a.pdf", pages="3-5")], "Reading a.pdf, pages 3-5…"),
        ([opened(page=71)], "Reading annual-report.pdf, page 71…"),
        ([Working(activity="calculating"), opened(status="blocked")], "Calculating…"),
    ],
)
def test_the_phrase_follows_the_current_tool(events, expected):
    assert phrase(events) == expected


def test_a_long_run_stays_short():
    events = [Thought(text="", plan=["x" * 999] * 60), *[Searching(query="y" * 999)] * 200]
    steps = checklist(events)

    assert (len(steps), steps[-1].text) == (MAX_STEPS_SHOWN, "and 53 more")
    assert len(phrase(events)) + sum(len(step.text) for step in steps) < 1000


def test_details_count_each_source_that_was_read_once():
    assert (
        details([opened("a"), opened("a"), opened("b"), opened("c", "login")], 75.2)
        == "2 sources · 1 min 15 s"
    )
