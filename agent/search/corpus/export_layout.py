"""Where the files of a Slack export lie, in a folder or in its zip."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

from agent.errors import InputError
from agent.reading.file_kinds import CLUTTER
from agent.reading.limits import MAX_BYTES

LISTS = frozenset({"channels.json", "groups.json", "dms.json", "mpims.json", "users.json"})
DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
MAX_UNPACKED_BYTES = 1_000_000_000

Files = dict[PurePosixPath, Callable[[], bytes]]  # how to read each, by its path in the folder or zip


def is_export(folder: Path, names: Collection[str]) -> bool:
    """One that has lost its channels.json is an export too, or its DMs would be read as plain JSON."""
    if LISTS.isdisjoint(names):
        return False
    has_days = (DAY.fullmatch(file.name) for name in names for file in _json_files(folder / name))
    return {"channels.json", "users.json"}.issubset(names) or any(has_days)


def is_part(path: Path) -> bool:
    """Of the export whose folder it lies in. Other documents may stand beside these."""
    if path.suffix == ".json" or path.name == "__uploads":
        return True
    names = [file.name for file in _json_files(path)]
    return bool(names) and not is_export(path, [each.name for each in path.iterdir()])


@lru_cache(maxsize=256)
def holds_export(archive: Path, stamp: str) -> bool:
    with suppress(BadZipFile, OSError, ValueError, NotImplementedError), ZipFile(archive) as opened:
        names = {name.replace("\\", "/").rpartition("/")[2] for name in opened.namelist()}
        return not LISTS.isdisjoint(names) and any(map(DAY.fullmatch, names))
    return False


def stamp_of(folder: Path) -> tuple[str, int]:
    """What differs once any of its files has changed, and how many they are."""
    total = count = 0
    for file in _entries(folder):  # a sum needs neither their order nor a list of them
        status = file.stat()
        stamp = f"{file.path}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        total += int.from_bytes(hashlib.sha256(os.fsencode(stamp)).digest())
        count += 1
    return f"{total:x}", count


@contextmanager
def opened(path: Path) -> Iterator[Files]:
    """Its JSON files. Raises `InputError` for a zip that is too large, before anything is unpacked."""
    if path.is_dir():
        files = (Path(file.path) for file in _entries(path))
        yield {_spelt(file.relative_to(path).as_posix()): partial(_read, file) for file in files}
        return
    with ZipFile(path) as archive:
        members = {
            name: member
            for member in archive.infolist()
            if (name := _spelt(member.filename)).suffix == ".json"
            and not any(map(CLUTTER.fullmatch, name.parts))
        }
        sizes = [member.file_size for member in members.values()]
        if sum(sizes) > MAX_UNPACKED_BYTES or max(sizes, default=0) > MAX_BYTES:
            raise InputError(
                f"its messages unpack to over {MAX_UNPACKED_BYTES // 10**6:,} MB, or one file to over "
                f"{MAX_BYTES // 10**6} MB, so export a shorter time"
            )
        yield {name: partial(archive.read, member) for name, member in members.items()}


def _read(file: Path) -> bytes:
    if file.stat().st_size > MAX_BYTES:
        raise ValueError("too large")
    return file.read_bytes()


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    yield from _json_files(folder)
    for each in folder.iterdir():
        yield from () if CLUTTER.fullmatch(each.name) else _json_files(each)


def _json_files(folder: Path) -> Iterator[os.DirEntry[str]]:
    """No links, which could lead out of the corpus or to a private channel."""
    if not folder.is_symlink():
        with suppress(OSError), os.scandir(folder) as entries:
            for each in entries:
                if (
                    each.name.endswith(".json")
                    and each.name[0] != "."
                    and each.is_file(follow_symlinks=False)
                ):
                    yield each


def _spelt(name: str) -> PurePosixPath:
    """A zip may not say that its names are UTF-8, and macOS takes their accents apart."""
    name = unicodedata.normalize("NFC", name)
    with suppress(UnicodeError):
        name = name.encode("cp437").decode()
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))
