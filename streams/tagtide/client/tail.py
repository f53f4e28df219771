"""Print an output topic's records, for people or as JSON Lines."""

import json
import sys
from collections.abc import Callable
from contextlib import aclosing

import msgspec
from aiokafka import ConsumerRecord

from tagtide.client.reader import Update
from tagtide.client.records import Records
from tagtide.kafka import decode_dead_letter
from tagtide.terminal import explained, printable

_ENTRIES_SHOWN = 5
_PAYLOAD_SHOWN = 200


async def print_records(records: Records, text_of: Callable[[ConsumerRecord], str | None]) -> None:
    await records.open()
    async with aclosing(records):
        if records.follow:
            print(f"Following {records.topic}; Ctrl-C stops.", file=sys.stderr)
        while batch := await records.next_batch():
            while batch:
                record = batch.popleft()
                try:
                    if text := text_of(record):
                        print(text)
                except (msgspec.DecodeError, UnicodeDecodeError) as error:
                    place = f"{record.topic}[{record.partition}]@{record.offset}"
                    print(printable(f"{place} is not Tagtide's: {error}"), file=sys.stderr)
            sys.stdout.flush()


def list_text(record: ConsumerRecord, user: str | None, as_json: bool) -> str | None:
    if user is not None and record.key != user.encode(errors="replace"):
        return None
    owner, listed = Update.of(record)
    if as_json:
        return _json_line(listed or {"user": owner, "items": None})
    if listed is None:
        return f"{printable(owner)}: list removed"
    heading = f"{printable(owner)}: list of {listed.computed_at:%Y-%m-%d %H:%M:%S} UTC"
    return f"{heading}\n{explained(listed, limit=_ENTRIES_SHOWN)}"


def dead_letter_text(record: ConsumerRecord, as_json: bool) -> str | None:
    if record.value is None:
        return None
    letter = decode_dead_letter(record.value)
    if as_json:
        return _json_line(letter)
    payload = letter.event_bytes.decode(errors="backslashreplace")
    excerpt = payload[:_PAYLOAD_SHOWN] + ("…" if len(payload) > _PAYLOAD_SHOWN else "")
    heading = f"{letter.topic}[{letter.partition}]@{letter.offset}: {letter.reason}"
    return f"{printable(heading)}\n     {printable(excerpt)}"


def _json_line(value: object) -> str:
    """In ASCII, which also escapes the control characters that JSON itself allows."""
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":"))
