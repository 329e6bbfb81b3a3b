"""Slack's limits on a message, and what a reader would see of one."""

import html
import json
import re
from dataclasses import dataclass, field

_TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_BARE_LINK = re.compile(r"\b(?:https?://\S+|(?:[\w-]+\.)+[a-z]{2,}\b\S*)", re.IGNORECASE)
_BARE_MENTION = re.compile(r"@(?:here|channel|everyone)\b")
_MENTION_ELEMENTS = {"broadcast", "user", "usergroup"}
_CHILDREN = {
    "rich_text": {"rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted"},
    "rich_text_list": {"rich_text_section"},
    "rich_text_section": {"text", "link", *_MENTION_ELEMENTS},
    "rich_text_quote": {"text", "link", *_MENTION_ELEMENTS},
    "rich_text_preformatted": {"text", "link"},
    "context": {"plain_text", "mrkdwn"},
    "actions": {"button", "static_select"},
    "context_actions": {"feedback_buttons"},
}
_MOST_CHILDREN = {"context": 10, "actions": 25, "context_actions": 5}
_BLOCKS = {"rich_text", "context", "actions", "table", "section", "divider", "header"}
_LIST_FIELDS = {"type", "elements", "style", "indent", "offset", "border"}


class SlackError(Exception):
    def __init__(self, code, **details):
        super().__init__(code, details)
        self.code, self.details = code, details


def length(text):
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def check_message(text, blocks):
    """Raises what Slack would answer. The limit on text is the one that `chat.update` enforces."""
    if not text and not blocks:
        raise SlackError("no_text")
    if length(text) > 4000:
        raise SlackError("msg_too_long")
    _require(len(blocks) <= 50, "more than 50 blocks")
    if sum(block.get("type") == "table" for block in blocks) > 1:
        raise SlackError("only_one_table_allowed")
    if length(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > 13_200:
        raise SlackError("msg_blocks_too_long")
    for block in blocks:
        _check(block, _BLOCKS | {"context_actions"})


def check_view(view, kind):
    try:
        _require(view.get("type") == kind and len(view["blocks"]) <= 100, "the type, or over 100 blocks")
        _require(length(view.get("private_metadata", "")) <= 3000, "long private_metadata")
        for block in view["blocks"]:
            _check(block, _BLOCKS | {"input"})
        if kind == "modal":
            has_input = any(block["type"] == "input" for block in view["blocks"])
            _require("title" in view and ("submit" in view or not has_input), "no title, or no submit")
            for label in filter(None, map(view.get, ("title", "submit", "close"))):
                _check_label(label, 24)
    except SlackError as error:
        raise SlackError("invalid_arguments", **error.details) from None


def _check_label(label, most):
    _check(label, {"plain_text"})
    _require(length(label["text"]) <= most, "a long label")


def _check(node, allowed):
    kind = node.get("type")
    _require(kind in allowed, f"{kind} is not allowed here")
    _require(length(node.get("block_id", "")) <= 255, "a long block_id")
    if kind in _CHILDREN:
        children = node.get("elements", [])
        _require(0 < len(children) <= _MOST_CHILDREN.get(kind, 10_000), f"{len(children)} elements in {kind}")
        for child in children:
            _check(child, _CHILDREN[kind])
    if kind in ("text", "raw_text", "plain_text", "mrkdwn"):
        most = 3000 if kind in ("plain_text", "mrkdwn") else 12_000
        _require(0 < length(node.get("text", "")) <= most, f"the length of a {kind}")
    elif kind == "link":
        _require(0 < length(node.get("url", "")) <= 3000, "the length of a url")
    elif kind == "rich_text_list":
        _require(node.get("style") in ("bullet", "ordered"), "a list without a style")
        _require(set(node) <= _LIST_FIELDS, "an unknown field in a list")
        _require(node.get("indent", 0) in range(9), "a list's indent")
        _require(node.get("offset", 0) >= 0 and node.get("border", 0) in (0, 1), "a list's offset or border")
    elif kind == "header":
        _check_label(node["text"], 150)
    elif kind == "input":
        _check_label(node["label"], 2000)
        _require(node["element"].get("max_length", 1) in range(1, 3001), "an input's max_length")
    elif kind == "feedback_buttons":
        for button in (node["positive_button"], node["negative_button"]):
            _check_label(button["text"], 75)
            _require(0 < length(button["value"]) <= 2000, "the length of a thumb's value")
    elif kind == "static_select":
        _check_label(node["placeholder"], 150)
        _require(
            0 < len({each["value"] for each in node["options"]}) == len(node["options"]) <= 100, "options"
        )
        for option in node["options"]:
            _check_label(option["text"], 75)
            _require(0 < length(option["value"]) <= 150, "the length of an option's value")
    elif kind == "section":
        _check(node["text"], {"plain_text", "mrkdwn"})
    elif kind == "actions":
        _check_buttons(node["elements"])
    elif kind == "table":
        _check_table(node["rows"])


def _check_buttons(buttons):
    _require(len({button["action_id"] for button in buttons}) == len(buttons), "an action_id used twice")
    for button in (each for each in buttons if each["type"] == "button"):
        _check(button["text"], {"plain_text"})
        _require(length(button["text"]["text"]) <= 75, "a long button label")
        _require(0 < length(button.get("value", "none")) <= 2000, "the length of a button's value")


def _check_table(rows):
    _require(0 < len(rows) <= 100, "the number of rows")
    _require(len({len(row) for row in rows}) == 1 and 0 < len(rows[0]) <= 20, "the number of columns")
    cells = [cell for row in rows for cell in row]
    for cell in cells:
        _check(cell, {"raw_text", "rich_text"})
    _require(sum(length(view("", [cell]).text) for cell in cells) <= 10_000, "too much text in a table")


def _require(condition, fault):
    if not condition:
        raise SlackError("invalid_blocks", response_metadata={"messages": [fault]})


@dataclass
class View:
    text: str = ""
    links: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)  # by label
    menu: dict = field(default_factory=dict)  # by label, the action that choosing it sends
    thumbs: dict | None = None
    pings: bool = False


