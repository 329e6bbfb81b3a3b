"""The `footnote` command. Each command imports what it needs when it runs, so that help is instant."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from agent.errors import InputError
from storage.sql import StoreError

COMMANDS = [
    "ask",
    "read",
    "verify",
    "history",
    "watch",
    "serve",
    "mcp",
    "setup",
    "doctor",
    "eval",
    "backup",
    "move",
]


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_prepare)
    for name in COMMANDS:
        if not find_spec(f"bot.cli.{name}"):
            continue
        app.command(name)(getattr(import_module(f"bot.cli.{name}"), name))
    return app


def main() -> None:
    try:
        build_app()(prog_name="footnote")
    except (InputError, StoreError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("footnote-bot"))
        raise typer.Exit


def _prepare(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Research with every statement traced to a checked, verbatim passage."""
    from bot.environment import load_environment

    load_environment()
