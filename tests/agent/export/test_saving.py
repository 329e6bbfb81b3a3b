import os
from pathlib import Path

import pytest

from tests.standins.command import footnote

ORDERS = "Order,Status\nA17,failed\nB52,paid\n"
QUESTION = "What is the status of order A17?"


@pytest.fixture(autouse=True)
def orders():
    Path("docs").mkdir()
    Path("docs/notes.md").write_text("The status of order A17 is disputed.")
    Path("docs/orders.csv").write_text(ORDERS)


def test_no_file_overwrites_a_source_of_its_report():
    result = footnote("ask", QUESTION, "--corpus", "docs", "-o", "docs/orders.csv", "-o", "docs/new.csv")
    assert result.status == 1 and "orders.csv was not overwritten" in result.err
    assert Path("docs/orders.csv").read_bytes() == ORDERS.encode() and Path("docs/new.csv").exists()

    Path("asked.txt").write_text(QUESTION)
    result = footnote("ask", "--batch", "asked.txt", "--corpus", "docs", "-o", "docs/notes.md")
    assert "notes.md was not overwritten" in result.err and "disputed" in result.out


def test_nor_does_the_history_or_a_run_over_the_corpus_of_the_settings():
    footnote("ask", QUESTION, "--corpus", "docs")
    assert "notes.md was not overwritten" in footnote("history", "-o", "docs/notes.md").err
    os.environ["FOOTNOTE_CORPUS"] = "pages.jsonl"
    Path("pages.jsonl").write_text('{"url": "a", "title": "A", "text": "Mine."}')
    assert "pages.jsonl is an input" in footnote("ask", QUESTION, "-o", "pages.jsonl").err


def test_a_conversation_does_not_save_over_what_was_attached():
    Path("mine.csv").write_text(ORDERS)
    result = footnote("--corpus", "docs", stdin=f"/attach mine.csv\n{QUESTION}\n/save mine.csv\n")
    assert "mine.csv is an input" in result.err


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_for():
    os.mkfifo("pipe.md")
    assert "is a pipe" in footnote("ask", QUESTION, "--corpus", "docs", "-o", "pipe.md").err
