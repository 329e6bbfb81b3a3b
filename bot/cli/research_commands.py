"""The commands that research or show research. Each imports what it needs when it runs."""

import os
import sys
from collections.abc import Callable
from contextlib import aclosing, nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer

from agent.errors import InputError
from bot.cli.options import AsJson, Corpus, Files, NoModel, Outputs, Thread, open_output

Format = Literal["markdown", "json", "csv", "html", "cases"]
_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys([".md", ".markdown", ".txt"], "markdown"),
    **dict.fromkeys([".html", ".htm"], "html"),
    ".json": "json",
    ".csv": "csv",
}
LISTED = 20


def ask(
    question: Annotated[
        list[str] | None, typer.Argument(help="What to research. - reads standard input.")
    ] = None,
    corpus: Corpus = None,
    file: Files = None,
    thread: Thread = None,
    deep: Annotated[bool, typer.Option("--deep", help="Research sub-questions in parallel.")] = False,
    no_model: NoModel = False,
    as_json: AsJson = False,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file of questions: one on each line or block.")
    ] = None,
    outputs: Outputs = None,
) -> None:
    """Research a question and print a cited report."""
    import asyncio

    from adapters.terminal.asking import Batch, ask_once, read_questions
    from adapters.terminal.saving import check_outputs
    from agent.question import File, Question, checked_question
    from bot.cli.terminal import open_terminal_service
    from bot.settings import load_settings

    if batch and question:
        raise InputError("A question and --batch were both given: use one of them.")
    outputs = outputs or []
    check_outputs(outputs, [batch, *(file or []), *(corpus or load_settings().corpus)])
    typed = sys.stdin.read() if question == ["-"] else " ".join(question or [])
    texts = read_questions(batch) if batch else [checked_question(typed)]
    asked = [
        Question(text=text, task="deep" if deep else "research", use_model=not no_model) for text in texts
    ]
    files = [File.at(path) for path in file or []]

    async def research() -> bool:
        async with open_terminal_service(corpus, use_model=not no_model) as service:
            if batch:
                return await Batch(service, thread=thread, files=files).run(
                    asked, as_json=as_json, outputs=outputs
                )
            return await ask_once(
                service, asked[0], thread=thread, files=files, as_json=as_json, outputs=outputs
            )

    raise typer.Exit(0 if asyncio.run(research()) else 1)


def read(
    sources: Annotated[list[str], typer.Argument(help="URLs or files.", metavar="SOURCE...")],
    focus: Annotated[str, typer.Option(help="Show the passages that best fit this, best first.")] = "",
    pages: Annotated[str, typer.Option(help="Only these pages of a PDF or deck, such as 12-18.")] = "",
    as_json: AsJson = False,
) -> None:
    """Show what the agent sees of URLs or files."""
    import asyncio

    from bot.cli.sources import show_sources

    raise typer.Exit(0 if asyncio.run(show_sources(sources, focus.strip(), pages.strip(), as_json)) else 1)


def verify(
    text: Annotated[
        list[str] | None,
        typer.Argument(help="The text whose claims to check, or an evidence bundle. - reads standard input."),
    ] = None,
    corpus: Corpus = None,
    file: Files = None,
    no_model: NoModel = False,
    as_json: AsJson = False,
    batch: Annotated[
        Path | None, typer.Option(help="JSON Lines of {claim, evidence}. - reads standard input.")
    ] = None,
    outputs: Outputs = None,
) -> None:
    """Check the claims in a text, or the quotes and hashes of an evidence bundle."""
    if text and all(map(_names_a_bundle, text)):
        from bot.cli.bundles import check_bundle

        if corpus or file or batch or outputs:
            raise InputError(
                "A bundle is checked against itself: leave out --corpus, --file, --batch and -o."
            )
        held = [check_bundle(Path(path), as_json=as_json) for path in text]
        raise typer.Exit(0 if all(held) else 1)

    import asyncio

    from bot.environment import load_environment

    load_environment()
    if batch and outputs:
        raise InputError("--batch gives lines and no report: leave out -o, and send the output to a file.")
    if batch and (text or corpus or file):
        raise InputError("--batch brings its own claims and evidence: leave out TEXT, --corpus and --file.")
    if batch:
        from bot.cli.claim_batch import check_batch

        raise typer.Exit(asyncio.run(check_batch(batch, use_model=not no_model, as_json=as_json)))

    from adapters.terminal.asking import ask_once
    from adapters.terminal.saving import check_outputs
    from agent.question import File, Question, checked_question
    from agent.text.decoding import decode
    from bot.cli.terminal import open_terminal_service
    from bot.settings import load_settings

    outputs = outputs or []
    check_outputs(outputs, [*(file or []), *(corpus or load_settings().corpus)])
    typed = decode(sys.stdin.buffer.read()) if text == ["-"] else " ".join(text or [])
    if not any(character.isalnum() for character in typed):
        raise InputError("There is nothing to check: give a text, or --batch FILE.")
    question = Question(text=checked_question(typed), task="verify", use_model=not no_model)
    files = [File.at(path) for path in file or []]

    async def fact_check() -> bool:
        async with open_terminal_service(corpus, use_model=not no_model) as service:
            return await ask_once(
                service, question, thread=None, files=files, as_json=as_json, outputs=outputs
            )

    raise typer.Exit(0 if asyncio.run(fact_check()) else 1)


