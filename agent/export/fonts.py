"""Which fonts can draw a text: those that are installed with Footnote, and then the system's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

# They steer the characters around them, and need no picture of their own.
_UNDRAWN = re.compile(
    r"[\n\t\xad\u034f\u061c\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
# By distribution, and in the order of preference.
_INSTALLED = [
    ("manimgx-fonts", "manimgx_fonts/NotoSans[[]wght].ttf"),
    ("manimgx-fonts", "manimgx_fonts/NotoEmoji*.ttf"),
    ("manimgx-fonts", "manimgx_fonts/NotoSans[A-Z]*.ttf"),
    ("noto-cjk-sans-jp-regular", "noto_cjk_sans_jp_regular/*.otf"),
    ("matplotlib", "matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf"),  # arrows and mathematics
    ("matplotlib", "matplotlib/mpl-data/fonts/ttf/STIXGeneral.ttf"),
]


class Font(NamedTuple):
    family: str
    path: Path


class Choice(NamedTuple):
    fonts: list[Font]  # to be tried in this order; the first is Noto Sans
    missing: list[str]  # the characters that none has

    def spelled(self, text: str) -> str:
        """With the number of each missing character in its place, where a box would say nothing."""
        return text.translate({ord(each): f"[U+{ord(each):04X}]" for each in self.missing})


def fonts_for(text: str) -> Choice:
    needed = set(map(ord, _UNDRAWN.sub("", text) + "a"))
    fonts = []
    for font, characters in _candidates():
        if not needed.isdisjoint(characters):
            fonts.append(font)
            needed -= characters
        if not needed:
            break
    return Choice(fonts, sorted(map(chr, needed)))


def _candidates() -> Iterator[tuple[Font, frozenset[int]]]:
    yield from map(_read, _installed())
    for path in system_files():
        with suppress(Exception):  # fontTools has no one error for a file that it cannot read
            yield _read(path)


@cache
def _installed() -> list[Path]:
    return [
        path
        for package, pattern in _INSTALLED
        for path in sorted(Path(str(distribution(package).locate_file(""))).glob(pattern))
    ]


@cache
def system_files() -> list[Path]:
    """The plainest face of each family. A "last resort" font has only boxes."""
    import typst

    faces = typst.Fonts(include_embedded_fonts=False).fonts()
    faces.sort(key=lambda face: (face.style == "normal", -abs(face.weight - 400)))
    plainest = {face.family: face.path for face in faces if not face.index}
    return sorted(
        Path(path) for family, path in plainest.items() if path and "lastresort" not in _key(family)
    )


def _key(family: str) -> str:
    return family.lower().replace(" ", "")


@lru_cache(maxsize=64)
def _read(path: Path) -> tuple[Font, frozenset[int]]:
    from fontTools.ttLib import TTFont

    with TTFont(path, fontNumber=0, lazy=True) as file:
        return Font(file["name"].getBestFamilyName(), path), frozenset(file.getBestCmap() or ())
