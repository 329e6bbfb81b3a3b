"""The files of an evidence bundle: from its zip, the folder that it was unzipped to, or a zip of that."""

import zipfile
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agent.errors import InputError
from agent.export.manifest import MANIFEST, MAX_BYTES, MAX_FILES, REPORT_JSON, REPORT_MARKDOWN

_ADDED_BY_SYSTEMS = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
_GIVE_THE_WHOLE = "give a bundle's zip or folder, or check a text's claims with `footnote verify - < FILE`"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


class _Member(NamedTuple):
    path: PurePosixPath
    size: int
    read: Callable[[], bytes | None]


def unpacked(path: Path) -> dict[str, bytes | None]:
    """By their names in the bundle, with None for one that is damaged. Raises `InputError`."""
    if not path.exists():
        raise InputError(f"{path} does not exist: give the path of an evidence bundle.")
    if path.is_dir():
        found = list(islice(path.rglob("*"), MAX_FILES + 1))
        _check_size(path, len(found), 0)
        return _read(path, [_in_folder(path, each) for each in found if each.is_file()])
    _check_size(path, 1, path.stat().st_size)
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            cure = "download it again" if path.suffix.lower() == ".zip" else _GIVE_THE_WHOLE
            raise InputError(f"{path} is not a zip file, or is cut short: {cure}.") from None
        return _read(path, [_in_zip(path, archive, each) for each in archive.infolist()])


def foreign(path: Path) -> InputError:
    return InputError(f"{path} is not an evidence bundle: make one with `footnote ask … -o bundle.zip`.")


def _in_folder(folder: Path, file: Path) -> _Member:
    return _Member(PurePosixPath(file.relative_to(folder).as_posix()), file.stat().st_size, file.read_bytes)


def _in_zip(path: Path, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> _Member:
    name = info.filename.replace("\\", "/")  # as PowerShell writes them
    read = partial(_inflated, path, archive, info)
    return _Member(PurePosixPath("" if name.endswith("/") else name), info.file_size, read)


def _inflated(path: Path, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes | None:
    # Only with these methods does zipfile stop at the size that it is asked for.
    if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{path} is encrypted or unusually compressed: unzip it, and give the folder.")
    try:
        with archive.open(info) as file:
            return file.read(info.file_size)
    except _DAMAGE:
        return None


def _read(path: Path, members: Sequence[_Member]) -> dict[str, bytes | None]:
    _check_size(path, len(members), sum(each.size for each in members))
    members = [each for each in members if each.path.name and not _is_clutter(each.path)]
    roots = {each.path.parent for each in members if each.path.name in (MANIFEST, REPORT_JSON)}
    if not roots:
        raise foreign(path)
    if len(roots) > 1:
        raise InputError(f"{path} holds several reports or manifests: give the folder of one bundle.")
    (root,) = roots
    files: dict[str, bytes | None] = {}
    for each in members:
        name = str(each.path.relative_to(root)) if root in each.path.parents else f"../{each.path}"
        files[name] = None if name in files else each.read()  # programs differ in which of two they show
    if MANIFEST not in files and REPORT_MARKDOWN not in files:
        raise foreign(path)
    return files


def _is_clutter(path: PurePosixPath) -> bool:
    return path.name.startswith("._") or not _ADDED_BY_SYSTEMS.isdisjoint(map(str.lower, path.parts))


def _check_size(path: Path, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise InputError(
            f"{path} is too large for an evidence bundle, which has at most {MAX_BYTES // 10**6} MB "
            f"in {MAX_FILES:,} files: check that it is the right one."
        )
