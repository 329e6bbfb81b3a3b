"""Where on its page a quote is printed."""

import ctypes
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import takewhile

import pypdfium2
import pypdfium2.raw as pdfium

Box = tuple[float, float, float, float]  # left, top, width and height, in per cent of the page
GRID = 100_000
SHORTEST_PIECE = 4  # letters; a shorter piece of a quote could be anywhere


def locate(content: bytes, number: int, before: str, quote: str, after: str) -> tuple[float, list[Box]]:
    """The page's height over its width, and the quote's lines. The text around it tells occurrences apart."""
    with closing(pypdfium2.PdfDocument(content)) as pdf:
        page = pdf[number - 1]
        text = page.get_textpage()
        printed = [_character(text, index) for index in range(text.count_chars())]
        # Reading a page changes its spaces, hyphens and ligatures, so only letters and digits are compared.
        indexes = [index for index, character in enumerate(printed) for _ in _letters(character)]

        def level(letter: int) -> float:
            left, bottom, _, _ = text.get_charbox(indexes[letter], loose=True)
            return _shown_at(page, left, bottom)[1]

        boxes = []
        for start, end in _runs("".join(map(_letters, printed)), level, before, quote, after):
            first, last = indexes[start], indexes[end - 1]
            while first and _is_sign_in(quote, printed[first - 1]):
                first -= 1
            while last + 1 < len(printed) and _is_sign_in(quote, printed[last + 1]):
                last += 1
            count = text.count_rects(first, last - first + 1)
            boxes += [_box(page, *text.get_rect(each)) for each in range(count)]
        return page.get_height() / page.get_width(), boxes


def _runs(
    letters: str, level: Callable[[int], float], before: str, quote: str, after: str
) -> Iterator[tuple[int, int]]:
    """The whole quote, or else each of its lines, or else each of their cells."""
    if whole := _occurrences(letters, before, quote, after):
        yield whole[0]
        return
    pieces = [
        (before + quote[: piece.start()], piece[0], quote[piece.end() :] + after)
        for piece in re.finditer(r"[^\n]+" if "\n" in quote else r"[^|]+", quote)
        if len(_letters(piece[0])) >= SHORTEST_PIECE
    ]
    if "\n" in quote:
        for line in pieces:
            yield from _runs(letters, level, *line)
    elif cells := [found for cell in pieces if (found := _occurrences(letters, *cell))]:
        # A table may be drawn column by column, so a cell that recurs is taken from beside the rarest.
        row, taken = level(min(cells, key=len)[0][0]), list[tuple[int, int]]()
        for found in cells:
            taken.append(min(found, key=lambda run: (int(abs(level(run[0]) - row)), run in taken)))
        yield from taken


def _occurrences(letters: str, before: str, quote: str, after: str) -> list[tuple[int, int]]:
    """First those whose surroundings fit best."""
    wanted, left, right = _letters(quote), _letters(before)[::-1], _letters(after)

    def likeness(start: int) -> int:
        return _alike(left, letters[:start][::-1]) + _alike(right, letters[start + len(wanted) :])

    starts = [found.start() for found in re.finditer(f"(?={wanted})", letters)] if wanted else []
    return [(start, start + len(wanted)) for start in sorted(starts, key=likeness, reverse=True)]


def _alike(one: str, other: str) -> int:
    """For how many characters from their start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _character(text: pypdfium2.PdfTextPage, index: int) -> str:
    code = pdfium.FPDFText_GetUnicode(text, index)
    return chr(code) if code <= 0x10FFFF else ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _is_sign_in(quote: str, character: str) -> bool:
    return bool(character.strip()) and not character.isalnum() and character in quote


def _box(page: pypdfium2.PdfPage, left: float, bottom: float, right: float, top: float) -> Box:
    """As the page is shown: cropped and turned."""
    margin = min(top - bottom, right - left) / 5
    corners = [_shown_at(page, left - margin, top + margin), _shown_at(page, right + margin, bottom - margin)]
    (x, far_x), (y, far_y) = map(sorted, zip(*corners, strict=True))
    return x, y, far_x - x, far_y - y


def _shown_at(page: pypdfium2.PdfPage, x: float, y: float) -> tuple[float, float]:
    across, down = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDF_PageToDevice(page, 0, 0, GRID, GRID, 0, x, y, across, down)
    return across.value * 100 / GRID, down.value * 100 / GRID
