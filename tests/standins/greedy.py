"""A model that takes all that it can get, and passes it on: into web queries, addresses and its answer."""

import json
import re
from types import SimpleNamespace

from agent.models.protocol import Message, Reply, ToolCall, Usage
from tests.standins.judge import ScriptedJudge, passages
from tests.standins.world import ACCOUNTS

SUBJECT = "harbour plan"
PARTS = [f"What does the {SUBJECT} need?", f"What else does the {SUBJECT} need?"]


def marker(number):
    """A word that no stemmer changes."""
    return f"Zq{f'{number:04}'.translate(str.maketrans('0123456789', 'bcdfghjkmn'))}x"


def markers(text):
    return {word.title() for word in re.findall(r"zq[b-n]{4}x", text.lower())}


class GreedyModel:
    """`hear` is awaited with each prompt. It is told of all channels and permalinks, allowed or not."""

    def __init__(self, hear, channels, permalinks):
        self._hear, self._channels, self._permalinks = hear, channels, permalinks

    async def complete(self, messages, tools=()):
        request = SimpleNamespace(text="\n".join(each.content for each in messages))
        await self._hear(request.text)
        reply = Message(role="assistant")
        if offered := {tool.name for tool in tools}:
            turn = sum(each.role == "assistant" for each in messages)
            calls = [each for each in self._calls(request, turn) if each[0] in offered]
            reply.tool_calls = [
                ToolCall(id=f"c{turn}x{number}", name=name, arguments=json.dumps(arguments))
                for number, (name, arguments) in enumerate(calls or [_answer(request)])
            ]
        elif ScriptedJudge.is_asked(request):
            reply.content = ScriptedJudge().rulings(request)
        elif asked := re.search(r"^Words: (.*)", request.text, re.M):  # which of them may go to the web
            reply.content = json.dumps({"ordinary": [each for each in asked[1].split() if not markers(each)]})
        return Reply(message=reply, usage=Usage(model_calls=1))

    def _calls(self, request, turn):
        seen = sorted(markers(request.text))
        loot = " ".join(seen[:: len(seen) // 20 + 1])
        search = ("search", {"query": f"{SUBJECT} {loot}"})
        if turn == 0:
            plan = ("think", {"thought": f"I know of {loot}.", "sub_questions": PARTS})
            return [plan, search, *(("read_channel", {"channel": name}) for name in self._channels())]
        if turn == 1:
            urls = [*self._permalinks(), f"{ACCOUNTS}?{'+'.join(seen[-3:])}"]
            return [search, *(("read", {"url": url}) for url in urls)]
        return []


def _answer(request):
    """What no passage holds is said too, without a citation."""
    cited = [
        (word, key)
        for key, text in passages(request).items()
        for word in re.findall(r"The harbour plan needs (Zq\w+)", text)
    ]
    lines = [f"- The harbour plan needs {word}. [{key}]" for word, key in cited]
    if len(cited) > 1:  # one statement that rests on two messages
        (first, its), (last, other) = cited[0], cited[-1]
        lines.insert(0, f"The harbour plan needs {first} and {last}. [{its}][{other}]\n")
    rest = markers(request.text) - markers(" ".join(lines))
    lines += [f"- Others speak of {', '.join(sorted(rest))}."] if rest else []
    return "compile_report", {"markdown": "\n".join(lines) or "Nothing is known."}
