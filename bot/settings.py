"""Every setting. The reference in the docs is generated from these descriptions."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    SecretStr,
    ValidationError,
    create_model,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from agent.errors import InputError
from agent.search.providers import PROVIDERS

PREFIX = "FOOTNOTE_"
T = TypeVar("T")
Model = TypeVar("Model", bound=BaseSettings)


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _web_address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("it must be a URL that starts with http:// or https://")
    return value


def _folder_and_url(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (pair := re.fullmatch(r"(.+?)\s*=\s*(https?://.*)", value, re.IGNORECASE)):
        raise ValueError("write each as FOLDER=https://HOST/PATH, and a comma in a URL as %2C")
    return pair.groups()


def _contact(value: str) -> str:
    value = value.strip()
    if not (value.isascii() and re.fullmatch(r"[^\s()@]+@[^\s()@]+|https?://[^\s()]+", value)):
        raise ValueError("it must be one e-mail address or URL, in ASCII")
    return value


def _domain(value: str) -> str:
    return urlsplit(value if "//" in value else f"//{value.lstrip('*.')}").hostname or value


def _primary_source(value: str) -> str:
    from agent.search.primary.catalogue import NAMES  # it loads the reader, which most commands do not need

    if value.lower() not in ("all", "off", *NAMES):
        raise ValueError(f"it should be all, off, or some of {', '.join(NAMES)}")
    return value.lower()


def _provider_name(value: str) -> str:
    if value.lower() not in PROVIDERS:
        raise ValueError("it should be " + _provider_names("'", "or"))
    return value.lower()


def _provider_names(quote: str, joint: str) -> str:
    *others, last = (f"{quote}{name}{quote}" for name in PROVIDERS)
    return f"{', '.join(others)} {joint} {last}"


def _with_provider_variables(base: type[Model]) -> type[Model]:
    """Adds each search provider's variable after the fields so far, which is its place in the docs."""
    fields: dict[str, Any] = {
        entry.variable.lower(): (
            (WebAddress if entry.variable.endswith("_URL") else SecretStr) | None,
            Field(default=None, alias=entry.variable, description=entry.description),
        )
        for entry in PROVIDERS.values()
        if entry.variable
    }
    return create_model(base.__name__, __base__=base, **fields)


