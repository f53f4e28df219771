"""A sparse table of integers that changes in place: for each row, cells sorted by key."""

from typing import Annotated

import numpy as np

from tagtide_core.native.arrays import Numbers, grown, move, part, push
from tagtide_core.native.bundle import Bundle, Records
from tagtide_core.native.compile import inline_step, lean_step, step

CELL = np.dtype([("key", "<i4"), ("value", "<i4")])
SPAN = np.dtype([("start", "u4"), ("size", "i4")])
_MAX_CELLS = 2**32 - 1


class Rows(Bundle):
    """All rows share one array. A row that outgrows a power of two moves to the end."""

    spans: Annotated[Records, SPAN]
    cells: Annotated[Records, CELL]
    used: int
    stored: bool
    touched: Numbers
    """If `stored`, the rows changed since they were last written to disk."""


@inline_step
def size(rows: Rows, number: int) -> int:
    return rows.spans[number].size if 0 <= number < len(rows.spans) else 0


@inline_step
def row(rows: Rows, number: int) -> Records:
    """A row's cells, valid until the table next changes. Any other number has an empty row."""
    start = rows.spans[number].start if 0 <= number < len(rows.spans) else 0
    cells: Records = part(rows.cells, start, size(rows, number))
    return cells


@inline_step
def _place(cells: Records, key: int) -> int:
    """Where the key is, or belongs."""
    low, count = 0, len(cells)
    while count > 0:
        half = count >> 1
        below = cells[np.uint64(low + half)].key < key
        low += below * (count - half)
        count = half
    return low


@lean_step
def get(rows: Rows, number: int, key: int) -> int:
    """The cell's value, or 0 if there is no such cell."""
    cells = row(rows, number)
    place = _place(cells, key)
    return cells[place].value if place < len(cells) and cells[place].key == key else 0


@lean_step
def put(rows: Rows, number: int, key: int, value: int) -> int:
    """Set a cell, or remove it with a value of 0. Returns the value that it had."""
    cells = row(rows, number)
    count = len(cells)
    place = count if count and cells[count - 1].key < key else _place(cells, key)
    old: int = cells[place].value if place < count and cells[place].key == key else 0
    if old == value:
        return old
    if value == 0:
        move(cells, place, cells, place + 1, count - place - 1)
        rows.spans[number].size = count - 1
    else:
        if old == 0:
            cells = resize(rows, number, count + 1)
            move(cells, place + 1, cells, place, count - place)
        cells[place].key = key
        cells[place].value = value
    if rows.stored:
        push(rows.touched, number)
    return old


@lean_step
def resize(rows: Rows, number: int, count: int) -> Records:
    """The row at a new length, keeping the cells that fit. New cells hold anything."""
    if number >= len(rows.spans):
        _add_rows(rows, number + 1)
    kept = size(rows, number)
    if count > _room(kept):
        room = _room(count)
        if rows.used + room > len(rows.cells):
            _repack(rows, room)
        move(rows.cells, rows.used, row(rows, number), 0, kept)
        rows.spans[number].start = rows.used
        rows.used += room
    rows.spans[number].size = count
    return row(rows, number)


@step
def _add_rows(rows: Rows, count: int) -> None:
    rows.spans = grown(rows.spans, count)


@inline_step
def _room(count: int) -> int:
    room = min(count, 1)
    while room < count:
        room *= 2
    return room


@step
def _repack(rows: Rows, extra: int) -> None:
    """Copy the rows into a new array without the gaps that moves and removals left."""
    needed = extra
    for span in rows.spans:
        needed += _room(span.size)
    # The spare room also grows with the number of rows, which keeps the copying amortized.
    capacity = needed + (needed + len(rows.spans)) // 3 + 64
    if capacity > _MAX_CELLS:
        raise MemoryError("a table of the graph has outgrown 32-bit positions")
    cells = np.empty(capacity, CELL)
    used = 0
    for span in rows.spans:
        move(cells, used, rows.cells, span.start, span.size)
        span.start = used
        used += _room(span.size)
    rows.cells = cells
    rows.used = used


@lean_step
def transpose(rows: Rows, into: Rows) -> None:
    """Fill an empty table with the same cells, rows and keys exchanged."""
    width = 0
    for number in range(len(rows.spans)):
        cells = row(rows, number)
        if len(cells):
            width = max(width, cells[len(cells) - 1].key + 1)
    _add_rows(into, width)
    for number in range(len(rows.spans)):
        for cell in row(rows, number):
            into.spans[cell.key].size += 1
    _lay_out(into)
    for number in range(len(rows.spans)):
        for cell in row(rows, number):
            span = into.spans[cell.key]
            into.cells[span.start + span.size].key = number
            into.cells[span.start + span.size].value = cell.value
            span.size += 1


@step
def _lay_out(rows: Rows) -> None:
    """Make room for rows of the sizes in `spans`, and leave them empty."""
    for span in rows.spans:
        span.start = rows.used
        rows.used += _room(span.size)
        span.size = 0
    rows.cells = np.empty(rows.used + rows.used // 3, CELL)


@step
def rows_bytes(rows: Rows) -> int:
    return 8 * (len(rows.spans) + rows.used)
