"""Which files belong to a corpus."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

from agent.reading.file_kinds import CLUTTER, DOCUMENT, is_document
from agent.search.corpus import export_layout

# Kubernetes mounts each file of a volume as a link into a folder with such a name.
MOUNTED = re.compile(r"\.\.\d{4}_[\d_.]+")
# Sphinx adds a second copy of each page, and indexes that mention everything and say nothing.
SPHINX_MARKS = {"searchindex.js", "objects.inv"}
SPHINX_EXTRAS = re.compile(r"_sources|_static|(genindex(-.+)?|py-modindex|search)\.html")


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    stamp: str = ""  # differs once the file has changed
    size: int = 0
    problem: str | None = None  # why it cannot be opened
    is_export: bool = False  # a Slack export, as a folder or a zip, is indexed as one file
    parts: int = 1  # how many files were looked at for its stamp

    @property
    def url(self) -> str:
        return self.path.as_uri()

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="replace")


def corpus_files(path: Path, roots: Sequence[Path]) -> Iterator[CorpusFile]:
    """The documents at or under `path`, which is one of `roots` or lies in one."""
    try:
        if path.is_symlink():  # it could make any file of this machine readable for everyone who may ask
            target = Path(os.path.realpath(path))
            if not any(target.is_relative_to(root) for root in roots):
                yield CorpusFile(
                    path, problem="it is a link out of the corpus, so add its target as a corpus"
                )
                return
            if not _belongs(target, roots):
                return
        status = path.stat()
        if S_ISREG(status.st_mode):
            stamp = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            if path.suffix.lower() == ".zip":
                if path in roots or export_layout.holds_export(path, stamp):
                    yield CorpusFile(path, stamp, status.st_size, is_export=True)
            elif is_document(path) or (
                path in roots and not path.suffix and not CLUTTER.fullmatch(path.name)
            ):
                yield CorpusFile(path, stamp, status.st_size)
        elif path.is_dir() and not path.is_symlink():
            names = sorted(entry.name for entry in path.iterdir())
            if export_layout.is_export(path, names):
                stamp, parts = export_layout.stamp_of(path)
                yield CorpusFile(path, stamp, size=parts, is_export=True, parts=parts)
                names = [name for name in names if not export_layout.is_part(path / name)]
            for name in _wanted(names, path):
                yield from corpus_files(path / name, roots)
    except OSError as error:
        yield CorpusFile(path, problem=describe(error))


def describe(error: OSError) -> str:
    return (error.strerror or "it could not be opened").lower()


def _belongs(target: Path, roots: Sequence[Path]) -> bool:
    """Whether a link's target would belong to the corpus under its own name."""
    ways = [target.relative_to(root).parts for root in roots if target.is_relative_to(root)]
    is_shown = any(all(MOUNTED.fullmatch(p) or not CLUTTER.fullmatch(p) for p in way) for way in ways)
    return is_shown and is_document(target)


def _wanted(names: list[str], folder: Path) -> Iterator[str]:
    is_sphinx_build = SPHINX_MARKS.issubset(names)
    for name in names:
        if CLUTTER.fullmatch(name) or (is_sphinx_build and SPHINX_EXTRAS.fullmatch(name)):
            continue
        if DOCUMENT.fullmatch(name) or name.lower().endswith(".zip") or (folder / name).is_dir():
            yield name
