from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from adapters.chat import Answer
from agent.baseline import Baseline, WatchedPage, WatchedQuote
from agent.events import Thought
from agent.question import Memory, Remark, words_by_address
from agent.reading.document import Passage
from agent.report.erasure import ERASED, ONLY_BACKED, without, without_any_use
from agent.report.ledger import Computation, Ledger
from agent.report.report import Report
from agent.report.tree import Code, Grid, Items, Span, text
from agent.report.types import Calculation, CheckedClaim, Citation, Coverage, Row, Section, Statement, Table
from agent.report.wording import Phrase, say
from agent.search.provider import Query
from bot.chat import messages
from bot.jobs.history import JobHistory
from bot.messaging.outbox import queue_message
from storage import chat_state, jobs, runs, threads, watches
from storage.sqlite import Sqlite
from storage.store import back_up
from tests.bot.team.indexed import open_indexed
from tests.standins.chat import place

SECRET, PARAPHRASE, PAGE = "We move to Zanzibar.", "The office goes to Zanzibar.", "https://example.com/a"


@pytest.fixture
async def team(tmp_path, chat):
    async with open_indexed(tmp_path, chat) as indexed:
        yield indexed


def cites(words, number):
    return text(words, Span(text=f"[{number}]", citation=number))


def report_on(url):
    said, other = Statement(text=PARAPHRASE, citations=[1, 2]), Statement(text="Rents fall.", citations=[2])
    table = Table(columns=["", "Plan"], rows=[Row(label="Zanzibar", cells=[said])])
    return Report(
        question="Well?",
        mode="model",
        body=[
            text("Zanzibar", kind="heading"),
            cites(PARAPHRASE, 1),
            Code(text="move --to zanzibar"),
            text("Rents", kind="heading"),
            cites("Rents fall.", 2),
            Items(items=[[cites(PARAPHRASE, 1)], [cites("Pay rises.", 2)]]),
            Grid(header=[text("Site"), text("Plan")], rows=[[text("Zanzibar"), cites("We move.", 1)]]),
        ],
        answer=[said, other],
        sections=[Section(heading="Zanzibar", table=table)],
        claims=[CheckedClaim(claim="It is Zanzibar.", verdict="supported", citation=1, reason=SECRET)],
        calculations=[Calculation(code="len('Zanzibar')", output="8", citations=[1])],
        citations=[
            Citation(url=url, link=url, title="", quote=SECRET, passage=SECRET),
            Citation(url=PAGE, link=PAGE, title="", quote="Rents are falling."),
        ],
        warnings=[f"Removed: {PARAPHRASE}"],
        notices=["Written by Llama. GPT is down.", say({}, Phrase.WITHHELD, names="Zanzibar")],
    )


def test_a_report_keeps_only_what_rests_on_other_sources():
    revised = without(report_on("https://chat.example/1?thread_ts=2"), {"https://chat.example/1"})

    assert "zanzibar" not in revised.model_dump_json().lower()
    for kept in [f"{ERASED} [1]", "Rents fall.", "Written by Llama", ONLY_BACKED]:
        assert kept in revised.markdown.replace("\\", "")
    assert without(revised, {"https://chat.example/1"}) == revised


def uncited_report():
    backed, guess = Statement(text="12 euros", citations=[1]), Statement(text=PARAPHRASE, check="unverified")
    rows = [Row(label="Oslo", cells=[backed, guess]), Row(label="Zanzibar", cells=[None, None])]
    return Report(
        question="Well?",
        mode="model",
        body=[text("Good luck in Zanzibar!"), Code(text="move --to zanzibar")],
        answer=[guess],
        sections=[Section(heading="Zanzibar", table=Table(columns=["", "Rent", "Zanzibar"], rows=rows))],
        calculations=[Calculation(code="len('Zanzibar')", output="8")],
        coverage=Coverage(note="Why Zanzibar?"),
        citations=[Citation(url=PAGE, link=PAGE, title="", quote="Rent in Oslo is 12 euros.")],
    )


