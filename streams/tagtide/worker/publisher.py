"""Send the owned shards' lists, and know how much of the log they reflect."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer

from tagtide.kafka.commits import Offsets
from tagtide.service import Change, Node
from tagtide.worker.lists import fitted
from tagtide.worker.outbox import acknowledged
from tagtide.worker.reading import patiently
from tagtide.worker.shard import Shard


class _Parcel(NamedTuple):
    changes: list[Change]
    deliveries: list[asyncio.Future[Any]]
    shards: Sequence[Shard]
    through: Offsets | None


class Publisher:
    def __init__(
        self, node: Node, producer: AIOKafkaProducer, shard_of: Callable[[str], Shard | None]
    ) -> None:
        self._monitor, self._topic = node.monitor, node.settings.kafka.names.recommendations
        self._producer, self._shard_of = producer, shard_of
        self._unconfirmed: asyncio.Queue[_Parcel] = asyncio.Queue()

    async def send(
        self, changes: Sequence[Change], shards: Sequence[Shard], through: Offsets | None
    ) -> None:
        """Once these and all before them are acknowledged, `shards` are published `through`."""
        parcel = _Parcel([], [], shards, through)
        for change in changes:
            shard, value = self._shard_of(change.user), fitted(change.value)
            if shard and not shard.already_has(change.user, value):
                key, headers = change.user.encode(), [shard.signature]
                delivery = await patiently(
                    self._producer.send, self._topic, value, key, shard.number, headers=headers
                )
                parcel.changes.append(change)
                parcel.deliveries.append(delivery)
        self._unconfirmed.put_nowait(parcel)

    async def confirm(self) -> None:
        while True:
            parcel = await self._unconfirmed.get()
            if parcel.deliveries:
                await acknowledged(asyncio.gather(*parcel.deliveries), self._topic)
                self._monitor.published(parcel.changes)
            for shard in parcel.shards:
                shard.published = parcel.through or shard.published
