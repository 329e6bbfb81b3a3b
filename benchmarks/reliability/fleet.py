"""Workers as on machines of their own: each has its data folder, and is started again when it is killed."""

import signal
import time
from datetime import datetime

from benchmarks.reliability.world import World
from tests.standins.server import Server

RUNNING, ENDED = "The job is running.", "The job has ended."


class Fleet:
    def __init__(self, world: World, names: list[str], settings: dict[str, str]) -> None:
        self.killed_at: list[float] = []
        self._world, self._settings = world, settings
        self._started: list[Server] = []
        self._orphaned_at: dict[str, float] = {}
        self.workers = {name: self._start(name) for name in names}

    async def ready(self) -> None:
        for worker in self.workers.values():
            await worker.ready()

    def kill(self, name: str) -> None:
        self._take_out(name).kill()
        self.workers[name] = self._start(name)

    def lose_the_busiest(self, *, freeze: bool) -> None:
        """It never returns. A frozen one closes no connection, like a machine that has lost its power."""
        worker = self._take_out(max(self.workers, key=lambda name: len(_jobs_of(self.workers[name]))))
        worker.send_signal(signal.SIGSTOP if freeze else signal.SIGKILL)
        self._orphaned_at = dict.fromkeys(_jobs_of(worker), time.time())

    def handovers(self) -> list[float]:
        """For each job of the lost worker, the seconds until another ran it."""
        starts = [
            (entry["job"], datetime.fromisoformat(entry["time"]).timestamp())
            for entry in self._entries()
            if entry["message"] == RUNNING
        ]
        waits = (
            [at - lost for each, at in starts if each == job and at > lost]
            for job, lost in self._orphaned_at.items()
        )
        return [min(found) for found in waits if found]

    def errors(self) -> list[str]:
        errors = (entry for entry in self._entries() if entry["level"] == "error")
        return sorted(
            {" ".join([each["message"], each.get("error", ""), *each.get("stack", [])]) for each in errors}
        )

    def close(self) -> None:
        for server in self._started:
            server.kill()

    def _start(self, name: str) -> Server:
        self._started.append(server := self._world.serve(name, **self._settings))
        return server

    def _take_out(self, name: str) -> Server:
        worker = self.workers.pop(name)
        assert worker.poll() is None, f"It ended by itself: {worker.said}"
        self.killed_at.append(time.monotonic())
        return worker

    def _entries(self) -> list[dict[str, str]]:
        return [entry for server in self._started for entry in server.entries]


def _jobs_of(worker: Server) -> set[str]:
    latest = {
        entry["job"]: entry["message"] for entry in worker.entries if entry["message"] in (RUNNING, ENDED)
    }
    return {job for job, message in latest.items() if message == RUNNING}
