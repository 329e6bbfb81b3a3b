"""Quote mode: with no model, search, rank, and answer in the sources' own words."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from agent import syntax
from agent.checks.building import quoted_report
from agent.events import Reading, Searched, Searching, Thought
from agent.question import Remark
from agent.reading.document import THREAD, Document
from agent.report.draft import Excerpts
from agent.report.ledger import Evidence
from agent.report.rulings import Quote
from agent.report.wording import EXACT_RESULT, shortened, source_name
from agent.search.provider import Query
from agent.search.ranking import Ranked, Ranker
from agent.sources import Sources
from agent.state import RunState
from agent.tasks import OutOfBudget, Task
from agent.tasks.quotes import choosing
from agent.tasks.quotes.channels import MENTION, apart_from_the_channel, channel_meant, latest_messages
from agent.tasks.quotes.matching import Match, Matcher, subject_of, with_rows_asked_for
from agent.tasks.quotes.question_terms import QuestionTerms, readings
from agent.text.keywords import bm25
from agent.text.sentences import sentences
from agent.text.words import words
from agent.tools.disclosure import Disclosure
from agent.tools.list_documents import ListArguments, ListDocuments
from agent.tools.opening import Opener, as_known, permitted
from agent.tools.showing import present
from agent.tools.tool import Refusal, ToolContext

Intent = Literal["listing", "rewording", "summary", "check", "correction"]

SEARCH_CHARS = 24_000
PASSAGES = 14  # kept of one search
HOP_PASSAGES = 6
HOPS = 2
REREAD_PAGES = 3
NO_REWORDING = "Rewording an answer needs a model. Without one, ask a question to get the passage on it."
NO_CORRECTION = "Leaving a source out needs a model. Without one, ask again and add -site:example.com."
NO_WORDS = "The question has no word to look for: say what it is about."


class QuoteMode(Task):
    """Answers in one step, so after a restart or a model's failure it starts over with what has been read."""

    def __init__(self, sources: Sources, ranker: Ranker) -> None:
        self._sources, self._ranker = sources, ranker
        self._disclosure = Disclosure(None)
        self._opener = Opener(sources, self._disclosure)

    def takes(self, state: RunState) -> bool:
        return True

    async def advance(self, context: ToolContext) -> None:
        state = context.state
        if state.budget.seconds_left <= 0:  # it costs nothing, so what a model has used up does not stop it
            raise OutOfBudget("time")
        state.hear()
        state.budget.steps += 1
        excerpts = await self._answer(context)
        if not state.unheard:  # else the next step answers what the asker has added meanwhile
            state.report = quoted_report(excerpts, state)

    async def _answer(self, context: ToolContext) -> Excerpts:
        state, options = context.state, readings(context.state)
        context.emit(Thought(text="Find the passages that answer this, and quote them.", plan=[state.topic]))
        documents = await self._at_hand(context)
        supplied = [each for each in documents if each.url in _supplied(state)]
        around = await _thread_documents(context)
        text = options[0].text if supplied else syntax.without_links(state.topic)
        intent = None if state.steering else await intent_of(text, self._ranker)
        matcher = Matcher(self._ranker, state.ledger)
        if intent == "check" and not supplied and (claim := _message_meant(state)):
            passages = await self._search(claim, PASSAGES, context, cleared=claim)
            return await choosing.excerpts(
                await _best_reading([QuestionTerms(claim)], passages, matcher), matcher
            )
        if not supplied and (latest := await self._of_a_channel(text, intent, around, context)):
            return latest
        if special := await self._without_search(intent, supplied, around, options[0], context):
            return special
        options, where = await apart_from_the_channel(options, self._sources.history, context)

        # A follow-up is one if the pages at hand answer it. Only then does their subject join the search.
        held = await self._read(options[-1], documents, context)
        if options[1:]:
            held = await self._read(options[0], documents, context) + held
        if said := await self._read(options[0], around, context):
            held += said
            if any(map(choosing.is_answer, await matcher.rated(options[0], said))):
                options = options[:1]  # it needs no subject from what was said before
        matches = await _best_reading(options, held, matcher)
        if supplied and not matches and len(options[0].terms) <= 1:
            return await main_passages(supplied, context)
        best = matches[0] if matches and choosing.is_answer(matches[0]) else None
        is_at_hand = best and (
            not choosing.has_steps(best) if best.source.supplied else options[1:] and not state.refresh
        )
        corrections = [each.standing.correction.text for each in state.corrections if each.bears]
        if not is_at_hand or corrections or state.question.task == "deep":
            held += [each for each in state.ledger.passages.values() if each.url in state.lead_urls]
            for said_since in corrections:
                held += await self._search(f"{options[-1].text} {said_since}", PASSAGES, context)
            for asked in options:
                matcher.found[asked] = await self._search(asked.text + where, PASSAGES, context)
                held += matcher.found[asked]
            matches = await _best_reading(options, held, matcher)
            matches = await self._follow_leads(matches, matcher, context)
        excerpts, history = await choosing.excerpts(matches, matcher), self._sources.history
        if history and not excerpts.answer and MENTION.search(text):
            channel = await channel_meant(history, context)
            return await latest_messages(history, channel, context) if channel else excerpts
        return excerpts

    async def _follow_leads(
        self, matches: list[Match], matcher: Matcher, context: ToolContext
    ) -> list[Match]:
        """Searches for what is still open, joined with the best sentence so far."""
        state = context.state
        for hop in range(HOPS * (1 + (state.question.task == "deep"))):
            is_overtaken = state.ending == "stopped" or state.unheard
            if is_overtaken or not matches or not choosing.has_steps(matches[0]):
                break
            quoted, asked = choosing.chain(matches)[: hop + 1], matches[0].asked
            sentence = await matcher.quote(quoted[-1], is_ranked=False)
            found = [name for name in choosing.leads(quoted[-1]) if name in sentence]
            if len(quoted) <= hop or not (found or quoted[0].lacks):
                break
            query = " ".join([*asked.written(asked.terms - quoted[0].terms), *found[:6]])
            passages = await self._search(query, HOP_PASSAGES, context, [each.source.url for each in matches])
            matches = matches + await matcher.rated(asked, passages)
        return matches

    async def _of_a_channel(
        self, text: str, intent: Intent | None, around: list[Document], context: ToolContext
    ) -> Excerpts | None:
        """Its latest messages, if the question asks to have a channel summed up."""
        if not (history := self._sources.history):
            return None
        if named := MENTION.search(text):
            intent = await intent_of(f"{text[: named.start()]}this", self._ranker)
        if intent != "summary" or (not named and (around or context.state.earlier_reports)):
            return None
        return await latest_messages(history, await channel_meant(history, context), context)

    async def _without_search(
        self,
        intent: Intent | None,
        supplied: list[Document],
        around: list[Document],
        asked: QuestionTerms,
        context: ToolContext,
    ) -> Excerpts | None:
        state = context.state
        if supplied and (intent == "summary" or not asked.terms):
            return await main_passages(supplied, context)
        if around and (intent == "summary" or (not asked.terms and _linked(state))):
            return await main_passages(around, context)
        if intent in ("rewording", "summary") and state.earlier_reports:
            return Excerpts(message=NO_REWORDING)
        if intent == "correction" and state.earlier_reports:
            state.is_correction = True
            return Excerpts(message=NO_CORRECTION)
        if intent == "listing" and self._sources.corpus:
            return await listing(self._sources, context)
        return None if asked.terms else Excerpts(gaps=[NO_WORDS])

    async def _at_hand(self, context: ToolContext) -> list[Document]:
        """What the asker supplied, and the pages of the last answer unless there is a new file or link."""
        state, sources = context.state, context.state.ledger.sources
        links = syntax.links(" ".join([state.topic, *state.steering]))
        urls = [*(url for url in links if not state.is_chat_link(url)), *_supplied(state)]
        if not any(source.is_newly_supplied for source in sources.values()):
            cited = [each.url for report in state.earlier_reports[-1:] for each in report.citations]
            cited = [url for url in dict.fromkeys(cited) if url in sources and not url.startswith("tool:")]
            urls += [url for url in cited if not sources[url].of_thread][:REREAD_PAGES]
        documents = []
        for url in dict.fromkeys(urls):
            with suppress(Refusal):
                if url not in sources:
                    context.emit(Reading(url=url, name=source_name(url)))
                elif sources[url].status != "read":
                    continue
                documents.append(await self._opener.open(permitted(url, state), context))
                if url not in sources:
                    await present(documents[-1], [], context)
                    sources[documents[-1].url].supplied = True
        return [each for each in documents if each.status == "read" and _is_quotable(each)]

    async def _read(
        self, asked: QuestionTerms, documents: list[Document], context: ToolContext
    ) -> list[Evidence]:
        ranked = await self._ranker.best(asked.text, documents, SEARCH_CHARS) if documents else []
        return await _recorded(ranked[:PASSAGES] + await self._rows(asked.text, ranked), [], context)

    async def _rows(self, text: str, ranked: Sequence[Ranked]) -> list[Ranked]:
        documents = {each.document.url: each.document for each in ranked[:3]}
        return await self._ranker.off_loop(
            lambda: with_rows_asked_for(QuestionTerms(text), [*documents.values()])
        )

    async def _search(
        self, text: str, most: int, context: ToolContext, skip: Sequence[str] = (), cleared: str = ""
    ) -> list[Evidence]:
        state, ledger, sources = context.state, context.state.ledger, self._sources
        text = shortened(text, 400)
        is_private = sources.reaches_the_web and bool(await self._disclosure.withheld(text, context, cleared))
        if is_private and not (sources.corpus or sources.history):
            return []
        context.emit(Searching(query=text))
        result, documents, ranked = await sources.retrieve(
            Query(text=text, filters=state.filters),
            SEARCH_CHARS,
            use_web=not is_private,
            refresh=state.refresh,
            skip={*ledger.rejected_urls, *skip},
        )
        result.is_private = is_private
        ledger.searches = [search for search in ledger.searches if search.query != result.query]
        ledger.record_search(result)
        context.emit(Searched(query=text, hits=len(result.hits), failure=result.failure))
        since = state.filters.since
        old = {each.url for each in documents if since and each.published and each.published < since}
        said = [each for each in ranked if each.document.audience == "channel"]
        kept = [each for each in ranked[: len(ranked) - len(said)] if each.document.url not in old][:most]
        kept += await self._rows(text, kept) if not skip else []
        kept += _openings(text, [each for each in documents if each.url not in old], kept)
        kept += [each for each in said if not only_asks(each.passage.text, state)][:most]
        passages = await _recorded(kept, [each for each in documents if each.url not in old], context)
        await context.save()
        pages = [hit for hit in result.hits if hit.audience != "channel"]
        if pages[len(documents) :] and not skip and all(each.status != "read" for each in documents):
            return await self._search(text, most, context, [each.url for each in documents], cleared)
        return passages


