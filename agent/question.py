"""What is asked, and what the thread remembers."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel

from agent.audience import Reach
from agent.errors import InputError
from agent.report.ledger import Ledger
from agent.report.report import Report
from agent.search.filters import split_filters

MAX_QUESTION_LENGTH = 4000
MAX_FILES = 10  # of a question, and in a chat again of other messages
MAX_FILE_BYTES = 25_000_000
# A terminal's whole escape sequences, and control characters other than white space.
CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]")


class Remark(BaseModel):
    """A message of a colleague or an app: in the thread before the question, forwarded, or linked."""

    author: str
    text: str
    author_id: str = ""  # since names change, and two people can share one
    url: str = ""  # its permalink
    message_id: str = ""  # as the platform names it when it is deleted
    said_at: datetime | None = None
    has_files: bool = False


def words_by_address(remarks: list[Remark]) -> dict[str, str]:
    """None of a message with files, since its text is not all that it said."""
    with_files = {each.url for each in remarks if each.has_files}
    return {each.url: "" if each.url in with_files else each.text for each in remarks if each.url}


class File(BaseModel):
    name: str
    content: bytes = b""
    problem: str | None = None  # why its content could not be had
    posted_in: str = ""  # the permalink of an earlier message, if it did not come with the question

    @classmethod
    def at(cls, path: Path) -> Self:
        try:
            return cls(name=path.name, content=path.read_bytes())
        except OSError as error:
            raise InputError(f"The file {path} cannot be read ({error.strerror}): check its path.") from None


class Question(BaseModel):
    text: str
    task: Literal["research", "deep", "verify", "recheck"] = "research"
    remarks: list[Remark] = []
    is_new_topic: bool = False  # the earlier reports of its thread set no limits for it
    use_corpus: bool = True
    use_model: bool = True
    reach: Reach = Reach()
    instructions: str = ""  # that an admin has set for the channel
    language: str = ""  # of the answer, likewise


class Memory(BaseModel):
    """What a follow-up starts from: the latest reports, oldest first, and their evidence."""

    version: Literal[1] = 1
    reports: list[Report] = []
    ledger: Ledger = Ledger()


def checked_question(text: str) -> str:
    """The text of a question, tidied. Raises `InputError` if it cannot be one."""
    text = CONTROLS.sub("", text).encode(errors="replace").decode().strip()
    if not any(character.isalnum() for character in text):
        raise InputError("The question is empty: say what you would like to have researched.")
    if len(text) > MAX_QUESTION_LENGTH:
        raise InputError(
            f"The question has {len(text):,} characters and the limit is {MAX_QUESTION_LENGTH:,}: "
            "shorten it, or attach the long part as a file."
        )
    split_filters(text, date.today())  # a filter that makes no sense is refused before there is a job
    return text
