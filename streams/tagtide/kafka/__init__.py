"""What every Kafka client of Tagtide shares. Imports neither Faust nor the engine."""

from tagtide.kafka.connection import (
    BrokerError,
    BrokerUnreachable,
    connection_options,
    open_admin,
    open_consumer,
    open_producer,
    partition_for,
)
from tagtide.kafka.dead_letters import DeadLetter, decode_dead_letter
from tagtide.kafka.topics import ensure_topics

__all__ = [
    "BrokerError",
    "BrokerUnreachable",
    "DeadLetter",
    "connection_options",
    "decode_dead_letter",
    "ensure_topics",
    "open_admin",
    "open_consumer",
    "open_producer",
    "partition_for",
]
