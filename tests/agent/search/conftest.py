import pytest

from tests.standins.search import SearchServer


@pytest.fixture
def server():
    with SearchServer() as server:
        yield server
