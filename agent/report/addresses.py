"""Where a report points once it leaves this machine: to where a team's file lives, and to no path here."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from agent.errors import InputError
from agent.report.markdown import link_target
from agent.report.report import Report
from agent.report.wording import EXACT_RESULT, is_web_link

_FOLDER = re.compile(r"file://[\w.~%:/-]*/")  # as `Path.as_uri` writes one


class CorpusUrls:
    """The addresses under which folders of the corpus are on the web. Raises `InputError`."""

    def __init__(self, urls: Mapping[Path, str]) -> None:
        self._bases: dict[str, str] = {}
        for folder, url in urls.items():
            if not folder.expanduser().is_dir():
                raise InputError(f"{folder} has a base URL, but is not a folder here: correct its path.")
            # The corpus knows its files by their real paths.
            self._bases[folder.expanduser().resolve().as_uri().removesuffix("/") + "/"] = checked_base(url)

    def link(self, report: Report) -> None:
        """The longest folder wins. A link keeps its page or its quote."""
        changed = [cited for change in report.changes for cited in (change.before, change.after) if cited]
        for cited in [*report.citations, *changed]:
            folder = max(filter(cited.link.startswith, self._bases), key=len, default=None)
            if folder and not cited.author:  # a day of a chat export is no file
                cited.link = self._bases[folder] + cited.link.removeprefix(folder)


def checked_base(url: str) -> str:
    """Encoded, and ready for a path to follow."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if not (is_web_link(url) and parts.hostname):
        raise InputError("A base URL must start with http:// or https:// and name a host.")
    if parts.username is not None or "?" in url or "#" in url:
        raise InputError(
            "A base URL is shown to readers, and a path follows it: leave out any login, ? and #."
        )
    return link_target(url).rstrip("/") + "/"


def without_paths(report: Report) -> Report:
    """A file keeps its name, and its folder becomes a number. What a source itself says stays as it is."""
    quoted = [
        each.passage or each.quote for each in report.citations if not each.url.startswith(EXACT_RESULT)
    ]
    copied = [
        str(cell) for data in report.datasets if not data.calculated for row in data.rows for cell in row
    ]
    said = set(_FOLDER.findall("\n".join([*quoted, *map(str, copied)])))
    numbers: dict[str, int] = {}

    def numbered(folder: re.Match[str]) -> str:
        return folder[0] if folder[0] in said else f"file:{numbers.setdefault(folder[0], len(numbers) + 1)}/"

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        return _FOLDER.sub(numbered, value) if isinstance(value, str) else value

    report = Report.model_validate(cleaned(report.model_dump(exclude_computed_fields=True)))
    for cited in report.citations:
        cited.link = cited.link if is_web_link(cited.link) else ""
    return report
