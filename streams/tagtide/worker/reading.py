"""Small helpers around aiokafka's consumers. None gives up during a broker outage."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaTimeoutError


async def patiently(request: Callable[..., Awaitable[Any]], *arguments: Any, **options: Any) -> Any:
    """For offset look-ups and for queueing a send: when they time out, they have done nothing."""
    while True:
        try:
            return await request(*arguments, **options)
        except KafkaTimeoutError:
            continue


async def read_until(
    consumer: AIOKafkaConsumer, ends: dict[TopicPartition, int], step: int
) -> AsyncIterator[list[ConsumerRecord]]:
    """Runs of up to `step` records, each from one partition. It may read a little past `ends`."""
    while any([await consumer.position(partition) < end for partition, end in ends.items()]):
        for records in (await consumer.getmany(timeout_ms=200, max_records=step)).values():
            yield records
        await asyncio.sleep(0)


def has_more(consumer: AIOKafkaConsumer, positions: dict[TopicPartition, int]) -> bool:
    """The last fetch could not take all that there was."""
    return any((consumer.last_stable_offset(each) or 0) > at for each, at in positions.items())
