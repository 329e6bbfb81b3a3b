"""Writes into the text what only its typesetting says: formulas, raised and lowered text, struck-out text."""

import re
from collections.abc import Iterator

from agent.reading.html.tree import Element, settable, text_of
from agent.text.sentences import sentence_spans
from agent.text.symbol_fonts import LOWERED, RAISED

SIGNED_NUMBER = re.compile(r"[-−–+]?[0-9]+[-−+]?")
ONE_TERM = re.compile(r"[-−]?(?:\d+(?:\.\d+)?|[^\W\d]+|\S)|\([^()]*\)")
LONGEST_SCRIPT = 30  # a longer one is small print
STRUCK = (
    "descendant::*[self::del or self::s or self::strike or contains(@style, 'line-through')"
    " or contains(concat(' ', @class, ' '), ' line-through ')]"
)


def spell_out(root: Element) -> None:
    for formula in root.xpath("descendant::math[not(ancestor::math)]"):
        formula.text = settable(" ".join(_linear(formula).split()))
        del formula[:]
    for script in reversed(list(root.iter("sup", "sub"))):  # the inner ones first
        _mark_script(script)
    struck = root.xpath(STRUCK)
    done: set[Element] = set()
    for element in struck:
        if element not in done:
            done.update(element.iter())
            for holder, place in _texts(element):
                setattr(holder, place, _struck_out(settable(getattr(holder, place))))


def _texts(element: Element) -> Iterator[tuple[Element, str]]:
    """Where the text inside it is held, in order."""
    for text in element.xpath("descendant::text()[normalize-space()]"):
        yield text.getparent(), "tail" if text.is_tail else "text"


def _struck_out(text: str) -> str:
    """Sentence by sentence, so that none can be quoted without its mark."""
    parts: list[str] = []
    done = 0
    for start, end in sentence_spans(text):
        parts += (text[done:start], f"~~{text[start:end]}~~")
        done = end
    return "".join(parts) + text[done:]


def _mark_script(script: Element) -> None:
    text, before = text_of(script).strip(), _character_before(script)
    if len(text) > LONGEST_SCRIPT or not re.match(r"[-−–+(]?\w", text):
        return  # or a mark that cannot be misread, such as [1] or ®
    is_raised, places = script.tag == "sup", list(_texts(script))
    if SIGNED_NUMBER.fullmatch(text) and not (is_raised and before.isdigit()):
        for holder, place in places:
            digits = settable(getattr(holder, place)).translate(RAISED if is_raised else LOWERED)
            setattr(holder, place, digits)
    elif before.strip() and not (before.isdigit() and text.isalpha() and len(text) > 1):  # not "21st"
        opening, closing = ("", "") if ONE_TERM.fullmatch(text) else "()"
        first, last = places[0], places[-1]
        setattr(*first, ("^" if is_raised else "_") + opening + settable(getattr(*first)).lstrip())
        setattr(*last, re.sub(r"(?<=\S)(?=\s*\Z)", closing, settable(getattr(*last))))


def _character_before(element: Element) -> str:
    while (parent := element.getparent()) is not None:
        if (previous := element.getprevious()) is not None:
            return (previous.tail or text_of(previous))[-1:]
        if parent.text or parent.tag not in ("a", "span", "b", "i", "em", "strong", "font", "small"):
            return (parent.text or "")[-1:]
        element = parent
    return ""


def _linear(node: Element) -> str:
    """MathML as one would type it: (a+b)/2, 10^5, x_i."""
    if node.tag == "mphantom":
        return ""
    if not len(node):
        return " " if node.tag == "mspace" else (node.text or "").strip("" if node.tag == "mtext" else None)
    parts = [_linear(child) for child in node]
    match node.tag, parts:
        case "mfrac", [above, below]:
            is_binomial = re.fullmatch(r"0[a-z]*", node.get("linethickness", ""))
            return f"{above} choose {below}" if is_binomial else f" {_term(above)}/{_term(below)} "
        case "msup" | "mover", [base, above]:
            return f"{_term(base)}^{_term(above)} " if above not in "^¯~˙→′″" else base + above
        case "msub" | "munder", [base, below]:
            return f"{_term(base)}_{_term(below)} "
        case "msubsup" | "munderover", [base, below, above]:
            return f"{_term(base)}_{_term(below)}^{_term(above)} "
        case "mroot", [base, degree]:
            return f"{_term(base)}^(1/{_term(degree)})"
        case "msqrt", _:
            return f"√({''.join(parts).strip()})"
        case "mfenced", _:
            return f"{node.get('open', '(')}{', '.join(parts)}{node.get('close', ')')}"
        case "mtable", _:
            return f"[{'; '.join(parts)}]"
        case "mtr" | "mlabeledtr" | "mmultiscripts", _:
            return ", ".join(filter(None, parts))
    return (node.text or "").strip() + "".join(
        part + (child.tail or "").strip() for part, child in zip(parts, node, strict=True)
    )


def _term(text: str) -> str:
    text = text.strip()
    return text if not text or ONE_TERM.fullmatch(text) else f"({text})"