async def test_what_was_written_without_a_citation_goes_too(team, chat):
    message, job, report = await chat.write(SECRET), await team.job(), uncited_report()
    assert await JobHistory(team.worker, job).search(Query(text="Zanzibar"))
    ledger = Ledger(computations={"c1": Computation(id="c1", code="'Zanzibar'", output="", passage_ids=[])})
    await team.store.write(jobs.save_report, job, report)
    await team.store.write(threads.remember, job.thread, "", Memory(reports=[report], ledger=ledger))

    await chat.inbox.deleted(place(), message.message_id)

    assert "zanzibar" not in await team.stored()
    left = (await team.store.read(jobs.report, job.id)).markdown
    assert "| Rent |" in left and "| Oslo | 12 euros" in left


@pytest.mark.parametrize(("said", "ended_at"), [("Lunch in Zanzibar?", 1), ("Lunch in Oslo?", 2e9)])
async def test_a_report_stays_whole_if_it_is_older_or_has_no_word_from_the_message(
    team, chat, said, ended_at
):
    job, report = await team.job(), uncited_report()
    await team.store.write(jobs.save_report, job, report)
    await team.store.write(jobs.update, job.id, status="done", ended_at=ended_at)
    await team.store.write(threads.remember, job.thread, "", Memory(reports=[report]))
    message = await chat.write(said)
    assert await team.search("lunch")

    await chat.inbox.deleted(place(), message.message_id)

    assert await team.store.read(jobs.report, job.id) == report
    assert (await team.store.read(threads.memory, job.thread, jobs.Scope())).reports == [report]


def test_a_message_with_a_file_may_have_given_a_report_any_word():
    for has_files in (False, True):
        said = words_by_address([Remark(author="Bo", text="Attached.", url="chat:1", has_files=has_files)])
        assert ("Zanzibar" in without_any_use(uncited_report(), said).markdown) is not has_files


def test_an_explanation_loses_the_statement_that_it_repeats():
    cited = report_on("https://chat.example/1").citations[1:]
    why = Report(
        question="why [2]?", mode="model", message=f"It was cited for “{PARAPHRASE}”", citations=cited
    )

    assert "Zanzibar" not in without(why, {"https://chat.example/1"}).markdown


async def test_the_reader_of_a_follow_up_sees_nothing_from_history(team, chat):
    job, report = await team.job(where := place(thread="asked")), report_on("https://chat.example/1")
    report.citations[0].channel = "ops"
    await team.store.write(jobs.save_report, job, report)

    around = await team.store.read(messages.situation, await chat.say("Thanks", where, by="gus"))

    assert around.earlier_answer == "Rents fall."


def leave_copies(sql, job, later, url, where):
    report, passage = report_on(url), Passage(text="Rents are falling.")
    for each in (job, later):
        jobs.save_report(sql, each, report)
    threads.remember(sql, job.thread, "", Memory(reports=[report]))
    runs.add_events(sql, job.id, [Thought(text=PARAPHRASE, plan=[])])
    runs.save_state(sql, later.id, SECRET)
    jobs.update(sql, later.id, status="running")
    page = WatchedPage(
        url=PAGE, findings=[WatchedQuote(quote=passage.text, passage=passage, said=PARAPHRASE)]
    )
    watches.save_baseline(sql, job.id, Baseline(pages=[page], other_quotes=[SECRET], queries=["Zanzibar"]))
    queue_message(sql, where, Answer(report=report, job_id=job.id))


async def cite(team, message, where):
    """Gives the thread's later job, which is running."""
    job, later = await team.job(where), await team.job(where)
    assert await JobHistory(team.worker, job).search(Query(text="Zanzibar"))
    await team.store.write(leave_copies, job, later, message.url, where)
    return later


