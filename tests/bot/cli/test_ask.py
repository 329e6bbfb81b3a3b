import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.standins.command import FOOTNOTE, footnote, write_corpus
from tests.standins.model import ModelServer
from tests.standins.world import ACCOUNTS, BUDGET, DIRECTOR, QUESTION, three_turns

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html/library")


@pytest.fixture
def corpus(tmp_path):
    return ("--corpus", write_corpus(tmp_path))


def test_the_report_goes_to_standard_output_and_progress_to_standard_error(corpus):
    result = footnote("ask", QUESTION, *corpus)
    assert result.status == 0
    assert result.out.startswith(f"“{BUDGET}")
    assert f"]({ACCOUNTS}#:~:text=" in result.out
    assert "Searching for" in result.err
    assert "Searching for" not in result.out


def test_json_has_the_documented_fields(corpus):
    report = footnote("ask", "-", *corpus, "--json", stdin=QUESTION).json
    assert (report["schema_version"], report["mode"], report["ending"]) == (1, "quotes", "answered")
    assert report["statements"][0].keys() >= {"text", "citations", "check"}
    assert report["citations"][0].keys() >= {"url", "quote", "link", "page"}
    assert report["sources"][0].keys() >= {"url", "title", "status"}
    assert report["usage"].keys() >= {"model_calls", "input_tokens", "output_tokens", "cost_usd", "seconds"}
    assert (report["coverage"]["level"], report["coverage"]["note"], report["warnings"]) == ("good", None, [])
    assert BUDGET in report["markdown"]


def test_a_thread_outlives_the_command(corpus):
    footnote("ask", QUESTION, *corpus, "--thread", "a")
    assert DIRECTOR in footnote("ask", "And who directs it now?", *corpus, "--thread", "a").out


@pytest.mark.skipif(not PYTHON_DOCS.exists(), reason="needs Debian's python3.11-doc")
def test_real_documentation(tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ("sqlite3", "socket", "ftplib", "telnetlib", "shelve"):
        (tmp_path / "docs" / f"{name}.html").write_bytes((PYTHON_DOCS / f"{name}.html").read_bytes())

    def ask(question, thread):
        return footnote("ask", question, "--corpus", "docs", "--thread", thread, "--json").json

    first = ask("What is the default timeout of sqlite3.connect?", "a")
    assert any("five seconds" in cited["quote"] for cited in first["citations"])
    assert "check_same_thread" in ask("And what does its check_same_thread do?", "a")["citations"][0]["quote"]
    unanswerable = ask("Who won the 1998 football world cup?", "b")
    assert (unanswerable["coverage"]["level"], unanswerable["citations"]) == ("none", [])


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        ([""], {}, "empty"),
        ([], {}, "empty"),
        (["x" * 4001], {}, "4,000"),
        (["Why?", "--corpus", "nowhere"], {}, "nowhere"),
        (["Why?", "--file", "nothing.pdf"], {}, "nothing.pdf"),
        (["Why?", "--batch", "questions.txt"], {}, "--batch"),
        (["Why?", "-o", "no/folder.md"], {}, "cannot be written"),
        (["Why?", "-o", "a.md", "-o", "report.doc"], {}, ".docx"),
        (["Why?", "-o", "."], {}, "is a folder"),
        (["Why?", "--file", "data-2.csv", "-o", "data.csv"], {}, "overwritten"),
        (["Why?"], {"FOOTNOTE_CORPUS_URLS": "docs"}, "FOLDER=https://"),
        (
            ["Why?"],
            {"FOOTNOTE_CORPUS_URLS": r"C:\Team docs=https://a.example"},
            r"C:\Team docs has a base URL",
        ),
        (["Why?"], {"FOOTNOTE_CORPUS_URLS": ".=https://me:secret@a.example"}, "login"),
        (["--batch", "corpus.jsonl", "-o", "corpus.jsonl"], {}, "overwritten"),
        (["Why?"], {"FOOTNOTE_MAX_STEPS": "many"}, "FOOTNOTE_MAX_STEPS"),
        (["Why?"], {"FOOTNOTE_MAX_SECONDS": "nan"}, "FOOTNOTE_MAX_SECONDS"),
        (["Why?"], {"FOOTNOTE_SEARCH": "altavista"}, "FOOTNOTE_SEARCH"),
        (["Why?"], {"FOOTNOTE_SEARCH": "brave"}, "BRAVE_API_KEY"),
        (["Why?"], {"SEARXNG_BASE_URL": "localhost:1"}, "SEARXNG_BASE_URL is not valid"),
        (["Why?"], {"FOOTNOTE_MODELS": "nobody/nothing"}, "nobody/nothing"),
        (["Why?"], {"SLACK_BOT_TOKEN_FILE": "gone"}, "SLACK_BOT_TOKEN_FILE"),
    ],
)
def test_bad_input_gets_one_line(corpus, arguments, settings, cause):
    os.environ.update(settings)
    result = footnote("ask", *corpus, *arguments)
    assert (result.status, result.out) == (2, "")
    assert len(result.err.splitlines()) == 1
    assert cause in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_batch_keeps_its_order_and_loses_nothing_to_a_bad_question(corpus, tmp_path, encoding):
    blocks = [QUESTION, "x" * 4001, "Who directs the\r\nHalvorsen Observatory?"]
    (tmp_path / "questions.txt").write_bytes("\r\n \r\n\r\n".join(blocks).encode(encoding))
    result = footnote("ask", "--batch", "questions.txt", *corpus, "--json", "-o", "out.jsonl")
    first, second, third = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert (result.status, result.out) == (1, (tmp_path / "out.jsonl").read_text())
    assert BUDGET in first["markdown"]
    assert "4,000" in second["error"]
    assert DIRECTOR in third["markdown"]


