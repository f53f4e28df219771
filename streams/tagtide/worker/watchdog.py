"""Keep the lag metrics true, and stop the worker if its topics change under it."""

import asyncio
import itertools
import logging
import time

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from tagtide.kafka.connection import is_transient
from tagtide.kafka.lag import Lag, LagReader
from tagtide.kafka.topics import check_topics
from tagtide.service import Node
from tagtide.worker.founding import Founding, FoundingReader
from tagtide.worker.replica import Replica

log = logging.getLogger(__name__)

ROUND_SECONDS = 1
ROUNDS_PER_CHECK = 5
SILENT_SECONDS = 15


class Watchdog:
    def __init__(
        self,
        node: Node,
        admin: AIOKafkaAdminClient,
        lag_reader: LagReader,
        replica: Replica,
        reader: FoundingReader,
        founding: Founding,
    ) -> None:
        self._kafka, self._monitor, self._replica = node.settings.kafka, node.monitor, replica
        self._admin, self._lag_reader = admin, lag_reader
        self._reader, self._founding = reader, founding
        self._heard_at = time.monotonic()
        self.lag: Lag | None = None
        """The whole group's, as of the last round."""

    @property
    def broker_is_silent(self) -> bool:
        return time.monotonic() - self._heard_at > SILENT_SECONDS

    async def run(self) -> None:
        for number in itertools.count(1):
            try:
                async with asyncio.timeout(SILENT_SECONDS):
                    if number % ROUNDS_PER_CHECK == 0:
                        counts = await check_topics(self._admin, self._kafka)
                        await self._reader.confirm(self._founding, counts)
                    await self._measure()
                self._heard_at = time.monotonic()
            except (KafkaError, TimeoutError) as error:
                if isinstance(error, KafkaError) and not is_transient(error):
                    raise
                log.warning("Kafka does not answer; still trying")
            await asyncio.sleep(ROUND_SECONDS)

    async def _measure(self) -> None:
        lag = self.lag = await self._lag_reader.read()
        applied = zip(self._replica.offsets, lag.facts_end, strict=False)
        self._monitor.lagging(
            {(each.topic, each.partition): each.lag for each in lag.partitions},
            {number: max(0, end - offset) for number, (offset, end) in enumerate(applied)},
        )
