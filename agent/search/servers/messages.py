"""What a server offers and answers, in terms that need no SDK."""

from typing import Any, NamedTuple


class ServerTool(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]
    is_destructive: bool = False  # by its own account


class Result(NamedTuple):
    text: str
    is_error: bool = False
    has_binary: bool = False  # pictures, sound or files, which are not in the text


class ServerFault(Exception):
    """Its message goes on from the server's name, and is fit for any asker to see."""


class Disconnected(ServerFault):
    def __init__(self) -> None:
        super().__init__("stopped before it had answered")
