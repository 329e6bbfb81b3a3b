import pytest

from tests.standins.world import Thread, Web


@pytest.fixture
async def web():
    pages = Web()
    yield pages
    await pages.aclose()


@pytest.fixture
def thread(web, model):
    return Thread(web)
