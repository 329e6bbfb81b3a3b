import pytest

from tests.standins.model import ModelServer
from tests.standins.world import Thread, Web


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
async def web():
    pages = Web()
    yield pages
    await pages.aclose()


@pytest.fixture
def thread(web, model):
    return Thread(web)
