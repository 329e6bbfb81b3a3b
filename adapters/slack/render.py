"""What the bot says, as messages and files within Slack's limits, and its Home tab and feedback form.

A message has its `blocks`, the `text` for notifications and screen readers, and the `plain` messages that
replace it if Slack rejects the blocks. A file has its name under `file`, its `content` and a `caption`.
Progress also has its `job_id`, and whether that `is_running`.

Only rich text and plain text are used. Slack parses neither, so no text can become a mention, a link or a
style, and none needs escapes that a reader would see.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from adapters import splitting
from adapters.chat import BUTTON_LABELS, Action, Answer, Home, Incoming, Notice, Part, Progress, Quotes
from adapters.slack.api import Json
from adapters.splitting import (
    BULLET,
    Cell,
    Piece,
    TextFile,
    cell_text,
    piece,
    table_piece,
    to_pieces,
    utf16_length,
)
from agent.question import MAX_QUESTION_LENGTH
from agent.report.report import evidence_blocks, report_blocks
from agent.report.tree import Span, merged, one_line
from agent.report.wording import shortened

_MAX_TEXT = 4000
_MAX_SHOWN = 3600  # about a screen
_MAX_SMALL = 2000
_MAX_JSON = 11_500  # `msg_blocks_too_long` comes near 13,200, and the buttons need room
_MAX_JSON_WITH_MENU = 12_800
_MAX_BLOCKS = 48  # and one each for the buttons and the thumbs
_MAX_ROWS = 100
_MAX_COLUMNS = 8  # Slack takes 20, but nobody can read those in a thread
_MAX_STEPS = 8
_MAX_ECHO = 100
_MAX_LABEL = 75
_MAX_PROGRESS_LINE = 140

REASON = "reason"

_MAX_SECTIONS = 10
_MAX_LINES = 25
_MAX_LINE = 300
_MAX_REASON = 1000

THUMBS = "thumbs"

_LOOKS_LIVE = re.compile(r"<(?=[!@#]|\w+:)|@(?=here|channel|everyone)", re.IGNORECASE)


def render(content: Answer | Notice | Progress | Quotes) -> list[Part]:
    match content:
        case Answer():
            return _answer(content)
        case Notice():
            pieces = splitting.notice_pieces(content.text) or [piece("paragraph", "…")]
            return _messages("notice", pieces, content.actions, content.job_id)
        case Progress():
            part = _message("progress", _progress(content), content.actions, content.job_id)
            return [part | {"job_id": content.job_id, "is_running": "stop" in content.actions}]
        case Quotes():
            return _messages("notice", to_pieces(evidence_blocks(content.report)))


def opening(lead: str, question: str) -> Part:
    """The message that stands for a slash command or a shortcut, which leave none of their own."""
    echo = shortened(one_line(question), MAX_QUESTION_LENGTH)
    return _message("opening", [piece("paragraph", Span(text=one_line(lead), bold=True), " ", echo)])


def _answer(answer: Answer) -> list[Part]:
    pieces = to_pieces(report_blocks(answer.report), _tables)
    if answer.reply_to:
        pieces = [_reply_line(answer.reply_to), replace(pieces[0], gap="\n\n"), *pieces[1:]]
    messages = _messages("report", pieces, answer.actions, answer.job_id)
    files = splitting.report_files(answer.report, with_whole=len(messages) > 1)
    if choices := answer.menu:
        _add_menu(messages, _menu(choices, answer.job_id))
    messages[-1]["blocks"].append(thumbs(answer.job_id))
    return messages + list(map(_file, files))


def _menu(choices: dict[str, str], job_id: str) -> Json:
    options = [
        {"text": plain(splitting.brief(inert(label), _MAX_LABEL)), "value": f"{job_id} {choice}"}
        for choice, label in choices.items()
    ]
    placeholder = plain(BUTTON_LABELS["export"])
    return {"type": "static_select", "action_id": "export", "placeholder": placeholder, "options": options}


def _add_menu(messages: list[Part], menu: Json) -> None:
    """Beside the buttons, or in a message of its own if the last is full."""
    if _json_length([*messages[-1]["blocks"], menu]) > _MAX_JSON_WITH_MENU:
        messages.append(_message("notice", [piece("small", "This report as a file")]))
    blocks = messages[-1]["blocks"]
    if blocks[-1]["type"] != "actions":
        blocks.append({"type": "actions", "elements": []})
    blocks[-1]["elements"].append(menu)


def _reply_line(question: Incoming) -> Piece:
    """Slack has no replies within a thread, and a mention would ping."""
    echo = shortened(one_line(question.text), _MAX_ECHO) or "their message"
    name = shortened(one_line(question.person.name or question.person.id), _MAX_ECHO)
    return piece(
        "paragraph", Span(text=f"In reply to {name}: ", italic=True), Span(text=echo, url=question.url)
    )


def _file(file: TextFile) -> Part:
    caption = "The table, as CSV" if file.name.endswith(".csv") else "The whole report, as Markdown"
    return {"file": file.name, "content": file.text, "caption": caption_block(caption)}


def caption_block(caption: str) -> Json:
    return to_blocks([piece("paragraph", caption)])[0]


def _progress(progress: Progress) -> list[Piece]:
    def line(text: str) -> str:
        return shortened(one_line(text), _MAX_PROGRESS_LINE)

    pieces = [piece("heading", line(progress.phrase) or "…")]
    shown, hidden = progress.plan[:_MAX_STEPS], progress.plan[_MAX_STEPS:]
    pieces += [piece("paragraph", f"{step.mark} {line(step.text)}") for step in shown]
    if hidden:
        pieces.append(piece("paragraph", f"and {len(hidden)} more, {sum(step.done for step in hidden)} done"))
    if details := line(progress.details):
        pieces.append(piece("small", details))
    return pieces


def _tables(table: Piece) -> list[Piece] | None:
    """As many as it takes, each with the header."""
    header, *rows = table.rows
    if len(header) > _MAX_COLUMNS or not all(_fits([table_piece([header, row])]) for row in rows):
        return None
    groups: list[list[tuple[Cell, ...]]] = []
    for row in rows:
        if groups and len(groups[-1]) < _MAX_ROWS and _fits([table_piece([*groups[-1], row])]):
            groups[-1].append(row)
        else:
            groups.append([header, row])
    return list(map(table_piece, groups))


def _messages(kind: str, pieces: list[Piece], actions: Sequence[Action] = (), job_id: str = "") -> list[Part]:
    *earlier, last = splitting.pack(pieces, _fits)
    return [*(_message(kind, each) for each in earlier), _message(kind, last, actions, job_id)]


def _message(kind: str, pieces: list[Piece], actions: Sequence[Action] = (), job_id: str = "") -> Part:
    unlinked = [replace(each, spans=(Span(text=each.text),)) for each in pieces]
    return {
        "kind": kind,
        "blocks": to_blocks(pieces) + buttons(actions, job_id),
        "text": next(_plain_messages(unlinked)),
        "plain": list(_plain_messages(pieces)),
    }


def _fits(pieces: Sequence[Piece]) -> bool:
    if sum(utf16_length(each.text) for each in pieces) > _MAX_SHOWN:
        return False
    if any(each.kind == "small" and utf16_length(each.text) > _MAX_SMALL for each in pieces):
        return False
    blocks = to_blocks(pieces)
    return (
        len(blocks) <= _MAX_BLOCKS
        and sum(block["type"] == "table" for block in blocks) <= 1
        and _json_length(blocks) <= _MAX_JSON
    )


def _json_length(blocks: list[Json]) -> int:
    return utf16_length(json.dumps(blocks, ensure_ascii=False, separators=(",", ":")))


def _plain_messages(pieces: Sequence[Piece]) -> Iterator[str]:
    def fits(some: Sequence[Piece]) -> bool:
        return utf16_length(splitting.joined(some, _plain)) <= _MAX_TEXT

    for message in [pieces] if fits(pieces) else splitting.pack(pieces, fits):
        yield splitting.joined(message, _plain)


def _plain(each: Piece) -> str:
    if each.kind == "code":
        return html.escape(each.text, quote=False)
    spans = merged(Span(text=span.text, url=span.url) for span in each.spans)
    written = (html.escape(inert(s.text), quote=False) + (f" <{s.url}>" if s.url else "") for s in spans)
    return "    " * (each.depth - bool(each.marker)) + (each.marker and f"{each.marker} ") + "".join(written)


def home_view(home: Home) -> Json:
    blocks: list[Json] = []
    for heading, lines in list(home.sections.items())[:_MAX_SECTIONS]:
        shown = [shortened(one_line(line), _MAX_LINE) for line in lines[:_MAX_LINES]]
        if hidden := lines[_MAX_LINES:]:
            shown.append(f"and {len(hidden)} more")
        blocks.append({"type": "header", "text": plain(shortened(one_line(heading), 70) or "…")})
        blocks += to_blocks([piece("paragraph", line) for line in shown if line])
    return {"type": "home", "blocks": blocks}


def reason_form(rated: Json) -> Json:
    """`rated` comes back with the answer. The thumb counts without one."""
    field = {"type": "plain_text_input", "action_id": REASON, "multiline": True, "max_length": _MAX_REASON}
    return {
        "type": "modal",
        "callback_id": REASON,
        "private_metadata": json.dumps(rated),
        "title": plain("Feedback"),
        "submit": plain("Send"),
        "close": plain("Skip"),
        "blocks": [
            {
                "type": "input",
                "block_id": REASON,
                "optional": True,
                "label": plain("What was wrong?"),
                "hint": plain("It is stored with the report, for those who run Footnote."),
                "element": field,
            }
        ],
    }


def reason_in(view: Json) -> tuple[Json, str]:
    """What was rated, and why."""
    reason = view["state"]["values"][REASON][REASON].get("value") or ""
    return json.loads(view["private_metadata"]), reason.strip()


def inert(text: str) -> str:
    """An invisible joiner keeps a mention dead even when somebody copies it into a message of their own."""
    return _LOOKS_LIVE.sub("\\g<0>\u2060", text)


def to_blocks(pieces: Sequence[Piece]) -> list[Json]:
    blocks: list[Json] = []
    for each in _joined_up(pieces):
        if each.kind == "table":
            blocks.append(_table(each.rows))
        elif each.kind == "small":
            blocks.append({"type": "context", "elements": [plain(each.text)]})
        elif each.kind == "rule":
            blocks.append({"type": "divider"})
        elif blocks and blocks[-1]["type"] == "rich_text" and each.gap == "\n":
            _add(_container(each), blocks[-1]["elements"])
        else:
            blocks.append({"type": "rich_text", "elements": [_container(each)]})
    return blocks


def buttons(actions: Sequence[Action], job_id: str) -> list[Json]:
    elements = [
        {"type": "button", "action_id": action, "text": plain(BUTTON_LABELS[action])}
        | ({"value": job_id} if job_id else {})
        | ({"style": "danger"} if action == "stop" else {})
        for action in dict.fromkeys(actions)
    ]
    return [{"type": "actions", "elements": elements}] if elements else []


def thumbs(job_id: str) -> Json:
    element = {
        "type": "feedback_buttons",
        "action_id": THUMBS,
        "positive_button": {"text": plain("Good answer"), "value": f"good:{job_id}"},
        "negative_button": {"text": plain("Bad answer"), "value": f"bad:{job_id}"},
    }
    return {"type": "context_actions", "elements": [element]}


def _joined_up(pieces: Sequence[Piece]) -> list[Piece]:
    """The lines of one paragraph, list item or quotation as one piece. Slack has no headings here."""
    found: list[Piece] = []
    for each in pieces:
        if each.kind == "heading":
            each = replace(each, kind="paragraph", spans=_bold(each.spans))
        last = found[-1] if found else each
        is_alike = last.kind == each.kind == "paragraph" and (last.depth, last.quoted) == (
            each.depth,
            each.quoted,
        )
        if found and is_alike and not each.marker and (each.gap == "\n" or each.quoted):
            found[-1] = replace(last, spans=(*last.spans, Span(text=each.gap), *each.spans))
        else:
            found.append(each)
    return found


def _container(piece: Piece) -> Json:
    border = {"border": 1} if piece.quoted else {}
    if piece.kind == "code":  # as it is, because it will be copied and run
        return {"type": "rich_text_preformatted", "elements": [{"type": "text", "text": piece.text}]} | border
    if piece.marker in ("", "0."):  # Slack counts from 1
        section = _section([Span(text=piece.marker and "0. "), *piece.spans])
        return section | {"type": "rich_text_quote"} if piece.quoted else section
    style: Json = {"style": "bullet"}
    if piece.marker != BULLET:
        style = {"style": "ordered", "offset": int(piece.marker[:-1]) - 1}
    return (
        {"type": "rich_text_list", "indent": piece.depth - 1, "elements": [_section(piece.spans)]}
        | style
        | border
    )


def _add(container: Json, containers: list[Json]) -> None:
    """An item goes into the list before it, if it is the next one there."""
    last = containers[-1]
    following = last | {"elements": container["elements"]}
    if "offset" in last:
        following["offset"] += len(last["elements"])
    if container["type"] == "rich_text_list" and container == following:
        last["elements"] += container["elements"]
    else:
        containers.append(container)


def _section(spans: Iterable[Span]) -> Json:
    return {"type": "rich_text_section", "elements": list(map(_element, merged(spans)))}


def _element(span: Span) -> Json:
    element: Json = {"type": "link", "url": span.url} if span.url else {"type": "text"}
    styles = {"bold": span.bold, "italic": span.italic, "strike": span.struck, "code": span.code}
    if any(styles.values()):
        element["style"] = {name: True for name, is_set in styles.items() if is_set}
    return element | {"text": span.text if span.code else inert(span.text)}


def _bold(spans: Cell) -> Cell:
    return tuple(span.model_copy(update={"bold": True}) for span in spans)


def _table(rows: Sequence[Sequence[Cell]]) -> Json:
    header, *body = rows
    return {
        "type": "table",
        "column_settings": [{"is_wrapped": True} for _ in header],
        "rows": [list(map(_cell, row)) for row in [list(map(_bold, header)), *body]],
    }


def _cell(cell: Cell) -> Json:
    if any(span.bold or span.italic or span.struck or span.code or span.url for span in cell):
        return {"type": "rich_text", "elements": [_section(cell)]}
    return {"type": "raw_text", "text": inert(cell_text(cell)) or "\xa0"}  # Slack refuses an empty cell


def plain(text: str) -> Json:
    return {"type": "plain_text", "text": inert(text), "emoji": False}
