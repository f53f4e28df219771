"""Time each event until the worker says that every list it affects is published."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from benchmarks.rig.load import meanwhile, tail
from benchmarks.rig.programs import Worker
from tagtide.kafka import open_admin, wait_until_at_rest
from tagtide.kafka.commits import ShardMark, decode_mark
from tagtide.kafka.lag import partitions_of
from tagtide.worker.facts import event_in

POLL_SECONDS = 0.025


@asynccontextmanager
async def published_through(worker: Worker) -> AsyncIterator[list[float]]:
    """Seconds for each event sent in the block, complete once it has ended.

    An event's `ts` must be its time of sending.
    """
    kafka, latencies = worker.kafka, list[float]()
    unpublished: dict[int, deque[tuple[int, float]]] = defaultdict(deque)

    async with tail(kafka, kafka.names.facts) as facts, open_admin(kafka) as admin:
        coordinator = await admin.find_coordinator(kafka.group)
        shards = partitions_of(kafka.names.shards, kafka.partitions)

        async def follow_the_log() -> None:
            async for record in facts:
                if (event := event_in(record)) and event.ts:
                    unpublished[record.partition].append((record.offset, event.ts.timestamp()))

        async def follow_the_commits() -> None:
            while True:
                commits = await admin.list_consumer_group_offsets(kafka.group, coordinator, shards)
                marks = [decode_mark(commits[shard].metadata, ShardMark) for shard in shards]
                for partition, waiting in unpublished.items():
                    through = min(mark.published[partition] if mark else 0 for mark in marks)
                    while waiting and waiting[0][0] < through:
                        latencies.append(time.time() - waiting.popleft()[1])
                await asyncio.sleep(POLL_SECONDS)

        async def all_published() -> None:
            await wait_until_at_rest(kafka)
            while any(unpublished.values()):
                await asyncio.sleep(POLL_SECONDS)

        async with meanwhile(follow_the_log(), follow_the_commits()):
            yield latencies
            await worker.during(all_published())
