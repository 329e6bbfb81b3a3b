"""Builds the research core from the settings."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache

from agent.budget import Limits
from agent.checks.judge import Judge
from agent.errors import InputError
from agent.models.chain import ModelChain, default_models
from agent.models.encoders import Embedder
from agent.network import check_network_settings
from agent.reading.document import PageCache
from agent.reading.reader import Reader
from agent.report.addresses import CorpusUrls
from agent.researcher import standard_tools
from agent.search.corpus.corpus import Corpus
from agent.search.primary.catalogue import NAMES, PrimarySources
from agent.search.provider import SearchProvider
from agent.search.providers import PROVIDERS
from agent.search.providers.searxng import SearxNG
from agent.search.ranking import Ranker
from agent.search.servers.config import ServerConfig, read_servers
from agent.search.servers.server import Server
from agent.sources import Sources
from agent.tasks.dispatcher import Dispatcher
from bot.settings import Settings, revealed

logger = logging.getLogger(__name__)
_LOCALHOST = re.compile(r"^(https?://)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?=[:/]|$)", re.I)
_read_once = lru_cache(read_servers)


@asynccontextmanager
async def open_dispatcher(settings: Settings, cache: PageCache | None = None) -> AsyncIterator[Dispatcher]:
    check_network_settings()
    servers = unopened_servers(settings)
    corpus_urls = _corpus_urls(settings)
    chain = model_chain(settings)
    model = chain if model_names(settings) else None
    ranker = Ranker(embedder(settings))
    providers = search_providers(settings)
    reader = Reader(
        ranker=ranker,
        cache=cache,
        cache_seconds=settings.cache_hours * 3600,
        offline=settings.offline,
        allow_networks=settings.allow_networks,
        blocked_sites=settings.blocked_domains,
        user_agent=settings.user_agent,
        contact=settings.contact,
        proxy_dns=settings.proxy_dns,
        browser_path=settings.browser_path,
        tavily_key=_provider_value("tavily", settings),
        vision=chain.with_models([settings.vision_model]) if settings.vision_model else None,
    )
    corpus = (
        Corpus(settings.corpus, settings.data_dir / "corpus", reader, ranker) if settings.corpus else None
    )
    sources = Sources(
        reader=reader,
        ranker=ranker,
        providers=providers,
        primary=PrimarySources(reader, primary_sources(settings), settings.blocked_domains),
        corpus=corpus,
        servers=servers,
        blocked_sites=settings.blocked_domains,
        offline=settings.offline,
    )
    judge = Judge(chain.with_models(settings.check_models) if settings.check_models else model)
    dispatcher = Dispatcher(
        sources=sources,
        ranker=ranker,
        judge=judge,
        tools=standard_tools,
        model=model,
        corpus_urls=corpus_urls,
        limits=Limits(
            max_steps=settings.max_steps, max_seconds=settings.max_seconds, max_cost_usd=settings.max_cost_usd
        ),
    )
    try:
        for notice in await corpus.refresh() if corpus else []:
            logger.warning("%s", notice)
        yield dispatcher
    finally:
        await dispatcher.aclose()


def _corpus_urls(settings: Settings) -> CorpusUrls:
    try:
        return CorpusUrls(dict(settings.corpus_urls) if settings.corpus else {})
    except InputError as error:
        raise InputError(f"FOOTNOTE_CORPUS_URLS is not valid: {error}") from None


def mcp_servers(settings: Settings) -> dict[str, ServerConfig]:
    """By name. The file is read once, so that all parts of a process agree. Raises `InputError`."""
    return _read_once(settings.mcp_config) if settings.mcp_config else {}


def unopened_servers(settings: Settings) -> list[Server]:
    return [Server(name, config, offline=settings.offline) for name, config in mcp_servers(settings).items()]


def embedder(settings: Settings) -> Embedder | None:
    return None if settings.embedding_model.lower() == "off" else Embedder(settings.embedding_model)


def model_chain(settings: Settings) -> ModelChain:
    _look_for_ollama_on_the_host(settings)
    return ModelChain(
        model_names(settings),
        concurrency=settings.provider_concurrency,
        timeout_seconds=settings.model_timeout_seconds,
        wait_seconds=settings.model_wait_seconds,
    )


def _look_for_ollama_on_the_host(settings: Settings) -> None:
    """litellm reads the variable. It is not set unasked, since that would select a model."""
    named = [*settings.models, *settings.check_models, settings.vision_model or ""]
    is_named = settings.models and any(name.startswith(("ollama/", "ollama_chat/")) for name in named)
    address = os.environ.get("OLLAMA_API_BASE") or ("http://localhost:11434" if is_named else "")
    if host := settings.container_host:
        moved, count = _LOCALHOST.subn(lambda found: found[1] + host, address)
        if count:
            os.environ["OLLAMA_API_BASE"] = moved


def model_names(settings: Settings) -> list[str]:
    """None means quote mode."""
    return settings.models or default_models({name for name, value in os.environ.items() if value})


async def warm_up(dispatcher: Dispatcher) -> None:
    """Loads now what the first question would wait for. A model name that is wrong raises `InputError`."""
    for server in dispatcher.sources.servers if dispatcher.model else []:
        server.start()
    models = [dispatcher.model.warm_up()] if isinstance(dispatcher.model, ModelChain) else []
    await asyncio.gather(*models, dispatcher.ranker.warm_up(), dispatcher.sources.reader.warm_up())
    if dispatcher.sources.corpus:
        await dispatcher.sources.corpus.embed()


def search_providers(settings: Settings) -> list[SearchProvider]:
    """None with a corpus alone: that is a closed world."""
    names: list[str] = list(settings.search)
    if not names and not settings.corpus:
        last = settings.search_fallback
        first = [name for name in PROVIDERS if _provider_value(name, settings) and name not in last]
        names = [*first, *last] or ["ddgs"]
    return [_provider(name, settings) for name in names]


def primary_sources(settings: Settings) -> Sequence[str]:
    """Unless they are named, only where queries go to a public engine anyway: SearXNG may be a company's."""
    if named := settings.primary_sources:
        return () if "off" in named else NAMES if "all" in named else named
    return NAMES if any(not isinstance(each, SearxNG) for each in search_providers(settings)) else ()


def _provider(name: str, settings: Settings) -> SearchProvider:
    entry = PROVIDERS[name]
    if not entry.variable:
        return entry.build()
    if not (value := _provider_value(name, settings)):
        setting = "FOOTNOTE_SEARCH" if settings.search else "FOOTNOTE_SEARCH_FALLBACK"
        raise InputError(f"{setting} names {name}, but {entry.variable} is not set: set it.")
    return entry.build(value)


def _provider_value(name: str, settings: Settings) -> str | None:
    variable = PROVIDERS[name].variable
    return revealed(getattr(settings, variable.lower())) if variable else None
