"""The least that a worker's path through Kafka can take: two hops that only pass records on.

Usage: python -m benchmarks.peers.relay BROKER PREFIX
"""

import asyncio
import sys

import uvloop
from aiokafka import AIOKafkaProducer, TopicPartition

from tagtide.kafka import open_consumer, open_producer
from tagtide.settings import KafkaSettings


async def hop(kafka: KafkaSettings, producer: AIOKafkaProducer, source: str, sink: str) -> None:
    async with open_consumer(kafka) as consumer:
        consumer.assign([TopicPartition(source, number) for number in range(kafka.partitions)])
        while True:
            for records in (await consumer.getmany(timeout_ms=1000)).values():
                for record in records:
                    await producer.send(sink, record.value, record.key, record.partition)


async def relay(kafka: KafkaSettings) -> None:
    names = kafka.names
    async with open_producer(kafka) as producer:
        await asyncio.gather(
            hop(kafka, producer, names.bookmarks, names.facts),
            hop(kafka, producer, names.facts, names.recommendations),
        )


if __name__ == "__main__":
    uvloop.run(relay(KafkaSettings(broker=sys.argv[1], prefix=sys.argv[2])))
