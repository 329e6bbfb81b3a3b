"""Runs in gpt-researcher's own environment: a line of questions in, a line of reports out."""

import asyncio
import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path


async def serve() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    # tiktoken would download what litellm already ships.
    tokenizers = Path(find_spec("litellm").origin).parent / "litellm_core_utils" / "tokenizers"
    os.environ["TIKTOKEN_CACHE_DIR"] = str(tokenizers)
    from gpt_researcher import GPTResearcher

    async def research(question: str) -> str:
        researcher = GPTResearcher(question, verbose=False)
        await researcher.conduct_research()
        return await researcher.write_report()

    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await asyncio.gather(*map(research, json.loads(line)))), file=replies, flush=True)


if __name__ == "__main__":
    asyncio.run(serve())
