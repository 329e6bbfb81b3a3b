"""`footnote` with no command."""

import asyncio
import os
from pathlib import Path

from adapters.terminal.conversation import Conversation
from bot.cli.desk import open_terminal_desk
from bot.environment import is_secret
from bot.research import model_names
from bot.settings import load_settings


def converse(corpus: list[Path] | None, thread: str | None, *, use_model: bool) -> None:
    async def talk() -> None:
        async with open_terminal_desk(corpus, use_model=use_model) as desk:
            await Conversation(desk, thread=thread, use_model=use_model, keys=_keys).run()

    asyncio.run(talk())


def _keys() -> str:
    keys = sorted(name for name, value in os.environ.items() if value and is_secret(name))
    return (
        f"Models: {', '.join(model_names(load_settings())) or 'none, so quote mode'}\n"
        f"Keys that are set: {', '.join(keys) or 'none'}\n"
        "`footnote setup` adds or changes them."
    )
