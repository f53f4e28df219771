"""Tell what a path holds, and read it."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from tagtide.importers.formats.events import read_event_file
from tagtide.importers.formats.hetrec import read_hetrec
from tagtide.importers.formats.netscape import is_netscape, read_netscape
from tagtide.importers.formats.pinboard import is_pinboard, read_pinboard
from tagtide.importers.options import ImportOptions
from tagtide.importers.source import Source, open_source
from tagtide.importers.tables import read_table
from tagtide.importers.tally import Record, Tally, UnreadableInput
from tagtide_schemas import Clock, Event
from tagtide_schemas.events import BookmarkEvent, Item
from tagtide_schemas.fields import MAX_ITEM_LENGTH

_JSON = re.compile(r'\A\s*(?:\{|\[\s*[\[{\]])|^\{\s*"type"', re.MULTILINE)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_MAY_BE_EMPTY = (".jsonl", ".ndjson", "standard input")  # as the export of an empty state is
_TABLE_SUFFIXES = (".csv", ".tsv")


def read_events(
    *paths: str | os.PathLike[str], options: ImportOptions | None = None, tally: Tally | None = None
) -> Iterator[Event]:
    """Checked, dated events from anything that `tagtide import` reads.

    The first invalid record raises `UnreadableInput`, unless `tally` has its own `on_reject`.
    """
    for record in read_records(map(Path, paths), options or ImportOptions(), tally or Tally()):
        yield from record


def read_records(paths: Iterable[Path], options: ImportOptions, tally: Tally) -> Iterator[Record]:
    """A file that cannot be read on counts as one rejection, and the next file is read."""
    clock = Clock()
    for path in paths:
        try:
            records = _read_path(path, options, tally, clock)
            for record in _with_canonical_urls(records) if options.canonical_urls else records:
                tally.accepted += 1
                yield record
        except UnreadableInput as error:
            tally.reject(str(error))


def _read_path(path: Path, options: ImportOptions, tally: Tally, clock: Clock) -> Iterator[Record]:
    if path.is_dir():
        yield from read_hetrec(path, options, tally)
        return
    with open_source(path, options.encoding, tally) as source:
        judged, skipped = tally.accepted + tally.rejected, tally.skipped["not a web address"]
        yield from _reader(source, options, clock)
        if tally.accepted + tally.rejected == judged:
            if tally.skipped["not a web address"] > skipped:
                raise source.unreadable("none of its links is an http or https address")
            source.note("holds nothing to import")


def _reader(source: Source, options: ImportOptions, clock: Clock) -> Iterator[Record]:
    head, name = source.head, source.name.lower().removesuffix(".gz")
    if not head.strip() and not name.endswith(_MAY_BE_EMPTY):
        raise source.unreadable("is empty")
    if head.startswith("PK\x03\x04"):
        raise source.unreadable("is a ZIP archive or a workbook; unpack it, or save it as CSV")
    if head.count("\0") > len(head) // 50:
        raise source.unreadable(
            f"is not {options.encoding} text; if it is Excel's Unicode text, pass --encoding utf-16"
        )
    if head.lstrip().startswith("<") and not name.endswith(_TABLE_SUFFIXES):
        if not is_netscape(head):
            raise source.unreadable("is HTML or XML, but not a Netscape bookmark file")
        return read_netscape(source, options)
    is_json = name.endswith(_JSON_SUFFIXES) or not head.strip() or _JSON.search(head)
    if not is_json or name.endswith(_TABLE_SUFFIXES):
        return read_table(source, options)
    if is_pinboard(head):
        return read_pinboard(source, options)
    return read_event_file(source, options, clock)


def _with_canonical_urls(records: Iterator[Record]) -> Iterator[Record]:
    from tagtide.urls import canonical_url

    canonical = lru_cache(4096)(canonical_url)
    for record in records:
        for event in record:
            # Escaping lengthens an address. One that would pass the limit stays as given.
            if isinstance(event, BookmarkEvent | Item):
                item = canonical(event.item)
                event.item = item if len(item) <= MAX_ITEM_LENGTH else event.item
        yield record
