"""The Last.fm and Delicious folders of the HetRec 2011 workshop."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from tagtide.importers.options import ImportOptions
from tagtide.importers.snapshot import bookmark_row, follow_row, title_row
from tagtide.importers.source import TOO_LONG, open_source
from tagtide.importers.tally import Record, Tally, UnreadableInput
from tagtide_schemas import InvalidEvent
from tagtide_schemas.fields import EPOCH

T = TypeVar("T")


class Layout(NamedTuple):
    """A data set's files, by stem."""

    assignments: str
    follows: str
    items: str
    title_column: int
    items_encoding: str


_LAYOUTS = (
    Layout("user_taggedartists", "user_friends", "artists", 1, "utf-8"),
    Layout("user_taggedbookmarks", "user_contacts", "bookmarks", 2, "latin-1"),
)


def hetrec_files(folder: Path) -> list[Path]:
    """The files that reading this folder opens."""
    layout = _layout(folder)
    stems = ("tags", layout.assignments, layout.follows, layout.items)
    return [path for stem in stems if (path := _find(folder, stem))]


def read_hetrec(folder: Path, options: ImportOptions, tally: Tally) -> Iterator[Record]:
    layout = _layout(folder)

    def rows(
        stem: str, width: int, convert: Callable[[list[str]], T], encoding: str = "latin-1"
    ) -> Iterator[T]:
        if path := _find(folder, stem):
            yield from _rows(path, encoding, width, convert, tally)
        else:
            tally.on_note(f"{folder}: has no {stem}.dat")

    def assignment(cells: list[str]) -> Record:
        user, item, tag_id, *date = cells
        if tag_id not in tag_names:
            raise InvalidEvent(f"tagID: {tag_id[:40]!r} is not in tags.dat")
        return bookmark_row(user, item, [tag_names[tag_id]], options.as_of or _time(*date))

    def follow(cells: list[str]) -> Record:
        user, target, *date = cells
        return follow_row(user, target, options.as_of or _time(*date))

    def title(cells: list[str]) -> Record:
        return title_row(cells[0], cells[layout.title_column], options.as_of or EPOCH)

    tag_names = dict(rows("tags", 2, lambda cells: (cells[0], cells[1])))
    yield from rows(layout.follows, 2, follow)
    yield from rows(layout.assignments, 3, assignment)
    yield from rows(layout.items, layout.title_column + 1, title, layout.items_encoding)


def _layout(folder: Path) -> Layout:
    for layout in _LAYOUTS:
        if _find(folder, layout.assignments) and _find(folder, "tags"):
            return layout
    raise UnreadableInput(
        f"{folder}: is not a HetRec folder, which holds tags.dat and either "
        "user_taggedartists.dat or user_taggedbookmarks.dat; to import other files, name them"
    )


def _find(folder: Path, stem: str) -> Path | None:
    # The two forms hold the same rows, but only the first says which time zone it means.
    paths = (folder / f"{stem}-timestamps.dat", folder / f"{stem}.dat")
    return next((path for path in paths if path.is_file()), None)


def _rows(
    path: Path, encoding: str, width: int, convert: Callable[[list[str]], T], tally: Tally
) -> Iterator[T]:
    """Cells are split on tabs alone: these files do not quote."""
    with open_source(path, encoding, tally) as source:
        header = None
        for number, line in enumerate(source.lines(), 1):
            if line is None:
                source.reject(number, f"the line {TOO_LONG}")
                continue
            cells = line.split("\t")
            if not line.strip():
                continue
            if header is None:
                header = cells
                if len(header) < width or not header[0].lower().endswith("id"):
                    raise source.unreadable("expected HetRec's tab-separated header", number)
            elif len(cells) != len(header):
                source.reject(number, f"has {len(cells)} cells, and the header {len(header)}")
            else:
                try:
                    yield convert(cells)
                except InvalidEvent as error:
                    source.reject(number, error)


@lru_cache(4096)
def _time(*cells: str) -> datetime:
    """From nothing, from milliseconds, or from day, month, year and perhaps the time of day."""
    try:
        numbers = [int(cell) for cell in cells]
        if len(numbers) <= 1:
            return datetime.fromtimestamp(sum(numbers) / 1000, UTC)
        day, month, year, hour, minute, second = [*numbers, 0, 0, 0][:6]
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        raise InvalidEvent(f"ts: {' '.join(cells)[:40]!r} is not a date") from None
