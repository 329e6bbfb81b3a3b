import secrets
from datetime import date

import pytest_asyncio

from agent.question import Question
from agent.reading.formats.detect import parse
from agent.report.report import Report
from agent.report.types import Citation, CitedCell, Statement
from storage import jobs, queue
from storage.documents import StoredShelf
from storage.jobs import JobRecord
from storage.store import open_store
from tests.standins.browser import IN_CHROMIUM, PHONE, ask, expect, faults
from tests.standins.documents import pdf
from tests.standins.world import ACCOUNTS, BUDGET, QUESTION

pytestmark = IN_CHROMIUM
FEE = "The fee is 40 euros."
MARKUP = "<script>alert(1)</script> <svg onload=alert(1)>"


def citing(name, content, quote, **fields):
    document = parse(content, name, "", "")
    document.url = f"attachment:{name}"
    passage = [each for each in document.passages if quote in each.text][-1]
    place = {"passage": passage.text, "context": passage.context, "page": passage.page}
    named = {"url": document.url, "link": document.url, "title": name, "digest": document.digest}
    return document, Citation(quote=quote, **named | place | fields)


@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def job_ids(site):
    """Of one report on the page, and the same in the API."""
    tariff = pdf(["Oslo", FEE], [f"Dock {n} is closed." for n in range(25)] + [FEE], ["The end of it."])
    orders = "Order,Tonnes,Note\n" + "".join(f"A{n}B,{n + 1},{'Late. ' * 9}\n" for n in range(4000))
    cell = CitedCell(row="A2000B", column="Tonnes", value="2001")
    documents, citations = zip(
        citing("tariff.pdf", tariff, FEE),
        citing("orders.csv", orders.encode(), "A2000B | 2001", cells=[cell]),
        citing("notes.txt", f"Mind {MARKUP}".encode(), MARKUP, title=MARKUP, link="javascript:alert(1)"),
        citing("gone.txt", f"It rose. {FEE}".encode(), FEE),
        citing("tariff.pdf", tariff, FEE, verbatim=False, passage="A rising line."),
        strict=True,
    )
    citations[1].context, citations[1].published = f"Shipments > {citations[1].context}", date(2026, 3, 1)
    citations[-1].quote = "A rising line."
    scan = documents[0].model_copy(update={"url": "attachment:scan.pdf", "original": pdf([], [], [])})
    citations += (citations[0].model_copy(update={"url": scan.url, "digest": scan.digest}),)
    answer = [Statement(text="It costs 40 euros.", citations=[1])]
    report = Report(question="Fee?", mode="model", answer=answer, citations=citations)
    ids = {}
    async with open_store(site.folder) as store:
        for name in ("web", "api"):
            where = {"namespace": f"desk:{name}", "thread": f"desk:{name}:{secrets.token_hex(4)}"}
            job = JobRecord(**where, workspace="w", question=Question(text="Fee?"), status="done")
            await store.write(queue.add, job)
            await store.write(jobs.save_report, job, report)
            for document in (*documents[:3], scan):
                await StoredShelf(store, job.thread).put(document)
            ids[name] = job.id
    return ids


async def test_a_citation_opens_its_source_at_the_quote_without_scripts(page, visit):
    job_id = await ask(page, QUESTION)
    page = await visit(f"/jobs/{job_id}/sources/1#quote", viewport=PHONE, java_script_enabled=False)
    await expect(page.locator("mark#quote")).to_have_text(BUDGET)
    await expect(page.locator("#quote")).to_be_in_viewport(ratio=1)
    await expect(page.locator("article")).to_contain_text("Tour 0 starts")
    assert (await page.get_by_text("Open the original").get_attribute("href")).startswith(ACCOUNTS)
    await page.get_by_role("link", name="Report", exact=True).click()
    await expect(page.locator(f"#job-{job_id}")).to_be_visible()


