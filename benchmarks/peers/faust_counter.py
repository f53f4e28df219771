"""The Faust app of the tutorials: `group_by` and a RocksDB Table that counts. It ranks nothing.

Usage: python -m benchmarks.peers.faust_counter BROKER PREFIX FOLDER
It prints the number of events that it has counted whenever that has changed.
"""

import asyncio
import sys
from typing import Any

import faust
import uvloop

from tagtide.settings import KafkaSettings


async def run(kafka: KafkaSettings, folder: str) -> None:
    app = faust.App(
        kafka.prefix,
        broker=f"kafka://{kafka.broker}",
        store="rocksdb://",
        datadir=folder,
        web_enabled=False,
        cython_optimizations=True,
        stream_buffer_maxsize=65_536,
        broker_max_poll_records=20_000,
        producer_linger=0.2,
        producer_max_batch_size=512 << 10,
        topic_partitions=kafka.partitions,
        topic_allow_declare=False,
        topic_disable_leader=True,
    )
    # It borrows Tagtide's topics, so that both have the same partitions and settings.
    names = kafka.names
    by_user = app.topic(names.tags)
    counts = app.Table("counts", default=int, changelog_topic=app.topic(names.facts))
    counted = 0

    @app.agent(app.topic(names.bookmarks))
    async def count(events: faust.StreamT[dict[str, Any]]) -> None:
        nonlocal counted
        async for event in events.group_by(lambda event: event["user"], name="u", topic=by_user):
            counts[event["user"]] += 1
            counted += 1

    app.producer.buffer.max_messages = 100_000  # or it stops to flush after every 100 changes
    await app.start()
    printed = None
    while not app.crashed:
        if counted != printed:
            print(printed := counted, flush=True)
        await asyncio.sleep(0.05)


if __name__ == "__main__":
    uvloop.run(run(KafkaSettings(broker=sys.argv[1], prefix=sys.argv[2]), sys.argv[3]))
