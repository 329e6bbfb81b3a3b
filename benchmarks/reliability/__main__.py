"""Real `footnote serve` processes against stand-ins on loopback. The defaults are the documented sizes."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

import typer

from benchmarks.reliability import burst, crashes, growth, interruptions, soak
from tests.standins.postgres import PostgresServer

app = typer.Typer(help=__doc__, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.command("crashes", help=crashes.__doc__)
def run_crashes(
    questions: int = 200,
    kills: int = 50,
    failures: float = 0.1,
    seed: int = 1,
    postgres: bool = False,
    freeze: Annotated[
        bool, typer.Option(help="With --postgres: the lost worker freezes instead of dying.")
    ] = False,
) -> None:
    sizes = {"questions": questions, "kills": kills, "failures": failures, "seed": seed}
    if postgres:
        with PostgresServer() as server:
            outcome = asyncio.run(crashes.run(**sizes, database_url=server.new_database(), freeze=freeze))
    else:
        outcome = asyncio.run(crashes.run(**sizes))
    print(*outcome.lines(), sep="\n")


@app.command("burst", help=burst.__doc__)
def run_burst(jobs: int = 100, model_seconds: float = 2) -> None:
    asyncio.run(_show(burst.run(jobs=jobs, model_seconds=model_seconds)))


@app.command("interruptions", help=interruptions.__doc__)
def run_interruptions(jobs: int = 100, model_seconds: float = 2) -> None:
    asyncio.run(_show(interruptions.run(jobs=jobs, model_seconds=model_seconds)))


@app.command("soak", help=soak.__doc__)
def run_soak(jobs: int = 2000, at_once: int = 4) -> None:
    asyncio.run(_show(soak.run(jobs=jobs, at_once=at_once)))


@app.command("growth", help=growth.__doc__)
def run_growth(threads: int = 2000, follow_ups: int = 40) -> None:
    asyncio.run(_show(growth.run(threads=threads, follow_ups=follow_ups)))


async def _show(lines: AsyncIterator[str]) -> None:
    async for line in lines:
        print(line, flush=True)


if __name__ == "__main__":
    app()
