"""Past jobs: as a list, as steps, and as files to keep."""

import csv
import io
import json
from collections.abc import Callable
from html import escape as escape_html

from markdown_it import MarkdownIt

from adapters.jobs import Job, Jobs
from adapters.progress import trace_line
from adapters.terminal.printing import notify, print_report
from agent.errors import InputError
from agent.report.markdown import csv_text, escape
from agent.report.tree import one_line
from agent.report.types import Citation
from agent.report.wording import quote_text, shortened

_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Footnote reports</title>
<style>
  :root {{ color-scheme: light dark }}
  body {{ font: 1rem/1.55 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem }}
  blockquote {{ margin: .5rem 0; padding-left: 1rem; border-left: 3px solid #c90 }}
  pre {{ overflow-x: auto }}
  table {{ border-collapse: collapse }}
  td, th {{ padding: .3rem .6rem; border: 1px solid #8886; text-align: left }}
</style>
{reports}
</html>
"""


async def find(jobs: Jobs, job_id: str) -> Job:
    """`last` is the newest job."""
    found = await jobs.history(limit=1) if job_id == "last" else [await jobs.job(job_id)]
    if not (found and found[0]):
        raise InputError(f"There is no run “{job_id}”: `footnote history` lists the ids.")
    return found[0]


def print_jobs(jobs: list[Job], *, whole: bool) -> None:
    """Their list, or the first one's report."""
    if not jobs:
        notify("No reports.")
    elif not whole:
        print(listing(jobs))
    elif jobs[0].report:
        print_report(jobs[0].report)
    else:
        notify(jobs[0].error or f"It is {jobs[0].status}.")


def listing(jobs: list[Job]) -> str:
    return "\n".join(
        f"{job.id}  {job.created_at.astimezone():%Y-%m-%d %H:%M}  {job.status:7}  "
        f"{shortened(one_line(job.question), 70)}"
        for job in jobs
    )


def reasons(given: list[str]) -> str:
    """The lines that go below a job in a listing."""
    return "".join(f"\n    {one_line(reason)}" for reason in given)


async def steps(jobs: Jobs, job: Job) -> str:
    lines = [trace_line(event) async for event in jobs.events(job.id)]
    return "\n".join(f"{line.label}: {line.text}" for line in lines if line)


def _markdown(jobs: list[Job]) -> str:
    bodies = (job.report.markdown if job.report else escape(job.error or job.status) for job in jobs)
    return "\n\n".join(f"## {escape(job.question)}\n\n{body}" for job, body in zip(jobs, bodies, strict=True))


def _json(jobs: list[Job]) -> str:
    return json.dumps([job.model_dump(mode="json") for job in jobs], indent=2)


def _csv(jobs: list[Job]) -> str:
    """One row per statement and citation."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["id", "asked_at", "question", "coverage", "statement", "check", "quote", "link"])
    for job in jobs:
        report = job.report
        coverage = (report.coverage.note or "") if report else job.error or job.status
        rows = [
            [said.text, said.check, cited.quote if cited.verbatim else quote_text(cited), cited.link]
            for said in (report.statements if report else [])
            if report
            for cited in [report.citations[number - 1] for number in said.citations]
        ]
        for row in rows or [[""] * 4]:
            writer.writerow(map(csv_text, [job.id, job.created_at.isoformat(), job.question, coverage, *row]))
    return output.getvalue().removesuffix("\n")


def _html(jobs: list[Job]) -> str:
    """With the quotes, and with nothing to load."""
    renderer = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    renderer.validateLink = lambda url: url.startswith(("http://", "https://", "file://"))  # type: ignore[method-assign]
    articles = []
    for job in jobs:
        cited = job.report.citations if job.report else []
        quotes = "".join(map(_html_evidence, cited))
        evidence = f"<details><summary>Evidence</summary><ol>{quotes}</ol></details>" if quotes else ""
        articles.append(f"<article>\n{renderer.render(_markdown([job]))}{evidence}\n</article>")
    return _PAGE.format(reports="\n".join(articles))


def _html_evidence(cited: Citation) -> str:
    tag = "blockquote" if cited.verbatim else "p"  # a model's reading of an image is no quote
    return f"<li><{tag}>{escape_html(quote_text(cited))}</{tag}></li>"


EXPORTS: dict[str, Callable[[list[Job]], str]] = {
    "markdown": _markdown,
    "json": _json,
    "csv": _csv,
    "html": _html,
}
