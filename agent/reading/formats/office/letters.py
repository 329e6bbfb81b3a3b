"""Plain text for letters whose meaning lies in their font or their position."""

from agent.text.symbol_fonts import FONTS, LOWERED, RAISED

_RAISED, _LOWERED = RAISED | str.maketrans("() ", "⁽⁾ "), LOWERED | str.maketrans("() ", "₍₎ ")


def as_shown(text: str, font: str = "", position: str = "") -> str:
    """`position` is empty, or starts with "super" or "sub"."""
    if table := FONTS.get(font.strip("'\" ").lower()):
        text = text.translate(table)
    if not position.startswith(("super", "sub")):
        return text
    sign, small = ("^", _RAISED) if position.startswith("super") else ("_", _LOWERED)
    if all(ord(letter) in small for letter in text):
        return text.translate(small)
    core = text.strip()
    if not any(map(str.isalnum, core)) or (core.isalpha() and len(core) > 1):  # ®, or the end of "2nd"
        return text
    return text.replace(core, sign + (core if len(core) == 1 else f"({core})"))
