"""The link that adds the bot to a server, with no more permissions than it uses."""

import base64

from agent.errors import InputError

PERMISSIONS = {
    "View Channel": 1 << 10,
    "Send Messages": 1 << 11,
    "Embed Links": 1 << 14,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Create Public Threads": 1 << 35,
    "Send Messages in Threads": 1 << 38,
}
WRONG_TOKEN = (
    "DISCORD_BOT_TOKEN is not a valid bot token: press Reset Token on your application's Bot page at "
    "https://discord.com/developers/applications and use the new one."
)


def bare_token(token: str) -> str:
    """Without what tends to be pasted along with it."""
    token = token.strip().removeprefix("Bot ").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError(WRONG_TOKEN)
    return token


def invite_link(token: str) -> str:
    """A token starts with its bot's id, so this needs no request."""
    encoded, dot, _ = bare_token(token).partition(".")
    try:
        application_id = int(base64.urlsafe_b64decode(encoded + "=="))
    except ValueError:
        raise InputError(WRONG_TOKEN) from None
    if not dot:
        raise InputError(WRONG_TOKEN)
    return application_invite_link(application_id)


def application_invite_link(application_id: int) -> str:
    permissions = sum(PERMISSIONS.values())
    return (
        f"https://discord.com/oauth2/authorize?client_id={application_id}&scope=bot&permissions={permissions}"
    )
