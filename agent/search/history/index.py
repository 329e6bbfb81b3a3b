"""What the research core needs from whoever keeps a chat's messages."""

from datetime import datetime
from typing import Protocol

from pydantic import BaseModel

from agent.search.provider import Query


class ChatMessage(BaseModel):
    url: str  # its permalink
    channel: str  # the name, without its "#"
    thread: str = ""  # the same in all messages of one thread; empty in the channel itself
    author: str
    at: datetime
    text: str


class IndexedChannel(BaseModel):
    id: str
    name: str
    is_complete: bool  # else its older messages are still being fetched


class MessageIndex(Protocol):
    """Holds only what one run's readers may see. A stretch is neighbouring messages, oldest first."""

    async def channels(self) -> list[IndexedChannel]: ...

    async def search(self, query: Query) -> list[list[ChatMessage]]:
        """The stretches around the best `query.limit` messages, best first. No message is in two."""

    async def around(self, url: str) -> list[ChatMessage]:
        """The stretch that holds the message with this permalink, or nothing."""

    async def between(
        self, channel_id: str, since: datetime, until: datetime, limit: int
    ) -> list[ChatMessage]:
        """The latest `limit` of that time, replies included, oldest first."""
