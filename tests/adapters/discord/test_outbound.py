import json
import re
from pathlib import Path

import jsonschema
import pytest
from simcord.backend.errors import BackendError

from adapters.chat import Answer, ChatError, Gone, Notice, Progress, Quotes, TryLater
from agent.report.report import Report
from agent.report.types import Citation, Row, Section, Statement, Table
from tests.contract.driver import Spot

SCHEMA = Path(__file__).parents[4] / "shared" / "schemas" / "discord-openapi.json"
LINK = "https://example.org/bridge#:~:text=1932"
STATEMENT = Statement(text="It opened in 1932.", citations=[1])
REPORT = Report(
    question="When?",
    mode="model",
    answer=[STATEMENT],
    sections=[
        Section(table=Table(columns=["Bridge", "Opened"], rows=[Row(label="Harbour", cells=[STATEMENT])]))
    ],
    citations=[Citation(url=LINK, title="The bridge", quote="Opened: March 1932.", link=LINK)],
)
ANSWER = Answer(report=REPORT, job_id="job:1", actions=["evidence", "deeper"])
WORKING = Progress(job_id="job:1", phrase="Searching…", actions=["stop"])


async def post(chat, place, content, key="key"):
    [part] = json.loads(json.dumps(chat.render(content)))
    return await chat.post(place, part, key)


def refuse(driver, when, status, code=0, seconds=0):
    def spoil(request):
        if request.is_new_message and when(request):
            error = BackendError(status, code, "No.")
            error.seconds = seconds
            raise error

    driver.server.spoilers.append(spoil)


def archive(driver, place, **more):
    driver.backend.edit_channel(int(place.thread), {}, thread_metadata={"archived": True, **more})


async def test_an_answer_has_its_link_buttons_and_file_and_no_preview(driver, chat, thread):
    await post(chat, thread, ANSWER)
    [seen] = driver.seen()
    assert (seen.links, seen.previews, seen.pings) == ([LINK], False, False)
    assert seen.buttons == ["Show evidence", "Go deeper"]
    assert seen.files == {"table.csv": b"Bridge,Opened\r\nHarbour,It opened in 1932.\r\n"}


async def test_an_edit_drops_buttons_and_brings_back_neither_previews_nor_pings(driver, chat, thread):
    message_id = await post(chat, thread, WORKING)
    await chat.edit(thread, message_id, chat.render(ANSWER.model_copy(update={"actions": []}))[0])
    [seen] = driver.seen()
    assert (seen.earlier_texts, seen.links) == (["Searching…"], [LINK])
    assert (seen.buttons, seen.previews, seen.pings) == ([], False, False)


async def test_a_part_is_posted_once_and_found_after_a_restart(driver, connect, chat, thread):
    first = await post(chat, thread, ANSWER, "job:1:0")
    assert await post(chat, thread, ANSWER, "job:1:0") == first
    second = await post(chat, thread, ANSWER, "job:1:1")
    await driver.say(Spot(thread.channel, thread.thread), driver.stored(driver.seen()[0]).content)
    chat = await connect()
    assert [await chat.find(thread, f"job:1:{part}") for part in range(3)] == [first, second, None]


async def test_an_archived_thread_is_still_edited_and_posted_to(driver, chat, thread):
    message_id = await post(chat, thread, WORKING)
    archive(driver, thread)
    await chat.edit(thread, message_id, chat.render(Notice(text="Done."))[0])
    archive(driver, thread)
    await post(chat, thread, Notice(text="In 1932."), "other")
    assert [message.text for message in driver.seen()] == ["Done.", "In 1932."]


async def test_a_deleted_message_and_a_locked_thread_are_gone(driver, chat, thread):
    message_id, [part] = await post(chat, thread, WORKING), chat.render(WORKING)
    await driver.delete(driver.seen()[0])
    with pytest.raises(Gone, match="no longer exists"):
        await chat.edit(thread, message_id, part)
    archive(driver, thread, locked=True)
    with pytest.raises(Gone, match="archived"):
        await chat.edit(thread, message_id, part)
    with pytest.raises(Gone, match="locked"):
        await chat.post(thread, part, "other")


@pytest.mark.parametrize(("status", "seconds"), [(503, None), (429, 90)])
async def test_an_outage_or_a_long_rate_limit_is_left_to_the_bot(driver, chat, thread, status, seconds):
    refuse(driver, bool, status, seconds=seconds)
    with pytest.raises(TryLater) as raised:
        await post(chat, thread, ANSWER)
    assert raised.value.seconds == seconds


async def test_a_missing_permission_is_named(driver, chat, thread):
    await driver.forbid("post")
    with pytest.raises(ChatError, match="Send Messages in Threads"):
        await post(chat, thread, ANSWER)


async def test_a_file_that_may_not_be_attached_is_named(driver, chat, thread):
    await driver.forbid("attach")
    await post(chat, thread, ANSWER)
    report, note = driver.seen()
    assert "It opened in 1932." in report.text and report.buttons
    assert note.text == "I could not attach table.csv: I lack the Attach Files permission here."


async def test_a_server_whose_uploads_are_limited_still_gets_the_report(driver, chat, thread):
    driver.server.uploads_limited = True
    await post(chat, thread, ANSWER)
    report, note = driver.seen()
    assert "It opened in 1932." in report.text and report.has_thumbs
    assert note.text == "I could not attach table.csv: Discord has limited uploads in this server."