def _names_a_bundle(word: str) -> bool:
    """Or was meant to. A wrong or mistyped path must not be searched for as a claim."""
    if os.path.exists(word):  # noqa: PTH110 (Path.exists raises for a long text)
        return True
    return word.lower().endswith(".zip") and (" " not in word or word.startswith(("/", "./", "../")))


def history(
    words: Annotated[list[str] | None, typer.Argument(help="Only reports that hold these words.")] = None,
    show: Annotated[str | None, typer.Option(metavar="ID", help="One report, by its id or `last`.")] = None,
    trace: Annotated[str | None, typer.Option(metavar="ID", help="The steps of one run.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="NAME", help="Only this conversation.")] = None,
    bad: Annotated[bool, typer.Option("--bad", help="The reports that got a thumbs down.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many. Default: 20 listed, all exported.")
    ] = None,
    export: Annotated[
        Format | None, typer.Option(help="Whole reports, or cases for eval. With -o, taken from its suffix.")
    ] = None,
    as_json: AsJson = False,
    outputs: Outputs = None,
) -> None:
    """List, search, show and export the reports made in the terminal, or those rated bad."""
    import asyncio

    from adapters.terminal import history as past
    from adapters.terminal.printing import notify
    from adapters.terminal.saving import save_files
    from agent.export.saving import FORMATS, check_not_source, check_path, write_whole
    from bot.cli import cases
    from bot.cli.terminal import NAMESPACE
    from bot.settings import load_settings
    from bot.wiring import open_job_service

    export = "json" if as_json else export
    outputs = outputs or []
    if trace and (export or show):
        raise InputError("--trace does not go with --show, --export or --json: use one of them.")
    if bad and (trace or show or thread):
        raise InputError("--bad does not go with --show, --trace or --thread: use one of them.")
    if export == "cases" and not bad:
        raise InputError("Cases are made from the reports that were rated bad: add --bad.")
    by_suffix: dict[str, Format] = {**_BY_SUFFIX, ".jsonl": "cases"} if bad else _BY_SUFFIX
    listings: dict[Path, Format] = {}  # the others are a trace, or the files of one report
    for path in outputs:
        suffix = path.suffix.lower()
        if suffix in FORMATS.keys() - by_suffix.keys() and (export or not show):
            raise InputError(
                f"{path} can only be one report's file: add --show last, and no --export or --json."
            )
        check_path(path, None if export or trace else list(by_suffix | FORMATS))
        if not trace and (export or not show or suffix == ".md" or suffix not in FORMATS):
            listings[path] = export or by_suffix[suffix]
    most = limit or (sys.maxsize if export or outputs else LISTED)
    matching = " ".join(words or [])

    def give(text_as: Callable[[Format], str]) -> None:
        for path, format in listings.items():
            # Without the mark, Excel does not read UTF-8.
            write_whole(path, f"{text_as(format)}\n".encode("utf-8-sig" if format == "csv" else "utf-8"))
            notify(f"Wrote {path}.")
        if export and not outputs and (text := text_as(export)):
            print(text, flush=True)

    async def look_at_bad() -> bool:
        found, private = await cases.bad_reports(load_settings(), matching, most)
        if private:
            notify(f"Left out, because they were asked privately: {private}.")
        if not found:
            notify("No reports.")
        elif "cases" in (export, *listings.values()):
            notify("Fill in expected_contains: until then, a case passes if its report cites anything.")
        give(lambda format: cases.as_cases(found) if format == "cases" else past.EXPORTS[format](list(found)))
        if found and not (export or outputs):
            print("\n".join(past.listing([job]) + past.reasons(job.reasons) for job in found))
        return True

    async def look() -> bool:
        async with open_job_service(load_settings(), NAMESPACE) as service:
            if trace:
                steps = await past.steps(service, await past.find(service, trace))
                for path in outputs:
                    write_whole(path, f"{steps}\n".encode())
                if steps and not outputs:
                    print(steps)
                return True
            jobs = (
                [await past.find(service, show)]
                if show
                else await service.history(thread=thread, matching=matching, limit=most)
            )
            for path in listings:
                check_not_source(path, (job.report for job in jobs if job.report))
            give(lambda format: past.EXPORTS[format](jobs))
            if own := [path for path in outputs if path not in listings]:
                return await save_files(service, jobs[0], own)
        if not (export or outputs):
            past.print_jobs(jobs, whole=bool(show))
        return True

    raise typer.Exit(0 if asyncio.run(look_at_bad() if bad else look()) else 1)


def eval(
    cases: Annotated[Path, typer.Argument(help="JSON, JSON Lines, or a CSV file of questions and answers.")],
    corpus: Corpus = None,
    no_model: NoModel = False,
    deep: Annotated[bool, typer.Option("--deep", help="Research each case in deep mode.")] = False,
    ids: Annotated[list[str] | None, typer.Option(help="Only these cases, comma-separated.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only so many cases, from the top.")] = None,
    parallel: Annotated[int, typer.Option(min=1, help="Cases to run at once.")] = 1,
    out: Annotated[
        Path | None, typer.Option("-o", "--out", help="Write results and reports as JSON.")
    ] = None,
) -> None:
    """Run questions with known answers, and print pass or fail, time and cost."""
    import asyncio

    from bot.cli.cases import chosen, read_cases
    from bot.cli.evaluation import Result, as_json, open_scratch_service, results, summary
    from bot.settings import load_settings

    picked = chosen(read_cases(cases), ids or [])[:limit]
    settings = load_settings()
    settings.corpus = corpus or settings.corpus
    if out and any(out.resolve() == path.resolve() for path in [cases, *settings.corpus]):
        raise InputError(f"{out} is also an input, and would be overwritten: choose another path for --out.")
    id_width = max(len(case.id) for case in picked)
    done: list[Result] = []

    async def evaluate() -> None:
        async with open_scratch_service(settings, use_model=not no_model, parallel=parallel) as service:
            running = results(service, picked, use_model=not no_model, deep=deep, parallel=parallel)
            with open_output(out) if out else nullcontext() as stream:
                try:
                    async with aclosing(running):
                        async for result in running:
                            done.append(result)
                            print(result.line(id_width), flush=True)
                finally:  # what was paid for is kept, even after Ctrl-C
                    if out and stream:
                        stream.write(as_json(done, lines=out.suffix.lower() == ".jsonl"))

    asyncio.run(evaluate())
    print(summary(done))
    raise typer.Exit(0 if all(result.passed for result in done) else 1)


watch = typer.Typer(
    help="Keep a question's findings, and hear only when they change.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@watch.command()
def add(
    question: Annotated[list[str], typer.Argument(help="What to research and watch.")],
    every: Annotated[
        str, typer.Option(metavar="SCHEDULE", help="Such as 6h, 1d, weekly or “Monday at 9:00”.")
    ] = "1d",
    corpus: Corpus = None,
    deep: Annotated[bool, typer.Option("--deep", help="Make the first research a deep one.")] = False,
    no_model: NoModel = False,
    as_json: AsJson = False,
) -> None:
    """Research a question once, and keep the findings."""
    import asyncio

    from agent.question import Question, checked_question
    from bot.cli import watches
    from bot.settings import load_settings
    from bot.watches.schedule import check_interval, read_schedule

    text = checked_question(" ".join(question))
    schedule = read_schedule(every)
    check_interval(schedule, load_settings().min_watch_minutes)
    asked = Question(text=text, task="deep" if deep else "research", use_model=not no_model)
    raise typer.Exit(0 if asyncio.run(watches.add(asked, schedule, corpus, as_json=as_json)) else 1)


@watch.command("list")
def show(as_json: AsJson = False) -> None:
    """List the watches."""
    import asyncio

    from bot.cli import watches
    from bot.settings import load_settings

    asyncio.run(watches.show(load_settings(), as_json=as_json))


@watch.command()
def remove(ids: Annotated[list[str], typer.Argument(help="As `list` shows them.")]) -> None:
    """End watches. Their reports stay in the history."""
    import asyncio

    from bot.cli import watches
    from bot.settings import load_settings

    asyncio.run(watches.remove(load_settings(), ids))


@watch.command()
def check(
    ids: Annotated[list[str] | None, typer.Argument(help="Only these watches.")] = None,
    due: Annotated[
        bool, typer.Option("--due", help="Only those that are due, and print only changes. For cron.")
    ] = False,
    corpus: Corpus = None,
    as_json: AsJson = False,
) -> None:
    """Check every watch now, and print what has changed."""
    import asyncio

    from bot.cli import watches
    from bot.settings import load_settings

    checking = watches.check(load_settings(), ids or [], corpus or [], only_due=due, as_json=as_json)
    raise typer.Exit(0 if asyncio.run(checking) else 1)
