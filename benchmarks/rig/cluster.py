"""Topics on the benchmark's broker, and workers that have a workload loaded."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from uuid import uuid4

from benchmarks.bench import Bench
from benchmarks.rig.programs import Worker
from tagtide.client import AsyncProducer
from tagtide.kafka import ensure_topics, open_admin, wait_until_at_rest
from tagtide.settings import KafkaSettings
from tagtide_schemas import Event


@asynccontextmanager
async def topics(bench: Bench) -> AsyncIterator[KafkaSettings]:
    """A set of its own, deleted afterwards so that no compaction disturbs the next row."""
    kafka = KafkaSettings(broker=bench.broker, prefix=f"bench-{uuid4().hex[:8]}")
    names = list(await ensure_topics(kafka))
    try:
        yield kafka
    finally:
        async with open_admin(kafka) as admin:
            await admin.delete_topics(names)


@asynccontextmanager
async def worker_on(
    bench: Bench, kafka: KafkaSettings, ranker: str = "rscore"
) -> AsyncIterator[Worker]:
    with Worker(kafka, bench.scratch / uuid4().hex, ranker) as worker:
        await worker.ready()
        await at_rest(worker)  # by then it has joined its group
        yield worker


async def at_rest(worker: Worker) -> None:
    await worker.during(wait_until_at_rest(worker.kafka))


async def send_in_arrays(worker: Worker, events: Iterable[Event]) -> None:
    """Return once every list is at rest."""
    async with AsyncProducer(worker.kafka, timeout=120) as producer:
        await producer.send_all(events)
    await at_rest(worker)


@asynccontextmanager
async def loaded(bench: Bench, workload: str, ranker: str = "rscore") -> AsyncIterator[Worker]:
    async with topics(bench) as kafka, worker_on(bench, kafka, ranker) as worker:
        await send_in_arrays(worker, bench.platform(workload).history())
        yield worker