async def best_quotes(state: RunState, ranker: Ranker | None = None) -> Excerpts:
    """The best quotes from the ledger as it is. With no ranker it waits for no model and no other job."""
    ledger, options = state.ledger, readings(state)
    passages = [
        each for each in ledger.passages.values() if each.verbatim and not each.url.startswith(EXACT_RESULT)
    ]
    passages = [each for each in passages if not ledger.sources[each.url].earlier]
    texts = [f"{ledger.sources[each.url].title}\n{each.context}\n{each.text}" for each in passages]
    fits = dict(zip((each.id for each in passages), bm25(options[-1].text, texts), strict=True))
    likely = sorted(passages, key=lambda passage: -fits[passage.id])[:PASSAGES]
    matcher = Matcher(ranker, ledger)
    return await choosing.excerpts(await _best_reading(options, likely, matcher), matcher)


async def _best_reading(
    options: list[QuestionTerms], passages: list[Evidence], matcher: Matcher
) -> list[Match]:
    """The passages as rated for the reading of the question that they answer better."""
    passages = list({passage.id: passage for passage in passages}.values())
    alone = await matcher.rated(options[0], passages)
    if len(options) == 1 or not passages:
        return alone
    # The earlier subject lifts every passage about it, so the question's own words must count as well.
    own = {match.passage.id: match.score for match in alone}
    joined = await matcher.rated(options[1], passages)
    for match in joined:
        match.score = min(match.score, own[match.passage.id] + choosing.FOLLOW_UP)
        match.is_only_on_the_subject = not (matcher.has_model or options[0].terms & match.terms)
    joined.sort(key=lambda match: -match.merit)
    is_follow_up = choosing.is_answer(joined[0]) or not choosing.is_answer(alone[0])
    return joined if is_follow_up and joined[0].merit > alone[0].merit - choosing.FOLLOW_UP else alone


