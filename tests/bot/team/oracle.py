"""Who may be told what, written from the table of audiences. It imports nothing of the product."""

from dataclasses import dataclass, field

MEMBERS, GUESTS = ["ada", "bob", "cy"], ["gus", "hal"]


@dataclass
class Room:
    is_public: bool
    is_shared: bool
    is_listed: bool
    people: set
    has_bot: bool = True


@dataclass(frozen=True)
class Asking:
    """With no channel, it comes from the API."""

    person: str = ""
    channel: str = ""
    thread: str = ""
    private: bool = False

    @property
    def dm(self):
        return f"dm-{self.person}"

    @property
    def is_direct(self):
        return self.private or self.channel == self.dm

    @property
    def answered_in(self):
        return (self.dm, "") if self.is_direct else (self.channel, self.thread)


@dataclass
class Said:
    kind: str  # message, question, correction, workspace correction or private correction
    by: Asking
    id: str
    is_erased: bool = False
    may_be_erased: bool = False  # somebody else had its thread forgotten
    is_corrected: bool = False  # a question, which then goes with the correction
    given_to: set = field(default_factory=set)  # threads that got it other than from the index


class Oracle:
    def __init__(self, rooms):
        self.rooms, self.said = rooms, {}

    def allowed(self, asking):
        return {word for word, said in self.said.items() if not said.is_erased and self._may(asking, said)}

    def owed(self, asking):
        """The messages that a model gets if it asks for them."""
        here = self.rooms.get(asking.channel)
        has_guests = not asking.is_direct and here and here.people & set(GUESTS)
        channels = self._channels(asking) & ({asking.channel} if has_guests else set(self.rooms))
        return {word for word in self.indexed() if self.said[word].by.channel in channels}

    def indexed(self):
        return {
            word
            for word, said in self.said.items()
            if said.kind == "message" and not (said.is_erased or said.may_be_erased)
            if self._is_read(said.by.channel)
        }

    def not_to_be_stored(self):
        """A question is left out: what a model wrote of it in a colleague's run may stay."""
        return {
            word
            for word, said in self.said.items()
            if (said.is_erased and said.kind != "question")
            or (said.kind == "message" and not (self._is_read(said.by.channel) or said.given_to))
        }

    def for_the_web(self, asking):
        """Only what was typed as a question in that thread."""
        return {
            word
            for word, said in self.said.items()
            if said.kind == "question" and asking.answered_in in said.given_to
        }

    def _may(self, asking, said):
        if asking.answered_in in said.given_to:
            return True
        is_own = asking.is_direct and asking.person == said.by.person
        is_here = said.by.channel in (asking.channel, asking.answered_in[0])
        match said.kind:
            case "message":
                return said.by.channel in self._channels(asking)
            case "question" if said.by.is_direct:
                return said.is_corrected and is_own
            case "question":
                return said.is_corrected and (is_here or said.by.channel in self._channels(asking))
            case "correction":
                return is_here
            case "private correction":
                return is_own
        return self._is_inside(asking) and self._readers(asking) <= set(MEMBERS)

    def _channels(self, asking):
        names = {asking.channel}
        if self._is_inside(asking):
            names |= {name for name, room in self.rooms.items() if room.is_public or asking.is_direct}
        return {
            name
            for name in names
            if self._is_read(name) and all(self._reads(person, name) for person in self._readers(asking))
        }

    def _is_inside(self, asking):
        return asking.person in MEMBERS and (asking.is_direct or not self.rooms[asking.channel].is_shared)

    def _is_read(self, name):
        return name in self.rooms and self.rooms[name].is_listed and self.rooms[name].has_bot

    def _readers(self, asking):
        return {asking.person} | (set() if asking.is_direct else self.rooms[asking.channel].people)

    def _reads(self, person, name):
        return person in self.rooms[name].people or (self.rooms[name].is_public and person in MEMBERS)
