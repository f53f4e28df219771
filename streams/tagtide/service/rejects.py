"""What the dashboard shows of a rejected event."""

from datetime import UTC, datetime
from typing import Self

import msgspec

from tagtide.service.metrics import UNKNOWN_TYPE
from tagtide_schemas import Rejection
from tagtide_schemas.events import EVENT_TYPES

EXCERPT_BYTES = 300


class Reject(msgspec.Struct):
    at: datetime
    source: str
    reason: str
    excerpt: str

    @classmethod
    def of(cls, rejection: Rejection, source: str) -> Self:
        excerpt = rejection.payload[:EXCERPT_BYTES].decode(errors="replace")
        return cls(datetime.now(UTC), source, rejection.reason, excerpt)


class _Typed(msgspec.Struct):
    type: str


def claimed_type(payload: bytes) -> str:
    """A metric's label, so it is one of a fixed few whatever the payload says."""
    try:
        name = msgspec.json.decode(payload, type=_Typed).type
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return UNKNOWN_TYPE
    return name if name in EVENT_TYPES else UNKNOWN_TYPE
