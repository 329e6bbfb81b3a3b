"""What the tests in Chromium share, beside the fixtures in tests/adapters/web/browser/conftest.py."""

import shutil

import pytest

from agent.question import Question
from storage import jobs, queue

playwright = pytest.importorskip("playwright.async_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

# The `pytestmark` of a module. Its tests share the browser, and so its event loop.
IN_CHROMIUM = [
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium"),
    pytest.mark.asyncio(loop_scope="session"),
]
TOKEN = "a-long-token"
PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}


def stored(sql, thread, *questions, report=None, **fields):
    """Puts the web page's questions straight into a store, as finished. Gives their jobs' ids."""
    fields = {"namespace": "desk:web", "workspace": "desk:web", "status": "done"} | fields
    made = [
        jobs.JobRecord(thread=f"desk:web:{thread}", question=Question(text=each), **fields)
        for each in questions
    ]
    with sql.transaction(writing=True):
        for job in made:
            queue.add(sql, job)
            if report:
                jobs.save_report(sql, job, report)
    return [job.id for job in made]


async def ask(page, question):
    """Types it into the page's form, and waits for its ending. Gives the job's id."""
    await send(page, question)
    turn = page.locator("article").last
    await expect(turn).not_to_have_attribute("data-live", "")
    return (await turn.get_attribute("id")).removeprefix("job-")


async def send(page, question):
    await page.wait_for_load_state()
    await page.locator("textarea[name=question]").fill(question)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def faults(page):
    """What axe-core finds serious, and any sideways scrolling, at both widths and in both schemes."""
    from axe_playwright_python.base import AXE_SCRIPT

    await page.evaluate(AXE_SCRIPT)  # the page's security policy does not bind the debugger
    found, size = [], page.viewport_size
    for viewport, scheme in [(PHONE, "light"), (PHONE, "dark"), (DESKTOP, "dark"), (DESKTOP, "light")]:
        await page.set_viewport_size(viewport)
        await page.emulate_media(color_scheme=scheme)
        options = {"resultTypes": ["violations"], "preload": False}
        if scheme == "dark":  # only the colours differ
            options["runOnly"] = ["color-contrast", "link-in-text-block"]
        violations = await page.evaluate("async (options) => (await axe.run(options)).violations", options)
        where = f"{viewport['width']} px, {scheme}"
        found += [
            f"{where}: {each['id']} at {node['target']}: {node['failureSummary']}"
            for each in violations
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"]
        ]
        if await page.evaluate("() => document.documentElement.scrollWidth") > viewport["width"]:
            found.append(f"{where}: the page scrolls sideways")
    await page.set_viewport_size(size)
    return found
