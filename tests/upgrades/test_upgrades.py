import json
import sqlite3
import time
from contextlib import closing

import pytest

from agent.export.saving import save
from agent.export.verification import verify_bundle
from agent.question import Memory
from agent.report.report import Report
from storage import jobs, outcomes, watches
from storage.cited import cited_documents
from storage.store import DATABASE_FILE, connector, move, open_store
from tests.contract.driver import Spot
from tests.contract.researcher import BUILDER, FERRY, OPENING
from tests.contract.slack_driver import open_driver
from tests.contract.team import open_team
from tests.standins.chat import until
from tests.standins.postgres import database_url, postgres
from tests.upgrades.record import RECORDINGS, restore

__all__ = ["database_url", "postgres"]


@pytest.fixture(params=sorted(RECORDINGS.iterdir()), ids=lambda recording: recording.name)
async def team(request, tmp_path, database_url):
    """Not started yet. For PostgreSQL, the recording has been through `footnote move`."""
    data_dir = tmp_path / "data"
    async with open_driver("socket") as driver, open_team(driver, tmp_path) as team:
        restore(request.param, data_dir, driver.slack)
        if database_url:
            with closing(connector(data_dir, database_url)()) as target:
                move(data_dir / DATABASE_FILE, target, quiet_seconds=0)
        yield team


def holds(now, stored):
    """Every stored value is still there. Fields may have been added."""
    if isinstance(stored, dict):
        return all(
            key in now and holds(now[key], value) for key, value in stored.items() if key != "markdown"
        )
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


@pytest.mark.parametrize("recording", sorted(RECORDINGS.iterdir()), ids=lambda recording: recording.name)
def test_stored_reports_and_memories_open_whole(recording):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((recording / "store.sql").read_text())
        reports = [text for (text,) in database.execute("SELECT report FROM reports")]
        memories = [text for (text,) in database.execute("SELECT memory FROM memories")]
    opened = [(Report.model_validate_json(text), json.loads(text)) for text in reports]
    for text in memories:
        memory, stored = Memory.model_validate_json(text), json.loads(text)
        assert holds(memory.ledger.model_dump(mode="json")["passages"], stored["ledger"]["passages"])
        opened += zip(memory.reports, stored["reports"], strict=True)
    assert len(opened) > len(reports) > 0
    for report, stored in opened:
        assert holds(report.model_dump(mode="json"), stored)
        assert f"{stored['answer'][0]['text']} [1]" in report.markdown


async def test_this_version_goes_on_where_an_earlier_one_stopped(team, tmp_path, database_url):
    driver = team.driver
    roots = [message for message in driver.slack.workspace.messages if not message.thread]
    watched, undelivered, in_flight = (Spot(root.channel, root.ts) for root in roots)
    async with open_store(tmp_path / "data", database_url) as store:
        (watch,) = await store.read(watches.where, "1 = 1")
        await store.write(watches.update, watch.id, due_at=time.time() - 3600)  # whatever the date is now

        await team.start_bot(database_url=database_url)

        assert (await team.sees(FERRY.answer)).spot == undelivered
        assert (await team.sees(OPENING.answer, 2)).spot == in_flight
        await team.until(lambda: not team.working())
        assert await until(lambda: store.read(watches.where, "outcome = 'unchanged'"))
        assert await until(lambda: store.read(lambda sql: not outcomes.uncounted(sql, 1000, 1)))
    assert len(team.model.requests) == 1  # the one that was in flight

    await driver.click(team.reports()[0], "Show evidence")
    await team.sees(f"“{OPENING.answer}")
    assert (await team.ask(BUILDER, watched, mention=False)).spot == watched
    assert OPENING.answer in team.prompt_for(BUILDER)
    assert len(team.reports()) == 4


async def test_an_earlier_report_has_a_bundle_with_its_sources(team, tmp_path, database_url):
    async with open_store(tmp_path / "data", database_url) as store:
        job = (await store.read(jobs.where, "status = 'done' ORDER BY number"))[0]
        report = await store.read(jobs.report, job.id)
        cited = await cited_documents(store, job.thread, report)
    result = verify_bundle(*save(report, tmp_path / "old.zip", cited))
    assert result.ok and {each.basis for each in result.citations} == {"document"}
