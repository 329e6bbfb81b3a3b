"""Rules for the whole suite: loopback only, and none of the developer's settings."""

import gc
import ipaddress
import os
import re
import socket
import sys
from contextlib import closing
from unittest.mock import patch

import pytest
from hypothesis import settings

from agent.search.providers.ddgs import Ddgs
from tests.standins.model import ModelServer
from tests.standins.parsers import SpareWorkers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SETTING = re.compile(r"(FOOTNOTE|SLACK|DISCORD|SEARXNG)_.*|.*_API_(KEY|BASE)|(?i:.*_proxy)")


def refuse_the_outside(event, arguments):
    if event in ("socket.connect", "socket.sendto") and arguments[0].family != socket.AF_UNIX:
        host, is_lookup = arguments[1][0], False
    elif event == "socket.getaddrinfo":
        host, is_lookup = arguments[0], True
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    try:
        address = ipaddress.ip_address(host)
        allowed = address.is_loopback or is_lookup  # looking up a literal sends nothing
    except ValueError:
        allowed = host in (None, "", "localhost")
    if not allowed:
        raise OSError(f"the tests reach loopback only, not {host}")


def pytest_configure():
    for name in filter(SETTING.fullmatch, list(os.environ)):
        del os.environ[name]
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["FOOTNOTE_EMBEDDING_MODEL"] = "off"  # so that results do not depend on what is cached
    os.environ["XDG_CONFIG_HOME"] = os.devnull
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    sys.addaudithook(refuse_the_outside)
    gc.set_threshold(50_000)  # with the default of 700, sweeping takes a good part of the run


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTNOTE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ):  # a command loads .env into it
        yield


@pytest.fixture(autouse=True)
def no_default_search(monkeypatch):
    """ddgs sends from native code, which the audit hook does not see."""
    ask, refused = Ddgs._ask, []

    def guarded(provider, name, query):
        if provider._base_url:
            return ask(provider, name, query)
        refused.append(query)
        return []

    monkeypatch.setattr(Ddgs, "_ask", guarded)
    yield
    assert not refused, "the tests reach loopback only: give this one a corpus or a search stand-in"


@pytest.fixture(scope="session")
def spare_workers():
    with closing(SpareWorkers()) as spare:
        yield spare


@pytest.fixture(autouse=True)
def reused_parsers(spare_workers, monkeypatch):
    spare_workers.install(monkeypatch)


@pytest.fixture
def model():
    """A scriptable model, which the settings name."""
    with ModelServer() as server, patch.dict(os.environ, server.environment):
        yield server
