"""What a check may show, and what it may send to the web."""

import json
from datetime import timedelta

import pytest

from agent.audience import Reach
from agent.baseline import Baseline
from agent.question import File
from agent.search.corpus.corpus import Corpus
from agent.search.provider import SearchResult
from agent.sources import Sources
from agent.tasks.recheck.task import baseline_of
from tests.standins.world import ACCOUNTS, BUDGET, QUESTION, answer, page, plan, read

RECORD = "https://wiki.example/accounts"
SECRET = "The annual budget of the Halvorsen Observatory is 7,654,321 euros."
PRIVATE_QUERY = "Brightwater merger"


@pytest.fixture
def records(tmp_path):
    def write(**texts):
        found = (
            {"url": f"https://wiki.example/{key}", "title": "Board minutes", "text": text}
            for key, text in texts.items()
        )
        (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, found)))

    write(accounts=SECRET)
    return write


@pytest.fixture
async def sources(tmp_path, web, records):
    corpus = Corpus([tmp_path / "corpus.jsonl"], None, web)
    yield Sources(reader=web, providers=[web], corpus=corpus)
    await corpus.aclose()


def as_first_stored(baseline):
    """Without the fields that release 0.1.0 did not have."""
    later = {"private_queries": True, "pages": {"__all__": {"is_team", "last_digest"}}}
    return Baseline.model_validate_json(baseline.model_dump_json(exclude=later))


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("fate", ["kept", "removed", "on the web too"])
async def test_a_check_that_may_not_use_the_corpus_shows_nothing_of_it(
    watch, web, sources, records, is_old, fate
):
    web.pages.clear()
    watch.use(sources)
    assert SECRET in (await watch.add()).markdown
    if is_old:
        watch.baseline = as_first_stored(watch.baseline)
    if fate != "kept":
        records(other="Tours start at the gate.")
        await sources.corpus.refresh()
    if fate == "on the web too":
        web.add(page(RECORD, "Halvorsen Observatory", BUDGET))
    for _ in range(4):
        report = await watch.check(use_corpus=False)
        assert report.message.startswith("Could not be checked: the team's documents")
        assert not any(word in report.model_dump_json() for word in ("7,654,321", "Board minutes", RECORD))
    records(accounts=SECRET.replace("7,654,321", "8,000,000"))
    assert [change.new for change in (await watch.check()).changes] == ["8,000,000 euros"]


async def test_a_statement_that_draws_on_the_corpus_is_neither_repeated_nor_shown_to_the_model(
    model_watch, web, model, sources
):
    watch, raised = model_watch, BUDGET.replace("4,731,902", "5,100,000")
    watch.use(sources)
    said = "The annual budget is 4,731,902 euros or 7,654,321 euros."
    model.judge.on(said, "supported", BUDGET, SECRET)
    model.script(plan(), read(ACCOUNTS, RECORD), answer(said, BUDGET, SECRET))
    await watch.add()
    web.add(page(ACCOUNTS, "Halvorsen Observatory accounts", raised))
    model.script(answer(raised, raised))
    report = await watch.check(use_corpus=False)
    assert [change.new for change in report.changes] == ["5,100,000 euros"]
    assert "7,654,321" not in report.model_dump_json() + model.requests[-1].text


async def test_a_public_page_of_an_old_baseline_is_still_watched_without_the_corpus(watch, web, sources):
    await watch.add()
    watch.use(sources)
    watch.baseline = as_first_stored(watch.baseline)
    assert (await watch.check(use_corpus=False)).message == "No change."
    del web.pages[ACCOUNTS]
    await watch.check(use_corpus=False)
    watch.baseline.pages[0].missing_since -= timedelta(days=3)
    assert [change.kind for change in (await watch.check(use_corpus=False)).changes] == ["gone"]


async def test_a_query_that_was_kept_from_the_web_is_put_to_the_corpus_alone(watch, web, sources, records):
    watch.use(sources)
    state = await watch.start()
    await watch.finish(state)
    state.ledger.searches = [SearchResult(query=PRIVATE_QUERY, is_private=True)]
    watch.baseline, web.queries = baseline_of(state), []
    news = "After the Brightwater merger, the annual budget of the Halvorsen Observatory is 9 million euros."
    records(accounts=SECRET, merger=news)
    assert [change.after.quote for change in (await watch.check()).changes] == [news]
    assert not web.queries


@pytest.mark.parametrize("source", ["attachment", "corpus"])
async def test_old_queries_that_drew_on_private_sources_give_way_to_the_question(watch, web, sources, source):
    if source == "corpus":
        watch.use(sources)
        await watch.add()
    else:
        await watch.add(
            f"{QUESTION} Brightwater.txt", files=[File(name="Brightwater.txt", content=SECRET.encode())]
        )
    watch.baseline = as_first_stored(watch.baseline)
    watch.baseline.queries, watch.baseline.known_hits, web.queries = [PRIVATE_QUERY], [], []
    watch.baseline.topic += " (Brightwater)"
    assert [(await watch.check()).changes for _ in range(2)] == [[], []]
    assert web.queries == [QUESTION, QUESTION]
    assert watch.baseline.private_queries == [PRIVATE_QUERY]


async def test_old_queries_of_a_public_answer_are_kept(watch, web):
    await watch.add()
    watch.baseline = as_first_stored(watch.baseline)
    watch.baseline.queries, web.queries = ["Halvorsen accounts"], []
    assert (await watch.check()).message == "No change."
    assert web.queries == ["Halvorsen accounts"]


async def test_a_page_is_not_gone_because_its_channel_has_left_the_web_out(watch, web):
    await watch.add()
    web.opened.clear()
    for _ in range(4):
        report = await watch.check(reach=Reach(web=False))
        assert report.message.startswith("Could not be checked: the web (it may not be used here)")
    assert web.opened == []
    assert (await watch.check()).message == "No change."
