from pathlib import Path
from typing import Annotated

import typer


def ask(
    question: Annotated[str, typer.Argument(help="What to research.")] = "",
    corpus: Annotated[
        list[Path] | None, typer.Option(help="Search this folder or JSON Lines file instead of the web.")
    ] = None,
    file: Annotated[list[Path] | None, typer.Option(help="Attach a file.")] = None,
    thread: Annotated[str | None, typer.Option(help="Continue the conversation of this name.")] = None,
    deep: Annotated[bool, typer.Option("--deep", help="Research sub-questions in parallel.")] = False,
    no_model: Annotated[bool, typer.Option("--no-model", help="Quote mode, even with a model set.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Research a question and print a cited report."""
    import asyncio

    from adapters.terminal.asking import ask_once
    from agent.question import File, Question, checked_question
    from bot.desk import open_desk
    from bot.settings import load_settings

    asked = Question(
        text=checked_question(question), task="deep" if deep else "research", use_model=not no_model
    )
    files = [File.at(path) for path in file or []]
    settings = load_settings()
    settings.corpus = corpus or settings.corpus

    async def research() -> int:
        async with open_desk(settings, "terminal") as desk:
            return await ask_once(desk, asked, thread=thread, files=files, as_json=as_json)

    raise typer.Exit(asyncio.run(research()))
