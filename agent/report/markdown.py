"""A tree as standard Markdown, and its tables as CSV."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from urllib.parse import quote

from markdown_it import MarkdownIt

from agent.report.tree import (
    Block,
    Code,
    Grid,
    Items,
    Quotation,
    Span,
    Text,
    lines,
    merged,
    one_line,
    tidy,
    visible,
)

# Each match ends in the character to escape. People forward this text, so what is harmless stays as it is.
_INLINE = re.compile(
    r"""` | \\(?![^\W_]|\ ) | (?<!\ )\* | \*(?!\ ) | (?<!\ )~ | ~(?![\w/]) | (?<![^\W_])_ | _(?![^\W_])
    | (?<=\])\( | !(?=\[) | <(?!\ |[\d=][^\s@]*(?:\s|$)) | &(?=\#?\w+;)
    | :(?=//) | (?<=www)\. | (?<=\S)@(?=[\w-]*\.\w)  # these would become links by themselves""",
    re.VERBOSE | re.IGNORECASE,
)
_LINE_START = re.compile(
    r"""^(?: [>|] | \#(?=\#*(?:\s|$)) | [-+:](?=[-\s|:]|$) | =(?==*$) | \d+[.)](?=\s|$)
    | \[(?!(?:[^\]\[]{2,}|\d)\](?!:)) )""",
    re.VERBOSE,
)
_HEADING_END = re.compile(r"(?<!\S)#(?=#*$)")
_FRAGMENT = re.compile(r"[\[\]|]")
_STYLES = {"struck": "~~", "bold": "**", "italic": "*"}
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b-\u200f\ufeff]*[-=+@]")
_SIGNED_FIGURE = re.compile(r"-[$€£¥]?\d[\d.,'’ \xa0\u202f]*[%$€£¥]?|\+(?!\d{7})\d[\d.,]*%?")
_READER = MarkdownIt("commonmark").enable("strikethrough")

_Part = tuple[str, bool]  # and whether it is text, not markup


def write(blocks: Sequence[Block]) -> str:
    written: list[str] = []
    is_second = False
    for block in blocks:
        # Two lists in a row would be read as one, unless their markers differ.
        if text := _block(block, is_second):
            written.append(text)
            is_second = isinstance(block, Items) and not is_second
    return "\n\n".join(written)


def escape(text: str) -> str:
    """Text on one line that Markdown and terminals show as it is, also in a cell or a link's label."""
    return _escaped([(one_line(text), True)], _LINE_START, _FRAGMENT)


def link_target(url: str) -> str:
    """A URL with nothing in it that could end a link early, in Markdown or in chat."""
    return quote(url, safe="%/:?#=&+,;~!$'*@[]")


def csv_text(text: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    is_formula = _FORMULA.match(unicodedata.normalize("NFKC", text)) and not _SIGNED_FIGURE.fullmatch(text)
    return f"'{text}" if is_formula else text


def _block(block: Block, is_second: bool) -> str:
    match block:
        case Text(kind="heading"):
            return f"{'#' * block.level} {_unbroken(block, _HEADING_END)}"
        case Text():
            written = "  \n".join(_line(line, _LINE_START) for line in lines(tidy(block.spans)))
            return re.sub(r"(  \n){2,}", "\n\n", written).strip()
        case Items():
            bullet, stop = "*)" if is_second else "-."
            return "\n".join(
                _item(f"{bullet} " if block.start is None else f"{number}{stop} ", item)
                for number, item in enumerate(block.items, block.start or 0)
            )
        case Quotation():
            return "\n".join(f"> {line}" if line else ">" for line in write(block.blocks).split("\n"))
        case Code():
            code = visible(block.text)
            fence = _backticks(code, 3)
            return f"{fence}{one_line(block.language).replace('`', '')}\n{code}\n{fence}"
        case Grid():
            header, *rows = (
                [_unbroken(cell).replace("|", "\\|") for cell in row] for row in [block.header, *block.rows]
            )
            return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
    return "---"


def _item(marker: str, blocks: list[Block]) -> str:
    match blocks:
        case [Text() as lead, Items(start=None | 1) as inner]:  # no other list can interrupt a paragraph
            written = f"{write([lead])}\n{write([inner])}".strip("\n")
        case _:
            written = write(blocks)
    first, *rest = written.split("\n")
    first = {"": "&nbsp;", "---": "___"}.get(first, first)  # with the marker, these would mean something else
    return "\n".join([marker + first, *(line and " " * len(marker) + line for line in rest)])


def _unbroken(text: Text, *special: re.Pattern[str]) -> str:
    return _line(
        tidy(span.model_copy(update={"text": span.text.replace("\n", " ")}) for span in text.spans), *special
    )


def _line(spans: list[Span], *special: re.Pattern[str]) -> str:
    plain = [Span(text=span.text, code=span.code, url=span.url, citation=span.citation) for span in spans]
    unstyled = _escaped(_parts(plain, []), *special)
    if not any(getattr(span, style) for span in spans for style in _STYLES):
        return unstyled
    # Markdown cannot begin or end a style everywhere. Better none than stray asterisks.
    styled = _escaped(_parts(spans, list(_STYLES)), *special)
    return styled if _read(styled) == _read(unstyled) else unstyled


def _read(line: str) -> str:
    return "".join(token.content for token in _READER.parseInline(line)[0].children or [])


def _parts(spans: list[Span], styles: list[str]) -> list[_Part]:
    if not styles:
        return list(map(_part, merged(spans)))
    parts: list[_Part] = []
    for is_styled, run in groupby(spans, lambda span: getattr(span, styles[0])):
        before, inner, after = _trimmed(_parts(list(run), styles[1:]))
        mark = [(_STYLES[styles[0]], False)] if is_styled and inner else []
        parts += [*before, *mark, *inner, *mark, *after]
    return parts


def _part(span: Span) -> _Part:
    if span.url:
        target = re.sub(r"&(?=#?\w+;)", r"\\&", link_target(span.url))
        label = span.text if span.text == f"[{span.citation}]" else escape(span.text)
        return f"[{label}]({target})", False
    if not span.code:
        return span.text, True
    needs_room = "`" in span.text or (span.text.strip() and span.text[0] == span.text[-1] == " ")
    fence = _backticks(span.text, 1)
    return f"{fence} {span.text} {fence}" if needs_room else f"{fence}{span.text}{fence}", False


def _trimmed(parts: list[_Part]) -> tuple[list[_Part], list[_Part], list[_Part]]:
    """The spaces before, what is between, and the spaces after."""
    letters = [(letter, is_text) for text, is_text in parts for letter in text]
    whole = "".join(letter for letter, _ in letters)
    end = len(whole.rstrip())
    start = end - len(whole.strip())
    return letters[:start], letters[start:end], letters[end:]


def _escaped(parts: list[_Part], *special: re.Pattern[str]) -> str:
    """Markup is looked for in the whole line, because the ends of neighbours can join up to it."""
    letters = _trimmed(parts)[1]
    whole = "".join(letter for letter, _ in letters)
    places = {found.end() - 1 for pattern in (_INLINE, *special) for found in pattern.finditer(whole)}
    return "".join(
        f"\\{letter}" if is_text and place in places else letter
        for place, (letter, is_text) in enumerate(letters)
    )


def _backticks(code: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", code))])