async def happen(event, team, chat, message):
    where = place("ops", "t")
    match event:
        case "deleted" | "edited":
            await getattr(chat.inbox, event)(place("ops"), message.message_id)
            return
        case "forget" | "forget all":
            await chat.say(event, where, by="bob", kind="mention")
        case "left":
            del chat.known_channels["ops"]
            await chat.inbox.channel_changed(where)
            return
        case "deleted while down":
            chat.posts["ops"].clear()
        case "edited while down":
            chat.posts["ops"][message.message_id] = message.model_copy(update={"text": "We stay."})
    team.restart(**{"unlisted": {"history_channels": []}, "retention": {"retention_days": 1}}.get(event, {}))
    await team.catch_up()


EVENTS = ["deleted", "edited", "forget", "forget all", "left", "unlisted", "retention"]


@pytest.mark.parametrize("event", [*EVENTS, "deleted while down", "edited while down"])
async def test_an_erasure_reaches_every_copy_and_the_disk(team, chat, tmp_path, event):
    message = await chat.write(SECRET, "ops", thread="t", at=datetime.now(UTC) - timedelta(2))
    later = await cite(team, message, place(thread="asked"))

    await happen(event, team, chat, message)

    assert "zanzibar" not in await team.stored()
    assert not any(b"anzibar" in path.read_bytes() for path in (tmp_path / "data").iterdir())
    assert (await team.store.read(jobs.get, later.id)).restarts == 1
    assert "Rents fall." in (await team.store.read(jobs.report, later.id)).markdown


async def test_a_channel_that_turns_private_keeps_its_own_copies(tmp_path, chat, database_url):
    async with open_indexed(tmp_path, chat, database_url) as team:
        message = await chat.write(SECRET, "ops")
        inside, outside = [await cite(team, message, place(name, "asked")) for name in ("ops", "general")]

        chat.add_channel("ops", is_public=False)
        await team.check()

        reports = [(await team.store.read(jobs.report, job.id)).markdown for job in (inside, outside)]
        assert ["Zanzibar" in each for each in reports] == [True, False]
        assert await team.texts() == [SECRET]

        await chat.say("forget all", by="bob", kind="command")
        assert "zanzibar" not in await team.stored()


async def test_an_edit_erases_a_remark_and_leaves_the_question(team, chat):
    message = await chat.write(SECRET, "unlisted")
    job = await team.job(message_id=message.message_id)
    await team.store.write(threads.save_remarks, job, [message])

    await chat.inbox.edited(place("unlisted"), message.message_id)

    assert "zanzibar" not in await team.stored()
    assert (await team.store.read(jobs.get, job.id)).status == "queued"


async def test_what_is_erased_during_a_search_is_not_given_out(team, chat):
    message = await chat.write(SECRET)
    index, recall = await team.index(), team.worker.recall

    async def then_delete(work):
        found = await recall(work)
        await chat.inbox.deleted(place(), message.message_id)
        return found

    team.worker.recall = then_delete
    assert await index.search(Query(text="Zanzibar")) == []


async def test_a_sender_cannot_put_an_erased_letter_back(team, chat):
    message = await chat.write(SECRET)
    await cite(team, message, place(thread="asked"))
    (key,) = await team.store.write(chat_state.claim_outgoing, "sender", ["memory"])
    in_hand = await team.store.read(chat_state.get_outgoing, key, "sender")

    await chat.inbox.deleted(place(), message.message_id)

    assert not await team.store.write(chat_state.save_outgoing, in_hand, "sender")


async def test_a_backup_has_no_index_and_still_learns_of_a_deletion(team, chat, tmp_path):
    message = await chat.write(SECRET)
    await cite(team, message, place(thread="asked"))
    (tmp_path / "restored/data").mkdir(parents=True)
    with closing(Sqlite(tmp_path / "data/footnote.db")) as source:
        back_up(source, tmp_path / "restored/data/footnote.db")
    chat.posts.clear()

    async with open_indexed(tmp_path / "restored", chat) as restored:
        assert await restored.texts() == []
        await restored.catch_up()
        assert "zanzibar" not in await restored.stored()
