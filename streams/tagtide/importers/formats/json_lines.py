"""Events, one to a line."""

from collections.abc import Iterator

from tagtide.importers.source import TOO_LONG, Source
from tagtide.importers.tally import Record
from tagtide_schemas import Clock, InvalidEvent, decode_event


def read_json_lines(source: Source, clock: Clock) -> Iterator[Record]:
    for number, line in enumerate(source.lines(), 1):
        if line is None:
            source.reject(number, f"the line {TOO_LONG}")
        elif line and not line.isspace():
            try:
                yield (clock.stamp(decode_event(line.encode(errors="surrogateescape"))),)
            except InvalidEvent as error:
                source.reject(number, error)
