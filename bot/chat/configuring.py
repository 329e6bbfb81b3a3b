"""The `settings` command: shows a channel's settings, and lets its admins change them."""

import re
from collections.abc import Sequence

from adapters.chat import Incoming, Notice
from agent.errors import InputError
from agent.report.tree import one_line, visible
from bot.chat.syntax import MARKS, command_words, has_question_mark
from bot.chat.turn import Turn
from bot.messaging import access
from bot.messaging.origin import channel_key
from bot.messaging.outbox import queue_message
from bot.research import model_names
from bot.settings import Settings
from bot.team.reach import offered_sources
from storage import channel_settings
from storage.channel_settings import ChannelSettings

LONGEST = {"instructions": 2000, "language": 40}
RESET = "default"
_CHANGE = re.compile(
    rf"""\s*{MARKS}*(?P<verb>settings|set)\s+(?P<name>{"|".join(ChannelSettings.model_fields)})(?![^\W_])
    {MARKS}*\s*(?P<colon>[:=：])?(?P<value>.*)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def is_change(text: str) -> bool:
    """Without a colon, "set models of ZFC" and "settings language in Windows?" are questions."""
    found = _CHANGE.fullmatch(text)
    return bool(
        found and (found["colon"] or (found["verb"].lower() != "set" and not has_question_mark(text)))
    )


def show(turn: Turn, incoming: Incoming) -> None:
    own = channel_settings.get(turn.sql, channel_key(incoming.place))
    lines = ["This channel's settings:", *(_line(own, name) for name in ChannelSettings.model_fields)]
    if access.is_admin(turn.settings, incoming.person):
        lines += [
            "",
            f"Change one with /{turn.settings.command} set NAME: VALUE, or undo it with set NAME: {RESET}.",
        ]
        lines += [f"Choices of {name}: {_listed(each)}" for name, each in _choices(turn.settings).items()]
    turn.tell("\n".join(lines))


def change(turn: Turn, incoming: Incoming) -> None:
    """The whole channel is told, since it changes everybody's answers. Raises `InputError`."""
    found = _CHANGE.fullmatch(incoming.text)
    assert found
    if not access.is_admin(turn.settings, incoming.person):
        raise InputError(
            "Only an admin can change this channel's settings. That lifts when one adds "
            f"{incoming.person.id} to FOOTNOTE_ADMINS."
        )
    key, name = channel_key(incoming.place), found["name"].lower()
    typed = found["value"].strip()
    if (opening := incoming.text.lstrip()[0]) in "*_~`":  # the whole command was formatted
        typed = typed.strip(opening).strip()
    own = channel_settings.get(turn.sql, key)
    setattr(own, name, _value(name, typed, turn.settings))
    channel_settings.save(turn.sql, key, own)
    said = f"{incoming.person.name or 'An admin'} has changed this channel's settings.\n{_line(own, name)}"
    queue_message(turn.sql, incoming.place, Notice(text=said))


def _value(name: str, typed: str, settings: Settings) -> str | list[str]:
    if not (words := command_words(typed)):
        raise InputError(f"That gives no value: write set {name}: VALUE, or set {name}: {RESET} to undo it.")
    if words == RESET:
        default: str | list[str] = getattr(ChannelSettings(), name)
        return default
    if longest := LONGEST.get(name):
        if len(typed) > longest:
            raise InputError(f"That has {len(typed):,} characters and the limit is {longest:,}: shorten it.")
        return visible(typed) if name == "instructions" else one_line(typed)
    choices = {each.casefold(): each for each in _choices(settings)[name]}
    # A name may hold a space, as an MCP server's does, so spaces part names only where commas do not.
    parts = [each.strip("`*\"'“”‘’. ").casefold() for each in re.split(r"[,;，\n]", typed)]
    wanted = [each for part in parts for each in ([part] if part in choices else part.split())]
    if any(each not in choices for each in wanted) or not wanted or (name == "depth" and wanted[1:]):
        raise InputError(
            f"Nothing was changed: a channel can only choose among what whoever runs me allows. "
            f"For {name}, that is {_listed(list(choices.values()))}."
        )
    chosen = list(dict.fromkeys(choices[each] for each in wanted))
    return chosen[0] if name == "depth" else chosen


def _choices(settings: Settings) -> dict[str, list[str]]:
    return {"sources": offered_sources(settings), "models": model_names(settings), "depth": ["plain", "deep"]}


def _line(own: ChannelSettings, name: str) -> str:
    value = getattr(own, name)
    unset = {"instructions": "none", "language": "the asker's"}.get(name, "all")
    return f"{name}: {(', '.join(value) if isinstance(value, list) else value) or unset}"


def _listed(choices: Sequence[str]) -> str:
    return ", ".join(choices) or "none"
