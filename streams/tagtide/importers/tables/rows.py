"""A table's rows, checked against its header."""

from collections.abc import Iterator
from itertools import islice

from tagtide.importers.options import ImportOptions
from tagtide.importers.privacy import NO
from tagtide.importers.source import TOO_LONG, Source
from tagtide.importers.tables.cells import EndlessRow, split_rows
from tagtide.importers.tables.columns import Header, find_header
from tagtide.importers.tables.ids import columns_with_points
from tagtide.importers.tables.meaning import row_reader
from tagtide.importers.tally import Record
from tagtide_schemas import InvalidEvent
from tagtide_schemas.events import EVENT_TYPES

_NULL = "\\N"  # as PostgreSQL and MySQL dump it
_NOT_DELETED = NO | {"", "null"}
_NOT_ROWS = EVENT_TYPES.keys() - {"bookmark", "tag", "follow", "item", "user"}


def read_table(source: Source, options: ImportOptions) -> Iterator[Record]:
    header = find_header(source, options.columns)
    sample = _sample(source, header)
    read_row = row_reader(source, header, sample, options)
    with_points = columns_with_points(source, header, sample, options.columns)
    deleted, kind = header.columns.get("deleted"), header.columns.get("type")
    for number, cells in _rows(source, header):
        for position in with_points:
            cells[position] = cells[position].removesuffix(".0")
        if deleted is not None and cells[deleted].lower() not in _NOT_DELETED:
            source.skip("marked deleted")
        elif kind is not None and cells[kind].lower() in _NOT_ROWS:
            source.reject(number, f"type: a table cannot hold {cells[kind]}; use JSON Lines")
        else:
            try:
                if record := read_row(cells):
                    yield record
            except InvalidEvent as error:
                source.reject(number, error)


def _sample(source: Source, header: Header) -> list[list[str]]:
    """The first rows, which show how the table spells its dates and tags."""
    lines = islice(enumerate(source.head_lines(), 1), header.line, None)
    rows = split_rows(lines, header.delimiter, reject=lambda line, cause: None)
    return [cells for _, cells in rows if len(cells) >= len(header.names) and cells != header.names]


def _rows(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold data, each with a cell for every column."""
    lines = enumerate(source.lines(), 1)
    for number, line in islice(lines, header.line):
        if number < header.line and line and line.strip(f'{header.delimiter} "'):
            source.skip("above the header")
    width = len(header.names)
    # Editors trim empty cells from the end of a line. Only tags can be missed without harm.
    least = 1 + max(at for field, at in header.columns.items() if field not in ("tags", "tag"))
    try:
        for number, cells in split_rows(lines, header.delimiter, source.reject):
            if not any(cells):
                continue
            if len(cells) != width:
                if len(cells) < least or any(cells[width:]):
                    source.reject(number, f"has {len(cells)} cells, and the header {width}")
                    continue
                cells = (cells + [""] * width)[:width]
            if _NULL in cells:
                cells = ["" if cell == _NULL else cell for cell in cells]
            if cells[-1] == header.names[-1] and cells[1:] == header.names[1:]:
                source.skip("a repeated header")
            elif "\n" in "".join(cells) and (joined := _lines_joined(cells, header)):
                source.reject(number, f"a stray quote joins this line with the next {joined}")
            else:
                yield number, cells
    except EndlessRow as error:
        raise source.unreadable(f"a quoted cell is not closed, or {TOO_LONG}", error.line) from None


def _lines_joined(cells: list[str], header: Header) -> int:
    """Two stray quotes make one valid cell of all the rows between them."""
    for field, position in header.columns.items():
        if "\n" in (cell := cells[position]) and header.delimiter in cell and field != "title":
            return cell.count("\n")
    return 0
