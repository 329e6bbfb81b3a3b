"""A real PostgreSQL on loopback, in a folder of its own that goes when it stops."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

BINARIES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or (
    Path(found).parent if (found := shutil.which("initdb")) else None
)


class PostgresServer:
    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="footnote-postgres-"))
        self._user = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root
        self._numbers = itertools.count()
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._run(
            "initdb", "--username=footnote", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -c fsync=off -c shared_buffers=16MB"
        self._run("pg_ctl", "start", "--wait", f"--log={self._folder / 'log'}", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def emptied_database(self):
        """The same one each time, which is far quicker than a new one."""
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute("DROP SCHEMA IF EXISTS footnote, dbos CASCADE")
        return self._url("postgres")

    def _url(self, database):
        return f"postgresql://footnote@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        command = [BINARIES / program, *arguments, f"--pgdata={self._folder / 'data'}"]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="session")
def postgres():
    if BINARIES is None:
        pytest.skip("PostgreSQL is not installed")
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Runs a test on both databases."""
    return request.getfixturevalue("postgres").emptied_database() if request.param == "postgres" else None
