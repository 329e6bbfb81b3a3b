import pytest

from tests.standins.model import ModelServer


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        for name, value in server.every_provider.items():
            monkeypatch.setenv(name, value)
        yield server
