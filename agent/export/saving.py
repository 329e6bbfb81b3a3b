"""A report's files on disk, in the format that a path's suffix names."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from agent.errors import InputError
from agent.export.download import LABELS, Format
from agent.export.exporting import export, offers
from agent.reading.document import Document
from agent.report.report import Report

FORMATS: dict[str, Format] = {f".{format}": format for format in LABELS}
JSON_SUFFIXES = (".json", ".jsonl")
TEXT_SUFFIXES = (".md", ".markdown", ".txt", *JSON_SUFFIXES)  # as it is printed, with links to local files
SUFFIXES = tuple(dict.fromkeys([*FORMATS, *TEXT_SUFFIXES]))


def check_path(path: Path, suffixes: Collection[str] | None = SUFFIXES) -> None:
    """Raises `InputError` now, so that no research is lost to it later. None allows any suffix."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder: add a file name, such as report.pdf.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a pipe or a device: name a file.")
        if suffixes and path.suffix.lower() not in suffixes:
            raise InputError(f"{path} names no format: end it in one of {', '.join(suffixes)}.")
        tempfile.TemporaryFile(dir=real(path).parent).close()
        if path.exists():
            path.open("ab").close()
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}): choose another path.") from None


def check_not_source(path: Path, reports: Iterable[Report]) -> None:
    """Raises `InputError`."""
    read = {each.url.partition("#")[0] for report in reports for each in report.sources}
    if path.exists() and real(path).as_uri() in read:
        raise InputError(f"{path} was not overwritten, since the report has read it: choose another path.")


def real(path: Path) -> Path:
    """`Path.resolve` raises for a link that leads to itself."""
    return Path(os.path.realpath(path))


def save(report: Report, path: Path, cited: Mapping[int, Document]) -> list[Path]:
    """The files that were written: numbered ones for several tables or charts. Raises `InputError`."""
    check_path(path)
    suffix = path.suffix.lower()
    if suffix in TEXT_SUFFIXES:
        text = report.model_dump_json(ensure_ascii=True) if suffix in JSON_SUFFIXES else report.markdown
        contents = [f"{text}\n".encode()]
    else:
        offered = [each for each in offers(report) if each.format == FORMATS[suffix]]
        contents = [export(report, each.format, each.number, cited).content for each in offered]
    if not contents:
        lacking = "chart, and no table of figures to draw" if suffix == ".png" else "table"
        raise InputError(f"{path} was not written, since this report has no {lacking}: ask for one.")
    paths = [numbered(path, number) for number in range(1, len(contents) + 1)] if contents[1:] else [path]
    for each in paths:
        check_not_source(each, [report])
    for each, content in zip(paths, contents, strict=True):
        write_whole(each, content)
    return paths


def numbered(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-{number}")


def write_whole(path: Path, content: bytes) -> None:
    """If it fails, what was at the path is still there."""
    target = real(path)
    draft = target.with_name(f".footnote-{secrets.token_hex(4)}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
