"""Apply records to a data folder."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from tagtide.importers.tally import Record, Tally
from tagtide.replicas import refuse_replica
from tagtide_core.engine import Engine
from tagtide_schemas import Event

_BATCH_EVENTS = 5000
_BATCH_TAGS = 100_000  # bounds memory when every event has a thousand


def load_folder(engine: Engine, records: Iterable[Record], tally: Tally) -> None:
    refuse_replica(engine)
    for events, starts in _batches(records):
        outdated = engine.apply(events)
        tally.outdated += len({bisect_right(starts, position) for position in outdated})
    engine.sync()


def _batches(records: Iterable[Record]) -> Iterator[tuple[list[Event], list[int]]]:
    """Events, and the position at which each record starts."""
    events: list[Event] = []
    starts: list[int] = []
    tags = 0
    for record in records:
        starts.append(len(events))
        events += record
        tags += len(getattr(record[-1], "tags", None) or ())
        if len(events) >= _BATCH_EVENTS or tags >= _BATCH_TAGS:
            yield events, starts
            events, starts, tags = [], [], 0
    if events:
        yield events, starts
