"""Readings of a running server, on Linux."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import aiohttp


def megabytes(pid: int, *, with_children: bool = True) -> float:
    """Resident memory. Pages that the processes share are counted for each."""
    total = 0.0
    for status in Path("/proc").glob("[0-9]*/status" if with_children else f"{pid}/status"):
        with suppress(OSError):  # it has just ended
            fields = dict(re.findall(r"(\w+):\s+(\d+)", status.read_text()))
            if str(pid) in (fields["Pid"], fields["PPid"]):
                total += int(fields.get("VmRSS", 0)) * 1024 / 1e6
    return total


async def metric(address: str, name: str) -> float:
    async with aiohttp.request("GET", f"{address}/metrics") as response:
        exposition = await response.text()
    return float(re.search(rf"^{name} (\S+)", exposition, re.MULTILINE)[1])


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]
