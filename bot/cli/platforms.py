"""The chat platforms that the settings have tokens for. An SDK is imported only if it is needed."""

from adapters.chat import Chat
from agent.errors import InputError
from bot.settings import Settings, revealed, variable_name


def configured_chats(settings: Settings) -> tuple[list[Chat], dict[str, str]]:
    """The chats, and for each platform that is left out, why. Half a set-up with no whole one is an error."""
    chats: list[Chat] = []
    left_out: dict[str, str] = {}
    mistakes: list[InputError] = []
    for platform, (setting, build) in _PLATFORMS.items():
        if (token := revealed(getattr(settings, setting))) is None:
            left_out[platform] = f"{variable_name(setting)} is not set."
            continue
        try:
            chats.append(build(settings, token))
        except InputError as mistake:
            left_out[platform] = str(mistake)
            mistakes.append(mistake)
    if mistakes and not chats:
        raise mistakes[0]
    return chats, left_out


def _slack(settings: Settings, token: str) -> Chat:
    from adapters.slack.chat import SlackChat

    return SlackChat(
        bot_token=token,
        app_token=revealed(settings.slack_app_token),
        signing_secret=revealed(settings.slack_signing_secret),
        api_url=settings.slack_api_url,
        command=settings.command,
        roles=settings.allow_roles,
        history_channels=settings.history_channels,
        is_only_worker=settings.database_url is None,
    )


def _discord(settings: Settings, token: str) -> Chat:
    from adapters.discord.chat import DiscordChat

    return DiscordChat(token=token, command=settings.command, history_channels=settings.history_channels)


_PLATFORMS = {"slack": ("slack_bot_token", _slack), "discord": ("discord_bot_token", _discord)}
