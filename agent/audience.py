"""Who may see a source. Its words go no further than that: into no answer, query, link or cache."""

from typing import Literal

from pydantic import BaseModel

Audience = Literal[
    "everyone",  # a public search found it, or a public page links to it
    "team",  # the corpus: the full members of the operator's own workspaces
    "channel",  # chat history: those who can read its channel
    "thread",  # handed to one conversation: a file, a link that may be signed, what a tool gave
]

UNKNOWN: Audience = "team"  # counts as private, and is kept from outsiders


class Reach(BaseModel):
    """What a run may use, by where it was asked and by whom. The default is for callers outside a chat."""

    channels: list[str] = []  # the ids of those whose history it may search, while they are public
    private_channels: list[str] = []  # of these, the ones that need not be public
    withholds_history: bool = False  # some is not for these readers, or that could not be checked
    asked_in: str = ""  # the id of the question's own channel
    among_members: bool = False  # only full members will read the answer
    servers: list[str] | None = None  # MCP servers. None: those tied to no channel, where the corpus may go.
    web: bool = True
    models: list[str] = []  # the only ones that may see it. Empty: all.
