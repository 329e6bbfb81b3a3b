"""Buttons hold all that a click needs in their ids, so they work after a restart."""

import discord

from adapters.chat import BUTTON_LABELS, Action

_STYLES = {"stop": discord.ButtonStyle.danger, "retry": discord.ButtonStyle.primary}


def view(actions: list[Action], job_id: str) -> discord.ui.View:
    buttons = discord.ui.View(timeout=None)
    for action in actions:
        style = _STYLES.get(action, discord.ButtonStyle.secondary)
        custom_id = f"{action}:{job_id}"
        buttons.add_item(discord.ui.Button(label=BUTTON_LABELS[action], style=style, custom_id=custom_id))
    buttons.stop()  # or discord.py would keep it in memory for ever, waiting for clicks
    return buttons


def parse(custom_id: str) -> tuple[Action, str] | None:
    action, _, job_id = custom_id.partition(":")
    return (action, job_id) if action in BUTTON_LABELS else None


def actions_of(message: discord.Message) -> set[Action]:
    rows = (row for row in message.components if isinstance(row, discord.ActionRow))
    parsed = (parse(button.custom_id or "") for row in rows for button in row.children)
    return {action for action, _ in filter(None, parsed)}
