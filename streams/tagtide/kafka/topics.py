"""Create the topics that are missing, and refuse those that would lose or strand data."""

import asyncio
from collections.abc import Callable

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code
from aiokafka.protocol.metadata import MetadataRequest

from tagtide.kafka.connection import MAX_RECORD_BYTES, BrokerError, open_admin
from tagtide.settings.kafka import MAX_SHARDS, KafkaSettings

Configs = dict[str, str]

_REQUIREMENTS: dict[str, Callable[[str, str], bool]] = {
    "cleanup.policy": lambda has, needs: has == needs,
    "max.compaction.lag.ms": lambda has, needs: int(has) <= int(needs),
    "max.message.bytes": lambda has, needs: int(has) >= int(needs),
}


async def ensure_topics(kafka: KafkaSettings) -> dict[str, int]:
    """Every topic's partition count, once all exist and are fit for use."""
    async with open_admin(kafka) as admin:
        await _create_missing(admin, kafka)
        return await check_topics(admin, kafka)


async def partition_counts(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> dict[str, int]:
    """Of those of Tagtide's topics that exist."""
    # `describe_topics` would let a broker create the missing ones with its own defaults.
    request = MetadataRequest(sorted(set(kafka.names)), allow_auto_topic_creation=False)
    answer = await admin._send_request(request)
    return {name: len(partitions) for _, name, _, partitions in answer.topics if partitions}


async def check_topics(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> dict[str, int]:
    names = kafka.names
    counts = await partition_counts(admin, kafka)
    if missing := set(names) - counts.keys():
        raise BrokerError(f"{', '.join(sorted(missing))}: no such topic, or no right to see it")
    if len({counts[name] for name in _sharded(kafka)}) > 1:
        found = ", ".join(f"{name} has {counts[name]}" for name in _sharded(kafka))
        raise BrokerError(
            f"these topics must keep one and the same partition count, but {found}. Users would "
            "move between partitions and leave old lists behind: see docs/kafka.md to repartition"
        )
    if counts[names.facts] > MAX_SHARDS:
        raise BrokerError(f"{names.facts} may have {MAX_SHARDS} partitions at most")
    for name, wanted in own_configs(kafka).items():
        _check_configs(name, await _configs_of(admin, name), wanted)
    return counts


def _sharded(kafka: KafkaSettings) -> tuple[str, ...]:
    return kafka.names.facts, kafka.names.recommendations, kafka.names.shards


def own_configs(kafka: KafkaSettings) -> dict[str, Configs]:
    lag = str(round(kafka.compaction_lag * 1000))
    roomy = {"max.message.bytes": str(MAX_RECORD_BYTES)}
    compacted = roomy | {"cleanup.policy": "compact", "max.compaction.lag.ms": lag}
    return {
        kafka.names.facts: compacted | {"delete.retention.ms": lag},  # no reader needs a tombstone
        # A shard's new owner reads all of it, and Kafka never compacts the newest segment.
        kafka.names.recommendations: compacted | {"segment.bytes": str(64 << 20)},
        kafka.names.dead_letters: roomy,
    }


async def _create_missing(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> None:
    counts = await partition_counts(admin, kafka)
    if not (missing := set(kafka.names) - counts.keys()):
        return
    shards = next((counts[name] for name in _sharded(kafka) if name in counts), kafka.partitions)
    sizes = dict.fromkeys(_sharded(kafka), shards) | {kafka.names.dead_letters: 1}
    replication = kafka.replication or min(3, len((await admin.describe_cluster())["brokers"]))
    # Kafka's default would acknowledge a write that one replica alone holds.
    durable = {"min.insync.replicas": "2"} if replication >= 3 else {}
    configs = {name: durable | own_configs(kafka).get(name, {}) for name in missing}
    answer = await admin.create_topics(
        [
            NewTopic(name, sizes.get(name, kafka.partitions), replication, None, configs[name])
            for name in sorted(missing)
        ]
    )
    for name, code, message in answer.topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise BrokerError(f"cannot create the topic {name}: {message or for_code(code)()}")
    for _ in range(300):  # brokers learn of a new topic a moment after the controller
        if missing <= (await partition_counts(admin, kafka)).keys():
            break
        await asyncio.sleep(0.1)


async def _configs_of(admin: AIOKafkaAdminClient, name: str) -> Configs:
    [answer] = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    [(code, message, _, _, entries)] = answer.resources
    if for_code(code).retriable:
        raise for_code(code)(message)
    if code:
        raise BrokerError(f"cannot read the settings of the topic {name}: {message or code}")
    return {key: value for key, value, *_ in entries}


def _check_configs(name: str, found: Configs, wanted: Configs) -> None:
    checked = [key for key in _REQUIREMENTS if key in wanted and key in found]
    if wrong := [key for key in checked if not _REQUIREMENTS[key](found[key], wanted[key])]:
        raise BrokerError(
            f"the topic {name} has {', '.join(f'{key}={found[key]}' for key in wrong)}. Mend it "
            f"with: kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {name} "
            f"--add-config {','.join(f'{key}={wanted[key]}' for key in wrong)}"
        )
