from contextlib import aclosing, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from agent.errors import InputError
from bot.cli.options import Corpus, NoModel, open_output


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

    from bot.evaluation.cases import chosen, read_cases
    from bot.evaluation.running import Result, as_json, results, summary
    from bot.research import open_loop, warm_up
    from bot.settings import load_settings

    picked = chosen(read_cases(cases), ids or [])[:limit]
    if out and any(out.resolve() == path.resolve() for path in [cases, *(corpus or [])]):
        raise InputError(f"{out} is also an input, and would be overwritten: choose another path for --out.")
    settings = load_settings()
    settings.corpus = corpus or settings.corpus
    id_width = max(len(case.id) for case in picked)
    done: list[Result] = []

    async def evaluate() -> None:
        async with open_loop(settings) as loop:
            # So that the first case's time is its own. Quote mode never loads litellm.
            await (loop.ranker.warm_up() if no_model else warm_up(loop))
            running = results(loop, picked, use_model=not no_model, deep=deep, parallel=parallel)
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