def _openings(query: str, documents: Sequence[Document], kept: Sequence[Ranked]) -> list[Ranked]:
    """A page on something that the query names may matter though none of its passages fits."""
    terms, known = QuestionTerms(query).terms, {each.document.url for each in kept}
    return [
        Ranked(document, document.passages[0], 0.0)
        for document in documents
        if document.passages and document.url not in known
        if subject_of(document.title) and subject_of(document.title) <= terms
    ]


async def _thread_documents(context: ToolContext) -> list[Document]:
    """Its messages and files. A message that only asks is no answer, least of all to itself."""
    state, documents = context.state, []
    linked = {remark.url for remark in _linked(state)}
    for source in [source for source in state.ledger.sources.values() if source.of_thread]:
        document = await context.hooks.shelf.get(source.digest or "")
        if document and _is_quotable(document) and source.url not in state.ledger.rejected_urls:
            passages = [
                each
                for each in as_known(document, state).passages
                if source.url != THREAD or not only_asks(each.text, state)
                if not linked or (each.posted and each.posted.url in linked)
            ]
            documents += [document.model_copy(update={"passages": passages})] if passages else []
    return documents


def only_asks(text: str, state: RunState) -> bool:
    return text == state.question.text or all(each.rstrip().endswith(("?", "？")) for each in sentences(text))


def _is_quotable(document: Document) -> bool:
    return all(passage.verbatim for passage in document.passages)


def _linked(state: RunState) -> list[Remark]:
    return [each for each in state.question.remarks if each.url and each.url.partition("?")[0] in state.topic]


