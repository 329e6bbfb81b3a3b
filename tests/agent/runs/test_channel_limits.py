from agent.audience import Reach
from agent.checks.judge import Judge
from agent.models.chain import ModelChain
from tests.standins.model import MODEL, call
from tests.standins.world import ACCOUNTS, QUESTION, answer, plan


async def test_only_the_channels_model_writes_and_judges(thread, model):
    chain = ModelChain([MODEL, "openai/local"])
    thread.wire(thread.loop.sources, Judge(chain.with_models(["openai/judge"])), chain)
    model.script(plan(), answer("The annual budget is 4,731,902 euros."))
    reach = Reach(models=["openai/local"])
    report = await thread.ask(reach=reach, instructions="Write for nurses.", language="Norwegian")

    assert (report.statements[0].check, report.usage.model_calls) == ("supported", 3)
    assert {request.model for request in model.requests} == {"local"}
    assert all(words in model.requests[0].text for words in ("Write for nurses.", "Norwegian"))


async def test_a_channel_whose_models_are_gone_gets_quotes(thread, model):
    report = await thread.ask(reach=Reach(models=["openai/removed"]))
    assert (report.mode, model.requests) == ("quotes", [])


async def test_without_the_web_nothing_is_searched_or_fetched(thread, web, model):
    model.script(plan(), call("compile_report", gaps=["The budget was not found."]))
    report = await thread.ask(f"{QUESTION} See {ACCOUNTS}", reach=Reach(web=False))

    assert (web.queries, web.opened) == ([], [])
    assert "settings leave the web out" in report.coverage.note
