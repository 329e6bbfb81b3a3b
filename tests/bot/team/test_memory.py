"""Corrections and earlier research in a chat: who is given what, and how it is erased."""

import pytest

from adapters.chat import Answer, EarlierMessage, Incoming, Notice, Person
from agent.audience import Reach
from agent.errors import InputError
from agent.question import Question
from agent.report.report import Report
from agent.report.types import Citation, SourceSummary
from agent.state import RunState
from bot.app import open_bot
from bot.chat import commands, correcting, forgetting, messages
from bot.chat.intent import Intent
from bot.chat.turn import Turn
from bot.jobs.worker import open_worker
from bot.messaging.origin import ChatOrigin
from bot.settings import Settings
from bot.team.indexing import take_edit
from bot.team.memory import JobMemory, note_research
from bot.wiring import HOOKS
from storage import corrections, history_channels, jobs, queue
from storage.history_channels import StoredChannel
from storage.migrations import tables
from tests.standins.chat import place, settled
from tests.standins.world import ACCOUNTS, QUESTION, Thread, Web

GUEST = Person(id="gus", name="Gus", guest=True)
NOTICE = "That budget is outdated, use the September notice"


def message(text, channel="general", by="dana", thread="", kind="mention", **fields):
    person = by if isinstance(by, Person) else Person(id=by, name=by.title())
    return Incoming(
        id=f"{channel}:{thread}:{text}",
        place=place(channel, thread),
        person=person,
        kind=kind,
        text=text,
        **fields,
    )


class Team:
    """Handlers and a store, with nothing that runs jobs."""

    def __init__(self, worker):
        self.worker = worker

    async def do(self, handler, *arguments):
        def run(sql):
            turn = Turn(sql, self.worker.settings, HOOKS)
            handler(turn, *arguments)
            return "\n".join(each.text for each in turn.private_replies)

        return await self.worker.persist(run)

    async def type(self, text, *where, **fields):
        return await self.do(commands.named(text), message(text, *where, **fields))

    def memory(self, *where, reach=None, private=False, use_corpus=True, **fields):
        asked = ChatOrigin(incoming=message("?", *where, **fields), private=private)
        return JobMemory(
            self.worker, asked.job(Question(text="?", reach=reach or Reach(), use_corpus=use_corpus))
        )

    async def given(self, *where, **fields):
        return {each.correction.text for each in await self.memory(*where, **fields).corrections()}

    async def answered(self, channel, private=False, **fields):
        incoming = message(QUESTION, channel, thread="t", url=f"https://chat.example/{channel}", **fields)
        job = ChatOrigin(incoming=incoming, private=private, place=incoming.place).job(
            Question(text=QUESTION)
        )
        audiences = {ACCOUNTS: "everyone", "file:///a.md": "team", "attachment:a.pdf": "thread"}
        report = Report(
            question=QUESTION,
            mode="model",
            citations=[Citation(url=url, title=kind, quote="", link=url) for url, kind in audiences.items()],
            sources=[
                SourceSummary(url=url, title="", status="read", audience=kind)
                for url, kind in audiences.items()
            ],
        )
        state = RunState(
            question=job.question, topic=QUESTION, today="2026-05-03", stands_alone=True, report=report
        )

        def store(sql):
            queue.add(sql, job)
            jobs.update(sql, job.id, status="done")
            jobs.save_report(sql, job, report)
            note_research(sql, job, state)

        await self.worker.persist(store)
        return job

    async def stored(self):
        return await self.worker.recall(
            lambda sql: str([sql.rows(f"SELECT * FROM {each}") for each in tables()])
        )


@pytest.fixture
async def team():
    settings = Settings(admins=["root"], history_channels=["general", "board"])
    async with open_worker(settings, HOOKS, foreground=True) as worker:
        yield Team(worker)


async def test_a_correction_reaches_only_its_audience(database_url, team):
    await team.type("correction: channel")
    await team.type("*Workspace correction:* workspace", "board")
    await team.type("private workspace correction: personal")
    await team.type("workspace correction: thread", thread="t", in_private_thread=True)
    await team.type("correction: direct", "dm-dana", kind="direct")
    members = Reach(among_members=True)

    assert await team.given(reach=members) == {"channel", "workspace"}
    assert await team.given(by=GUEST) == {"channel"}
    assert await team.given("sales", reach=members) == {"workspace"}
    assert await team.given(thread="t", in_private_thread=True) == {"channel", "thread"}
    assert await team.given(private=True) == {"channel", "personal"}
    assert await team.given(private=True, by="bob") == {"channel"}
    assert await team.given("dm-dana", kind="direct") == {"direct", "personal"}
    listed = await team.type("corrections", by=GUEST)
    assert "1. Dana, " in listed and "“channel”" in listed and "workspace" not in listed
    assert "personal" not in str(await team.worker.recall(lambda sql: sql.rows("SELECT * FROM outbox")))


