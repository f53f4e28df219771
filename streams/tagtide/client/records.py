"""Walk through one of Tagtide's output topics."""

from collections import deque
from contextlib import AsyncExitStack, suppress

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CommitFailedError, KafkaError

from tagtide.kafka import BrokerError, open_admin, open_consumer
from tagtide.kafka.topics import partition_counts
from tagtide.settings import KafkaSettings

_POLL_MS = 200


class Records:
    """With a `group`, a batch is committed when the next one is asked for."""

    def __init__(
        self,
        kafka: KafkaSettings,
        topic: str,
        from_start: bool,
        follow: bool,
        group: str | None = None,
    ) -> None:
        self._kafka = kafka
        self.topic = topic
        self._from_start = from_start
        self.follow = follow
        self._group = group
        self._resources = AsyncExitStack()
        self._consumer: AIOKafkaConsumer = None
        self._ends: dict[TopicPartition, int] = {}
        self._batch: deque[ConsumerRecord] = deque()
        self._uncommitted = False

    async def open(self) -> None:
        # A consumer would wait in silence for a missing topic, or have a broker auto-create it.
        async with open_admin(self._kafka) as admin:
            count = (await partition_counts(admin, self._kafka)).get(self.topic)
        if not count:
            raise BrokerError(
                f"there is no topic {self.topic}: start a worker first, or check kafka.prefix"
            )
        reset = "earliest" if self._from_start else "latest"
        opening = open_consumer(self._kafka, group_id=self._group, auto_offset_reset=reset)
        async with AsyncExitStack() as resources:
            self._consumer = await resources.enter_async_context(opening)
            await self._subscribe([TopicPartition(self.topic, number) for number in range(count)])
            self._resources = resources.pop_all()

    async def next_batch(self) -> deque[ConsumerRecord]:
        """Pop what you handle: the rest is returned again. Empty only at the end."""
        if self._consumer is None:
            raise RuntimeError("this reader is not started, or is closed")
        if not self._batch:
            try:
                await self._commit()
                await self._fetch()
            except KafkaError as error:
                raise BrokerError(f"cannot read the topic {self.topic}: {error}") from error
        return self._batch

    async def aclose(self) -> None:
        self._consumer = None
        await self._resources.aclose()

    async def _subscribe(self, partitions: list[TopicPartition]) -> None:
        if self._group:
            self._consumer.subscribe([self.topic])
        else:
            self._consumer.assign(partitions)
        self._ends = await self._consumer.end_offsets(partitions)
        if not self._group and not self._from_start:
            for partition, end in self._ends.items():
                self._consumer.seek(partition, end)

    async def _commit(self) -> None:
        if self._uncommitted:
            with suppress(CommitFailedError):  # their new owner in the group reads them again
                await self._consumer.commit()
            self._uncommitted = False

    async def _fetch(self) -> None:
        while self.follow or not await self._at_end():
            if batches := await self._consumer.getmany(timeout_ms=_POLL_MS, max_records=500):
                self._batch.extend(record for batch in batches.values() for record in batch)
                self._uncommitted = bool(self._group)
                return

    async def _at_end(self) -> bool:
        mine = self._consumer.assignment()
        reached = [await self._consumer.position(each) >= self._ends[each] for each in mine]
        return bool(mine) and all(reached)
