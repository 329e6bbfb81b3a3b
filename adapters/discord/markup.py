"""Pieces as Discord's Markdown, in which only code makes a link, a mention or any formatting."""

import re
import unicodedata

from adapters.splitting import Kind, Piece, Span

_PREFIXES: dict[Kind, str] = {"bullet": "- ", "quote": "> ", "small": "-# "}

_MARKUP = re.compile(
    r"""(?P<citation> \[\d+\] )
    | [\\*_`\[\]<] | ~(?=~) | (?<=~)~ | \|(?=\|) | (?<=\|)\| | :(?=[a-z+-][\w+-]*:|100:)""",
    re.VERBOSE,
)
_LINE_START = re.compile(r"^\s*(?:(?=[#>]|[-+][\s#])|\d+(?=[.)]\s))")
# Discord looks for these in the raw text, where a backslash means nothing. A zero-width space hides them.
_LIVE = re.compile(
    r"@(?=everyone|here) | <(?=[@\#]) | \](?=\() | :(?=//) | discord(?:app)?(?=\.(?:gg|com|gift|new)/)",
    re.VERBOSE | re.IGNORECASE,
)
_ADDRESS = re.compile(r"\w\.[^\W\d]{2}|@")
_OWN_LINK = re.compile(r"\[([^\[\]]*)\]\(<[^<>]*>\)")


def write(piece: Piece) -> str:
    if piece.kind == "code":
        return "```\n" + defuse(piece.text).replace("`", "`\u200b") + "\n```"
    line = "".join(map(_span, piece.spans))
    return f"**{line}**" if piece.kind == "heading" else _PREFIXES.get(piece.kind, "") + line


def escape(line: str) -> str:
    line = _MARKUP.sub(lambda found: found["citation"] or "\\" + found[0], defuse(line))
    return _LINE_START.sub(r"\g<0>\\", line)


def defuse(text: str) -> str:
    return _LIVE.sub("\\g<0>\u200b", text)


def without_links(content: str) -> str:
    return _OWN_LINK.sub(r"\1", content)


def _span(span: Span) -> str:
    text = escape(span.text)
    if span.url:
        target = span.url.replace("@everyone", "@%65veryone").replace("@here", "@%68ere")
        return f"[{text}](<{target}>)" if _can_be_label(span.text) else f"{text} [open](<{target}>)"
    return f"**{text}**" if span.bold and text.strip() else text


def _can_be_label(text: str) -> bool:
    """Escapes do not work in a label, an emoji can break it, and an address could pose as another site."""
    has_emoji = any(unicodedata.category(character) in ("So", "Cf", "Cn") for character in text)
    is_plain = escape(text) == text and "[" not in text
    return is_plain and bool(text.strip()) and not has_emoji and not _ADDRESS.search(text)
