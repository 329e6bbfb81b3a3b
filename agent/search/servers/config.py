"""Reads the usual `{"mcpServers": {...}}` file. No message quotes a value, since any may be a secret."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)

from agent.errors import InputError
from agent.reading.formats.data import HAND_EDITS
from agent.text.decoding import decode

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
HeaderText = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\s*[ -~]*\s*$")]


class ServerConfig(BaseModel):
    """Keys that only other clients know are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: Name | None = None
    args: list[str] = Field(default=[], repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: Name | None = None
    url: HttpUrl | None = Field(default=None, repr=False)
    headers: dict[HeaderText, HeaderText] = Field(default={}, repr=False)
    tools: list[Name] = []
    channels: list[Name] = []  # empty: wherever the corpus may be used

    @model_validator(mode="before")
    @classmethod
    def _spelt_right(cls, given: Any) -> Any:
        """To ignore a misspelt `channels` would open the server to every channel."""
        for key in given if isinstance(given, dict) else ():
            if key != "channels" and get_close_matches(key.lower(), ["channels"], cutoff=0.65):
                raise ValueError(f"has the key `{key}`: write `channels`")
        return given

    @field_validator("tools", "channels", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        return str(given).split(",") if isinstance(given, str | int) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("needs either `command` or `url`, and not both")
        if not self.tools or "*" in self.tools:
            raise ValueError("needs `tools`: list by name the tools that Footnote may call")
        if "channels" in self.model_fields_set and not self.channels:
            raise ValueError("has an empty `channels`: list the ids of channels, or remove the key")
        return self


def read_servers(path: Path) -> dict[str, ServerConfig]:
    """By name, without those marked as disabled. Raises `InputError`."""
    try:
        return _servers(json.loads(_strict(decode(path.read_bytes())), object_pairs_hook=_without_repeats))
    except OSError as error:
        fault = f"it cannot be read ({error.strerror})"
    except json.JSONDecodeError as error:
        fault = f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
    except (InputError, ValueError) as error:
        fault = str(error).rstrip(".")
    raise InputError(f"FOOTNOTE_MCP_CONFIG names {path}, but {fault[0].lower()}{fault[1:]}.")


def _strict(text: str) -> str:
    """Without the comments and trailing commas that editors allow, and with each line where it was."""
    for _ in range(2):  # a comment can stand between the comma and its bracket
        text = HAND_EDITS.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"it has the key `{key}` twice in one object")
    return found


def _servers(content: Any) -> dict[str, ServerConfig]:
    entries = content.get("mcpServers", content.get("servers")) if isinstance(content, dict) else None
    if not isinstance(entries, dict):
        raise ValueError('it lacks the object "mcpServers", which holds each server under its name')
    return {
        name: _server(name, entry)
        for name, entry in entries.items()
        if not (isinstance(entry, dict) and (entry.get("disabled") is True or entry.get("enabled") is False))
    }


def _server(name: str, entry: Any) -> ServerConfig:
    if not name.strip():
        raise ValueError("a server has no name")
    if not isinstance(entry, dict):
        raise ValueError(f"the server “{name}” is not an object")
    if entry.get("type") == "sse":
        raise ValueError(f"the server “{name}” has the type `sse`: give its streamable HTTP address instead")
    try:
        return ServerConfig.model_validate(entry)
    except ValidationError as error:
        first = error.errors()[0]
        fault = first["msg"].removeprefix("Value error, ")
        if first["type"] == "string_pattern_mismatch":
            fault = "only printable ASCII is allowed"
        if first["loc"]:
            fault = f"has a wrong `{first['loc'][0]}` ({fault})"
        raise ValueError(f"the server “{name}” {fault}") from None
