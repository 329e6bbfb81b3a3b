import os
import pty
import subprocess

from tests.standins.command import FOOTNOTE, footnote, write_corpus
from tests.standins.world import BUDGET, DIRECTOR, QUESTION


def test_follow_ups_and_commands(tmp_path):
    (tmp_path / "tasks.txt").write_text("How many loaves does the Halvorsen Bakery sell?")
    os.environ["SERPER_API_KEY"] = "never shown"
    lines = [
        "/trace",
        "What is the annual budget \\",
        "of the Halvorsen Observatory?",
        "And who directs it now?",
        "/evidence",
        "/trace",
        "/tasks tasks.txt",
        "/keys",
        "/nonsense",
        "/clear",
    ]
    result = footnote("--corpus", write_corpus(tmp_path), stdin="\n".join(lines))
    assert result.status == 0
    assert all(text in result.out for text in (BUDGET, DIRECTOR, "Read: ", "900 loaves", "SERPER_API_KEY"))
    assert all(text in result.err for text in ("Nothing has been asked", "no command /nonsense", "forgotten"))
    assert "never shown" not in result.out
    assert "budget" not in footnote("history").out


def test_in_a_real_terminal(tmp_path):
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        [FOOTNOTE, "--corpus", str(write_corpus(tmp_path))],
        env=os.environ | {"TERM": "xterm", "COLUMNS": "200", "PROMPT_TOOLKIT_NO_CPR": "1"},
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    )
    os.close(terminal)

    def screen_until(text):
        shown = b""
        while text.encode() not in shown:
            shown += os.read(keyboard, 4096)
        return shown.decode(errors="replace")

    screen_until("›")
    os.write(keyboard, QUESTION.replace(" of ", "\x1b\rof ").encode() + b"\r")
    shown = screen_until("checked")
    assert "Ctrl-C stops" in shown
    assert BUDGET in shown
    os.write(keyboard, b"/quit\r")
    screen_until("--thread")
    assert process.wait() == 0
    os.close(keyboard)