async def test_a_pdf_shows_its_page_with_the_quote(visit, job_ids):
    page = await visit(f"/jobs/{job_ids['web']}/sources/1#quote")
    picture, quote = page.get_by_alt_text("Page 2, with the quote"), page.locator("rect#quote")
    await expect(quote).to_be_in_viewport(ratio=1)
    assert await picture.evaluate("(image) => image.naturalHeight") == 1600
    frame, box = await picture.bounding_box(), await quote.bounding_box()
    assert 0.76 < (box["y"] - frame["y"]) / frame["height"] < 0.78  # the 26th paragraph
    await expect(page.locator("article mark")).to_have_text(FEE)
    assert await faults(page) == []

    await page.get_by_label("Previous page").first.click()
    await expect(page.locator("article")).to_contain_text("Oslo")
    await expect(page.locator("mark, rect")).to_have_count(0)
    await page.goto(f"/jobs/{job_ids['web']}/sources/5#quote")
    await expect(page.locator("mark#quote")).to_have_text("A rising line.")
    await expect(page.get_by_alt_text("Page 2. Its text follows.")).to_be_visible()
    await page.goto(f"/jobs/{job_ids['web']}/sources/6#quote")  # a scan, which has no letters to mark
    await expect(page.locator("#quote")).to_have_text(FEE)
    for selector in ("#quote", ".picture"):
        await expect(page.locator(selector)).to_be_in_viewport(ratio=0.3)


async def test_a_table_is_a_table_and_other_text_stays_text(visit, job_ids):
    page = await visit(f"/jobs/{job_ids['web']}/sources/2#quote", viewport=PHONE, timezone_id="America/Lima")
    await expect(page.locator(".about dd")).to_have_text(["Shipments", "Mar 1, 2026"])
    await expect(page.locator("tr.cited mark")).to_have_text(["2001"])
    for selector in ("#quote", "th"):
        await expect(page.locator(selector).first).to_be_in_viewport(ratio=0.9)
    assert await page.locator("tr").count() < 1000
    await page.evaluate(
        "() => document.querySelectorAll('tbody tr:not(.cited)').forEach((row) => row.remove())"
    )
    assert await faults(page) == []  # without the other rows, over which axe takes long
    await page.get_by_label("Next citation").click()
    await expect(page.locator("h1, mark")).to_have_text([MARKUP, MARKUP])
    await expect(page.get_by_text("Open the original")).to_have_count(0)
    await page.get_by_label("Next citation").click()
    await expect(page.locator(".notice")).to_contain_text("no longer kept")
    await expect(page.locator("article")).to_have_text(f"It rose. {FEE}")


async def test_the_panel_steps_through_the_citations_and_shows_a_table_as_one(visit, job_ids):
    page = await visit(f"/jobs/{job_ids['web']}", viewport=PHONE)
    mark, panel = page.locator(".answer .mark"), page.get_by_role("dialog")
    await mark.press("Enter")
    await expect(panel.get_by_label("Previous citation")).to_be_disabled()
    await panel.get_by_label("Next citation").press("Enter")
    await expect(panel.locator("thead th")).to_have_text(["Order", "Tonnes", "Note"])
    await expect(panel.locator("tr.cited mark")).to_have_text("2001")
    await expect(panel.locator("tr.cited mark")).to_be_in_viewport(ratio=1)
    assert await faults(page) == []
    await page.keyboard.press("Enter")
    await expect(panel).to_contain_text("Citation 3 of 6")
    await page.keyboard.press("Escape")
    await expect(panel).to_be_hidden()
    await expect(mark).to_be_focused()


async def test_only_what_the_pages_own_reports_cite_is_served(page, visit, job_ids):
    web, api = (f"/jobs/{job_ids[name]}/sources" for name in ("web", "api"))
    absent = [f"{api}/1", f"{api}/1/pages/1", "/jobs/none/sources/1", f"{web}/1?part=4", f"{web}/2?part=0"]
    absent += [f"{api}/2/passage", f"{web}/7/passage"]
    absent += [f"{web}/{rest}" for rest in ("0", "7", "-1", "1/pages/0", "1/pages/4", "3/pages/1", "a.pdf")]
    assert {(await page.request.get(path)).status for path in absent} == {404}
    stranger = await visit(signed_in=False)
    for path in (f"{web}/1", f"{web}/1/pages/1", f"{web}/2/passage", "/operator"):
        assert (await stranger.request.get(path)).status == 401
