"""Signing in and out, and the pages around a conversation."""

from tests.standins.browser import IN_CHROMIUM, PHONE, TOKEN, expect, faults, send, stored

pytestmark = IN_CHROMIUM


async def sign_in(page, token=TOKEN):
    await page.wait_for_load_state()
    await page.get_by_label("FOOTNOTE_API_TOKEN").fill(token)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def test_a_link_and_a_typed_question_outlive_signing_in(visit, store, site):
    [job_id] = stored(store, "linked", "Who built it?")
    address = f"{site.url}/threads/linked?page=1#job-{job_id}"
    page = await visit(address, signed_in=False)
    await sign_in(page, "wrong")
    await page.reload()
    await expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    assert await faults(page) == []
    await sign_in(page)
    await expect(page).to_have_url(address)

    await page.context.clear_cookies()
    await page.locator("[type=file]").set_input_files(
        {"name": "large.txt", "mimeType": "text/plain", "buffer": b"a" * 500_000}
    )
    await send(page, "そして\nwhen?")
    await page.evaluate("() => sessionStorage.clear()")  # so the server has kept it, and not the draft
    await sign_in(page)
    await expect(page.get_by_label("Follow-up")).to_have_value("そして\nwhen?")
    await expect(page.locator(".question")).to_have_text(["Who built it?"])


async def test_signing_out_ends_that_session_alone(visit):
    page, other = await visit(viewport=PHONE), await visit()
    cookies = await page.context.cookies()
    await page.get_by_label("Menu").click()
    await page.get_by_role("button", name="Sign out").click()
    await page.wait_for_url("**/sign-in")
    await page.context.add_cookies(cookies)
    assert (await page.goto("/")).status == 401
    assert (await other.reload()).status == 200


async def test_the_reference_and_an_error_page_are_accessible(page):
    await page.goto("/threads/none")
    await expect(page.get_by_role("alert")).to_contain_text("There is no such conversation")
    assert await faults(page) == []
    await page.get_by_role("link", name="API").click()
    await expect(page.get_by_role("heading", name="HTTP API")).to_be_visible()
    assert await faults(page) == []
