"""Write and read raw records, as a stand-in for the other end of a topic."""

import asyncio
from contextlib import aclosing
from datetime import UTC, datetime

import msgspec

from tagtide.client.records import Records
from tagtide.kafka import ensure_topics, open_producer
from tagtide_schemas import Entry, RecommendationList


def records_of(kafka, topic):
    async def read():
        records, found = Records(kafka, topic, from_start=True, follow=False), []
        await records.open()
        async with aclosing(records):
            while batch := await records.next_batch():
                found += batch
                batch.clear()
        return found

    return asyncio.run(read())


def write(kafka, topic, pairs):
    async def send():
        await ensure_topics(kafka)
        async with open_producer(kafka) as producer:
            acks = [await producer.send(topic, value, key) for key, value in pairs]
            await asyncio.gather(*acks)

    asyncio.run(send())


def a_list(user, *items):
    entries = [Entry(item, -1.0, "network", ["python"], ["ben"]) for item in items]
    return RecommendationList(user, "rscore", datetime(2024, 5, 1, tzinfo=UTC), entries)


def publish(kafka, *updates):
    pairs = [(user.encode(), listed and msgspec.json.encode(listed)) for user, listed in updates]
    write(kafka, kafka.names.recommendations, pairs)
