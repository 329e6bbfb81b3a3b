"""Whether a message's words reach a reader, a prompt or the web against the rule, or outlive their erasure.

python -m benchmarks.leaks --seeds 10 --steps 100 [--first 1] [--postgres] [--break RULE]
"""

import argparse
import asyncio
from collections import Counter
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from unittest.mock import AsyncMock, Mock, patch

from tests.bot.team.leaks import play
from tests.standins.postgres import PostgresServer

# Each of these has to be found.
BREAKS = {
    "guests": ("adapters.chat.Person.is_full_member", True),
    "follow-ups": ("agent.tasks.dispatcher.reopen_messages", AsyncMock()),
    "web": ("agent.tools.disclosure.Disclosure.withheld", AsyncMock(return_value=[])),
    "erasure": ("storage.threads.erase_copies", Mock(return_value=[])),
    "turning-private": ("bot.team.erasure.erase_outside", Mock()),
    "index": ("bot.jobs.history.JobHistory._give", AsyncMock(return_value=[])),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--steps", type=int, default=100, help="of each seed")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--break", dest="broken", choices=BREAKS, help="switch off a part of the product")
    options = parser.parse_args()
    totals = Counter[str]()
    with ExitStack() as stack:
        if options.broken:
            stack.enter_context(patch(*BREAKS[options.broken]))
        server = stack.enter_context(PostgresServer()) if options.postgres else None
        for seed in range(options.first, options.first + options.seeds):
            with TemporaryDirectory() as folder:
                url = server and server.new_database()
                faults, counts = asyncio.run(play(seed, options.steps, data_dir=folder, database_url=url))
            print("\n".join(faults[:5]) or f"Seed {seed}: no fault", flush=True)
            totals.update(counts, faults=len(faults))
    for name, count in sorted(totals.items()):
        print(f"{count:8,} {name}")
    raise SystemExit(bool(totals["faults"]))


if __name__ == "__main__":
    main()
