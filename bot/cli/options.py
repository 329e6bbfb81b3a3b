"""Options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from agent.errors import InputError

Corpus = Annotated[
    list[Path] | None,
    typer.Option(
        "--corpus",
        metavar="PATH",
        help="Search this folder or JSON Lines file instead of the web. Repeatable.",
    ),
]
Files = Annotated[
    list[Path] | None, typer.Option("--file", metavar="PATH", help="Attach a file. Repeatable.")
]
Thread = Annotated[
    str | None, typer.Option("--thread", metavar="NAME", help="Continue the conversation of this name.")
]
NoModel = Annotated[bool, typer.Option("--no-model", help="Use no model, even if one is configured.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "-o", "--output", metavar="PATH", help="Write a file, in the format of its suffix. Repeatable."
    ),
]


@contextmanager
def open_output(path: Path) -> Iterator[TextIO]:
    try:
        output = path.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}): choose another path.") from None
    with output:
        yield output
