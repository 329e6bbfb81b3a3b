import pytest

from agent import InputError, Researcher
from tests.standins.command import write_corpus
from tests.standins.model import MODEL, ModelServer, call
from tests.standins.world import BUDGET, DIRECTOR, QUESTION, answer, plan


async def test_threads_and_events(tmp_path):
    events = []
    async with Researcher(corpus=write_corpus(tmp_path), embedding_model=None) as researcher:
        first = await researcher.run(QUESTION, thread="a", on_event=events.append)
        second = await researcher.run("And who directs it now?", thread="a")
    assert BUDGET in first.markdown
    assert DIRECTOR in second.markdown
    assert "opened" in {event.kind for event in events}


def test_the_blocking_wrapper_can_be_called_again(tmp_path):
    researcher = Researcher(corpus=write_corpus(tmp_path), embedding_model=None)
    assert BUDGET in researcher.run_sync(QUESTION, thread="a").markdown
    assert DIRECTOR in researcher.run_sync("And who directs it now?", thread="a").markdown


async def test_a_tool_of_ones_own_is_a_source(monkeypatch):
    def stock(part: str, shelf: int | None = None) -> str:
        """How many of a part are in stock."""
        if part == "nothing":
            raise KeyError(part)
        return f"There are 41 {part} in stock."

    fact = "There are 41 bolts in stock."
    with ModelServer() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        model.script(
            [plan()[0], call("stock", part="nothing"), call("stock", part="bolts")], answer(fact, fact)
        )
        report = await Researcher(models=MODEL, search=[], tools=[stock], embedding_model=None).run("Bolts?")
    assert "`stock` failed with KeyError" in model.requests[1].text
    assert [(cited.title, cited.quote) for cited in report.citations] == [("stock(bolts, None)", fact)]


async def test_a_tool_needs_a_docstring():
    with pytest.raises(InputError, match="docstring"):
        await Researcher(search=[], tools=[lambda: ""], embedding_model=None).run("Why?")


def test_one_file_needs_no_list(tmp_path):
    (tmp_path / "note.txt").write_text(BUDGET)
    researcher = Researcher(search=[], embedding_model=None, allow_networks="127.0.0.1/32")
    assert BUDGET in researcher.run_sync(QUESTION, files="note.txt").markdown
