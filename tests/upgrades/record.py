"""Keeps what this version leaves behind when it is stopped in mid-work, for every later one to open.

Run `python -m tests.upgrades.record` for each release that changes a stored format. Never edit a recording.
"""

import asyncio
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.jobs.engine import DBOS_FILE
from storage.store import DATABASE_FILE
from tests.contract.researcher import FERRY
from tests.contract.slack_driver import open_driver
from tests.contract.team import open_team
from tests.standins.slack_workspace import Message

RECORDINGS = Path(__file__).parent / "recordings"
DUMPS = {DATABASE_FILE: "store.sql", DBOS_FILE: "dbos.sql"}


async def record(folder, recording):
    async with open_driver("socket") as driver, open_team(driver, folder) as team:
        await team.start_bot(data_dir=folder, database_url=None, embedding_model="off")
        await leave_work_undone(team, driver)
        await team.stop_bot()
    recording.mkdir(parents=True)
    for database, dump in DUMPS.items():
        with closing(sqlite3.connect(folder / database)) as connection:
            statements = "".join(f"{statement}\n" for statement in connection.iterdump())
        (recording / dump).write_text(statements.replace(driver.slack.workspace.url, "http://slack.invalid"))
    messages = [
        json.dumps(asdict(message) | {"edited_at": []}) for message in driver.slack.workspace.messages
    ]
    (recording / "slack.jsonl").write_text("".join(f"{message}\n" for message in messages))


async def leave_work_undone(team, driver):
    """Three threads: one answered and watched, one whose report Slack will not take, one in mid-research."""
    await driver.click(await team.ask(), "Watch")
    await team.sees("I will check this")
    driver.slack.fail("chat.postMessage", containing=FERRY.answer, times=float("inf"))
    await driver.say(driver.channel, FERRY.question, mention=True)
    await team.sees("Done", 2)
    await team.until(lambda: any(call.error == "injected" for call in driver.slack.api.calls))
    await team.begin(before="write")


def restore(recording, data_dir, slack):
    data_dir.mkdir()
    for database, dump in DUMPS.items():
        with closing(sqlite3.connect(data_dir / database)) as connection:
            connection.executescript((recording / dump).read_text())
    lines = (recording / "slack.jsonl").read_text().splitlines()
    slack.workspace.messages += [Message(**json.loads(line)) for line in lines]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(record(Path(scratch), RECORDINGS / version("footnote-bot")))
