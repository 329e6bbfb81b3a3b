"""Asks one question or a batch, shows the progress, and prints the reports. Ctrl-C stops and reports."""

import asyncio
import json
import re
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.spinner import Spinner
from rich.text import Text

from adapters import progress
from adapters.jobs import Busy, Job, Jobs, finished
from adapters.terminal.printing import console, notify, print_report, to_json
from adapters.terminal.saving import mention_files, save_files
from agent.errors import InputError
from agent.events import Event
from agent.export.saving import JSON_SUFFIXES, TEXT_SUFFIXES, check_not_source, numbered, write_whole
from agent.question import CONTROLS, File, Question
from agent.report.markdown import escape
from agent.report.tree import one_line
from agent.report.wording import shortened
from agent.text.decoding import decode_with_doubt

AT_ONCE = 6


async def ask_once(
    jobs: Jobs,
    question: Question,
    *,
    thread: str | None,
    files: list[File],
    as_json: bool,
    outputs: Sequence[Path] = (),
) -> bool:
    """Whether there was a report, and each of `outputs` was written."""
    job = await researched(jobs, question, thread=thread, files=files)
    if job.report is None:
        notify(job.error or "Stopped.")
        return False
    if as_json:
        print(to_json(job.report), flush=True)
    else:
        print_report(job.report)
    mention_files(job.report, f"footnote history --show {job.id} -o", outputs)
    return await save_files(jobs, job, outputs)


async def researched(jobs: Jobs, question: Question, *, thread: str | None, files: list[File]) -> Job:
    """The job at its ending. Ctrl-C stops it, and it ends with what was found."""
    job = await jobs.submit(question, thread=thread, files=files)
    panel, screen = _Panel(), console(stderr=True)
    async with on_interrupt(lambda: jobs.stop(job.id)):
        with Live(panel, console=screen, transient=True, redirect_stdout=False, refresh_per_second=10):
            async for event in jobs.events(job.id):
                before = panel.phrase
                panel.events.append(event)
                if (
                    not screen.is_terminal
                    and event.kind in ("searching", "reading")
                    and panel.phrase != before
                ):
                    notify(panel.phrase)
    return await jobs.job(job.id) or job


class _Panel:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._started = time.monotonic()
        self._spinner = Spinner("dots")

    @property
    def phrase(self) -> str:
        return one_line(progress.phrase(self.events))

    def __rich__(self) -> RenderableType:
        details = progress.details(self.events, time.monotonic() - self._started)
        self._spinner.update(text=Text.assemble(self.phrase, (f"  {details} · Ctrl-C stops", "dim")))
        plan = progress.checklist(self.events)
        steps = (Text(f"  {step.mark} {one_line(step.text)}", "dim") for step in plan)
        return Group(self._spinner, *steps)


def read_questions(path: Path) -> list[str]:
    """One question on each line or, if blank lines divide the file, in each block."""
    text, doubt = decode_with_doubt(File.at(path).content)
    text = "\n".join(line.rstrip() for line in CONTROLS.sub("", text).splitlines()).strip()
    if not text:
        raise InputError(f"{path} holds no question: write one on each line.")
    if doubt:
        notify(f"{path}: {doubt}")
    questions = [block.strip() for block in re.split(r"\n{2,}" if "\n\n" in text else r"\n", text)]
    if joined := [str(number) for number, question in enumerate(questions, 1) if "\n" in question]:
        notify(
            f"Blank lines divide {path}, so each block of lines is one question (see {', '.join(joined)}). "
            "For a question on each line, remove the blank lines."
        )
    return questions


class Batch:
    """Many questions at once. Each gets its entry, in order, whatever happens to the others."""

    def __init__(self, jobs: Jobs, *, thread: str | None = None, files: list[File] | None = None) -> None:
        self._jobs, self._thread, self._files = jobs, thread, files
        # Questions of one thread build on each other.
        self._slots = asyncio.Semaphore(AT_ONCE if thread is None else 1)
        self._running: set[str] = set()
        self._stopped = False

    async def run(
        self, questions: list[Question], *, as_json: bool = False, outputs: Sequence[Path] = ()
    ) -> bool:
        """Whether every question got a report and its files. Only a text file holds all the reports."""
        texts = [path for path in outputs if path.suffix.lower() in TEXT_SUFFIXES]
        screen, complete = console(stderr=True), True
        columns = ("Researching", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        progress = Progress(
            *columns, console=screen, disable=not screen.is_terminal, redirect_stdout=False, transient=True
        )
        bar = progress.add_task("", total=len(questions))
        answers = [asyncio.create_task(self._answer(question)) for question in questions]
        for answer in answers:
            answer.add_done_callback(lambda _: progress.advance(bar))
        async with on_interrupt(self._stop):
            for number, (question, answer) in enumerate(zip(questions, answers, strict=True), 1):
                with progress:
                    outcome = await answer
                print(_entry(question.text, outcome, as_json), flush=True)
                if isinstance(outcome, str):
                    notify(f"Question {number} has no report. {outcome}")
                    complete = False
                else:
                    own = [numbered(path, number) for path in outputs if path not in texts]
                    complete &= await save_files(self._jobs, outcome, own)
        jobs = [job for answer in answers if isinstance(job := answer.result(), Job)]
        for path in texts:
            check_not_source(path, [job.report for job in jobs if job.report])
            entries = [
                _entry(question.text, answer.result(), path.suffix.lower() in JSON_SUFFIXES)
                for question, answer in zip(questions, answers, strict=True)
            ]
            write_whole(path, "".join(f"{entry}\n" for entry in entries).encode())
            notify(f"Wrote {path}.")
        return complete

    async def _answer(self, question: Question) -> Job | str:
        """The job with its report, or why there is none."""
        async with self._slots:
            if self._stopped:
                return "The batch was stopped before its turn."
            try:
                job = await self._jobs.submit(question, thread=self._thread, files=self._files)
            except (InputError, Busy) as error:
                return str(error)
            self._running.add(job.id)
            if self._stopped:
                await self._jobs.stop(job.id)
            job = await finished(self._jobs, job)
            self._running.discard(job.id)
            return job if job.report else job.error or "It was stopped."

    async def _stop(self) -> None:
        self._stopped = True
        await asyncio.gather(*map(self._jobs.stop, list(self._running)))


def _entry(question: str, outcome: Job | str, as_json: bool) -> str:
    report = None if isinstance(outcome, str) else outcome.report
    if as_json:
        return to_json(report) if report else json.dumps({"question": question, "error": outcome})
    body = report.markdown if report else escape(str(outcome))
    return f"## {escape(shortened(question, 300))}\n\n{body}\n"


@asynccontextmanager
async def on_interrupt(stop: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """The first Ctrl-C calls `stop`. A second does what it always does."""
    loop, pressed = asyncio.get_running_loop(), asyncio.Event()

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        loop.call_soon_threadsafe(pressed.set)

    async def stop_when_pressed() -> None:
        await pressed.wait()
        await stop()

    usual = signal.signal(signal.SIGINT, handle)
    waiting = asyncio.create_task(stop_when_pressed())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        waiting.cancel()
