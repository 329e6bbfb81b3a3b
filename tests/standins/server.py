"""`footnote serve` as a process of its own, which can be killed.

Run as a module, this is the `footnote` command with Slack's edit rate sped up to match `Slack(speed)`.
"""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Nothing else is passed on, so that no real token or key can reach the server.
INHERITED = re.compile(r"PATH|HOME|LANG|TMPDIR|HF_\w+|SSL_CERT_\w+|FOOTNOTE_EMBEDDING_MODEL")


class Server(subprocess.Popen):
    """It keeps its data and its log in the folder."""

    def __init__(self, folder, environment, *, speed=1):
        folder.mkdir(exist_ok=True)
        self.log = folder / f"{time.time_ns()}.log"
        inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
        own = {"FOOTNOTE_DATA_DIR": str(folder / "data"), "XDG_CONFIG_HOME": os.devnull, "PYTHONPATH": ROOT}
        program = [Path(sys.executable).with_name("footnote")]
        if speed != 1:
            program = [sys.executable, "-m", __name__, str(speed)]
        with self.log.open("w") as output:
            super().__init__(
                [*program, "serve", "--port", "0"],
                env=inherited | own | environment,
                cwd=folder,
                stderr=output,
                start_new_session=True,
            )

    def __exit__(self, *_):
        self.kill()

    @property
    def said(self):
        return self.log.read_text()

    @property
    def entries(self):
        return [json.loads(line) for line in self.said.splitlines() if line.startswith("{")]

    async def ready(self):
        """Its address, once it listens."""
        async with asyncio.timeout(300):
            while not (ready := re.search(r"is ready at (\S+)\n", self.said)):
                assert self.poll() is None, self.said
                await asyncio.sleep(0.02)
        return ready[1]

    def kill(self):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()


if __name__ == "__main__":
    from adapters.slack.chat import SlackChat
    from bot.cli import main
    from tests.standins.slack_host import speed_up

    speed_up(SlackChat, int(sys.argv.pop(1)))
    main()
