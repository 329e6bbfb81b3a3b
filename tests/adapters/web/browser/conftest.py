"""One real server and one Chromium for all the tests of this folder."""

import shutil
from contextlib import closing
from types import SimpleNamespace

import pytest
import pytest_asyncio

from storage.store import connector
from tests.standins.command import serving
from tests.standins.model import ModelServer
from tests.standins.world import three_turns

# Playwright's own list is replaced by this one. The address bar's pages cost a second for each window.
FEATURES_OFF = [
    *["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess", "PaintHolding"],
    *["MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch"],
    *["AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"],
]
FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-gpu",
    f"--disable-features={','.join(FEATURES_OFF)}",
]


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    from tests.standins.browser import TOKEN

    folder = tmp_path_factory.mktemp("site")
    settings = {"FOOTNOTE_API_TOKEN": TOKEN, "FOOTNOTE_API_REQUESTS_PER_MINUTE": "1000"}
    with ModelServer() as model, serving(folder, **settings, **model.environment) as url:
        model.respond = three_turns
        yield SimpleNamespace(url=url, model=model, folder=folder)


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def browser():
    from tests.standins.browser import playwright

    async with playwright.async_playwright() as driver:
        chromium = await driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield chromium
        await chromium.close()


@pytest_asyncio.fixture(loop_scope="session")
async def visit(browser, site):
    """Opens a browser of its own. A script's error, or a breach of the security policy, fails the test."""
    from tests.standins.browser import DESKTOP, TOKEN

    contexts, errors = [], []

    def heard(said):
        if said.type == "error" and not said.text.startswith("Failed to load resource"):
            errors.append(said.text)

    async def visit(path="/", *, signed_in=True, **options):
        options = {"base_url": site.url, "viewport": DESKTOP, "reduced_motion": "reduce"} | options
        contexts.append(context := await browser.new_context(**options))
        context.on("console", heard)
        context.on("weberror", lambda error: errors.append(error.error))
        if signed_in:
            await context.request.post("/sign-in", form={"token": TOKEN}, max_redirects=0)
        page = await context.new_page()
        await page.goto(path)
        return page

    yield visit
    for context in contexts:
        await context.close()
    assert errors == []


@pytest_asyncio.fixture(loop_scope="session")
async def page(visit):
    """The home page, signed in."""
    return await visit()


@pytest.fixture
def store(site):
    """The site's own database, for what would take too long to ask."""
    with closing(connector(site.folder)()) as sql:
        yield sql