async def test_a_short_rate_limit_is_waited_out_by_its_headers(driver, chat, thread):
    driver.server.buckets.limits["POST /channels/ID/messages"] = (2, 0.2)
    for number in range(5):
        await post(chat, thread, WORKING, str(number))
    assert (len(driver.seen()), driver.server.buckets.refused) == (5, 0)


async def test_a_report_says_whose_it_is_and_is_a_silent_reply_where_it_can_be(driver, chat, inbox):
    async def answer(place, asked):
        await post(chat, place, ANSWER.model_copy(update={"reply_to": asked}), str(len(driver.seen())))
        seen = driver.seen()[-1]
        assert not seen.pings
        return seen.text.splitlines()[0], seen.reply_to

    await driver.say(driver.channel, "When?", mention=True)
    first = await inbox.next()
    thread = await chat.open_thread(first, "When?", False)
    said = await driver.say(Spot(thread.channel, thread.thread), "Who?", by="bob", mention=True)
    second = await inbox.next()
    assert await answer(thread, first) == ("For ann · question", first.id)
    assert await answer(thread, second) == ("For bob", second.id)
    assert await answer(await chat.open_thread(second, "Who?", True), second) == ("For bob", "")
    await driver.delete(said)
    assert await answer(thread, second) == ("For bob", "")
    await driver.forbid("read_message_history")
    assert await answer(first.place, first) == ("For ann · question", first.id)
    assert driver.stored(driver.seen()[-1]).reference is None


@pytest.mark.parametrize("code", [200000, 240000])
async def test_a_blocked_link_costs_only_the_link(driver, chat, thread, code):
    refuse(driver, lambda request: "https://" in request.body["content"], 400, code)
    await post(chat, thread, ANSWER)
    [seen] = driver.seen()
    assert "[1] The bridge (example.org)" in seen.text and not seen.links


async def test_blocked_words_are_explained(driver, chat, thread):
    refuse(driver, bool, 400, 200000)
    with pytest.raises(ChatError, match="AutoMod"):
        await post(chat, thread, ANSWER)


async def test_a_button_works_after_a_restart_and_is_answered_to_the_clicker(
    driver, connect, chat, thread, inbox
):
    await post(chat, thread, ANSWER)
    chat = await connect()
    await driver.click(driver.seen()[0], "Show evidence", by="bob")
    click = await inbox.next()
    assert (click.action, click.job_id, click.place) == ("evidence", "job:1", thread)
    await chat.send_private(click, Quotes(report=REPORT))
    report, evidence = driver.seen()
    assert driver.stored(evidence).is_ephemeral and evidence.only_for == "bob" and not evidence.previews
    assert "“Opened: March 1932.”" in evidence.text and not report.earlier_texts


async def test_a_job_outlives_the_token_of_its_command(driver, chat, inbox):
    await driver.command(driver.channel, "When?")
    incoming = await inbox.next()
    place = await chat.open_thread(incoming, "When?", False)
    driver.backend.clock.advance(16 * 60)
    await post(chat, place, ANSWER)
    await chat.send_private(incoming, Notice(text="For you."))
    _, report, private = driver.seen()
    assert report.spot.thread == place.thread
    assert (private.text, private.spot) == ("For you.", await driver.dm("ann"))


async def test_a_private_reply_that_cannot_be_sent_is_announced_but_not_shown(driver, chat, inbox):
    driver.server.closed_dms.add(driver.people["ann"].id)
    await driver.say(driver.channel, "history", mention=True)
    with pytest.raises(ChatError, match="direct message"):
        await chat.send_private(await inbox.next(), Notice(text="Secret."))
    [seen] = driver.seen()
    assert "use /research" in seen.text and "Secret" not in seen.text


@pytest.mark.skipif(not SCHEMA.exists(), reason="Discord's OpenAPI description is not beside the checkout")
async def test_every_request_fits_discords_api_description(driver, chat, inbox):
    async def answer(incoming):
        await chat.send_private(incoming, Notice(text="On it.", job_id="job:1", actions=["retry"]))
        return await chat.open_thread(incoming, "When?", False)

    inbox.react = answer
    await driver.command(driver.channel, "When?")
    await inbox.next()
    place, inbox.react = inbox.outcome, None
    await driver.say(driver.channel, "Who?", mention=True)
    asked = await inbox.next()
    message_id = await post(chat, place, WORKING)
    archive(driver, place)
    await chat.edit(place, message_id, chat.render(Notice(text="Done."))[0])
    await post(chat, place, ANSWER, "answer")
    await driver.click(driver.seen()[-1], "Show evidence")
    await chat.send_private(await inbox.next(), Quotes(report=REPORT))

    await driver.rate(driver.seen()[-2], False)
    await inbox.next()
    await post(chat, place.model_copy(update={"thread": ""}), ANSWER.model_copy(update={"reply_to": asked}))

    description = json.loads(SCHEMA.read_text())
    with_bodies = [request for request in driver.server.requests if request.body]
    assert len(with_bodies) >= 10
    for request in with_bodies:
        validate(description, request)


def validate(description, request):
    [path] = (
        each for each in description["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", each), request.path)
    )
    body = description["paths"][path][request.method.lower()]["requestBody"]["content"]["application/json"]
    for attachment in request.body.get("attachments", []) if request.files else []:
        attachment["id"] = str(attachment["id"])  # the description wants a string; the service takes either
    if "message_reference" in request.body:  # likewise
        reference = request.body["message_reference"]
        reference |= {key: str(reference[key]) for key in ("channel_id", "message_id")}
    schema = body["schema"] | {"components": description["components"]}
    jsonschema.Draft202012Validator(schema).validate(request.body)
