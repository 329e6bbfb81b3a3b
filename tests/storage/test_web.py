"""What the web page keeps, on both databases."""

from agent.question import Question
from bot.settings import Settings
from bot.web.sessions import StoredSessions
from storage import conversations, jobs, queue


async def test_a_session_ends_when_it_expires_and_for_good_when_the_token_changes(store):
    async def started_with(token):
        return await StoredSessions.open(store, Settings(api_token=token))

    sessions = await started_with("the-first-long-token")
    await sessions.begin("open", 60)
    await sessions.begin("expired", -1)
    assert not await sessions.is_open("expired")
    assert await (await started_with("the-first-long-token")).is_open("open")
    await started_with("the-second-long-token")
    assert not await (await started_with("the-first-long-token")).is_open("open")


async def test_a_thread_is_listed_by_its_last_job_that_may_be_shown(store):
    asked = [("a", "One", "own"), ("b", "Two", "own"), ("a", "Three", "own"), ("b", "Four", "other")]
    for thread, text, scope in asked:
        job = jobs.JobRecord(
            namespace="n", workspace="n", thread=thread, scope=scope, question=Question(text=text)
        )
        await store.write(queue.add, job)

    async def listed(matching):
        return [
            job.question.text for job in await store.read(conversations.latest, "n", ["own"], matching, 9, 0)
        ]

    assert (await listed(""), await listed("o")) == (["Three", "Two"], ["Two", "One"])
    assert len(await store.read(conversations.job_ids, "b", ["own"])) == 1
