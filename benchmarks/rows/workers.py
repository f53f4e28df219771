"""Two workers against one, on a backlog of few events and many lists."""

import asyncio
from collections.abc import Iterator
from itertools import islice

from benchmarks.bench import Bench
from benchmarks.results import Outcome, relative
from benchmarks.rig.cluster import at_rest, loaded, send_in_arrays, worker_on
from benchmarks.rig.programs import Worker
from benchmarks.workloads.traffic import celebrity_saves
from tagtide.kafka import read_lag
from tagtide_schemas import Bookmark, Unbookmark


async def run(bench: Bench) -> Outcome:
    platform = bench.platform("wide-small")
    saves, rounds = celebrity_saves(platform), bench.size(2, 1)
    async with loaded(bench, "wide-small") as first:
        [alone] = await _cpu_seconds([first], saves, rounds)
        async with worker_on(bench, first.kafka) as second:
            await second.during(_joined(second))
            await at_rest(second)
            shared = await _cpu_seconds([first, second], saves, rounds)
    measure = f"CPU time of the busier of two workers, {platform.name}"
    return Outcome([relative(measure, max(shared), "one worker", alone, at_most=0.6)])


async def _joined(worker: Worker) -> None:
    """Its takeover of half the lists is no part of the backlog."""
    while (await read_lag(worker.kafka)).workers < 2:
        await asyncio.sleep(0.2)
    await asyncio.sleep(3)  # members are listed before the rebalance is through


async def _cpu_seconds(
    workers: list[Worker], saves: Iterator[Bookmark], rounds: int
) -> list[float]:
    """The celebrity saves an item and removes it again, so each call does the same work."""
    before = [worker.cpu_seconds() for worker in workers]
    for save in islice(saves, rounds):
        for event in (save, Unbookmark(save.user, save.item)):
            await send_in_arrays(workers[0], [event])
    return [worker.cpu_seconds() - start for worker, start in zip(workers, before, strict=True)]
