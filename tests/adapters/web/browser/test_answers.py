"""Asking, and reading an answer."""

from tests.standins.browser import IN_CHROMIUM, ask, expect
from tests.standins.world import BUDGET, QUESTION

pytestmark = IN_CHROMIUM


async def test_a_mark_opens_its_quote(page):
    await ask(page, QUESTION)
    await page.locator(".answer .mark").first.press("Enter")
    await expect(page.locator("mark")).to_have_text(BUDGET)
