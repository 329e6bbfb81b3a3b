"""`footnote doctor` tries each connection; `footnote setup` asks for keys and tries them."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import typer

from adapters.discord.invite import invite_link
from adapters.slack.manifest import manifest_link
from agent.budget import Budget
from agent.errors import InputError
from agent.models.chain import DEFAULT_MODELS
from agent.models.gateway import describe
from agent.network import proxy_in_use
from agent.question import Memory, Question
from agent.reading.reader import Reader
from agent.report.rulings import Claim
from agent.search.chain import SearchChain
from agent.search.corpus.corpus import Corpus
from agent.search.provider import Hit, Query, SearchError
from agent.search.providers import PROVIDERS
from agent.search.ranking import Ranker
from agent.search.servers.server import Server
from agent.state import RunHooks
from bot.cli.platforms import configured_chats
from bot.environment import is_secret, store_variables
from bot.research import embedder, model_names, open_dispatcher, search_providers, unopened_servers
from bot.settings import Settings, database_url, load_settings
from storage.sql import StoreError
from storage.store import open_store

# Made up, so that a model must read it to know it.
_DOCUMENT = "# Tarnwick Ferry\n\nThe Tarnwick ferry is called the Grey Heron. It carries 48 passengers.\n"
_QUESTION = "How many passengers does the Tarnwick ferry carry? Look in the documents."
_PARAPHRASE = "The Grey Heron carries 48 passengers."
PAGES_TRIED = 3
SERVER_SECONDS = 30
_MODEL_VARIABLES = {name.partition("_")[0].lower(): name for name in DEFAULT_MODELS}
_SEARCH_VARIABLES = {name: entry.variable for name, entry in PROVIDERS.items() if entry.variable}


class Finding(NamedTuple):
    state: Literal["ok", "off", "FAIL"]
    subject: str
    detail: str

    def __str__(self) -> str:
        return f"{self.state:5} {self.subject}: {self.detail}"


Check = Callable[[Settings], Awaitable[list[Finding]]]


async def diagnose(settings: Settings, *checks: Check) -> AsyncIterator[Finding]:
    """All checks unless some are named. One that fails does not keep the others from running."""

    async def findings(check: Check) -> list[Finding]:
        try:
            return await check(settings)
        except (InputError, StoreError) as error:
            return [Finding("FAIL", check.__name__.capitalize(), str(error))]

    for running in [asyncio.create_task(findings(check)) for check in checks or ALL_CHECKS]:
        for finding in await running:
            yield finding


async def store(settings: Settings) -> list[Finding]:
    async with open_store(settings.data_dir, database_url(settings)) as opened:
        await opened.write(lambda sql: None)
    return [
        Finding("ok", "Store", "PostgreSQL" if settings.database_url else f"SQLite in {settings.data_dir}")
    ]


async def models(settings: Settings) -> list[Finding]:
    names = [*model_names(settings), *settings.check_models, *filter(None, [settings.vision_model])]
    if not names:
        return [Finding("off", "Models", "none, so answers are quotes. `footnote setup` adds a key.")]
    tried = await asyncio.gather(*(_model_findings(name, settings) for name in dict.fromkeys(names)))
    return [finding for findings in tried for finding in findings]


async def _model_findings(name: str, settings: Settings) -> list[Finding]:
    try:
        is_priced = (await describe(name)).priced
        fault = await _fault_in_answering(name, settings)
    except InputError as error:
        return [Finding("FAIL", name, str(error))]
    findings = [Finding("FAIL" if fault else "ok", name, fault or "it answered, and the judge agreed")]
    if not is_priced:
        counted = "none is known, so FOOTNOTE_MAX_COST_USD counts $1 a million tokens in and $5 out"
        findings.append(Finding("off", f"Price of {name}", counted))
    return findings


async def _fault_in_answering(name: str, settings: Settings) -> str | None:
    """Asks as `ask` does, but of one small document, so that the search is not what fails."""
    judges = [name] if name in settings.check_models else settings.check_models
    with TemporaryDirectory() as folder:
        document = Path(folder, "ferry.md")
        await asyncio.to_thread(document.write_text, _DOCUMENT)
        alone = {"models": [name], "check_models": judges, "vision_model": None, "model_wait_seconds": 0}
        closed = {"corpus": [document], "search": [], "primary_sources": ["off"], "mcp_config": None}
        scratch = {"data_dir": Path(folder), "embedding_model": "off"}
        async with open_dispatcher(settings.model_copy(update=alone | closed | scratch)) as dispatcher:
            hooks = RunHooks()
            state = await dispatcher.start(Question(text=_QUESTION), Memory(), hooks)
            report = await dispatcher.run(state, hooks)
            if state.quoting:
                reason = state.quoting.removeprefix("no model could answer: ")
                return f"it {reason.removeprefix(f'{name} ')}." if reason.startswith(name) else f"{reason}."
            if not (state.ledger.passages and any("48" in said.text for said in report.statements)):
                return "it did not find the answer in a short document: choose a more capable model."
            # A copied sentence passes with no judge, so the report alone does not show that there is one.
            claim = Claim(text=_PARAPHRASE, cited=list(state.ledger.passages), is_fact=True)
            (ruling,) = await dispatcher.judge.rule([claim], state.ledger, Budget(limits=state.budget.limits))
    if ruling.verdict not in ("supported", "inference"):
        judge = ", ".join(judges or [name])
        return (
            f"the judge ({judge}) did not pass a true statement: set FOOTNOTE_CHECK_MODELS to another model."
        )
    if not any(said.citations and said.check != "unverified" for said in report.statements):
        return "its answer did not pass the checks: choose a more capable model."
    return None


async def proxy(settings: Settings) -> list[Finding]:
    in_use = proxy_in_use()
    return [Finding("ok" if in_use else "off", "Proxy", in_use or "none is set")]


async def web(settings: Settings) -> list[Finding]:
    """Search, and then a page that it found."""
    findings, hits = await _searched(settings)
    return [*findings, await _page(hits, settings)] if hits else findings


async def search(settings: Settings) -> list[Finding]:
    return (await _searched(settings))[0]


async def _searched(settings: Settings) -> tuple[list[Finding], list[Hit]]:
    providers = [] if settings.offline else search_providers(settings)
    findings = (
        [] if providers else [Finding("off", "Web search", "FOOTNOTE_CORPUS or FOOTNOTE_OFFLINE is set")]
    )
    found: list[Hit] = []
    for provider in providers:
        chain = SearchChain([provider])
        try:
            hits = await chain.search(Query(text="Eiffel Tower"))
            found += hits
            nothing = "it found nothing for “Eiffel Tower”: check the engines that it is set to use."
            findings.append(
                Finding("ok" if hits else "FAIL", provider.name, "it finds pages" if hits else nothing)
            )
        except SearchError as error:
            findings.append(Finding("FAIL", provider.name, f"{error}."))
        finally:
            await chain.aclose()
    return findings, found


async def _page(hits: list[Hit], settings: Settings) -> Finding:
    """Any one site may refuse a bot, so several are tried."""
    faults = []
    async with open_dispatcher(settings.model_copy(update={"corpus": [], "mcp_config": None})) as dispatcher:
        for url in list(dict.fromkeys(hit.url for hit in hits))[:PAGES_TRIED]:
            document = await dispatcher.sources.reader.open(url)
            if document.status == "read":
                return Finding("ok", "Pages", f"it read {url}")
            faults.append(f"{url} ({document.reason or document.status})")
    fix = "Check HTTPS_PROXY, SSL_CERT_FILE and FOOTNOTE_CONTACT."
    return Finding("FAIL", "Pages", f"it could not read {', '.join(faults)}. {fix}")


async def corpus(settings: Settings) -> list[Finding]:
    if not settings.corpus:
        return []
    reader = Reader(ranker=Ranker())
    documents = Corpus(settings.corpus, settings.data_dir / "corpus", reader)
    try:
        skipped = await documents.refresh()
    finally:
        await documents.aclose()
        await reader.aclose()
    return [Finding("ok", "Corpus", " ".join(["it is indexed.", *skipped]))]


async def servers(settings: Settings) -> list[Finding]:
    return await asyncio.gather(*map(_server_finding, unopened_servers(settings)))


async def _server_finding(server: Server) -> Finding:
    subject = f"MCP server {server.name}"
    try:
        fault = await server.ready(SERVER_SECONDS)
    finally:
        await server.aclose()
    if fault:
        return Finding("off" if server.is_off else "FAIL", subject, f"it {fault}.")
    return Finding("ok", subject, f"it has {', '.join(tool.name for tool in server.tools)}")


async def chats(settings: Settings) -> list[Finding]:
    configured, left_out = configured_chats(settings)
    findings = [
        Finding("FAIL" if getattr(settings, f"{platform}_bot_token") else "off", platform.title(), reason)
        for platform, reason in left_out.items()
    ]
    for chat in configured:
        faults = [Finding("FAIL", chat.platform.title(), fault) for fault in await chat.diagnose()]
        findings += faults or [Finding("ok", chat.platform.title(), "its tokens and permissions are right")]
    return findings


async def extras(settings: Settings) -> list[Finding]:
    ranker = Ranker(embedder(settings))
    await ranker.warm_up()
    ranking = ranker.notice or (None if ranker.embedder else "FOOTNOTE_EMBEDDING_MODEL is off")
    lacking = {
        "Ranking by meaning": ranking,
        "Scanned PDFs": None if shutil.which("tesseract") else "install Tesseract",
        "Script-rendered pages": None
        if find_spec("playwright")
        else "install the extra `browser`, and Chromium",
    }
    return [Finding("off" if fix else "ok", name, fix or "available") for name, fix in lacking.items()]


ALL_CHECKS: tuple[Check, ...] = (store, proxy, models, web, corpus, servers, chats, extras)


def walk_through() -> None:
    typer.echo("Enter skips a step. What is set already stays, unless you replace it.")
    _model()
    _search()
    _slack()
    _discord()
    typer.echo("\nNext: `footnote` asks in this terminal, and `footnote serve` starts the bot.")


def _model() -> None:
    typer.echo("\nA model writes the answers. Without one, Footnote quotes its sources.")
    if provider := _choice("Model provider", _MODEL_VARIABLES):
        variable = _MODEL_VARIABLES[provider]
        alone = {"models": [DEFAULT_MODELS[variable]], "check_models": [], "vision_model": None}
        _ask_and_keep([variable], models, alone)


def _search() -> None:
    typer.echo("\nWithout a search provider Footnote uses ddgs, which needs no key but is often throttled.")
    if provider := _choice("Search provider", _SEARCH_VARIABLES):
        _ask_and_keep([_SEARCH_VARIABLES[provider]], search, {"search": [provider], "offline": False})


def _slack() -> None:
    if typer.confirm("\nConnect Slack?"):
        command = load_settings().command
        typer.echo(f"Create the app from this link and install it:\n{manifest_link(command)}")
        typer.echo("\nOr as an agent, with a side pane, suggested prompts and Slack's own status and Stop.")
        typer.echo(
            f"Guests cannot use it, and it may need a paid plan:\n{manifest_link(command, agent=True)}\n"
        )
        typer.echo("The bot token is under OAuth & Permissions.")
        typer.echo("Make the app token under Basic Information, with the scope connections:write.")
        _ask_and_keep(["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"], chats, {"discord_bot_token": None})


def _discord() -> None:
    def invite(token: str) -> None:
        typer.echo(f"Add the bot to your server with this link:\n{invite_link(token)}")
        typer.prompt("Press Enter when that is done", default="", show_default=False)

    if typer.confirm("\nConnect Discord?"):
        typer.echo("Create an application at https://discord.com/developers/applications.")
        typer.echo("Under Bot, switch on Message Content Intent and press Reset Token.")
        _ask_and_keep(["DISCORD_BOT_TOKEN"], chats, {"slack_bot_token": None}, invite)


def _choice(subject: str, names: dict[str, str]) -> str:
    while True:
        chosen: str = typer.prompt(f"{subject} ({', '.join(names)})", default="", show_default=False)
        if (chosen := chosen.strip().lower()) in ("", *names):
            return chosen
        typer.echo(f"“{chosen}” is not one of those.")


def _ask_and_keep(
    variables: list[str],
    check: Check,
    alone: Mapping[str, object],
    before_test: Callable[[str], None] = lambda value: None,
) -> None:
    """`alone` overrides the settings, so that only what was just entered is tried."""
    while all(values := [_value(variable) for variable in variables]):
        entered = dict(zip(variables, values, strict=True))
        previous = {name: os.environ.get(name, "") for name in variables}
        os.environ.update(entered)
        try:
            before_test(values[0])
            works = asyncio.run(_works(load_settings().model_copy(update=alone), check))
        except InputError as error:
            typer.echo(error)
            works = False
        if works or typer.confirm("That did not work. Keep it all the same?"):
            typer.echo(f"Stored in {store_variables(entered)}.")
            return
        os.environ.update(previous)


def _value(variable: str) -> str:
    hidden = is_secret(variable) and sys.stdin.isatty()
    value: str = typer.prompt(variable, default="", show_default=False, hide_input=hidden)
    return value.strip().removeprefix(f"{variable}=").strip("'\"“”‘’ ")


async def _works(settings: Settings, check: Check) -> bool:
    findings = [finding async for finding in diagnose(settings, check) if finding.state != "off"]
    for finding in findings:
        typer.echo(finding)
    return all(finding.state == "ok" for finding in findings)
