"""The JSON of a Slack message as plain text, whether it comes from the API or from an export."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

_SLACK_ITSELF = ("USLACKBOT", "USLACK")
_SAID = (None, "file_share", "thread_broadcast", "me_message", "bot_message")

_CONTROLS = {"actions", "context_actions", "input", "button"}
_PREVIEW_FIELDS = ("is_msg_unfurl", "from_url", "original_url", "app_unfurl_url")
_TABLES = {"table", "data_table"}
_RUNS_ON = {"rich_text_section", "rich_text_quote", "rich_text_preformatted"}
_PARTS = (
    "title",
    "subtitle",
    "text",
    "body",
    "description",
    "fields",
    "elements",
    "tasks",
    "details",
    "output",
)

_USER = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_GROUP = re.compile(r"<!(?:subteam\^|here|channel|everyone)")
_TOKEN = re.compile(r"(site:)?<([^<>|]*)(?:\|([^<>]*))?>", re.IGNORECASE)


def is_said(message: Json) -> bool:
    """By a person or an app. The others are Slack's notices, or tell of joins, edits and unfurls."""
    return message.get("user") not in _SLACK_ITSELF and message.get("subtype") in _SAID


def name_in(user: Json) -> str:
    profile = user.get("profile") or {}
    return str(profile.get("display_name") or profile.get("real_name") or user.get("name") or "")


def author_of(message: Json, names: Mapping[str, str], by_app: bool) -> tuple[str, str]:
    """The name and the id."""
    author_id = message.get("user") or message.get("bot_id") or ""
    app = message.get("username") or (message.get("bot_profile") or {}).get("name")
    person = names.get(author_id) or name_in({"profile": message.get("user_profile")})
    return (by_app and app) or person or author_id, author_id


def permalink(workspace_url: str, channel: str, message: Json) -> str:
    """As `chat.getPermalink` would give it, which takes a call for each message."""
    url = f"{workspace_url.rstrip('/')}/archives/{channel}/p{message['ts'].replace('.', '')}"
    thread = message.get("thread_ts")
    return url if thread in (None, message["ts"]) else f"{url}?thread_ts={thread}&cid={channel}"


def date_of(message: Json) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(float(message["ts"]), UTC)
    return None


def whole_text(message: Json) -> str:
    forwarded = (
        f"Forwarded from {_escaped(forward_author(card))}:\n{whole_text(card)}" for card in forwards(message)
    )
    return _joined(
        [own_text(message), *markdown_tables(message), *map(_card, _cards(message)), *forwarded], "\n\n"
    )


def own_text(message: Json) -> str:
    """A person's text says what their blocks say. An app's only stands in for them in notifications."""
    text = message.get("text") or ""
    shown = _read([block for block in _blocks(message) if block.get("type") not in _TABLES])
    return (shown or text) if message.get("bot_id") else (text or shown)


def markdown_tables(message: Json) -> list[str]:
    """In Markdown. One that was pasted comes in an attachment."""
    blocks = [block for holder in (message, *_cards(message)) for block in _blocks(holder)]
    return [_table(block["rows"]) for block in blocks if block.get("type") in _TABLES and block.get("rows")]


def forwards(message: Json) -> list[Json]:
    """Each has a message's fields. The preview of a pasted permalink is not one.

    Nor is what an app posts, since it could name any author and any file that the bot may read.
    """
    cards = [] if message.get("bot_id") else message.get("attachments") or []
    return [card for card in cards if card.get("is_share")]


def forward_author(forward: Json) -> str:
    return str(forward.get("author_name") or forward.get("author_subname") or "somebody")


def own_files(message: Json) -> list[Json]:
    """Without those that have been deleted."""
    return [file for file in message.get("files") or [] if file.get("mode") != "tombstone"]


def all_files(message: Json) -> list[Json]:
    return own_files(message) + [file for card in forwards(message) for file in all_files(card)]


def _cards(message: Json) -> list[Json]:
    """A link's preview is left out: the page itself can be read."""
    return [
        card
        for card in message.get("attachments") or []
        if (message.get("bot_id") if card.get("is_share") else not any(map(card.get, _PREVIEW_FIELDS)))
    ]


def _blocks(message: Json) -> list[Json]:
    originals = [each.get("message") or {} for each in message.get("message_blocks") or []]
    return message.get("blocks") or [block for each in originals for block in each.get("blocks") or []]


