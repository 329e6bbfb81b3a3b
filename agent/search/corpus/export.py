"""A Slack export's public channels as documents, one for each day of a channel."""

import json
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote
from zipfile import BadZipFile

from agent.errors import InputError
from agent.reading.document import Document
from agent.reading.file_kinds import holds_private_key
from agent.reading.formats import slack_messages as slack
from agent.reading.formats.slack_messages import Json
from agent.reading.passages import one_line
from agent.search.corpus.export_layout import DAY, Files, opened
from agent.search.history.conversations import conversation
from agent.search.history.index import ChatMessage
from agent.text.decoding import NotText, decode

ANY_WORKSPACE = "https://slack.com"  # an export does not name its own, and Slack leads a member there
MOST_MESSAGES = 60  # of a document; a busier day is several
PARENT_CHARS = 150
NAMED_FILES = 10
MALFORMED = (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError)


class _Channel(NamedTuple):
    id: str
    name: str
    folder: PurePosixPath
    days: list[PurePosixPath]


def survey(path: Path) -> str | None:
    """What `documents` leaves out, for the operator. Raises `InputError` if that is everything."""
    try:
        with opened(path) as files:
            channels = _public_channels(files)
            broken = [str(day) for each in channels for day in each.days if _records(files[day]) is None]
    except (BadZipFile, OSError) as error:
        raise InputError("it is damaged or cannot be opened, so download it again") from error
    if not channels:
        raise InputError(
            "it has no channels.json of a Slack export that names a public channel with messages"
        )
    said = []
    if others := {day.parent for day in files if DAY.fullmatch(day.name)} - {
        each.folder for each in channels
    }:
        said.append(f"private channels, DMs and whatever else channels.json does not list ({len(others):,})")
    if broken:
        more = f" and {len(broken) - NAMED_FILES:,} more" if broken[NAMED_FILES:] else ""
        said.append(f"days that are no JSON list of messages ({', '.join(broken[:NAMED_FILES])}{more})")
    if not any(_records(read) for name, read in files.items() if name.name == "users.json"):
        said.append("the names that only users.json has, since it is missing or damaged")
    return "; ".join(said) or None


def documents(path: Path) -> Iterator[Document]:
    """Holds one channel in memory at a time."""
    with opened(path) as files:
        users = (user for name in files if name.name == "users.json" for user in _records(files[name]) or [])
        names: dict[str, str] = {}
        for user in users:
            with suppress(*MALFORMED):
                names[user["id"]] = slack.name_in(user)
        channels = _public_channels(files)
        labels = {channel.id: channel.name for channel in channels}
        for channel in channels:
            records = (record for day in channel.days for record in _records(files[day]) or [])
            messages = {}
            for ts, record in _as_last_edited(records).items():
                with suppress(*MALFORMED):
                    if message := _message(record, channel, names, labels):
                        messages[ts] = message
            yield from _days(f"{path.as_uri()}/{quote(str(channel.folder), errors='replace')}", messages)


def _records(read: Callable[[], bytes]) -> list[Json] | None:
    """None if the file is damaged."""
    try:
        content = read()
        records: Any = json.loads(decode(content).strip() or "[]", strict=False) if content else []
    except (ValueError, NotText, OSError, RuntimeError, EOFError, BadZipFile, zlib.error):
        return None
    return [each for each in records if isinstance(each, dict)] if isinstance(records, list) else None


def _public_channels(files: Files) -> list[_Channel]:
    """Every member may ask the corpus, so it holds only what every member may read."""
    days = defaultdict(list)
    for file in sorted(file for file in files if DAY.fullmatch(file.name)):
        days[file.parent].append(file)
    found = {}
    for listing in (file for file in files if file.name == "channels.json"):
        for entry in _records(files[listing]) or []:
            name = unicodedata.normalize("NFC", str(entry.get("name")))
            is_private = any(map(entry.get, ("is_private", "is_group", "is_im", "is_mpim")))
            if (folder := listing.parent / name) in days and entry.get("id") and not is_private:
                found[folder] = _Channel(quote(str(entry["id"])), name, folder, days[folder])
    return list(found.values())


def _as_last_edited(records: Iterator[Json]) -> dict[str, Json]:
    """By their `ts`. An export with the history of edits has a record for each edit and deletion."""
    messages: dict[str, Json] = {}
    changes = []
    for record in records:
        if record.get("subtype") in ("message_changed", "message_deleted"):
            changes.append(record)
        else:
            messages[str(record.get("ts"))] = record
    deleted = set()
    for change in sorted(changes, key=lambda change: str(change.get("ts"))):
        with suppress(*MALFORMED):
            new = change.get("message") or change | {"subtype": None}
            before = change.get("previous") or change.get("previous_message") or change.get("original") or {}
            ts = str(change.get("original_ts") or change.get("deleted_ts") or before.get("ts") or new["ts"])
            if change["subtype"] == "message_deleted":
                deleted.add(ts)
            else:
                messages[ts] = messages.get(ts, {}) | {"blocks": None} | new | {"ts": ts}
    return {ts: message for ts, message in messages.items() if ts not in deleted}


def _message(
    record: Json, channel: _Channel, names: Mapping[str, str], labels: Mapping[str, str]
) -> ChatMessage | None:
    if not slack.is_said(record) or record.get("hidden") or not (at := slack.date_of(record)):
        return None
    # A mention of a channel may have no name, which public channels' ids give.
    text = re.sub(r"<#(\w+)\|?>", lambda tag: f"#{labels.get(tag[1], tag[1])}", slack.whole_text(record))
    files = [f"(shared the file {file['name']})" for file in slack.all_files(record) if file.get("name")]
    text = "\n".join([slack.plain_text(record | {"text": text}, names), *files]).strip()
    if not text or holds_private_key(text):
        return None
    return ChatMessage(
        url=slack.permalink(ANY_WORKSPACE, channel.id, record | {"ts": str(record["ts"])}),
        channel=channel.name,
        thread=str(record.get("thread_ts") or record["ts"]),
        author=slack.author_of(record, names, bool(record.get("bot_id")))[0],
        at=at,
        text=text,
    )


def _days(url: str, messages: Mapping[str, ChatMessage]) -> Iterator[Document]:
    """Replies follow their thread's first message. Apart from it, they name it in their context."""
    in_order = sorted(messages.values(), key=lambda each: (each.at.date(), each.thread.zfill(20), each.at))
    for day, group in groupby(in_order, lambda each: each.at.date()):
        said = list(group)
        for part, start in enumerate(range(0, len(said), MOST_MESSAGES), 1):
            own = {each.url: each for each in said[start : start + MOST_MESSAGES]}
            name = f"{day}" if part == 1 else f"{day} ({part})"
            document = conversation(f"{url}/{quote(name)}", f"#{said[0].channel}, {name}", [*own.values()])
            for place, passage in enumerate(document.passages):
                parent = passage.posted and messages.get(own[passage.posted.url].thread)
                if parent and parent.url not in own:
                    context = f"{passage.context} > In reply to: {one_line(parent.text)[:PARENT_CHARS]}"
                    document.passages[place] = passage.model_copy(update={"context": context})
            if document.passages:
                yield document
