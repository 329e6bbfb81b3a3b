"""What the bot says, as Discord messages with their buttons.

In their Markdown, only our code makes a link, a mention or any formatting.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import discord
from pydantic import BaseModel
from rich.cells import cell_len

from adapters import splitting
from adapters.chat import BUTTON_LABELS, Action, Answer, Incoming, Notice, Progress, Quotes
from adapters.splitting import BULLET, Piece, TextFile, brief, cell_text, piece, to_pieces
from agent.report.report import evidence_blocks, report_blocks
from agent.report.tree import Span, lines, merged, one_line

MARK_LENGTH = 16  # of the key at the end of each message
MAX_CONTENT = 2000 - MARK_LENGTH
MAX_FILES = 10
MAX_STEPS = 10

GOOD, BAD, REASON = "good", "bad", "reason"
THUMBS = {GOOD: "👍", BAD: "👎"}

_STYLES = {"stop": discord.ButtonStyle.danger, "retry": discord.ButtonStyle.primary}

_MAX_TABLE_WIDTH = 56  # a wider line wraps in a thread's side panel
_MAX_TABLE_ROWS = 25  # so that it fits one message

_MARKUP = re.compile(
    r"""(?P<citation> \[\d+\] )
    | [\\*_`\[\]<] | ~(?=~) | (?<=~)~ | \|(?=\|) | (?<=\|)\| | :(?=[a-z+-][\w+-]*:|100:)""",
    re.VERBOSE,
)
_LINE_START = re.compile(r"^\s*(?:(?=[#>]|[-+][\s#])|\d+(?=[.)]\s))")
# Discord looks for these in the raw text, where a backslash means nothing. A zero-width space hides them.
_LIVE_IN_CODE = r"@(?=everyone|here) | <(?=(?:@[!&]?|\#)\d) | discord(?:app)?(?=\.(?:gg|com|gift|new)/)"
_LIVE = re.compile(rf"{_LIVE_IN_CODE} | <(?=[@\#]) | \](?=\() | :(?=//)", re.VERBOSE | re.IGNORECASE)
_ADDRESS = re.compile(r"\w\.[^\W\d]{2}|@")
_OWN_LINK = re.compile(
    r"\[(?P<label>[^\[\]]*)\]\(<https?://[^<>]*>\)|\\.|(`+).+?\2", re.DOTALL | re.IGNORECASE
)


class Post(BaseModel):
    """One message. The outbox holds these as JSON, also across upgrades."""

    content: str
    files: list[TextFile] = []
    actions: list[Action] = []
    job_id: str = ""
    has_thumbs: bool = False
    menu: dict[str, str] = {}
    reply_to: tuple[int, int] | None = None  # a channel's id and a message's


def render(content: Answer | Notice | Progress | Quotes) -> list[Post]:
    match content:
        case Quotes():
            return _packed(to_pieces(evidence_blocks(content.report)))
        case Progress():
            posts = [_progress(content)]
        case Notice():
            posts = _packed(splitting.notice_pieces(content.text))
        case Answer():
            posts = _answer(content)
    posts[-1].actions, posts[-1].job_id = content.actions, content.job_id
    return posts


def echo(name: str, question: str) -> Post:
    """Nobody else sees what was typed into a command, so the bot repeats it."""
    asker = Span(text=brief(name, 40) or "Someone", bold=True)
    return Post(content=to_markdown(piece("paragraph", asker, f" asked: {brief(question, 900)}")))


def caption_text(caption: str) -> str:
    return to_markdown(piece("paragraph", brief(caption, 900)))


