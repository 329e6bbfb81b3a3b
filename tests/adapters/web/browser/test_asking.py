"""The question's form: sending once, files, and refusals that keep the text."""

from storage import jobs
from tests.standins.browser import IN_CHROMIUM, ask, expect, faults, send, stored
from tests.standins.model import call
from tests.standins.world import QUESTION, plan, write

pytestmark = IN_CHROMIUM
HAND_OVER = """(field, [kind, name, size]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(size).fill(97)], name));
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    field.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


def file(name, content=b"Minutes."):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


async def test_enter_twice_is_one_run_and_back_asks_anew(page, store):
    def runs():
        return len(jobs.search(store, "desk:web", None, "twice", 9))

    held = []

    async def hold_the_first_answer(route):
        answer = await route.fetch(max_redirects=0)
        held.append(answer.headers["location"])
        await route.fulfill(response=answer) if held[1:] else await route.fulfill(status=204)

    await page.route("**/ask", hold_the_first_answer)
    await page.get_by_label("Question", exact=True).fill(f"{QUESTION} Twice.")
    async with page.expect_response("**/ask"):
        await page.keyboard.press("Enter")
    await page.keyboard.press("Enter")
    await page.wait_for_url("**/threads/**")
    assert held[0] == held[1] and runs() == 1
    await page.unroute_all()
    await page.go_back()
    await send(page, f"{QUESTION} Twice.")
    assert runs() == 2


async def test_a_refusal_shows_the_form_with_the_text_and_the_reason(page):
    text = "\n" + "天文台の予算は" * 1072
    await send(page, text)
    for _ in ("refused", "reloaded"):
        await expect(page.locator(".error")).to_contain_text("7,504 characters and the limit is 4,000")
        await expect(page.locator("textarea")).to_have_value(text)
        await page.reload()
    assert await faults(page) == []
    await page.goto("/ask")
    await expect(page.locator("textarea")).to_be_focused()


async def test_a_follow_up_to_a_forgotten_conversation_is_kept_and_not_asked(visit, store):
    stored(store, "forgotten", "Who?")
    page = await visit("/threads/forgotten")
    other = await page.context.new_page()
    await other.goto("/threads/forgotten")
    await other.get_by_role("button", name="Forget this conversation").click()
    await other.get_by_role("button", name="Forget it").click()
    await other.wait_for_url("**/threads")
    await send(page, "And then?")
    await expect(page.locator(".error")).to_contain_text("has been forgotten")
    await expect(page.get_by_label("Question", exact=True)).to_have_value("And then?")
    assert jobs.in_thread(store, "desk:web:forgotten") == []


async def test_files_are_picked_dropped_and_pasted_within_the_limits(page, site):
    field, chips, name = page.locator("textarea"), page.locator(".ask .files li"), 'Møte "議事録".txt'
    await page.locator("[type=file]").set_input_files(file(name, b"The dome was painted green in May."))
    await field.evaluate(HAND_OVER, ["drop", "dropped.txt", 5])
    await field.evaluate(HAND_OVER, ["paste", "pasted.txt", 5])
    await field.evaluate(HAND_OVER, ["drop", "film.txt", 25_000_001])
    await expect(page.locator(".ask [role=alert]")).to_contain_text("film.txt is larger than 25 MB")
    await page.get_by_label("Remove dropped.txt").click()
    await expect(chips).to_have_text([name, "pasted.txt"])

    reading = [plan()[0], call("read", url="attachment:pasted.txt", focus="dome")]
    site.model.script(reading, write("It was painted green. [[painted green]]"))
    await ask(page, "What colour is the dome?")
    await expect(page.locator(".sources")).to_contain_text(name)
    await expect(page.locator("article .files li")).to_have_text([name, "pasted.txt"])

    await page.locator("[type=file]").set_input_files([file(f"{number}.txt") for number in range(11)])
    await expect(page.locator(".ask [role=alert]")).to_contain_text("at most 10 files")
    await expect(chips).to_have_count(10)


async def test_without_scripts_the_server_refuses_a_large_file_and_keeps_the_text(visit, tmp_path):
    with (film := tmp_path / "film.txt").open("wb") as content:
        content.truncate(30_000_000)
    page = await visit(java_script_enabled=False)
    await page.locator("textarea").fill("What is in it?")
    await page.locator("[type=file]").set_input_files(film)
    await page.get_by_role("button", name="Ask").click()
    await expect(page.locator(".error")).to_contain_text("film.txt is larger than 25 MB")
    await expect(page.locator("textarea")).to_have_value("What is in it?")
