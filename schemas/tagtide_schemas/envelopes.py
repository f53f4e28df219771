"""Read a Kafka record, plain or wrapped as a CloudEvent or in Schema Registry's framing.

A CloudEvent's `time` dates the events in it that have no `ts`. Unlike the record's time it is the
same when the CloudEvent is delivered again, so a repeat cannot undo a later removal.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

import msgspec

from tagtide_schemas.codec import split_message
from tagtide_schemas.events import EVENT_TYPES, Event
from tagtide_schemas.fields import InvalidEvent, checked_time
from tagtide_schemas.intake import Clock, Rejection, read_message

Headers = Iterable[tuple[str, bytes | None]]

_REGISTRY_FRAME = re.compile(rb"\x00.{4}(?=\s*[\[{])", re.DOTALL)  # a zero, then the schema's id
_NAMED_TYPE = re.compile(rf"(?:(?:.*\.)?tagtide\.)?({'|'.join(EVENT_TYPES)})")
_BAD_JSON = (msgspec.MsgspecError, ValueError, RecursionError)
_decode_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class _CloudEvent(msgspec.Struct):
    """The attributes that matter here. Any others are allowed and ignored."""

    type: str = ""
    time: datetime | None = None
    data: msgspec.Raw = msgspec.Raw()
    data_base64: bytes | None = None


def read_record(
    value: bytes, headers: Headers | None, clock: Clock, arrival: datetime | None = None
) -> tuple[list[Event], list[Rejection]]:
    """Like `read_message`, after taking off any envelope."""
    if value.startswith(b"\0"):
        frame = _REGISTRY_FRAME.match(value)
        if not frame:
            reason = "the value is framed for Schema Registry, but does not hold JSON"
            return [], [_rejection(0, value, reason, clock, arrival)]
        value = value[frame.end() :]
    attributes = _binary_attributes(headers) if headers else None
    if not attributes and b'"specversion"' not in value:
        return read_message(value, clock, arrival)
    try:
        parts = split_message(value)
    except InvalidEvent:
        return read_message(value, clock, arrival)

    events: list[Event] = []
    rejections: list[Rejection] = []
    clocks: defaultdict[datetime, Clock] = defaultdict(Clock)  # keep the order within one `time`
    for part in parts:
        position = len(events) + len(rejections)
        try:
            data, time = _unwrapped(part, attributes)
        except InvalidEvent as error:
            rejections.append(_rejection(position, part, str(error), clock, arrival))
            continue
        valid, invalid = read_message(data, clocks[time] if time else clock, time or arrival)
        events += valid
        rejections += [each._replace(position=position + each.position) for each in invalid]
    return events, rejections


def _binary_attributes(headers: Headers) -> dict[str, str]:
    """A CloudEvent in binary mode has its attributes in headers, and only its data in the value."""
    return {
        name.removeprefix("ce_"): value.decode(errors="replace")
        for name, value in headers
        if name in ("ce_type", "ce_time") and value
    }


def _unwrapped(part: bytes, attributes: dict[str, str] | None) -> tuple[bytes, datetime | None]:
    """The event or array inside `part`, and the time that its envelope gives."""
    try:
        # A structured CloudEvent may repeat its attributes in headers, so the value decides.
        if "specversion" in _members(part):
            envelope = msgspec.json.decode(part, type=_CloudEvent)
            data = envelope.data_base64 or bytes(envelope.data)
        else:
            envelope, data = msgspec.convert(attributes or {}, _CloudEvent), part
    except _BAD_JSON as error:
        raise InvalidEvent(f"the CloudEvent is invalid: {error}") from None
    if not data:
        raise InvalidEvent("the CloudEvent has no data")
    return _typed(data, envelope.type), envelope.time and checked_time(envelope.time)


def _typed(data: bytes, envelope_type: str) -> bytes:
    """Data with no `type` of its own takes one such as `bookmark` or `tagtide.bookmark`."""
    named = _NAMED_TYPE.fullmatch(envelope_type)
    members = _members(data) if named else None
    if named and members and "type" not in members:
        return msgspec.json.encode({"type": named[1], **members})
    return data


def _members(payload: bytes) -> dict[str, msgspec.Raw]:
    """Empty if it is not a JSON object: `read_message` will say why."""
    try:
        return _decode_object(payload)
    except _BAD_JSON:
        return {}


def _rejection(
    position: int, payload: bytes, reason: str, clock: Clock, arrival: datetime | None
) -> Rejection:
    now = datetime.now(UTC)
    return Rejection(position, payload, reason, clock.tick(min(arrival or now, now)))
