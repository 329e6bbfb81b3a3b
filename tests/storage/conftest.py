import pytest

from storage.store import open_store
from tests.standins.postgres import database_url, postgres

__all__ = ["database_url", "postgres"]


@pytest.fixture
async def store(tmp_path, database_url):
    async with open_store(tmp_path / "data", database_url) as store:
        yield store
