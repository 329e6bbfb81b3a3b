"""`footnote read`: what the agent sees of a page or file."""

from typing import Annotated

import typer

from bot.cli.options import AsJson


def read(
    sources: Annotated[list[str], typer.Argument(help="URLs or files.", metavar="SOURCE...")],
    focus: Annotated[str, typer.Option(help="Show the passages that best fit this, best first.")] = "",
    pages: Annotated[str, typer.Option(help="Only these pages of a PDF or deck, such as 12-18.")] = "",
    as_json: AsJson = False,
) -> None:
    """Show what the agent sees of URLs or files."""
    import asyncio

    from bot.cli.sources import show_sources

    raise typer.Exit(0 if asyncio.run(show_sources(sources, focus.strip(), pages.strip(), as_json)) else 1)
