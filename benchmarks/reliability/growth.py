"""Two servers side by side, one with ten times the threads in its store. Are its follow-ups slower?"""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, closing
from pathlib import Path
from statistics import median

from benchmarks.reliability.askers import Asked, Askers
from benchmarks.reliability.world import open_world
from storage.migrations import tables
from storage.sql import Row
from storage.sqlite import Sqlite
from storage.store import DATABASE_FILE

SPEED = 100  # so that no follow-up waits for Slack's rates
NAMING_COLUMNS = ("id", "job_id", "thread", "digest", "url_hash", "key")


async def run(*, threads: int, follow_ups: int) -> AsyncIterator[str]:
    sizes = [threads, 10 * threads]
    async with AsyncExitStack() as stack:
        teams = {size: await _team(stack, size, follow_ups) for size in sizes}
        seconds: dict[int, list[float]] = {size: [] for size in sizes}
        for number in range(follow_ups):
            for size in sizes if number % 2 else reversed(sizes):
                askers = teams[size][0]
                seconds[size].append(await _time_follow_up(askers, askers.asked[number]))
        for size, (_, store) in teams.items():
            stored = store.stat().st_size / 1e6
            yield f"{size} threads, {stored:.0f} MB: median follow-up {median(seconds[size]) * 1000:.0f} ms"
    yield f"the larger over the smaller: {median(seconds[sizes[1]]) / median(seconds[sizes[0]]):.2f}"


async def _team(stack: AsyncExitStack, threads: int, real_threads: int) -> tuple[Askers, Path]:
    world = stack.enter_context(open_world(speed=SPEED))
    askers, store = Askers(world.slack), world.folder / "server" / "data" / DATABASE_FILE
    with world.serve() as server:
        await server.ready()
        for _ in range(real_threads):
            await askers.answer(askers.mention())
        await askers.wait_for_quiet(60)
        server.terminate()
        server.wait()
    _multiply(store, threads // real_threads)
    await stack.enter_context(world.serve()).ready()
    return askers, store


async def _time_follow_up(askers: Askers, earlier: Asked) -> float:
    asked = askers.follow_up(earlier)
    return float((await askers.answer(asked)).ts) - float(asked.message.ts)


def _multiply(store: Path, times: int) -> None:
    """Copies all that the real threads left behind, under other names."""
    with closing(Sqlite(store)) as sql, sql.transaction(writing=True):
        for table in tables():
            rows = sql.rows(f"SELECT * FROM {table}")
            for copy in range(1, times):
                for row in rows:
                    sql.insert(table, **_renamed(row, copy, len(rows)))


def _renamed(row: Row, copy: int, rows_per_copy: int) -> Row:
    names = {column: f"{row[column]}-{copy}" for column in NAMING_COLUMNS if row.get(column)}
    return row | names | ({"number": row["number"] + copy * rows_per_copy} if "number" in row else {})
