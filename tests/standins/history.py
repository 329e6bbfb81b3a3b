"""Chat history in memory, found by shared words."""

from datetime import UTC, date, datetime, time, timedelta

from agent.search.history.index import ChatMessage, IndexedChannel
from agent.text.words import words

REACH = 3  # messages on each side


class MemoryHistory:
    def __init__(self):
        self.messages, self.fetching, self.queries, self._posted = [], set(), [], 0

    def post(self, text, author="Kari", channel="ops", days_ago=1, thread=""):
        self._posted += 1
        at = datetime.combine(date.today() - timedelta(days_ago), time(9), UTC) + timedelta(
            seconds=self._posted
        )
        url = f"https://team.chat.example/archives/{channel.upper()}/p{self._posted:04}"
        message = ChatMessage(url=url, channel=channel, thread=thread, author=author, at=at, text=text)
        self.messages = sorted([*self.messages, message], key=lambda each: each.at)
        return message

    async def channels(self):
        names = dict.fromkeys(each.channel for each in self.messages)
        return [
            IndexedChannel(id=name.upper(), name=name, is_complete=name not in self.fetching)
            for name in names
        ]

    async def search(self, query):
        self.queries.append(query.text)
        wanted, since = set(words(query.text)), query.filters.since or date.min
        fits = [
            (len(wanted & set(words(each.text))), each) for each in self.messages if each.at.date() >= since
        ]
        stretches, taken = [], set()
        for fit, message in sorted(fits, key=lambda pair: -pair[0])[: query.limit]:
            if fit and message.url not in taken:
                stretches.append([each for each in await self.around(message.url) if each.url not in taken])
                taken.update(each.url for each in stretches[-1])
        return stretches

    async def around(self, url):
        for message in (each for each in self.messages if each.url == url):
            talk = [
                each
                for each in self.messages
                if (each.channel, each.thread) == (message.channel, message.thread)
            ]
            place = talk.index(message)
            return talk[max(place - REACH, 0) : place + REACH + 1]
        return []

    async def between(self, channel_id, since, until, limit):
        own = [each for each in self.messages if each.channel.upper() == channel_id]
        return [each for each in own if since <= each.at <= until][-limit:]