def _answer(answer: Answer) -> list[Post]:
    asked = answer.reply_to
    pieces = to_pieces(report_blocks(answer.report), aligned)
    posts = _packed([_whose(asked), *pieces] if asked else pieces)
    if asked and asked.kind != "command":  # which is no message
        message = asked.reply_token or asked.id
        posts[0].reply_to = int(asked.place.thread or asked.place.channel), int(message)
    is_altered = any(each.kind == "code" and each.text not in to_markdown(each) for each in pieces)
    files = splitting.report_files(answer.report, with_whole=len(posts) > 1 or is_altered)
    posts[-1].files = files[:MAX_FILES]
    later = range(MAX_FILES, len(files), MAX_FILES)
    posts += [Post(content="", files=files[start : start + MAX_FILES]) for start in later]
    posts[-1].has_thumbs, posts[-1].menu = True, answer.menu
    return posts


def _whose(asked: Incoming) -> Piece:
    """Said in words too, since Discord has no reply to a command, or to a message outside the thread."""
    name = f"For {brief(asked.person.name, 40) or 'someone'}"
    if asked.url and not asked.place.thread:
        return piece("small", f"{name} · ", Span(text="question", url=asked.url))
    return piece("small", name)


def _packed(pieces: list[Piece]) -> list[Post]:
    write = cache(to_markdown)

    def fits(some: Sequence[Piece]) -> bool:
        return splitting.utf16_length(splitting.joined(some, write)) <= MAX_CONTENT

    messages = splitting.pack(pieces, fits) or [[]]
    return [Post(content=splitting.joined(message, write)) for message in messages]


def _progress(progress: Progress) -> Post:
    """Shows as much of the plan as one message holds."""
    steps = [f"{step.mark} {brief(step.text, 120)}" for step in progress.plan]
    shown = MAX_STEPS
    while True:
        rest = [f"and {len(steps) - shown} more"] if len(steps) > shown else []
        pieces = [
            piece("paragraph", Span(text=brief(progress.phrase, 300), bold=True)),
            *(piece("paragraph", line) for line in steps[:shown] + rest),
            piece("small", brief(progress.details, 120)),
        ]
        first, *overflow = _packed([each for each in pieces if each.text])
        if not overflow or not shown:
            return first
        shown -= 1


def thread_name(title: str) -> str:
    return brief(inert(one_line(title)), 100).strip("\u200b ") or "Research"


def button_view(post: Post) -> discord.ui.View:
    """Buttons and forms hold all that an answer needs in their ids, so they work after a restart."""
    buttons = discord.ui.View(timeout=None)
    for action in post.actions:
        style = _STYLES.get(action, discord.ButtonStyle.secondary)
        custom_id = f"{action}:{post.job_id}"
        buttons.add_item(discord.ui.Button(label=BUTTON_LABELS[action], style=style, custom_id=custom_id))
    for name, emoji in THUMBS.items() if post.has_thumbs else ():
        buttons.add_item(discord.ui.Button(emoji=emoji, custom_id=f"{name}:{post.job_id}"))
    if post.menu:
        options = [discord.SelectOption(label=brief(text, 100), value=key) for key, text in post.menu.items()]
        custom_id, placeholder = f"export:{post.job_id}", BUTTON_LABELS["export"]
        buttons.add_item(discord.ui.Select(custom_id=custom_id, placeholder=placeholder, options=options))
    buttons.stop()  # or discord.py would keep it in memory for ever, waiting for clicks
    return buttons


def reason_form(job_id: str) -> discord.ui.Modal:
    form = discord.ui.Modal(title="Thank you. What was wrong?", custom_id=f"{REASON}:{job_id}")
    field: discord.ui.TextInput[discord.ui.Modal] = discord.ui.TextInput(
        custom_id=REASON, style=discord.TextStyle.paragraph, required=False, max_length=1000
    )
    hint = "It is kept with the report, for whoever runs this bot."
    form.add_item(discord.ui.Label(text="Reason (optional)", description=hint, component=field))
    form.stop()
    return form


def parse_custom_id(data: Mapping[str, Any]) -> tuple[str, str]:
    """The name of a button or form, and its job's id."""
    name, _, job_id = data.get("custom_id", "").partition(":")
    return name, job_id


def choice_in(data: Mapping[str, Any]) -> str:
    return "".join(data.get("values", [])[:1])


