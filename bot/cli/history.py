from typing import Annotated, Literal

import typer

from agent.errors import InputError
from bot.cli.options import AsJson, Output, open_output

Format = Literal["markdown", "json", "csv", "html"]
_BY_SUFFIX: dict[str, Format] = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}
LISTED = 20


def history(
    words: Annotated[list[str] | None, typer.Argument(help="Only reports that hold these words.")] = None,
    show: Annotated[str | None, typer.Option(metavar="ID", help="One report, by its id or `last`.")] = None,
    trace: Annotated[str | None, typer.Option(metavar="ID", help="The steps of one run.")] = None,
    thread: Annotated[str | None, typer.Option(metavar="NAME", help="Only this conversation.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many. Default: 20 listed, all exported.")
    ] = None,
    export: Annotated[
        Format | None, typer.Option(help="Whole reports. With -o, taken from its suffix.")
    ] = None,
    as_json: AsJson = False,
    output: Output = None,
) -> None:
    """List, search, show and export the reports made in the terminal."""
    import asyncio
    import sys

    from adapters.terminal import history as past
    from adapters.terminal.printing import notify, print_report
    from bot.cli.desk import NAMESPACE
    from bot.desk import open_desk
    from bot.settings import load_settings

    export = "json" if as_json else export
    if output and not (export or trace):
        export = _BY_SUFFIX.get(output.suffix.lower(), "markdown")
    if trace and (export or show):
        raise InputError("--trace does not go with --show, --export or --json: use one of them.")

    async def look() -> str:
        async with open_desk(load_settings(), NAMESPACE) as desk:
            if trace:
                return await past.steps(desk, await past.find(desk, trace))
            most = limit or (sys.maxsize if export else LISTED)
            matching = " ".join(words or [])
            jobs = (
                [await past.find(desk, show)]
                if show
                else await desk.history(thread=thread, matching=matching, limit=most)
            )
        if export:
            return past.EXPORTS[export](jobs)
        if show and jobs[0].report:
            print_report(jobs[0].report)
        elif show or not jobs:
            notify((jobs[0].error or f"It is {jobs[0].status}.") if jobs else "No reports.")
        return "" if show else past.listing(jobs)

    if text := asyncio.run(look()):
        # Without the mark, Excel does not read UTF-8.
        with open_output(output, "utf-8-sig" if export == "csv" else "utf-8") as stream:
            print(text, file=stream, flush=True)