def _card(card: Json) -> str:
    fields = (_joined([field.get("title"), field.get("value")], ": ") for field in card.get("fields") or [])
    title = _joined([card.get("title"), card.get("title_link")], " ")
    text = _joined(
        [card.get("pretext"), card.get("author_name"), title, own_text(card), *fields, card.get("footer")]
    )
    return text or ("" if card.get("blocks") else card.get("fallback") or "")


def _table(rows: list[list[Any]]) -> str:
    cells = [[" ".join(_read(cell).split()).replace("|", "\\|") for cell in row] for row in rows]
    width = max(map(len, cells))
    lines = [cells[0], ["---"] * width, *cells[1:]]
    return "\n".join(f"| {' | '.join(line + [''] * (width - len(line)))} |" for line in lines)


def _read(node: Any) -> str:
    """Goes by the fields that hold words, so that a new kind of block is read too."""
    if isinstance(node, list):
        return _joined(map(_read, node))
    if not isinstance(node, dict):
        return _escaped(node) if isinstance(node, str) else ""
    match kind := node.get("type"):
        case "mrkdwn":
            return str(node.get("text") or "")
        case "user":
            return f"<@{node.get('user_id')}>"
        case "channel":
            return f"<#{node.get('channel_id')}>"
        case "emoji":
            return f":{node.get('name')}:"
        case "link":
            return _escaped(_joined(dict.fromkeys([node.get("text"), node.get("url")]), " "))
        case "raw_number":
            return _escaped(str(node.get("text") or node.get("value", "")))
        case "date":
            return _read(node.get("fallback"))
        case "image":
            return f"(an image that was not read: {_read(node.get('alt_text'))})"
        case "rich_text_list":
            return _joined(f"- {_read(item)}" for item in node.get("elements") or [])
    if kind in _RUNS_ON:
        return "".join(map(_read, node.get("elements") or []))
    return "" if kind in _CONTROLS else _joined(_read(node.get(part)) for part in _PARTS)


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _joined(parts: Iterable[object], gap: str = "\n") -> str:
    return gap.join(str(part) for part in parts if part not in (None, ""))


def mentioned_users(text: str) -> list[str]:
    return list(dict.fromkeys(_USER.findall(text)))


def addresses_others(text: str, bot: str) -> bool:
    return bool(set(mentioned_users(text)) - {bot} or _GROUP.search(text))


def plain_text(message: Json, names: Mapping[str, str], bot: str = "") -> str:
    """Without the bot's mention, with `names` for the other mentions, and with bare links and real emoji."""
    text = re.sub(rf"<@{bot}(?:\|[^<>]*)?>[:,]?[ \xa0]*", "", message.get("text") or "")
    for name, emoji in _emoji(message.get("blocks")):
        text = re.sub(rf":{re.escape(name)}:(?::skin-tone-\d:)?", emoji, text)
    text = _TOKEN.sub(lambda token: _plain_token(token, names), text)
    # Last, so that a typed "<@U1>" is no mention. And "&amp;" last, so that a typed "&lt;" stays.
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _plain_token(token: re.Match[str], names: Mapping[str, str]) -> str:
    site_filter, target, label = token.groups("")
    if site_filter:
        return site_filter + (label or target)
    sign, name = target[:1], target[1:]
    if sign == "@":
        return f"@{names.get(name) or label or name}"
    if sign == "#":
        return f"#{label or name}"
    if sign == "!":
        return label if name.startswith("date^") else f"@{(label or name).removeprefix('@')}"
    return _plain_link(target, label)


def _plain_link(url: str, label: str) -> str:
    scheme, _, address = url.partition(":")
    if label and (scheme in ("mailto", "tel") or (address == f"//{label}" and "/" not in label)):
        return label  # Slack made the link, out of a word such as "Node.js" or "example.com"
    is_the_address = label.partition("…")[0] in url
    return url if is_the_address else f"{label} {url}"


def _emoji(node: Any) -> Iterator[tuple[str, str]]:
    """The text has only their names. A workspace's own emoji have no character, and are left out."""
    if isinstance(node, list):
        for child in node:
            yield from _emoji(child)
    elif isinstance(node, dict):
        if node.get("type") == "emoji":
            points = filter(None, node.get("unicode", "").split("-"))
            yield node["name"], "".join(chr(int(point, 16)) for point in points)
        yield from _emoji(node.get("elements"))
