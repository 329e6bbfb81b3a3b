"""A conversation in the terminal: questions, follow-ups and a few commands."""

import asyncio
import secrets
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.key_binding import KeyBindings

from adapters.jobs import Busy, Job, Jobs
from adapters.terminal import history
from adapters.terminal.asking import Batch, read_questions, researched
from adapters.terminal.printing import notify, print_evidence, print_report
from adapters.terminal.saving import check_outputs, mention_files, save_files
from agent.errors import InputError
from agent.question import File, Question

HELP = """\
Ask a question, then follow up. Alt+Enter, or \\ at the end of a line, starts a new line.
Ctrl-C stops a run and shows what it found. Ctrl-D leaves.

/deep QUESTION   research in depth; alone, go deeper on the last question
/verify TEXT     check the claims in a text
/attach FILE     add a file to the next question
/tasks FILE      answer the questions in a file, one on each line or in each block
/evidence        the quotes behind the last report
/save FILE       the last report as .docx, .pdf, .md, .json, .xlsx, .csv, .png, or .zip with its evidence
/trace [ID]      the steps of the last run, or of another
/history [WORDS] list or search past reports
/keys            which models and keys are in use
/clear           forget this conversation
/quit"""


class Conversation:
    def __init__(self, jobs: Jobs, *, thread: str | None, use_model: bool, keys: Callable[[], str]) -> None:
        self._jobs, self._use_model, self._keys = jobs, use_model, keys
        self._thread = thread or secrets.token_hex(4)
        self._files: list[File] = []
        self._inputs: list[Path] = []
        self._commands: dict[str, Callable[[str], Awaitable[None]]] = {
            "/deep": self._deep,
            "/verify": lambda text: self._ask(Question(text=text, task="verify")),
            "/attach": self._attach,
            "/tasks": self._tasks,
            "/evidence": self._evidence,
            "/save": self._save,
            "/trace": self._trace,
            "/history": self._history,
            "/keys": self._show_keys,
            "/clear": self._clear,
            "/help": self._help,
        }

    async def run(self) -> None:
        notify("Footnote. Ask a question, or type /help.")
        read = self._prompt() if sys.stdin.isatty() else _piped_line
        while True:
            try:
                text = await read()
                while text.endswith("\\"):
                    text = f"{text[:-1]}\n{await read()}"
            except KeyboardInterrupt:
                continue
            except EOFError:
                break
            if text.strip() in ("/quit", "/exit", "quit", "exit"):
                break
            try:
                await self._handle(text.strip())
            except (InputError, Busy) as error:
                notify(str(error))
        if await self._jobs.history(thread=self._thread, limit=1):
            notify(f"To continue this conversation, pass --thread {self._thread}")

    async def _handle(self, text: str) -> None:
        if not text:
            return
        first, *rest = text.split(maxsplit=1)
        if command := self._commands.get(first.lower()):
            await command("".join(rest))
        elif first.startswith("/") and first[1:].isalpha():
            raise InputError(f"There is no command {first}: /help lists them.")
        else:
            await self._ask(Question(text=text))

    async def _ask(self, question: Question) -> None:
        question.use_model = self._use_model
        job = await researched(self._jobs, question, thread=self._thread, files=self._files)
        self._files = []
        if job.report:
            print_report(job.report)
            mention_files(job.report, "/save")
        else:
            notify(job.error or "Stopped.")
        print()

    async def _deep(self, text: str) -> None:
        await self._ask(Question(text=text or (await self._last()).question, task="deep"))

    async def _attach(self, name: str) -> None:
        self._files.append(File.at(_path(name)))
        self._inputs.append(_path(name))
        notify(f"{self._files[-1].name} goes with your next question.")

    async def _tasks(self, name: str) -> None:
        questions = [Question(text=text, use_model=self._use_model) for text in read_questions(_path(name))]
        await Batch(self._jobs).run(questions)

    async def _evidence(self, _: str) -> None:
        if (report := (await self._last()).report) is None:
            raise InputError("The last run has no report: /trace shows how far it got.")
        print_evidence(report)

    async def _save(self, name: str) -> None:
        check_outputs([_path(name)], self._inputs)
        await save_files(self._jobs, await self._last(), [_path(name)])

    async def _trace(self, job_id: str) -> None:
        job = await history.find(self._jobs, job_id) if job_id else await self._last()
        print(await history.steps(self._jobs, job))

    async def _history(self, words: str) -> None:
        print(history.listing(await self._jobs.history(matching=words, limit=20)) or "No reports.")

    async def _show_keys(self, _: str) -> None:
        print(self._keys())

    async def _clear(self, _: str) -> None:
        await self._jobs.forget(self._thread)
        self._files = []
        notify("This conversation is forgotten.")

    async def _help(self, _: str) -> None:
        print(HELP)

    async def _last(self) -> Job:
        jobs = await self._jobs.history(thread=self._thread, limit=1)
        if not jobs:
            raise InputError("Nothing has been asked in this conversation yet: ask a question first.")
        return jobs[0]

    def _prompt(self) -> Callable[[], Awaitable[str]]:
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        completer = WordCompleter([*self._commands, "/quit"], sentence=True)
        session: PromptSession[str] = PromptSession(
            key_bindings=keys, completer=completer, complete_while_typing=False
        )
        # With its own SIGINT handling, prompt_toolkit would leave ours removed.
        return lambda: session.prompt_async("› ", handle_sigint=False)


async def _piped_line() -> str:
    return await asyncio.to_thread(input)


def _path(name: str) -> Path:
    if not name:
        raise InputError("That command needs a file: put its path after it.")
    return Path(name.strip("'\"")).expanduser()
