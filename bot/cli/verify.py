import sys
from pathlib import Path
from typing import Annotated

import typer

from agent.errors import InputError
from bot.cli.options import AsJson, Corpus, Files, NoModel


def verify(
    text: Annotated[
        list[str] | None, typer.Argument(help="The text whose claims to check. - reads standard input.")
    ] = None,
    corpus: Corpus = None,
    file: Files = None,
    no_model: NoModel = False,
    as_json: AsJson = False,
    batch: Annotated[
        Path | None, typer.Option(help="JSON Lines of {claim, evidence}. - reads standard input.")
    ] = None,
) -> None:
    """Check the claims in a text: each is supported, contradicted or not found."""
    import asyncio

    if batch and (text or corpus or file):
        raise InputError("--batch brings its own claims and evidence: leave out TEXT, --corpus and --file.")
    if batch:
        from bot.claim_batch import check_batch

        raise typer.Exit(asyncio.run(check_batch(batch, use_model=not no_model, as_json=as_json)))

    from adapters.terminal.asking import ask_once
    from agent.question import File, Question, checked_question
    from agent.reading.charset import decode
    from bot.cli.desk import open_terminal_desk

    typed = decode(sys.stdin.buffer.read()) if text == ["-"] else " ".join(text or [])
    if not any(character.isalnum() for character in typed):
        raise InputError("There is nothing to check: give a text, or --batch FILE.")
    question = Question(text=checked_question(typed), task="verify", use_model=not no_model)
    files = [File.at(path) for path in file or []]

    async def fact_check() -> bool:
        async with open_terminal_desk(corpus, use_model=not no_model) as desk:
            return await ask_once(desk, question, sys.stdout, thread=None, files=files, as_json=as_json)

    raise typer.Exit(0 if asyncio.run(fact_check()) else 1)
