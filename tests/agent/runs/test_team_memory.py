"""What a run makes of the team's corrections and of earlier research."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from agent.models.encoders import Embedder
from agent.question import Question
from agent.report.types import Correction, EarlierResearch
from agent.search.ranking import Ranker
from agent.tasks.recheck.task import baseline_of
from agent.team_memory import Lead, Standing
from tests.standins.encoders import needs_english
from tests.standins.world import ACCOUNTS, BUDGET, QUESTION, Thread, Web, answer, page, plan, write

MAY, JUNE = datetime(2026, 5, 3, tzinfo=UTC), datetime(2026, 6, 3, tzinfo=UTC)
REVISED = "The annual budget of the Halvorsen Observatory is now 5,000,000 euros."
SAID = "That is outdated, use the Zanthrix notice"
CORRECTION = Standing(
    correction=Correction(number=1, author="Dana", said_at=MAY, text=SAID, url="https://chat.example/m"),
    question=QUESTION,
)
NO_PERMISSION, NONE_ORDINARY = '{"permitted": ""}', '{"ordinary": []}'
ARCHIVE = "https://archive.example/ledger"


class Kept:
    def __init__(self, *standing, at=MAY, sources=None):
        self.standing = list(standing)
        research = EarlierResearch(at=at, url="https://chat.example/t")
        self.lead = sources and Lead(question=QUESTION, research=research, sources=sources)

    async def corrections(self):
        return self.standing

    async def use(self, corrections):
        return corrections

    async def leads(self, question):
        return [self.lead] if self.lead else []


def thread_with(kept, web, **options):
    thread = Thread(web, **options)
    thread.hooks = replace(thread.hooks, team=kept)
    return thread


async def test_a_cited_correction_is_only_for_those_who_still_have_it_and_no_baseline_keeps_it(model):
    thread = thread_with(kept := Kept(CORRECTION), Web(), with_model=True)
    model.script(
        plan(query="Zanthrix"), NO_PERMISSION, NONE_ORDINARY, answer(SAID, SAID), write("I cannot say.")
    )
    await thread.finish(state := await thread.start())
    assert "Zanthrix" not in str(baseline_of(state).private_queries)

    kept.standing = []
    await thread.ask("Shorter")

    assert "Zanthrix" not in model.requests[-1].text
    assert thread.memory.reports[0].citations[0].quote == SAID


async def test_the_model_and_the_judge_see_a_correction_the_web_does_not_and_code_names_it(model):
    web, seen = Web(), []
    web.add(page("https://halvorsen.example/notice", "Halvorsen Observatory notice", REVISED))
    thread = thread_with(Kept(CORRECTION), web, with_model=True)

    def begin(request):
        seen.append(request.text)
        return [*plan(), plan(query="Zanthrix notice")[1]]

    model.script(
        begin, NO_PERMISSION, NONE_ORDINARY, answer(REVISED.replace("is now", "has risen to"), REVISED)
    )
    report = await thread.ask()

    assert "standing corrections" in seen[0] and SAID in seen[0] and "not read" not in seen[0]
    assert SAID in model.judge.requests[0].text and "It was said about" in model.judge.requests[0].text
    assert web.queries == ["Halvorsen Observatory budget"]
    line = f"[Following Dana's correction of 3 May 2026](https://chat.example/m): “{SAID}”"
    assert line in report.markdown.replace("\\", "")
    assert "correction:1" not in thread.memory.ledger.sources


async def test_a_correction_is_cited_as_its_authors_message(model):
    model.judge.on("Dana says", "supported", SAID)
    model.script(answer("Dana says to use the Zanthrix notice.", SAID))
    report = await thread_with(Kept(CORRECTION), Web()).ask()
    assert "[Dana](https://chat.example/m) (2026-05-03)" in report.markdown.replace("\\", "")


async def test_a_fact_check_is_judged_by_a_correction_and_names_it(model):
    model.judge.on("annual budget", "contradicted", SAID)
    thread = thread_with(Kept(CORRECTION, sources={ACCOUNTS: "everyone"}), Web())
    report = await thread.ask(BUDGET, task="verify")
    assert (report.claims[0].verdict, report.citations[0].quote) == ("contradicted", SAID)
    assert report.corrections == [CORRECTION.correction] and not report.researched


async def test_a_fact_check_without_a_model_names_a_correction_which_is_not_its_own_proof():
    thread = thread_with(Kept(CORRECTION), Web(), with_model=False)
    assert "Mind Dana's correction" in (await thread.ask(BUDGET, task="verify")).markdown.replace("\\", "")
    assert (await thread.ask(SAID, task="verify", is_new_topic=True)).claims[0].verdict != "supported"


async def test_a_watch_that_reports_a_change_names_a_correction():
    thread = thread_with(kept := Kept(), web := Web(), with_model=False)
    await thread.finish(first := await thread.start())
    kept.standing = [CORRECTION]
    web.add(page(ACCOUNTS, "Accounts", re.sub(r"\d", "7", BUDGET, count=1)))
    check = Question(text=QUESTION, task="recheck")
    state = await thread.loop.start(check, thread.memory, thread.hooks, baseline=baseline_of(first))
    report = await thread.finish(state)
    assert report.changes and report.corrections == [CORRECTION.correction]
    assert "Zanthrix" not in state.baseline.model_dump_json() + str(web.queries)


async def test_a_leads_sources_are_read_afresh_and_cited_but_nothing_private_is_fetched(model):
    web = Web()
    web.add(page(ARCHIVE, "Ledger", REVISED))
    sources = {ARCHIVE: "everyone", "https://wiki.example/a": "team", "https://chat.example/m": "channel"}
    model.script(answer(REVISED, REVISED))
    report = await thread_with(Kept(sources=sources), web).ask()

    assert web.opened == [ARCHIVE] == [each.url for each in report.citations]
    assert "[This was researched on 3 May 2026](https://chat.example/t)." in report.markdown


@pytest.mark.parametrize(("researched", "is_read"), [(datetime(2026, 4, 1, tzinfo=UTC), False), (JUNE, True)])
async def test_a_later_correction_beats_a_lead(researched, is_read):
    kept = Kept(CORRECTION, at=researched, sources={ACCOUNTS: "everyone"})
    state = await thread_with(kept, Web(), with_model=False).start()
    assert state.researched and bool(state.lead_urls) == is_read


async def test_a_rejected_source_beats_a_lead_and_a_follow_up_has_none():
    thread = thread_with(Kept(sources={ACCOUNTS: "everyone"}), Web(), with_model=False)
    assert BUDGET in (await thread.ask()).answer[0].text
    assert not (await thread.start("and how big is its annual budget?")).stands_alone
    thread.memory.ledger.reject(ACCOUNTS)
    thread.memory.ledger.drop(ACCOUNTS)
    assert not (await thread.start()).lead_urls


@needs_english
async def test_the_ranker_decides_what_is_the_same_question_and_what_bears_on_it():
    thread = thread_with(Kept(CORRECTION, sources={ACCOUNTS: "everyone"}), Web(), with_model=False)
    thread.loop.ranker = Ranker(Embedder())
    for text, is_same, bears in [
        ("How big is Halvorsen Observatory's yearly budget?", True, True),
        ("What was the annual budget of the Halvorsen Observatory in 2019?", False, True),
        ("How many days of parental leave do we get?", False, False),
    ]:
        state = await thread.start(text)
        assert (bool(state.researched), any(each.bears for each in state.corrections)) == (is_same, bears)
