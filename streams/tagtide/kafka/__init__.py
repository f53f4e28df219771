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
from tagtide.kafka.lag import Lag, read_lag, wait_until_at_rest
from tagtide.kafka.topics import ensure_topics
from tagtide_schemas.dead_letters import DeadLetter, decode_dead_letter

__all__ = [
    "BrokerError",
    "BrokerUnreachable",
    "DeadLetter",
    "Lag",
    "connection_options",
    "decode_dead_letter",
    "ensure_topics",
    "open_admin",
    "open_consumer",
    "open_producer",
    "partition_for",
    "read_lag",
    "wait_until_at_rest",
]
