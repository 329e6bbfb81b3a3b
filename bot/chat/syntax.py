"""What is exact in a message: its options, its command words and its marks."""

import re
from dataclasses import dataclass, field
from typing import get_args

from agent.export.download import Format
from agent.search.filters import OPERATOR

REFRESH = "refresh"
FORMAT_NAMES: dict[str, Format] = {
    **{each: each for each in get_args(Format)},
    "word": "docx",
    "markdown": "md",
    "excel": "xlsx",
    "chart": "png",
    "bundle": "zip",
}
MARKS = r"""[*_~`|"'“”„‘’«»()\[\]]"""  # what chat clients format or quote with
# A private question in a channel cannot be taken back, so "private-equity" counts and "deep-sea" does not.
_OPTION = re.compile(
    rf"""(?P<opening>[\W_]+)?(?P<word>private(?![^\W_])|deep(?={MARKS}*(?:[\s:：,]|--|$)))
    (?P<closing>{MARKS}*)(?P<colon>\s*(?:[:：]|--(?!\w))(?(opening){MARKS}*))?\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_SHORTCODE = re.compile(r":[\w+'-]+:")
_WORD = re.compile(r"[\u0e00-\u0e7f]{1,5}|[\u3040-\u9fff]{1,3}|\w[\w'’\u0900-\u097f]*")
_QUESTION_MARK = re.compile("[?¿？؟\u037e՞፧‽⁇⁈⁉❓]|(?<=[Ͱ-Ͽ]);")  # Greek writes it as a semicolon
_LINK = re.compile(r"https?://\S+?(?=[?.,!]*(?:\s|$))")
_ONLY_FORMAT = re.compile(r"(?:(?:as|in) (?:an? )?)?(?P<name>pdf|word|markdown|excel|csv)(?: file)?")
_POINTING = re.compile(r"(?:[\s^?？↑⬆☝👆\ufe0f.,:]|point_up(?:_2)?|arrow_up)*")


@dataclass(frozen=True)
class Request:
    text: str
    deep: bool = False
    private: bool = False
    after_options: str = field(default="", compare=False)


def parse(text: str) -> Request:
    """Reads "deep" and "private" at the front. Without a colon or dashes they may be part of the subject."""
    rest, kept, options = text.strip(), "", set()
    while (found := _OPTION.match(rest)) and not _is_name(found):
        options.add(found["word"].lower())
        rest = rest[found.end() :]
        if not (found["colon"] or (found["opening"] or "").endswith(("--", "—"))):
            kept += f"{found['word']} " if found["closing"] else found[0]
    question = "" if options and not any(map(str.isalnum, rest)) else kept + rest
    return Request(question, "deep" in options, "private" in options, rest)


def command_words(text: str) -> str:
    """The message as it would name a command: "*Stop!*" does, and "stop losses" names none."""
    words = re.sub(rf"{MARKS}|,", " ", text.casefold()).strip().lstrip("/->#• ").rstrip(".!?: ").split()
    return " ".join(word for word in words if word != "please")


def is_refresh(text: str) -> bool:
    return command_words(text) == REFRESH


def is_exact(text: str) -> bool:
    """Whether its syntax alone makes it a request for research."""
    request = parse(text)
    return request.deep or request.private or is_refresh(text) or bool(OPERATOR.search(text))


def has_question_mark(text: str) -> bool:
    """In any script. That of a link's query is none."""
    return bool(_QUESTION_MARK.search(_LINK.sub("", text)))


def named_formats(text: str) -> list[Format]:
    """Most languages keep these names. Whether the file is wished for is not settled by them."""
    words = re.findall("[a-z]+", _LINK.sub("", text).casefold())
    return list(dict.fromkeys(FORMAT_NAMES[word] for word in words if word in FORMAT_NAMES))


def only_format(text: str) -> Format | None:
    """It is a format's name and no more, as in "PDF please" and "as a Word file"."""
    found = _ONLY_FORMAT.fullmatch(command_words(text))
    return FORMAT_NAMES[found["name"]] if found and found[0] != "word" else None


def count_words(text: str) -> int:
    """Roughly, in scripts without spaces. An emoji is none, even by its name."""
    return len(_WORD.findall(_SHORTCODE.sub(" ", text)))


def is_bare(text: str) -> bool:
    """It says nothing, or only points upwards."""
    return bool(_POINTING.fullmatch(text))


def _is_name(option: re.Match[str]) -> bool:
    """As in "Deep Impact". A "Private Ryan" still goes by DM, since the opposite mistake cannot be undone."""
    return option[0].rstrip() == "Deep" and option.string[option.end() :][:1].isupper()
