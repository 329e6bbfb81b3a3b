import asyncio
import gc
import sqlite3
import threading
from contextlib import closing

import pytest

from agent.errors import InputError
from agent.question import File
from storage import jobs, runs, sqlite
from storage.sql import StoreError
from storage.store import DATABASE_FILE, open_store
from tests.storage.records import add_job, contents


async def test_a_full_disk_is_named_and_corrupts_nothing(tmp_path):
    def add_large_job(sql):
        runs.add_files(sql, add_job(sql).id, [File(name="large", content=bytes(500_000))])

    async with open_store(tmp_path) as store:
        await store.write(add_job)
        before = await store.read(contents)
        await store.write(lambda sql: sql.value("PRAGMA max_page_count = 1"))  # no page more than it has
        with pytest.raises(StoreError, match="is full: free some space"):
            await store.write(add_large_job)

        assert "full" in store.recent_fault(60)
        assert await store.read(contents) == before
        assert await store.read(lambda sql: sql.value("PRAGMA integrity_check")) == "ok"


async def test_a_locked_database_is_named_once_for_all_who_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 1.1)
    async with open_store(tmp_path) as store:
        job = await store.write(add_job)
        with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as other:
            other.execute("BEGIN IMMEDIATE")
            errors = await asyncio.gather(*(store.write(add_job) for _ in range(3)), return_exceptions=True)
            assert await store.read(jobs.get, job.id) == job

        assert all("locked: close that program" in str(error) for error in errors)
        assert [error.__cause__ is not None for error in errors] == [True, False, False]
        assert await store.write(add_job)


async def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / DATABASE_FILE).write_text("a shopping list " * 100)
    with pytest.raises(StoreError, match="is not a database"):
        async with open_store(tmp_path):
            pass
    assert (tmp_path / DATABASE_FILE).read_text() == "a shopping list " * 100


async def test_a_data_folder_that_is_a_file_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="FOOTNOTE_DATA_DIR"):
        async with open_store(tmp_path / "file"):
            pass


async def test_a_newer_schema_is_refused(store, tmp_path, database_url):
    record = (
        "INSERT INTO migrations VALUES ('999')"
        if database_url
        else "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('footnote', '999')"
    )
    await store.write(lambda sql: sql.run(record))
    with pytest.raises(StoreError, match="newer Footnote"):
        async with open_store(tmp_path / "data", database_url):
            pass


@pytest.mark.parametrize("url", ["mysql://u:hunter2@127.0.0.1/d", "postgresql://u:hunter2%zz@127.0.0.1/d"])
async def test_a_bad_url_is_explained_without_its_password(tmp_path, url):
    with pytest.raises(InputError, match="FOOTNOTE_DATABASE_URL is not valid") as raised:
        async with open_store(tmp_path, url):
            pass
    assert "hunter2" not in str(raised.value)


async def test_postgres_is_used_again_after_an_outage(tmp_path, postgres):
    async with open_store(tmp_path, postgres.emptied_database()) as store:
        job = await store.write(add_job)
        await store.read(jobs.get, job.id)
        postgres.stop()
        try:
            with pytest.raises(StoreError, match=r"PostgreSQL cannot be used \(.+\): check the server"):
                await store.write(add_job)
        finally:
            postgres.start()

        assert await store.write(add_job)
        assert await store.read(jobs.get, job.id) == job


async def test_a_write_that_fails_after_its_caller_was_cancelled_is_not_logged(tmp_path, caplog):
    def fail(sql):
        gate.wait()
        raise LookupError

    async with open_store(tmp_path) as store:
        gate, writing = threading.Event(), asyncio.create_task(store.write(fail))
        await asyncio.sleep(0)
        writing.cancel()
        await asyncio.wait([writing])
        gate.set()
        await store.write(add_job)
    del writing
    gc.collect()
    assert not caplog.records
