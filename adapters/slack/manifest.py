"""The Slack app that Footnote needs, with the reason for each permission."""

import json
from typing import Annotated, Any
from urllib.parse import quote

FACT_CHECK = "fact_check"

REQUIRED_SCOPES = {
    "app_mentions:read": "hearing mentions",
    "chat:write": "answering",
}
# Without these, Slack does not say whether a guest or another organisation reads a conversation.
SHARING_SCOPES = {
    "channels:read": "message links, and the corpus in public channels",
    "groups:read": "using the corpus in private channels",
    "mpim:read": "using the corpus in group messages",
}
HISTORY_SCOPES = {
    "channels:history": "follow-ups and earlier messages in public channels",
    "groups:history": "follow-ups and earlier messages in private channels",
    "mpim:history": "follow-ups and earlier messages in group messages",
    "im:history": "questions by direct message",
}
OPTIONAL_SCOPES = {
    **SHARING_SCOPES,
    **HISTORY_SCOPES,
    "commands": "the slash command and the fact-check shortcut",
    "im:write": "private answers",
    "channels:join": "the slash command in public channels that the bot is not in yet",
    "files:read": "reading attached files",
    "files:write": "exporting files, and attaching charts, long reports and tables",
    "users:read": "people's names and time zones, and telling members from guests, who get no corpus",
}
GROUPS_SCOPE = "usergroups:read"  # only for those who allow by user group, so the manifest leaves it out
AGENT_SCOPE = "assistant:write"  # Slack gives it to the apps that are declared agents
# For chat history, by the kind of channel.
CHANNEL_SCOPES = {
    "public_channel": ("channels:read", "channels:history"),
    "private_channel": ("groups:read", "groups:history"),
}
CHANNEL_EVENTS = [
    "channel_archive",
    "channel_deleted",
    "channel_left",
    "channel_rename",
    "channel_shared",
    "channel_unarchive",
    "channel_unshared",
    "group_archive",
    "group_deleted",
    "group_left",
    "group_rename",
    "group_unarchive",
    "member_joined_channel",
]
EVENTS = [
    "app_home_opened",
    "app_mention",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
    *CHANNEL_EVENTS,
]

_AGENT_VIEW = {
    "agent_description": "Researches your question, and backs every statement with a checked quote.",
    "suggested_prompts": [
        {"title": "See what I can do", "message": "help"},
        {"title": "Try a question", "message": "How long do heat pumps last?"},
        {"title": "Try a deep report", "message": "deep: What is known about four-day working weeks?"},
    ],
}


def manifest(command: str, request_url: str | None = None, *, agent: bool = False) -> dict[str, Any]:
    """For Socket Mode, or for HTTP if there is a `request_url`. Guests cannot use an `agent`."""

    def address(field: str) -> dict[str, str]:
        return {field: request_url} if request_url else {}

    slash_command = {
        "command": f"/{command}",
        "description": "Research a question and cite the sources",
        "usage_hint": "[deep] [private] your question, or help",
        "should_escape": True,
    }
    shortcut = {
        "name": "Fact-check",
        "type": "message",
        "callback_id": FACT_CHECK,
        "description": "Check this message's claims against sources",
    }
    scopes = [*REQUIRED_SCOPES, *OPTIONAL_SCOPES, *([AGENT_SCOPE] if agent else [])]
    events = [*EVENTS, *(["agent_session_stopped"] if agent else [])]
    return {
        "display_information": {
            "name": "Footnote",
            "description": "Answers questions, with a checked quote behind every statement.",
        },
        "features": {
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "bot_user": {"display_name": "Footnote", "always_online": True},
            "shortcuts": [shortcut],
            "slash_commands": [slash_command | address("url")],
        }
        | ({"agent_view": _AGENT_VIEW} if agent else {}),
        "oauth_config": {"scopes": {"bot": sorted(scopes)}},
        "settings": {
            "event_subscriptions": {"bot_events": events} | address("request_url"),
            "interactivity": {"is_enabled": True} | address("request_url"),
            "socket_mode_enabled": not request_url,
            "token_rotation_enabled": False,
        },
    }


def manifest_link(command: str, *, agent: bool = False) -> str:
    """Opens Slack's "Create an app" with the manifest filled in."""
    compact = json.dumps(manifest(command, agent=agent), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


if __name__ == "__main__":
    import typer

    def show(
        command: Annotated[str, typer.Argument()] = "research",
        request_url: Annotated[str | None, typer.Argument()] = None,
        agent: bool = False,
    ) -> None:
        print(json.dumps(manifest(command, request_url, agent=agent), indent=2))

    typer.run(show)
