"""Reading an answer, and taking it away."""

import pytest

from agent.report.report import Report
from agent.report.types import Chart, Citation, Coverage, Dataset, Series, Statement
from bot.cli.cases import bad_reports
from bot.settings import Settings
from tests.standins.browser import IN_CHROMIUM, PHONE, ask, expect, faults, stored
from tests.standins.world import BUDGET, QUESTION

pytestmark = IN_CHROMIUM
HOSTILE = "<img src=x onerror=alert(1)>"
QUOTE = "The dome opens at nine."
REPORT = Report(
    question="天文台は何時に開きますか",
    mode="model",
    answer=[Statement(text="It opens at nine.", citations=[1, 2]), Statement(text="So.", check="unverified")],
    coverage=Coverage(level="thin", note="Could not read the timetable."),
    citations=[
        Citation(
            url="https://dome.example/visits",
            link="https://dome.example/visits",
            title="Visiting the dome " * 12,
            quote=QUOTE,
            passage=f"{'Climb the hill. ' * 200}{QUOTE}{' Mind the step.' * 200}",
        ),
        Citation(url="file:///srv/hours.md", link="file:///srv/hours.md", title=HOSTILE, quote="At nine."),
    ],
    charts=[Chart(kind="bar", title="Visitors", labels=["May"], series=[Series(name="All", values=[7])])],
    datasets=[Dataset(title="Tours", columns=["Guide"], rows=[["Aasen"]], total=1, asked_as="csv")],
    warnings=["Removed: It never rains."],
)


@pytest.fixture
def answer(store, request):
    """The address of a report that has every part."""
    return f"/jobs/{stored(store, request.node.name, REPORT.question, report=REPORT)[0]}"


async def test_a_mark_opens_its_quote_beside_the_answer_and_the_panel_keeps_the_focus(page):
    job_id = await ask(page, f"{QUESTION} {HOSTILE}")
    assert await page.locator("img").count() == 0
    mark, panel = page.locator(".answer .mark"), page.get_by_role("dialog")
    await mark.press("Enter")
    await expect(panel.locator("mark")).to_have_text(BUDGET)
    text, side = await page.locator(".answer").bounding_box(), await panel.bounding_box()
    assert text["x"] + text["width"] <= side["x"]
    whole = panel.get_by_role("link", name="Read the whole source")
    await expect(whole).to_have_attribute("href", f"/jobs/{job_id}/sources/1#quote")
    for key in ["Tab"] * 5 + ["Shift+Tab"] * 5:
        await page.keyboard.press(key)
        assert await panel.locator(":focus").count() == 1
    await page.keyboard.press("Escape")
    await expect(panel).to_be_hidden()
    await expect(mark).to_be_focused()


async def test_on_a_phone_a_long_citation_is_all_in_view_and_controls_fit_a_finger(visit, answer):
    page = await visit(answer, viewport=PHONE, has_touch=True, is_mobile=True)
    small = await page.locator("button:not(.mark):visible, .button:visible, summary").evaluate_all(
        "(all) => all.filter((each) => each.offsetHeight < 44).map((each) => each.outerHTML)"
    )
    assert small == []
    box = await page.locator(".answer .mark").first.bounding_box()
    await page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 20)
    panel = page.get_by_role("dialog")
    for part in (panel.get_by_role("heading"), panel.locator("mark"), panel.get_by_label("Close")):
        await expect(part).to_be_in_viewport(ratio=1)
    assert await faults(page) == []
    await panel.get_by_label("Close").tap()
    await page.get_by_label("Follow-up").tap()
    await page.get_by_text("Deep research").tap()
    await expect(page.get_by_label("Deep research")).to_be_checked()


async def test_on_a_phone_a_tap_beside_the_menu_only_closes_it(visit, answer):
    page = await visit(answer, viewport=PHONE, has_touch=True, is_mobile=True)
    box = await page.locator(".brand").bounding_box()
    await page.get_by_label("Menu").tap()
    await page.touchscreen.tap(box["x"] + 5, box["y"] + 20)
    await expect(page.get_by_role("navigation", name="Main")).to_be_hidden()
    await page.get_by_label("Good answer").tap()
    await expect(page.get_by_label("Add a reason")).to_be_visible()


async def test_every_part_of_a_report_is_shown_and_can_be_downloaded(visit, answer):
    page = await visit(answer)
    await expect(page.get_by_role("note")).to_have_text("Coverage note: Could not read the timetable.")
    await expect(page.locator(".sources b")).to_contain_text(["Visiting the dome", HOSTILE])
    await expect(page.get_by_role("cell", name="Aasen")).to_be_visible()
    await expect(page.get_by_role("img", name="Visitors")).to_have_js_property("naturalWidth", 1600)
    assert "/srv/" not in await page.content()
    await page.get_by_text("Calculations and checks").click()
    await page.get_by_text("Download", exact=True).click()
    assert await faults(page) == []
    async with page.expect_download() as begun:
        await page.get_by_role("link", name="Markdown").click()
    download = await begun.value
    assert download.suggested_filename == f"{REPORT.question}.md"
    assert "It opens at nine." in (await download.path()).read_text()


@pytest.mark.parametrize("has_clipboard_api", [True, False])
async def test_a_copy_has_the_sources(visit, store, has_clipboard_api):
    [job_id] = stored(
        store, f"copy-{has_clipboard_api}", "When?", report=REPORT.model_copy(update={"charts": []})
    )
    page = await visit(f"/jobs/{job_id}", permissions=["clipboard-read", "clipboard-write"])
    await page.evaluate("() => (window.board = navigator.clipboard).writeText('')")
    if not has_clipboard_api:
        await page.evaluate("() => delete Navigator.prototype.clipboard")
    await page.get_by_role("button", name="Copy").click()
    await page.get_by_text("Copied", exact=True).wait_for()
    copied = await page.evaluate("() => board.readText()")
    assert "It opens at nine." in copied and "https://dome.example/visits" in copied


async def test_a_rating_is_stored_and_shown_again_and_leaves_the_draft_alone(page, site):
    job_id = await ask(page, QUESTION)
    await page.get_by_label("Follow-up").fill("And who")
    await page.get_by_label("Bad answer").click()
    await page.get_by_label("Add a reason").fill("Too old.")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Your reason is saved")).to_be_focused()
    await page.reload()
    await expect(page.get_by_label("Bad answer")).to_have_attribute("aria-pressed", "true")
    await expect(page.get_by_label("Your reason is saved")).to_have_value("Too old.")
    await expect(page.get_by_label("Follow-up")).to_have_value("And who")
    rated_bad, _ = await bad_reports(Settings(data_dir=site.folder), "", 9)
    assert {each.id: each.reasons for each in rated_bad}[job_id] == ["Too old."]


async def test_it_works_without_scripts(visit):
    page = await visit(java_script_enabled=False)
    await page.get_by_label("Question", exact=True).fill(QUESTION)
    await page.get_by_role("button", name="Ask").click()
    await page.locator(".sources button").click()
    await expect(page.locator("mark")).to_be_visible()
    await page.get_by_label("Close").click()
    await page.get_by_label("Good answer").click()
    await expect(page.get_by_label("Good answer")).to_have_attribute("aria-pressed", "true")
    await expect(page.locator(".asked")).to_contain_text("UTC")
