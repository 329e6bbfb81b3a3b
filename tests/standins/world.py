"""A small invented web, and a scripted model that researches it through the real loop and litellm."""

import re
from datetime import date

from agent.budget import Limits
from agent.checks.judge import Judge
from agent.models.chain import ModelChain
from agent.question import Memory, Question
from agent.reading.document import Document
from agent.reading.passages import split_text
from agent.reading.reader import Reader
from agent.researcher import standard_tools
from agent.search.corpus.corpus import Corpus
from agent.search.provider import Hit
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.state import RunHooks
from agent.tasks.dispatcher import Dispatcher
from agent.text.words import words
from tests.standins.model import HANG, MODEL, call

QUESTION = "What is the annual budget of the Halvorsen Observatory?"
BUDGET = "The annual budget of the Halvorsen Observatory is 4,731,902 euros."
DIRECTOR = "Ingrid Aasen has directed the Halvorsen Observatory since 2019."
ACCOUNTS = "https://halvorsen.example/accounts"
BAKERY = "https://bakery.example/halvorsen"
VISITS = [f"Tour {n} starts at the gate and climbs the hill to the dome. " * 8 for n in range(30)]


def page(url, title, *paragraphs, published=date(2026, 6, 1), **fields):
    text = "\n\n".join(paragraph.strip() for paragraph in paragraphs)
    return Document(url=url, title=title, text=text, passages=split_text(text), published=published, **fields)


class Web(Reader):
    """Search provider and reader in one. Ranking passages is the real reader's work."""

    name = "web"

    def __init__(self):
        super().__init__(ranker=Ranker())
        self.pages, self.opened, self.queries = {}, [], []
        self.search_fault = None
        self.add(
            page(ACCOUNTS, "Halvorsen Observatory accounts", *VISITS, BUDGET, DIRECTOR),
            page(BAKERY, "Halvorsen Bakery", "The Halvorsen Bakery sells 900 loaves a day."),
        )

    def add(self, *documents):
        self.pages |= {document.url: document for document in documents}

    async def search(self, query):
        self.queries.append(query.text)
        if self.search_fault:
            raise self.search_fault
        wanted = set(words(query.text))
        return [
            Hit(url=found.url, title=found.title, snippet=found.text[:100])
            for found in self.pages.values()
            if wanted.intersection(words(found.title))
        ]

    async def open(self, url, **options):
        self.opened.append(url)
        return self.pages.get(url) or Document(url=url, status="not_found", reason="there is no such page")


class Thread:
    """One conversation with the loop."""

    def __init__(self, web, *, with_model=True, with_judge=True, corpus=None, closed=False, **limits):
        self.memory, self.events, self.saved = Memory(), [], []
        self.hooks = RunHooks(emit=self.events.append, save=self._save)
        self._limits = Limits(**limits)
        self.wire(
            Sources(
                reader=web, providers=[] if closed else [web], corpus=corpus and Corpus([corpus], None, web)
            ),
            Judge(ModelChain([MODEL]) if with_model and with_judge else None),
            ModelChain([MODEL]) if with_model else None,
        )

    def wire(self, sources, judge, model, ranker=None):
        self.loop = Dispatcher(
            sources=sources,
            ranker=ranker or Ranker(),
            judge=judge,
            tools=standard_tools,
            model=model,
            limits=self._limits,
        )

    async def start(self, text=QUESTION, files=(), **fields):
        return await self.loop.start(Question(text=text, **fields), self.memory, self.hooks, files)

    async def finish(self, state):
        report = await self.loop.run(state, self.hooks)
        self.memory = Memory.model_validate_json(state.memory().model_dump_json())
        return report

    async def ask(self, text=QUESTION, **fields):
        return await self.finish(await self.start(text, **fields))

    async def _save(self, state):
        self.saved.append(state.model_dump_json())


def plan(*sub_questions, query="Halvorsen Observatory budget", **more):
    thought = call("think", thought="Search first.", sub_questions=list(sub_questions or [QUESTION]), **more)
    return [thought, call("search", query=query)]


def read(*urls, focus="annual budget"):
    return [call("read", url=url, focus=focus) for url in urls or [ACCOUNTS]]


def ids(request, *phrases):
    """The ids of the passages in the prompt that hold these phrases. It knows nothing but the prompt."""
    passages = re.findall(r"^\[(p\d+)\] (.*?)(?=^\[p\d+\] |^</untrusted>)", request.text, re.M | re.S)
    return [next(key for key, text in passages if phrase in text) for phrase in phrases]


def cited(request, markdown):
    """Puts the id of the passage that holds the phrase in place of each `[[phrase]]`."""
    return re.sub(r"\[\[(.+?)\]\]", lambda mark: f"[{ids(request, mark[1])[0]}]", markdown, flags=re.S)


def write(markdown, **draft):
    """A turn that delivers this Markdown, in which `[[phrase]]` cites."""
    return lambda request: call("compile_report", markdown=cited(request, markdown), **draft)


def answer(text=BUDGET, *backed_by, findings=(), **draft):
    """A turn that answers with `text`, citing the passages that hold the phrases. Findings are pairs."""

    def turn(request):
        marks = "".join(f"[{key}]" for key in ids(request, *(backed_by or [BUDGET])))
        listed = "".join(f"\n- {said} [{ids(request, phrase)[0]}]" for said, phrase in findings)
        return call("compile_report", markdown=f"{text} {marks}\n{listed}".strip(), **draft)

    return turn


def answer_the_doctor(request):
    """Searches, reads and answers the question that `doctor` asks."""
    if "\n[p" in request.text:
        return write("The Tarnwick ferry carries 48 passengers. [[48 passengers]]")(request)
    if found := re.search(r"[^\s(<]*ferry\.md", request.text):
        return call("read", url=found[0], focus="passengers")
    return plan("How many passengers?", query="Tarnwick ferry passengers")


def three_turns(request):
    """Plans, reads and answers, for any number of runs at once. It never answers a question about waiting."""
    if "wait" in request.said[1][1].rpartition("Question: ")[2]:
        return HANG if len(request.observations) > 2 else read() if request.observations else plan()
    if "\n[p" in request.text:
        return answer()(request)
    return read() if request.observations else plan()