async def test_who_may_make_and_withdraw_one(team, monkeypatch):
    monkeypatch.setattr(correcting, "MAX_IN_FORCE", 1)
    await team.type("correction: channel")
    await team.type("workspace correction: workspace")
    for text, fields, reason in [
        ("correction: mine", {"by": GUEST, "channel": "sales"}, "only full members"),
        ("correction:", {}, "is empty"),
        ("correction: " + "long " * 200, {}, "may have 600"),
        ("correction: another", {}, "is the limit"),
        ("withdraw 1", {"by": GUEST}, "Only full members"),
        ("withdraw 1", {"by": "bob", "channel": "sales"}, "has that number"),
        ("withdraw 2", {"by": "bob"}, "its author or an admin"),
    ]:
        with pytest.raises(InputError, match=reason):
            await team.type(text, **fields)

    await team.type("withdraw 1", by="bob")
    await team.type("Withdraw #2", by="root")
    assert "No corrections" in await team.type("corrections")
    await team.type("correction: again")
    assert "3. Dana" in await team.type("corrections")
    assert commands.named("correction of myopia") is commands.named("withdraw 100 euros") is None


async def test_what_a_model_takes_for_one_is_kept_in_the_writers_words_with_the_context_allowed(team):
    await team.answered("board")
    said = message(NOTICE, "board", thread="t", quoted=[EarlierMessage(author="App", text="forwarded")])
    await team.do(messages.act, said, Intent(wants="correction", everywhere=True))
    members = Reach(among_members=True)

    (there,) = await team.memory("board", reach=members).corrections()
    (elsewhere,) = await team.memory(reach=members, use_corpus=False).corrections()
    assert (there.correction.text, there.question, there.sources) == (NOTICE, QUESTION, ["everyone", "team"])
    assert (elsewhere.question, elsewhere.sources) == ("", ["everyone"])

    guests = message("That is wrong, use the blog", "board", by=GUEST, thread="t")
    assert "not kept" in await team.do(messages.act, guests, Intent(wants="correction"))
    assert await team.given("board", reach=members) == {NOTICE}


async def test_each_way_to_erase_reaches_a_correction(team):
    said = message("correction: zebrafish")
    for erase in [
        lambda turn: forgetting.erase_deleted(turn, said.place, said.id),
        lambda turn: take_edit(turn, turn.settings, said.place, said.id),
        lambda turn: forgetting.forget(turn, said),
        lambda turn: forgetting.forget_all(turn, said),
        lambda turn: corrections.expire(turn.sql, -1),
    ]:
        await team.do(correcting.keep_typed, said)
        await team.do(forgetting.forget, message("forget", by="bob"))
        assert await team.given() == {"zebrafish"}
        await team.do(erase)
        assert await team.given() == set()


async def test_a_lead_follows_the_audience_table(database_url, team):
    for name in ("general", "board"):
        channel = StoredChannel(
            id=name, platform="memory", workspace="acme", name=name, is_public=name == "general"
        )
        await team.worker.persist(history_channels.save, channel)
    general = await team.answered("general")
    for channel, fields in {
        "board": {},
        "dm-dana": {"kind": "direct"},
        "dm-bob": {"private": True},
        "sales": {"in_private_thread": True},
    }.items():
        await team.answered(channel, **fields)

    async def found(*where, **fields):
        leads = await team.memory(*where, **fields).leads(QUESTION)
        return {lead.research.url.rpartition("/")[2] for lead in leads}

    both = ["general", "board"]
    assert await found("general") == {"general"}
    assert (
        await found("general", thread="t")
        == await found("sales")
        == await found("dm-bob", kind="direct")
        == set()
    )
    assert await found("dm-dana", kind="direct") == {"dm-dana"}
    assert await found("sales", reach=Reach(channels=both)) == {"general"}
    assert await found("sales", reach=Reach(channels=both, private_channels=["board"])) == {
        "general",
        "board",
    }
    (lead,) = await team.memory().leads(QUESTION)
    assert lead.sources == {ACCOUNTS: "everyone", "file:///a.md": "team"}
    assert await team.memory().leads("Who bakes the best bread?") == []
    await team.worker.persist(jobs.remove, general.id)
    assert await found("general") == set()


async def test_from_a_question_to_a_lead_a_correction_and_its_withdrawal(chat):
    async with open_bot(Settings(), [chat], Thread(Web(), with_model=False).loop) as bot:

        async def ask(text, *where, **fields):
            count = len(chat.shown(Answer))
            await chat.say(text, *where, **fields)
            return await chat.nth(Answer, count + 1)

        first, second = await ask(QUESTION), await ask(QUESTION.lower())
        assert first.content.report.researched is None
        assert second.content.report.researched.url == chat.link(first.place)

        afresh = await ask(f"correction: {NOTICE}", first.place, url="https://chat.example/m")
        assert afresh.content.report.question == QUESTION
        assert "withdraw 1" in chat.shown(Notice, first.place)[0].content.text
        later, unrelated = (
            await ask(QUESTION, by="bob"),
            await ask("How many loaves does the Halvorsen Bakery sell?"),
        )
        assert "Ada's correction of" in later.content.report.markdown.replace("\\", "")
        assert later.content.report.corrections[0].url == "https://chat.example/m"
        assert not unrelated.content.report.corrections and not unrelated.content.report.researched

        await chat.say("withdraw 1", by="bob")
        await settled(bot)
        assert "September" not in await Team(bot.worker).stored()
