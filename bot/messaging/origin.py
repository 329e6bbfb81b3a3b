"""How a job remembers the chat message that started it."""

from pydantic import BaseModel

from adapters.chat import Incoming, Origin, Place
from agent.export.download import Format
from agent.question import Question
from storage.jobs import JobRecord


class ChatOrigin(BaseModel):
    incoming: Incoming
    private: bool = False
    repeats: bool = False  # an earlier question, by a button or `refresh`, so it needs no more remarks
    first_id: str = ""  # of the message that asked, once a button's press has taken its place in `incoming`
    place: Place | None = None  # where it is answered, once that thread is open
    link: str = ""  # to that thread
    diverted_to: Place | None = None  # the DM that has the report, since that thread would not take it
    formats: list[Format] = []  # in which the asker wants the report too
    in_public_channel: bool = False  # as the platform had it when this was asked; unknown means no

    @classmethod
    def of(cls, job: JobRecord) -> "ChatOrigin":
        return cls.model_validate_json(job.origin or "")

    @property
    def message(self) -> Incoming:
        return self.incoming.model_copy(update={"id": self.first_id or self.incoming.id})

    @property
    def is_direct(self) -> bool:
        return self.private or self.incoming.kind == "direct"

    @property
    def is_public(self) -> bool:
        """Every full member could read the question and its answer."""
        is_answered_there = self.place and self.place.channel == self.incoming.place.channel
        is_apart = self.is_direct or self.incoming.in_private_thread
        return bool(self.in_public_channel and is_answered_there and not is_apart)

    def was_asked_in(self, channel: str) -> bool:
        return channel in (self.incoming.place.channel, self.place and self.place.channel)

    def job(self, question: Question, *, ready: bool = False) -> JobRecord:
        place = self.incoming.place
        return JobRecord(
            namespace=place.platform,
            thread=self._thread(),
            person=person_key(self.incoming),
            workspace=workspace_key(place),
            question=question,
            origin=self.model_dump_json(exclude={"diverted_to"}),
            message_id=self.message.id,
            ready=ready,
        )

    def _thread(self) -> str:
        if self.place:
            return self.place.key
        place = self.incoming.place
        stays_here = self.incoming.kind == "direct" or (place.thread and not self.private)
        return place.key if stays_here else f"opening:{place.platform}:{self.incoming.id}"


def person_key(origin: Origin) -> str:
    return f"{origin.place.platform}:{origin.person.id}"


def workspace_key(place: Place) -> str:
    return f"{place.platform}:{place.workspace}"


def channel_key(place: Place) -> str:
    return f"{workspace_key(place)}:{place.channel}"


def receipt_key(origin: Origin) -> str:
    return message_key(origin.place, origin.id)


def message_key(place: Place, message_id: str) -> str:
    return f"{workspace_key(place)}:{message_id}"


def deletion_key(place: Place, message_id: str) -> str:
    return f"deleted:{place.platform}:{message_id}"
