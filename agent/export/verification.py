"""Checks an evidence bundle against itself. It needs no network, model, store or setting."""

import codecs
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from markdown_it import MarkdownIt
from pydantic import BaseModel, ValidationError, computed_field

from agent.errors import InputError
from agent.export.manifest import (
    FORMAT,
    MANIFEST,
    REPORT_JSON,
    REPORT_MARKDOWN,
    VERSION,
    Basis,
    Entry,
    Manifest,
    Origin,
    sha256,
)
from agent.export.unpacking import foreign, unpacked
from agent.report.tree import one_line

Model = TypeVar("Model", bound=BaseModel)
Files = Mapping[str, bytes | None]


class FileProblem(BaseModel):
    file: str
    problem: str


class CheckedQuote(BaseModel):
    number: int
    title: str
    basis: Basis
    file: str | None
    problems: list[str]


class Verification(BaseModel):
    digest: str | None  # the SHA-256 of the manifest, which has that of every other file
    files: list[FileProblem]
    citations: list[CheckedQuote] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not self.files and not any(each.problems for each in self.citations)


class _Kind(BaseModel):
    format: str
    version: int


class _Citation(Origin):
    quote: str
    verbatim: bool


class _Report(BaseModel):
    """What is checked of a report, whichever release wrote it."""

    markdown: str
    citations: list[_Citation]


def verify_bundle(path: Path) -> Verification:
    """Raises `InputError` if there is no bundle to check."""
    files = unpacked(path)
    digest = sha256(content) if (content := files.get(MANIFEST)) else None
    kind, report = _parsed(_Kind, content), _parsed(_Report, files.get(REPORT_JSON))
    if not report and not (kind and kind.format == FORMAT):
        raise foreign(path)
    if kind and kind.version > VERSION:
        raise InputError(f"{path} was made by a later release of Footnote: upgrade to check it.")
    if not (manifest := _parsed(Manifest, content)):
        problem = "is damaged" if MANIFEST in files else "is missing"
        return Verification(digest=digest, files=[FileProblem(file=MANIFEST, problem=problem)])
    problems = dict(_changed_files(manifest, files))
    resaved = dict(_resaved_files(manifest, files))
    files |= resaved
    shown, reworded = _text(files, REPORT_MARKDOWN), set[int]()
    if REPORT_JSON not in problems.keys() - resaved:  # else the others are not to blame
        problems = dict(_disagreements(manifest, report, shown)) | problems
        reworded = _cited_in_changed_lines(report.markdown, shown) if report and shown else reworded
    problems |= dict.fromkeys(resaved, "was saved again: only its line endings or its byte order mark differ")
    quotes = None if shown is None else _quotes_in(shown)
    cited = dict(enumerate(report.citations, 1)) if report else {}
    return Verification(
        digest=digest,
        files=[FileProblem(file=name, problem=problem) for name, problem in problems.items()],
        citations=[
            CheckedQuote(
                number=entry.number,
                title=entry.title,
                basis=entry.basis,
                file=entry.quoted_from,
                problems=list(_quote_problems(entry, cited.get(entry.number), files, quotes, reworded)),
            )
            for entry in manifest.citations
        ],
    )


def _changed_files(manifest: Manifest, files: Files) -> Iterator[tuple[str, str]]:
    for name in dict.fromkeys([REPORT_MARKDOWN, REPORT_JSON, *manifest.sha256, *files]):
        if name not in files:
            yield name, "is missing"
        elif (content := files[name]) is None:
            yield name, "is damaged, or is there twice"
        elif name in manifest.sha256 and sha256(content) != manifest.sha256[name]:
            yield name, "was altered: its hash is not the manifest's"
        elif name not in manifest.sha256 and name != MANIFEST:
            yield name, "was added: the manifest does not list it"


def _resaved_files(manifest: Manifest, files: Files) -> Iterator[tuple[str, bytes]]:
    """As they were before Git or an editor on Windows wrote them."""
    for name, digest in manifest.sha256.items():
        content = files.get(name) or b""
        plain = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        if plain != content and sha256(plain) == digest:
            yield name, plain


def _cited_in_changed_lines(written: str, shown: str) -> set[int]:
    """An editor may have trimmed the ends of lines."""
    kept = set(map(str.rstrip, shown.splitlines()))
    changed = [line for line in written.splitlines() if line.rstrip() not in kept]
    return {int(number) for line in changed for number in re.findall(r"\[(\d{1,9})\]", line)}


def _disagreements(
    manifest: Manifest, report: _Report | None, shown: str | None
) -> Iterator[tuple[str, str]]:
    """What is left to see when a file was altered together with its hash."""
    if report is None:
        yield REPORT_JSON, "is not a report"
        return
    if [entry.number for entry in manifest.citations] != list(range(1, len(report.citations) + 1)):
        yield MANIFEST, f"does not list the citations of {REPORT_JSON}"
    if shown is not None and f"\n\n{report.markdown}\n\n" not in shown:
        yield REPORT_MARKDOWN, f"does not say what {REPORT_JSON} says"


def _quote_problems(
    entry: Entry, cited: _Citation | None, files: Files, shown: set[str] | None, reworded: set[int]
) -> Iterator[str]:
    if cited is None:
        yield f"it cannot be read from {REPORT_JSON}"
        return
    is_altered = sha256(cited.quote) != entry.quote_sha256
    if is_altered:
        yield f"its quote in {REPORT_JSON} was altered"
    differing = [name for name in Origin.model_fields if getattr(cited, name) != getattr(entry, name)]
    differing += ["basis"] if cited.verbatim == (entry.basis == "picture") else []
    if differing:
        yield f"{REPORT_JSON} and {MANIFEST} differ in its {', '.join(differing)}"
    if is_altered or (entry.basis == "erased" and not cited.url):
        return
    if (source := _text(files, entry.quoted_from or "")) is None:
        yield f"its source {entry.quoted_from} cannot be read"
    elif not cited.quote.strip() or cited.quote not in source:
        yield f"its quote is not in {entry.quoted_from}"
    if shown is not None and f"“{one_line(cited.quote)}” [{entry.number}]" not in shown:
        yield f"its quote in {REPORT_MARKDOWN} was altered"
    elif entry.number in reworded:
        yield f"a line of {REPORT_MARKDOWN} that cites it was altered"


def _quotes_in(markdown: str) -> set[str]:
    """The paragraphs of its block quotes, as a reader sees them."""
    tokens = MarkdownIt("commonmark").parse(markdown)
    return {
        "".join(child.content for child in inner.children or [])
        for outer, inner in zip(tokens, tokens[2:], strict=False)
        if outer.type == "blockquote_open"
    }


def _text(files: Files, name: str) -> str | None:
    content = files.get(name)
    return None if content is None else content.decode(errors="replace")


def _parsed(model: type[Model], content: bytes | None) -> Model | None:
    try:
        return model.model_validate_json((content or b"").removeprefix(codecs.BOM_UTF8))
    except ValidationError:
        return None
