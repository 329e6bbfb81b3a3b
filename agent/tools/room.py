"""The room that one turn has for passages, so that no source, and no number of them, can fill the context."""

import asyncio

CHARS_PER_TURN = 6_400
CHARS_PER_READ = range(600, 6_001)


class Room:
    """The calls of a turn share it by how well their sources fit. Each call runs in a task of its own."""

    def __init__(self, calls: int = 1) -> None:
        self._calls = calls
        self._fits: dict[object, float | None] = {}
        self._all_heard = asyncio.Event()

    async def claim(self, fit: float) -> int:
        """The caller's share in characters, once every call has claimed one or ended. `fit` is 0 to 1."""
        self._hear(fit)
        await self._all_heard.wait()
        weights = [_weight(each) for each in self._fits.values() if each is not None]
        spare = max(CHARS_PER_TURN - CHARS_PER_READ[0] * len(weights), 0)
        return min(CHARS_PER_READ[0] + round(spare * _weight(fit) / sum(weights)), CHARS_PER_READ[-1])

    def leave(self) -> None:
        self._hear(None)

    def _hear(self, fit: float | None) -> None:
        self._fits.setdefault(asyncio.current_task(), fit)
        if len(self._fits) >= self._calls:
            self._all_heard.set()


def _weight(fit: float) -> float:
    """Steep, since any long page holds half the words of a question somewhere."""
    return fit**4 + 0.01
