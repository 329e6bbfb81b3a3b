"""Parses markup, and removes what a person who opens the page would not see."""

import re

from lxml import etree

Element = etree._Element

UNSEEN_TAGS = (
    *("script", "style", "template", "svg", "canvas", "iframe", "object", "embed", "video", "audio", "head"),
    *("select", "datalist", "textarea", "title", "noframes", "annotation", "annotation-xml", "rp", "rt"),
)
HIDING_STYLE = re.compile(
    r"""(?:^|[;\s])(?:
        display\s*:\s*none | visibility\s*:\s*(?:hidden|collapse) | color\s*:\s*transparent
      | (?:left|top|right|text-indent|margin-left)\s*:\s*-\d{4} | clip\s*:\s*rect\(\s*[01](?:px)?[ ,]
      | transform\s*:\s*scale\(0\)
      | (?:max-)?(?:height|width)\s*:\s*[01](?:px)?\s*;.*overflow\s*:\s*hidden
      | overflow\s*:\s*hidden.*[;\s](?:max-)?(?:height|width)\s*:\s*[01](?:px)?\s*(?:;|$)
    )""",
    re.VERBOSE,
)
# These also start a fade-in or close the gaps in a layout, so they hide only an element's own text.
FADING_STYLE = re.compile(
    r"(?:^|[;\s])(?:opacity\s*:\s*0|font-size\s*:\s*(?:0[a-z%]*|1p[xt]))(?:\.0+)?\s*(?:[;!]|$)"
)
HIDING_CLASSES = {"hidden", "d-none", "sr-only", "visually-hidden", "screen-reader-text", "headerlink"}
SHOWN_ON_WIDE_SCREENS = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
COLOUR = re.compile(r"(?:^|[;\s])(color|background(?:-color)?)\s*:\s*([^;!]+)")


def parse_markup(markup: str) -> Element:
    # Browsers read on past these end tags, and libxml2 does not.
    content = re.sub(rb"(?i)</(?:body|html)\s*>", b"", markup.encode(errors="replace"))
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    root = etree.fromstring(content, parser) if content.strip() else None
    return etree.Element("html") if root is None else root


def text_of(element: Element) -> str:
    if len(element) == 0:
        return element.text or ""
    return str(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


def remove_unseen(root: Element) -> None:
    sheet = " ".join(style.text or "" for style in root.iter("style"))
    _rescue_body(root)
    etree.strip_elements(root, *UNSEEN_TAGS, with_tail=False)
    styled = [element for element in root.xpath("//@style/..") if _is_styled_away(element)]
    marked = root.xpath("//@hidden[. != 'until-found']/..")
    for element in (*styled, *marked, *_hidden_by_name(root, sheet)):
        if not _is_revealed_on_load(element):
            element.tag = "template"
    etree.strip_elements(root, "template", with_tail=False)


def _rescue_body(root: Element) -> None:
    """After an unknown tag in the head, libxml2 can leave the whole page in there."""
    for head in root.findall("head"):
        if next(head.iter("body", "div", "p"), None) is not None:
            head.tag = "div"


def _is_styled_away(element: Element) -> bool:
    style = element.get("style", "").lower()[:1000]
    if HIDING_STYLE.search(style):
        return True
    if FADING_STYLE.search(style):
        return not (
            len(element) and ("transform" in style or "font-size" in style) and not _own_text(element)
        )
    colours = {name[0]: _colour(value) for name, value in COLOUR.findall(style)}
    return "c" in colours and colours["c"] == colours.get("b", _backdrop(element))


def _own_text(element: Element) -> str:
    return (element.text or "").strip()


def _colour(value: str) -> str:
    value = value.replace(" ", "")
    return "white" if value in ("#fff", "#ffffff", "rgb(255,255,255)") else value


def _backdrop(element: Element) -> str | None:
    """White, unless a class or a style on the way up may have painted it."""
    painted = any(
        "class" in box.attrib or "bgcolor" in box.attrib or "background" in box.get("style", "")
        for box in (element, *element.iterancestors())
    )
    return None if painted else "white"


def _hidden_by_name(root: Element, sheet: str) -> list[Element]:
    selectors = _hiding_selectors(sheet)
    names = HIDING_CLASSES | {selector[1:] for selector in selectors if selector[0] == "."}
    classes = root.xpath("//@class")
    hiding = {
        value
        for value in set(classes)
        if not names.isdisjoint(value.split()) and not SHOWN_ON_WIDE_SCREENS.search(value)
    }
    found = [value for value in classes if value in hiding]
    if any(selector[0] == "#" for selector in selectors):
        found += [value for value in root.xpath("//@id") if f"#{value}" in selectors]
    return [value.getparent() for value in found]


def _hiding_selectors(sheet: str) -> set[str]:
    """Plain class and id selectors that the page's own style sheets hide, and nowhere show again."""
    hidden: set[str] = set()
    shown: set[str] = set()
    depth = 0
    for rule in re.sub(r"(?s)/\*.*?(?:\*/|$)", "", sheet).split("}"):
        *openers, body = rule.split("{")
        depth += len(openers)
        if openers and (HIDING_STYLE.search(body := body.lower()[:1000]) or _has_no_size(body)):
            if depth == 1:  # not inside a media query
                hidden.update(selector.strip() for selector in openers[-1].split(","))
        elif openers and ("display" in body or "visibility" in body):
            shown.update(re.findall(r"[.#][\w-]+", openers[-1]))
        depth = max(0, depth - 1)
    plain = (re.fullmatch(r"(?:div|span|p)?([.#][\w-]+)", selector) for selector in hidden)
    return {match[1] for match in plain if match} - shown


def _has_no_size(style: str) -> bool:
    return "font-size" in style and bool(FADING_STYLE.search(style))


def _is_revealed_on_load(element: Element) -> bool:
    """The whole page, hidden until it has loaded, or a part of it that React streams in."""
    return (
        element.tag in ("html", "body", "main")
        or element.get("id", "").startswith("S:")
        or element.find(".//main") is not None
    )
