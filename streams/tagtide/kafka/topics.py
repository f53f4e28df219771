"""Create the topics that are missing, and refuse those that would lose or strand data."""

import asyncio
from collections.abc import Callable

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import TopicAlreadyExistsError, for_code

from tagtide.kafka.connection import MAX_RECORD_BYTES, BrokerError, open_admin
from tagtide.settings import KafkaSettings

Configs = dict[str, str]


async def ensure_topics(kafka: KafkaSettings) -> dict[str, int]:
    """Every topic's partition count, once all exist and are fit for use."""
    async with open_admin(kafka) as admin:
        await _create_missing(admin, kafka)
        return await check_topics(admin, kafka)


async def partition_counts(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> dict[str, int]:
    """Of those of Tagtide's topics that exist."""
    # Asking by name would let a broker create them with its own defaults.
    return {
        topic["topic"]: len(topic["partitions"])
        for topic in await admin.describe_topics()
        if topic["topic"] in kafka.names and topic["partitions"]
    }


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
    for name, wanted in _own_configs(kafka).items():
        _check_configs(name, await _configs_of(admin, name), wanted)
    return counts


def _sharded(kafka: KafkaSettings) -> tuple[str, ...]:
    return kafka.names.facts, kafka.names.recommendations, kafka.names.shards


def _own_configs(kafka: KafkaSettings) -> dict[str, Configs]:
    roomy = {"max.message.bytes": str(MAX_RECORD_BYTES)}
    compacted = roomy | {
        "cleanup.policy": "compact",
        "max.compaction.lag.ms": str(round(kafka.compaction_lag * 1000)),
    }
    names = kafka.names
    return {names.facts: compacted, names.recommendations: compacted, names.dead_letters: roomy}


async def _create_missing(admin: AIOKafkaAdminClient, kafka: KafkaSettings) -> None:
    counts = await partition_counts(admin, kafka)
    if not (missing := set(kafka.names) - counts.keys()):
        return
    shards = next((counts[name] for name in _sharded(kafka) if name in counts), kafka.partitions)
    sizes = dict.fromkeys(_sharded(kafka), shards) | {kafka.names.dead_letters: 1}
    replication = kafka.replication or min(3, len((await admin.describe_cluster())["brokers"]))
    configs = _own_configs(kafka)
    answer = await admin.create_topics(
        [
            NewTopic(name, sizes.get(name, kafka.partitions), replication, None, configs.get(name))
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
    if code:
        raise BrokerError(f"cannot read the settings of the topic {name}: {message or code}")
    return {key: value for key, value, *_ in entries}


def _check_configs(name: str, found: Configs, wanted: Configs) -> None:
    fits: dict[str, Callable[[str, str], bool]] = {
        "cleanup.policy": lambda has, needs: has == needs,
        "max.compaction.lag.ms": lambda has, needs: int(has) <= int(needs),
        "max.message.bytes": lambda has, needs: int(has) >= int(needs),
    }
    if wrong := [key for key in wanted if key in found and not fits[key](found[key], wanted[key])]:
        raise BrokerError(
            f"the topic {name} has {', '.join(f'{key}={found[key]}' for key in wrong)}. Mend it "
            f"with: kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {name} "
            f"--add-config {','.join(f'{key}={wanted[key]}' for key in wrong)}"
        )
