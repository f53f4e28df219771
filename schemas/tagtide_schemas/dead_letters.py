"""The record that an invalid event leaves on the dead-letter topic."""

import contextlib
from datetime import datetime
from typing import Self

import msgspec

from tagtide_schemas.fields import MAX_MESSAGE_BYTES
from tagtide_schemas.intake import Rejection

_MAX_TEXT_BYTES = MAX_MESSAGE_BYTES * 4 // 3  # beyond this, base64 is the shorter form


class DeadLetter(msgspec.Struct, omit_defaults=True):
    """An invalid event, where it came from, and why it was refused."""

    version: int
    reason: str
    topic: str
    partition: int
    offset: int
    position: int
    """Its place in the message's array, from 0."""
    ts: datetime
    """The time that it takes if it is sent back in without one of its own."""
    payload: str | None = None
    """The event's bytes, when they are text."""
    payload_base64: bytes | None = None
    """The event's bytes, otherwise."""
    truncated: bool = False
    """The payload is the first MiB of a message that was over the limit."""

    @classmethod
    def of(cls, rejection: Rejection, topic: str, partition: int, offset: int) -> Self:
        letter = cls(
            1, rejection.reason, topic, partition, offset, rejection.position, rejection.ts
        )
        kept = rejection.payload[:MAX_MESSAGE_BYTES]
        letter.truncated = len(kept) < len(rejection.payload)
        with contextlib.suppress(UnicodeDecodeError):
            if len(msgspec.json.encode(text := kept.decode())) <= _MAX_TEXT_BYTES:
                letter.payload = text
        if letter.payload is None:
            letter.payload_base64 = kept
        return letter

    @property
    def event_bytes(self) -> bytes:
        return (self.payload_base64 or b"") if self.payload is None else self.payload.encode()

    def encode(self) -> bytes:
        return msgspec.json.encode(self)


decode_dead_letter = msgspec.json.Decoder(DeadLetter).decode
