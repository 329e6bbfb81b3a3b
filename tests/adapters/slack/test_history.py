from adapters.chat import Answer, Place, Progress
from agent.report.types import Report
from tests.standins.slack_workspace import ANN, BOB, GENERAL, ROBOT, TEAM


async def remarks(slack, chat, inbox, text, **where):
    slack.mention(text, **where)
    [asked, *_] = await slack.until(lambda: [heard for heard in inbox.heard if heard.text == text])
    slack.say("Said afterwards", **where)
    return [f"{remark.author}: {remark.text}" for remark in await chat.earlier_messages(asked)]


async def test_a_thread_is_read_back_to_the_start_of_the_last_run(slack, chat, inbox):
    root = slack.say("Disk is full", user=ROBOT, bot_profile={"name": "Alerts"}).ts
    slack.say("It holds 9 TB &amp; more", thread=root, user=BOB)
    slack.say("Beep", thread=root, user=ROBOT)
    assert await remarks(slack, chat, inbox, "True?", thread=root) == [
        "Alerts: Disk is full",
        "Bob: It holds 9 TB & more",
    ]

    place = inbox.heard[0].place
    await chat.post(place, chat.render(Progress(job_id="j", phrase="Working"))[0], "p")
    slack.say("During the run", thread=root, user=BOB)
    await chat.post(place, chat.render(Answer(report=Report(question="?", mode="model"), job_id="j"))[0], "r")
    slack.say("After the report", thread=root)
    assert await remarks(slack, chat, inbox, "And now?", thread=root) == [
        "Bob: During the run",
        "Ann: After the report",
    ]


async def test_in_a_channel_only_recent_talk_counts_and_nothing_of_other_threads(slack, chat, inbox):
    slack.workspace.add(GENERAL, BOB, text="Yesterday's topic").ts = "1000000000.000000"
    other = slack.mention("My number is 42")
    slack.say("Mine is 43", thread=other.ts, user=BOB)
    slack.say("The bridge is 9 km long", user=BOB)
    assert await remarks(slack, chat, inbox, "True?") == ["Bob: The bridge is 9 km long"]


async def test_a_thread_under_a_report_in_a_dm_starts_from_that_report(slack, chat, inbox):
    place = Place(platform="slack", workspace=TEAM, channel=slack.workspace.dm(ANN))
    report = Report(question="?", mode="model", message="It opened in 1932.")
    root = await chat.post(place, chat.render(Answer(report=report, job_id="j"))[0], "r")
    [remark] = await remarks(slack, chat, inbox, "Why?", channel=place.channel, thread=root)
    assert remark.startswith("Footnote: It opened in 1932.")


async def test_without_the_scope_a_mention_still_arrives_with_no_remarks(slack, chat, inbox):
    slack.workspace.scopes.remove("channels:history")
    slack.say("The bridge is 9 km long", user=BOB)
    assert await remarks(slack, chat, inbox, "True?") == []
