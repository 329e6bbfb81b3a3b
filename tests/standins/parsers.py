"""Real parse workers that outlive their test, since starting one costs more than most tests do."""

from collections import defaultdict

from agent.reading import parser


class SpareWorkers:
    """A pool that closes leaves its idle workers here, for the next pool with the same environment."""

    def __init__(self):
        self._spare = defaultdict(list)
        self._start, self._close = parser._Worker, parser.Workers.aclose

    def install(self, monkeypatch):
        async def aclose(pool):
            while pool._idle:
                worker = pool._idle.pop()
                self._spare[worker.environment].append(worker)
            await self._close(pool)

        monkeypatch.setattr(parser, "_Worker", self._take)
        monkeypatch.setattr(parser.Workers, "aclose", aclose)

    def close(self):
        for workers in self._spare.values():
            for worker in workers:
                worker.close()

    def _take(self):
        environment = frozenset(parser.harmless_environment().items())
        while self._spare[environment]:
            if (worker := self._spare[environment].pop()).process.poll() is None:
                return worker
        worker = self._start()
        worker.environment = environment
        return worker
