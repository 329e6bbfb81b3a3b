"""Asks one question and prints its report."""

import sys

from rich.console import Console

from adapters.desk import Desk
from agent.question import File, Question


async def ask_once(
    desk: Desk, question: Question, *, thread: str | None, files: list[File], as_json: bool
) -> int:
    """Gives the exit status."""
    job = await desk.submit(question, thread=thread, files=files)
    with Console(stderr=True).status("Starting…") as status:
        async for event in desk.events(job.id):
            status.update(f"{event.kind.capitalize()}…")
    job = await desk.job(job.id) or job
    if job.report is None:
        print(job.error, file=sys.stderr)
        return 1
    print(job.report.model_dump_json() if as_json else job.report.markdown)
    return 0
