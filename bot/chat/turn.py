"""One thing that a person did, decided in one transaction, so that it counts once or not at all."""

from dataclasses import dataclass, field

from adapters.chat import Notice, Quotes
from bot.jobs.endings import Hooks
from bot.settings import Settings
from bot.team.erasure import Transaction


@dataclass
class Turn(Transaction):
    """What a handler works with, and what it leaves to be done once the transaction has committed."""

    settings: Settings
    hooks: Hooks
    private_replies: list[Notice | Quotes] = field(default_factory=list)
    left_waiting: bool = False  # a message, in the inbox

    def tell(self, text: str) -> None:
        """To that person alone."""
        self.private_replies.append(Notice(text=text))