def reason_in(data: Mapping[str, Any]) -> str:
    fields = (label.get("component", {}) for label in data.get("components", []))
    return "".join(field.get("value") or "" for field in fields).strip()


def to_markdown(piece: Piece) -> str:
    if piece.kind == "code":  # never indented or quoted, which would change what is copied
        language = piece.language if re.fullmatch(r"[\w+#.-]{1,20}", piece.language, re.ASCII) else ""
        return f"```{language}\n{_code(piece.text, '``')}\n```"
    style = {"heading": "#" * min(max(piece.level, 2), 3) + " ", "small": "-# "}.get(piece.kind, "")
    marker = "- " if piece.marker == BULLET else piece.marker and f"{piece.marker} "
    written = []
    for line in lines(piece.spans):
        indent = 0 if style else piece.depth - bool(marker)  # those styles work only at the start of a line
        start = "> " * piece.quoted + "   " * indent + marker
        written.append(start + (style if line else "") + _line(line))
        marker = ""
    return "\n".join(written)


def aligned(table: Piece) -> list[Piece] | None:
    """Discord has no tables, but a small one reads well in a code block."""
    rows = [list(map(cell_text, row)) for row in table.rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    is_small = sum(widths) + 2 * len(widths[1:]) <= _MAX_TABLE_WIDTH and len(rows) <= _MAX_TABLE_ROWS
    # Right-to-left text would swap the columns.
    is_unruly = any(
        c == "\n" or unicodedata.bidirectional(c) in ("R", "AL") for row in rows for c in "".join(row)
    )
    if is_unruly or not is_small:
        return None
    rows.insert(1, ["-" * width for width in widths])
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        for row in rows
    )
    return [piece("code", "\n".join("  ".join(row).rstrip() for row in padded))]


def escape(line: str) -> str:
    line = _MARKUP.sub(lambda found: found["citation"] or "\\" + found[0], inert(line))
    return _LINE_START.sub(r"\g<0>\\", line)


def inert(text: str) -> str:
    return _LIVE.sub("\\g<0>\u200b", text)


def without_links(content: str) -> str:
    return _OWN_LINK.sub(lambda found: found["label"] or found[0], content)  # escapes and code stay


def _line(spans: list[Span]) -> str:
    written = ""
    for part in map(_span, merged(spans)):
        # Touching marks would be read as one.
        touches = written.endswith(tuple("*~`|")) and part.startswith(tuple("*~`|"))
        written += "\u200b" * touches + part
    return written


def _span(span: Span) -> str:
    if span.code and span.text.strip():  # with no other style, whose end Discord would look for inside it
        return f"`` {_code(span.text, '`')} ``" if "`" in span.text else f"`{_code(span.text, '`')}`"
    text = escape(span.text)
    if span.url:
        target = span.url.replace("@everyone", "@%65veryone").replace("@here", "@%68ere")
        if span.text == f"[{span.citation}]":
            return f"\\[[{span.citation}](<{target}>)\\]"
        return f"[{text}](<{target}>)" if _can_be_label(span.text) else f"{text} [open](<{target}>)"
    marks, words = "~~" * span.struck + "**" * span.bold + "*" * span.italic, text.strip()
    return text.replace(words, marks + words + marks[::-1], 1) if words else text


def _code(text: str, longest_run: str) -> str:
    """As it is, but for mentions, invitations, and backticks that would end it."""
    return re.sub(rf"{_LIVE_IN_CODE} | {longest_run}(?=`)", "\\g<0>\u200b", text, flags=_LIVE.flags)


def _can_be_label(text: str) -> bool:
    """Escapes do not work in a label, an emoji can break it, and an address could pose as another site."""
    has_emoji = any(unicodedata.category(character) in ("So", "Cf", "Cn") for character in text)
    is_plain = escape(text) == text and "[" not in text
    return is_plain and bool(text.strip()) and not has_emoji and not _ADDRESS.search(text)
