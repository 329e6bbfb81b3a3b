from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.models.quotes.followups import need_of
from agent.models.quotes.names import names
from agent.models.quotes.need import Need
from agent.models.quotes.policy import QuoteMode
from agent.question import Question
from agent.reading.document import Document, Passage
from agent.reading.ranking import Ranker
from agent.report.types import Report
from agent.state import RunState


def state_after(*questions):
    *earlier, last = questions
    reports = [Report(question=question, mode="quotes") for question in earlier]
    return RunState(question=Question(text=last), topic=last, today=date(2026, 6, 1), earlier_reports=reports)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Did the Bank of England hire Gerald R. Ford?", ["Bank of England", "Gerald R. Ford"]),
        ("Compare the Petrel and the Fulmar.", ["Petrel", "Fulmar"]),
        ("What does sqlite3.connect do with --dry-run?", ["sqlite3.connect", "--dry-run"]),
        ('Who sang "too late for goodbyes" on May 5?', ["too late for goodbyes"]),
        ("Is the Oslo-based Kim Jong-chul here?", ["Oslo", "Kim Jong-chul"]),
        ("Is Python 3.11 faster?", ["Python 3.11"]),
    ],
)
def test_names(text, expected):
    assert [name.text for name in names(text) if not name.doubtful] == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Compare Oslo, Bergen and Narvik.", ["Oslo", "Bergen", "Narvik"]),
        ("Which is larger, Oslo or Bergen?", ["Oslo", "Bergen"]),
        ("Is Oslo larger than Bergen?", ["Oslo", "Bergen"]),
        ("What is the difference between threads and processes?", ["threads", "processes"]),
        ("Who wrote Pride and Prejudice?", []),
        ("Who is the mayor of Oslo, Norway?", []),
    ],
)
def test_sides(question, expected):
    assert [side.text for side in Need(question).sides] == expected


@pytest.mark.parametrize(
    ("question", "is_plain"),
    [
        ("Who is the author of Emma?", True),
        ("Who is Jane Austen's sister?", True),
        ("In which city is Acme?", True),
        ("Where was the author of Emma born?", False),
        ("Who is the sister of Emma's author?", False),
        ("Who owns the yard that built the Petrel?", False),
    ],
)
def test_a_question_that_describes_its_subject_is_not_plain(question, is_plain):
    assert Need(question).is_plain == is_plain


def test_a_word_frames_a_question_only_in_its_place():
    assert list(Need("List what sort of tolls there are, please").terms.values()) == ["tolls"]
    assert list(Need("How do I sort a list?").terms.values()) == ["sort", "list"]


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["Who founded Acme?", "And who runs it now?", "Where is it based?"], "Where is it based? (Acme)"),
        (["Who founded Acme? site:acme.example", "What about Globex?"], "Who founded Globex?"),
        (["Who founded Acme?", "why [1]?", "Tell me more"], "Who founded Acme?"),
        (["Who founded Acme?", "When did Globex open its plant?"], "When did Globex open its plant?"),
        (["Who founded Acme?", "Is it in Norway?"], "Is it in Norway? (Acme)"),
        (["Who founded Acme?", "What is asyncio?"], "What is asyncio?"),
        (["Who founded Acme?", "Is it safe to eat raw herring?"], "Is it safe to eat raw herring?"),
    ],
)
def test_follow_ups(questions, expected):
    assert need_of(state_after(*questions)).text == expected


TEXT = st.lists(
    st.sampled_from(
        ["Acme", "and", "or", "it", "who", "vs", "not", "The", "3.1", "東京", '"', ".", "\n", "?"]
    )
    | st.text(max_size=5),
    max_size=12,
).map(" ".join)


@given(earlier=TEXT, question=TEXT, steering=TEXT, title=TEXT, text=TEXT)
async def test_whatever_is_asked_and_read_only_its_own_words_are_quoted(
    earlier, question, steering, title, text
):
    state = state_after(earlier, question)
    state.steer(steering)
    state.ledger.record_document(Document(url="https://a.example/", title=title, text=text * 20))
    state.ledger.record_passage("https://a.example/", Passage(text=text * 20))
    quotes = QuoteMode(Ranker())
    assert await quotes.next_calls(state)
    draft = await quotes.draft(state)
    assert all(statement.text in text * 20 for statement in draft.answer + draft.findings)
