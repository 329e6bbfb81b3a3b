import asyncio
import time


async def until(condition, seconds=60, explain=lambda: ""):
    """The condition's first true value. The limit is generous, for a loaded machine."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"It did not happen. {explain()}"
        await asyncio.sleep(0.05)  # each look renders every message
    return value
