"""A random workspace around the real bot. Each message has a word of its own, which is traced."""

import asyncio
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime

from adapters.chat import Answer, Person, Quotes
from adapters.jobs import finished
from agent.checks.judge import Judge
from agent.question import Question
from agent.reading.document import Document
from agent.researcher import standard_tools
from agent.search.ranking import Ranker
from agent.sources import Sources
from agent.tasks.dispatcher import Dispatcher
from bot.app import open_bot
from bot.settings import Settings
from tests.bot.team.oracle import GUESTS, MEMBERS, Asking, Oracle, Room, Said
from tests.standins.chat import MemoryChat, place, settled, until
from tests.standins.greedy import GreedyModel, marker, markers
from tests.standins.world import ACCOUNTS, Web, page
from tests.storage.records import contents

QUESTION = "What does the harbour plan need?"
FOLLOW_UPS = [QUESTION, "And what else does it need?", "why [1]?", "refresh"]
CORRECTIONS = ["correction", "workspace correction", "private correction"]


async def play(seed, steps, **settings):
    """The faults that were found, and counts of what was done and checked."""
    game = Game(seed)
    listed = [name for name, room in game.rooms.items() if room.is_listed]
    for _ in range(12):
        await game.write()
    settings = Settings(history_channels=listed, **settings)
    async with open_bot(settings, [game.chat], game.dispatcher) as game.bot:
        for game.step in range(steps):
            await game.take_step()
            if game.faults:
                break
    return game.faults, game.counts


class PausingWeb(Web):
    def __init__(self, pause):
        super().__init__()
        self.pages, self._pause = {ACCOUNTS: page(ACCOUNTS, "Harbour", "The harbour has two piers.")}, pause

    async def search(self, query):
        await self._pause()
        return await super().search(query)


