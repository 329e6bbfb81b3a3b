import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agent.reading import parser as pool
from agent.reading.limits import NotRead

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")


@pytest.fixture
def reused_parsers():
    """Here each pool starts and ends its own."""


@pytest.fixture
async def workers():
    workers = pool.Workers()
    yield workers
    await workers.aclose()


async def test_a_worker_is_reused_and_knows_no_secrets(workers, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-secret")
    assert await workers.run("os:getpid") == await workers.run("os:getpid") != os.getpid()
    assert await workers.run("os:getenv", "SLACK_BOT_TOKEN") is None


@pytest.mark.parametrize(
    ("job", "seconds", "status"),
    [
        (("time:sleep", 600), 0.2, "timeout"),
        (("os:_exit", 1), 60, "unreadable"),
        (("json:loads", "{"), 60, "unreadable"),
        pytest.param(("builtins:bytearray", 3_000_000_000), 60, "too_large", marks=linux_only),
    ],
)
async def test_a_job_that_goes_wrong_costs_only_itself(workers, job, seconds, status):
    with pytest.raises(NotRead) as raised:
        await workers.run(*job, seconds=seconds)
    assert raised.value.status == status
    assert await workers.run("builtins:len", "next") == 4


async def test_slow_jobs_do_not_hold_up_the_queue(workers, monkeypatch):
    monkeypatch.setattr(pool, "SLOW_SECONDS", 0.05)
    slow = [asyncio.create_task(workers.run("time:sleep", 600)) for _ in range(4)]
    await asyncio.sleep(0)
    assert await workers.run("builtins:len", "next") == 4
    assert all(job.cancel() for job in slow)
    await asyncio.wait(slow)


@linux_only
def test_a_busy_worker_ends_with_the_script_that_started_it(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import asyncio\n"
        "from agent.reading.parser import Workers\n"
        "job = \"import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)\"\n"
        "asyncio.run(Workers().run('builtins:exec', job))\n"
    )
    with subprocess.Popen([sys.executable, script]) as parent:
        while not (Path("pid").exists() and Path("pid").read_text()):
            assert parent.poll() is None
            time.sleep(0.02)
        parent.kill()
    deadline = time.monotonic() + 60
    while is_running(Path("pid").read_text()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
