"""Shows that this process lives, and frees the work of those that do not.

Each process holds a file lock, which the system drops when it dies, so a death on this machine is noticed at
once. A process on another machine, or a frozen one, counts as dead when its heartbeat has stopped.
"""

import logging
import secrets
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bot.jobs import endings
from storage import jobs, workers
from storage.sql import Sql, StoreError
from storage.store import Store

log = logging.getLogger(__name__)

BEAT_SECONDS = 2.0
DEAD_AFTER_SECONDS = 30.0
ABANDONED = "The process that was working on this ended before it had an answer: ask again."


class Presence:
    def __init__(self, store: Store, data_dir: Path, slots: int) -> None:
        self.worker = secrets.token_hex(6)
        self.problem: str | None = None  # why the last heartbeat could not be stored
        self._store = store
        self._slots = slots
        self._folder = data_dir / "workers"
        self._lock = FileLock(self._lock_file(self.worker), thread_local=False)
        self._last_beat = time.time()
        self._steady_since = 0.0

    async def __aenter__(self) -> None:
        with suppress(OSError):  # without the lock, the heartbeat still serves
            self._folder.mkdir(exist_ok=True)
            self._lock.acquire()
        await self._store.write(self._beat)

    async def __aexit__(self, *_: object) -> None:
        with suppress(StoreError):  # then the others find out for themselves
            await self._store.write(self._leave)
        self._lock.release()
        self._lock_file(self.worker).unlink(missing_ok=True)

    async def beat(self) -> bool:
        """Whether that has freed any work."""
        try:
            freed = await self._store.write(self._beat)
        except StoreError as error:
            if self.problem is None and self._slots:
                log.error("%s", error)
            self.problem = str(error)
            return False
        self.problem = None
        return freed

    def _beat(self, sql: Sql) -> bool:
        workers.beat(sql, self.worker, self._slots)
        patience = self._patience()
        for worker, silence in workers.silences(sql).items():
            if worker != self.worker and (silence > patience or self._has_died_here(worker)):
                log.info("Worker %s is gone, and its work is free for others.", worker)
                workers.remove(sql, worker)
                self._lock_file(worker).unlink(missing_ok=True)
        return _free_abandoned_work(sql)

    def _patience(self) -> float:
        """After a sleep or an outage nobody could beat, so the others get time to show that they live."""
        now = time.time()
        if now - self._last_beat > DEAD_AFTER_SECONDS / 2:
            self._steady_since = now
        self._last_beat = now
        return DEAD_AFTER_SECONDS if now - self._steady_since > 5 * BEAT_SECONDS else float("inf")

    def _leave(self, sql: Sql) -> None:
        # An orderly exit is no sign that a job kills its process.
        sql.run("UPDATE jobs SET tries = 0 WHERE status = 'running' AND worker = ?", self.worker)
        workers.remove(sql, self.worker)
        _free_abandoned_work(sql)

    def _has_died_here(self, worker: str) -> bool:
        if not self._lock_file(worker).exists():
            return False
        try:
            with FileLock(self._lock_file(worker), blocking=False):
                return True
        except (Timeout, OSError):
            return False

    def _lock_file(self, worker: str) -> Path:
        return self._folder / f"{worker}.lock"


def _free_abandoned_work(sql: Sql) -> bool:
    if not workers.release_abandoned(sql):
        return False
    for job in jobs.where(sql, f"{jobs.UNFINISHED} AND foreground = 1 AND worker IS NULL"):
        endings.fail(sql, job, ABANDONED)
    return True