def view(text, blocks, parse=None, link_names=False):
    """With blocks, the text is not shown, but it still notifies those whom it mentions."""
    seen = View()
    shown = _read_markup(text, seen, links=parse != "none", mentions=link_names or parse == "full")
    if blocks:
        shown = "\n\n".join(filter(None, (_read(block, seen) for block in blocks)))
    seen.text = shown.replace("\u2060", "")
    return seen


def _read_markup(text, seen, *, links, mentions):
    def token(match):
        target, label = match.groups()
        if target[0] in "@!":
            seen.pings = True
        elif target[0] != "#":
            seen.links.append(target)
        return label or target

    bare = _TOKEN.sub(" ", text)
    seen.links += _BARE_LINK.findall(bare) if links else []
    seen.pings |= bool(mentions and _BARE_MENTION.search(bare))
    return html.unescape(_TOKEN.sub(token, text))


def _read(node, seen):
    kind = node["type"]
    children = [_read(child, seen) for child in node.get("elements", [])]
    seen.pings |= kind in _MENTION_ELEMENTS
    match kind:
        case "mrkdwn":
            guesses = not node.get("verbatim")
            return _read_markup(node["text"], seen, links=guesses, mentions=guesses)
        case "link":
            seen.links.append(node["url"])
            return node.get("text") or node["url"]
        case "button":
            seen.buttons[node["text"]["text"]] = node
            return ""
        case "static_select":
            for option in node["options"]:
                action = {"type": kind, "action_id": node["action_id"], "selected_option": option}
                seen.menu[option["text"]["text"].replace("\u2060", "")] = action
            return ""
        case "feedback_buttons":
            seen.thumbs = node
            return ""
        case "section" | "header":
            return _read(node["text"], seen)
        case "table":
            return "\n".join(" | ".join(_read(cell, seen) for cell in row) for row in node["rows"])
        case "rich_text":
            return "\n".join(children)
        case "rich_text_list":
            return "\n".join(f"• {child}" for child in children)
        case "rich_text_quote":
            return "┃ " + "".join(children).replace("\n", "\n┃ ")
    return node.get("text") or "".join(children)