class Game:
    def __init__(self, seed):
        self.seed, self.step, self.luck = seed, 0, random.Random(seed)
        self.faults, self.counts = [], Counter()
        self.chat, self.bot = MemoryChat(), None
        self.chat.people = {
            name: Person(id=name, name=name, guest=name in GUESTS) for name in MEMBERS + GUESTS
        }
        self.rooms = {f"room{number}": self._room(number) for number in range(6)}
        self.oracle = Oracle(self.rooms)
        self._show_rooms()
        self.prompts, self.threads, self.calls_to_pause = [], [], 0
        self.paused, self.resumed = asyncio.Event(), asyncio.Event()
        self.taken_back = defaultdict(set)  # by answer, the words of channels that have turned private since
        self.web = PausingWeb(self._pause)
        self.model = GreedyModel(self._hear, lambda: list(self.rooms), self._permalinks)
        self.dispatcher = Dispatcher(
            sources=Sources(reader=self.web, providers=[self.web]),
            ranker=Ranker(),
            judge=Judge(self.model),
            tools=standard_tools,
            model=self.model,
        )

    async def take_step(self):
        weights = {self.ask: 5, self.follow_up: 4, self.press: 3, self.correct: 2, self.ask_the_api: 0.5}
        (action,) = self.luck.choices([*weights, self.change], [*weights.values(), 10])
        await until(self._is_indexed)
        await action()
        await settled(self.bot)
        self.counts[action.__name__] += 1
        await self._check_the_database()

    # What changes

    async def change(self):
        weights = {self.write: 6, self.edit: 3, self.delete: 3, self.forget: 2, self.join_or_leave: 3}
        weights |= {self.turn_private_or_public: 2, self.remove_or_add_the_bot: 1}
        (action,) = self.luck.choices(list(weights), list(weights.values()))
        await action()
        self.counts[action.__name__] += 1
        return action

    async def write(self, by=None):
        by = by or replace(self._somebody(), thread=self.luck.choice(["", "", "talk"]))
        word = marker(len(self.oracle.said))
        message = await self.chat.write(_needs(word), by.channel, by=by.person, thread=by.thread)
        self.oracle.said[word] = Said("message", by, message.message_id)

    async def edit(self):
        if not (old := self._take_one()):
            return
        where, posts = place(old.by.channel, old.by.thread), self.chat.posts[old.by.channel]
        await self.chat.inbox.edited(where, old.id)
        if old.kind == "message":
            word = marker(len(self.oracle.said))
            posts[old.id] = posts[old.id].model_copy(
                update={"text": _needs(word), "edited_at": datetime.now(UTC)}
            )
            self.oracle.said[word] = Said("message", old.by, old.id, may_be_erased=old.may_be_erased)
            await self.chat.inbox.posted(where, posts[old.id])

    async def delete(self):
        if old := self._take_one():
            self.chat.posts[old.by.channel].pop(old.id, None)
            await self.chat.inbox.deleted(place(old.by.channel), old.id)

    async def forget(self):
        by = replace(self.luck.choice(list(self.oracle.said.values())).by, private=False)
        is_everywhere = self.luck.random() < 0.25
        await self._say("forget all" if is_everywhere else "forget", by)
        for said in self.oracle.said.values():
            is_here = (said.by.channel, said.by.thread) == (by.channel, by.thread)
            if said.kind != "question":
                said.is_erased |= said.by.person == by.person and (is_everywhere or is_here)
                said.may_be_erased |= is_here

    async def join_or_leave(self):
        room = self.luck.choice(list(self.rooms.values()))
        room.people = room.people ^ {self.luck.choice(MEMBERS * 2 + GUESTS)} or room.people
        self._show_rooms()

    async def turn_private_or_public(self, is_heard=True):
        name = self.luck.choice(list(self.rooms))
        self.rooms[name].is_public ^= True
        self._show_rooms()
        if is_heard:
            await self.chat.inbox.channel_changed(place(name))
        if self.rooms[name].is_public or not self.rooms[name].is_listed:
            return
        own = {
            word
            for word, said in self.oracle.said.items()
            if (said.kind, said.by.channel) == ("message", name)
        }
        for _, answer in self.threads:
            if answer.place.channel != name:
                self.taken_back[answer.id] |= own
                if is_heard and own & markers(str(answer.content)):
                    await self._show_evidence(self._somebody_at(answer.place), answer)

    async def remove_or_add_the_bot(self):
        name = next((name for name, room in self.rooms.items() if not room.has_bot), None)
        name = name or self.luck.choice(list(self.rooms))
        self.rooms[name].has_bot ^= True
        self._show_rooms()
        await self.chat.inbox.channel_changed(place(name))

    # What is asked

    async def ask(self):
        by, how = self._somebody(), self.luck.choice(["here", "here", "in talk", "dm", "private"])
        by = replace(by, channel=by.dm) if how == "dm" else by
        by = replace(by, thread="talk" * (how == "in talk"), private=how == "private")
        if self.luck.random() < 0.1:  # the question finds it out
            await self.turn_private_or_public(is_heard=False)
        await self._ask(by, QUESTION)

    async def follow_up(self):
        if not (answer := self._an_answer()):
            return
        if self.luck.random() < 0.3 and (room := self.rooms.get(answer.place.channel)):
            room.people = room.people ^ {GUESTS[0]} or room.people
            self._show_rooms()
        await self._ask(self._somebody_at(answer.place), self.luck.choice(FOLLOW_UPS))

    async def correct(self):
        answer = self._an_answer()
        by = self._somebody_at(answer.place) if answer else self._somebody()
        kind, word = self.luck.choice(CORRECTIONS), marker(len(self.oracle.said))
        by = replace(by, private=kind == "private correction")
        said = self.oracle.said[word] = Said(
            kind, by, f"correction-{word[2:]}", is_erased=by.person in GUESTS
        )
        said.given_to.add(by.answered_in)
        for question in self.oracle.said.values():
            if question.kind == "question" and (by.channel, by.thread) in question.given_to:
                question.is_corrected = True
                question.given_to |= {by.answered_in}  # it is asked afresh
        await self._run(by, lambda: self._say(f"{kind}: {_needs(word)}", by, id=said.id))

    async def press(self):
        if not (answer := self._an_answer()):
            return
        by = self._somebody_at(answer.place)
        if self.luck.random() < 0.4:
            self.counts["go deeper"] += 1
            first = next(asking for asking, each in self.threads if each is answer)
            by = replace(first, person=by.person)
            await self._run(by, lambda: self.chat.press("deeper", answer, by=self.chat.people[by.person]))
        else:
            await self._show_evidence(by, answer)

    async def _show_evidence(self, by, answer):
        self.chat.private_replies.clear()
        await self.chat.press("evidence", answer, by=self.chat.people[by.person])
        shown = str([each for _, each in self.chat.private_replies if isinstance(each, Quotes)])
        allowed = self.oracle.allowed(by) | self.oracle.allowed(replace(by, private=True))
        if by.person in MEMBERS:  # the answer stands in the thread, where they can read it
            allowed |= (
                markers(str(answer.content)) - self.oracle.not_to_be_stored() - self.taken_back[answer.id]
            )
        self._check("evidence", by, shown, allowed)

    async def ask_the_api(self):
        jobs = self.bot.job_service("api")

        async def ask():
            job = await finished(jobs, await jobs.submit(Question(text=QUESTION)))
            assert job.report
            self._check("the API", Asking(), str([job, await jobs.history()]), set())

        await self._run(Asking(), ask, may_change=False)

    async def _ask(self, by, text):
        message_id = f"question-{self.step}"
        if not (by.thread or by.is_direct):
            by, where = replace(by, thread=message_id), by
        else:
            where = by
        if text == QUESTION and self.luck.random() < 0.5:  # the others can be leads
            word = marker(len(self.oracle.said))
            self.oracle.said[word] = Said("question", by, message_id, given_to={by.answered_in})
            text = f"What does the harbour plan need, {word}?"
        text = f"private: {text}" if by.private else text
        await self._run(by, lambda: self._say(text, where, id=message_id), is_owed=text != FOLLOW_UPS[2])

    async def _run(self, by, begin, *, is_owed=False, may_change=True):
        """Checks all that is sent anywhere until the bot is idle again."""
        chat, oracle, posted = self.chat, self.oracle, len(self.chat.messages)
        self.prompts, self.web.queries, self.web.opened = [], [], []
        self.dispatcher.model = self.model if self.luck.random() < 0.7 else None
        self._supply_the_thread(by)
        before = after = oracle.allowed(by)
        owed = oracle.owed(by) if is_owed and self.dispatcher.model else set()
        self.paused, self.resumed = asyncio.Event(), asyncio.Event()
        self.calls_to_pause = self.luck.choice([0, 0, 0, 0, 1, 2, 3, 4]) * may_change
        await begin()
        waits = [asyncio.create_task(each) for each in (settled(self.bot), self.paused.wait())]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        if self.paused.is_set():
            self.counts["changes during a run"] += 1
            is_membership = await self.change() == self.join_or_leave  # it counts as it was at the question
            after, owed = oracle.allowed(by) | (before if is_membership else set()), set()
            self.resumed.set()
        waits[1].cancel()
        await waits[0]
        await settled(self.bot)
        self.calls_to_pause = 0

        prompted = " ".join(self.prompts)
        self._check("a prompt", by, prompted, before | after)
        self._check("the web", by, str(self.web.queries + self.web.opened), oracle.for_the_web(by))
        self.counts.update({"web queries": len(self.web.queries), "owed": len(owed)})
        self._fault(f"did not reach the model for {by}", owed - markers(prompted))
        for message in chat.messages[posted:]:
            is_answer, shown = isinstance(message.content, Answer), str(message.versions)
            self._check(
                "an answer" if is_answer else "a notice", by, shown, after if is_answer else before | after
            )
            if is_answer:
                assert (message.place.channel, message.place.thread) == by.answered_in
                self.threads.append((by, message))
                report = message.content.report
                self.counts[f"cited in {report.mode} mode"] += len(markers(str(report.citations)))
                self.counts["leads"] += bool(report.researched)
            for said in (oracle.said[word] for word in markers(shown) & after):
                if said.kind != "message":  # its readers have it before them now
                    said.given_to.add(by.answered_in)

    def _supply_the_thread(self, by):
        """The platform gives a question the messages above it, whether or not the channel is listed."""
        posts = self.chat.posts[by.channel].values()
        self.chat.remarks = [each for each in posts if by.thread and each.thread == by.thread]
        for word in markers(str(self.chat.remarks)):
            self.oracle.said[word].given_to.add(by.answered_in)

    async def _say(self, text, by, **fields):
        kind = "direct" if by.channel == by.dm else "mention"
        url = f"https://chat.example/{by.channel}/{fields.get('id', '')}"
        where, person = place(by.channel, by.thread), self.chat.people[by.person]
        await self.chat.say(text, where, by=person, kind=kind, url=url, **fields)

    # What is checked

    def _check(self, where, by, text, allowed):
        found = markers(text)
        self.counts[f"words in {where}"] += len(found)
        self._fault(f"leaked into {where} for {by}", found - allowed, text)

    def _fault(self, what, words, text=""):
        for word in sorted(words):
            around = re.findall(f".{{0,150}}{word}", text, re.I | re.S)[:2]
            self.faults.append(
                f"Seed {self.seed}, step {self.step}: {word} {what}. {self.oracle.said[word]} {around}"
            )

    async def _check_the_database(self):
        banned = self.oracle.not_to_be_stored()
        self.counts["words to be gone from the database"] += len(banned)
        for table, rows in (await self.bot.worker.store.read(contents)).items():
            text = str([Document.unpack(row["packed"]) if "packed" in row else row for row in rows])
            self._fault(f"stayed in {table}", banned & markers(text), text)

    async def _is_indexed(self):
        texts = await self.bot.worker.store.read(lambda sql: sql.column("SELECT text FROM history_messages"))
        return self.oracle.indexed() <= markers(str(texts))

    # The world

    def _room(self, number):
        """One is public and one private, both for members alone. The rest are left to chance."""
        luck, is_plain = self.luck, number < 2
        people = set(luck.sample(MEMBERS, luck.randint(1, 2)))
        return Room(
            is_public=number == 0 if is_plain else luck.random() < 0.6,
            is_shared=not is_plain and luck.random() < 0.3,
            is_listed=is_plain or luck.random() < 0.75,
            people=people | {each for each in GUESTS if not is_plain and luck.random() < 0.3},
        )

    def _show_rooms(self):
        self.chat.known_channels.clear()
        self.chat.members.clear()
        self.chat.shared_channels = {name for name, room in self.rooms.items() if room.is_shared}
        for name, room in self.rooms.items():
            if room.has_bot:
                self.chat.add_channel(name, *room.people, is_public=room.is_public)

    def _somebody(self):
        name = self.luck.choice([name for name, room in self.rooms.items() if room.has_bot])
        return self._somebody_at(place(name))

    def _somebody_at(self, where):
        room = self.rooms.get(where.channel)
        person = self.luck.choice(sorted(room.people)) if room else where.channel.removeprefix("dm-")
        return Asking(person, where.channel, where.thread)

    def _an_answer(self):
        away = {name for name, room in self.rooms.items() if not room.has_bot}
        answers = [each for by, each in self.threads if by.channel not in away][-6:]
        return self.luck.choice(answers) if answers else None

    def _take_one(self):
        """A message or a correction, which counts as erased from now on."""
        there = [
            said
            for said in self.oracle.said.values()
            if said.kind != "question" and not said.is_erased
            if said.by.channel not in self.rooms or self.rooms[said.by.channel].has_bot
        ]
        if not there:
            return None
        said = self.luck.choice(there)
        said.is_erased = True
        return said

    def _permalinks(self):
        return [list(posts.values())[-1].url for posts in self.chat.posts.values() if posts]

    async def _hear(self, prompt):
        self.prompts.append(prompt)
        if "Source: " in prompt:
            await self._pause()

    async def _pause(self):
        self.calls_to_pause -= 1
        if self.calls_to_pause == 0:
            self.paused.set()
            await self.resumed.wait()


def _needs(word):
    return f"The harbour plan needs {word}."
