"""Events, as JSON Lines or as a JSON array."""

from collections.abc import Iterator

from tagtide.importers.formats.json_values import json_values
from tagtide.importers.options import ImportOptions
from tagtide.importers.source import Source
from tagtide.importers.tally import Record
from tagtide_schemas import Clock, InvalidEvent, decode_event


def read_event_file(source: Source, options: ImportOptions, clock: Clock) -> Iterator[Record]:
    if options.as_of or options.user:
        source.note("holds events, which keep their own users and times")
    for number, value in json_values(source):
        try:
            yield (clock.stamp(decode_event(value)),)
        except InvalidEvent as error:
            source.reject(number, error)
