"""Which Kafka a client talks to."""

from tagtide.settings import KafkaSettings, load_settings

Target = KafkaSettings | str | None
"""Whole settings; or HOST:PORT, or None, with the rest from `TAGTIDE_KAFKA__…` variables."""


def settings_for(target: Target) -> KafkaSettings:
    if isinstance(target, KafkaSettings):
        return target
    return load_settings(kafka={"broker": target}).kafka
