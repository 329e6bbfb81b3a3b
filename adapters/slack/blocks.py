"""Pieces as Block Kit.

Only rich text and plain text are used. Slack parses neither, so no text can become a mention, a link or a
style, and none needs escapes that a reader would see.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from adapters.chat import BUTTON_LABELS, Action
from adapters.slack.api import Json
from adapters.splitting import Piece, Span

_LOOKS_LIVE = re.compile(r"<(?=[!@#]|\w+:)|@(?=here|channel|everyone)", re.IGNORECASE)
_CONTAINERS = {"bullet": "rich_text_list", "quote": "rich_text_quote", "code": "rich_text_preformatted"}


@dataclass(frozen=True)
class Grid(Piece):
    """Rows that Slack shows as a table, the first one its header."""

    rows: tuple[tuple[str, ...], ...] = ()


def inert(text: str) -> str:
    """An invisible joiner keeps a mention dead even when somebody copies it into a message of their own."""
    return _LOOKS_LIVE.sub("\\g<0>\u2060", text)


def to_blocks(pieces: Sequence[Piece]) -> list[Json]:
    return [_block(paragraph) for paragraph in _paragraphs(pieces)]


def buttons(actions: Sequence[Action], job_id: str) -> list[Json]:
    elements = [
        {"type": "button", "action_id": action, "text": _plain(BUTTON_LABELS[action])}
        | ({"value": job_id} if job_id else {})
        | ({"style": "danger"} if action == "stop" else {})
        for action in dict.fromkeys(actions)
    ]
    return [{"type": "actions", "elements": elements}] if elements else []


def _paragraphs(pieces: Sequence[Piece]) -> list[list[Piece]]:
    paragraphs: list[list[Piece]] = []
    for each in pieces:
        if paragraphs and each.gap != "\n\n" and not any(map(_stands_alone, (paragraphs[-1][-1], each))):
            paragraphs[-1].append(each)
        else:
            paragraphs.append([each])
    return paragraphs


def _stands_alone(piece: Piece) -> bool:
    return piece.kind == "small" or isinstance(piece, Grid)


def _block(paragraph: list[Piece]) -> Json:
    first = paragraph[0]
    if isinstance(first, Grid):
        return _table(first.rows)
    if first.kind == "small":
        return {"type": "context", "elements": [_plain(first.text)]}
    runs = groupby(paragraph, lambda each: _CONTAINERS.get(each.kind, "rich_text_section"))
    return {"type": "rich_text", "elements": [_container(kind, list(run)) for kind, run in runs]}


def _container(kind: str, pieces: list[Piece]) -> Json:
    if kind == "rich_text_list":
        items = [_container("rich_text_section", [each]) for each in pieces]
        return {"type": kind, "style": "bullet", "elements": items}
    return {"type": kind, "elements": [_element(span) for span in _merged(_spans(pieces))]}


def _spans(pieces: list[Piece]) -> Iterator[Span]:
    for index, each in enumerate(pieces):
        if index:
            yield Span(each.gap)
        for span in each.spans:
            yield Span(span.text, span.bold or each.kind == "heading", span.url)


def _merged(spans: Iterator[Span]) -> Iterator[Span]:
    for (bold, url), alike in groupby(spans, lambda span: (span.bold, span.url)):
        if text := "".join(span.text for span in alike):
            yield Span(text, bold, url)


def _element(span: Span) -> Json:
    element: Json = {"type": "link", "url": span.url} if span.url else {"type": "text"}
    return element | {"text": inert(span.text)} | ({"style": {"bold": True}} if span.bold else {})


def _table(rows: Sequence[Sequence[str]]) -> Json:
    header, *body = ([cell or "\xa0" for cell in row] for row in rows)  # Slack refuses an empty cell
    return {
        "type": "table",
        "column_settings": [{"is_wrapped": True} for _ in header],
        "rows": [
            [_block([Piece("heading", (Span(cell),))]) for cell in header],
            *([{"type": "raw_text", "text": inert(cell)} for cell in row] for row in body),
        ],
    }


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": inert(text), "emoji": False}
