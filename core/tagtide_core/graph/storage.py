"""The graph on disk: one record for each name and each row, keyed by its number."""

import secrets
from array import array
from itertools import accumulate, chain, islice

import numpy as np

from tagtide_core.graph.tables import FOLLOWS, Graph
from tagtide_core.graph.update import norm_of, set_link
from tagtide_core.native.arrays import Numbers, each, grown, move, part, push
from tagtide_core.native.bundle import Bundle, Bytes, Ints
from tagtide_core.native.compile import kernel, step
from tagtide_core.native.names import Names, index, restore, spelling
from tagtide_core.native.rows import CELL, Rows, get, resize, row, size, transpose
from tagtide_core.store.base import Store, Table, Write

# The tables in the order of `_stored`.
_NAME_TABLES = (Table.USER_NAMES, Table.ITEM_NAMES, Table.TAG_NAMES)
_ROW_TABLES = (
    Table.SAVED,
    Table.EXCLUDED,
    Table.USER_TAGS,
    Table.ITEM_TAGS,
    Table.ADJACENCY,
    Table.HIDDEN,
)
_TABLES = _NAME_TABLES + _ROW_TABLES
_CELL_BYTES = CELL.itemsize
_LOAD_CHUNK = 4096


@step
def _stored(graph: Graph) -> tuple[tuple[Names, ...], tuple[Rows, ...]]:
    return (
        (graph.users, graph.items, graph.tags),
        (
            graph.saved,
            graph.excluded,
            graph.user_tags,
            graph.item_tags,
            graph.declared,
            graph.hidden,
        ),
    )


class Dump(Bundle):
    """Changed records, laid end to end."""

    data: Bytes
    used: int
    records: Numbers
    """For each: its table's place in `_TABLES`, its number, and where its bytes end."""


class GraphStorage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._dump = Dump()

    def load(self) -> Graph:
        graph = Graph()
        _prepare(graph, secrets.randbits(63), self._store.durable)
        found = False
        for place, table in enumerate(_TABLES):
            records = self._store.scan(table)
            while chunk := list(chain.from_iterable(islice(records, _LOAD_CHUNK))):
                keys, values = chunk[::2], chunk[1::2]
                numbers = np.frombuffer(b"".join(keys), ">u4").astype(np.int64)
                ends = array("q", accumulate(map(len, values)))
                _restore(graph, place, numbers, ends, bytearray().join(values))
                found = True
        if found:
            _derive(graph)
        return graph

    def changed(self, graph: Graph) -> list[Write]:
        """The writes that bring the disk level with the graph."""
        if not self._store.durable:
            return []
        records, dumped = _dump_touched(graph, self._dump)
        data, fields = dumped.tobytes(), iter(records.tolist())
        writes: list[Write] = []
        start = 0
        for place, number, end in zip(fields, fields, fields, strict=True):
            writes.append((_TABLES[place], number.to_bytes(4), data[start:end] or None))
            start = end
        return writes


@kernel
def _prepare(graph: Graph, seed: int, stored: bool) -> None:
    graph.tag_items.has_tails = True
    name_tables, row_tables = _stored(graph)
    for names in name_tables:
        names.seed, names.stored = seed, stored
    for rows in row_tables:
        rows.stored = stored


@kernel
def _dump_touched(graph: Graph, dump: Dump) -> tuple[Ints, Bytes]:
    dump.used = dump.records.size = 0
    name_tables, row_tables = _stored(graph)
    for place, names in enumerate(name_tables):
        for number in _take_distinct(names.touched):
            _append(dump, place, number, spelling(names, number))
    for place, rows in enumerate(row_tables):
        for number in _take_distinct(rows.touched):
            _append(dump, len(name_tables) + place, number, row(rows, number).view(np.uint8))
    return dump.records.data[: dump.records.size], dump.data[: dump.used]


@step
def _take_distinct(touched: Numbers) -> Ints:
    """Sorted, which is also the order in which RocksDB inserts them fastest."""
    numbers = each(touched)
    touched.size = 0
    if len(numbers) > 1:
        numbers.sort()
    count = 0
    for number in numbers:
        if count == 0 or number != numbers[count - 1]:
            numbers[count] = number
            count += 1
    distinct: Ints = part(numbers, 0, count)
    return distinct


@step
def _append(dump: Dump, place: int, number: int, value: Bytes) -> None:
    dump.data = grown(dump.data, dump.used + len(value))
    move(dump.data, dump.used, value, 0, len(value))
    dump.used += len(value)
    push(dump.records, place)
    push(dump.records, number)
    push(dump.records, dump.used)


@kernel
def _restore(
    graph: Graph, place: int, numbers: Ints, ends: "array[int]", values: bytearray
) -> None:
    name_tables, row_tables = _stored(graph)
    data = np.frombuffer(values, np.uint8)
    start = 0
    for at, number in enumerate(numbers):
        value = part(data, start, ends[at] - start)
        start = ends[at]
        if place < len(name_tables):
            restore(name_tables[place], number, value)
        else:
            cells = resize(row_tables[place - len(name_tables)], number, len(value) // _CELL_BYTES)
            move(cells.view(np.uint8), 0, value, 0, len(value))


@kernel
def _derive(graph: Graph) -> None:
    for names in _stored(graph)[0]:
        index(names)
    transpose(graph.saved, graph.savers)
    transpose(graph.item_tags, graph.tag_items)
    graph.norms = np.zeros(graph.users.count)
    graph.exclusions = np.zeros(graph.items.count, np.int32)
    for user in range(graph.users.count):
        graph.norms[user] = norm_of(graph, user)
        graph.bookmark_count += size(graph.saved, user)
        for tag in row(graph.user_tags, user):
            graph.assignment_count += tag.value
        for item in row(graph.excluded, user):
            graph.exclusions[item.key] += 1
        for other in row(graph.declared, user):
            graph.follow_count += other.value == FOLLOWS
            backward = get(graph.declared, other.key, user)
            set_link(graph, user, other.key, other.value, backward)
            set_link(graph, other.key, user, backward, other.value)
        graph.journal.size = 0
