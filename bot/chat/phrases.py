"""What the progress message says, as a pure function of the job and its events."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.chat import Progress
from adapters.progress import STARTING, checklist, details, phrase
from agent.events import Event
from storage.jobs import JobRecord

STOPPED = "Stopped"
_ENDINGS = {"done": "Done", "stopped": STOPPED, "failed": "Failed"}


@dataclass(frozen=True)
class Snapshot:
    job: JobRecord
    events: Sequence[Event]
    place_in_queue: int | None  # 0: it need not wait. None: it waits for its own thread.
    now: float


def progress(snapshot: Snapshot) -> Progress:
    job = snapshot.job
    return Progress(
        job_id=job.id,
        phrase=_phrase(snapshot),
        plan=[] if job.status == "done" else checklist(snapshot.events),
        details=_details(snapshot),
        actions=[] if job.over or job.stopping else ["stop"],
    )


def _phrase(snapshot: Snapshot) -> str:
    job = snapshot.job
    if job.over:
        return _ENDINGS[job.status]
    if job.stopping:
        return "Stopping…"
    if job.status == "running":
        return phrase(snapshot.events)
    if snapshot.place_in_queue is None:
        return "Queued behind an earlier question in this thread…"
    return f"Number {snapshot.place_in_queue} in the queue…" if snapshot.place_in_queue else STARTING


def _details(snapshot: Snapshot) -> str:
    job = snapshot.job
    if job.started_at is None:
        return ""
    return details(snapshot.events, (job.ended_at or snapshot.now) - job.started_at)
