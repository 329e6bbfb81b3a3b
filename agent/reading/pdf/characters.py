"""What only the places of characters tell: the order of right-to-left text, and what is raised."""

import re
import unicodedata
from collections.abc import Sequence

from agent.text.symbol_fonts import RAISED

RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ff\u0620-\u064a\u066e-\u06d5\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_CLASSES = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D", "CS": "S", "ES": "S", "ET": "T"}
# Over those classes, from the right: Latin words with their figures, or one figure with its sign.
_RIGHTWARD = re.compile(r"L[^R]*L|D[DS ]*L(?:[^R]*L)?|T?D(?:S?D)*")
_RAISED = RAISED | str.maketrans("abcdefghijklmnoprstuvwxyz,", "ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ,")


def is_leftward(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def in_reading_order(glyphs: Sequence[str], leftward: bool) -> str:
    """Given from the right. A glyph is a letter with its accents, or a ligature."""
    classes = "".join(_CLASSES.get(unicodedata.bidirectional(glyph[0]), " ") for glyph in glyphs)
    if not leftward:
        first, end = max(classes.find("R"), 0), classes.rfind("R") + 1
        inner = in_reading_order(glyphs[first:end], True)
        return "".join([*reversed(glyphs[end:]), inner, *reversed(glyphs[:first])])
    ordered = list(glyphs)
    for run in _RIGHTWARD.finditer(classes):
        ordered[run.start() : run.end()] = reversed(ordered[run.start() : run.end()])
    return "".join(ordered)


def raised(text: str) -> str:
    """So that it cannot pass for a part of the figure before it. The ending of "1st" and signs stay."""
    if (text.isalpha() and len(text) > 1) or not any(map(str.isalnum, text)):
        return text
    if all(ord(letter) in _RAISED for letter in text):
        return text.translate(_RAISED)
    return f"^{text}" if len(text) == 1 else f"^({text})"
