"""What Discord's client makes of a message's content, after its documentation and its issue tracker."""

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""```\n(?P<code>.*?)\n```
    | \\(?P<escaped>[^0-9A-Za-z\s])
    | \[(?P<label>[^\[\]]*)\]\(<?(?P<target>(?<=<)[^<>]*|[^\s()]*)>?\)
    | <(?P<wrapped>[^:\s<>]+:/[^\s>]+)> | (?P<bare>(?i:https?)://[^\s<]+)
    | ^(?:-\#|\#{1,3}|>|>>>|[-*])[ ] | <[@\#t/:a][^\s<>]*\d[:\w]*> | [*_`] | ~~ | \|\|""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_MENTION = re.compile(r"@everyone|@here|<@[!&]?\d+>|<#\d+>")
_INVITE = re.compile(r"discord\.gg/\S+")
_INVISIBLE = re.compile("[\u200b\u2061-\u2064]")


class Screen(NamedTuple):
    text: str
    links: list[str]
    mentions: list[str]


def on_screen(content):
    links = _INVITE.findall(content)

    def show(token):
        address = token["wrapped"] or token["bare"]
        links.extend(filter(None, [token["target"], address]))
        return token["code"] or token["escaped"] or token["label"] or address or ""

    return Screen(_INVISIBLE.sub("", _TOKEN.sub(show, content)), links, _MENTION.findall(content))
