"""The `footnote` command as a user runs it, over a corpus of two pages."""

import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from bot.cli import main
from tests.standins.world import Web

FOOTNOTE = str(Path(sys.executable).with_name("footnote"))


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def footnote(*arguments, stdin=""):
    """In this process, which saves a second or two."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        patch("sys.argv", ["footnote", *map(str, arguments)]),
        patch("sys.stdin", io.StringIO(stdin)),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code
    return Result(status, out.getvalue(), err.getvalue())


def write_corpus(folder, *more):
    pages = [*Web().pages.values(), *more]
    path = folder / "corpus.jsonl"
    path.write_text("\n".join(page.model_dump_json(include={"url", "title", "text"}) for page in pages))
    return path


@contextmanager
def serving(folder, *more_pages, **settings):
    """The URL of a `footnote serve`."""
    settings |= {"FOOTNOTE_DATA_DIR": str(folder), "FOOTNOTE_CORPUS": str(write_corpus(folder, *more_pages))}
    log = folder / "serve.log"
    with log.open("w") as errors:
        server = subprocess.Popen(
            [FOOTNOTE, "serve", "--port", "0"], env=os.environ | settings, cwd=folder, stderr=errors
        )
    try:
        while not (ready := re.search(r"ready at (\S+)\n", log.read_text())):
            assert server.poll() is None, log.read_text()
            time.sleep(0.05)
        yield ready[1]
    finally:
        server.terminate()
        server.wait()
    assert "Traceback" not in log.read_text(), log.read_text()
