"""The `footnote` command. Each command imports what it needs when it runs, so that help is instant."""

import io
import sys
from typing import Annotated

import typer

from agent.errors import InputError
from bot.cli.admin_commands import backup, doctor, mcp, move, serve, setup
from bot.cli.options import Corpus, NoModel, Thread
from bot.cli.research_commands import ask, eval, history, read, verify, watch
from storage.sql import StoreError


def build_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_begin)
    for command in (ask, read, verify, history, serve, mcp, setup, doctor, eval, backup, move):
        app.command()(command)
    app.add_typer(watch, name="watch")
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # reports are in any script, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        build_app()(prog_name="footnote")
    except (InputError, StoreError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        subject = error.filename or "The output"
        print(f"{subject} could not be used: {error.strerror or error}.", file=sys.stderr)
        sys.exit(1)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("footnote-bot"))
        raise typer.Exit


def _begin(
    context: typer.Context,
    corpus: Corpus = None,
    thread: Thread = None,
    no_model: NoModel = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Research with every statement traced to a checked, verbatim passage.

    With no command, opens a conversation.
    """
    from bot.environment import load_environment

    if context.invoked_subcommand != "verify":  # a bundle is checked with no settings
        load_environment()
    if context.invoked_subcommand is None:
        from bot.cli.terminal import converse

        converse(corpus, thread, use_model=not no_model)
    elif corpus or thread or no_model:
        raise InputError(f"Options stand after the command: move them behind `{context.invoked_subcommand}`.")
