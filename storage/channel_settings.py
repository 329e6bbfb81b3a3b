"""What admins have set for a channel."""

from typing import Literal

from pydantic import BaseModel

from storage.sql import Sql


class ChannelSettings(BaseModel):
    instructions: str = ""
    language: str = ""
    sources: list[str] = []  # empty: all that the operator allows
    models: list[str] = []  # likewise
    depth: Literal["plain", "deep"] = "plain"

    def allows(self, source: str) -> bool:
        return not self.sources or source in self.sources


def get(sql: Sql, channel: str) -> ChannelSettings:
    stored = sql.value("SELECT settings FROM channel_settings WHERE channel = ?", channel)
    return ChannelSettings.model_validate_json(stored or "{}")


def save(sql: Sql, channel: str, settings: ChannelSettings) -> None:
    sql.upsert("channel_settings", "channel", channel=channel, settings=settings.model_dump_json())
