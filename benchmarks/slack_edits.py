"""Twenty jobs in one workspace, against the Slack stand-in in real time: how often does the bot edit?"""

import asyncio
import sys
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.settings import Settings
from tests.standins.slack import Slack
from tests.standins.slack_crowd import JOBS, most_edits_in_a_minute, run_crowd


def main(seconds: float = 130) -> None:
    with TemporaryDirectory() as folder, Slack() as slack:
        asked = asyncio.run(run_crowd(slack, Settings(data_dir=Path(folder), database_url=None), seconds))
    waits = [float(slack.posts(question.ts)[0].ts) - float(question.ts) for question in asked]
    print(f"{JOBS} jobs of {seconds:.0f} s, {len(slack.reports())} reports")
    print(f"most edits in any minute: {most_edits_in_a_minute(slack)} (Slack allows 50)")
    gaps = [later - at for post in slack.posts() for at, later in pairwise(post.edited_at)]
    print(f"shortest time between two edits of one message: {min(gaps, default=0):.1f} s")
    print(f"calls refused for their rate: {sum(call.error == 'ratelimited' for call in slack.api.calls)}")
    print(f"longest wait for a progress message: {max(waits):.2f} s")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]))
