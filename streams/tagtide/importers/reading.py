"""Tell what a path holds, and read it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tagtide.importers.formats.hetrec import read_hetrec
from tagtide.importers.formats.json_lines import read_json_lines
from tagtide.importers.options import ImportOptions
from tagtide.importers.source import open_source
from tagtide.importers.tally import Record, Tally
from tagtide_schemas import Clock, Event


def read_events(
    *paths: str | os.PathLike[str], options: ImportOptions | None = None, tally: Tally | None = None
) -> Iterator[Event]:
    """Checked, dated events from anything that `tagtide import` reads.

    The first invalid record raises `UnreadableInput`, unless `tally` has its own `on_reject`.
    """
    for record in read_records(map(Path, paths), options or ImportOptions(), tally or Tally()):
        yield from record


def read_records(paths: Iterable[Path], options: ImportOptions, tally: Tally) -> Iterator[Record]:
    clock = Clock()
    for path in paths:
        for record in _read_path(path, options, tally, clock):
            tally.accepted += 1
            yield record


def _read_path(path: Path, options: ImportOptions, tally: Tally, clock: Clock) -> Iterator[Record]:
    if path.is_dir():
        yield from read_hetrec(path, options, tally)
        return
    with open_source(path, options.encoding, tally) as source:
        yield from read_json_lines(source, clock)
