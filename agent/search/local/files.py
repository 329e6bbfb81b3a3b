"""Which files belong to a corpus."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

ASSETS = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|avif|heic|ico|bmp|tiff?|psd|mp[34]|m4a|wav|ogg|flac|webm|mov|avi|mkv"
    r"|[cm]?js|map|s?css|less|wasm|woff2?|[ot]tf|eot|zip|t?gz|bz2|xz|zst|7z|rar|tar|whl|jar|iso|dmg"
    r"|pyc|so|dll|exe|bin|o|class|db(-wal|-shm)?|sqlite3?|inv|doctree|pickle|lock|tmp|bak|swp)$",
    re.IGNORECASE,
)
# Hidden files, editors' backups, Office's lock files, and what package managers and zip tools leave.
CLUTTER = re.compile(r"\..*|~\$.*|.*~|desktop\.ini|node_modules|__pycache__|__MACOSX")
# Sphinx adds a second copy of each page, and indexes that mention everything and say nothing.
SPHINX_MARKS = {"searchindex.js", "objects.inv"}
SPHINX_EXTRAS = re.compile(r"_sources|_static|(genindex(-.+)?|py-modindex|search)\.html")


@dataclass(frozen=True)
class CorpusFile:
    path: Path
    stamp: str = ""  # differs once the file has changed
    size: int = 0
    problem: str | None = None  # why it cannot be opened

    @property
    def url(self) -> str:
        return self.path.as_uri()


def corpus_files(path: Path, roots: Sequence[Path]) -> Iterator[CorpusFile]:
    """The documents at or under `path`, which is one of `roots` or lies in one."""
    try:
        # A link could make any file of this machine readable for everyone who may ask.
        if path.is_symlink() and not any(Path(os.path.realpath(path)).is_relative_to(root) for root in roots):
            yield CorpusFile(path, problem="it is a link out of the corpus, so add its target as a corpus")
            return
        status = path.stat()
        if S_ISREG(status.st_mode):
            stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
            yield CorpusFile(path, stamp, status.st_size)
        elif path.is_dir() and not path.is_symlink():
            for name in _wanted(sorted(entry.name for entry in path.iterdir()), path):
                yield from corpus_files(path / name, roots)
    except OSError as error:
        yield CorpusFile(path, problem=describe(error))


def describe(error: OSError) -> str:
    return (error.strerror or "it could not be opened").lower()


def _wanted(names: list[str], folder: Path) -> Iterator[str]:
    is_sphinx_build = SPHINX_MARKS.issubset(names)
    for name in names:
        if CLUTTER.fullmatch(name) or (is_sphinx_build and SPHINX_EXTRAS.fullmatch(name)):
            continue
        if not ASSETS.search(name) or (folder / name).is_dir():
            yield name