def test_quote_mode_and_help_stay_light(corpus):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", FOOTNOTE, *map(str, arguments)]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    os.environ["OPENAI_API_KEY"] = "unused"
    assert not imported("--help") & {"pydantic", "httpx", "numpy", "rich.console"}
    assert not imported("ask", QUESTION, *corpus, "--no-model") & {"litellm", "dbos", "discord", "slack_bolt"}


def test_ctrl_c_shows_what_was_found(corpus):
    with ModelServer() as model:
        model.respond = three_turns
        command = [FOOTNOTE, "ask", f"{QUESTION} I can wait.", *map(str, corpus)]
        process = subprocess.Popen(
            command, env=os.environ | model.environment, stdout=subprocess.PIPE, text=True
        )
        while len(model.requests) < 3:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        printed = process.communicate()[0]
    assert process.returncode == 0
    assert printed.startswith("Stopped.")
    assert BUDGET in printed


def test_a_quoted_row_comes_with_its_header(tmp_path):
    (tmp_path / "fares").mkdir()
    (tmp_path / "fares/fares.csv").write_text("Route,Minutes,Fare\nHarstad-Narvik,220,110\nBodo-Rost,95,60\n")
    printed = footnote("ask", "What is the fare on Harstad-Narvik?", "--corpus", "fares").out
    assert printed.replace("\\", "").startswith("“Harstad-Narvik | 220 | 110” (Route | Minutes | Fare) [1]")


def test_a_bad_filter_is_wrong_usage_and_spares_the_output_file(tmp_path):
    (kept := tmp_path / "kept.json").write_text("mine")
    options = ["--corpus", write_corpus(tmp_path), "-o", kept]
    assert footnote("ask", "Budget since:01/02/2024", *options).status == 2
    assert kept.read_text() == "mine"
    footnote("ask", QUESTION, *options)
    assert json.loads(kept.read_text())["question"] == QUESTION


def test_a_full_disk_is_one_sentence_and_the_report_is_kept(tmp_path, monkeypatch):
    def fill(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    (kept := tmp_path / "kept.md").write_text("mine")
    options = ["--corpus", write_corpus(tmp_path), "-o", kept]
    monkeypatch.setattr(Path, "write_bytes", fill)
    result = footnote("ask", QUESTION, *options)
    assert result.status == 1 and result.err.endswith("No space left on device.\n")
    assert BUDGET in result.out
    assert kept.read_text() == "mine" and not list(tmp_path.glob(".footnote*"))
