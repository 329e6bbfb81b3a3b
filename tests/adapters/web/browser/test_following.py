"""Following runs, and finding them again."""

from contextlib import closing

from storage import jobs
from storage.store import connector
from tests.standins.browser import IN_CHROMIUM, ask, expect, faults, send, stored
from tests.standins.command import serving
from tests.standins.world import QUESTION

pytestmark = IN_CHROMIUM


async def test_running_queued_and_unreachable_are_told_apart(page):
    await send(page, "What is the budget? I can wait.")
    await expect(page.locator(".trace")).to_contain_text("Read Halvorsen Observatory accounts")
    await send(page, QUESTION)
    states = page.locator(".progress [role=status]")
    await expect(states).to_contain_text(["…", "Queued behind the question before it."])
    await page.context.set_offline(True)
    await expect(states).to_contain_text(["Reconnecting…"] * 2)
    await page.context.set_offline(False)
    await expect(states.last).to_contain_text("Queued")
    assert await faults(page) == []
    await page.get_by_role("button", name="Stop").first.click()
    await expect(page.locator("article").first).to_contain_text("Stopped.")
    await expect(page.locator("article").last).to_contain_text("4,731,902 euros")


async def test_stop_works_with_a_job_in_each_of_seven_tabs(page, store):
    tabs = []
    for number in range(7):
        stored(store, f"tab-{number}", "When?", status="queued", ready=False)
        tabs.append(await page.context.new_page())
        await tabs[-1].goto(f"/threads/tab-{number}")
    for tab in tabs:
        await tab.get_by_role("button", name="Stop").click()
        await expect(tab.locator("article")).to_have_attribute("data-state", "stopped")


async def test_a_server_with_no_model_says_so_and_so_does_one_that_has_stopped(visit, tmp_path):
    with serving(tmp_path) as url, closing(connector(tmp_path)()) as store:
        page = await visit(f"{url}/threads", signed_in=False)
        await expect(page.get_by_text("No conversations yet")).to_be_visible()
        await page.get_by_role("link", name="Ask a question").click()
        await page.get_by_text("Deep research", exact=True).click()
        await expect(page.get_by_text("Deep research needs a model")).to_be_visible()
        await send(page, QUESTION)
        await expect(page.locator(".error")).to_contain_text("Deep research needs a model")
        assert jobs.where(store, "1 = 1") == []

        await page.get_by_text("Deep research", exact=True).click()
        await ask(page, QUESTION)
        await expect(page.locator(".answer").first).to_contain_text("4,731,902 euros")
        stored(store, "waiting", "When?", status="queued", ready=False)
        await page.goto(f"{url}/threads/waiting")
    await expect(page.get_by_role("status")).to_contain_text("The server cannot be reached")
    await page.get_by_role("button", name="Stop").click()
    await expect(page.locator("article [role=alert]")).to_contain_text("so that was not done")
    await page.get_by_label("Follow-up").fill("And then?")
    await page.keyboard.press("Enter")
    await expect(page.locator(".ask [role=alert]")).to_contain_text("so nothing was asked")
    await expect(page.get_by_label("Follow-up")).to_have_value("And then?")


async def test_nothing_is_cut_off_and_times_are_local(visit, store):
    first, *_ = stored(store, "long", *(f"Tide {number:03}?" for number in range(205)))
    for number in range(55):
        stored(store, f"gull-{number}", f"Gull {number:02}?", f"Follow-up {number:02}?")
    with store.transaction(writing=True):
        jobs.update(store, first, created_at=0)

    page = await visit("/threads", timezone_id="Asia/Tokyo", locale="en-GB")
    titles = page.locator(".listing b")
    await expect(titles).to_have_text([f"Gull {number:02}?" for number in range(54, 34, -1)])
    assert await faults(page) == []
    for number in (2, 3):
        await page.get_by_role("link", name="Older").click()
        await page.get_by_text(f"Page {number}").wait_for()
    await page.get_by_role("link", name="205 questions").click()
    await expect(page.locator(".question").last).to_have_text("Tide 204?")
    await page.get_by_role("link", name="Earlier questions").click()
    await expect(page.locator(".question").last).to_have_text("Tide 184?")

    await page.get_by_role("link", name="Conversations").click()
    await page.get_by_role("searchbox").fill("tide 000")
    await page.keyboard.press("Enter")
    await expect(titles).to_have_text(["Tide 000?"])
    await titles.click()
    await expect(page.locator(f"#job-{first} time")).to_have_text("1 Jan 1970, 09:00")
    await expect(page.get_by_role("link", name="Later questions")).to_be_attached()
