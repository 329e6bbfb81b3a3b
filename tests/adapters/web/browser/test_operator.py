from storage import jobs
from tests.standins.browser import IN_CHROMIUM, TOKEN, ask, expect, faults, stored
from tests.standins.model import call

pytestmark = IN_CHROMIUM


async def test_the_operator_sees_plots_and_what_the_documents_lack(page, site, store, monkeypatch):
    question, secret = "Who <b>approves</b> leave?", "Who approves my dismissal?"
    report = call("compile_report", markdown="", unanswered=True, gaps=["Nothing says who approves it."])
    monkeypatch.setattr(site.model, "respond", lambda request: report)
    job_id = await ask(page, question)
    headers = {"Authorization": f"Bearer {TOKEN}"}
    job = await (
        await page.request.post("/api/v1/research", data={"question": secret}, headers=headers)
    ).json()
    await page.request.get(f"/api/v1/research/{job['id']}/events")

    await page.get_by_role("link", name="Operator").click()
    await page.get_by_role("link", name="7 days").click()
    await expect(page.locator("#questions .legend")).to_contain_text("API")
    await expect(page.locator("#questions rect.series-0")).to_be_visible()
    await page.locator("#questions summary").click()
    await expect(page.locator("#questions tbody tr")).to_have_count(7)
    await expect(page.locator("#unanswered")).to_contain_text("Nothing says who approves it.")
    await expect(page.locator("#unanswered")).to_contain_text("only counted")
    assert secret not in await page.content()
    assert await faults(page) == []

    assert "Week from" in await (await page.request.get("/operator?days=364")).text()
    assert (await page.request.get("/operator?days=8")).status == 422
    thread = jobs.get(store, job_id).thread.removeprefix("desk:web:")
    stored(store, thread, *["And then?"] * 20)  # they push it to an older page
    await page.locator("#unanswered").get_by_role("link", name=question).click()
    await expect(page.locator(f"#job-{job_id}")).to_be_visible()