def _message_meant(state: RunState) -> str:
    """By "is that true?": the linked one, or else the last."""
    remarks = _linked(state) or state.question.remarks
    return syntax.without_links(remarks[-1].text).strip() if remarks else ""


def _supplied(state: RunState) -> list[str]:
    return [url for url, source in state.ledger.sources.items() if source.supplied]


async def _recorded(
    ranked: Sequence[Ranked], opened: Sequence[Document], context: ToolContext
) -> list[Evidence]:
    for url, document in {each.url: each for each in [*opened, *(own.document for own in ranked)]}.items():
        context.emit(Reading(url=url, name=source_name(url)))
        await present(document, [each.passage for each in ranked if each.document.url == url], context)
    return [context.state.ledger.record_passage(each.document.url, each.passage) for each in ranked]


ALIKE = 0.7  # cosine
MOST_WORDS = 5  # with more, it asks for something in particular
MAIN_PASSAGES = 3
LISTED = 60
NO_SUMMARY = "These are excerpts, since a summary needs a model. Ask a question to get the passage on it."
_EXAMPLES: dict[Intent | None, tuple[str, ...]] = {
    "listing": (
        "Which documents do you have?",
        "List all your files.",
        "What sources can you search?",
        "Which topics do your documents cover?",
        "Which companies do you have reports for?",
        "Which years do you have?",
        "Which companies and years do you have?",
    ),
    "rewording": (
        "Put that in a table",
        "As a table, please",
        "Can you show it as a table?",
        "As bullet points",
        "Make it shorter",
        "Explain that in simpler words",
        "Translate that into German",
        "In Spanish, please",
        "Rewrite it as an email",
    ),
    "summary": (
        "Summarise this",
        "Summarize this",
        "Summarise this file",
        "Summarize this document",
        "Summarize this page",
        "What does this file say?",
        "What is this about?",
        "Give me the main points",
        "tl;dr",
        "Summarise this thread",
        "Summarize this thread",
        "Summarise this conversation",
        "Summarise this channel",
        "Summarize this channel",
        "What happened in this channel?",
    ),
    "check": (
        "Is that true?",
        "Is this right?",
        "Is that correct?",
        "Can you verify this?",
        "Fact-check that",
    ),
    "correction": (
        "Source 2 is wrong",
        "Source 2 is wrong, redo it",
        "Ignore source 2",
        "Don't use source 2",
    ),
    None: (  # plain questions with the same words
        "How do I list the files in a folder?",
        "How can I make a table?",
        "Which documents are required?",
        "What does this file say about prices?",
    ),
}


async def intent_of(text: str, ranker: Ranker) -> Intent | None:
    """None for a plain question. Without an embedding model it needs an example's very words."""
    if not 0 < len(terms := _terms(text)) <= MOST_WORDS:
        return None
    intents = {example: intent for intent, own in _EXAMPLES.items() for example in own}
    cosines = await ranker.off_loop(lambda: ranker.similarities(text, list(intents)))
    likeness = cosines or [float(terms == _terms(example)) for example in intents]
    closest, intent = max(zip(likeness, intents.values(), strict=True), key=lambda pair: pair[0])
    return intent if closest >= ALIKE else None


def _terms(text: str) -> set[str]:
    return {term for term in words(text) if not term.isdigit()}


async def main_passages(documents: list[Document], context: ToolContext) -> Excerpts:
    """Each document's opening, and the passages that share most with the rest of it."""
    quotes = []
    for document in documents:
        passages = document.passages[:200]
        common = " ".join(term for term, _ in Counter(words(document.text[:100_000])).most_common(12))
        fits = bm25(common, [passage.text for passage in passages])
        best = sorted(range(len(passages)), key=lambda at: (at > 0, -fits[at]))
        for at in sorted(best[: max(MAIN_PASSAGES // len(documents), 1)]):
            evidence = context.state.ledger.record_passage(document.url, passages[at])
            quotes.append(Quote(evidence.id, evidence.text.strip()))
    return Excerpts(answer=quotes, gaps=[NO_SUMMARY])


async def listing(sources: Sources, context: ToolContext) -> Excerpts:
    """The count of the corpus's documents, and a line for each."""
    ledger = context.state.ledger
    for url in [url for url in ledger.sources if url.startswith(EXACT_RESULT)]:
        ledger.drop(url)
    await ListDocuments(sources).call(ListArguments(), context)
    listed = [each for each in ledger.passages.values() if each.url.startswith(EXACT_RESULT)]
    count, *lines = [Quote(each.id, line) for each in listed for line in each.text.splitlines()]
    gaps = [f"Only the first {LISTED} are listed."] if lines[LISTED:] else []
    return Excerpts(answer=[count], findings=lines[:LISTED], gaps=gaps)
