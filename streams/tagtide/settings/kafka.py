"""How to reach Kafka, and what the topics are called."""

from tagtide_core.settings import Section


class KafkaSettings(Section):
    broker: str | None = None
    prefix: str = "tagtide"