def _none_if_off(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() == "off" else value


Listed = Annotated[list[T], NoDecode, BeforeValidator(_split)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Network = Annotated[IPv4Network | IPv6Network, BeforeValidator(lambda text: ip_network(text, strict=False))]
ProviderName = Annotated[str, AfterValidator(_provider_name)]


@_with_provider_variables
class _ModelsAndSearch(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, populate_by_name=True, allow_inf_nan=False
    )

    models: Listed[str] = Field(
        default=[],
        description="litellm model names, in fallback order. Unset: chosen from the provider keys present, "
        "else quote mode.",
    )
    check_models: Listed[str] = Field(
        default=[],
        description="Models that judge statements and read chat messages. Unset: as above.",
    )
    vision_model: str | None = Field(
        default=None, description="A model that reads images, and figures in PDFs."
    )
    provider_concurrency: int = Field(default=16, ge=1, description="Calls at once to one model provider.")
    model_timeout_seconds: float = Field(default=90, gt=0, description="How long a model may be silent.")
    model_wait_seconds: float = Field(
        default=8, ge=0, description="How long to wait for a rate-limited model when no other is left."
    )
    container_host: str | None = Field(
        default=None,
        description="In a container, its host's name: an Ollama on `localhost` is looked for there. "
        "Compose sets it.",
    )
    embedding_model: str = Field(
        default="Xenova/all-MiniLM-L6-v2",
        description="For ranking: a Hugging Face name, a folder, or `off` for keywords alone "
        "and no reranker.",
    )
    max_steps: int = Field(default=12, ge=1, description="Model turns in one run.")
    max_seconds: float = Field(default=180, gt=0, description="Seconds for one run.")
    max_cost_usd: float = Field(default=0.5, gt=0, description="Dollars for one run.")

    search: Listed[ProviderName] = Field(
        default=[],
        description=f"Providers in fallback order, of {_provider_names('`', 'and')}. "
        "Unset: those that are configured, else `ddgs`; with a corpus, none.",
    )
    search_fallback: Listed[ProviderName] = Field(
        default=[],
        description="While `FOOTNOTE_SEARCH` is unset, providers that come after the others that are "
        "configured. Compose sets `searxng,ddgs`.",
    )


class Settings(_ModelsAndSearch):
    primary_sources: Listed[Annotated[str, AfterValidator(_primary_source)]] = Field(
        default=[],
        description="`all`, `off`, or some of the [primary sources](sources.md#primary-sources). "
        "Unset: all, unless SearXNG is the only search provider.",
    )
    corpus: Listed[UserPath] = Field(
        default=[],
        description="Folders of documents, Slack exports, or JSON Lines files of `{url, title, text}`.",
    )
    corpus_urls: Listed[Annotated[tuple[UserPath, str], BeforeValidator(_folder_and_url)]] = Field(
        default=[],
        description="`FOLDER=URL` pairs, for [links to the corpus](sources.md#links-to-team-documents).",
    )
    mcp_config: UserPath | None = Field(
        default=None,
        description="A JSON file of [MCP servers](team-knowledge.md#mcp-servers) to use as sources.",
    )
    blocked_domains: Listed[Annotated[str, AfterValidator(_domain)]] = Field(
        default=[], description="Domains that are never listed or read."
    )
    allow_networks: Listed[Network] = Field(
        default=[], description="Private networks that may be read, on any port, as CIDRs."
    )
    contact: Annotated[str, AfterValidator(_contact)] | None = Field(
        default=None,
        description="An e-mail address or URL at which sites can reach you. It goes into the user agent.",
    )
    user_agent: str | None = Field(default=None, description="How the fetcher names itself.")
    proxy_dns: Annotated[WebAddress | None, BeforeValidator(_none_if_off)] = Field(
        default="https://cloudflare-dns.com/dns-query",
        description="Behind a proxy, the address guard asks this DNS-over-HTTPS service (JSON) for names "
        "that the machine cannot resolve. `off` leaves them to the proxy, which must then refuse private "
        "addresses.",
    )
    browser_path: UserPath | None = Field(
        default=None, description="Chromium, for script-rendered pages. Unset: looked for on `PATH`."
    )
    cache_hours: float = Field(
        default=24,
        ge=0,
        description="The longest that a cached page counts as fresh. HTTP's caching rules can shorten it.",
    )
    cache_megabytes: int = Field(default=500, ge=0, description="The page cache's size.")
    offline: bool = Field(default=False, description="Answer from the corpus and the page cache alone.")

    slack_bot_token: SecretStr | None = Field(
        default=None, alias="SLACK_BOT_TOKEN", description="Slack's bot token, `xoxb-…`."
    )
    slack_app_token: SecretStr | None = Field(
        default=None, alias="SLACK_APP_TOKEN", description="For Socket Mode, `xapp-…`."
    )
    slack_signing_secret: SecretStr | None = Field(
        default=None, alias="SLACK_SIGNING_SECRET", description="For events over HTTP, instead."
    )
    slack_api_url: WebAddress = Field(
        default="https://slack.com/api/", alias="SLACK_API_URL", description="For GovSlack or a proxy."
    )
    discord_bot_token: SecretStr | None = Field(
        default=None, alias="DISCORD_BOT_TOKEN", description="Discord's bot token."
    )
    command: str = Field(default="research", description="The slash command's name.")

    allow_workspaces: Listed[str] = Field(
        default=[],
        description="Workspace or server ids. Unset: Slack's own workspace, and on Discord the servers that "
        "the bot was in at its first start.",
    )
    allow_channels: Listed[str] = Field(default=[], description="Channel ids. Unset: all.")
    allow_users: Listed[str] = Field(default=[], description="User ids. With no roles either: all.")
    allow_roles: Listed[str] = Field(default=[], description="Ids of Discord roles or Slack user groups.")
    allow_outsiders: bool = Field(
        default=False, description="Answer people from other organisations in shared channels."
    )
    corpus_channels: Listed[str] = Field(
        default=[],
        description="Ids of the only channels that may use the corpus, for all who may ask there. "
        "Unset: DMs and channels that only full members can read.",
    )
    history_channels: Listed[str] = Field(
        default=[],
        description="Ids of the channels whose [messages](team-knowledge.md#chat-history) may be searched "
        "and cited. Unset: none.",
    )
    admins: Listed[str] = Field(
        default=[],
        description="Ids of the people who may change "
        "[a channel's settings](team-knowledge.md#channel-settings), besides the platform's own admins.",
    )
    user_daily_questions: int | None = Field(default=None, ge=0, description="Questions a day, per user.")
    user_daily_usd: float | None = Field(default=None, ge=0, description="Dollars a day, per user.")
    workspace_daily_questions: int | None = Field(
        default=None, ge=0, description="Questions a day, per workspace."
    )
    workspace_daily_usd: Annotated[NonNegativeFloat | None, BeforeValidator(_none_if_off)] = Field(
        default=50, description="Dollars a day, per workspace. `off` lifts the limit."
    )
    max_watches_per_user: int = Field(default=10, ge=0, description="Watches that one user may have.")
    min_watch_minutes: int = Field(default=60, ge=1, description="The shortest interval of a watch.")

    data_dir: UserPath = Field(
        default_factory=lambda: user_data_path("footnote"),
        description="Databases and caches. Servers share it only if they agree in corpus and token. "
        "Unset: the user's data directory.",
    )
    database_url: SecretStr | None = Field(
        default=None, description="PostgreSQL, for several machines. Unset: SQLite."
    )
    max_running_jobs: int = Field(default=20, ge=1, description="Jobs that one process runs at once.")
    max_queued_jobs: int = Field(default=200, ge=0, description="Jobs that may wait.")
    retention_days: int | None = Field(
        default=None, ge=1, description="Forget threads that have been idle this long. Unset: never."
    )
    api_token: SecretStr | None = Field(
        default=None,
        description="Bearer token for the HTTP API and web page. Required off loopback or behind a proxy.",
    )
    api_requests_per_minute: int = Field(
        default=60, ge=1, description="Questions a minute that the HTTP API takes from one address."
    )
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = Field(
        default="info", description="How much the server logs."
    )

    @field_validator("command")
    @classmethod
    def _command_name(cls, name: str) -> str:
        name = name.removeprefix("/").lower()
        if not re.fullmatch(r"[\w-]{1,32}", name):
            raise ValueError("it must be 1 to 32 letters, digits, - or _")
        return name


def database_url(settings: Settings) -> str | None:
    return settings.database_url.get_secret_value() if settings.database_url else None


def variable_name(field: str) -> str:
    known = Settings.model_fields.get(field)
    return field.upper() if known is None else known.alias or PREFIX + field.upper()


def load_settings() -> Settings:
    """Reads the environment. Raises `InputError`, which names the variable."""
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise InputError(f"{variable_name(str(problem['loc'][0]))} is not valid: {reason}.") from None


def revealed(value: SecretStr | str | None) -> str | None:
    return (value.get_secret_value() if isinstance(value, SecretStr) else value) or None
