"""Edits of a page that leave its cited sentences as they are."""

import re
from dataclasses import dataclass
from random import Random

from lxml.html import HtmlElement, tostring
from lxml.html.builder import BODY, DIV, HTML, STRONG, TITLE, P

from benchmarks.watches.page import Markup, NotApplicable, change_text, tidy
from benchmarks.watches.wording import paraphrased

NOTICES = [
    "Winter sale: 40% off until 31 January 2027! Join 12,000 readers.",
    "We use cookies. By staying you accept the policy of 4 March 2026.",
    "Advertisement: Acme Cloud costs $9 a month, says founder Jane Miller.",
    "Last updated on 24 December 2026. 18,204 views.",
]


@dataclass
class Scene:
    markup: Markup
    cited: list[str]  # every quoted sentence
    target: str  # the one that edits gather around
    stranger: str  # a paragraph of another page
    random: Random
    new_page: bytes = b""  # that the searches find from now on

    @property
    def home(self) -> HtmlElement:
        return self.markup.holders(self.target)[0]

    def uncited(self) -> list[HtmlElement]:
        quotes, blocks = list(map(tidy, self.cited)), self.markup.blocks
        return [block for block, text in blocks.items() if not any(q in text or text in q for q in quotes)]


def banner(scene: Scene) -> None:
    scene.markup.root.body.insert(0, DIV(scene.random.choice(NOTICES), {"class": "top-banner"}))


def advertisement(scene: Scene) -> None:
    scene.home.addprevious(P(scene.random.choice(NOTICES)))


def inserted_paragraph(scene: Scene) -> None:
    scene.random.choice([scene.home.addprevious, scene.home.addnext])(P(scene.stranger))


def inserted_sentence(scene: Scene) -> None:
    scene.markup.rewrite(scene.target, f"{scene.target} {scene.random.choice(NOTICES)}")


def reordered_paragraphs(scene: Scene) -> None:
    parent = scene.home.getparent()
    places = [at for at, child in enumerate(parent) if child.tag == scene.home.tag]
    if len(places) < 2 or scene.home.tag in ("td", "th"):
        raise NotApplicable
    children = list(parent)
    for at, child in zip(
        places, scene.random.sample([children[at] for at in places], len(places)), strict=True
    ):
        children[at] = child
    parent[:] = children


def removed_paragraph(scene: Scene) -> None:
    if not (siblings := [block for block in scene.uncited() if block.getparent() is scene.home.getparent()]):
        raise NotApplicable
    scene.random.choice(siblings).drop_tree()


def other_numbers(scene: Scene) -> None:
    def raised(text: str) -> str:
        return re.sub(r"\d+", lambda number: str(int(number[0]) + 1), text)

    if not [block for block in scene.uncited() if change_text(block, raised)]:
        raise NotApplicable


def new_markup(scene: Scene) -> None:
    home = scene.home
    first, _, rest = tidy(home.text_content()).partition(" ")
    strong = STRONG(first)
    strong.tail = f"\n   {rest}"
    home.text, home[:] = None, [strong]
    home.set("class", "copy-v2")
    wrapper = DIV({"class": "block"})
    if home.tag == "p":
        home.addprevious(wrapper)
        wrapper.append(home)


def mirror(scene: Scene) -> None:
    scene.new_page = bytes(scene.markup)


def reworded_copy(scene: Scene) -> None:
    paragraphs = (P(paraphrased(sentence, scene.random)) for sentence in scene.cited)
    scene.new_page = tostring(HTML(TITLE(scene.markup.root.findtext(".//title", "")), BODY(*paragraphs)))


def unrelated_page(scene: Scene) -> None:
    scene.new_page = tostring(HTML(BODY(P(scene.stranger))))


NEW_PAGES = [mirror, reworded_copy, unrelated_page]
AROUND_THE_FACTS = [
    banner,
    advertisement,
    inserted_paragraph,
    inserted_sentence,
    reordered_paragraphs,
    removed_paragraph,
    other_numbers,
    new_markup,
]
