"""`-o` and `/save`: a job's report as files."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from adapters.jobs import Job, Jobs
from adapters.terminal.printing import notify
from agent.errors import InputError
from agent.export.exporting import wanted
from agent.export.saving import check_path, real, save
from agent.report.report import Report


def check_outputs(paths: Sequence[Path], inputs: Iterable[Path | None] = ()) -> None:
    """Raises `InputError`. A numbered file could overwrite an input too."""
    given = [real(each) for each in inputs if each]
    for path in paths:
        own = real(path)
        written = re.compile(
            rf"{re.escape(str(own.with_suffix('') if own.name else own))}(-\d+)*{re.escape(own.suffix)}"
        )
        if taken := next((each for each in given if written.fullmatch(str(each))), None):
            raise InputError(f"{taken.name} is an input, and could be overwritten: choose another path.")
        check_path(path)


async def save_files(jobs: Jobs, job: Job, paths: Sequence[Path]) -> bool:
    """Whether all were written. One that fails is named, and does not keep the others from it."""
    if job.report is None:
        raise InputError(f"That run has no report to save: it is {job.status}.")
    is_complete = True
    for path in paths:
        numbers = range(1, len(job.report.citations) + 1) if path.suffix.lower() == ".zip" else ()
        cited = {n: document for n in numbers if (document := await jobs.cited_document(job.id, n))}
        try:
            written = await asyncio.to_thread(save, job.report, path, cited)
        except (InputError, OSError) as error:
            is_complete = False
            notify(
                f"{path} could not be written: {error.strerror}."
                if isinstance(error, OSError)
                else str(error)
            )
        else:
            notify(f"Wrote {', '.join(map(str, written))}.")
    return is_complete


def mention_files(report: Report, command: str, written: Sequence[Path] = ()) -> None:
    """The data or the charts that the question asked for. `command` saves a path that follows it."""
    suffixes = {f".{each.format}" for each in wanted(report)} - {path.suffix.lower() for path in written}
    for suffix in sorted(suffixes):
        notify(f"For the file: {command} {'chart' if suffix == '.png' else 'data'}{suffix}")
